from .bases import (
    create_bspline_basis,
    create_constant_basis,
    create_exponential_basis,
    create_fourier_basis,
    create_monomial_basis,
    create_polygonal_basis,
    create_power_basis,
)
from .constrained import eval_monfd, eval_posfd, smooth_monotone, smooth_pos
from .evaluation import deriv_fd, eval_basis, eval_bifd, eval_fd, eval_penalty, inprod
from .lambdas import df2lambda, lambda2df, lambda2gcv
from .objects import Lfd, bifd, fd, fdPar, int2Lfd, vec2Lfd
from .pca import pca_fd, varmx_pca_fd
from .plots import plot_cca_fd, plot_fd, plot_pca_fd, plotfit_fd
from .registration import AmpPhaseDecomp, landmarkreg, register_fd
from .regression import (
    cca_fd,
    fregre_pc,
    fregre_pc_cv,
    fRegress,
    fRegress_CV,
    fRegress_stderr,
    predict,
)
from .smoothing import Data2fd, smooth_basis, smooth_basisPar, smooth_fd, smooth_fdPar
from .statistics import center_fd, cor_fd, mean_fd, sd_fd, std_fd, var_fd
from .usc_data import create_fdata_basis, fdata, fdata2fd, ldata
from .usc_depth import (
    depth_FM,
    depth_mode,
    func_med_FM,
    func_med_mode,
    func_trim_FM,
    func_trim_mode,
)
from .usc_derivatives import fdata_deriv
from .usc_pca import P_penalty, create_pc_basis, fdata2pc
from .usc_processes import r_ou, rproc2fdata
from .usc_smoothing import CV_S, GCV_S, S_basis, optim_basis
from .usc_statistics import fdata_cen, func_mean, func_var, inprod_fdata, metric_lp, norm_fdata
from .views import fields

__all__ = [
    "CV_S",
    "GCV_S",
    "AmpPhaseDecomp",
    "Data2fd",
    "Lfd",
    "P_penalty",
    "S_basis",
    "bifd",
    "cca_fd",
    "center_fd",
    "cor_fd",
    "create_bspline_basis",
    "create_constant_basis",
    "create_exponential_basis",
    "create_fdata_basis",
    "create_fourier_basis",
    "create_monomial_basis",
    "create_pc_basis",
    "create_polygonal_basis",
    "create_power_basis",
    "depth_FM",
    "depth_mode",
    "deriv_fd",
    "df2lambda",
    "eval_basis",
    "eval_bifd",
    "eval_fd",
    "eval_monfd",
    "eval_penalty",
    "eval_posfd",
    "fRegress",
    "fRegress_CV",
    "fRegress_stderr",
    "fd",
    "fdPar",
    "fdata",
    "fdata2fd",
    "fdata2pc",
    "fdata_cen",
    "fdata_deriv",
    "fields",
    "fregre_pc",
    "fregre_pc_cv",
    "func_mean",
    "func_med_FM",
    "func_med_mode",
    "func_trim_FM",
    "func_trim_mode",
    "func_var",
    "inprod",
    "inprod_fdata",
    "int2Lfd",
    "lambda2df",
    "lambda2gcv",
    "landmarkreg",
    "ldata",
    "mean_fd",
    "metric_lp",
    "norm_fdata",
    "optim_basis",
    "pca_fd",
    "plot_cca_fd",
    "plot_fd",
    "plot_pca_fd",
    "plotfit_fd",
    "predict",
    "r_ou",
    "register_fd",
    "rproc2fdata",
    "sd_fd",
    "smooth_basis",
    "smooth_basisPar",
    "smooth_fd",
    "smooth_fdPar",
    "smooth_monotone",
    "smooth_pos",
    "std_fd",
    "var_fd",
    "varmx_pca_fd",
    "vec2Lfd",
]
