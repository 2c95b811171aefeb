"""``fdabridge inspect``: what is in a file, and the commands that would analyse it."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

from fdabridge.cli.fits import is_fit
from fdabridge.cli.options import TABLE_OPTIONS, TEXT_OPTIONS
from fdabridge.cli.paths import Entry, children, find
from fdabridge.cli.sources import (
    TEXT,
    as_curves,
    holds_curves,
    is_table,
    may_hold_curves,
    read_frame,
    read_study,
    unwrapped,
)
from fdabridge.cli.wording import command, in_our_words, printable, remedies
from fdabridge.interop.advice import UnclearTable, describe_sample, with_advice
from fdabridge.r.files import read_tree
from fdabridge.r.mapping import from_tree
from fdabridge.r.tree import Vector, describe

#: Without --all, so many elements of a named list are shown, and of an unnamed one.
MOST_NAMED, MOST_UNNAMED = 12, 3
_PATH_WIDTH = 32


def run(options: Namespace) -> int:
    """Print a line for each object, and below curves the command that analyses them."""
    lines = _table(options) if is_table(options.file) else _r_file(options)
    for line in lines:
        print(printable(line))
    return 0


def _names(names: list[Any]) -> str:
    return ", ".join(map(str, names[:8])) + f", ... ({len(names)} in all)" * (len(names) > 8)


def _commands(read: Callable[[], Any], options: Namespace, name: str | None) -> list[str]:
    """Return the commands that analyse something, or raise if none does."""
    given = {key: getattr(options, key) for key in (*TABLE_OPTIONS, *TEXT_OPTIONS)}
    given["encoding"] = None if options.encoding == "utf-8-sig" else options.encoding
    start = command(["fpca", options.file], name=name or None, **given)
    try:
        return [f"{start}  # {describe_sample(read())}"]
    except UnclearTable as error:
        return [start + line.removeprefix("fdabridge") for line in remedies(error, [], options)]


def _table(options: Namespace) -> Iterator[str]:
    if options.file.suffix.lower() in TEXT:
        from fdabridge.interop.csv_reading import parse

        given = {name: getattr(options, name) for name in (*TEXT_OPTIONS, "skip")}
        given["header"], path = options.header is not False, options.file.expanduser()
        frame = with_advice(lambda chosen: parse(path, **chosen), given, "").frame
    else:
        frame = read_frame(options)
    yield f"{options.file}: a table of {len(frame)} rows, with the columns {_names(list(frame))}"
    name = options.name and options.name[0]
    try:
        yield from (
            f"  {one}" for one in _commands(lambda: read_study(options).data, options, name)
        )
    except ValueError as error:
        yield f"  It cannot be read as curves. {in_our_words(error)}"


def _r_file(options: Namespace) -> Iterator[str]:
    tree, workspace = read_tree(options.file)
    root = Entry("", tree)
    starts = [find(root, name, options.file.stem) for name in options.name or ()]
    rows = [row for start in starts or [root] for row in _rows(start, options.depth, options.all)]
    width = min(_PATH_WIDTH, max(len(row.path) for row in rows if isinstance(row, Entry)))
    for row in rows:
        if isinstance(row, str):
            yield f"  {row}"
            continue
        if row is root:
            yield f"{options.file}: {'a workspace' if workspace else _about(root)}"
        else:
            yield f"  {row.path:<{width}}  {_about(row)}"
        yield from (f"      {line}" for line in _advice(row, root, options))


def _rows(entry: Entry, depth: int, everything: bool) -> Iterator[Entry | str]:
    yield entry
    below = children(entry) if depth else []
    if not everything and entry.is_frame:
        below = [one for one in below if one.is_array or one.is_object]
    elif not everything and entry.is_object:
        # Of a fit, only the curves are of use to a command.
        below = [] if holds_curves(entry) else list(filter(holds_curves, below))
    elif not everything and entry.path.rpartition("$")[2] in ("Ly", "Lt"):
        below = []
    most = MOST_UNNAMED if below and below[0].path.endswith("]]") else MOST_NAMED
    shown = below
    if not everything and len(below) > most + 1:
        first = sorted(below, key=lambda one: not one.is_object)[:most]
        shown = [one for one in below if any(one is kept for kept in first)]
    for child in shown:
        yield from _rows(child, depth - 1, everything)
    if len(shown) < len(below):
        yield f"... and {len(below) - len(shown)} more in {entry.path or 'the file'}: see --all"


def _about(entry: Entry) -> str:
    value = entry.value
    if entry.is_frame and isinstance(value, Vector) and value.values:
        count = getattr(value.values[0], "shape", "?")[0]
        return f"data.frame: {count} rows of {_names(value.names or [])}"
    if value is not None and entry.is_object:
        kind = value.classes[0]
        try:
            obj = from_tree(value)
        except ValueError as error:
            return f"{kind}: cannot be converted. {error}"
        if not isinstance(obj, dict | list):
            return f"{kind}: {' '.join(repr(obj).split()):.160}"
    return describe(value)


def _advice(entry: Entry, root: Entry, options: Namespace) -> list[str]:
    if holds_curves(entry):
        several = len(unwrapped(entry)) > 1
        return [command(["fpca", options.file], name=entry.path or None)] * several
    if is_fit(entry):
        return [command(["apply", options.file, "NEW_CURVES"], fit_name=entry.path or None)]
    if not may_hold_curves(entry):
        return []
    try:
        lines = _commands(lambda: as_curves(entry, root, options), options, entry.path)
    except ValueError:
        return []
    beside = children(entry.parent) if entry.parent and entry.is_frame else []
    # A data frame beside curves holds their covariates, as in fda.usc's ldata.
    most = 0 if any(one.is_object and holds_curves(one) for one in beside) else 2
    return lines if options.all else lines[:most]
