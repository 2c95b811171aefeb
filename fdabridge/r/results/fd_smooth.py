"""fda's ``fdSmooth``: a `SmoothResult` that also has R's names for its parts."""

import dataclasses
from typing import Any, Self

import numpy as np

from fdabridge._utils.checks import FloatArray, IntArray, frozen
from fdabridge.data import FunctionalData
from fdabridge.r.results.base import RFields
from fdabridge.smoothing import SmoothResult
from fdabridge.spaces.axis import as_points

_OUR_NAMES = {"fd": "data", "SSE": "sse", "y2cMap": "known_map"}


class FdSmooth(RFields, SmoothResult):
    """R's ``fdSmooth``, whether R or ``compat`` computed it. It is a `SmoothResult`.

    Attributes
    ----------
    fd : FunctionalData
        The smooth curves.
    df : float or ndarray
        The degrees of freedom: one for each curve if their points or gaps differ.
    gcv : ndarray of shape (n,) or (n, variables)
        Each curve's generalised cross-validation score.
    beta : ndarray or None
        The coefficients of the covariates, with a column for each curve.
    SSE : float
        The total squared error.
    penmat : ndarray of shape (nbasis, nbasis) or None
        The penalty matrix, if lambda is positive.
    y2cMap : ndarray of shape (nbasis, points) or None
        The matrix from values to coefficients, if the curves share one.
    argvals, y : ndarray
        The points and values, in the order in which they were given.
    """

    _: dataclasses.KW_ONLY
    argvals: Any = None
    y: FloatArray | None = None
    beta: FloatArray | None = None
    #: A ``y2cMap`` that does not follow from the other fields, such as one that R computed.
    known_map: FloatArray | None = None

    @classmethod
    def of(cls, result: SmoothResult, **more: Any) -> Self:
        """Return a smooth under R's names.

        Parameters
        ----------
        result : SmoothResult
            Its arrays are shared.
        **more
            R's ``argvals``, ``y``, ``beta`` or ``y2cMap``, where they do not follow from it,
            and any of its own fields that change.

        Returns
        -------
        FdSmooth
            The same smooth.
        """
        fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        source = result.source
        if isinstance(source, FunctionalData) and not isinstance(result, cls) and "y" not in more:
            fields |= {"argvals": source.points, "y": source.coefs.swapaxes(0, 1)}
        return cls(**fields | {_OUR_NAMES.get(name, name): value for name, value in more.items()})

    @property
    def fd(self) -> FunctionalData:
        """The smooth curves."""
        return self.data

    @property
    def SSE(self) -> float:
        """The total squared error."""
        return float(self.sse)

    @property
    def penmat(self) -> FloatArray | None:
        """The penalty matrix, or None if nothing was penalised."""
        matrix = self.penalty_matrix()
        return None if matrix is None else frozen(matrix.view())

    @property
    def y2cMap(self) -> FloatArray | None:
        """The matrix from ``y`` to the coefficients, or None if each curve has its own."""
        if self.known_map is not None:
            return self.known_map
        matrix = super().coefficient_map()
        return None if matrix is None else frozen(matrix[:, np.argsort(self._order())])

    def _order(self) -> IntArray:
        """Return the positions in ``argvals`` of the sorted points that ``source`` has."""
        return np.argsort(as_points(self.argvals).ravel(), kind="stable")

    def coefficient_map(self) -> FloatArray | None:
        if self.known_map is None:
            return super().coefficient_map()
        return self.known_map[:, self._order()] if isinstance(self.source, FunctionalData) else None

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            The new value of each field that changes, under R's name or ours.

        Returns
        -------
        FdSmooth
            The changed smooth.
        """
        return super().replace(**{_OUR_NAMES.get(name, name): new for name, new in changes.items()})
