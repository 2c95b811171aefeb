"""Writes that either replace a file whole or leave it as it was."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a new, empty file beside ``path``, which takes its place if the block succeeds.

    The temporary name ends in the same suffixes, for writers that choose a format by them. A
    symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    target = Path(path).resolve()
    if target.exists():
        if not target.is_file():
            raise ValueError(f"{path} is a folder or a device: give the name of a file to write")
        # A rename would replace a file that its owner has made read-only.
        target.open("ab").close()
    temporary = target.with_name(f".{secrets.token_hex(6)}-{Path(path).name[-48:]}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("ab") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
