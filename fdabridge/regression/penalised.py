"""Penalised least squares for y = Fγ + Σᵥ ∫xᵥβᵥ + noise, after F has been projected out.

In an expansion, ∫xβ = Zb and the penalty is a diagonal D. Read as a prior, it gives b the posterior
N((ZᵀZ + D)⁻¹Zᵀy, σ²(ZᵀZ + D)⁻¹). Error curves describe the distance of β from the estimate under
the least plausible λ, so that a λ which came out too large does not narrow the bands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.linalg.roots import solve_upper, triangular_root
from fdabridge.regression.expansion import FIRST_SPLINES, Expansion, dual_rows, expand
from fdabridge.regression.reml import PLAUSIBLE, Smoothing, choose_smoothing
from fdabridge.regression.scatter import RESOLUTION
from fdabridge.spaces import PenaltyLike, Space


class CurveTerm(NamedTuple):
    """One functional predictor. ``rows`` are its reduced coefficients in ``space``."""

    rows: FloatArray
    space: Space
    coef_space: Space
    penalty: PenaltyLike
    #: None to choose it.
    lam: float | None


class Posterior(NamedTuple):
    """The mean of b, and a root of its covariance for unit noise."""

    mean: FloatArray
    root: FloatArray
    #: The degrees of freedom that each entry of b uses.
    edf: FloatArray


class PenalisedFit(NamedTuple):
    """The estimate, and the posterior that bands are made from."""

    expansions: list[Expansion]
    smoothing: list[Smoothing]
    estimate: Posterior
    cautious: Posterior
    criterion: float

    def split(self, values: FloatArray) -> list[FloatArray]:
        """Return each curve's part of the last axis."""
        ends = np.cumsum([len(expansion.roughness) for expansion in self.expansions])
        return np.split(values, ends[:-1], axis=-1)

    def coefs(self, values: FloatArray) -> list[FloatArray]:
        """Return each curve's part of the last axis as coefficients in its own space."""
        pairs = zip(self.split(values), self.expansions, strict=True)
        return [part @ expansion.functions for part, expansion in pairs]

    @property
    def cramped(self) -> bool:
        """Whether some fit uses the rougher half of splines that stand for a finer grid."""
        pairs = zip(self.split(self.estimate.edf), self.expansions, strict=True)
        return any(one.cramps(edf) for edf, one in pairs)


def fit_penalised(terms: Sequence[CurveTerm], response: FloatArray, df: int) -> PenalisedFit:
    """Fit, with twice the splines on a fine grid for as long as that makes a difference."""
    splines = FIRST_SPLINES
    fit = _fit(terms, response, df, splines)
    while fit.cramped:
        splines *= 2
        previous, fit = fit, _fit(terms, response, df, splines)
        if fit.criterion > previous.criterion - PLAUSIBLE:
            break
    return fit


def _fit(terms: Sequence[CurveTerm], response: FloatArray, df: int, splines: int) -> PenalisedFit:
    expansions = [expand(term.coef_space, term.penalty, splines) for term in terms]
    designs = [
        term.rows @ dual_rows(one.functions, one.space, term.space).T
        for term, one in zip(terms, expansions, strict=True)
    ]
    smoothing = [Smoothing(term.lam) for term in terms if term.lam is not None]
    chosen, criterion = not smoothing, np.nan
    if chosen:
        smoothing, criterion = choose_smoothing(designs, response, expansions, df)
    else:
        _require_determined(designs, smoothing, expansions)
    design = np.hstack(designs)

    penalty = np.hstack([s.diagonal(e) for s, e in zip(smoothing, expansions, strict=True)])
    estimate = cautious = _posterior(design, response, penalty)
    if chosen:
        least = [s.least_diagonal(e) for s, e in zip(smoothing, expansions, strict=True)]
        cautious = _posterior(design, response, np.hstack(least))
    return PenalisedFit(expansions, smoothing, estimate, cautious, criterion)


def _require_determined(
    designs: Sequence[FloatArray], smoothing: Sequence[Smoothing], expansions: Sequence[Expansion]
) -> None:
    """Refuse a penalty that leaves free some function which the curves do not see."""
    triples = zip(designs, smoothing, expansions, strict=True)
    free = np.hstack([z[:, s.diagonal(e) == 0] / np.linalg.norm(z) for z, s, e in triples])
    if np.count_nonzero(np.linalg.svd(free, compute_uv=False) > RESOLUTION) < free.shape[1]:
        raise ValueError(
            "The curves do not determine the coefficient function at this lambda. Leave lam to "
            "its default, or use a larger one, a smaller basis or a penalty of lower order."
        )


def _posterior(design: FloatArray, response: FloatArray, penalty: FloatArray) -> Posterior:
    upper = triangular_root(np.vstack([design, np.diag(np.sqrt(penalty))]))
    root = solve_upper(upper, np.eye(len(upper))).T
    whitened = design @ root.T
    edf = 1 - penalty * np.einsum("ij,ij->j", root, root)
    return Posterior(response @ whitened @ root, root, edf)
