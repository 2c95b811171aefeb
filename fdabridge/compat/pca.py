"""fda's ``pca.fd`` and ``varmx.pca.fd``."""

import numpy as np
from scipy import linalg

from fdabridge._utils.checks import check_count
from fdabridge.compat.objects import BasisLike, FdLike, as_fd, as_parameter
from fdabridge.compat.views import RView, unwrapped
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition, as_decomposition, fpca
from fdabridge.pca.decomposition import component_labels
from fdabridge.pca.scoring import Projection
from fdabridge.r.objects import FdPar
from fdabridge.r.results import PcaFd
from fdabridge.r.results.pca_fd import decomposition_fields, in_r_layout

# R stops rotating when a sweep adds less than this to the criterion.
VARIMAX_GAIN = 1e-7


def pca_fd(
    fdobj: FdLike, nharm: int = 2, harmfdPar: BasisLike | None = None, centerfns: bool = True
) -> PcaFd:
    """Find the principal components of curves in a basis.

    Each harmonic ξ maximises the variance of ∫xξ, given that ‖ξ‖² + λ‖Lξ‖² = 1 and that it is
    orthogonal to the earlier ones in that sense. The integrals are exact, where R's are not.

    Parameters
    ----------
    fdobj : FunctionalData
        Two or more curves in a basis, of one variable or several.
    nharm : int
        How many harmonics, up to the size of their basis. Any beyond the rank of the curves have
        eigenvalue 0, and arbitrary shapes.
    harmfdPar : FdPar, optional
        The basis of the harmonics, with L and λ. By default, the curves' basis and no penalty.
    centerfns : bool
        Whether to take the mean from the curves first.

    Returns
    -------
    PcaFd
        A `Decomposition`, so it plots and scores new curves, that also has R's fields:

        - ``harmonics``: the ``nharm`` components, as curves;
        - ``values``: all the eigenvalues, with divisor n;
        - ``scores``: (n, nharm), or each variable's part of them as (n, nharm, variables);
        - ``varprop``: each harmonic's eigenvalue over the sum of all;
        - ``meanfd``: the mean curve.

    References
    ----------
    Ramsay, J. O. and Silverman, B. W. (2005). *Functional Data Analysis*, 2nd ed., chapters 8-9.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from fdabridge.compat import create_bspline_basis, pca_fd, smooth_basis
    >>> growth = fb.datasets.load_growth().height
    >>> curves = smooth_basis(growth.points, growth.coefs.T, create_bspline_basis([1, 18], 12)).fd
    >>> pca_fd(curves, nharm=2).varprop.round(2)
    array([0.81, 0.14])
    """
    curves, count = as_fd(fdobj), check_count(nharm, "nharm")
    parameter = None if harmfdPar is None else as_parameter(harmfdPar)
    size = (curves.space if parameter is None else parameter.basis).size * curves.n_variables
    if count > size:
        raise ValueError(f"nharm is {count}, but the harmonics have only {size} basis functions.")

    def decompose(n_components: int | None) -> Decomposition:
        if parameter is None:
            return fpca(curves, n_components, centering=bool(centerfns))
        return fpca(
            curves,
            n_components,
            centering=bool(centerfns),
            lam=parameter.lambda_,
            penalty=parameter.Lfd,
            components_basis=parameter.basis,
        )

    try:
        return in_r_layout(decompose(count))
    except ValueError:
        # The rank is not known until all the components have been found.
        whole = decompose(None)
        if whole.n_components >= count:
            raise
    return in_r_layout(_completed(whole, count, curves, parameter or as_parameter(curves)))


def _completed(
    fit: Decomposition, count: int, curves: FunctionalData, parameter: FdPar
) -> Decomposition:
    """Add harmonics along which the curves do not vary, orthonormal as the others are."""
    extra, basis = count - fit.n_components, parameter.basis
    gram = basis.penalty(0) + parameter.lambda_ * basis.penalty(parameter.Lfd)
    root = linalg.cholesky(np.kron(gram, np.eye(curves.n_variables)))
    directions = linalg.null_space(fit.components.rows @ root.T)[:, :extra]
    rows = np.vstack([fit.components.rows, linalg.solve_triangular(root, directions).T])
    padded = {
        name: np.insert(values, [fit.n_components] * extra, 0.0, axis=min(values.ndim - 1, 1))
        for name in ("eigenvalues", "variance_ratio", "scores", "score_parts")
        if (values := getattr(fit, name)) is not None
    }
    harmonics = fit.components.with_rows(rows, labels=component_labels(count))
    changes = {"components": harmonics, "spectrum": padded["eigenvalues"], "scoring": Projection()}
    return Decomposition(**decomposition_fields(fit) | padded | changes)


def varmx_pca_fd(pcafd: Decomposition | RView, nharm: int | None = None, nx: int = 501) -> PcaFd:
    """Rotate harmonics by the varimax criterion, so that each is large on few parts of the range.

    Parameters
    ----------
    pcafd : PcaFd
        The result of `pca_fd`, or any other fit.
    nharm : int, optional
        How many of the first harmonics to rotate. By default, or if there are fewer, all.
    nx : int
        At how many even points the harmonics are compared.

    Returns
    -------
    PcaFd
        The rotated fit. ``rotmat`` is the rotation, and ``values`` has the variance of the scores
        on each harmonic.
    """
    fit = as_decomposition(unwrapped(pcafd))
    count = None if nharm is None else min(check_count(nharm, "nharm"), fit.n_components)
    return in_r_layout(fit.varimax(count, n_points=nx, min_gain=VARIMAX_GAIN))
