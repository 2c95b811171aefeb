"""The weight of the penalty on each curve's coefficient function, by restricted likelihood.

With y = Zb + noise of variance σ², and bₖ ~ N(0, σ²/(λ(rₖ + ρ))) for roughness r and ridge ρ, let
dⱼ and uⱼ be the squared singular values and left vectors of Z/√(r + ρ). With ν degrees of freedom
and σ² profiled out, minus twice the log likelihood is

    ν·log(‖y⊥‖² + Σ (uⱼᵀy)²·λ/(λ + dⱼ)) + Σ log(1 + dⱼ/λ),

so each ρ costs one decomposition and every λ is free. Several curves take turns, each with the
others' effects moved into the noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray
from fdabridge.linalg.roots import solve_upper, triangular_root
from fdabridge.regression.expansion import Expansion

LAMBDA_STEPS_A_DECADE = 20
# ρ runs from this share of the least roughness, so that a straight β is never taken as certain,
LEAST_RIDGE = 1e-2
# to the roughness of this function. REML often asks for a plain ridge, which predicts worse.
MOST_LEVELLED = 25
FIRST_RIDGES = 3
# Below this share of the largest dⱼ, cross-products are too inexact and the SVD takes over.
SAFE_LAMBDA = 1e-10
# Bands allow for every λ and ρ within this much of the best criterion.
PLAUSIBLE = 2.0
SETTLED = 0.01
# With few subjects the likelihood can favour interpolation, which leaves no estimate of the noise.
LEAST_RESIDUAL_SHARE = 0.1


class Smoothing(NamedTuple):
    """The penalty λ·(PEN + ridge·∫β²) on one coefficient function."""

    lam: float
    ridge: float = 0.0
    criterion: float = np.nan
    #: Lighter penalties that the data leave plausible.
    rivals: tuple["Smoothing", ...] = ()

    def diagonal(self, expansion: Expansion) -> FloatArray:
        """Return the penalty on each function of an expansion."""
        return self.lam * (expansion.roughness + self.ridge)

    def least_diagonal(self, expansion: Expansion) -> FloatArray:
        """Return the least plausible penalty on each function."""
        return np.stack([one.diagonal(expansion) for one in (self, *self.rivals)]).min(axis=0)


class _Profile(NamedTuple):
    """The criterion at one ρ, from its best λ downwards."""

    ridge: float
    lams: FloatArray
    criteria: FloatArray

    def least_lam(self, ceiling: float) -> float:
        """Return the λ at which the criterion first rises past a ceiling."""
        rises = np.maximum.accumulate(self.criteria)
        return float(np.exp(np.interp(ceiling, rises, np.log(self.lams))))


def choose_smoothing(
    designs: Sequence[FloatArray], response: FloatArray, expansions: Sequence[Expansion], df: int
) -> tuple[list[Smoothing], float]:
    """Return the smoothing of each curve's coefficient function, and the criterion there."""
    chosen: dict[int, Smoothing] = {}
    previous = np.inf
    while True:
        for term, (design, expansion) in enumerate(zip(designs, expansions, strict=True)):
            others = [
                designs[other] / np.sqrt(smoothing.diagonal(expansions[other]))
                for other, smoothing in chosen.items()
                if other != term
            ]
            own, target, log_determinant = design, response, 0.0
            room = df - max(1, LEAST_RESIDUAL_SHARE * df)
            if others:
                upper = triangular_root(np.hstack([*others, np.eye(len(response))]).T)
                own, target = (solve_upper(upper, x, transposed=True) for x in (design, response))
                log_determinant = 2 * np.log(np.diagonal(upper)).sum()
                room -= len(upper) - np.sum(solve_upper(upper, np.eye(len(upper))) ** 2)
            chosen[term] = _best_ridge(own, target, expansion, df, max(room, 0.1 / len(designs)))
            criterion = chosen[term].criterion + log_determinant
        if len(designs) == 1 or criterion > previous - SETTLED:
            return list(chosen.values()), criterion
        previous = criterion


def _best_ridge(
    design: FloatArray, response: FloatArray, expansion: Expansion, df: int, room: float
) -> Smoothing:
    def at(log_ridge: float) -> _Profile:
        ridge = float(np.exp(log_ridge))
        whitened = design / np.sqrt(expansion.roughness + ridge)
        return _best_lambda(whitened, response, df, room)._replace(ridge=ridge)

    least = expansion.least_roughness
    ends = np.log([LEAST_RIDGE * least, max(least, expansion.roughness[:MOST_LEVELLED][-1])])
    ridges, step = np.linspace(ends[0], ends[1], FIRST_RIDGES, retstep=True)
    tried = [at(ridge) for ridge in (ridges if expansion.roughness.any() else [0.0])]
    best = min(tried, key=lambda one: one.criteria[0])
    # The criterion is flat in ρ: a factor of a few is near enough.
    while (step := step / 2) > 1 and expansion.roughness.any():
        near = np.log(best.ridge) + np.array([-step, step])
        tried += map(at, near[(near > ends[0]) & (near < ends[1])])
        best = min(tried, key=lambda one: one.criteria[0])
    ceiling = best.criteria[0] + PLAUSIBLE
    rivals = [Smoothing(p.least_lam(ceiling), p.ridge) for p in tried if p.criteria[0] < ceiling]
    return Smoothing(float(best.lams[0]), best.ridge, float(best.criteria[0]), tuple(rivals))


def _best_lambda(design: FloatArray, response: FloatArray, df: int, room: float) -> _Profile:
    wide = len(design) <= design.shape[1] + 1
    if wide:
        squares, vectors = np.linalg.eigh(design @ design.T)
        found = _profile(np.maximum(squares, 0), vectors, response, df, room)
        if found.least_lam(found.criteria[0] + PLAUSIBLE) > SAFE_LAMBDA * squares[-1]:
            return found
    vectors, singular, _ = np.linalg.svd(design, full_matrices=False)
    return _profile(singular**2, vectors, response, df, room)


def _profile(
    squares: FloatArray, vectors: FloatArray, response: FloatArray, df: int, room: float
) -> _Profile:
    along = response @ vectors
    rest = np.sum((response - vectors @ along) ** 2) + EPSILON * (response @ response or 1.0)
    top = squares.max() or 1.0

    def criteria(lams: FloatArray) -> FloatArray:
        inflation = 1 + squares / lams[:, None]
        return df * np.log(rest + (1 / inflation) @ along**2) + np.log(inflation).sum(axis=1)

    # From no fit at all down to where rounding error would be fitted, or the room be used up.
    coarse = top * 10.0 ** np.arange(4, -22, -0.5)
    spent = (squares / (squares + coarse[:, None])).sum(axis=1)
    coarse = coarse[spent <= max(room, spent[0])]
    values = criteria(coarse)
    nearest = coarse[values.argmin()]
    fine = np.maximum(nearest * np.logspace(-0.5, 0.5, LAMBDA_STEPS_A_DECADE + 1), coarse[-1])
    fine_values = criteria(fine)
    lam, criterion = fine[fine_values.argmin()], fine_values.min()
    below = coarse < lam
    return _Profile(0.0, np.append(lam, coarse[below]), np.append(criterion, values[below]))
