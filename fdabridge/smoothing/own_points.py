"""Smoothing of curves that each have their own points, gaps or weights, many at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from fdabridge._utils.blocks import map_rows, reduce_rows
from fdabridge._utils.checks import FloatArray
from fdabridge._utils.threads import parallel_map
from fdabridge.data import FunctionalData
from fdabridge.data.irregular import IrregularData
from fdabridge.smoothing.banded import Banded
from fdabridge.smoothing.batches import BATCH_NUMBERS, Coordinates, Observations, like_subjects
from fdabridge.smoothing.equations import (
    Batch,
    DenseEquations,
    describe_fits,
    solve_refined,
    spectral_terms,
)
from fdabridge.smoothing.gaps import CurveFits
from fdabridge.smoothing.imputed import MOST_POINTS, Imputed
from fdabridge.smoothing.search import Terms, spanning

# A shortcut repays its cost from this many curves, and best in blocks of the second number.
FEWEST_FOR_SHORTCUT, SHORTCUT_ROWS = 32, 1700


class OwnPoints(ABC):
    """One variable's curves, and what a search and a fit need of them."""

    def __init__(self, coordinates: Coordinates, probes: FloatArray, total_weight: float) -> None:
        self.coordinates, self._total_weight = coordinates, total_weight
        self._probes = probes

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
        return spanning(*self.coordinates.critical_lambdas(self._total_weight))

    def _levelled(self, seen: Observations) -> Observations:
        # Taking out a level that is fitted exactly keeps the digits of values near 1e9.
        level = 0.0 if self.coordinates.constant is None else seen.levels()
        return seen._replace(values=seen.values - level)

    def _batch(self, seen: Observations) -> Batch:
        return Batch(
            self.coordinates.design(seen.points), seen.weights, self._levelled(seen).values
        )

    def _table(self, seen: Observations, fits: CurveFits) -> FloatArray:
        constant = self.coordinates.constant
        level = 0.0 if constant is None else seen.levels() * constant
        return fits._replace(coefs=fits.coefs + level).table()

    def _dense_terms(self, seen: Observations, lams: FloatArray) -> Terms:
        own = self.coordinates
        pivot = float(np.prod(np.sqrt(own.critical_lambdas(self._total_weight))))
        return spectral_terms(self._batch(seen), own.roughness, lams, pivot)

    def _dense_fit(self, seen: Observations, lam: float) -> FloatArray:
        own = self.coordinates
        batch = self._batch(seen)
        equations = DenseEquations(batch, lam * own.roughness)
        coefs, residuals = solve_refined(batch, equations, refinements=2)
        fits = describe_fits(batch, equations, coefs, residuals, own.design(self._probes))
        coefs = np.where(equations.sound[:, None], coefs @ own.functions.T, np.nan)
        return self._table(seen, fits._replace(coefs=coefs))


class OwnTimes(OwnPoints):
    """Irregular data."""

    def __init__(
        self,
        data: IrregularData,
        coordinates: Coordinates,
        weights: FloatArray | None,
        probes: FloatArray,
    ) -> None:
        self._data = data
        self._weights = np.ones(len(data.points)) if weights is None else weights
        self._parts = like_subjects(data.counts, coordinates.basis.size)
        super().__init__(coordinates, probes, self._weights.sum() / len(data))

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

    def __init__(
        self,
        data: FunctionalData,
        coordinates: Coordinates,
        weights: FloatArray | None,
        probes: FloatArray,
    ) -> None:
        self._points, self._rows = data.points, data.coefs
        self._weights = np.ones(len(data.points)) if weights is None else weights
        if self._weights.ndim == 2:
            # Beside their values, weights are cut into the same blocks.
            self._rows = np.concatenate([self._rows, self._weights], axis=1)
        super().__init__(coordinates, probes, self._weights.mean() * len(data.points))
        #: What fits most blocks many times faster, at a few lambdas; the quickest first.
        self.shortcuts: list[Banded | Imputed] = []
        if len(data) >= FEWEST_FOR_SHORTCUT:
            banded = Banded(coordinates, data.points, self._probes, self._total_weight)
            shared = self._weights.ndim == 1 and self._weights.all()
            if not banded.narrow and shared and len(data.points) <= MOST_POINTS:
                self.shortcuts.append(Imputed(coordinates, data.points, self._weights))
            if banded.applies:
                self.shortcuts.append(banded)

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

    def terms_at(self, lams: FloatArray, with_df: bool) -> Terms:
        """Return the criteria's terms at a few positive lambdas, by a shortcut if it serves."""

        def block_terms(block: FloatArray) -> Terms:
            seen = self._levelled(self._observations(block))
            for shortcut in self.shortcuts:
                if found := shortcut.terms(seen, lams, with_df):
                    return found
            return self._block_terms(block, lams)

        return reduce_rows(block_terms, Terms.plus, self._rows, SHORTCUT_ROWS)

    def _block_fit(self, block: FloatArray, lam: float) -> FloatArray:
        seen = self._observations(block)
        for shortcut in self.shortcuts:
            if fits := shortcut.fit(self._levelled(seen), lam):
                return self._table(seen, fits)
        return np.vstack([self._dense_fit(seen, lam) for seen in self._parts(block)])

    def fit(self, lam: float) -> CurveFits:
        shape = CurveFits.row_shape(self.coordinates.basis.size)
        fit = partial(self._block_fit, lam=lam)
        return CurveFits.of(map_rows(fit, self._rows, shape, SHORTCUT_ROWS))
