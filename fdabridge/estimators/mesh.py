"""FPCA on a mesh as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Literal, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from fdabridge._utils.checks import FloatArray, Matrix
from fdabridge._utils.frames import as_pandas, is_table
from fdabridge._utils.hints import LambdaLike
from fdabridge.data.hints import EstimatorInput
from fdabridge.estimators.base import DecompositionEstimator
from fdabridge.pca.mesh import mesh_fpca
from fdabridge.spaces.mesh import Mesh


class MeshFPCA(DecompositionEstimator):
    """Smooth principal components on a surface, from values at its nodes or at sensors.

    Parameters
    ----------
    mesh : Mesh
        The surface or plane region.
    n_components : int
        How many components to find.
    lam : float, sequence or "cv"
        The weight of the squared Laplace-Beltrami penalty, or candidates from which each component
        takes its own. ``"cv"`` makes candidates from the scale of the mesh and the operator.
    forward : matrix of shape (sensors, nodes), or one for each subject, optional
        The operator, dense or sparse. Without one, the sensors are the nodes.
    weights : {"area", "equal"}
        How nodes count where they are the sensors. By area, the result is that of the surface,
        however it is meshed. ``"equal"`` is fdaPDE's objective.
    mask : array of shape (nodes,), optional
        True for nodes to leave out, such as a cortex's medial wall, or their indices. Nodes that
        are NaN for every subject are left out too. Components are 0 there, and the mean is NaN.
    zero_mean : bool or "auto"
        Whether each component has mean 0 on each connected part of the mesh. ``"auto"`` holds the
        parts whose constant the sensors barely see, which would otherwise swamp the components.
        False is the published model.
    centering : bool
        Whether to take out the mean.
    criterion : {"auto", "gcv", "kfold"}
        What chooses lambda. ``"auto"`` is K-fold where there are enough subjects to hold some out.
        Otherwise it is GCV at the nodes, and under an operator the expected error on the mesh.
    n_folds : int
        For K-fold.
    max_iter : int
        For an operator for each subject. A fit that needs more steps warns.

    Attributes
    ----------
    decomposition_ : Decomposition
        With the same parts as in `FPCA`. Components have unit L2 norm, and ``lam_`` has one lambda
        each. Under an operator, shares of variance are those of the sensors' sum of squares.
    mask_ : ndarray of shape (nodes,)
        Whether each node was left out.
    zero_mean_ : bool
        Whether the mean of any part was held at zero.
    zero_mean_parts_ : ndarray of shape (parts,)
        The same for each part that is left after masking, in the order of their first nodes.
    searches_ : tuple of LambdaSearch
        The choice of each component's lambda.
    converged_ : bool
        False if ``max_iter`` stopped the fit.

    References
    ----------
    Lila, Aston and Sangalli (2016). Smooth principal component analysis over two-dimensional
    manifolds with an application to neuroimaging. The Annals of Applied Statistics 10(4).

    Lila, Arridge and Aston (2020). Representation and reconstruction of covariance operators in
    linear inverse problems. Inverse Problems 36(8).

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.spatial import Delaunay
    >>> import fdabridge as fb
    >>> rng = np.random.default_rng(0)
    >>> nodes = rng.uniform(size=(200, 2))
    >>> values = rng.normal(size=(30, 1)) * nodes[:, 0] + rng.normal(0, 0.1, (30, 200))
    >>> pca = fb.MeshFPCA(fb.Mesh(nodes, Delaunay(nodes).simplices), 1).fit(values)
    >>> bool(np.corrcoef(pca.components_.coefs[0], nodes[:, 0])[0, 1] > 0.99)
    True
    """

    def __init__(
        self,
        mesh: Mesh,
        n_components: int = 3,
        *,
        lam: LambdaLike | Literal["cv"] = "cv",
        forward: Matrix | Sequence[Matrix] | None = None,
        weights: str = "area",
        mask: ArrayLike | None = None,
        zero_mean: bool | str = "auto",
        centering: bool = True,
        criterion: str = "auto",
        n_folds: int = 5,
        max_iter: int = 300,
    ) -> None:
        self.mesh = mesh
        self.n_components = n_components
        self.lam = lam
        self.forward = forward
        self.weights = weights
        self.mask = mask
        self.zero_mean = zero_mean
        self.centering = centering
        self.criterion = criterion
        self.n_folds = n_folds
        self.max_iter = max_iter

    def fit(self, X: EstimatorInput, y: object = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array or table of shape (subjects, sensors), or FunctionalData on the mesh
            The observations.
        y : None
            Ignored.

        Returns
        -------
        MeshFPCA
            This estimator, fitted.
        """
        self._forget()
        if is_table(X := as_pandas(X)):
            validate_data(self, X, skip_check_array=True)
        found = mesh_fpca(X, **self.get_params(deep=False))
        self._fit, self.mask_, self.searches_ = found.decomposition, found.mask, found.searches
        self.zero_mean_, self.zero_mean_parts_ = bool(found.zero_mean.any()), found.zero_mean
        self._report(found.converged)
        return self

    def transform(
        self, X: EstimatorInput, forward: Matrix | Sequence[Matrix] | None = None
    ) -> FloatArray:
        """Return the scores of subjects.

        Parameters
        ----------
        X : array or table of shape (subjects, sensors), or FunctionalData on the mesh
            The observations.
        forward : matrix of shape (sensors, nodes), or one for each subject, optional
            These subjects' operators, if they are not the fit's.

        Returns
        -------
        array of shape (subjects, components)
            The scores.
        """
        if is_table(X := as_pandas(X)) and hasattr(self, "feature_names_in_") and forward is None:
            validate_data(self, X, reset=False, skip_check_array=True)
        scores = self.decomposition_.transform(X, forward=forward)
        return self._labelled(scores, getattr(X, "labels", None))
