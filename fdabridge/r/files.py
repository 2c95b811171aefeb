"""``.rds`` and ``.RData`` files, read and written with no R."""

import os
import sys
import zlib
from collections.abc import Mapping
from contextlib import closing, nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from fdabridge._utils.atomic import atomic_path
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.mapping.state import State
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
    """Return the object in a file that R's ``saveRDS`` wrote.

    ``fd`` and ``fdata`` become `FunctionalData`, fits a `Decomposition`, and named lists dicts.
    Nothing in the file is evaluated. A damaged file, or one past the ``limits``, is a ValueError.
    """
    tree, workspace = read_tree(path, limits)
    if workspace:
        raise RFileError(f"{path} is a workspace from save(): read it with read_rdata.")
    return from_tree(tree)


def read_rdata(path: File, *, limits: Limits | None = None) -> dict[str, Any]:
    """Return the variables in a file that R's ``save`` wrote, converted as by `read_rds`."""
    tree, workspace = read_tree(path, limits)
    if not workspace:
        raise RFileError(f"{path} is one object from saveRDS(): read it with read_rds.")
    assert isinstance(tree, Vector)
    pairs = zip(tree.names or (), tree.values, strict=True)
    return {name: from_tree(value, nested=True) for name, value in pairs}


def read_model(path: File, name: str | None = None, *, limits: Limits | None = None) -> Any:
    """Read an estimator that `write_rds` stored, with its parameters and its fit.

    It also takes a pickle of an estimator from fdabridge 0.1.0. Only arrays and plain records are
    built from that, so it can run nothing.

    Parameters
    ----------
    path : str or path
        An ``.rds`` or ``.RData`` file, or such a pickle.
    name : str, optional
        Which variable of a workspace, or element of a list, if several are estimators.
    limits : Limits, optional
        How much memory and nesting the file may ask for.

    Returns
    -------
    estimator
        Of the class that was written, ready to transform or predict.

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
    tree = read_tree(path, limits)[0]
    state = State.of(tree) if name is None else None
    if state is None and isinstance(tree, Vector) and tree.kind == "list" and not tree.classes:
        pairs = zip(tree.names or (), tree.values, strict=False)
        states = {key: State.of(value) for key, value in pairs if name in (None, key)}
        found = {key: one for key, one in states.items() if one and one.has_estimator}
        if len(found) > 1:
            raise ValueError(f"{path} holds the estimators {list(found)}: give one as name=.")
        state = next(iter(found.values()), None)
    if state is None or not state.has_estimator:
        raise ValueError(
            f"{path} holds no estimator{'' if name is None else f' called {name!r}'}. Only "
            "write_rds(path, estimator) stores one, since fdabridge 0.2.0. Fits that R made, and "
            "other results, are read with read_rds or read_rdata."
        )
    if state.edited:
        raise ValueError(
            f"${state.edited[0]} of the fit in {path} was changed in R, so the stored estimator no "
            "longer describes it. read_rds gives the fit as R left it."
        )
    return state.estimator()


def write_rds(path: File, obj: Any, *, compress: str | None = "gzip", version: int = 3) -> None:
    """Write an object for R's ``readRDS``. If this fails, an existing file is left as it was.

    ``compress`` is "gzip", "bzip2", "xz", "zstd" (R 4.5 and later) or None. ``version=2`` suits R
    before 3.5.
    """
    _write(path, to_tree(obj), compress, workspace=False, version=version)


def write_rdata(
    path: File, mapping: Mapping[str, Any], *, compress: str | None = "gzip", version: int = 3
) -> None:
    """Write named objects for R's ``load``. The options are those of `write_rds`."""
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
