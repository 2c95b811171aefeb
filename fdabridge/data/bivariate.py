"""Functions of two arguments, such as a covariance surface: f(s, t) = φ(s)ᵀ C ψ(t)."""

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, frozen
from fdabridge._utils.records import Immutable
from fdabridge.data.labels import Names
from fdabridge.spaces import Space
from fdabridge.spaces.operators import Derivative


class Bivariate(Immutable):
    """A function of two arguments: R's ``bifd``.

    Parameters
    ----------
    coefs : array of shape (first.size, second.size, ...)
        Further axes hold several functions. The covariance of p variables has two, of size p.
    first, second : Space
        The spaces of the two arguments.
    names : Names, optional
        The names of the axes.

    Examples
    --------
    >>> import fdabridge as fb
    >>> line = fb.Monomial((0, 1), 2)
    >>> product = fb.Bivariate([[0, 0], [0, 1]], line, line)
    >>> product([0.5], [0.2, 1])
    array([[0.1, 0.5]])
    """

    def __init__(
        self, coefs: ArrayLike, first: Space, second: Space, names: Names | None = None
    ) -> None:
        self.coefs = frozen(as_float_array(coefs, "The coefficients").copy())
        if self.coefs.shape[:2] != (first.size, second.size):
            raise ValueError(
                f"The spaces have sizes {first.size} and {second.size}, but the coefficients "
                f"have shape {self.coefs.shape}."
            )
        self.first, self.second = first, second
        self.names = names or Names()

    def __call__(
        self,
        s: ArrayLike,
        t: ArrayLike | None = None,
        deriv: tuple[Derivative, Derivative] = (0, 0),
    ) -> FloatArray:
        """Return the values at every pair of points.

        Parameters
        ----------
        s, t : array
            The points of each argument. By default ``t`` is ``s``.
        deriv : pair
            The derivative to take in each argument.

        Returns
        -------
        ndarray of shape (len(s), len(t), ...)
            The values.
        """
        values = self.coefs
        for space, points, order in zip(
            (self.first, self.second), (s, s if t is None else t), deriv, strict=True
        ):
            flat = space.design(points, order) @ values.reshape(space.size, -1)
            values = np.swapaxes(flat.reshape(-1, *values.shape[1:]), 0, 1)
        return values

    def __repr__(self) -> str:
        return f"Bivariate({self.first!r}, {self.second!r})"
