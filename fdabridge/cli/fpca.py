"""``fdabridge fpca``: smoothing and registration if asked for, FPCA, and its results as files."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.figures import save_overview, save_registration
from fdabridge.cli.fits import StoredFit
from fdabridge.cli.models import estimator, smoothing_options
from fdabridge.cli.results import evaluated, fitted_results, save, score_table
from fdabridge.cli.sources import Study, read_study, without_infinities


def run(options: Namespace) -> int:
    """Fit, print the variance table, and write the results."""
    study = read_study(options)
    print(study.data)
    data, steps, results = _prepare(options, without_infinities(study.data, options))
    study = study._replace(data=data)
    model = estimator(options, study)
    fit_levels = _one_level if study.groups is None else _two_levels
    results = fit_levels(model, study, options) | results
    results["fpca.rds"] = StoredFit(model, steps).r_tree()
    save(options, options.out or Path(f"{options.file.stem}-fpca"), results)
    return 0


def _prepare(options: Namespace, data: Any) -> tuple[Any, list[Any], dict[str, Any]]:
    """Return the smoothed and registered curves, the fitted steps, and what they have to show."""
    steps: list[Any] = []
    if smoothing := smoothing_options(options, data):
        steps.append(fb.Smoother(**smoothing))
        data = steps[-1].fit_transform(data)
        print(f"Smoothed into {data.space!r}, with lambda {steps[-1].lam_:.4g}.")
    if not options.register:
        return data, steps, {}
    steps.append(fb.Registration(options.register))
    data, result = steps[-1].fit_transform(data), steps[-1].result_
    print(
        f"Registered: {result.amplitude_share:.1%} of the variation is amplitude, and "
        f"{result.phase_share:.1%} is phase."
    )
    results = {
        "registered.csv": evaluated(data, options.at),
        "template.csv": evaluated(result.template, options.at),
        "warps.csv": evaluated(result.warps.curves(), options.at),
        "registration.png": partial(save_registration, result=result),
    }
    return data, steps, results


def _one_level(model: Any, study: Study, options: Namespace) -> dict[str, Any]:
    fit = model.fit(study.data).decomposition_
    if options.varimax:
        model._fit = fit = fit.varimax()
    sparse = hasattr(model, "noise_variance_")
    if sparse:
        print(f"Sparse FPCA; the noise variance is {_numbers(model.noise_variance_)}.")
    elif fit.search:
        print(f"Leave-one-out chose lambda {_numbers(fit.lam)}.")
    print(f"\n{fit}\n")
    like = study.data if sparse else None
    return {
        "scores.csv": score_table(fit.scores, fit.names, study.data),
        "components.csv": _components(fit, options.at, like),
        "mean.csv": evaluated(fit.mean, options.at, like),
        **(fitted_results(model, study, options.at) if sparse else {}),
        "fpca.png": partial(save_overview, fit=fit),
    }


def _two_levels(model: Any, study: Study, options: Namespace) -> dict[str, Any]:
    model.fit(study.data, groups=study.groups, visits=study.visits)
    print(
        f"Multilevel FPCA; the intraclass correlation is {model.intraclass_correlation_:.3g}, and "
        f"the noise variance is {_numbers(model.noise_variance_)}."
    )
    results = fitted_results(model, study, options.at)
    results["mean.csv"] = evaluated(model.mean_, options.at, study.data)
    if model.visit_shifts_ is not None:
        results["visit-shifts.csv"] = evaluated(model.visit_shifts_, options.at, study.data)
    for level, fit in {"between": model.between_, "within": model.within_}.items():
        print(f"\n{level.capitalize()} subjects\n{fit}")
        results[f"{level}-components.csv"] = _components(fit, options.at, study.data)
        results[f"{level}.png"] = partial(save_overview, fit=fit)
    print()
    return results


def _components(fit: fb.Decomposition, at: Any, like: Any) -> fb.FunctionalData:
    shapes = evaluated(fit.components, at, like)
    return shapes.replace(names=shapes.names._replace(sample="component", value=None))


def _numbers(values: Any) -> str:
    """Show one number, or one for each variable."""
    if hasattr(values, "items"):
        return ", ".join(f"{value:.4g} for {name}" for name, value in values.items())
    return ", ".join(f"{value:.4g}" for value in np.atleast_1d(values))
