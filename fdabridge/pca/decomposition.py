"""The result of every FPCA, with scoring, reconstruction and rotation."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fdabridge._utils.blocks import is_lazy, map_rows
from fdabridge._utils.checks import FloatArray, as_float_array, check_count
from fdabridge._utils.frames import as_pandas
from fdabridge._utils.hints import Estimator, LabelArray, TableLike
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.hints import CurvesLike
from fdabridge.pca.rotation import VARIMAX_POINTS, rotation_between, varimax_of_curves
from fdabridge.pca.scoring import Projection, Scoring, solve_gram
from fdabridge.pca.summary import as_html, as_text
from fdabridge.smoothing.search import LambdaSearch

if TYPE_CHECKING:
    import pandas as pd


class Decomposition(Record):
    """Principal components of curves: what R calls ``pca.fd`` or ``fdata.comp``. It is immutable.

    Parameters
    ----------
    mean : FunctionalData
        The mean curve, in the space of the data.
    components : FunctionalData
        One curve a component, in the units of the data. Without a penalty they are orthonormal,
        under ``variable_weights`` if there are any.
    eigenvalues : ndarray of shape (k,)
        The variance along each component, with divisor n.
    variance_ratio : ndarray of shape (k,)
        Each eigenvalue over the sum of all.
    scores : array of shape (n, k) or None
        The scores of the training curves: lazy for a Dask array, None after ``partial_fit``.
    labels : ndarray of shape (n,), optional
        The labels of the training curves.
    centered : bool
        Whether the mean is taken from a curve before it is scored.
    spectrum : ndarray, optional
        The leading eigenvalues, as many as were found.
    score_parts : array of shape (n, k, variables), optional
        What each of several variables adds to the scores.
    lam : float, ndarray of shape (k,) or mapping
        The weight of the penalty: one, one for each component, or one for each variable by name.
        NaN if it is not known, or if the smoothing is not one penalty, as in `SparseFPCA`.
    penalty : int, DifferentialOperator, matrix, tuple or mapping, optional
        What counted as rough. None without a penalty, and for one that holds a Python function.
    search : LambdaSearch or mapping, optional
        The errors from which lambda was chosen, by name if each variable has its own.
    variable_weights : ndarray of shape (variables,), optional
        The weights w of the inner product Σ wᵥ ∫xᵥyᵥ, if the variables were scaled.
    rotation : ndarray of shape (k, k), optional
        The matrix that took the original components to these, as R's ``rotmat``.
    unrotated_eigenvalues : ndarray of shape (k,), optional
        The eigenvalues before that rotation.
    scoring : Scoring
        How curves are scored. By default, by inner products with the components.

    References
    ----------
    Ramsay, J. O. and Silverman, B. W. (2005). *Functional Data Analysis*, 2nd ed., chapters 8-9.

    Examples
    --------
    >>> import fdabridge as fb
    >>> heights = fb.datasets.load_growth().height
    >>> fit = fb.fpca(heights, 2)
    >>> fit.variance_ratio.round(2)
    array([0.81, 0.14])
    >>> fit.varimax().transform(heights[:5]).shape
    (5, 2)
    """

    mean: FunctionalData
    components: FunctionalData
    eigenvalues: FloatArray
    variance_ratio: FloatArray
    scores: Any
    _: KW_ONLY
    labels: LabelArray | None = None
    centered: bool = True
    spectrum: FloatArray | None = None
    score_parts: Any = None
    lam: float | FloatArray | Mapping[str, float] = 0.0
    penalty: Any = None
    search: LambdaSearch | Mapping[str, LambdaSearch] | None = None
    variable_weights: FloatArray | None = None
    rotation: FloatArray | None = None
    unrotated_eigenvalues: FloatArray | None = None
    scoring: Scoring = field(default_factory=Projection)

    @property
    def n_components(self) -> int:
        """How many components there are."""
        return len(self.components)

    @property
    def names(self) -> list[str]:
        """What the components are called."""
        labels = self.components.labels
        return component_labels(self.n_components) if labels is None else list(map(str, labels))

    @property
    def centre(self) -> FloatArray:
        """The flat coefficients that are taken from a curve before it is scored."""
        return self.mean.coefs.ravel() * self.centered

    @property
    def variable_shares(self) -> FloatArray:
        """Each variable's share of each component's squared norm, as a (k, variables) array."""
        curves = self.components
        squares = np.column_stack(
            [curves.variable(position).norm() ** 2 for position in range(curves.n_variables)]
        )
        if self.variable_weights is not None:
            squares *= self.variable_weights
        return squares / squares.sum(axis=1, keepdims=True)

    def transform(self, data: CurvesLike, **options: Any) -> FloatArray:
        """Return the scores of curves.

        Parameters
        ----------
        data : FunctionalData or IrregularData
            Curves of the kind, and in the space, of the training data.
        **options
            What the scoring model needs besides, such as ``forward`` for a fit at sensors.

        Returns
        -------
        array of shape (curves, k)
            Lazy for a Dask array.
        """
        return self.scoring.scores(self, data, **options)

    def inverse_transform(self, scores: ArrayLike | TableLike | None = None) -> FunctionalData:
        """Return the curves that have these scores.

        Parameters
        ----------
        scores : array or DataFrame of shape (curves, at most k), optional
            By default, the training curves'. Fewer columns use fewer components, and a table's
            columns are matched by name.

        Returns
        -------
        FunctionalData
            The mean plus the projection on the components, in the space of the data.
        """
        scores = as_pandas(scores)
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
        functions = used.to(self.mean.space).rows
        if not self.scoring.gives_coefficients:
            functions = solve_gram(self, used, functions)
        centre, shape = self.centre, self.mean.shape[1:]

        def rebuild(block: FloatArray) -> FloatArray:
            if not np.isfinite(block).all():
                raise ValueError("The scores hold NaN or infinity.")
            return (block @ functions + centre).reshape(-1, *shape)

        coefs = map_rows(rebuild, scores, shape)
        return self.mean.adopt(coefs, labels=None if callable(labels) else labels)

    def coefficient_function(self, coefficients: ArrayLike | Estimator) -> FunctionalData:
        """Turn the coefficients of a linear model on the scores into a function β(t).

        For a curve x, ``scores @ coefficients`` equals ∫(x − mean)β, summed over the variables in
        their own units. With ``centered`` false, it equals ∫xβ. For a sparse or mesh fit, x is the
        fitted curve. The integral is ``beta.inner(x - mean)``, under the fit's quadrature weights.

        Parameters
        ----------
        coefficients : array of shape (k,) or (outputs, k), Series, or fitted model
            One for each component, with no intercept. A Series is matched by the components' names
            and may hold other terms too. A scikit-learn model gives its ``coef_``.

        Returns
        -------
        FunctionalData
            One curve for each output.
        """
        given: Any = getattr(coefficients, "coef_", coefficients)
        if hasattr(given, "keys") and set(self.names) <= set(given.keys()):
            given = [given[name] for name in self.names]
        matrix = np.atleast_2d(as_float_array(given, "The coefficients"))
        if matrix.shape[1:] != (self.n_components,) or not np.isfinite(matrix).all():
            raise ValueError(
                f"The fit has {self.n_components} components, and needs a finite coefficient for "
                f"each, not an array of shape {np.shape(given)}. Leave out the intercept "
                "and other covariates, and give 0 to a component that the model did not use."
            )
        functions = self.scoring.functionals(self)
        return functions.with_rows(matrix @ functions.rows, labels=None)

    def varimax(
        self,
        n_components: int | None = None,
        *,
        n_points: int = VARIMAX_POINTS,
        min_gain: float = 0,
    ) -> Self:
        """Rotate the components so that each is large on few parts of the domain.

        Parameters
        ----------
        n_components : int, optional
            How many of the first components to rotate. By default, all.
        n_points : int
            Curves are compared at this many even points, and surfaces at their own.
        min_gain : float
            Also stop once a sweep adds no more than this to the criterion, as R does at 1e-7.

        Returns
        -------
        Decomposition
            The rotated fit, as R's ``varmx.pca.fd`` gives it.
        """
        count = check_count(
            self.n_components if n_components is None else n_components, "The count"
        )
        if count > self.n_components:
            raise ValueError(f"The fit has {self.n_components} components, not {count}.")
        matrix = np.eye(self.n_components)
        matrix[:count, :count] = varimax_of_curves(
            self.components[:count], self.variable_weights, n_points, min_gain
        )
        return self.rotated(matrix)

    def rotated(self, matrix: FloatArray) -> Self:
        """Return the fit whose components and scores are these times an orthogonal matrix.

        Parameters
        ----------
        matrix : ndarray of shape (k, k)
            Column j holds the weights of the present components in the new component j.

        Returns
        -------
        Decomposition
            Its eigenvalues are the variances along the new components.
        """
        matrix, unit = np.array(as_float_array(matrix, "A rotation")), np.eye(self.n_components)
        if matrix.shape != unit.shape or not np.allclose(matrix.T @ matrix, unit, 0, 1e-6):
            raise ValueError(f"A rotation must be an orthogonal matrix of shape {unit.shape}.")
        return super().replace(**self._rotated_fields(matrix))

    def _rotated_fields(self, matrix: FloatArray) -> dict[str, Any]:
        rotation = matrix if self.rotation is None else self.rotation @ matrix
        unrotated = self.eigenvalues if self.rotation is None else self.unrotated_eigenvalues
        parts = self.score_parts
        if unrotated is not None:
            eigenvalues = unrotated @ rotation**2
        elif self.scores is not None:
            eigenvalues = np.mean((np.asarray(self.scores) @ matrix) ** 2, axis=0)
        else:
            eigenvalues = self.eigenvalues @ matrix**2
        labels = self.components.labels if len(matrix.T) == len(matrix) else None
        return {
            "components": self.components.with_rows(matrix.T @ self.components.rows, labels=labels),
            "eigenvalues": eigenvalues,
            "variance_ratio": eigenvalues * self.variance_ratio.sum() / self.eigenvalues.sum(),
            "scores": None if self.scores is None else self.scores @ matrix,
            "score_parts": None
            if parts is None
            else (parts.swapaxes(1, 2) @ matrix).swapaxes(1, 2),
            "spectrum": None,
            "rotation": rotation,
            "unrotated_eigenvalues": unrotated,
            "scoring": self.scoring.rotated(matrix),
        }

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed, and those that depend on them kept true.

        If the new components are the old ones flipped, reordered, selected or rotated, the scores,
        eigenvalues and scoring model follow them. After any other change of the components, mean,
        centring or variable weights, the training scores are dropped: a projection then scores on
        the new curves, and any other model refuses to score.

        Parameters
        ----------
        **changes
            The new value of each field that changes. A field that is given is taken as it is.

        Returns
        -------
        Decomposition
            The changed fit.
        """
        new, implied = super().replace(**changes), {}
        if not all(isinstance(curves, FunctionalData) for curves in (new.mean, new.components)):
            raise ValueError("The mean and the components must be FunctionalData.")
        matrix = rotation_between(self.components, new.components)
        if matrix is None or not self._measures_like(new):
            stale = ["scores", "score_parts", "spectrum", "rotation", "unrotated_eigenvalues"]
            implied = dict.fromkeys(stale)
            if "scoring" not in changes:
                implied["scoring"] = self.scoring.after_edit(self)
        elif not np.array_equal(matrix, np.eye(self.n_components)):
            implied = self._selected_fields(matrix)
        new = super().replace(**(implied | changes))
        if not len(new.eigenvalues) == len(new.variance_ratio) == new.n_components:
            raise ValueError(
                f"There are now {new.n_components} components: give as many eigenvalues= and "
                "variance_ratio=."
            )
        return new

    __replace__ = replace

    def _measures_like(self, other: "Decomposition") -> bool:
        """Tell whether both fits have the same centre and inner product."""
        if not other.mean.space.matches(self.mean.space):
            return False
        parts = zip(self.mean.direct_sum.parts, other.mean.direct_sum.parts, strict=False)
        pairs: list[Any] = [(ours.diagonal_gram, theirs.diagonal_gram) for ours, theirs in parts]
        pairs.append((self.variable_weights, other.variable_weights))
        same_centre = np.array_equal(self.centre, other.centre, equal_nan=True)
        return same_centre and all(np.array_equal(*pair) for pair in pairs)

    def _selected_fields(self, matrix: FloatArray) -> dict[str, Any]:
        fields, chosen = self._rotated_fields(matrix), np.abs(matrix).argmax(axis=0)
        if np.count_nonzero(matrix) == len(chosen):
            # Flipping and choosing components is no rotation.
            fields |= {
                "eigenvalues": self.eigenvalues[chosen],
                "variance_ratio": self.variance_ratio[chosen],
                "lam": self.lam[chosen] if isinstance(self.lam, np.ndarray) else self.lam,
            }
            if self.rotation is None:
                leading = np.array_equal(chosen, np.arange(len(chosen)))
                fields |= dict.fromkeys(["rotation", "unrotated_eigenvalues"])
                fields["spectrum"] = self.spectrum if leading else None
        return fields

    def _table(self) -> dict[str, FloatArray]:
        ratio = self.variance_ratio
        table = {"eigenvalue": self.eigenvalues, "share": ratio, "cumulative": np.cumsum(ratio)}
        if self.components.n_variables > 1:
            headings = (f"from {name}" for name in self.components.direct_sum.names)
            table |= zip(headings, self.variable_shares.T, strict=True)
        return table

    def summary(self) -> "pd.DataFrame":
        """Return a table of the components.

        Returns
        -------
        DataFrame
            Each component's eigenvalue, share of the variance and cumulative share, and with
            several variables, the share of it that comes from each.
        """
        import pandas as pd

        return pd.DataFrame(self._table(), pd.Index(self.names, name="component"))

    def __str__(self) -> str:
        return as_text(self.names, self._table())

    def _repr_html_(self) -> str:
        return as_html(self.names, self._table(), repr(self))

    def __repr__(self) -> str:
        kind = "components" if self.rotation is None else "rotated components"
        share = f"{self.variance_ratio.sum():.1%} of the variance"
        return f"Decomposition({self.n_components} {kind}, {share}, {self.components.space!r})"


def component_labels(count: int) -> list[str]:
    """Return PC1, PC2, and so on."""
    return [f"PC{number}" for number in range(1, count + 1)]


def as_decomposition(fit: object) -> Decomposition:
    """Return the decomposition of a fitted estimator, or of a result of ``compat``."""
    found = getattr(fit, "decomposition_", fit)
    if not isinstance(found, Decomposition):
        raise ValueError(f"This needs a fitted FPCA or a Decomposition, not {fit!r}.")
    return found
