"""fda.usc's ``fdata.comp``: R's fields, and the `Decomposition` that follows from them."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fdabridge._utils.checks import FloatArray, as_float_array
from fdabridge._utils.hints import LabelArray
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition
from fdabridge.pca.scoring import Projection
from fdabridge.r.results.base import RFields, python_name
from fdabridge.r.results.pca_fd import decomposition_fields
from fdabridge.r.results.usc import presmoothed, usc_weights
from fdabridge.spaces import Grid

#: In R's order.
R_FIELDS = (
    *("call", "d", "basis", "rotation", "coefs", "x", "lambda", "P", "fdataobj.cen", "norm"),
    *("type", "mean", "fdataobj", "l", "u", "fdata.est"),
)


class FdataComp(RFields, Decomposition):
    """R's ``fdata.comp``, whether R or ``compat`` computed it. It is a `Decomposition`.

    Attributes
    ----------
    d : ndarray
        All the singular values. A component's variance is d²/n.
    basis, rotation : FunctionalData
        The chosen components, and all up to the last that was chosen.
    coefs, x : ndarray
        The scores on the chosen components, and on all. ``fdata2pc`` gives all in both.
    lambda_ : float
        The weight of the penalty.
    P : ndarray
        The penalty.
    mean : FunctionalData
        The mean curve.
    fdataobj, fdataobj_cen, fdata_est : FunctionalData
        The curves; those less their mean; and, from ``create_pc_basis``, their fits.
    l : ndarray or tuple of str
        The numbers of the chosen components from 1, or their names.
    u : ndarray
        The left singular vectors.
    """

    _: dataclasses.KW_ONLY
    # In a plain decomposition this is a rotation matrix, so methods go through `decomposition_`.
    rotation: Any = None
    d: FloatArray
    coefs: FloatArray
    l: NDArray[np.integer[Any]] | tuple[str, ...]  # noqa: E741
    x: FloatArray | None = None
    P: FloatArray | None = None
    u: FloatArray | None = None
    fdataobj: FunctionalData | None = None
    fdataobj_cen: FunctionalData | None = None
    fdata_est: FunctionalData | None = None
    norm: bool = True
    call: Any = "fdata2pc"
    type: str = "pc"

    @classmethod
    def of(cls, fields: Mapping[str, Any], labels: LabelArray | None = None) -> Self:
        """Return the fit that scores curves as fda.usc does: smoothed first, if λ > 0.

        Parameters
        ----------
        fields : mapping
            R's fields, by R's names.
        labels : ndarray of shape (n,), optional
            The labels of the curves.

        Returns
        -------
        FdataComp
            The fit.
        """
        own = {python_name(name): value for name, value in fields.items()}
        mean, basis, lam = own.pop("mean"), own.pop("basis"), own.pop("lambda_")
        for name in ("d", "coefs"):
            own[name] = as_float_array(own[name], name)
        chosen = np.array([int(str(one).removeprefix("PC")) - 1 for one in own["l"]])
        scores, squares, grid = own["coefs"][:, : len(basis)], own["d"] ** 2, mean.space
        if not (
            isinstance(grid, Grid)
            and len(chosen) == len(basis) == scores.shape[1]
            and 0 <= chosen.min() <= chosen.max() < len(squares)
            and grid.size == basis.space.size
            and (not lam or np.shape(own.get("P", 0)) == (grid.size,) * 2)
        ):
            raise ValueError(
                "The $basis, $coefs, $d, $l and $P of this fdata.comp do not fit together."
            )
        loadings = basis.coefs * usc_weights(grid)
        leading = np.array_equal(chosen, np.arange(len(chosen)))
        return cls(
            mean,
            basis,
            squares[chosen] / len(scores),
            squares[chosen] / squares.sum(),
            scores,
            labels=labels,
            spectrum=squares / len(scores) if leading else None,
            lam=lam,
            scoring=Projection(presmoothed(loadings, lam, own["P"]) if lam else loadings),
            **own,
        )

    @property
    def basis(self) -> FunctionalData:
        """The chosen components."""
        return self.components

    @property
    def lambda_(self) -> Any:
        """The weight of the penalty."""
        return self.lam

    @property
    def decomposition_(self) -> Decomposition:
        """The same fit without R's fields, as an estimator gives it."""
        fields = decomposition_fields(self)
        del fields["rotation"]
        return Decomposition(**fields)

    def rotated(self, matrix: FloatArray) -> Any:
        return self.decomposition_.rotated(matrix)

    def replace(self, **changes: Any) -> Any:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            New values, either of R's fields or of a `Decomposition`'s.

        Returns
        -------
        FdataComp or Decomposition
            R's fields are changed as assignment in R changes them, each on its own. Ours give a
            plain `Decomposition`, since R's fields would no longer describe it.
        """
        fields = {python_name(name): self[name] for name in R_FIELDS}
        if not changes.keys() <= fields.keys():
            return self.decomposition_.replace(**changes)
        owned = {n: v.copy() if isinstance(v, np.ndarray) else v for n, v in changes.items()}
        return self.of(fields | owned, self.labels)

    def __repr__(self) -> str:
        return repr(self.decomposition_)
