"""The one mapping between R's classes and ours. Files and rpy2 only carry its trees."""

from fdabridge.r.mapping.choices import as_fd, as_fdata_comp, as_ldata, as_pca_fd
from fdabridge.r.mapping.dispatch import OUR_TYPES, READERS, from_tree, to_tree

__all__ = [
    "OUR_TYPES",
    "READERS",
    "as_fd",
    "as_fdata_comp",
    "as_ldata",
    "as_pca_fd",
    "from_tree",
    "to_tree",
]
