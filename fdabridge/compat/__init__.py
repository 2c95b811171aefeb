"""R's function names, arguments, defaults and result fields, for porting a script line by line.

Dots in names become underscores, and ``lambda`` is ``lambda_``. Arrays have R's orientation, and
indices count from 1. Objects are fdabridge's own, so an ``fd`` is `FunctionalData`.
"""

from fdabridge.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "bases": [
            "create_bspline_basis",
            "create_constant_basis",
            "create_exponential_basis",
            "create_fourier_basis",
            "create_monomial_basis",
            "create_polygonal_basis",
            "create_power_basis",
        ],
        "objects": ["Lfd", "fd", "fdPar", "int2Lfd", "vec2Lfd"],
        "evaluation": ["deriv_fd", "eval_basis", "eval_bifd", "eval_fd", "eval_penalty", "inprod"],
        "smoothing": ["Data2fd", "df2lambda", "lambda2df", "lambda2gcv", "smooth_basis"],
        "statistics": ["center_fd", "cor_fd", "mean_fd", "sd_fd", "var_fd"],
        "pca": ["pca_fd", "varmx_pca_fd"],
        "usc_data": ["fdata", "fdata2fd", "inprod_fdata", "norm_fdata"],
        "usc_pca": ["P_penalty", "create_pc_basis", "fdata2pc"],
        "usc_depth": ["depth_FM", "depth_mode", "func_med_FM", "func_trim_FM"],
    },
)
