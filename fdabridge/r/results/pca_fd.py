"""fda's ``pca.fd``: a `Decomposition` that also has R's names for its parts."""

import dataclasses
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.checks import FloatArray, as_float_array, frozen
from fdabridge._utils.hints import Estimator, TableLike
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition, as_decomposition
from fdabridge.r.results.base import RFields
from fdabridge.r.tree import NA_REAL

_OUR_NAMES = {
    "harmonics": "components",
    "varprop": "variance_ratio",
    "meanfd": "mean",
    "rotmat": "rotation",
}
# Eigenvalues that explain this share of the variance leave none for the rest.
_ALL = 1 - 1e-12


def decomposition_fields(fit: Decomposition) -> dict[str, Any]:
    """Return the fields that every decomposition has."""
    return {field.name: getattr(fit, field.name) for field in dataclasses.fields(Decomposition)}


class PcaFd(RFields, Decomposition):
    """R's ``pca.fd``, whether R or ``compat`` computed it. It is a `Decomposition`.

    Attributes
    ----------
    harmonics : FunctionalData
        The components.
    values : ndarray
        One eigenvalue for each basis function; after a rotation, one for each harmonic.
    scores : ndarray of shape (n, nharm)
        The scores of the curves.
    varprop : ndarray of shape (nharm,)
        Each harmonic's share of the variance.
    meanfd : FunctionalData
        The mean curve.
    rotmat : ndarray of shape (nharm, nharm) or None
        The rotation, if there was one.
    """

    @classmethod
    def of(cls, fit: Decomposition | Estimator) -> Self:
        """Return a fit under R's names.

        Parameters
        ----------
        fit : Decomposition or fitted estimator
            Its arrays are shared.

        Returns
        -------
        PcaFd
            The same fit.
        """
        return cls(**decomposition_fields(as_decomposition(fit)))

    @property
    def harmonics(self) -> FunctionalData:
        """The components."""
        return self.components

    @property
    def values(self) -> FloatArray:
        """One eigenvalue for each basis function: NA if it was not computed, unless it is 0."""
        if self.spectrum is None or self.rotation is not None:
            return self.eigenvalues
        known = np.append(self.eigenvalues, self.spectrum[self.n_components :])
        explained = known.sum() * self.variance_ratio[0] / self.eigenvalues[0]
        missing = max(0, self.components.direct_sum.size - len(known))
        return frozen(np.append(known, np.full(missing, 0.0 if explained > _ALL else NA_REAL)))

    @property
    def varprop(self) -> FloatArray:
        """Each harmonic's share of the variance."""
        return self.variance_ratio

    @property
    def meanfd(self) -> FunctionalData:
        """The mean curve."""
        return self.mean

    @property
    def rotmat(self) -> FloatArray | None:
        """The matrix that took the original harmonics to these."""
        return self.rotation

    @property
    def decomposition_(self) -> Decomposition:
        """The same fit without R's names, as an estimator gives it."""
        return Decomposition(**decomposition_fields(self))

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed, as `Decomposition.replace` does.

        Parameters
        ----------
        **changes
            The new value of each field that changes, under R's name or ours.

        Returns
        -------
        PcaFd
            The changed fit.
        """
        changes = {_OUR_NAMES.get(name, name): value for name, value in changes.items()}
        if "values" in changes:
            values = np.array(as_float_array(changes.pop("values"), "values"))
            count = len(changes.get("components", self.components))
            changes |= {"eigenvalues": values[:count], "spectrum": values[~np.isnan(values)]}
        if np.ndim(changes.get("scores", 0)) == 3:
            parts = as_float_array(changes["scores"], "scores")
            changes |= {"scores": parts.sum(axis=2), "score_parts": parts}
        elif "scores" in changes:
            changes.setdefault("score_parts", None)
        return super().replace(**changes)


class PcaFdByVariable(PcaFd):
    """A ``pca.fd`` of several variables, whose ``scores`` have R's three axes.

    They are (n, nharm, variables): each variable's part, as in ``score_parts``.
    """

    @classmethod
    def of(cls, fit: Decomposition | Estimator) -> Self:
        """Return a fit with ``score_parts`` under R's names.

        Parameters
        ----------
        fit : Decomposition or fitted estimator
            Its arrays are shared.

        Returns
        -------
        PcaFdByVariable
            The same fit.
        """
        fields = decomposition_fields(as_decomposition(fit))
        return cls(**fields | {"scores": fields["score_parts"]})

    @property
    def decomposition_(self) -> Decomposition:
        """The same fit without R's names, whose scores are summed over the variables."""
        return Decomposition(**decomposition_fields(self) | {"scores": self.scores.sum(axis=2)})

    def inverse_transform(self, scores: ArrayLike | TableLike | None = None) -> FunctionalData:
        return self.decomposition_.inverse_transform(scores)

    def rotated(self, matrix: FloatArray) -> Any:
        return in_r_layout(self.decomposition_.rotated(matrix))

    def replace(self, **changes: Any) -> Any:
        return in_r_layout(PcaFd.of(self).replace(**changes))


def in_r_layout(fit: Decomposition) -> PcaFd:
    """Return a fit as R's ``pca.fd`` holds it, with the scores of several variables apart."""
    return (PcaFd if fit.score_parts is None else PcaFdByVariable).of(fit)
