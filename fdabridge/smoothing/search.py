"""Candidates for lambda, the criteria that judge them, and the record of a choice.

With H the hat matrix of a curve, n its points and m the functions that the penalty leaves free,
and with sums over the curves,

    GCV  = Σn · Σ‖y − Hy‖² / (Σ(n − tr H))²,
    REML = Σyᵀ(I − H)y / N · exp(−Σ log det⁺(I − H) / N),    N = Σ(n − m).

The second is least where the restricted likelihood is greatest (Wahba, 1985). Each variable has a
noise variance of its own in it, so the variables' units do not matter.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, check_lambda
from fdabridge._utils.records import Record

# How far a search goes beyond the lambdas that halve the first and the last direction.
RANGE_MARGIN = 1e3
STEPS_A_DECADE = 10


class LambdaSearch(Record):
    """The error at each lambda that was tried. ``fdabridge.plot.lambda_search`` draws it.

    Parameters
    ----------
    lams : ndarray of shape (candidates,)
        The lambdas.
    errors : ndarray of shape (candidates,)
        The criterion at each.
    criterion : str
        What the errors are, such as "REML" or "GCV".

    Examples
    --------
    >>> import fdabridge as fb
    >>> heights = fb.datasets.load_growth().height
    >>> fb.smooth(heights, fb.BSpline((1, 18), 12), lam=[0.01, 1, 100]).search
    LambdaSearch(best=0.01 by GCV, of 3 from 0.01 to 100)
    """

    lams: FloatArray
    errors: FloatArray
    criterion: str

    @property
    def best(self) -> float:
        """The lambda with the least error."""
        return float(self.lams[np.argmin(self.errors)])

    def __repr__(self) -> str:
        return (
            f"LambdaSearch(best={self.best:.4g} by {self.criterion}, of {len(self.lams)} from "
            f"{self.lams.min():.3g} to {self.lams.max():.3g})"
        )


class Terms(NamedTuple):
    """The sums over curves that the criteria are made of. Arrays have one entry a lambda."""

    #: The weighted squared error.
    errors: FloatArray
    #: The weighted squared error plus the penalty: yᵀ(I − H)y.
    penalised: FloatArray
    #: n − tr H.
    freedom: FloatArray
    #: log det⁺(I − H).
    log_det: FloatArray
    #: n.
    observations: float
    #: n − m.
    contrasts: float

    def plus(self, other: "Terms") -> "Terms":
        """Return the terms of both sets of curves together."""
        return Terms._make(map(operator.add, self, other))

    def at(self, position: int) -> "Terms":
        """Return the terms at one of the lambdas."""
        return Terms._make(
            term[[position]] if isinstance(term, np.ndarray) else term for term in self
        )


def criterion_values(criterion: str, variables: Sequence[Terms]) -> FloatArray:
    """Return "GCV" or "REML" at each lambda. A lambda that has none loses to any that has."""
    total = reduce(Terms.plus, variables)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if criterion == "GCV":
            usable = total.freedom > 1e-9 * total.observations
            values = np.where(usable, total.observations * total.errors / total.freedom**2, np.inf)
        else:
            # A variable that every lambda fits exactly has no say.
            noisy = [terms for terms in variables if terms.penalised.any()]
            logs = sum(t.contrasts * np.log(t.penalised / t.contrasts) - t.log_det for t in noisy)
            values = np.exp(logs / sum(t.contrasts for t in noisy)) if noisy else total.penalised
    return np.where(np.isnan(values), np.inf, values)


def descend(
    errors_at: Callable[[FloatArray], FloatArray], lams: FloatArray, start: int, criterion: str
) -> LambdaSearch:
    """Go downhill from one of the increasing candidates, until both its neighbours are worse."""
    known: dict[int, float] = {}
    best, stride = start, 2
    while {max(best - 1, 0), best, min(best + 1, len(lams) - 1)} - known.keys():
        near = np.clip(best + np.array([-1, -0.5, 0, 0.5, 1]) * stride, 0, len(lams) - 1)
        new = sorted(set(near.astype(int).tolist()) - known.keys())
        known.update(zip(new, errors_at(lams[new]) if new else (), strict=True))
        last, best = best, min(known, key=known.__getitem__)
        still_falling = best != last and best in (min(known), max(known))
        stride = 4 * stride if still_falling else max(stride // 4, 2)
    tried = sorted(known)
    return LambdaSearch(lams[tried], np.array([known[at] for at in tried]), criterion)


def as_candidates(lam: ArrayLike, *keywords: str) -> float | FloatArray | None:
    """Return a fixed lambda, an array to choose from, or None for a keyword's own range."""
    if isinstance(lam, str):
        if lam.lower() not in keywords:
            words = " or ".join(f'"{keyword}"' for keyword in keywords)
            raise ValueError(f"lam must be a number, a list of numbers or {words}, not {lam!r}.")
        return None
    if isinstance(lam, float | int) or not np.ndim(lam):
        return check_lambda(lam.item() if isinstance(lam, np.ndarray) else lam)
    if not np.size(lam):
        raise ValueError("The list of lambdas is empty.")
    return np.array([check_lambda(one) for one in np.ravel(lam).tolist()])


def log_range(low: float, high: float, steps_a_decade: int) -> FloatArray:
    """Return increasing values that are anchored at ``high``, so that they rescale with it."""
    steps = int(np.log10(high / low) * steps_a_decade + 1.5)
    return high * 10.0 ** (np.arange(-steps, 1) / steps_a_decade)


def spanning(low: float, high: float) -> FloatArray:
    """Return candidates that reach well beyond the lambdas at which a fit changes."""
    return log_range(low / RANGE_MARGIN, high * RANGE_MARGIN, STEPS_A_DECADE)
