"""FPCA on a mesh as a scikit-learn transformer."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from fdabridge.estimators.base import DecompositionEstimator
from fdabridge.pca.mesh import mesh_fpca
from fdabridge.spaces.mesh import Mesh


class MeshFPCA(DecompositionEstimator):
    """Smooth principal components on a surface, from values at its nodes or at sensors.

    ``fit`` takes a (subjects, sensors) array. The components have unit L2 norm.

    Parameters
    ----------
    mesh : Mesh
    n_components : int
    lam : float, sequence or "cv"
        The weight of the squared Laplace-Beltrami penalty, or candidates from which each component
        takes its own. ``"cv"`` makes candidates from the scale of the mesh and the operator.
    forward : matrix, or one for each subject, optional
        The (sensors, nodes) operator, dense or sparse. Without one, the sensors are the nodes.
    zero_mean : bool or "auto"
        Whether each component has mean 0 on each part of the mesh. ``"auto"`` does so if the
        sensors barely see a constant, which would otherwise swamp the components. False is the
        published model.
    centering : bool
        Whether to take out the mean.
    criterion : {"auto", "gcv", "kfold"}
        What chooses lambda. ``"auto"`` is K-fold at the nodes, and under a forward operator the
        expected error on the mesh.
    n_folds : int
        For ``"kfold"``.
    max_iter : int
        For an operator for each subject. A fit that needs more steps warns.

    Attributes
    ----------
    decomposition_ : Decomposition
        With the same parts as in `FPCA`. ``lam_`` has one lambda a component. Under a forward
        operator, shares of variance are those of the sensors' sum of squares.
    zero_mean_, converged_ : bool
    searches_ : list of LambdaSearch
    """

    def __init__(
        self,
        mesh: Mesh,
        n_components: int = 3,
        *,
        lam: Any = "cv",
        forward: Any = None,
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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components."""
        self._forget()
        if hasattr(X, "columns"):
            validate_data(self, X, skip_check_array=True)
        found = mesh_fpca(X, **self.get_params(deep=False))
        self._fit, self.mask_, self.searches_ = found.decomposition, found.mask, found.searches
        self.zero_mean_, self.zero_mean_parts_ = bool(found.zero_mean.any()), found.zero_mean
        self._report(found.converged)
        return self

    def transform(self, X: Any, forward: Any = None) -> Any:
        """Return the scores of subjects, under their own ``forward`` operators if they have any."""
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_") and forward is None:
            validate_data(self, X, reset=False, skip_check_array=True)
        scores = self.decomposition_.transform(X, forward=forward)
        return self._labelled(scores, getattr(X, "labels", None))
