"""The uncertainty of eigenvalues and components, by resampling curves or subjects."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, IntArray, check_count, check_level
from fdabridge._utils.hints import Labels, LambdaLike, PerVariable, Scale, Seed, WeightsLike
from fdabridge._utils.progress import progress
from fdabridge._utils.records import Record
from fdabridge._utils.threads import parallel_map, single_threaded
from fdabridge.data.combined import CombinedData
from fdabridge.data.hints import CurvesLike, Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.interop.inputs import read_curves
from fdabridge.pca.decomposition import Decomposition
from fdabridge.pca.dense.fit import fit_curves
from fdabridge.pca.dense.problem import DenseProblem
from fdabridge.pca.dense.resample import DenseRefits
from fdabridge.pca.inputs import as_curves
from fdabridge.pca.rotation import matched
from fdabridge.pca.scaling import weighted
from fdabridge.spaces import Space
from fdabridge.spaces.penalties import PenaltyLike

RESAMPLES_A_TASK = 25

#: From the positions of the curves drawn to eigenvalues and the components' rows.
Refit = Callable[[IntArray], tuple[FloatArray, FloatArray]]


class Bootstrap(Record):
    """A fit and its refits to resamples, whose order and signs are matched to it.

    Parameters
    ----------
    fit : Decomposition
        The fit to all the curves.
    eigenvalues : ndarray of shape (resamples, k)
        Those of each refit.
    coefs : ndarray of shape (resamples, k, size) or (resamples, k, size, variables)
        The coefficients of each refit's components.
    """

    fit: Decomposition
    eigenvalues: FloatArray
    coefs: FloatArray

    def intervals(self, level: float = 0.95) -> tuple[FloatArray, FloatArray]:
        """Return confidence intervals for the eigenvalues.

        They are normal intervals for the logarithm, corrected for the bootstrap's bias.

        Parameters
        ----------
        level : float
            The coverage.

        Returns
        -------
        lower, upper : ndarray of shape (k,)
            The limits.
        """
        from scipy.special import ndtri

        # Ratios stand in for logarithms, which a resample of lower rank would make infinite.
        ratios = self.eigenvalues / self.fit.eigenvalues
        middle = self.fit.eigenvalues * np.exp(1 - ratios.mean(axis=0))
        reach = np.exp(ndtri((1 + check_level(level)) / 2) * ratios.std(axis=0, ddof=1))
        return middle / reach, middle * reach

    def bands(
        self,
        points: ArrayLike,
        level: float = 0.95,
        *,
        simultaneous: bool = False,
        variable: int | str | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Return confidence bands for the components.

        Parameters
        ----------
        points : array of shape (points,) or (points, dimensions)
            Where to find them.
        level : float
            The coverage.
        simultaneous : bool
            Whether a band holds that share of the resampled components whole. Otherwise it joins
            the percentile intervals at each point.
        variable : int or str, optional
            One of several variables. By default all, which must then share these points.

        Returns
        -------
        lower, upper : ndarray of shape (k, points) or (k, points, variables)
            The limits.
        """
        level, components = check_level(level), self.fit.components
        refits = components.adopt(self.coefs.reshape(-1, *components.shape[1:]), labels=None)
        if variable is not None:
            components, refits = components.variable(variable), refits.variable(variable)
        fitted = components(points)
        values = refits(points).reshape(len(self.coefs), *fitted.shape)
        if not simultaneous:
            lower, upper = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=0)
            return lower, upper
        spread = np.sqrt(np.mean((values - fitted) ** 2, axis=0))
        scaled = np.abs(values - fitted) / np.where(spread > 0, spread, 1.0)
        worst = np.quantile(scaled.reshape(*values.shape[:2], -1).max(axis=2), level, axis=0)
        reach = (spread.T * worst).T
        return fitted - reach, fitted + reach

    def __repr__(self) -> str:
        return f"Bootstrap({len(self.coefs)} resamples of {self.fit!r})"


def bootstrap(
    data: CurvesLike,
    n_components: float | None = 3,
    n_resamples: int = 1000,
    *,
    groups: Labels | None = None,
    random_state: Seed = 0,
    centering: bool = True,
    lam: PerVariable[LambdaLike | Literal["loo"]] = 0.0,
    penalty: PerVariable[PenaltyLike] = 2,
    components_basis: PerVariable[Space] | None = None,
    weights: PerVariable[WeightsLike] | None = None,
    scale: Scale = "auto",
) -> Bootstrap:
    """Fit FPCA to curves, and again to samples drawn from them with replacement.

    Whole curves are fitted as by `FPCA`; visits, and curves with gaps, as by `SparseFPCA`. The
    number of components and the smoothing are chosen once, from all the data.

    Parameters
    ----------
    data : FunctionalData, IrregularData or CombinedData
        The curves, in memory.
    n_components : int, float or None
        A count, a share of the variance, or None for all.
    n_resamples : int
        How many samples to draw.
    groups : array of shape (curves,), optional
        The subject of each curve. Subjects are then drawn, each with all its curves.
    random_state : int, Generator or RandomState
        The seed.
    centering : bool
        As in `FPCA`, for whole curves only.
    lam : float, sequence, "loo" or dict
        As in `FPCA`, for whole curves only.
    penalty : int, DifferentialOperator, matrix, list of (weight, penalty), or dict
        As in `FPCA`, for whole curves only.
    components_basis : Space or dict, optional
        As in `FPCA`, for whole curves only.
    weights : array of shape (points,), function or dict, optional
        As in `FPCA`, for whole curves only.
    scale : "auto", bool, array of shape (variables,) or dict
        As in `FPCA`. Whole curves are standardised anew in each sample.

    Returns
    -------
    Bootstrap
        The fit and its refits, which give intervals and bands.

    References
    ----------
    Hall, P. and Hosseini-Nasab, M. (2006). On properties of functional principal components
    analysis. *Journal of the Royal Statistical Society B* 68, 109-126.

    Examples
    --------
    >>> import fdabridge as fb
    >>> resampled = fb.bootstrap(fb.datasets.load_growth().height, 2, n_resamples=200)
    >>> lower, upper = resampled.intervals()
    >>> (lower < resampled.fit.eigenvalues) & (resampled.fit.eigenvalues < upper)
    array([ True,  True])
    """
    data, n_resamples = read_curves(data), check_count(n_resamples, "n_resamples", 2)
    refit: Refit
    if _is_sparse(data):
        given = [not centering, lam != 0 if np.isscalar(lam) else True]
        if any(given) or components_basis is not None or weights is not None:
            raise ValueError(
                "These curves have gaps or their own times, so the fit is SparseFPCA's, which "
                "chooses its smoothing. Leave out centering, lam, components_basis and weights."
            )
        members = _members(groups, len(data))
        fit, refit = _sparse_refits(data, n_components, scale)
    else:
        data = as_curves(data, weights)
        members = _members(groups, len(data))
        options = centering, lam, penalty, components_basis, scale
        found = fit_curves(DenseProblem.of(data, n_components, *options), data)
        fit, refit = found.decomposition, DenseRefits(found.problem, data, found.decomposition)

    def resample(generator: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        count = len(data) if members is None else len(members)
        drawn = generator.integers(count, size=count)
        return refit(drawn if members is None else np.concatenate([members[at] for at in drawn]))

    if random_state is not None and hasattr(random_state, "randint"):
        random_state = random_state.randint(2**31)
    generators = np.random.default_rng(random_state).spawn(n_resamples)
    lots = [
        generators[at : at + RESAMPLES_A_TASK] for at in range(0, n_resamples, RESAMPLES_A_TASK)
    ]
    with single_threaded():
        refits = [one for lot in progress(lots, "Bootstrap") for one in parallel_map(resample, lot)]
    values, rows = map(np.array, zip(*refits, strict=True))
    return Bootstrap(fit, values, rows.reshape(n_resamples, *fit.components.shape))


def _is_sparse(data: CurvesLike) -> bool:
    if isinstance(data, IrregularData | CombinedData):
        return True
    return bool(np.isnan(as_curves(data).array("the bootstrap")).any())


def _members(groups: Any, count: int) -> list[IntArray] | None:
    """Return the positions of each subject's curves."""
    if groups is None:
        return None
    import pandas as pd

    if np.shape(groups) != (count,):
        raise ValueError(
            f"groups must name the subject of each of the {count} curves, but has shape "
            f"{np.shape(groups)}."
        )
    codes, subjects = pd.factorize(np.asarray(groups, dtype=object))
    if (codes < 0).any():
        raise ValueError(f"groups has no subject for curve {codes.argmin()}. Give it one.")
    if len(subjects) < 2:
        raise ValueError("groups names one subject, and resampling needs at least two.")
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _sparse_refits(
    data: Sample, n_components: float | None, scale: Scale
) -> tuple[Decomposition, Refit]:
    from fdabridge.pca import latent

    fit = latent.sparse_fpca(data, n_components, scale=scale).decomposition
    duals = weighted(fit.components, fit.variable_weights).dual(fit.components.direct_sum)

    def refit(drawn: IntArray) -> tuple[FloatArray, FloatArray]:
        other = latent.refit(fit, data[drawn])
        order, signs = matched(duals @ other.components.rows.T)
        return other.eigenvalues[order], other.components.rows[order] * signs[:, None]

    return fit, refit
