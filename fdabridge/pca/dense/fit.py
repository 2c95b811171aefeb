"""FPCA of curves on a grid or in a basis.

Component b maximises var⟨b, x⟩ / (‖b‖² + λ·PEN(b)) (Silverman, 1996)::

    (1/n) JᵀCᵀC J b = ρ (G + λP) b,    bᵀ(G + λP) b = 1,    scores = C J b.

With several variables, J, G and P are block-diagonal, and each block has its variable's weight.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Literal, NamedTuple

import numpy as np

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import LambdaLike, PerVariable, Scale, WeightsLike
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.moments import Form, Moments
from fdabridge.pca.decomposition import Decomposition, component_labels
from fdabridge.pca.dense.direct import Eigen, Eigenproblem, by_covariance, by_gram, by_svd
from fdabridge.pca.dense.large import block_size, by_blocked_gram, by_lanczos
from fdabridge.pca.dense.problem import DenseProblem, summarise
from fdabridge.pca.dense.selection import choose_lambda
from fdabridge.pca.inputs import Truncation, as_curves, require_enough
from fdabridge.pca.rotation import component_signs
from fdabridge.pca.scoring import Projection, project
from fdabridge.smoothing.search import LambdaSearch
from fdabridge.spaces import Space
from fdabridge.spaces.penalties import PenaltyLike

# Up to this many curves or columns, a direct solver beats iteration.
LARGEST_DIRECT = 400
# A Dask array may be recomputed in each pass, so one pass for a scatter matrix is preferred longer.
LARGEST_DIRECT_LAZY = 2048
# The direct solvers copy few curves of many columns, so they take only this many numbers.
LARGEST_COPIED = 2**20
# With this many columns a curve, a few curves × curves matrices are small beside the data.
WIDTH_FOR_GRAM = 32
# BLAS starts no threads for so few numbers.
LARGEST_UNTHREADED = 2**12


class Solver(NamedTuple):
    """A way to find the eigenvectors, and the summary of the curves that it starts from."""

    solve: Callable[[Eigenproblem], Eigen | None]
    form: Form


SOLVERS = {
    "covariance": Solver(by_covariance, "scatter"),
    "gram": Solver(by_gram, "root"),
    "blocked_gram": Solver(by_blocked_gram, "diagonal"),
    "lanczos": Solver(by_lanczos, "diagonal"),
    "svd": Solver(by_svd, "root"),
}


class DenseFit(NamedTuple):
    """A decomposition, and how it was reached."""

    decomposition: Decomposition
    #: With lambda and the count as they were chosen.
    problem: DenseProblem
    moments: Moments
    solver: str


def choose_solvers(
    count: int, width: int, truncation: Truncation, lazy: bool, whole_spectrum: bool
) -> list[str]:
    """Return the solvers to try, quickest first. Each declines if it would lose digits."""
    direct = ["covariance" if count > width else "gram", "svd"]
    if lazy and width > LARGEST_DIRECT_LAZY:
        return ["lanczos"]
    if lazy or truncation.keeps_all:
        return direct
    side, block = min(count, width), block_size(truncation.number or 1)
    if side > max(LARGEST_DIRECT, 12 * block) and not whole_spectrum:
        return ["lanczos", *direct]
    if count < width and count * width > LARGEST_COPIED and block <= max(8, count / 4):
        return ["blocked_gram"] * (width >= WIDTH_FOR_GRAM * count) + ["lanczos", *direct]
    return direct


def fit_curves(problem: DenseProblem, data: FunctionalData, solver: str = "auto") -> DenseFit:
    """Choose lambda if there is a choice, and solve."""
    if solver != "auto" and solver not in SOLVERS:
        raise ValueError(f'solver must be "auto" or one of {list(SOLVERS)}, not {solver!r}.')
    problem, search = choose_lambda(problem, data) if problem.has_choice else (problem, None)
    count, width, lazy = len(data), problem.template.direct_sum.size, is_lazy(data.coefs)
    names = choose_solvers(count, width, problem.truncation, lazy, _whole_spectrum(problem))
    if solver != "auto":
        names = [solver, *names]
    return _first_to_solve(problem, names, data, None, search)


def fit_moments(problem: DenseProblem, moments: Moments) -> DenseFit:
    """Solve from the root of a scatter matrix, which leaves no curves to score."""
    rows, width = moments.spread.shape
    return _first_to_solve(
        problem, ["gram" if rows < width else "covariance", "svd"], None, moments
    )


def _whole_spectrum(problem: DenseProblem) -> bool:
    """R's ``pca.fd`` lists all eigenvalues, so a fit in a basis finds them all."""
    return not any(part.nodal for part in problem.components_sum.parts)


def _first_to_solve(
    problem: DenseProblem,
    names: list[str],
    data: FunctionalData | None,
    moments: Moments | None,
    search: LambdaSearch | Mapping[str, LambdaSearch] | None = None,
) -> DenseFit:
    truncation, size = problem.truncation, problem.components_sum.size
    count, whole = moments.count if moments else len(data or ()), _whole_spectrum(problem)
    require_enough(count, size, truncation, problem.centering)
    for name in names:
        if name == "lanczos" and truncation.keeps_all:
            continue
        # Only a large eigendecomposition gains from BLAS's threads. Passes run on our own.
        large = name != "lanczos" and min(count, size) > LARGEST_DIRECT
        with nullcontext() if large or count * size <= LARGEST_UNTHREADED else single_threaded():
            solve, form = SOLVERS[name]
            if data is not None and (moments is None or moments.form != form):
                moments = summarise(data, form)
            assert moments is not None
            weights = problem.variable_weights(moments, data)
            metric = problem.metric(weights)
            task = Eigenproblem(moments, metric, truncation, problem.centering, whole, data)
            if (eigen := solve(task)) is not None:
                fit = _decomposition(problem, task, eigen, weights, search)
                return DenseFit(fit, problem, moments, name)
    raise ValueError(
        f"A Dask array of {problem.template.direct_sum.size} columns gives only a few leading "
        "components that stand clear of rounding error. Give a smaller n_components, smooth the "
        "curves into a basis first, or load them with .compute()."
    )


def _decomposition(
    problem: DenseProblem,
    task: Eigenproblem,
    eigen: Eigen,
    weights: FloatArray | None,
    search: LambdaSearch | Mapping[str, LambdaSearch] | None,
) -> Decomposition:
    """Turn whitened directions into components, and score the curves if they are at hand."""
    template, metric, mean, data = problem.template, task.metric, task.moments.mean, task.data
    directions = eigen.directions * component_signs(metric.oriented(eigen.directions))[:, None]
    loadings, count = metric.loadings(directions), len(directions)
    spectrum = eigen.values / task.moments.count
    scores = parts = None
    if data is not None:
        centre = mean if problem.centering else np.zeros_like(mean)
        parts = project(data, centre, loadings, spectrum[:count], apart=True)
        scores, parts = (parts.sum(axis=2), parts) if parts.ndim == 3 else (parts, None)
    return Decomposition(
        template.with_rows(mean[None], labels=["mean"]),
        template.with_rows(
            metric.components(directions), problem.components_sum, component_labels(count)
        ),
        spectrum[:count],
        eigen.values[:count] / eigen.total,
        scores,
        labels=None if data is None else data.labels,
        centered=problem.centering,
        spectrum=spectrum,
        score_parts=parts,
        lam=problem.lam,
        penalty=problem.storable_penalty,
        search=search,
        variable_weights=weights,
        scoring=Projection(loadings),
    )


def fpca(
    data: FunctionalData,
    n_components: int | float | None = None,
    *,
    centering: bool = True,
    lam: PerVariable[LambdaLike | Literal["loo"]] = 0.0,
    penalty: PerVariable[PenaltyLike] = 2,
    components_basis: PerVariable[Space] | None = None,
    weights: PerVariable[WeightsLike] | None = None,
    scale: Scale = "auto",
    solver: str = "auto",
) -> Decomposition:
    """Return the principal components of whole curves, without loading scikit-learn.

    Parameters
    ----------
    data : FunctionalData
        Curves on a grid or in a basis, images, or several variables.
    n_components : int, float or None
        A count, a share of the variance between 0 and 1, or None for all. See `FPCA`.
    centering : bool
        Whether to take out the mean.
    lam : float, sequence, "loo" or dict
        The weight of the roughness penalty, or candidates for leave-one-out to choose among.
    penalty : int, DifferentialOperator, matrix, list of (weight, penalty), or dict
        What counts as rough.
    components_basis : Space or dict, optional
        A space for the components, if it is not that of the data.
    weights : array of shape (points,), function or dict, optional
        Quadrature weights for curves on a grid.
    scale : "auto", bool, array of shape (variables,) or dict
        Whether to give each variable unit integrated variance, or a weight for each.
    solver : {"auto", "covariance", "gram", "blocked_gram", "lanczos", "svd"}
        The solver to try first.

    Returns
    -------
    Decomposition
        The mean, components, eigenvalues and scores.

    References
    ----------
    Silverman, B. W. (1996). Smoothed functional principal components analysis by choice of norm.
    *The Annals of Statistics* 24, 1-24.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fit = fb.fpca(fb.datasets.load_growth().height, 0.95)
    >>> fit.scores.shape
    (93, 3)
    """
    data = as_curves(data, weights)
    problem = DenseProblem.of(data, n_components, centering, lam, penalty, components_basis, scale)
    return fit_curves(problem, data, solver).decomposition
