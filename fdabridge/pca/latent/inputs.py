"""What the latent-curve model takes, and the designs that cannot identify it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import BoolArray, FloatArray
from fdabridge.data import FunctionalData
from fdabridge.data.combined import CombinedData
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import Names, describe_curve
from fdabridge.interop.inputs import read_curves
from fdabridge.pca.inputs import identical_curves
from fdabridge.pca.latent.observations import Observations
from fdabridge.spaces import DirectSum, Grid, IntervalSpace
from fdabridge.spaces.axis import Clock, display, domain_text

Measurements = FunctionalData | IrregularData

# With less of the domain observed, the components would be mostly extrapolation.
LEAST_COVERED = 0.4
# The level and scale of a large grid are taken from about this many values.
SCALING_VALUES = 50_000


class Sample(NamedTuple):
    """Each variable of some curves, on a grid or at its own times."""

    variables: tuple[Measurements, ...]
    #: The variables' names, or None for a sample of just one.
    keys: tuple[str, ...] | None
    labels: NDArray[Any] | None
    names: Names
    #: Whether the variables came through `combine`, and so have units of their own.
    combined: bool


def read_sample(data: Any) -> Sample:
    """Split any input into its variables."""
    data = read_curves(data)
    if not isinstance(data, Measurements | CombinedData):
        raise ValueError(
            "This needs IrregularData(ids, points, values) or FunctionalData(values, points), not "
            f"{type(data).__name__}."
        )
    if not len(data):
        raise ValueError("There are no curves.")
    if isinstance(data, IrregularData):
        return Sample((data,), None, data.labels, data.names, False)
    combined = isinstance(data, CombinedData) or isinstance(data.space, DirectSum)
    variables = tuple(data.variable(number) for number in range(data.n_variables))
    for one in variables:
        if isinstance(one, FunctionalData) and not isinstance(one.space, Grid):
            raise ValueError(
                f"This needs measurements on a grid or at their own times, not {one!r}. Give the "
                "values from before they were smoothed, or use FPCA."
            )
    keys = tuple(data.variables) if isinstance(data, CombinedData) else data.direct_sum.names
    several = combined or len(variables) > 1
    return Sample(variables, keys if several else None, data.labels, data.names, combined)


def as_subjects(data: Any) -> IrregularData:
    """Return one variable's visits. Curves on a grid, with NaN for the unseen, stand for them."""
    sample = read_sample(data)
    if len(sample.variables) > 1:
        raise ValueError(f"This needs one variable: choose from {sample.keys} with .variable().")
    one = sample.variables[0]
    return one if isinstance(one, IrregularData) else IrregularData.from_matrix(one)


def time_axis(data: Measurements) -> tuple[tuple[float, float], Clock | None]:
    """Return the domain, and the clock if its times are dates or durations."""
    axis = data if isinstance(data, IrregularData) else data.space
    assert isinstance(axis, IrregularData | Grid)
    return axis.domain, axis.clock


def last_times(data: Measurements) -> FloatArray:
    """Return the time of each curve's last measurement, or infinity if it has none."""
    if isinstance(data, IrregularData):
        return np.where(data.counts > 0, np.append(np.inf, data.points)[data.offsets[1:]], np.inf)
    seen = ~np.isnan(data.array("SparseFPCA"))
    return np.where(seen.any(axis=1), data.points[-1 - seen[:, ::-1].argmax(axis=1)], np.inf)


def _repeats(data: IrregularData) -> BoolArray:
    """Return which measurements are at the same time as their subject's one before."""
    return np.append(False, (np.diff(data.points) == 0) & (np.diff(data.subjects) == 0))


def has_copies(data: Measurements) -> bool:
    """Return whether subjects repeat times, but never with another value, as after a bad join.

    Taken as measurements, such rows would prove that there is no noise.
    """
    if not isinstance(data, IrregularData):
        return False
    repeats = _repeats(data)
    return bool(repeats.sum() >= 3 and not np.diff(data.values)[repeats[1:]].any())


def without_copies(data: Measurements) -> Measurements:
    """Leave out each measurement that equals its subject's one before, in time and value."""
    if not isinstance(data, IrregularData) or not len(data.values):
        return data
    copies = _repeats(data) & np.append(False, np.diff(data.values) == 0)
    return data.replace(values=np.where(copies, np.nan, data.values))


def level_and_scale(data: Measurements) -> tuple[float, float]:
    """Return roughly the mean and the standard deviation of all values."""
    values = data.values if isinstance(data, IrregularData) else data.array("SparseFPCA")
    if values.ndim == 2:
        some = values[:: 1 + values.size // SCALING_VALUES]
        some = some[np.isfinite(some)]
        varies = some.size > SCALING_VALUES / 10 and np.ptp(some)
        values = some if varies else values[np.isfinite(values)]
    if not values.size:
        raise ValueError("There are no observations: the values are all missing.")
    if not np.ptp(values):
        raise ValueError("The values are all identical, so there is no variance to decompose.")
    size = np.abs(values).max()
    return float(values.mean()), float(size * (values / size).std())


def require_finite(data: Measurements, squares: FloatArray) -> None:
    """Refuse infinite values, which show in the curves' sums of squares."""
    if not np.isfinite(squares).all():
        curve = describe_curve(int(np.isfinite(squares).argmin()), data.labels)
        raise ValueError(f"There is an infinite value (inf) in {curve}. Make it NaN to omit it.")


def inside(data: Measurements, space: IntervalSpace) -> Measurements:
    """Return measurements that lie in a fit's domain, and refuse others by name."""
    (start, end), clock = space.domain, time_axis(data)[1]
    if (clock is None) != (space.clock is None):
        raise ValueError(
            "Either the fit's times or these are dates or durations, and the others are numbers. "
            "Give them as the training data did."
        )
    outside = (data.points < start - space.rounding) | (data.points > end + space.rounding)
    if not outside.any():
        return data
    if isinstance(data, FunctionalData):
        return inside(IrregularData.from_matrix(data), space)
    first = int(outside.argmax())
    raise ValueError(
        f"Subject {data.ids[first]} has a visit at {data.display(data.points)[first]}, outside the "
        f"domain {domain_text(space.domain, space.clock)} of the fit. Fit with a wider one, as in "
        "IrregularData(..., domain=(start, end)), or cut the visits with .restrict(domain)."
    )


def identifying_times(observations: Observations, data: Measurements) -> int:
    """Return the number of distinct times, if the design can tell a covariance from noise."""
    counts = observations.per_time
    times, places = np.unique(observations.times[counts > 0], return_inverse=True)
    if len(times) < 2:
        raise ValueError("All observations are at one time, so they cannot identify a covariance.")
    repeated = np.count_nonzero(np.less(*observations.spans))
    if repeated < 3:
        raise ValueError(
            f"Only {repeated} subjects are seen at more than one time. A covariance cannot be told "
            "from noise without several that are."
        )
    if len(times) == 2:
        raise ValueError("Two distinct times cannot identify a covariance function and the noise.")
    (domain, clock), ranks = time_axis(data), np.bincount(places, counts[counts > 0]).cumsum()
    strays = min(5, ranks[-1] // 20)
    first, last = times[ranks.searchsorted([strays + 1, ranks[-1] - strays])]
    if last - first < LEAST_COVERED * np.ptp(domain):
        (first, last), (start, end) = display([first, last], clock), display(domain, clock)
        raise ValueError(
            f"Almost all times lie between {first} and {last}, which cannot identify curves from "
            f"{start} to {end}. Narrow the domain, leave out stray visits, or take the times' "
            "logarithm."
        )
    if observations.are_one_curve():
        raise identical_curves()
    return len(times)
