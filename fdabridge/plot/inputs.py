"""From whatever a user has, a result, an estimator or an object from R, to what a plot draws."""

from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge._utils.hints import CurveKey
from fdabridge.data import FunctionalData
from fdabridge.data.hints import Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import LabelIndex
from fdabridge.interop.inputs import read_curves
from fdabridge.pca import Decomposition, as_decomposition
from fdabridge.plot.style import label_text
from fdabridge.spaces import Basis


def result_of(obj: object) -> Any:
    """Return a fitted estimator's result, and anything else as it is."""
    for name in ("result_", "decomposition_"):
        if hasattr(type(obj), name) or name in getattr(obj, "__dict__", ()):
            return getattr(obj, name)
    return obj


def sample_of(obj: object, plot: str) -> Sample:
    """Return curves: those of a table, a result or an ``fdPar``, or a basis's functions."""
    if isinstance(obj, Basis):
        return FunctionalData(np.eye(obj.size), obj)
    found = result_of(read_curves(obj))
    for name in ("data", "fd", "fdataobj"):
        if not isinstance(found, Sample) and isinstance(getattr(found, name, None), Sample):
            found = getattr(found, name)
    if isinstance(found, Sample):
        return found
    remedy = "Wrap an array as FunctionalData(values, points)."
    if isinstance(found, Decomposition):
        remedy = "For a fit, use plot.components or plot.modes."
    elif hasattr(found, "predict"):
        remedy = "For a regression, pass its predict(X), or use plot.coefficients."
    raise ValueError(f"plot.{plot} needs curves, not {type(obj).__name__}. {remedy}")


def fit_of(obj: object) -> Decomposition:
    """Return the one decomposition of an estimator or result."""
    found = result_of(obj)
    for name in ("decomposition", "fit"):
        if isinstance(getattr(found, name, None), Decomposition):
            return getattr(found, name)
    return as_decomposition(found if isinstance(found, Decomposition) else obj)


class Level(NamedTuple):
    """One decomposition of a fit. Only a fit of several levels has titles for them."""

    title: str
    fit: Decomposition


def levels_of(obj: object) -> list[Level]:
    """Return the decomposition of a fit, or those between and within subjects."""
    found = result_of(obj)
    if not isinstance(getattr(found, "between", None), Decomposition):
        return [Level("", fit_of(obj))]
    levels = [Level("Between subjects", found.between), Level("Within subjects", found.within)]
    return [level for level in levels if level.fit.n_components]


def chosen_curves(sample: Sample, which: CurveKey, default: int) -> IntArray:
    """Return the positions of curves that are given as an index takes them, or of the first few."""
    key = LabelIndex(sample.labels)(slice(default) if which is None else which)
    chosen = np.arange(len(sample))[key]
    if not chosen.size:
        raise ValueError("There are no curves to plot.")
    return chosen


def curve_title(sample: Sample, position: int, kind: str = "Curve") -> str:
    """Name one curve of a sample."""
    label = position if sample.labels is None else sample.labels[position]
    if isinstance(label, str) and not label.isdigit():
        return label
    return f"{sample.names.sample or kind} {label_text(label)}"


class Observed(NamedTuple):
    """What was seen of one variable of one curve."""

    points: FloatArray
    values: FloatArray


def observed(sample: Sample, position: int, variable: int) -> Observed:
    """Return the points at which a curve was seen, and its values there."""
    own = sample if isinstance(sample, IrregularData) else sample.variable(variable)
    one = own[position]
    if isinstance(one, IrregularData):
        return Observed(one.points, one.values)
    if not hasattr(one, "points"):
        raise ValueError(f"The observations must be on a grid or irregular, not {own!r}.")
    values = one.array("a plot")[0]
    return Observed(one.points[~np.isnan(values)], values[~np.isnan(values)])
