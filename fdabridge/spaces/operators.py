"""Linear differential operators, L = Dᵐ + Σⱼ βⱼ Dʲ for j < m."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from fdabridge._utils.checks import EPSILON, FloatArray, as_float_array, check_count
from fdabridge._utils.hints import Point
from fdabridge._utils.records import Immutable
from fdabridge.linalg.roots import dense
from fdabridge.spaces.axis import as_points

Weight = float | Callable[[FloatArray], Any]


class DifferentialOperator(Immutable):
    """A linear differential operator, L = Dᵐ + β₀ + β₁D + … + βₘ₋₁Dᵐ⁻¹: R's ``Lfd``.

    Parameters
    ----------
    order : int
        The highest derivative, m.
    weights : sequence, optional
        From β₀ to βₘ₋₁, each a number, a ``FunctionalData`` of one curve, or a smooth function of
        an array of points. All zero by default.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.DifferentialOperator(2, [4, 0])
    DifferentialOperator(D2 + 4 D0)
    """

    def __init__(self, order: int, weights: Sequence[Weight] | None = None) -> None:
        order = check_count(order, "The order of a derivative", minimum=0)
        if weights is None:
            weights = [0.0] * order
        if len(weights) != order:
            raise ValueError(
                f"An operator of order {order} takes {order} weights, one for each lower "
                f"derivative from the 0th, but {len(weights)} were given."
            )
        self._weights = tuple(
            weight if callable(weight) else as_points(weight, "operator's weights").item()
            for weight in weights
        )

    @classmethod
    def harmonic(cls, period: Point | FloatArray) -> "DifferentialOperator":
        """Return harmonic acceleration, D³ + (2π/period)²D, which is 0 for a shifted sinusoid.

        Parameters
        ----------
        period : float or duration
            The length of one cycle.

        Returns
        -------
        DifferentialOperator
            The usual penalty for periodic curves.
        """
        length = as_points(period, "period").item()
        if length <= 0:
            raise ValueError(f"The period must be positive, not {period}.")
        return cls(3, [0.0, (2 * np.pi / length) ** 2, 0.0])

    @property
    def order(self) -> int:
        """The highest derivative."""
        return len(self._weights)

    @property
    def weights(self) -> tuple[Weight, ...]:
        """The weights of the lower derivatives, from the 0th."""
        return self._weights

    @property
    def functions(self) -> list[Any]:
        """The weights that are not constant."""
        return [weight for weight in self._weights if callable(weight)]

    def apply(self, derivative: Callable[[int], Any], points: FloatArray) -> Any:
        """Combine the matrices ``derivative(j)``, which have a row for each of the points.

        :meta private:
        """
        result = derivative(self.order)
        lower = [(j, w) for j, w in enumerate(self._weights) if callable(w) or w != 0]
        if not lower:
            return result
        result = dense(result)
        magnitude = np.abs(result)
        for order, weight in lower:
            term = _values(weight, points)[:, None] * dense(derivative(order))
            result = result + term
            magnitude += np.abs(term)
        # What the operator annihilates must be exactly zero, or a huge lambda would penalise it.
        return np.where(np.abs(result) > 16 * EPSILON * magnitude, result, 0.0)

    def _key(self) -> tuple[Any, ...]:
        return tuple(
            (w.space, w.coefs.tobytes()) if hasattr(w, "coefs") and hasattr(w, "space") else w
            for w in self._weights
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DifferentialOperator) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        terms = [f"D{self.order}"]
        for order, weight in reversed(list(enumerate(self._weights))):
            if callable(weight) or weight != 0:
                terms.append(f"{'f(t)' if callable(weight) else format(weight, '.4g')} D{order}")
        return f"DifferentialOperator({' + '.join(terms)})"


def _values(weight: Weight, points: FloatArray) -> FloatArray:
    values = as_float_array(weight(points) if callable(weight) else weight, "A weight").ravel()
    if values.size not in (1, points.size) or not np.isfinite(values).all():
        raise ValueError("Each weight of an operator must give one finite number at each point.")
    return values


Derivative = int | DifferentialOperator


def as_operator(deriv: Derivative) -> DifferentialOperator:
    """Let an order stand for that plain derivative."""
    if type(deriv) is int:
        return _derivative(deriv)
    return deriv if isinstance(deriv, DifferentialOperator) else DifferentialOperator(deriv)


# Every penalised fit asks for its operator several times, and operators are immutable.
_derivative = lru_cache(maxsize=8)(DifferentialOperator)
