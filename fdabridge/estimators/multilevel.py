"""The latent-curve model with two levels, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import Labels, Scale
from fdabridge.data import FunctionalData
from fdabridge.data.hints import EstimatorInput
from fdabridge.estimators.base import CurveTransformer
from fdabridge.estimators.inputs import read_input
from fdabridge.pca import Decomposition
from fdabridge.pca.latent import multilevel_fpca
from fdabridge.pca.latent.level_bands import level_bands
from fdabridge.pca.latent.multilevel import CurveScores


class MultilevelFPCA(CurveTransformer):
    """Principal components between and within subjects that have several curves each.

    A curve is the mean, plus its subject's deviation, plus its own, plus noise. Subjects may have
    unequal numbers of curves, or just one, and curves may be noisy, have gaps or be a few visits.
    It does the work of refund's ``mfpca.face`` and ``mfpca.sc``.

    Parameters
    ----------
    n_components : int, float, None, or a pair of them
        How many components to keep at each level, or (between, within): a count, a share of that
        level's variance, or None for all that the data support.
    n_basis : int, optional
        How many cubic splines hold the functions. By default, as many as the residuals ask for.
    max_iter : int
        A model that needs more steps warns, and sets ``converged_`` to False.
    scale : "auto", bool, or a weight for each variable
        As in `SparseFPCA`.

    Attributes
    ----------
    between_ : Decomposition
        With one row of scores for each subject, in order of first appearance.
    within_ : Decomposition
        With one row of scores for each curve.
    mean_ : FunctionalData
        The mean of all curves.
    visit_shifts_ : FunctionalData or None
        What each visit adds to the mean. Over the training curves they sum to zero.
    intraclass_correlation_ : float
        The share of the curves' variance, without the noise, that lies between subjects.
    noise_variance_ : float, or ndarray of shape (variables,)
        The mean over the measurements.
    result_ : MultilevelFit
        All of these as one record.
    converged_ : bool
        Whether the search and the final fit ended by themselves.
    n_iter_ : int
        The steps of all models that were tried.

    References
    ----------
    Di, C.-Z., Crainiceanu, C. M., Caffo, B. S. and Punjabi, N. M. (2009). Multilevel functional
    principal component analysis. *Annals of Applied Statistics* 3, 458-488.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> people, t = np.repeat(np.arange(80), 3), np.linspace(0, 1, 40)
    >>> values = rng.normal(size=(80, 1))[people] * np.sin(np.pi * t)
    >>> values += rng.normal(0, 0.7, (240, 1)) * t + rng.normal(0, 0.2, values.shape)
    >>> pca = fb.MultilevelFPCA().fit(fb.FunctionalData(values, t), groups=people)
    >>> pca.between_.scores.shape, pca.within_.scores.shape
    ((80, 1), (240, 1))
    >>> round(pca.intraclass_correlation_, 1)
    0.7
    """

    def __init__(
        self,
        n_components: Any = None,
        *,
        n_basis: int | None = None,
        max_iter: int = 300,
        scale: Scale = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_basis = n_basis
        self.max_iter = max_iter
        self.scale = scale

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: EstimatorInput,
        y: object = None,
        *,
        groups: Labels | None = None,
        visits: Labels | None = None,
    ) -> Self:
        """Estimate the mean, the components of both levels, and the noise.

        Parameters
        ----------
        X : FunctionalData, IrregularData, CombinedData, table or array
            One curve a row. In `IrregularData`, the ids are those of the curves.
        y : None
            Ignored.
        groups : sequence of shape (curves,)
            The subject of each curve.
        visits : sequence of shape (curves,), optional
            The occasion of each curve, such as its weekday, if each is to have a mean of its own.

        Returns
        -------
        MultilevelFPCA
            This estimator.
        """
        self._forget()
        self.result_ = multilevel_fpca(
            read_input(self, X, reset=True),
            groups,
            self.n_components,
            visits=visits,
            n_basis=self.n_basis,
            max_iter=self.max_iter,
            scale=self.scale,
        )
        self.n_iter_ = self.result_.iterations
        self._report(self.result_.converged)
        return self

    def _result(self) -> Any:
        check_is_fitted(self, "result_")
        return self.result_

    @property
    def between_(self) -> Decomposition:
        """The variation between subjects."""
        return self._result().between

    @property
    def within_(self) -> Decomposition:
        """The variation between the curves of a subject."""
        return self._result().within

    @property
    def mean_(self) -> FunctionalData:
        """The mean of all curves."""
        return self.between_.mean

    @property
    def visit_shifts_(self) -> FunctionalData | None:
        """What each visit adds to the mean."""
        return self._result().visit_shifts

    @property
    def intraclass_correlation_(self) -> float:
        """The share of the curves' variance that lies between subjects."""
        return self._result().intraclass_correlation

    @property
    def noise_variance_(self) -> Any:
        """The mean variance of the noise."""
        return self._result().noise_variance

    def _side_by_side(self, scores: CurveScores) -> Any:
        both = np.hstack([scores.between[scores.subjects.codes], scores.within])
        return self._labelled(both, scores.labels)

    def transform(
        self, X: EstimatorInput, *, groups: Labels | None = None, visits: Labels | None = None
    ) -> Any:
        """Return the expected scores of curves, given all the curves of their subject in ``X``.

        Parameters
        ----------
        X : FunctionalData, IrregularData, CombinedData, table or array
            Curves within the fitted domain.
        groups : sequence of shape (curves,), optional
            Their subjects. By default each curve is of another.
        visits : sequence of shape (curves,), optional
            Their occasions, if the fit had any.

        Returns
        -------
        array of shape (curves, between + within components)
            The scores of each curve's subject, and then its own.
        """
        result = self._result()
        return self._side_by_side(result.scores(read_input(self, X, reset=False), groups, visits))

    def fit_transform(
        self,
        X: EstimatorInput,
        y: object = None,
        *,
        groups: Labels | None = None,
        visits: Labels | None = None,
    ) -> Any:
        """Fit, and return the scores of the training curves.

        Parameters
        ----------
        X : FunctionalData, IrregularData, CombinedData, table or array
            One curve a row.
        y : None
            Ignored.
        groups : sequence of shape (curves,)
            The subject of each curve.
        visits : sequence of shape (curves,), optional
            The occasion of each curve.

        Returns
        -------
        array of shape (curves, between + within components)
            As from `transform`.
        """
        return self._side_by_side(self.fit(X, groups=groups, visits=visits).result_.scores())

    def trajectories(
        self,
        data: EstimatorInput | None = None,
        groups: Labels | None = None,
        level: str = "curve",
        visits: Labels | None = None,
    ) -> FunctionalData:
        """Return the fitted curves, or each subject's own mean curve.

        Parameters
        ----------
        data : FunctionalData, IrregularData, CombinedData, table or array, optional
            By default, the training curves.
        groups : sequence of shape (curves,), optional
            As for `transform`.
        level : {"curve", "subject"}
            Whether to give every curve, or the subjects in order of first appearance.
        visits : sequence of shape (curves,), optional
            As for `transform`.

        Returns
        -------
        FunctionalData
            Labelled by curve or by subject.
        """
        result = self._result()
        data = None if data is None else read_input(self, data, reset=False)
        return result.trajectories(data, groups, level, visits)

    def bands(
        self,
        data: EstimatorInput,
        points: ArrayLike,
        level: float = 0.95,
        *,
        of: str = "curve",
        groups: Labels | None = None,
        visits: Labels | None = None,
        noise: bool = False,
        variable: int | str | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Return pointwise limits for the true curves, or for each subject's own mean curve.

        They are centred on `trajectories`, and allow for the error of the mean and components.

        Parameters
        ----------
        data : FunctionalData, IrregularData, CombinedData, table or array
            Curves within the fitted domain.
        points : array of shape (points,)
            The times.
        level : float
            The probability that a band holds the truth.
        of : {"curve", "subject"}
            Whether to give every curve, or the subjects in order of first appearance.
        groups : sequence of shape (curves,), optional
            As for `transform`.
        visits : sequence of shape (curves,), optional
            As for `transform`.
        noise : bool
            Whether to give prediction intervals for new measurements of the same curves.
        variable : str or int, optional
            One of several variables. By default they all lie along a last axis.

        Returns
        -------
        lower : ndarray of shape (curves or subjects, points)
            The lower limits.
        upper : ndarray of shape (curves or subjects, points)
            The upper limits.
        """
        result, data = self._result(), read_input(self, data, reset=False)
        options: dict[str, Any] = {
            "groups": groups,
            "visits": visits,
            "noise": noise,
            "variable": variable,
        }
        return level_bands(result, data, points, level, of=of, **options)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the names of the scores.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str
            The names between_PC1, between_PC2, and so on, and then those within.
        """
        levels = {"between": self.between_, "within": self.within_}
        return np.array(
            [f"{key}_{name}" for key, fit in levels.items() for name in fit.names], object
        )
