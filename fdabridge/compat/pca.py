"""fda's ``pca.fd`` and ``varmx.pca.fd``."""

from functools import partial
from typing import Any

from fdabridge._utils.checks import check_count
from fdabridge.compat.objects import as_fd, as_parameter
from fdabridge.compat.results import FitResult
from fdabridge.pca import Decomposition, as_decomposition, fpca
from fdabridge.r.mapping.pca_fd import all_values, write_pca

# R stops rotating when a sweep adds less than this to the criterion.
VARIMAX_GAIN = 1e-7


def _result(fit: Decomposition) -> FitResult:
    fields = {
        "harmonics": fit.components,
        "values": partial(all_values, fit),
        "scores": fit.scores if fit.score_parts is None else fit.score_parts,
        "varprop": fit.variance_ratio,
        "meanfd": fit.mean,
    }
    if fit.rotation is not None:
        fields["rotmat"] = fit.rotation
    return FitResult(fit, "pca.fd", fields, partial(write_pca, fit))


def pca_fd(fdobj: Any, nharm: int = 2, harmfdPar: Any = None, centerfns: bool = True) -> FitResult:
    """Return ``harmonics``, ``values``, ``scores``, ``varprop`` and ``meanfd``."""
    options: dict[str, Any] = {}
    if harmfdPar is not None:
        par = as_parameter(harmfdPar)
        options = {"lam": par.lambda_, "penalty": par.Lfd, "components_basis": par.basis}
    return _result(fpca(as_fd(fdobj), check_count(nharm, "nharm"), centering=centerfns, **options))


def varmx_pca_fd(pcafd: Any, nharm: int | None = None, nx: int = 501) -> FitResult:
    """Rotate the first ``nharm`` harmonics. The result also has ``rotmat``."""
    return _result(as_decomposition(pcafd).varimax(nharm, n_points=nx, min_gain=VARIMAX_GAIN))
