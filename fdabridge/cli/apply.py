"""``fdabridge apply``: the scores and fitted curves of new curves or subjects on a stored fit."""

from argparse import Namespace
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.fits import read_fit
from fdabridge.cli.results import evaluated, fitted_results, save
from fdabridge.cli.sources import Study, read_study, without_infinities
from fdabridge.interop.advice import Remedy, UnclearTable
from fdabridge.pca.scoring import Projection


def run(options: Namespace) -> int:
    """Prepare the curves as the fit's own were, score them, and write the results."""
    model, steps = read_fit(options)
    levels = hasattr(model, "between_")
    if levels != bool(options.groups):
        raise ValueError(
            "This fit has two levels: say whose each curve is with --groups."
            if levels
            else "--groups is for a fit of two levels, and this has one."
        )
    fit = model.between_ if levels else getattr(model, "decomposition_", model)
    study = _read_like(fit, options)
    print(study.data)
    data, results = _with_variables_of(fit, without_infinities(study.data, options)), {}
    for step in steps:
        if isinstance(step, fb.Registration):
            warps = step.find_warps(data)
            data = warps.apply(data)
            results["registered.csv"] = evaluated(data, options.at)
            results["warps.csv"] = evaluated(warps.curves(), options.at)
        else:
            data = step.transform(data)
    study = study._replace(data=_in_space_of(fit, data, options))
    folder = options.out or Path(f"{options.file.stem}-scores")
    save(options, folder, fitted_results(model, study, options.at) | results)
    return 0


def _read_like(fit: Any, options: Namespace) -> Study:
    """Read the curves. A long table that has the fit's own column names needs no options."""
    names = fit.mean.names
    if names.sample and names.argument and not (options.layout or options.time or options.value):
        same = copy(options)
        same.id, same.time = options.id or [names.sample], [names.argument]
        same.value = list(names.variables or [names.value or "value"])
        with suppress(ValueError):
            return read_study(same)
    return read_study(options)


def _with_variables_of(fit: Any, data: Any) -> Any:
    """Match combined variables by name, whatever their order in the file."""
    wanted, given = fit.mean.names.variables, data.names.variables
    if isinstance(fit.mean.space, fb.DirectSum) and set(wanted) <= set(given or ()):
        return fb.combine({name: data.variable(name) for name in wanted})
    if wanted and given and set(wanted) <= set(given) and isinstance(data, fb.FunctionalData):
        parts = [data.variable(name) for name in wanted]
        if all(part.space.matches(parts[0].space) for part in parts):
            stacked = parts[0].adopt(np.stack([part.coefs for part in parts], axis=-1))
            return stacked.replace(names=stacked.names._replace(variables=wanted))
    return data


def _in_space_of(fit: Any, data: Any, options: Namespace) -> Any:
    """Smooth values into the basis of a fit that does not know how its curves were smoothed."""
    space, own = fit.mean.space, getattr(data, "space", None)
    if not isinstance(fit.scoring, Projection) or (own is not None and own.matches(space)):
        return data
    if isinstance(own, fb.Basis):
        return data.to(space)
    if not isinstance(space, fb.Basis):
        raise ValueError(
            f"The fit is of whole curves on {space!r}, and these are {data!r}. To score curves at "
            "any points, fit again with --sparse or --basis."
        )
    if options.smooth is None:
        raise UnclearTable(
            f"The fit is of curves in {space!r}, and does not say how they were smoothed. Give "
            "their lambda with --smooth, or have it chosen.",
            remedies=[Remedy({"smooth": "reml"}, "lambda from the new curves")],
        )
    return fb.smooth(data, space, options.smooth).data
