"""FPCA as a scikit-learn transformer."""

from typing import Literal, Self

from fdabridge._utils.checks import FloatArray
from fdabridge._utils.hints import LambdaLike, PerVariable, Scale, WeightsLike
from fdabridge._utils.records import Record
from fdabridge.data import FunctionalData
from fdabridge.data.functional import require_same_space
from fdabridge.data.hints import EstimatorInput
from fdabridge.data.moments import Moments
from fdabridge.estimators.base import DecompositionEstimator
from fdabridge.estimators.inputs import read_input
from fdabridge.pca import Decomposition
from fdabridge.pca.dense.fit import fit_curves, fit_moments
from fdabridge.pca.dense.problem import DenseProblem, summarise
from fdabridge.pca.inputs import as_curves
from fdabridge.spaces import Space
from fdabridge.spaces.penalties import PenaltyLike


class Stream(Record):
    """What `FPCA.partial_fit` goes on from."""

    problem: DenseProblem
    moments: Moments


class FPCA(DecompositionEstimator):
    """Functional principal components of whole curves, with the numbers of R's ``pca.fd``.

    It takes `FunctionalData` of one or more variables, a table whose columns are the points, or an
    array on the points 1 to M. Memory maps and Dask arrays are read in blocks. Where an option may
    be a dict, that has a value for each variable, by name.

    Parameters
    ----------
    n_components : int, float or None
        A count, a share of the variance between 0 and 1, or None for all that the curves have. When
        leave-one-out chooses lambda, a share or None keeps no component that is only noise, and it
        warns if that leaves a share unreached.
    centering : bool
        Whether to take out the mean.
    lam : float, sequence, "loo" or dict
        The weight of the roughness penalty, or candidates for it. Leave-one-out cross-validation
        chooses among them, for each variable of combined data; ``"loo"`` makes its own candidates.
    penalty : int, DifferentialOperator, matrix, list of (weight, penalty), or dict
        What counts as rough.
    components_basis : Space or dict, optional
        A space for the components, if it is not that of the data.
    weights : array of shape (points,), function or dict, optional
        Quadrature weights for curves on a grid, in place of the grid's own.
    scale : "auto", bool, array of shape (variables,) or dict
        True gives each variable unit integrated variance, and False leaves it in its units. Numbers
        are the weights w of the inner product Σ wᵥ ∫xᵥyᵥ. ``"auto"`` is True for data made by
        `combine`, and False otherwise.
    solver : {"auto", "covariance", "gram", "blocked_gram", "lanczos", "svd"}
        The solver that `fit` tries first. One that would lose digits gives way to the next.

    Attributes
    ----------
    decomposition_ : Decomposition
        The whole result, of which ``components_``, ``mean_``, ``explained_variance_``,
        ``explained_variance_ratio_``, ``lam_`` and ``n_components_`` are parts.
    solver_ : str
        The solver that found it.

    References
    ----------
    Silverman, B. W. (1996). Smoothed functional principal components analysis by choice of norm.
    *The Annals of Statistics* 24, 1-24.

    Happ, C. and Greven, S. (2018). Multivariate functional principal component analysis for data
    observed on different (dimensional) domains. *Journal of the American Statistical Association*
    113, 649-659.

    Examples
    --------
    >>> import fdabridge as fb
    >>> heights = fb.datasets.load_growth().height
    >>> pca = fb.FPCA(2).fit(heights)
    >>> pca.explained_variance_ratio_.round(2)
    array([0.81, 0.14])
    >>> pca.transform(heights[:5]).shape
    (5, 2)
    """

    _stream: Stream
    _solver: str

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        centering: bool = True,
        lam: PerVariable[LambdaLike | Literal["loo"]] = 0.0,
        penalty: PerVariable[PenaltyLike] = 2,
        components_basis: PerVariable[Space] | None = None,
        weights: PerVariable[WeightsLike] | None = None,
        scale: Scale = "auto",
        solver: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.centering = centering
        self.lam = lam
        self.penalty = penalty
        self.components_basis = components_basis
        self.weights = weights
        self.scale = scale
        self.solver = solver

    def _problem(self, data: FunctionalData) -> DenseProblem:
        options = self.centering, self.lam, self.penalty, self.components_basis, self.scale
        return DenseProblem.of(data, self.n_components, *options)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit") or hasattr(self, "_stream")

    @property
    def decomposition_(self) -> Decomposition:
        """The whole result."""
        if hasattr(self, "_stream") and not hasattr(self, "_fit"):
            found = fit_moments(self._stream.problem, self._stream.moments)
            self._solver, self._fit = found.solver, found.decomposition
        return super().decomposition_

    @property
    def solver_(self) -> str:
        """The solver that found the components."""
        self.decomposition_  # noqa: B018
        return self._solver

    def fit(self, X: EstimatorInput, y: object = None) -> Self:
        """Find the components of curves.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            Whole curves.
        y : None
            Ignored.

        Returns
        -------
        FPCA
            This estimator.
        """
        self._forget()
        data = as_curves(read_input(self, X, reset=True), self.weights)
        found = fit_curves(self._problem(data), data, self.solver)
        self._solver, self._fit = found.solver, found.decomposition
        if found.moments.form != "diagonal":
            self._stream = Stream(found.problem, found.moments)
        return self

    def partial_fit(self, X: EstimatorInput, y: object = None) -> Self:
        """Add curves to the fit. The result is that of `fit` on all of them together.

        The eigenproblem is solved when a result is next asked for.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            Whole curves, in the space of the earlier ones.
        y : None
            Ignored.

        Returns
        -------
        FPCA
            This estimator.
        """
        first = not self.__sklearn_is_fitted__()
        if not first and getattr(X, "shape", (1,))[0] == 0:
            return self
        if not (first or hasattr(self, "_stream")):
            raise ValueError(
                "fit kept no summary of these large curves to add to. Use partial_fit for every "
                'chunk, on a new estimator, or fit with solver="covariance" or "gram".'
            )
        data = as_curves(read_input(self, X, reset=first), self.weights)
        problem = self._problem(data if first else self._stream.problem.template)
        if problem.has_choice:
            raise ValueError("Leave-one-out needs all curves at once: give partial_fit one lambda.")
        require_same_space(problem.template, data)
        # A penalty that does not suit the space is refused now, not after the last chunk.
        problem.metric(None)
        moments = summarise(data, "root")
        if not first:
            moments = self._stream.moments.as_root().merge(moments)
        self._stream = Stream(problem, moments)
        if hasattr(self, "_fit"):
            del self._fit
        return self

    def transform(self, X: EstimatorInput) -> FloatArray:
        """Return the scores of curves.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            Whole curves, in the space of the training data.

        Returns
        -------
        array of shape (curves, components)
            Lazy for a Dask array.
        """
        fit, data = self.decomposition_, read_input(self, X, reset=False)
        return self._labelled(fit.transform(data), data.labels)
