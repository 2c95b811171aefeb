"""The classes that a file may ask for, and the arguments from which each is built again.

A file holds only a class's name. It is looked up among the package's records, immutable objects and
estimators, and in the table of labels below, so no file can have anything else built or imported.
"""

import dataclasses
import datetime
import inspect
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any, NoReturn
from uuid import UUID

import numpy as np

import fdabridge
from fdabridge._utils.checks import FloatArray, IntArray
from fdabridge._utils.hints import Domain, LabelArray
from fdabridge._utils.records import RECORDS, Immutable, Record, read_only
from fdabridge.data import FunctionalData, Names
from fdabridge.data.irregular import IrregularData
from fdabridge.spaces import DirectSum, Grid, IntervalSpace
from fdabridge.spaces.axis import Clock

Arguments = dict[str, Any]

# The packages in which stored classes are defined. They are imported only to find a missing one.
_HOMES = ("pca", "registration", "regression", "smoothing", "depths", "spaces", "data", "r")
_ESTIMATORS = "fdabridge.estimators."


class Unstored(Record):
    """Takes the place of a parameter that a file cannot hold, such as a Python function.

    Whatever needs that parameter raises a ValueError, until ``set_params`` gives it again.

    Parameters
    ----------
    description : str
        What it was.
    """

    description: str

    def __call__(self, *arguments: object, **options: object) -> NoReturn:
        raise ValueError(
            f"This needs {self.description}, which the file could not hold. Give that parameter "
            "again, with set_params."
        )

    __array__ = __call__

    def __repr__(self) -> str:
        return f"Unstored({self.description!r})"


def is_ours(kind: type) -> bool:
    """Tell whether a class is this package's own."""
    return kind.__module__.startswith("fdabridge.")


def is_estimator(obj: object) -> bool:
    """Tell whether an object is one of our estimators, and not of a user's subclass."""
    return type(obj).__module__.startswith(_ESTIMATORS) and hasattr(obj, "get_params")


def is_pipeline(obj: object) -> bool:
    """Tell whether an object is a scikit-learn ``Pipeline``, without importing that."""
    return type(obj) is getattr(sys.modules.get("sklearn.pipeline"), "Pipeline", None)


def steps_of(pipeline: Any) -> list[tuple[str, Any]]:
    """Return a pipeline's steps, and refuse it if one is not ours."""
    for name, step in pipeline.steps:
        if not (step is None or isinstance(step, str) or is_estimator(step) or is_pipeline(step)):
            raise ValueError(
                f"The step {name!r} is a {type(step).__name__}, and a file holds only fdabridge's "
                "own estimators. Store the others, such as pipeline[:-1], or pickle the pipeline."
            )
    return list(pipeline.steps)


def build_pipeline(steps: Any) -> Any:
    """Undo `steps_of`."""
    from fdabridge.estimators.pipeline import Pipeline

    return Pipeline(list(steps))


def _descendants(kind: type) -> Iterator[type]:
    children: list[type] = kind.__subclasses__()
    for child in children:
        yield child
        yield from _descendants(child)


def _loaded(name: str) -> type | None:
    kinds = (Names, Clock, *RECORDS.values(), *_descendants(Immutable))
    return next((kind for kind in kinds if kind.__name__ == name and is_ours(kind)), None)


@cache
def _import_all(home: str) -> None:
    package = import_module(f"fdabridge.{home}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)


def find_class(name: str) -> type:
    """Return our class of this name."""
    if kind := _loaded(name):
        return kind
    for home in _HOMES:
        _import_all(home)
        if kind := _loaded(name):
            return kind
    raise LookupError(f"fdabridge {fdabridge.__version__} has no class {name!r}")


def find_estimator(name: str) -> type:
    """Return our estimator of this name. Importing it also defines its own records."""
    kind = getattr(fdabridge, name) if name in fdabridge.__all__ else None
    if not (isinstance(kind, type) and kind.__module__.startswith(_ESTIMATORS)):
        raise LookupError(f"fdabridge {fdabridge.__version__} has no estimator {name!r}")
    return kind


def build_estimator(kind: type, parameters: Arguments, fitted: Arguments) -> Any:
    """Return an estimator in a fitted state."""
    estimator = kind(**parameters)
    if hidden := [key for key in fitted if callable(getattr(kind, key, None))]:
        raise LookupError(f"{hidden[0]} is a method of {kind.__name__}, not part of its fit")
    vars(estimator).update(fitted)
    return estimator


def arguments_of(obj: object) -> Arguments | None:
    """Return what `build` makes one of our objects from, or None for any other object."""
    if not is_ours(type(obj)):
        return None
    if isinstance(obj, Record | Clock):
        return {f.name: getattr(obj, f.name) for f in dataclasses.fields(obj) if f.init}
    if isinstance(obj, Names):
        return obj._asdict()
    if isinstance(obj, IrregularData):
        names = ("labels", "offsets", "points", "values", "domain", "names", "clock")
        return {name: getattr(obj, name) for name in names}
    if isinstance(obj, DirectSum):
        return {
            "parts": dict(zip(obj.names, obj.parts, strict=True)),
            "interleaved": obj.interleaved,
        }
    if not isinstance(obj, Immutable):
        return None
    # Each other class keeps its constructor's arguments under their names.
    parameters = list(inspect.signature(type(obj).__init__).parameters)[1:]
    arguments = {name: getattr(obj, name) for name in parameters if name != "copy"}
    if isinstance(obj, IntervalSpace):
        arguments["clock"] = obj.clock
    if isinstance(obj, Grid) and obj.trapezoid:
        del arguments["weights"]
    if isinstance(obj, FunctionalData):
        coefs = obj.array("storage") if not isinstance(obj.coefs, np.ndarray) else obj.coefs
        # R sees each variable as an array of its own, which can then be shared.
        parts = tuple(obj.space.split(coefs)) if isinstance(obj.space, DirectSum) else coefs
        arguments |= {"coefs": parts, "reordered": obj.reordered}
    return arguments


def build(kind: type, arguments: Arguments) -> Any:
    """Make one of our objects through its constructor, so that its checks apply."""
    if kind is IrregularData:
        return _irregular(**arguments)
    if issubclass(kind, IntervalSpace):
        clock = arguments.pop("clock")
        return kind(**arguments).with_clock(clock)
    if issubclass(kind, FunctionalData):
        reordered = arguments.pop("reordered")
        if isinstance(arguments["coefs"], tuple):
            arguments["coefs"] = read_only(arguments["space"].join(arguments["coefs"]))
        curves = kind(**arguments, copy=False)
        vars(curves)["reordered"] = bool(reordered)
        return curves
    return kind(**arguments)


def unobserved(labels: Any, domain: Any) -> IrregularData:
    """Return subjects with no observation at all, as for a variable that they all lack."""
    one = IrregularData([0, 0], domain, [0.0, 0.0])
    return one.spread_over(labels, np.full(len(labels), -1))


def _irregular(
    labels: LabelArray,
    offsets: IntArray,
    points: FloatArray,
    values: FloatArray,
    domain: Domain,
    names: Names,
    clock: Clock | None,
) -> IrregularData:
    if not len(points):
        return unobserved(labels, domain).replace(names=names).with_clock(clock)
    counts = np.diff(offsets)
    subjects = np.repeat(np.arange(len(counts)), counts)
    # The range of the times needs no stating, and may be a single point.
    spanned = domain == (points.min(), points.max())
    seen = IrregularData(subjects, points, values, domain=None if spanned else domain, names=names)
    positions = np.where(counts > 0, np.cumsum(counts > 0) - 1, -1)
    return seen.spread_over(labels, positions).with_clock(clock)


def label_parts(label: object) -> tuple[str, tuple[Any, ...]] | None:
    """Return the type and the parts of a date, time zone or other scalar that labels can be."""
    if (pd := sys.modules.get("pandas")) is not None:
        if label is pd.NaT or label is pd.NA:
            return "NaT" if label is pd.NaT else "NA", ()
        if isinstance(label, pd.Timestamp):
            return "Timestamp", (label.to_datetime64(), label.tz)
        if isinstance(label, pd.Timedelta):
            return "Timedelta", (label.to_timedelta64(),)
        if isinstance(label, pd.Period):
            return "Period", (label.ordinal, label.freqstr)
        if isinstance(label, pd.Interval):
            return "Interval", (label.left, label.right, label.closed)
    match label:
        case datetime.datetime():
            return "datetime", (label.replace(tzinfo=None).isoformat(), label.tzinfo, label.fold)
        case datetime.date() | datetime.time():
            return "date" if isinstance(label, datetime.date) else "time", (label.isoformat(),)
        case datetime.timedelta():
            return "timedelta", (label.days, label.seconds, label.microseconds)
        case datetime.tzinfo() if name := getattr(label, "key", getattr(label, "zone", None)):
            return "zone", (name,)
        case datetime.tzinfo() if (offset := label.utcoffset(None)) is not None:
            return "offset", (offset,)
        case Decimal() | Fraction() | UUID():
            return type(label).__name__, (str(label),)
        case PurePath():
            return "path", (label.as_posix(),)
        case slice() | range():
            return type(label).__name__, (label.start, label.stop, label.step)
    return None


def build_label(kind: str, parts: tuple[Any, ...]) -> Any:
    """Undo `label_parts`."""
    if kind in _STANDARD:
        return _STANDARD[kind](*parts)
    import pandas as pd

    builders: Mapping[str, Any] = {
        "NaT": lambda: pd.NaT,
        "NA": lambda: pd.NA,
        "Timestamp": lambda moment, zone: (
            pd.Timestamp(moment, tz="UTC").tz_convert(zone) if zone else pd.Timestamp(moment)
        ),
        "Timedelta": pd.Timedelta,
        "Period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
        "Interval": pd.Interval,
    }
    return builders[kind](*parts)


def _zone(name: str) -> datetime.tzinfo:
    from zoneinfo import ZoneInfo

    return ZoneInfo(name)


_STANDARD: Mapping[str, Any] = {
    "datetime": lambda text, zone, fold: datetime.datetime.fromisoformat(text).replace(
        tzinfo=zone, fold=fold
    ),
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": datetime.timedelta,
    "zone": _zone,
    "offset": datetime.timezone,
    "Decimal": Decimal,
    "Fraction": Fraction,
    "UUID": UUID,
    "path": Path,
    "slice": slice,
    "range": range,
}
