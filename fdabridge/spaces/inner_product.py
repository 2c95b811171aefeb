"""The penalised inner product of any space, as the `Metric` that suits its structure."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, singledispatch
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.spaces.banded import BandedMetric
from fdabridge.spaces.base import Space
from fdabridge.spaces.direct_sum import DirectSum
from fdabridge.spaces.grid import Grid
from fdabridge.spaces.metric import (
    DenseMetric,
    DiagonalMetric,
    Metric,
    MovedMetric,
    ProductMetric,
    SumMetric,
)
from fdabridge.spaces.operators import DifferentialOperator
from fdabridge.spaces.penalties import PenaltyLike, Term, cache_key, penalty_terms
from fdabridge.spaces.product import ProductGrid
from fdabridge.spaces.spectrum import LARGEST_CACHED_SIZE


def metric_for(
    space: DirectSum,
    lam: float | Mapping[str, float] = 0.0,
    penalty: PenaltyLike | Mapping[str, PenaltyLike] = 2,
    components_space: DirectSum | None = None,
    variable_weights: FloatArray | None = None,
) -> Metric:
    """Return the metric for `FunctionalData.rows`, with components in their space or in another.

    ``lam`` and ``penalty`` may be given for each variable by name.
    """
    target = space if components_space is None else components_space
    lams = for_each_variable(lam, space.names, "lam")
    penalties = for_each_variable(penalty, space.names, "penalty")
    parts = list(map(_one_variable, space.parts, target.parts, lams, penalties))
    if variable_weights is None and len(parts) == 1:
        return parts[0]
    weights = np.ones(len(parts)) if variable_weights is None else variable_weights
    return SumMetric(parts, weights, space, target)


def for_each_variable(option: object, names: Sequence[str], what: str) -> list[Any]:
    """Return an option's value for each variable: from a dict by name, or the same for all."""
    if not isinstance(option, Mapping):
        return [option] * len(names)
    if set(option) != set(names):
        raise ValueError(
            f"{what} has values for {list(option)}, but the variables are {list(names)}. Give one "
            "for each."
        )
    return [option[name] for name in names]


def _one_variable(space: Space, target: Space, lam: float, penalty: PenaltyLike) -> Metric:
    metric: Metric
    if lam == 0 and (weights := target.diagonal_gram) is not None:
        metric = DiagonalMetric(weights)
    else:
        terms = penalty_terms(penalty) if lam else []
        key = cache_key(terms) if target.size <= LARGEST_CACHED_SIZE else None
        metric = _penalised(target, lam, tuple(terms)) if key is None else _cached(target, lam, key)
    if target is space or target == space:
        return metric
    if isinstance(space, Grid) and not space.trapezoid:
        raise ValueError("Quadrature weights and a separate components_basis do not combine.")
    return MovedMetric(metric, target.transfer_from(space))


def _penalised(space: Space, lam: float, terms: tuple[Term, ...]) -> Metric:
    operators = all(isinstance(term, DifferentialOperator) for _, term in terms)
    return (_under_operators if operators else DenseMetric)(space, lam, terms)


_cached: Callable[..., Metric] = lru_cache(maxsize=4)(_penalised)


@singledispatch
def _under_operators(space: Space, lam: float, terms: tuple[Term, ...]) -> Metric:
    return DenseMetric(space, lam, terms)


_under_operators.register(Grid, BandedMetric)
_under_operators.register(ProductGrid, ProductMetric)
