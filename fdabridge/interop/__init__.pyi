from .csv_reading import read_csv
from .csv_writing import write_csv
from .export import to_pandas
from .frames import from_pandas
from .labelled_arrays import from_xarray, to_xarray
from .meshes import read_mesh, write_mesh
from .scikit_fda import from_skfda, to_skfda

__all__ = [
    "from_pandas",
    "from_skfda",
    "from_xarray",
    "read_csv",
    "read_mesh",
    "to_pandas",
    "to_skfda",
    "to_xarray",
    "write_csv",
    "write_mesh",
]
