"""Smoothing of curves that each have their own points, gaps or weights, many at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.blocks import map_rows, reduce_rows
from fdabridge._utils.checks import FloatArray, IntArray, Matrix
from fdabridge._utils.threads import parallel_map
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.linalg.roots import dense, solve_upper
from fdabridge.smoothing.equations import (
    BandedEquations,
    Batch,
    DenseEquations,
    band_products,
    spectral_terms,
)
from fdabridge.smoothing.gaps import CurveFits, probe_points
from fdabridge.smoothing.search import Terms, spanning
from fdabridge.smoothing.shared_points import SMALL_RESIDUAL, free_constant
from fdabridge.spaces import BSpline, IntervalSpace, PenaltyLike
from fdabridge.spaces.spectrum import penalty_spectrum

# The numbers in the designs of one batch.
BATCH_NUMBERS = 2**19
# The loops of the banded form repay their cost from this many curves, and best at the second.
FEWEST_BANDED, BANDED_ROWS = 32, 1024
# Adding a penalty this many times the data's weight leaves half the digits of its null space.
LARGEST_STIFFNESS = 1e8


class Coordinates:
    """Orthonormal functions in which a penalty is diagonal. ``penalty=None`` is for lambda 0."""

    def __init__(self, basis: IntervalSpace, penalty: PenaltyLike | None) -> None:
        spectrum = None if penalty is None else penalty_spectrum(basis, penalty)
        self.basis, self.penalty = basis, penalty
        self.constant = free_constant(basis, spectrum)
        if spectrum is None:
            self.roughness = np.zeros(basis.size)
            self.functions = solve_upper(basis.gram_root(), np.eye(basis.size))
        else:
            self.roughness, self.functions = spectrum.roughness, spectrum.functions
        self.n_free = int(np.count_nonzero(self.roughness == 0))

    def design(self, points: FloatArray) -> FloatArray:
        """Return the values of the functions, with one more axis than the points."""
        values = dense(self.basis.design(points.ravel()) @ self.functions)
        return values.reshape(*points.shape, -1)

    def density(self, total_weight: float) -> float:
        """Return about what AᵀWA is, as a multiple of the identity."""
        return total_weight / (self.basis.domain[1] - self.basis.domain[0])

    def halving(self, total_weight: float) -> tuple[float, float]:
        """Return about the lambdas that halve the roughest and the smoothest penalised function."""
        rough, density = self.roughness[self.n_free :], self.density(total_weight)
        return (density / rough[-1], density / rough[0]) if rough.size and density else (1.0, 1.0)


class Observations(NamedTuple):
    """Several curves' values, padded to one length with weight 0."""

    #: (points,) if the curves share them, or else (curves, points).
    points: FloatArray
    weights: FloatArray
    values: FloatArray

    @classmethod
    def on_grid(cls, points: FloatArray, rows: FloatArray, weights: Any) -> "Observations":
        """Take rows in which NaN is missing."""
        seen = ~np.isnan(rows)
        weights = seen * weights
        return cls(points, weights, np.where(weights > 0, rows, 0.0))

    @classmethod
    def of_subjects(
        cls, data: IrregularData, weights: FloatArray, subjects: IntArray
    ) -> "Observations":
        """Take some subjects of irregular data, given the weights of all observations."""
        starts = data.offsets[subjects, None]
        places = starts + np.arange(max(1, (data.offsets[subjects + 1, None] - starts).max()))
        seen = places < data.offsets[subjects + 1, None]
        places[~seen] = 0
        return cls(data.points[places], seen * weights[places], seen * data.values[places])

    def levels(self) -> FloatArray:
        """Return each curve's first value, as a column."""
        return np.take_along_axis(self.values, (self.weights > 0).argmax(axis=1)[:, None], axis=1)


def like_subjects(counts: IntArray, width: int, numbers: int = BATCH_NUMBERS) -> list[IntArray]:
    """Split subjects into batches with like numbers of points, so that little is padding."""
    order = np.argsort(counts, kind="stable")
    sizes = np.maximum(counts[order], width) * width
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(sizes) // numbers)) + 1)


def describe_fits(
    batch: Batch,
    equations: DenseEquations | BandedEquations,
    coefs: FloatArray,
    residuals: FloatArray,
    probes: FloatArray,
) -> CurveFits:
    """Return the record of fits that have been found."""
    squares, gains = (batch.weights > 0) * residuals**2, equations.gains(probes)
    return CurveFits(
        coefs=coefs,
        errors=squares.sum(axis=1),
        weighted_errors=np.vecdot(batch.weights, squares),
        penalties=np.vecdot(coefs, equations.penalty_gradient(coefs)),
        counts=np.count_nonzero(batch.weights, axis=1),
        total_weights=batch.weights.sum(axis=1),
        df=equations.df,
        noise_gains=gains.noise,
        bias_gains=gains.bias,
    )


def _solve(
    batch: Batch, equations: DenseEquations | BandedEquations, refinements: int
) -> tuple[FloatArray, FloatArray]:
    """Return coefficients and residuals. Refinement wins back the digits that squaring costs."""
    coefs = equations.solve(batch.project(batch.values))
    residuals = batch.values - batch.fitted(coefs)
    for _ in range(refinements):
        coefs += equations.solve(batch.project(residuals) - equations.penalty_gradient(coefs))
        residuals = batch.values - batch.fitted(coefs)
    return coefs, residuals


class OwnPoints(ABC):
    """One variable's curves, and what a search and a fit need of them."""

    #: Whether `terms_at` is far quicker than `terms` for a few lambdas.
    banded = False

    def __init__(self, coordinates: Coordinates, points: FloatArray, total_weight: float) -> None:
        self.coordinates, self._total_weight = coordinates, total_weight
        self._probes = probe_points(points, coordinates.basis)

    @abstractmethod
    def terms(self, lams: FloatArray) -> Terms:
        """Return the criteria's terms."""

    @abstractmethod
    def fit(self, lam: float) -> CurveFits:
        """Return the fits."""

    def candidates(self) -> FloatArray:
        """Return lambdas that run from interpolation to the penalty's null space."""
        if not self.coordinates.roughness.any():
            return np.zeros(1)
        return spanning(*self.coordinates.halving(self._total_weight))

    def _batch(self, seen: Observations, design: FloatArray) -> Batch:
        # Taking out a level that is fitted exactly keeps the digits of values near 1e9.
        level = 0.0 if self.coordinates.constant is None else seen.levels()
        return Batch(design, seen.weights, seen.values - level)

    def _table(self, seen: Observations, fits: CurveFits) -> FloatArray:
        constant = self.coordinates.constant
        level = 0.0 if constant is None else seen.levels() * constant
        return fits._replace(coefs=fits.coefs + level).table()

    def _dense_terms(self, seen: Observations, lams: FloatArray) -> Terms:
        own = self.coordinates
        pivot = float(np.prod(np.sqrt(own.halving(self._total_weight))))
        return spectral_terms(
            self._batch(seen, own.design(seen.points)), own.roughness, lams, pivot
        )

    def _dense_fit(self, seen: Observations, lam: float) -> FloatArray:
        own = self.coordinates
        batch = self._batch(seen, own.design(seen.points))
        equations = DenseEquations(batch, lam * own.roughness)
        coefs, residuals = _solve(batch, equations, refinements=2)
        fits = describe_fits(batch, equations, coefs, residuals, own.design(self._probes))
        coefs = np.where(equations.sound[:, None], coefs @ own.functions.T, np.nan)
        return self._table(seen, fits._replace(coefs=coefs))


class OwnTimes(OwnPoints):
    """Irregular data."""

    def __init__(self, data: IrregularData, coordinates: Coordinates, weights: Any) -> None:
        self._data = data
        self._weights = np.ones(len(data.points)) if weights is None else weights
        self._parts = like_subjects(data.counts, coordinates.basis.size)
        super().__init__(coordinates, data.points, self._weights.sum() / len(data))

    def _each(self, function: Callable[[Observations], Any]) -> list[Any]:
        observations = partial(Observations.of_subjects, self._data, self._weights)
        return parallel_map(lambda part: function(observations(part)), self._parts)

    def terms(self, lams: FloatArray) -> Terms:
        return reduce(Terms.plus, self._each(partial(self._dense_terms, lams=lams)))

    def fit(self, lam: float) -> CurveFits:
        table = np.vstack(self._each(partial(self._dense_fit, lam=lam)))
        return CurveFits.of(table[np.argsort(np.concatenate(self._parts))])


class OwnGaps(OwnPoints):
    """Values on a grid, with gaps or with weights of their own."""

    def __init__(self, data: FunctionalData, coordinates: Coordinates, weights: Any) -> None:
        self._points, self._rows = data.points, data.coefs
        self._weights = np.ones(len(data.points)) if weights is None else weights
        if self._weights.ndim == 2:
            # Beside their values, weights are cut into the same blocks.
            self._rows = np.concatenate([self._rows, self._weights], axis=1)
        super().__init__(coordinates, data.points, self._weights.mean() * len(data.points))
        basis, penalty = coordinates.basis, coordinates.penalty
        if isinstance(basis, BSpline) and len(data) >= FEWEST_BANDED and basis.size > basis.order:
            self._width = max(basis.order, 2)
            self._penalty = np.zeros((basis.size,) * 2)
            if penalty is not None:
                self._penalty = dense(basis.penalty(penalty))
            self.banded = not np.triu(self._penalty, self._width).any()

    @cached_property
    def _design(self) -> FloatArray:
        return self.coordinates.basis.evaluate(self._points)

    @cached_property
    def _outer(self) -> Matrix:
        return band_products(self._design, self._width)

    def _observations(self, block: FloatArray) -> Observations:
        values, own = np.hsplit(block, [len(self._points)])
        return Observations.on_grid(self._points, values, own if own.size else self._weights)

    def _parts(self, block: FloatArray) -> list[Observations]:
        size = self.coordinates.basis.size
        step = max(1, BATCH_NUMBERS // (size * max(size, len(self._points))))
        return [self._observations(block[at : at + step]) for at in range(0, len(block), step)]

    def _block_terms(self, block: FloatArray, lams: FloatArray) -> Terms:
        return reduce(Terms.plus, (self._dense_terms(seen, lams) for seen in self._parts(block)))

    def terms(self, lams: FloatArray, step: int = 1) -> Terms:
        """Return the criteria's terms, of every ``step``-th curve."""
        return reduce_rows(partial(self._block_terms, lams=lams), Terms.plus, self._rows[::step])

    def _banded(self, batch: Batch, lams: FloatArray) -> list[BandedEquations] | None:
        """Return the equations at each lambda, unless this form would lose too many digits."""
        own = self.coordinates
        if lams.max() * own.roughness[-1] > LARGEST_STIFFNESS * own.density(self._total_weight):
            return None
        products = (self._outer @ batch.weights.T).reshape(own.basis.size, self._width, -1)
        found = [BandedEquations(products, lam * self._penalty) for lam in lams]
        return found if all(equations.sound.all() for equations in found) else None

    def _banded_terms(self, block: FloatArray, lams: FloatArray, with_df: bool) -> Terms:
        own, batch = self.coordinates, self._batch(self._observations(block), self._design)
        found = self._banded(batch, lams)
        if found is None:
            return self._block_terms(block, lams)
        right = batch.project(batch.values)
        total = np.vdot(batch.weights * batch.values, batch.values)
        errors, penalties, df, log_det = np.full((4, len(lams)), np.nan)
        for at, equations in enumerate(found):
            coefs = equations.solve(right)
            penalties[at] = np.vdot(coefs, equations.penalty_gradient(coefs))
            errors[at] = total - np.vdot(coefs, right) - penalties[at]
            if errors[at] < SMALL_RESIDUAL * total:
                errors[at] = np.vdot(batch.weights, (batch.values - batch.fitted(coefs)) ** 2)
            log_det[at] = equations.log_det()
            if with_df:
                df[at] = equations.df.sum()
        # In the penalty's functions, det⁺(I − H) = det(λP₊) det(NᵀWN) / det(AᵀWA + λP).
        free = self._design @ own.functions[:, : own.n_free]
        free_products = np.tensordot(batch.weights, free[:, :, None] * free[:, None, :], 1)
        each = np.log(np.outer(lams, own.roughness[own.n_free :])).sum(axis=1)
        each -= 2 * np.linalg.slogdet(own.functions).logabsdet
        log_det = len(block) * each + np.linalg.slogdet(free_products).logabsdet.sum() - log_det
        count = np.count_nonzero(batch.weights)
        contrasts = count - own.n_free * len(block)
        return Terms(errors, errors + penalties, count - df, log_det, count, contrasts)

    def terms_at(self, lams: FloatArray, with_df: bool) -> Terms:
        """Return the criteria's terms at a few positive lambdas. Only GCV needs df."""
        terms = partial(self._banded_terms, lams=lams, with_df=with_df)
        return reduce_rows(terms, Terms.plus, self._rows, BANDED_ROWS)

    def _block_fit(self, block: FloatArray, lam: float) -> FloatArray:
        if self.banded:
            seen = self._observations(block)
            batch = self._batch(seen, self._design)
            if found := self._banded(batch, np.array([lam])):
                coefs, residuals = _solve(batch, found[0], refinements=1)
                probes = self.coordinates.basis.evaluate(self._probes)
                return self._table(seen, describe_fits(batch, found[0], coefs, residuals, probes))
        return np.vstack([self._dense_fit(seen, lam) for seen in self._parts(block)])

    def fit(self, lam: float) -> CurveFits:
        shape = CurveFits.row_shape(self.coordinates.basis.size)
        fit = partial(self._block_fit, lam=lam)
        return CurveFits.of(map_rows(fit, self._rows, shape, BANDED_ROWS))
