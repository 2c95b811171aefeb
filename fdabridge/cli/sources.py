"""From a command's file and options to an object."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.r.files import read_tree
from fdabridge.r.mapping import READERS, from_tree
from fdabridge.r.tree import Value, Vector, describe

TABLES = (".csv", ".tsv", ".txt")
_CURVES = {"fd", "fdata", "mfdata", "fdSmooth", "fdabridge.irregular"}
_HINTS = ("id", "time", "value", "points", "ignore", "date_format")


def is_table(path: Path) -> bool:
    """Tell a CSV file from an R file by its ending."""
    return path.suffix.lower() in TABLES


def entries(value: Value, depth: int, path: str = "") -> Iterator[tuple[str, Value]]:
    """Yield what a plain list holds, with R's paths, down to a depth."""
    if not (isinstance(value, Vector) and value.kind == "list" and depth > 0):
        return
    if set(value.classes) & {*READERS, "data.frame"}:
        return
    for position, item in enumerate(value.values, 1):
        name = value.names and value.names[position - 1]
        own = f"{path}${name}".removeprefix("$") if name else f"{path}[[{position}]]"
        yield own, item
        yield from entries(item, depth - 1, own)


def _holds_curves(value: Value) -> bool:
    return value is not None and bool(_CURVES.intersection(value.classes))


def select(tree: Value, workspace: bool, name: str | None) -> tuple[str | None, Value]:
    """Return the object of that name or, with none, the only curves or the only object."""
    found = dict(entries(tree, 4))
    if name is None and not (workspace or any(map(_holds_curves, found.values()))):
        return None, tree
    curves = [path for path, value in found.items() if _holds_curves(value)]
    if name is None:
        matches = curves or list(dict(entries(tree, 1)))
    else:
        matches = [name] if name in found else [path for path in found if path.endswith(f"${name}")]
    if len(matches) == 1:
        return matches[0], found[matches[0]]
    choices = matches or curves or list(found)
    problem = (
        f"There is no object {name!r}" if name and not matches else "Choose an object with --name"
    )
    shown = ", ".join(choices[:12]) + ", ..." * (len(choices) > 12)
    raise ValueError(f"{problem}. The file holds: {shown or describe(tree)}.")


def table_options(options: Namespace) -> dict[str, Any]:
    """Return what the user has said about a table."""
    return {name: getattr(options, name) for name in _HINTS}


def load(options: Namespace) -> Any:
    """Return the chosen object of an R file, or the curves of a CSV file."""
    if is_table(options.file):
        reading = {
            name: getattr(options, name) for name in ("sep", "decimal", "encoding", "header")
        }
        return fb.read_csv(options.file, options.layout, **reading, **table_options(options))
    obj = from_tree(select(*read_tree(options.file), options.name)[1])
    return obj.data if isinstance(obj, fb.SmoothResult) else obj


def as_curves(obj: Any, options: Namespace) -> Any:
    """Return curves, from an R matrix, data frame, or fdapace's lists too."""
    if isinstance(obj, fb.FunctionalData | fb.IrregularData):
        return obj
    if isinstance(obj, dict) and {"Ly", "Lt"} <= obj.keys():
        return fb.IrregularData.from_lists(obj["Ly"], obj["Lt"])
    if isinstance(obj, np.ndarray) and obj.ndim == 2:
        if options.layout not in ("rows", "columns"):
            raise ValueError(
                "This is a bare matrix: say where its curves are with --layout rows or columns."
            )
        rows = obj if options.layout == "rows" else obj.T
        return fb.FunctionalData(rows, options.points or np.arange(1, rows.shape[1] + 1))
    if not hasattr(obj, "columns"):
        raise ValueError(
            f"This needs curves, but the object is {obj!r:.80}. See fdabridge inspect."
        )
    return fb.from_pandas(obj, options.layout, **table_options(options))


def keep_input(options: Namespace, *outputs: Path) -> None:
    """Refuse to write over the file that is being read."""
    for output in outputs:
        if output.exists() and output.samefile(options.file):
            raise ValueError(f"{output} is the input, and would be lost. Choose another output.")
