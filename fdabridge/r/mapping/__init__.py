"""The one mapping between R's classes and ours. Files and rpy2 only carry its trees."""

# Importing a module enters its readers and writers in the dispatch.
from fdabridge.r.mapping import (  # noqa: F401
    bases,
    bifd,
    curves,
    fd,
    fdata,
    fdata_comp,
    irregular,
    operators,
    pca_fd,
    smooths,
    variables,
)
from fdabridge.r.mapping.choices import as_fd, as_fdata_comp, as_ldata, as_pca_fd
from fdabridge.r.mapping.dispatch import (
    OUR_TYPES,
    READERS,
    from_tree,
    is_converted,
    r_view,
    to_tree,
)

__all__ = [
    "OUR_TYPES",
    "READERS",
    "as_fd",
    "as_fdata_comp",
    "as_ldata",
    "as_pca_fd",
    "from_tree",
    "is_converted",
    "r_view",
    "to_tree",
]
