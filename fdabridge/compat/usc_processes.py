"""fda.usc's random curves. They have R's distribution, from NumPy's random numbers."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge.compat.usc_data import as_fdata
from fdabridge.compat.usc_statistics import norm_fdata
from fdabridge.data import FunctionalData
from fdabridge.data.simulation import gaussian_process
from fdabridge.spaces import Grid


def rproc2fdata(
    n: int,
    t: ArrayLike | None = None,
    mu: FunctionalData | ArrayLike = 0,
    sigma: str | ArrayLike = 1,
    par_list: Mapping[str, float] | None = None,
    norm: bool = False,
    *,
    random_state: int | np.random.Generator | None = None,
) -> FunctionalData:
    """Draw curves from a Gaussian process.

    Parameters
    ----------
    n : int
        How many curves.
    t : array of shape (points,), optional
        The points, unless ``mu`` is a curve that has them.
    mu : float, array of shape (points,) or FunctionalData
        The mean.
    sigma : str, float or array of shape (points,) or (points, points)
        The variance of independent noise, a covariance matrix, or a process: ``"brownian"`` or
        ``"wiener"``; ``"OU"`` or ``"OrnsteinUhlenbeck"``, which start at 0; ``"vexponential"``,
        which is stationary; or ``"fbrownian"``.
    par_list : mapping, optional
        The ``scale`` (1), ``theta`` and Hurst index ``H`` (0.5) of a process. As in R, ``theta`` is
        a fifth of the range without ``par_list``, and 1/(3 · range) if ``par_list`` lacks it.
    norm : bool
        Whether to scale each curve to unit norm. As in R, ``"brownian"`` curves never are.
    random_state : int or numpy.random.Generator, optional
        The seed.

    Returns
    -------
    FunctionalData
        The curves on the grid.
    """
    if isinstance(mu, FunctionalData):
        centre, grid = as_fdata(mu)
        mu = centre.coefs[0]
    elif t is None:
        raise ValueError("rproc2fdata needs the points t, or a curve as mu.")
    else:
        grid = Grid(t)
    if isinstance(sigma, str):
        width = float(np.ptp(grid.limits))
        theta = width / 5 if par_list is None else 1 / (3 * width)
        options = {"scale": 1.0, "theta": theta, "H": 0.5} | dict(par_list or {})
        covariance = _process(sigma, grid.points, options)
    else:
        covariance = as_float_array(sigma, "sigma")
        if covariance.shape in ((), (1,), (grid.size,)):
            covariance = np.eye(grid.size) * covariance
    curves = gaussian_process(n, grid.points, covariance, mean=mu, random_state=random_state)
    curves = curves if curves.reordered else curves.adopt(curves.coefs, grid)
    if norm and not (isinstance(sigma, str) and sigma == "brownian"):
        return curves.adopt(curves.coefs / norm_fdata(curves)[:, None])
    return curves


def _process(name: str, points: FloatArray, options: Mapping[str, float]) -> FloatArray:
    s, t = points[:, None], points[None]
    scale, theta, hurst = (options[key] for key in ("scale", "theta", "H"))
    if not (theta > 0 and 0 < hurst <= 1):
        raise ValueError("In par_list, theta must be positive, and H must lie in (0, 1].")
    gap, start = np.abs(s - t), np.minimum(s, t)
    if name in ("brownian", "wiener", "OU", "OrnsteinUhlenbeck") and points.min() < 0:
        raise ValueError(f"The process {name} starts at 0, so the points must not be negative.")
    covariance: FloatArray
    if name in ("brownian", "wiener"):
        covariance = scale * start
    elif name in ("OU", "OrnsteinUhlenbeck"):
        covariance = -scale / (2 * theta) * np.exp(-theta * gap) * np.expm1(-2 * theta * start)
    elif name == "vexponential":
        covariance = scale * np.exp(-gap / theta)
    elif name == "fbrownian":
        power = 2 * hurst
        covariance = abs(scale) ** hurst * (abs(s) ** power + abs(t) ** power - gap**power) / 2
    else:
        raise ValueError(
            f"sigma is numbers, or one of brownian, wiener, OU, vexponential and fbrownian, not "
            f"{name!r}."
        )
    return covariance


def r_ou(
    n: int,
    t: ArrayLike | None = None,
    mu: float = 0,
    alpha: float = 1,
    sigma: float = 1,
    *,
    random_state: int | np.random.Generator | None = None,
) -> FunctionalData:
    """Draw curves from the stationary Ornstein-Uhlenbeck process dX = α(μ − X)dt + σ dW.

    Parameters
    ----------
    n : int
        How many curves.
    t : array of shape (points,), optional
        The points: by default, 201 from 0 to 1.
    mu : float
        The mean μ.
    alpha : float
        The strength α of the pull towards it.
    sigma : float
        The diffusion coefficient σ.
    random_state : int or numpy.random.Generator, optional
        The seed.

    Returns
    -------
    FunctionalData
        The curves on the grid.
    """
    if not alpha > 0:
        raise ValueError(f"alpha must be positive, not {alpha}.")
    return gaussian_process(
        n,
        np.linspace(0, 1, 201) if t is None else t,
        "exponential",
        mean=mu,
        variance=sigma**2 / (2 * alpha),
        length_scale=1 / alpha,
        random_state=random_state,
    )
