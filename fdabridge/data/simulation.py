"""Random curves."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge.data.functional import FunctionalData
from fdabridge.spaces import Grid
from fdabridge.spaces.penalties import matrix_root

Kernel = Callable[[FloatArray, FloatArray], ArrayLike]

#: Correlations, as functions of the distance in length scales.
STATIONARY: dict[str, Callable[[FloatArray], FloatArray]] = {
    "exponential": lambda d: np.exp(-d),
    "matern": lambda d: (1 + np.sqrt(3) * d) * np.exp(-np.sqrt(3) * d),
    "gaussian": lambda d: np.exp(-(d**2) / 2),
}


def gaussian_process(
    n_curves: int,
    points: ArrayLike,
    covariance: Literal["brownian", "exponential", "matern", "gaussian"]
    | Kernel
    | ArrayLike = "brownian",
    *,
    mean: ArrayLike | Callable[[FloatArray], ArrayLike] = 0.0,
    variance: float = 1.0,
    length_scale: float | None = None,
    noise: float = 0.0,
    random_state: int | np.random.Generator | None = None,
) -> FunctionalData:
    """Draw curves from a Gaussian process.

    Parameters
    ----------
    n_curves : int
        How many curves.
    points : array of shape (points,)
        Their grid.
    covariance : str, function or array of shape (points, points)
        ``"brownian"`` is Brownian motion from the first point. ``"exponential"``
        (Ornstein-Uhlenbeck), ``"matern"`` (of smoothness 3/2) and ``"gaussian"`` are stationary. A
        function is called with a column and a row of points.
    mean : float, array of shape (points,) or function
        The mean curve.
    variance : float
        What the covariance is multiplied by.
    length_scale : float, optional
        Of a stationary covariance. By default, a fifth of the domain.
    noise : float
        The standard deviation of independent noise at each point.
    random_state : int or numpy.random.Generator, optional
        The seed.

    Returns
    -------
    FunctionalData
        The curves on the grid.

    Examples
    --------
    >>> import fdabridge as fb
    >>> paths = fb.gaussian_process(2000, [0, 1, 4], "brownian", random_state=0)
    >>> paths.variance().round()
    array([0., 1., 4.])
    """
    count, grid = check_count(n_curves, "n_curves"), Grid(points)
    times, (start, end) = grid.points, grid.domain
    scale = (end - start) / 5 or 1.0 if length_scale is None else length_scale
    if not (variance >= 0 and noise >= 0 and scale > 0):
        raise ValueError("variance and noise must not be negative, and length_scale is positive.")
    rng = np.random.default_rng(random_state)
    if isinstance(covariance, str) and covariance == "brownian":
        order = np.argsort(times)
        steps = np.sqrt(np.diff(times[order], prepend=start))
        values = (rng.standard_normal((count, grid.size)) * steps).cumsum(axis=1)
        values = values[:, np.argsort(order)]
    else:
        root = matrix_root(_covariance(covariance, times, scale), grid.size, "covariance")
        values = rng.standard_normal((count, len(root))) @ root
    centre = as_float_array(mean(times) if callable(mean) else mean, "The mean")
    if centre.shape not in ((), (grid.size,), (1, grid.size)):
        raise ValueError(f"There are {grid.size} points, but the mean has shape {centre.shape}.")
    values = np.sqrt(variance) * values + centre
    if noise:
        values += noise * rng.standard_normal(values.shape)
    return FunctionalData(values, grid, copy=False)


def _covariance(given: Kernel | ArrayLike, times: FloatArray, scale: float) -> FloatArray:
    if isinstance(given, str):
        if given not in STATIONARY:
            raise ValueError(f"covariance is one of {['brownian', *STATIONARY]}, not {given!r}.")
        return STATIONARY[given](np.abs(times[:, None] - times) / scale)
    matrix = given(times[:, None], times[None]) if callable(given) else given
    return as_float_array(matrix, "The covariance")
