"""Functional PCA, with a two-way bridge to R's ``fda`` and ``fda.usc``."""

from fdabridge.lazy import lazy_names

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "spaces": [
            "Basis",
            "BSpline",
            "Constant",
            "DifferentialOperator",
            "Exponential",
            "Fourier",
            "Grid",
            "Monomial",
            "Polygonal",
            "Power",
            "ProductGrid",
            "Space",
        ],
        "spaces.mesh": ["Mesh"],
        "data": ["Bivariate", "FunctionalData", "Names", "concatenate"],
        "data.irregular": ["IrregularData"],
        "smoothing": ["LambdaSearch", "SmoothResult", "smooth"],
        "depths": ["depth", "functional_boxplot", "median", "outliers", "trimmed_mean"],
        "pca": ["Decomposition", "fpca"],
        "pca.bootstrap": ["bootstrap"],
        "pca.loo": ["loo_error"],
        "interop": ["from_pandas", "read_csv", "to_pandas", "write_csv"],
        "interop.meshes": ["read_mesh", "write_mesh"],
        "estimators.fpca": ["FPCA"],
        "estimators.mesh": ["MeshFPCA"],
        "estimators.smoother": ["Smoother"],
        "estimators.sparse": ["SparseFPCA"],
        "r.files": ["read_rdata", "read_rds", "write_rdata", "write_rds"],
        "comparison": ["crosscheck"],
    },
    submodules=["compat", "datasets", "interop", "plot", "r"],
)
