"""The bridge to R: one mapping of objects, carried by files or by a live R session."""

from fdabridge.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "files": ["read_rdata", "read_rds", "write_rdata", "write_rds"],
        "live": ["converter", "from_r", "importr", "load_ipython_extension", "session", "to_r"],
        "mapping": ["as_fd", "as_fdata_comp", "as_ldata", "as_pca_fd"],
        "objects": ["FdPar"],
        "plain": ["RDict", "RList", "attributes"],
        "serialize": ["Limits", "RFileError"],
        "tree": ["NA_REAL", "Opaque", "is_na"],
    },
)
