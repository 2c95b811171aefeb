"""``.rds`` and ``.RData`` files, read and written with no R."""

import os
import pickle
import sys
import zlib
from collections.abc import Mapping
from contextlib import closing, nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from fdabridge._utils.atomic import atomic_path
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.mapping.state import estimators_in
from fdabridge.r.serialize import Limits, RFileError, dump, load
from fdabridge.r.serialize.deflate import GzipWriter
from fdabridge.r.tree import Value, Vector, named_list

File = str | os.PathLike[str]


class _Compression(NamedTuple):
    magic: bytes
    module: str
    error: str = ""


_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
COMPRESSIONS = {
    "gzip": _Compression(b"\x1f\x8b", "gzip"),
    "bzip2": _Compression(b"BZh", "bz2"),
    "xz": _Compression(b"\xfd7zXZ", "lzma", "LZMAError"),
    "zstd": _Compression(b"\x28\xb5\x2f\xfd", _ZSTD, "ZstdError"),
}


def read_tree(path: File, limits: Limits | None = None) -> tuple[Value, bool]:
    """Return the tree in an R file, and whether it is a workspace: a list of its variables."""
    errors: list[type[Exception]] = [EOFError, OSError, zlib.error]
    with Path(path).expanduser().open("rb") as file:
        if file.peek(1).startswith(pickle.PROTO):
            raise RFileError(f"{path} is a pickle, not R data. For an estimator, use read_model.")
        opened: Any = nullcontext(file)
        for compression in COMPRESSIONS.values():
            if file.peek(8).startswith(compression.magic):
                module = import_module(compression.module)
                errors.append(getattr(module, compression.error, OSError))
                opened = module.open(file, "rb")
        try:
            with opened as stream:
                return load(stream, limits or Limits())
        except RFileError as error:
            raise RFileError(f"Cannot read {path}: {error}.") from None
        except MemoryError:
            raise RFileError(
                f"Cannot read {path}: it is corrupt, or too large for memory."
            ) from None
        except tuple(errors) as error:
            raise RFileError(f"Cannot read {path}: it is truncated or corrupt ({error}).") from None


def read_rds(path: File, *, limits: Limits | None = None) -> Any:
    """Read the object in a file that R's ``saveRDS`` or `write_rds` wrote.

    Nothing in the file is evaluated. A damaged file, or one past the limits, is a ValueError.

    Parameters
    ----------
    path : str or path
        The ``.rds`` file.
    limits : Limits, optional
        How much memory and nesting the file may ask for.

    Returns
    -------
    object
        Curves become `FunctionalData` or `IrregularData`, fits a `Decomposition`, data frames
        DataFrames, and named lists dicts. A stored estimator gives its result.

    References
    ----------
    R Core Team. *R Internals*, section "Serialization Formats".

    Examples
    --------
    >>> import fdabridge as fb
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     fb.write_rds(f"{folder}/heights.rds", fb.datasets.load_growth().height)
    ...     fb.read_rds(f"{folder}/heights.rds").shape
    (93, 31)
    """
    tree, workspace = read_tree(path, limits)
    if workspace:
        raise RFileError(f"{path} is a workspace from save(): read it with read_rdata.")
    return from_tree(tree)


def read_rdata(path: File, *, limits: Limits | None = None) -> dict[str, Any]:
    """Read the variables in a file that R's ``save`` or `write_rdata` wrote.

    Parameters
    ----------
    path : str or path
        The ``.RData`` or ``.rda`` file.
    limits : Limits, optional
        How much memory and nesting the file may ask for.

    Returns
    -------
    dict
        Each variable by name, converted as by `read_rds`.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     fb.write_rdata(f"{folder}/work.RData", {"order": 4, "unit": "cm"})
    ...     fb.read_rdata(f"{folder}/work.RData")
    {'order': 4, 'unit': 'cm'}
    """
    tree, workspace = read_tree(path, limits)
    if not workspace:
        raise RFileError(f"{path} is one object from saveRDS(): read it with read_rds.")
    assert isinstance(tree, Vector)
    pairs = zip(tree.names or (), tree.values, strict=True)
    return {name: from_tree(value, nested=True) for name, value in pairs}


def read_model(path: File, name: str | None = None, *, limits: Limits | None = None) -> Any:
    """Read an estimator that `write_rds` stored, with its parameters and its fit.

    It also takes an estimator of fdabridge 0.1.0 that ``pickle`` or ``joblib`` stored without
    compression. Only arrays and plain records are built from that, so it can run nothing.

    Parameters
    ----------
    path : str or path
        An ``.rds`` or ``.RData`` file, or such a pickle.
    name : str, optional
        Which estimator, if there are several: a variable of a workspace, or a path into lists as
        in R, such as ``"fits$boys"`` or ``"folds[[2]]"``.
    limits : Limits, optional
        How much memory and nesting the file may ask for.

    Returns
    -------
    estimator
        Of the class that was written, or a ``Pipeline`` of such, ready to transform or predict.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from tempfile import TemporaryDirectory
    >>> heights = fb.datasets.load_growth().height
    >>> with TemporaryDirectory() as folder:
    ...     fb.write_rds(f"{folder}/fit.rds", fb.FPCA(2).fit(heights))
    ...     model = fb.read_model(f"{folder}/fit.rds")
    >>> model.n_components, model.transform(heights[:3]).shape
    (2, (3, 2))
    """
    if _is_pickle(Path(path).expanduser()):
        from fdabridge.r.storage.migration import read_pickle

        return read_pickle(Path(path).expanduser())
    found = dict(estimators_in(read_tree(path, limits)[0]))
    if not found:
        raise ValueError(
            f"{path} holds no estimator. Only write_rds(path, estimator) stores one, since "
            "fdabridge 0.2.0. Fits that R made, and other results, are read with read_rds or "
            "read_rdata."
        )
    if name is None and len(found) > 1:
        raise ValueError(f"{path} holds the estimators {list(found)}: give one as name=.")
    if name is not None and name not in found:
        advice = "Leave name out." if len(found) == 1 else f"Give one of {list(found)}."
        raise ValueError(f"{path} holds no estimator called {name!r}. {advice}")
    state = found[next(iter(found)) if name is None else name]
    if state.edited:
        raise ValueError(
            f"${state.edited[0]} of the fit in {path} was changed in R, so the stored estimator no "
            "longer describes it. (Saving with ascii = TRUE is a change: it rounds numbers.) "
            "read_rds gives the fit as R left it."
        )
    return state.estimator()


def _is_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1) == pickle.PROTO


def write_rds(path: File, obj: object, *, compress: str | None = "gzip", version: int = 3) -> None:
    """Write an object for R's ``readRDS``, and for `read_rds` and `read_model`.

    Results and estimators are stored whole, and R sees a ``pca.fd`` or the like where it has such
    a class. If writing fails, an existing file is left as it was.

    Parameters
    ----------
    path : str or path
        The ``.rds`` file.
    obj : object
        Curves, a space, a result, an estimator or a ``Pipeline`` of ours, an array, a table, or a
        list or dict of these.
    compress : {"gzip", "bzip2", "xz", "zstd"} or None
        R reads "zstd" from version 4.5.
    version : {3, 2}
        Of R's format. 2 suits R before 3.5.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from tempfile import TemporaryDirectory
    >>> fit = fb.fpca(fb.datasets.load_growth().height, 2)
    >>> with TemporaryDirectory() as folder:
    ...     fb.write_rds(f"{folder}/fit.rds", fit)
    ...     fb.read_rds(f"{folder}/fit.rds").n_components
    2
    """
    _write(path, to_tree(obj), compress, workspace=False, version=version)


def write_rdata(
    path: File, mapping: Mapping[str, object], *, compress: str | None = "gzip", version: int = 3
) -> None:
    """Write named objects for R's ``load``, each as `write_rds` would.

    Parameters
    ----------
    path : str or path
        The ``.RData`` file.
    mapping : dict
        The name that each object is to have in R, and the object.
    compress : {"gzip", "bzip2", "xz", "zstd"} or None
        R reads "zstd" from version 4.5.
    version : {3, 2}
        Of R's format. 2 suits R before 3.5.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from tempfile import TemporaryDirectory
    >>> heights = fb.datasets.load_growth().height
    >>> with TemporaryDirectory() as folder:
    ...     fb.write_rdata(f"{folder}/growth.RData", {"x": heights, "fit": fb.fpca(heights, 2)})
    ...     list(fb.read_rdata(f"{folder}/growth.RData"))
    ['x', 'fit']
    """
    if not (isinstance(mapping, Mapping) and all(isinstance(k, str) and k for k in mapping)):
        raise ValueError('write_rdata takes a dict of names and objects, such as {"fit": pca}.')
    variables = named_list({name: to_tree(obj) for name, obj in mapping.items()})
    _write(path, variables, compress, workspace=True, version=version)


def _write(path: File, tree: Value, compress: str | None, **options: Any) -> None:
    if compress and compress not in COMPRESSIONS:
        raise ValueError(f"compress must be None or one of {list(COMPRESSIONS)}, not {compress!r}.")
    with (
        atomic_path(Path(path).expanduser()) as temporary,
        temporary.open("wb") as file,
        _compressed(file, compress) as stream,
    ):
        dump(tree, stream, **options)


def _compressed(file: IO[bytes], compress: str | None) -> Any:
    if not compress:
        return nullcontext(file)
    if compress == "gzip":
        return closing(GzipWriter(file))
    return import_module(COMPRESSIONS[compress].module).open(file, "wb")
