"""Least squares for the concurrent model, yᵢ(t) = Σⱼ xᵢⱼ(t)βⱼ(t) + eᵢ(t), with βⱼ = Θⱼbⱼ.

The normal equations have the blocks ∫(Σᵢ wᵢxᵢⱼxᵢₖ)ΘⱼᵀΘₖ and ∫(Σᵢ wᵢxᵢⱼyᵢ)Θⱼᵀ, so the subjects are
summed first, at the nodes of one quadrature rule. A scalar covariate is a constant xᵢⱼ.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.spaces import Grid, IntervalSpace, Space
from fdabridge.spaces.integrals import gauss_legendre

# Exact to rounding for a product of four sinusoids, on the pieces that a basis names.
_SMOOTH_NODES = 20


class Rule(NamedTuple):
    """A quadrature rule."""

    nodes: FloatArray
    weights: FloatArray


class Term(NamedTuple):
    """One covariate and the functions of its coefficient, at the nodes of a rule."""

    #: (subjects, nodes), or (subjects, 1) for a scalar.
    values: FloatArray
    #: (nodes, functions).
    functions: FloatArray


def rule_for(response: Space, others: Sequence[Space]) -> Rule:
    """Return a grid's own rule, or one that is exact for products of four of the functions."""
    spaces = [space for space in (response, *others) if isinstance(space, IntervalSpace)]
    if len(spaces) <= len(others):
        raise ValueError("A curve as the response needs curves of one argument throughout.")
    domain = spaces[0].domain
    for space in spaces:
        if not space.covers(domain):
            raise ValueError(f"{space!r} does not cover the response, which is on {response!r}.")
    if isinstance(response, Grid):
        return Rule(response.points, response.diagonal_gram)
    breaks = np.unique(np.clip(np.concatenate([space.breaks() for space in spaces]), *domain))
    counts = [_SMOOTH_NODES if space.degree is None else 2 * space.degree + 1 for space in spaces]
    return Rule(*gauss_legendre(np.union1d(breaks, domain), max(counts)))


def values_at(coefs: FloatArray, space: Space, nodes: FloatArray) -> FloatArray:
    """Return curves' values at nodes that their space covers."""
    assert isinstance(space, IntervalSpace)
    if isinstance(space, Grid):
        if np.array_equal(space.points, nodes):
            return coefs
        return coefs @ space.design(np.clip(nodes, *space.domain)).T
    return coefs @ space.evaluate(nodes).T


def sum_of_products(first: FloatArray, second: FloatArray, weights: FloatArray) -> FloatArray:
    """Return Σᵢ wᵢ·firstᵢ·secondᵢ at each node."""
    if second.shape[1] == 1:
        first, second = second, first
    if first.shape[1] == 1:
        return (weights * first[:, 0]) @ second
    return weights @ (first * second)


def cross_products(terms: Sequence[Term], rule: Rule, weights: FloatArray) -> FloatArray:
    """Return the matrix of the normal equations."""
    blocks: list[list[FloatArray]] = [[] for _ in terms]
    for j, (values, functions) in enumerate(terms):
        for k, other in enumerate(terms):
            if k < j:
                blocks[j].append(blocks[k][j].T)
                continue
            density = rule.weights * sum_of_products(values, other.values, weights)
            blocks[j].append((functions.T * density) @ other.functions)
    return np.block(blocks)


def right_side(
    terms: Sequence[Term], rule: Rule, weights: FloatArray, response: FloatArray
) -> FloatArray:
    """Return the right side of the normal equations."""
    sums = [rule.weights * sum_of_products(term.values, response, weights) for term in terms]
    return np.concatenate([total @ term.functions for total, term in zip(sums, terms, strict=True)])


def subject_scores(terms: Sequence[Term], rule: Rule, curves: FloatArray) -> FloatArray:
    """Return each subject's own part of the right side, for a response of these curves."""
    parts = []
    for values, functions in terms:
        weighted = functions * rule.weights[:, None]
        scalar = values.shape[1] == 1
        parts.append(values * (curves @ weighted) if scalar else (values * curves) @ weighted)
    return np.hstack(parts)


def expected_values(covariates: Sequence[FloatArray], betas: FloatArray) -> FloatArray:
    """Return Σⱼ xᵢⱼβⱼ, from the (terms, nodes) values of the coefficient functions."""
    scalars = [at for at, values in enumerate(covariates) if values.shape[1] == 1]
    columns = np.hstack([covariates[at][:, :1] for at in scalars] or [covariates[0][:, :0]])
    total = columns @ betas[scalars]
    for values, beta in zip(covariates, betas, strict=True):
        if values.shape[1] > 1:
            total += values * beta
    return total


def project(values: FloatArray, rule: Rule, space: Space) -> FloatArray:
    """Return the coefficients of the nearest curves in the space that a rule was made for."""
    if space.nodal:
        return values
    root = np.sqrt(rule.weights)
    orthonormal, upper = np.linalg.qr(space.evaluate(rule.nodes) * root[:, None])
    return values @ np.linalg.solve(upper, orthonormal.T * root).T
