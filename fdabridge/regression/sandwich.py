"""Residual curves that stand for the errors, whatever their correlation and each one's variance.

Dividing by √(1 − leverage) makes the sandwich estimate of a covariance unbiased when the variances
are equal (HC2). A subject of high leverage, such as one of a group of three, shows too little of
its own error, and borrows the rest from everyone's. Degrees of freedom follow Satterthwaite's rule.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.regression.coding import ALIASED
from fdabridge.regression.concurrent import Rule, Term, right_side, subject_scores
from fdabridge.regression.scatter import compress

# With concurrent covariates the leverages change along the curve; these many nodes sample them.
SAMPLED_NODES = 5
# A group borrows until it has this many degrees of freedom of its own.
OWN_DF = 5
# Beyond this many borrowed rows, as many random sums of them stand for them all.
MOST_BORROWED = 1000


class Leverage(NamedTuple):
    """Each subject's leverage, and each term's degrees of freedom."""

    subjects: FloatArray
    df: FloatArray


def leverage(covariates: Sequence[FloatArray], weights: FloatArray) -> Leverage:
    """Average the leverages and degrees of freedom of least squares at a few nodes."""
    width = max(values.shape[1] for values in covariates)
    nodes = np.unique(((np.arange(SAMPLED_NODES) + 0.5) * width / SAMPLED_NODES).astype(int))
    each = [
        _at_node(np.column_stack([x[:, node % x.shape[1]] for x in covariates]), weights)
        for node in nodes
    ]
    return Leverage(*(np.mean(part, axis=0) for part in zip(*each, strict=True)))


def _own_factors(hats: FloatArray) -> FloatArray:
    """Return the share of its error that each subject supplies itself, over 1 − leverage."""
    return 1 / np.maximum(1 - hats, OWN_DF * hats)


def _borrowed_shares(hats: FloatArray) -> FloatArray:
    return np.where(1 - hats < OWN_DF * hats, 1 - (1 - hats) * _own_factors(hats), 0)


def _at_node(design: FloatArray, weights: FloatArray) -> Leverage:
    design = design * np.sqrt(weights)[:, None]
    left, singular, right = np.linalg.svd(design / (np.abs(design).max(0) + 1e-300), False)
    kept = singular > ALIASED * singular[0]
    left, most = left[:, kept], np.count_nonzero(weights) - kept.sum()
    hats, shares = np.vecdot(left, left), (left / singular[kept] @ right[kept]) ** 2
    # Each variance is estimated by Σᵢ uᵢ·residualᵢ², with a column of u for each term.
    u = shares * _own_factors(hats)[:, None] + _borrowed_shares(hats) @ shares / most
    spread = (1 - 2 * hats) @ u**2 + [np.sum(((left.T * column) @ left) ** 2) for column in u.T]
    df = shares.sum(axis=0) ** 2 / np.maximum(spread, 1e-300)
    return Leverage(hats, np.where(spread > 0, np.clip(df, 1, most), most))


def error_scores(
    terms: Sequence[Term], rule: Rule, weights: FloatArray, residuals: FloatArray, hats: FloatArray
) -> FloatArray:
    """Return rows whose cross-products estimate the covariance of the equations' right side."""
    own = subject_scores(terms, rule, residuals) * (weights * np.sqrt(_own_factors(hats)))[:, None]
    borrowed = np.sqrt(weights * _borrowed_shares(hats))
    if not len(borrowers := np.flatnonzero(borrowed)):
        return compress(own)
    pooled = compress(residuals * np.sqrt(weights / (1 - hats)[weights > 0].sum())[:, None])
    if len(borrowers) * len(pooled) <= MOST_BORROWED:
        rows = [
            borrowed[at] * subject_scores([Term(x[[at]], f) for x, f in terms], rule, pooled)
            for at in borrowers
        ]
    else:
        theirs = [Term(values[borrowers], functions) for values, functions in terms]
        scale, random = borrowed[borrowers] / np.sqrt(MOST_BORROWED), np.random.default_rng(0)
        rows = [
            right_side(theirs, rule, scale, random.normal(size=(len(scale), len(pooled))) @ pooled)
            for _ in range(MOST_BORROWED)
        ]
    return compress(np.vstack([own, *rows]))
