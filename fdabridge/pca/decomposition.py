"""The result of every FPCA, with scoring, reconstruction and rotation."""

from dataclasses import KW_ONLY, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fdabridge._utils.blocks import is_lazy, map_rows
from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.pca.rotation import varimax_rotation
from fdabridge.pca.scoring import Projection, Scoring
from fdabridge.smoothing.search import LambdaSearch
from fdabridge.spaces import IntervalSpace

if TYPE_CHECKING:
    import pandas as pd

# As many as R's varmx.pca.fd uses.
VARIMAX_POINTS = 501


class Decomposition(Record):
    """Principal components of curves: what R calls ``pca.fd`` or ``fdata.comp``.

    Attributes
    ----------
    mean : FunctionalData
        The mean curve, in the space of the data.
    components : FunctionalData
        One curve a component. Without a penalty they are orthonormal.
    eigenvalues : ndarray of shape (k,)
        The variance along each component, with divisor n.
    variance_ratio : ndarray of shape (k,)
        Each eigenvalue over the sum of all.
    scores : array of shape (n, k)
        The scores of the training curves: lazy for a Dask array, None after ``partial_fit``.
    """

    mean: FunctionalData
    components: FunctionalData
    eigenvalues: FloatArray
    variance_ratio: FloatArray
    scores: Any
    _: KW_ONLY
    labels: Any = None
    centered: bool = True
    #: The leading eigenvalues, as many as were found.
    spectrum: FloatArray | None = None
    #: For multivariate curves, what each variable adds to the scores: (n, k, variables).
    score_parts: Any = None
    lam: Any = 0.0
    search: LambdaSearch | None = None
    #: The matrix that took the original components to these, as R's ``rotmat``.
    rotation: FloatArray | None = None
    #: How curves are scored.
    scoring: Scoring = field(default_factory=Projection)

    @property
    def n_components(self) -> int:
        """How many components there are."""
        return len(self.components)

    @property
    def centre(self) -> FloatArray:
        """The flat coefficients that are taken from a curve before it is scored."""
        return self.mean.coefs.ravel() * self.centered

    def transform(self, data: Any, **options: Any) -> Any:
        """Return the (curves, k) scores of curves in the space of the training data."""
        return self.scoring.scores(self, data, **options)

    def inverse_transform(self, scores: Any = None) -> FunctionalData:
        """Return the curves with these scores, by default the training curves'.

        They are L2 projections on the components. Fewer columns use fewer components, and a
        table's columns are matched by name.
        """
        labels = self.labels if scores is None else getattr(scores, "index", None)
        columns = list(getattr(scores, "columns", ()))
        scores = self.scores if scores is None else scores
        if scores is None:
            raise ValueError("This fit kept no scores. Pass those that transform gives.")
        scores = scores if is_lazy(scores) else np.atleast_2d(as_float_array(scores, "The scores"))
        if scores.ndim != 2 or not 0 < scores.shape[1] <= self.n_components:
            raise ValueError(
                f"The scores must have shape (curves, {self.n_components}), not {scores.shape}."
            )
        named = columns and set(columns) <= set(self.names)
        used = self.components[
            list(map(self.names.index, columns)) if named else slice(scores.shape[1])
        ]
        shapes = used.to(self.mean.space).coefs.reshape(len(used), -1)
        if not self.scoring.gives_coefficients:
            norms = used.norm()[:, None]
            shapes = np.linalg.solve(used.inner() / norms / norms.T, shapes / norms) / norms
        centre, shape = self.centre, self.mean.shape[1:]

        def rebuild(block: FloatArray) -> FloatArray:
            if not np.isfinite(block).all():
                raise ValueError("The scores hold NaN or infinity.")
            return (block @ shapes + centre).reshape(-1, *shape)

        coefs = map_rows(rebuild, scores, shape)
        return self.mean.adopt(coefs, labels=None if callable(labels) else labels)

    def varimax(
        self,
        n_components: int | None = None,
        *,
        n_points: int = VARIMAX_POINTS,
        min_gain: float = 0,
    ) -> "Decomposition":
        """Rotate the components, or the first few of them, as R's ``varmx.pca.fd`` does.

        Curves are compared at ``n_points`` even points, and surfaces at their own.
        """
        count = check_count(
            self.n_components if n_components is None else n_components, "The count"
        )
        if count > self.n_components:
            raise ValueError(f"The fit has {self.n_components} components, not {count}.")
        chosen, space = self.components[:count], self.components.space
        if isinstance(space, IntervalSpace):
            values = chosen(np.linspace(*space.domain, check_count(n_points, "n_points", 2)))
        else:
            values = chosen.coefs
        turn = varimax_rotation(values.reshape(count, -1).T, min_gain=min_gain)
        matrix = np.eye(self.n_components)
        matrix[:count, :count] = turn
        return self.rotated(matrix)

    def rotated(self, matrix: FloatArray) -> "Decomposition":
        """Return the fit whose components are these times an orthogonal matrix."""
        if self.rotation is None or not isinstance(self.scores, np.ndarray):
            eigenvalues = self.eigenvalues @ matrix**2
        else:
            eigenvalues = np.mean((self.scores @ matrix) ** 2, axis=0)
        coefs = np.tensordot(matrix.T, self.components.coefs, axes=1)
        parts = self.score_parts
        return replace(
            self,
            components=self.components.adopt(coefs),
            eigenvalues=eigenvalues,
            variance_ratio=eigenvalues * self.variance_ratio.sum() / eigenvalues.sum(),
            scores=None if self.scores is None else self.scores @ matrix,
            score_parts=None if parts is None else (parts.swapaxes(1, 2) @ matrix).swapaxes(1, 2),
            spectrum=None,
            rotation=matrix if self.rotation is None else self.rotation @ matrix,
            scoring=self.scoring.rotated(matrix),
        )

    def _table(self) -> dict[str, FloatArray]:
        ratio = self.variance_ratio
        return {"eigenvalue": self.eigenvalues, "share": ratio, "cumulative": np.cumsum(ratio)}

    def summary(self) -> "pd.DataFrame":
        """Return each component's eigenvalue, share of the variance, and cumulative share."""
        import pandas as pd

        return pd.DataFrame(self._table(), pd.Index(self.names, name="component"))

    @property
    def names(self) -> list[str]:
        """What the components are called."""
        labels = self.components.labels
        return component_labels(self.n_components) if labels is None else list(map(str, labels))

    def __str__(self) -> str:
        lines = [f"{'component':<10}{'eigenvalue':>13}{'share':>9}{'cumulative':>12}"]
        for name, value, share, total in zip(self.names, *self._table().values(), strict=True):
            lines.append(f"{name:<10}{value:>13.6g}{share:>9.2%}{total:>12.2%}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        kind = "components" if self.rotation is None else "rotated components"
        share = f"{self.variance_ratio.sum():.1%} of the variance"
        return f"Decomposition({self.n_components} {kind}, {share}, {self.components.space!r})"


def component_labels(count: int) -> list[str]:
    """Return PC1, PC2, and so on."""
    return [f"PC{number}" for number in range(1, count + 1)]


def as_decomposition(fit: Any) -> Decomposition:
    """Return the decomposition of a fitted estimator, or of a result of ``compat``."""
    found = getattr(fit, "decomposition_", fit)
    if not isinstance(found, Decomposition):
        raise ValueError(f"This needs a fitted FPCA or a Decomposition, not {fit!r}.")
    return found
