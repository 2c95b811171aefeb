"""The latent-curve model with one level, as a scikit-learn transformer."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils import Tags

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import Scale
from fdabridge.data import FunctionalData
from fdabridge.data.hints import EstimatorInput
from fdabridge.estimators.base import DecompositionEstimator
from fdabridge.estimators.inputs import read_input
from fdabridge.pca.latent import ConditionalExpectation, sparse_fpca


class SparseFPCA(DecompositionEstimator):
    """Principal components of noisy curves, curves with gaps, or a few visits a subject.

    It takes `IrregularData`, a long or wide table, curves on a grid with NaN where nothing was
    seen, and several such variables from `combine`. It does the work of R's fdapace, ``fpca.face``,
    ``fpca.sc`` and mfaces. The rank, the splines and the smoothing are chosen by marginal
    likelihood.

    Parameters
    ----------
    n_components : int, float or None
        How many components to keep: a count, a share of the fitted variance, or None for all that
        the data support. The model itself has all of those, or the rest would pass for noise.
    n_basis : int, optional
        How many cubic splines hold each variable's functions. By default, as many as the
        residuals ask for.
    max_iter : int
        A model that needs more steps warns, and sets ``converged_`` to False.
    scale : "auto", bool, or a weight for each variable
        The variables' weights in the components' inner product. True gives each unit integrated
        variance, and "auto" does so for combined data. Fitted curves do not depend on it, unless
        components are left out.

    Attributes
    ----------
    decomposition_ : Decomposition
        With the same parts as in `FPCA`. Shares of variance are among the fitted components.
        ``lam_`` is NaN: the smoothing is a prior with a size, a range and an order, not one lambda.
    noise_variance_ : float, or ndarray of shape (variables,)
        The mean over the measurements, since it may change with time.
    converged_ : bool
        Whether the search and the final fit ended by themselves.
    n_iter_ : int
        The steps of all models that were tried.

    References
    ----------
    James, G. M., Hastie, T. J. and Sugar, C. A. (2000). Principal component models for sparse
    functional data. *Biometrika* 87, 587-602.

    Yao, F., Müller, H.-G. and Wang, J.-L. (2005). Functional data analysis for sparse longitudinal
    data. *Journal of the American Statistical Association* 100, 577-590.

    Examples
    --------
    >>> import fdabridge as fb
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> ids, times = np.repeat(np.arange(100), 4), rng.uniform(0, 1, 400)
    >>> values = rng.normal(size=100)[ids] * (1 + times) + rng.normal(0, 0.3, 400)
    >>> visits = fb.IrregularData(ids, times, values, domain=(0, 1))
    >>> pca = fb.SparseFPCA().fit(visits)
    >>> pca.n_components_, round(pca.noise_variance_, 1)
    (1, 0.1)
    >>> lower, upper = pca.bands(visits[:3], [0.0, 0.5, 1.0], noise=True)
    >>> lower.shape
    (3, 3)
    """

    def __init__(
        self,
        n_components: int | float | None = None,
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

    @property
    def _scoring(self) -> ConditionalExpectation:
        scoring = self.decomposition_.scoring
        if not isinstance(scoring, ConditionalExpectation):
            raise ValueError(f"This fit has lost its model: {getattr(scoring, 'reason', scoring)}")
        return scoring

    def fit(self, X: EstimatorInput, y: object = None) -> Self:
        """Estimate the mean, the components and the noise.

        Parameters
        ----------
        X : IrregularData, FunctionalData, CombinedData, table or array
            The subjects' measurements. NaN is missing.
        y : None
            Ignored.

        Returns
        -------
        SparseFPCA
            This estimator.
        """
        self._forget()
        found = sparse_fpca(
            read_input(self, X, reset=True),
            self.n_components,
            n_basis=self.n_basis,
            max_iter=self.max_iter,
            scale=self.scale,
        )
        self._fit = found.decomposition
        self.noise_variance_, self.n_iter_ = found.noise_variance, found.iterations
        self._report(found.converged)
        return self

    def transform(self, X: EstimatorInput) -> Any:
        """Return each subject's expected scores, given its own measurements.

        Parameters
        ----------
        X : IrregularData, FunctionalData, CombinedData, table or array
            Measurements within the fitted domain. A subject may lack some of the variables.

        Returns
        -------
        array of shape (subjects, k)
            Zero for a subject with no measurement.
        """
        data = read_input(self, X, reset=False)
        return self._labelled(self.decomposition_.transform(data), data.labels)

    def score_errors(self, X: EstimatorInput) -> FloatArray:
        """Return the standard errors of the scores, given the fitted components.

        Parameters
        ----------
        X : IrregularData, FunctionalData, CombinedData, table or array
            As for `transform`.

        Returns
        -------
        ndarray of shape (subjects, k)
            The conditional standard deviation of each score.
        """
        return self._scoring.score_errors(read_input(self, X, reset=False))

    def score(self, X: EstimatorInput, y: object = None) -> float:
        """Return the mean log-likelihood of subjects, by which cross-validation compares fits.

        Parameters
        ----------
        X : IrregularData, FunctionalData, CombinedData, table or array
            As for `transform`.
        y : None
            Ignored.

        Returns
        -------
        float
            Higher is better. Components beyond ``n_components`` count as noise.
        """
        data = read_input(self, X, reset=False)
        return self._scoring.log_likelihood(data) / len(data)

    def trajectories(self, X: EstimatorInput | None = None) -> FunctionalData:
        """Return subjects' fitted curves: the mean plus their scores times the components.

        Parameters
        ----------
        X : IrregularData, FunctionalData, CombinedData, table or array, optional
            As for `transform`. By default, the training subjects.

        Returns
        -------
        FunctionalData
            One curve a subject, with every variable.
        """
        if X is None:
            return self.decomposition_.inverse_transform()
        return self._scoring.trajectories(read_input(self, X, reset=False))

    def predict(
        self,
        X: EstimatorInput,
        points: ArrayLike | None = None,
        *,
        ids: Any = None,
        variable: int | str | None = None,
    ) -> FloatArray:
        """Return the values of subjects' fitted curves, at shared times or at each one's own.

        Parameters
        ----------
        X : IrregularData, FunctionalData, CombinedData, table or array
            What is known of the subjects.
        points : array of shape (points,) or IrregularData, optional
            The times. `IrregularData` stands for its ``points`` and ``ids``, in that order. By
            default, those of ``X``, which gives the fitted values.
        ids : sequence of shape (points,), optional
            The label of the one subject that each point is for.
        variable : str or int, optional
            One of several variables. By default they all lie along a last axis.

        Returns
        -------
        ndarray of shape (subjects, points) or (points,)
            A vector if each point has its own subject.
        """
        data = read_input(self, X, reset=False)
        return self._scoring.predict(data, data if points is None else points, ids, variable)

    def bands(
        self,
        data: EstimatorInput,
        points: ArrayLike,
        level: float = 0.95,
        *,
        simultaneous: bool = False,
        noise: bool = False,
        ids: Any = None,
        variable: int | str | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Return limits for subjects' true curves, or for new measurements of them.

        They are centred on `trajectories`, and allow for the error of the mean and components.

        Parameters
        ----------
        data : IrregularData, FunctionalData, CombinedData, table or array
            What is known of the subjects.
        points : array of shape (points,) or IrregularData
            As for `predict`.
        level : float
            The probability that a band holds the truth.
        simultaneous : bool
            Whether that is for the whole curve at once, and not for each time.
        noise : bool
            Whether to give prediction intervals, which add the noise at each time.
        ids : sequence of shape (points,), optional
            As for `predict`.
        variable : str or int, optional
            As for `predict`.

        Returns
        -------
        lower : ndarray
            The lower limits.
        upper : ndarray
            The upper limits. Both have the shape that `predict` gives.
        """
        data = read_input(self, data, reset=False)
        return self._scoring.bands(data, points, level, simultaneous, noise, variable, ids)

    def mean_bands(
        self, points: ArrayLike, level: float = 0.95, *, variable: int | str | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Return pointwise confidence limits for the mean.

        Parameters
        ----------
        points : array of shape (points,)
            The times.
        level : float
            The coverage.
        variable : str or int, optional
            One of several variables. By default they all lie along a last axis.

        Returns
        -------
        lower : ndarray of shape (points,)
            The lower limits.
        upper : ndarray of shape (points,)
            The upper limits.
        """
        return self._scoring.mean_bands(points, level, variable)

    def component_bands(
        self, points: ArrayLike, level: float = 0.95, *, variable: int | str | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Return pointwise confidence limits for the components.

        They are wide for components of nearly equal variance, which the data cannot separate.

        Parameters
        ----------
        points : array of shape (points,)
            The times.
        level : float
            The coverage.
        variable : str or int, optional
            One of several variables. By default they all lie along a last axis.

        Returns
        -------
        lower : ndarray of shape (k, points)
            The lower limits.
        upper : ndarray of shape (k, points)
            The upper limits.
        """
        return self._scoring.component_bands(points, level, variable)
