from .files import read_model, read_rdata, read_rds, write_rdata, write_rds
from .live import converter, from_r, load_ipython_extension, session, to_r
from .mapping import as_fd, as_fdata_comp, as_fts, as_fundata, as_ldata, as_pca_fd, slots
from .objects import FdPar
from .packages import importr
from .plain import RDict, RList, attributes
from .serialize import Limits, RFileError
from .storage import Unstored
from .tree import NA_REAL, Opaque, is_na

__all__ = [
    "NA_REAL",
    "FdPar",
    "Limits",
    "Opaque",
    "RDict",
    "RFileError",
    "RList",
    "Unstored",
    "as_fd",
    "as_fdata_comp",
    "as_fts",
    "as_fundata",
    "as_ldata",
    "as_pca_fd",
    "attributes",
    "converter",
    "from_r",
    "importr",
    "is_na",
    "load_ipython_extension",
    "read_model",
    "read_rdata",
    "read_rds",
    "session",
    "slots",
    "to_r",
    "write_rdata",
    "write_rds",
]
