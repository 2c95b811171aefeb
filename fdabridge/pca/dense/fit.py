"""FPCA of curves on a grid or in a basis.

Component b maximises var⟨b, x⟩ / (‖b‖² + λ·PEN(b)) (Silverman, 1996)::

    (1/n) JᵀCᵀC J b = ρ (G + λP) b,    bᵀ(G + λP) b = 1,    scores = C J b.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fdabridge._utils.blocks import is_lazy
from fdabridge._utils.threads import single_threaded
from fdabridge.data import FunctionalData
from fdabridge.data.moments import Form, Moments
from fdabridge.linalg.krylov import block_size
from fdabridge.pca.decomposition import Decomposition, component_labels
from fdabridge.pca.dense.eigen import Eigen, Wanted, from_moments
from fdabridge.pca.dense.iterative import iterate
from fdabridge.pca.dense.metric import Metric, metric_for, signs
from fdabridge.pca.inputs import as_curves, require_enough
from fdabridge.pca.scoring import Projection, project
from fdabridge.smoothing.search import LambdaSearch, as_candidates
from fdabridge.spaces import Basis, Grid, PenaltyLike, Space

# Up to this many curves or columns, a direct solver beats iteration.
LARGEST_DIRECT = 400
# A pass over a Dask array is dear, so one that builds a scatter matrix is taken for longer.
LARGEST_DIRECT_LAZY = 2048
MOST_LAZY_VECTORS = 1500
# Few curves with this many numbers are not copied.
LARGEST_COPIED = 2**23


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything about a fit but the values of its curves."""

    #: No curves, but their space, variables and names.
    template: FunctionalData
    wanted: Wanted
    centering: bool
    lam: float
    metric: Metric
    components_space: Space
    search: LambdaSearch | None = None

    @classmethod
    def of(
        cls,
        data: FunctionalData,
        n_components: Any,
        centering: bool,
        lam: Any,
        penalty: PenaltyLike,
        components_basis: Space | None,
    ) -> "Problem":
        """Check the options, and choose lambda if there is a choice."""
        if not (components_basis is None or isinstance(components_basis, Space)):
            raise ValueError(f"components_basis must be a basis or grid, not {components_basis!r}.")
        if isinstance(components_basis, Grid):
            components_basis = components_basis.arrange(np.empty((0, components_basis.size)))[1]
        wanted, lam, search = Wanted.of(n_components), as_candidates(lam, "loo"), None
        if lam != 0 if isinstance(lam, float) else True:
            data.require_order_for(penalty)
        if not isinstance(lam, float):
            from fdabridge.pca.dense.loo import search_lambda

            search = search_lambda(data, lam, n_components, penalty, centering, components_basis)
            lam = search.best
        metric = metric_for(data.space, lam, penalty, data.n_variables, components_basis)
        template = data.adopt(np.empty((0, *data.shape[1:])), labels=None)
        space = components_basis or data.space
        return cls(template, wanted, bool(centering), lam, metric, space, search)

    def solve_summary(self, moments: Moments) -> Eigen | None:
        """Solve directly. R's ``pca.fd`` lists all eigenvalues, so a basis gets them all."""
        require_enough(moments.count, self.metric.size, self.wanted, self.centering)
        whole = isinstance(self.components_space, Basis)
        if len(moments.spread) > LARGEST_DIRECT:
            return from_moments(moments, self.metric, self.wanted, self.centering, whole)
        with single_threaded():
            return from_moments(moments, self.metric, self.wanted, self.centering, whole)

    def result(self, eigen: Eigen, moments: Moments, data: FunctionalData | None) -> Decomposition:
        """Turn whitened directions into components, and score the curves if they are at hand."""
        template, metric, count = self.template, self.metric, len(eigen.directions)
        directions = eigen.directions * signs(metric.oriented(eigen.directions))[:, None]
        coefs = metric.components(directions).reshape(count, -1, *template.shape[2:])
        loadings, spectrum = metric.loadings(directions), eigen.values / moments.count
        scores = parts = None
        if data is not None:
            centre = moments.mean * self.centering
            parts = project(data, centre, loadings, spectrum[:count], apart=True)
            scores, parts = (parts.sum(axis=2), parts) if parts.ndim == 3 else (parts, None)
        return Decomposition(
            template.adopt(moments.mean.reshape(1, *template.shape[1:]), labels=["mean"]),
            template.adopt(coefs, self.components_space, component_labels(count)),
            spectrum[:count],
            eigen.values[:count] / eigen.total,
            scores,
            labels=None if data is None else data.labels,
            centered=self.centering,
            spectrum=spectrum,
            score_parts=parts,
            lam=self.lam,
            search=self.search,
            scoring=Projection(loadings),
        )

    def fit(self, data: FunctionalData) -> tuple[Decomposition, Moments]:
        """Return the decomposition, and the summary that the cheapest sound route made."""
        count, width, wanted = len(data), data.coefs.size // len(data), self.wanted
        require_enough(count, self.metric.size, wanted, self.centering)
        lazy, side = is_lazy(data.coefs), min(count, width)
        too_wide = lazy and width > LARGEST_DIRECT_LAZY
        few = wanted != Wanted() and 4 * block_size(wanted.number or 1) <= side
        few = few and not isinstance(self.components_space, Basis)
        spare_copy = count < width and count * width > LARGEST_COPIED and wanted != Wanted()
        if too_wide or (not lazy and (spare_copy or (few and side > LARGEST_DIRECT))):
            most = (
                MOST_LAZY_VECTORS
                if lazy
                else side
                if spare_copy
                else max(side // 8, 10 * block_size(wanted.number or 1))
            )
            moments, rows = summarise(data, "diagonal"), data.coefs.reshape(count, width)
            eigen = None
            if wanted != Wanted():
                eigen = iterate(rows, moments, self.metric, wanted, self.centering, most)
            if eigen is not None:
                return self.result(eigen, moments, data), moments
            if too_wide:
                raise ValueError(
                    f"A Dask array of {width} columns gives only a few leading components that "
                    "stand clear of rounding error. Give a smaller n_components, smooth the "
                    "curves into a basis first, or load them with .compute()."
                )
        moments = summarise(data, "scatter" if count > width else "root")
        eigen = self.solve_summary(moments)
        if eigen is None:
            moments = summarise(data, "root")
            eigen = self.solve_summary(moments)
        assert eigen is not None
        return self.result(eigen, moments, data), moments


def summarise(data: FunctionalData, form: Form) -> Moments:
    """Return the moments of curves, and refuse any that are not finite."""
    try:
        moments = Moments.of(data.coefs, form)
        with np.errstate(over="ignore", invalid="ignore"):
            spread = moments.spread
            size = np.vdot(spread, spread) if form == "root" else np.abs(spread).max()
        if size < 1e300 and not (size < 1e-280 and 0 < np.abs(moments.mean).max() < 1e-120):
            return moments
    except np.linalg.LinAlgError:
        pass
    data.require_finite("FPCA")
    raise ValueError("The squares of these values are beyond double precision. Rescale them.")


def fpca(
    data: FunctionalData,
    n_components: Any = None,
    *,
    centering: bool = True,
    lam: Any = 0.0,
    penalty: PenaltyLike = 2,
    components_basis: Space | None = None,
    weights: Any = None,
) -> Decomposition:
    """Return the principal components of curves, without scikit-learn. See `FPCA`."""
    data = as_curves(data, weights)
    return Problem.of(data, n_components, centering, lam, penalty, components_basis).fit(data)[0]
