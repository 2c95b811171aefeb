"""Curves to and from pandas, CSV files, xarray and scikit-fda."""

from fdabridge.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "frames": ["from_pandas"],
        "export": ["to_pandas"],
        "csv_reading": ["read_csv"],
        "csv_writing": ["write_csv"],
        "labelled_arrays": ["from_xarray", "to_xarray"],
        "meshes": ["read_mesh", "write_mesh"],
        "scikit_fda": ["from_skfda", "to_skfda"],
    },
)
