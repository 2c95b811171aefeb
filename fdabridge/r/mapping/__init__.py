"""The one mapping between R's classes and ours. Files and rpy2 only carry its trees."""

# Importing a module enters its readers and writers in the dispatch.
from fdabridge.r.mapping import (  # noqa: F401
    bases,
    bifd,
    constrained,
    curves,
    fd,
    fdata,
    fdata_comp,
    irregular,
    operators,
    other_fits,
    pca_fd,
    registration,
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
from fdabridge.r.mapping.fundata import as_fundata
from fdabridge.r.mapping.other_curves import as_fts
from fdabridge.r.mapping.slots import slots

__all__ = [
    "OUR_TYPES",
    "READERS",
    "as_fd",
    "as_fdata_comp",
    "as_fts",
    "as_fundata",
    "as_ldata",
    "as_pca_fd",
    "from_tree",
    "is_converted",
    "r_view",
    "slots",
    "to_tree",
]
