"""Other R classes than those that our objects become by default."""

from collections.abc import Mapping

from fdabridge._utils.hints import Estimator, TableLike
from fdabridge.data import FunctionalData
from fdabridge.pca import Decomposition, as_decomposition
from fdabridge.r.mapping.dispatch import to_tree
from fdabridge.r.mapping.fd import write_fd
from fdabridge.r.mapping.fdata_comp import write_comp
from fdabridge.r.mapping.pca_fd import write_pca
from fdabridge.r.mapping.state import with_state
from fdabridge.r.origins import origin_as
from fdabridge.r.tree import Vector, named_list
from fdabridge.spaces import Grid


def as_fd(curves: FunctionalData) -> Vector:
    """Mark curves on a grid to go to R as an ``fd`` in a polygonal basis, not as ``fdata``.

    Parameters
    ----------
    curves : FunctionalData
        On a grid or in a basis.

    Returns
    -------
    R value
        For `write_rds` or `to_r`.
    """
    return write_fd(curves)


def as_pca_fd(fit: Decomposition | Estimator) -> Vector:
    """Mark a fit to go to R as a ``pca.fd``, even if it came as another class.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
        A fit of functions of one argument.

    Returns
    -------
    R value
        For `write_rds` or `to_r`.
    """
    fit = as_decomposition(fit)
    return origin_as(fit, "pca.fd") or with_state(write_pca(fit), fit)


def as_fdata_comp(fit: Decomposition | Estimator, data: FunctionalData) -> Vector:
    """Mark a fit on a grid to go to R as fda.usc's ``fdata.comp``.

    Parameters
    ----------
    fit : Decomposition or fitted estimator
        A centred fit to whole curves of one variable.
    data : FunctionalData
        The curves that it was fitted to, which that class also holds.

    Returns
    -------
    R value
        For `write_rds` or `to_r`.
    """
    return write_comp(as_decomposition(fit), data)


def as_ldata(df: TableLike, curves: Mapping[str, FunctionalData]) -> Vector:
    """Mark covariates and curves to go to R as fda.usc's ``ldata``.

    Parameters
    ----------
    df : DataFrame
        A row for each curve.
    curves : dict of FunctionalData
        Samples on grids, by name.

    Returns
    -------
    R value
        For `write_rds` or `to_r`.
    """
    for name, sample in curves.items():
        if name == "df" or not isinstance(sample.space, Grid) or len(sample) != len(df):
            raise ValueError(f"{name!r} must be {len(df)} curves on a grid, and not be called df.")
    fields = {name: to_tree(part) for name, part in {"df": df, **curves}.items()}
    return named_list(fields, ["ldata", "list"])
