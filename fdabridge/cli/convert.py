"""``fdabridge convert``: from R files and tables to ``.rds``, ``.RData`` and CSV."""

import re
from argparse import Namespace
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.options import TABLE_OPTIONS
from fdabridge.cli.paths import Entry, children, find
from fdabridge.cli.results import evaluated
from fdabridge.cli.sources import (
    TEXT,
    Sample,
    chosen_entries,
    is_table,
    keep_input,
    read_study,
    unwrapped,
)
from fdabridge.r.files import read_tree
from fdabridge.r.tree import describe


def run(options: Namespace) -> int:
    """Convert one object or, between R's formats, a whole file."""
    output, suffix = options.output, options.output.suffix.lower()
    if suffix not in (*TEXT, ".rds", ".rdata", ".rda"):
        raise ValueError(f"The output must end in .rds, .RData, .rda or .csv, unlike {output}.")
    keep_input(options, output)
    names = options.name or []
    obj: Any
    described = any(getattr(options, name) for name in (*TABLE_OPTIONS, "at", "to"))
    if is_table(options.file) or described or len(names) > 1:
        obj = read_study(options).data
        if options.at and not isinstance(obj, fb.FunctionalData):
            raise ValueError("--at needs whole curves, and these subjects have their own times.")
        obj = evaluated(obj, options.at) if options.at else obj
    else:
        # R's own values pass through untouched.
        tree, workspace = read_tree(options.file)
        entry = root = Entry("", tree)
        if workspace and not names and suffix in (".rdata", ".rda"):
            variables = dict(zip(tree.names or (), tree.values, strict=True))  # type: ignore[union-attr]
            fb.write_rdata(output, variables)
            return _report(output, f"{len(variables)} objects")
        if names:
            entry = find(root, names[0], options.file.stem)
        elif workspace and len(children(root)) == 1 and suffix not in TEXT:
            [entry] = children(root)
        elif workspace or suffix in TEXT:
            [entry] = chosen_entries(root, options)
        obj, names = _tabular(entry) if suffix in TEXT else entry.value, [entry.path]
    if suffix in TEXT:
        fb.write_csv(output, obj, options.to, sep="\t" if suffix == ".tsv" else ",")
    elif suffix == ".rds":
        fb.write_rds(output, obj)
    else:
        name = (len(names) == 1 and names[0]) or options.file.stem
        fb.write_rdata(output, {re.sub(r"[^\w.]", "_", name.rpartition("$")[2]): obj})
    return _report(output, f"a table of shape {obj.shape}" if hasattr(obj, "iloc") else repr(obj))


def _tabular(entry: Entry) -> Any:
    import pandas as pd

    obj = unwrapped(entry)
    if isinstance(obj, Sample | fb.Decomposition | pd.DataFrame):
        return obj
    if isinstance(obj, pd.Series) or (isinstance(obj, np.ndarray) and obj.ndim <= 2):
        table = pd.DataFrame(obj)
        return table.set_axis([f"V{at + 1}" for at in range(table.shape[1])], axis=1)
    raise ValueError(
        f"A CSV file holds curves, scores or a table, not an R {describe(entry.value)}. Use --name."
    )


def _report(output: Any, what: str) -> int:
    print(f"Wrote {output}: {what}")
    return 0
