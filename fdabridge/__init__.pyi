from . import compat, datasets, interop, plot, r
from .comparison import crosscheck
from .data import Bivariate, FunctionalData, Names, concatenate
from .data.combined import CombinedData, combine
from .data.irregular import IrregularData
from .data.simulation import gaussian_process
from .depths import depth, functional_boxplot, median, outliers, trimmed_mean
from .estimators.fpca import FPCA
from .estimators.mesh import MeshFPCA
from .estimators.multilevel import MultilevelFPCA
from .estimators.registration import Registration
from .estimators.regression import FunctionalRegression
from .estimators.smoother import Smoother
from .estimators.sparse import SparseFPCA
from .interop import from_pandas, read_csv, to_pandas, write_csv
from .interop.meshes import read_mesh, write_mesh
from .pca import Decomposition, fpca
from .pca.bootstrap import bootstrap
from .pca.dense.loo import loo_error
from .pca.phase import amplitude_phase_fpca
from .r.files import read_model, read_rdata, read_rds, write_rdata, write_rds
from .registration import RegistrationResult, Warps, register
from .regression import Predictors, cca
from .smoothing import LambdaSearch, SmoothResult, smooth
from .spaces import (
    Basis,
    BSpline,
    Constant,
    DifferentialOperator,
    DirectSum,
    Exponential,
    Fourier,
    Grid,
    Monomial,
    Polygonal,
    Power,
    ProductGrid,
    Space,
)
from .spaces.mesh import Mesh

__version__: str

__all__ = [
    "FPCA",
    "BSpline",
    "Basis",
    "Bivariate",
    "CombinedData",
    "Constant",
    "Decomposition",
    "DifferentialOperator",
    "DirectSum",
    "Exponential",
    "Fourier",
    "FunctionalData",
    "FunctionalRegression",
    "Grid",
    "IrregularData",
    "LambdaSearch",
    "Mesh",
    "MeshFPCA",
    "Monomial",
    "MultilevelFPCA",
    "Names",
    "Polygonal",
    "Power",
    "Predictors",
    "ProductGrid",
    "Registration",
    "RegistrationResult",
    "SmoothResult",
    "Smoother",
    "Space",
    "SparseFPCA",
    "Warps",
    "amplitude_phase_fpca",
    "bootstrap",
    "cca",
    "combine",
    "compat",
    "concatenate",
    "crosscheck",
    "datasets",
    "depth",
    "fpca",
    "from_pandas",
    "functional_boxplot",
    "gaussian_process",
    "interop",
    "loo_error",
    "median",
    "outliers",
    "plot",
    "r",
    "read_csv",
    "read_mesh",
    "read_model",
    "read_rdata",
    "read_rds",
    "register",
    "smooth",
    "to_pandas",
    "trimmed_mean",
    "write_csv",
    "write_mesh",
    "write_rdata",
    "write_rds",
]
