"""Integrals of products of functions, by Gauss-Legendre quadrature between the merged breaks."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge.linalg.roots import dense, scale_rows
from fdabridge.spaces.operators import Derivative, DifferentialOperator, as_operator

# Exact to rounding for two periods of a sinusoid, which is the most that a piece holds.
_SMOOTH_NODES = 16
# A weight given as a plain function says nothing of its shape.
_PIECES_FOR_UNKNOWN_WEIGHT = 128

_legendre = cache(np.polynomial.legendre.leggauss)


class Integrable(Protocol):
    """What quadrature needs to know of a space on an interval."""

    domain: tuple[float, float]
    degree: int | None

    def breaks(self) -> FloatArray: ...
    def covers(self, domain: tuple[float, float]) -> bool: ...
    def check_integrable(self, operator: DifferentialOperator) -> None: ...
    def operator_design(self, points: FloatArray, operator: DifferentialOperator) -> Matrix: ...


def gauss_legendre(breaks: FloatArray, count: int) -> tuple[FloatArray, FloatArray]:
    """Return the nodes and weights of a rule with ``count`` nodes between each two breaks."""
    nodes, weights = _legendre(count)
    halves = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()


def quadrature(
    factors: Sequence[tuple[Integrable, Derivative]], domain: tuple[float, float]
) -> tuple[FloatArray, FloatArray]:
    """Return nodes and weights that integrate a product of these factors, or the square of one."""
    operators = [as_operator(deriv) for _, deriv in factors]
    breaks = [np.array(domain)]
    degree, polynomial = 0, True
    for (space, _), operator in zip(factors, operators, strict=True):
        space.check_integrable(operator)
        parts = [space, *(getattr(weight, "space", None) for weight in operator.functions)]
        breaks += [
            part.breaks() if part else np.linspace(*domain, _PIECES_FOR_UNKNOWN_WEIGHT + 1)
            for part in parts
        ]
        degrees = [part.degree if part else None for part in parts]
        degree = max(degree, sum(filter(None, degrees)))
        polynomial = polynomial and None not in degrees
    merged = np.unique(np.clip(np.concatenate(breaks), *domain))
    count = degree * max(2, len(factors)) // 2
    return gauss_legendre(merged, count + (1 if polynomial else _SMOOTH_NODES))


def weighted_designs(
    factors: Sequence[tuple[Integrable, Derivative]], domain: tuple[float, float]
) -> list[Matrix]:
    """Return a matrix for each (space, derivative), such that AᵀB holds ∫ab for any two of them."""
    nodes, weights = quadrature(factors, domain)
    return [
        scale_rows(space.operator_design(nodes, as_operator(deriv)), np.sqrt(weights))
        for space, deriv in factors
    ]


def shared_domain(first: Integrable, second: Integrable) -> tuple[float, float]:
    """Return the domain over which the functions of two spaces are multiplied."""
    domain = min(first.domain[0], second.domain[0]), max(first.domain[1], second.domain[1])
    if not (first.covers(domain) and second.covers(domain)):
        raise ValueError(f"{first!r} and {second!r} are on different domains.")
    return domain


def inner_products(
    first: Integrable,
    second: Integrable,
    first_deriv: Derivative = 0,
    second_deriv: Derivative = 0,
    domain: tuple[float, float] | None = None,
    weight: Any = None,
) -> FloatArray:
    """Return ∫w(L₁φ)(L₂ψ)ᵀ, where w is 1 or a curve. A grid's curves are interpolated."""
    if domain is None:
        domain = shared_domain(first, second)
    for space in (first, second):
        if not space.covers(domain):
            raise ValueError(f"The interval {domain} is not within the domain of {space!r}.")
    factors = [(first, first_deriv), (second, second_deriv)]
    nodes, weights = quadrature([*factors, (weight.space, 0)] if weight else factors, domain)
    left, right = (space.operator_design(nodes, as_operator(deriv)) for space, deriv in factors)
    return dense(scale_rows(left, weights * weight(nodes)[0] if weight else weights).T @ right)
