"""Registration as a scikit-learn transformer."""

from typing import Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fdabridge._utils.hints import Points, TableLike
from fdabridge.data import FunctionalData
from fdabridge.data.hints import EstimatorInput
from fdabridge.estimators.inputs import read_input
from fdabridge.registration import RegistrationResult, Warps, register


class Registration(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Align curves in time. ``fit`` learns the template, and ``transform`` aligns to it.

    Each new curve is aligned on its own, so nothing leaks between folds of a cross-validation. The
    output is always `FunctionalData`.

    Parameters
    ----------
    method : {"auto", "elastic", "continuous", "landmark", "shift"}
        As in `register`. For landmarks, give them to ``fit`` and ``transform``.
    target : FunctionalData or array of shape (landmarks,), optional
        One curve to align to, or the times to move the landmarks to.
    periodic : bool or float, optional
        For ``"shift"``: whether time is a cycle, or its period.
    criterion : {"eigenvalue", "squares"}, optional
        For ``"continuous"``: which of R's criteria to minimise.
    lam : float, optional
        For ``"elastic"`` and ``"continuous"``: the weight of the warp's roughness.
    max_iter : int
        The most steps for one curve.

    Attributes
    ----------
    result_ : RegistrationResult
        The registration of the training curves.

    References
    ----------
    Kneip, A. and Ramsay, J. O. (2008). Combining registration and fitting for functional models.
    JASA 103, 1155–1165.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from sklearn.pipeline import make_pipeline
    >>> angles = fb.datasets.load_gait().angles
    >>> model = make_pipeline(fb.Registration(), fb.FPCA(2)).fit(angles[:30])
    >>> model.transform(angles[30:]).shape
    (9, 2)
    """

    result_: RegistrationResult

    def __init__(
        self,
        method: str = "auto",
        target: FunctionalData | Points | None = None,
        *,
        periodic: bool | float | None = None,
        criterion: str | None = None,
        lam: float | None = None,
        max_iter: int = 200,
    ) -> None:
        self.method = method
        self.target = target
        self.periodic = periodic
        self.criterion = criterion
        self.lam = lam
        self.max_iter = max_iter

    @property
    def template_(self) -> FunctionalData:
        """The mean of the registered training curves, or the target."""
        check_is_fitted(self, "result_")
        return self.result_.template

    @property
    def warps_(self) -> Warps:
        """The warps of the training curves."""
        check_is_fitted(self, "result_")
        return self.result_.warps

    def fit(
        self, X: EstimatorInput, y: object = None, landmarks: Points | TableLike | None = None
    ) -> Self:
        """Learn the template.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            The training curves.
        y : ignored
            Present for scikit-learn's pipelines.
        landmarks : array of shape (curves, landmarks), optional
            The times of their features.

        Returns
        -------
        Registration
            This estimator.
        """
        if hasattr(self, "result_"):
            # A refit that fails must leave nothing stale.
            del self.result_
        data = read_input(self, X, reset=True)
        if isinstance(data, FunctionalData) and data is not X:
            # The result keeps the curves, and their array is still the caller's to change.
            data = data.with_coefs(data.coefs.copy())
        self.result_ = register(data, landmarks=landmarks, **self.get_params(deep=False))
        return self

    def fit_transform(
        self, X: EstimatorInput, y: object = None, landmarks: Points | TableLike | None = None
    ) -> FunctionalData:
        """Learn the template, and return the registered curves.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            The training curves.
        y : ignored
            Present for scikit-learn's pipelines.
        landmarks : array of shape (curves, landmarks), optional
            The times of their features.

        Returns
        -------
        FunctionalData
            The same as ``fit(X).transform(X)``.
        """
        return self.fit(X, y, landmarks).result_.data

    def find_warps(self, X: EstimatorInput, landmarks: Points | TableLike | None = None) -> Warps:
        """Return the warps that align curves to the template.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            Curves on the training domain, at any points or in any basis.
        landmarks : array of shape (curves, landmarks), optional
            The times of their features, if the fit used landmarks.

        Returns
        -------
        Warps
            One for each curve.
        """
        check_is_fitted(self, "result_")
        assert self.result_.model is not None
        return self.result_.model.warps_of(read_input(self, X, reset=False), landmarks)

    def transform(
        self, X: EstimatorInput, landmarks: Points | TableLike | None = None
    ) -> FunctionalData:
        """Align curves to the template.

        Parameters
        ----------
        X : FunctionalData, table or array of shape (curves, points)
            Curves on the training domain, at any points or in any basis.
        landmarks : array of shape (curves, landmarks), optional
            The times of their features, if the fit used landmarks.

        Returns
        -------
        FunctionalData
            The registered curves.
        """
        return self.find_warps(X, landmarks).apply(read_input(self, X, reset=False))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's setting, and keep returning curves.

        Parameters
        ----------
        transform : str, optional
            Ignored: a table of values would lose their points or basis.

        Returns
        -------
        Registration
            This estimator.
        """
        return self
