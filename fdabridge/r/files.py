"""``.rds`` and ``.RData`` files, read and written with no R."""

import os
import sys
import zlib
from collections.abc import Mapping
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

from fdabridge._utils.atomic import atomic_path
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.serialize import Limits, RFileError, dump, load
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
    module = import_module(COMPRESSIONS[compress].module)
    if compress == "gzip":
        # Doubles shrink no further at higher levels. With no name or time, files are repeatable.
        return module.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
    return module.open(file, "wb")
