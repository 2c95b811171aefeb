"""Landmark registration: smooth warps that take each target time exactly to a curve's landmark."""

from typing import Any

import numpy as np

from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge._utils.hints import Points
from fdabridge.data import FunctionalData
from fdabridge.data.labels import describe_curve
from fdabridge.registration.rational import natural_slopes
from fdabridge.registration.resampling import axis_of
from fdabridge.registration.warps import Warps
from fdabridge.spaces import Grid, IntervalSpace
from fdabridge.spaces.axis import as_points, domain_text


def as_landmarks(landmarks: Any, data: FunctionalData) -> FloatArray:
    """Return (curves, landmarks) times that rise strictly inside the domain."""
    if landmarks is None:
        raise ValueError("Landmark registration needs landmarks=, one row of times for each curve.")
    if hasattr(landmarks, "loc") and data.labels is not None:
        index = landmarks.index
        if index.is_unique and set(data.labels.tolist()) <= set(index):
            landmarks = landmarks.loc[data.labels]
    times = as_points(landmarks, "landmarks")
    if times.ndim < 2:
        times = times.reshape(1, -1) if len(data) == 1 else times.reshape(-1, 1)
    if times.ndim != 2 or len(times) != len(data) or not times.size:
        raise ValueError(
            f"The landmarks have shape {times.shape}, but need one row for each of the "
            f"{len(data)} curves."
        )
    axis = axis_of(data)
    for position in np.flatnonzero(~_in_order(times, axis))[:1].tolist():
        raise _refusal(
            times[position], axis, f"landmarks of {describe_curve(position, data.labels)}"
        )
    return times


def as_target_marks(target: FunctionalData | Points, count: int, axis: IntervalSpace) -> FloatArray:
    """Return the times to which ``count`` landmarks are moved."""
    if isinstance(target, FunctionalData):
        raise ValueError("With landmarks, target is the times to move them to, not a curve.")
    times = as_points(target, "target landmarks").reshape(1, -1)
    if times.size != count:
        raise ValueError(f"Each curve has {count} landmarks, but the target has {times.size}.")
    if not _in_order(times, axis).all():
        raise _refusal(times[0], axis, "target landmarks")
    return times[0].copy()


def _with_ends(times: FloatArray, axis: IntervalSpace) -> FloatArray:
    return np.pad(times, ((0, 0), (1, 1)), constant_values=((0, 0), axis.domain))


def _in_order(times: FloatArray, axis: IntervalSpace) -> BoolArray:
    return np.asarray((np.diff(_with_ends(times, axis)) > axis.rounding).all(axis=1))


def _refusal(times: FloatArray, axis: IntervalSpace, whose: str) -> ValueError:
    start, end = axis.domain
    fault = "are out of order: each must come after the one before"
    if times.min() <= start + axis.rounding or times.max() >= end - axis.rounding:
        fault = (
            f"reach outside the domain {domain_text(axis.domain, axis.clock)}: each must lie "
            "strictly inside, as the ends stay where they are"
        )
    return ValueError(f"The {whose}, {axis.display(times)}, {fault}.")


def landmark_warps(landmarks: FloatArray, marks: FloatArray, axis: IntervalSpace) -> Warps:
    """Return the warps that take ``marks`` to each row of landmarks."""
    nodes, values = _with_ends(marks[None], axis)[0], _with_ends(landmarks, axis)
    coarse = Warps(Grid(nodes).with_clock(axis.clock), values, natural_slopes(nodes, values))
    identity = Warps(coarse.grid, nodes[None], np.ones((1, len(nodes))))
    # Composition puts the warps on fine nodes, among which the marks remain.
    return coarse.compose(identity)
