"""Candidates for lambda, and the record of a choice among them."""

from typing import Any, NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray, check_lambda


class LambdaSearch(NamedTuple):
    """The error at each lambda that was tried. ``fdabridge.plot.lambda_search`` draws it."""

    lams: FloatArray
    errors: FloatArray
    #: What the errors are, such as "GCV".
    criterion: str

    @property
    def best(self) -> float:
        """The lambda with the least error."""
        return float(self.lams[np.argmin(self.errors)])


def as_candidates(lam: Any, keyword: str) -> float | FloatArray | None:
    """Return a fixed lambda, an array to choose from, or None for the keyword's own range."""
    if isinstance(lam, str):
        if lam.lower() != keyword:
            raise ValueError(
                f'lam must be a number, a list of numbers or "{keyword}", not {lam!r}.'
            )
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
