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
from .objects import Lfd, fd, fdPar, int2Lfd, vec2Lfd
from .pca import pca_fd, varmx_pca_fd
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
from .smoothing import Data2fd, df2lambda, lambda2df, lambda2gcv, smooth_basis
from .statistics import center_fd, cor_fd, mean_fd, sd_fd, var_fd
from .usc_data import fdata, fdata2fd, inprod_fdata, norm_fdata
from .usc_depth import depth_FM, depth_mode, func_med_FM, func_trim_FM
from .usc_pca import P_penalty, create_pc_basis, fdata2pc

__all__ = [
    "AmpPhaseDecomp",
    "Data2fd",
    "Lfd",
    "P_penalty",
    "cca_fd",
    "center_fd",
    "cor_fd",
    "create_bspline_basis",
    "create_constant_basis",
    "create_exponential_basis",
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
    "fregre_pc",
    "fregre_pc_cv",
    "func_med_FM",
    "func_trim_FM",
    "inprod",
    "inprod_fdata",
    "int2Lfd",
    "lambda2df",
    "lambda2gcv",
    "landmarkreg",
    "mean_fd",
    "norm_fdata",
    "pca_fd",
    "predict",
    "register_fd",
    "sd_fd",
    "smooth_basis",
    "smooth_monotone",
    "smooth_pos",
    "var_fd",
    "varmx_pca_fd",
    "vec2Lfd",
]
