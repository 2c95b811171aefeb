"""The tables that ``fpca`` and ``apply`` write."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.sources import Study, keep_input

#: At how many points subjects' fitted curves are written, if the data have no grid.
FITTED_POINTS = 101
#: A file's contents, or a function that draws a figure into it.
Results = Mapping[str, Any | Callable[[Path], None]]


def save(options: Namespace, folder: Path, results: Results) -> None:
    """Write each result under its name."""
    keep_input(options, *(folder / name for name in results))
    folder.mkdir(parents=True, exist_ok=True)
    for name, result in results.items():
        if name.endswith(".png"):
            result(folder / name)
        else:
            (fb.write_rds if name.endswith(".rds") else fb.write_csv)(folder / name, result)
    print(f"Wrote {', '.join(results)} in {folder}")


def evaluated(curves: fb.FunctionalData, at: Any, like: Any = None) -> fb.FunctionalData:
    """Return curves at the user's points or, given the data that they fit, at suitable ones."""
    if isinstance(curves.space, fb.DirectSum):
        parts = {
            name: evaluated(curves.variable(name), at, like and _variable(like, name))
            for name in curves.space.names
        }
        return fb.combine(parts)  # type: ignore[return-value]
    if not isinstance(curves.space, fb.Grid | fb.Basis):
        return curves
    if at is None and like is not None and isinstance(curves.space, fb.Basis):
        grid = getattr(like, "space", None)
        even = np.linspace(*curves.space.domain, FITTED_POINTS)
        # One subject's few visits are a grid too, but not one to draw a curve on.
        shared = isinstance(grid, fb.Grid) and grid.domain == curves.space.domain and len(like) > 1
        at = np.unique(like.points) if shared else even
    return curves if at is None else curves.to(fb.Grid(at).with_clock(curves.space.clock))


def _variable(data: Any, name: str) -> Any:
    return data.variable(name) if name in (data.names.variables or ()) else data


def score_table(scores: Any, names: Any, data: Any) -> Any:
    """Return scores under the labels of their curves."""
    import pandas as pd

    labels = range(len(data)) if data.labels is None else data.labels
    index = pd.Index(labels, name=data.names.sample or "curve", tupleize_cols=False)
    return pd.DataFrame(np.asarray(scores), index, list(names))


def fitted_results(model: Any, study: Study, at: Any) -> dict[str, Any]:
    """Return the scores and the fitted curves of a sample, with bands if the fit has them."""
    from fdabridge.pca.latent import ConditionalExpectation

    data = study.data
    if hasattr(model, "between_"):
        levels = {"groups": study.groups, "visits": study.visits}
        scores = model.transform(data, **levels)
        subjects = model.trajectories(data, level="subject", **levels)
        return {
            "scores.csv": score_table(scores, model.get_feature_names_out(), data),
            "trajectories.csv": evaluated(model.trajectories(data, **levels), at, data),
            "subjects.csv": evaluated(subjects, at, data),
        }
    fit = getattr(model, "decomposition_", model)
    scores = score_table(fit.transform(data), fit.names, data)
    if not isinstance(fit.scoring, ConditionalExpectation):
        curves = fit.inverse_transform(scores).replace(labels=data.labels)
        return {"scores.csv": scores, "trajectories.csv": evaluated(curves, at)}
    curves = evaluated(fit.scoring.trajectories(data), at, data)
    bands = _bands(fit.scoring, data, curves)
    return {"scores.csv": scores, "trajectories.csv": curves, "bands.csv": bands}


def _bands(scoring: Any, data: Any, curves: fb.FunctionalData) -> Any:
    """Return a long table of fitted values, with their pointwise 95 % limits."""
    import pandas as pd

    several, tables = curves.n_variables > 1, []
    labels = score_table(np.empty((len(curves), 0)), [], curves).index
    for at, name in enumerate(curves.direct_sum.names):
        own = curves.variable(at)
        points = pd.Index(own.space.display(own.points), name=curves.names.argument or "point")  # type: ignore[attr-defined]
        lower, upper = scoring.bands(data, own.points, variable=at if several else None)
        keys = [labels, *[pd.Index([name], name="variable")] * several, points]
        limits = {"fitted": own.coefs.ravel(), "lower": lower.ravel(), "upper": upper.ravel()}
        tables.append(pd.DataFrame(limits, pd.MultiIndex.from_product(keys)))
    return pd.concat(tables)
