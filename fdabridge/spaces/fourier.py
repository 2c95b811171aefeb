"""The Fourier basis: 1/√T, then √(2/T) sin(2πjt/T) and √(2/T) cos(2πjt/T) for j = 1, 2, …"""

from collections.abc import Iterable

import numpy as np

from fdabridge._utils.checks import FloatArray, Matrix, check_count
from fdabridge._utils.hints import Domain, Point
from fdabridge.spaces.axis import as_points
from fdabridge.spaces.basis import Basis
from fdabridge.spaces.operators import DifferentialOperator


class Fourier(Basis):
    """A constant, then sines and cosines in turn. As in R, the phase is counted from t = 0.

    Parameters
    ----------
    domain : pair
        The ends of the interval.
    n_basis : int
        The number of functions. An even number is raised by one, as in R.
    period : float, optional
        The period T. It is the width of the domain by default.
    drop : sequence of int
        Functions to leave out, counted from 0.

    Examples
    --------
    >>> import fdabridge as fb
    >>> fb.Fourier((0, 1), n_basis=3)([0]).round(3)
    array([[1.   , 0.   , 1.414]])
    """

    def __init__(
        self,
        domain: Domain,
        n_basis: int = 3,
        period: Point | FloatArray | None = None,
        *,
        drop: Iterable[int] = (),
    ) -> None:
        super().__init__(domain, check_count(n_basis, "n_basis") // 2 * 2 + 1, drop)
        width = self.domain[1] - self.domain[0]
        self.period = width if period is None else as_points(period, "period").item()
        if self.period <= 0:
            raise ValueError(f"The period must be positive, not {period}.")

    @property
    def _periods(self) -> float:
        return (self.domain[1] - self.domain[0]) / self.period

    def _parameters(self) -> FloatArray:
        return np.array([self.period])

    def _all_derivatives(self, points: FloatArray, order: int) -> FloatArray:
        rates = 2 * np.pi / self.period * np.arange(1, self.n_basis // 2 + 1)
        # The remainder is exact, so times far from 0 lose nothing more to the multiplication.
        angles = np.outer(np.fmod(points, self.period), rates)
        sines, cosines = np.sin(angles), np.cos(angles)
        for _ in range(order % 4):
            sines, cosines = cosines, -sines
        heights = np.sqrt(2 / self.period) * rates**order
        values = np.empty((len(points), self.n_basis))
        values[:, 0] = 0.0 if order else self.period**-0.5
        values[:, 1::2] = sines * heights
        values[:, 2::2] = cosines * heights
        return values

    def _all_constant(self) -> FloatArray:
        return np.sqrt(self.period) * np.eye(1, self.n_basis)[0]

    def breaks(self) -> FloatArray:
        return np.linspace(*self.domain, int(self._periods * (self.n_basis // 2)) + 2)

    def _weighted_design(self, operator: DifferentialOperator) -> Matrix:
        whole = round(self._periods)
        if operator.functions or abs(self._periods - whole) > 1e-14 * whole:
            return super()._weighted_design(operator)
        # Over whole periods, even points integrate these products exactly, and few are needed.
        step = self.period / self.n_basis
        design = self.operator_design(step * np.arange(self.n_basis, dtype=np.float64), operator)
        return np.sqrt(whole * step) * design

    def derivative_space(self, order: int) -> "Fourier":
        return Fourier(self.domain, self.n_basis, self.period).with_clock(self.clock)

    def _arguments(self) -> str:
        period = "" if self._periods == 1 else f", period={self.period:.12g}"
        return f", n_basis={self.n_basis}{period}"
