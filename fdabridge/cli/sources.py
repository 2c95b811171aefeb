"""From a command's file and options to curves."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fdabridge as fb
from fdabridge.cli.options import TABLE_OPTIONS, TEXT_OPTIONS, point_list
from fdabridge.cli.paths import Entry, children, find, holdings, walk
from fdabridge.data.results import held_curves
from fdabridge.interop.advice import Remedy, UnclearTable
from fdabridge.r.files import read_tree
from fdabridge.r.mapping import from_tree
from fdabridge.r.tree import Vector, describe, named_list

TEXT = (".csv", ".tsv", ".txt", ".dat")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
TABLES = (*TEXT, *WORKBOOKS, ".parquet", ".pq")
Sample = fb.FunctionalData | fb.IrregularData | fb.CombinedData


class Study(NamedTuple):
    """Curves, with the subject and the visit of each if there are several to a subject."""

    data: Any
    groups: Any = None
    visits: Any = None


def is_table(path: Path) -> bool:
    """Tell a table from an R file by its ending."""
    return path.suffix.lower() in TABLES


def table_options(options: Namespace) -> dict[str, Any]:
    """Return what the user has said about a table. Subjects and visits are part of a curve's id."""
    given = {name: getattr(options, name) for name in TABLE_OPTIONS}
    if options.points is not None:
        given["points"] = point_list(options.points)
    levels = [getattr(options, name, None) for name in ("groups", "visits")]
    given["id"] = list(dict.fromkeys(filter(None, [*levels, *(options.id or ())]))) or None
    return given


def read_study(options: Namespace) -> Study:
    """Return the curves that a command is to work on."""
    groups, visits = getattr(options, "groups", None), getattr(options, "visits", None)
    if visits and not groups:
        raise ValueError("--visits needs --groups, which says whose each curve is.")
    if is_table(options.file):
        return _by_labels(_read_table(options), groups, visits)
    root = Entry("", read_tree(options.file)[0])
    entries = chosen_entries(root, options)
    if len(entries) == 1 and entries[0].is_frame and not entries[0].is_object:
        return _by_labels(as_curves(entries[0], root, options), groups, visits)
    samples = {entry.path.rpartition("$")[2]: as_curves(entry, root, options) for entry in entries}
    if len(samples) < len(entries):
        samples = {entry.path: as_curves(entry, root, options) for entry in entries}
    data = fb.combine(samples) if len(samples) > 1 else next(iter(samples.values()))
    levels = [path and _ids(_value(root, path, options)) for path in (groups, visits)]
    return Study(data, *levels)


def without_infinities(data: Any, options: Namespace) -> Any:
    """Return curves in which infinite values are gaps, if the user has agreed to that."""
    if not (isinstance(data, fb.FunctionalData) and (infinite := np.isinf(data.coefs)).any()):
        return data
    if not options.drop_infinite:
        remedy = Remedy({"drop_infinite": True}, "they become gaps")
        raise UnclearTable(f"{infinite.sum()} of the values are infinite.", remedies=[remedy])
    return data.with_coefs(np.where(infinite, np.nan, data.coefs))


def _by_labels(data: Any, groups: str | None, visits: str | None) -> Study:
    if not groups:
        return Study(data)
    ids = [label if isinstance(label, tuple) else (label,) for label in data.labels]
    return Study(data, [one[0] for one in ids], [one[1] for one in ids] if visits else None)


def _ids(values: Any) -> Any:
    from fdabridge.interop.wide import whole_if_possible

    return whole_if_possible(np.asarray(values))


def _value(root: Entry, path: str, options: Namespace) -> Any:
    return from_tree(find(root, path, options.file.stem).value)


def _read_table(options: Namespace) -> Any:
    given = table_options(options)
    if options.points is not None and given["points"] is None:
        raise ValueError(f"--points takes 1,2,5 or START:END:COUNT, not {options.points!r}.")
    if options.file.suffix.lower() in TEXT:
        text = {name: getattr(options, name) for name in TEXT_OPTIONS}
        return fb.read_csv(options.file, **text, **given)
    return fb.from_pandas(read_frame(options), **given)


def read_frame(options: Namespace) -> Any:
    """Return the table in a Parquet file, or on a sheet of a workbook."""
    import pandas as pd

    workbook, options.file = options.file.suffix.lower() in WORKBOOKS, options.file.expanduser()
    try:
        if not workbook:
            return pd.read_parquet(options.file)
        # pandas would rename a repeated header, and so turn the point 1 into 1.1.
        sheets = pd.read_excel(options.file, None, header=None, keep_default_na=False, na_values="")
    except ImportError as error:
        raise ImportError(f"pip install 'fdabridge[tables]' to read this file: {error}") from None
    except (OSError, MemoryError):
        raise
    # These readers raise errors of every kind.
    except Exception as error:
        raise ValueError(f"Cannot read {options.file}: {error}") from None
    names = options.name or [name for name, sheet in sheets.items() if sheet.size]
    if len(names) != 1 or names[0] not in sheets:
        raise ValueError(f"Choose one sheet with --name. The file holds: {', '.join(sheets)}.")
    return _below_header(sheets[names[0]], options.header is not False)


def _below_header(sheet: Any, named: bool) -> Any:
    """Return a sheet's table, without a title above it or empty rows and columns around it."""
    sheet = sheet.dropna(how="all").dropna(axis=1, how="all")
    sheet = sheet[(sheet.notna().sum(axis=1) > 1).cummax()]
    names = [f"V{at + 1}" for at in range(sheet.shape[1])]
    if named and len(sheet):
        names, sheet = ["" if name != name else name for name in sheet.iloc[0]], sheet[1:]
    return sheet.set_axis(names, axis=1).reset_index(drop=True).infer_objects()


def holds_curves(entry: Entry) -> bool:
    """Tell whether an R object is curves by its class."""
    try:
        return (entry.is_object or _is_ly(entry)) and isinstance(unwrapped(entry), Sample)
    except ValueError:
        return False


def _is_ly(entry: Entry) -> bool:
    return bool(entry.parent) and entry.path.rpartition("$")[2] == "Ly"


def unwrapped(entry: Entry) -> Any:
    """Return an entry's object, or the curves that it stands for. ``Ly`` is read with ``Lt``."""
    value, holder = entry.value, entry.parent and entry.parent.value
    if _is_ly(entry) and isinstance(holder, Vector) and holder.get("Lt"):
        value = named_list({name: holder.get(name) for name in ("Ly", "Lt", "Lid")})
    return held_curves(from_tree(value))


def may_hold_curves(entry: Entry) -> bool:
    """Tell whether an R object is a matrix, or a data frame of plain columns."""
    if entry.is_frame:
        return not any(one.is_array or one.is_object for one in children(entry))
    return entry.is_array


def chosen_entries(root: Entry, options: Namespace) -> list[Entry]:
    """Return the objects that were named or else the only curves, matrix or table in the file."""
    starts = [find(root, name, options.file.stem) for name in options.name or ()] or [root]
    return [_only_curves(start, root) for start in starts]


def _only_curves(start: Entry, root: Entry) -> Entry:
    if holds_curves(start) or may_hold_curves(start):
        return start
    below = [] if start.is_object else list(walk(start))
    found = list(filter(holds_curves, below)) or list(filter(may_hold_curves, below))
    if len(found) > 1:
        raise ValueError(f"Choose an object with --name. {holdings(found, root)}")
    lone = children(start) if start is root and not start.is_object else []
    return found[0] if found else lone[0] if len(lone) == 1 else start


def as_curves(entry: Entry, root: Entry, options: Namespace) -> Any:
    """Return the curves of an R object, a matrix or a data frame."""
    given = table_options(options)
    if options.points is not None and given["points"] is None:
        given["points"] = np.asarray(_value(root, options.points, options)).ravel()
    if entry.is_array:
        from fdabridge.cli.matrices import read_matrix

        return read_matrix(entry, given | {"id": None})
    obj = unwrapped(entry)
    if hasattr(obj, "iloc") and entry.is_frame:
        return fb.from_pandas(obj, **given)
    if isinstance(obj, Sample):
        if given["points"] is None:
            return obj
        if not isinstance(getattr(obj, "space", None), fb.Grid) or obj.reordered:  # type: ignore[union-attr]
            raise ValueError(f"--points is for values in the order of a grid, unlike {obj!r}.")
        return obj.with_coefs(obj.coefs, given["points"])  # type: ignore[union-attr]
    inside = [one for one in children(entry) if holds_curves(one)]
    step = "fdabridge inspect lists the curves, matrices and tables of a file."
    if isinstance(obj, fb.Decomposition):
        step = "It is a fit: fdabridge apply scores curves on it."
    if inside:
        step += f" For curves inside it, give --name '{inside[0].path}'."
    what = f"{entry.path or options.file} is an R {describe(entry.value)}"
    raise ValueError(f"This needs curves, but {what}. {step}")


def keep_input(options: Namespace, *outputs: Path) -> None:
    """Refuse to write over a file that is being read."""
    for output in filter(Path.exists, outputs):
        if any(map(output.samefile, [options.file, getattr(options, "fit", options.file)])):
            raise ValueError(f"{output} is the input, and would be lost. Choose another output.")
