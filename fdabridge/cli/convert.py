"""``fdabridge convert``: between ``.rds``, ``.RData`` and CSV."""

import re
from argparse import Namespace
from typing import Any

import numpy as np

import fdabridge as fb
from fdabridge.cli.sources import (
    as_curves,
    entries,
    is_table,
    keep_input,
    load,
    select,
    table_options,
)
from fdabridge.r.files import read_tree


def run(options: Namespace) -> int:
    """Convert one object or, between R's formats, a whole file."""
    output, suffix = options.output, options.output.suffix.lower()
    if not (is_table(output) or suffix in (".rds", ".rdata", ".rda")):
        raise ValueError(f"The output must end in .rds, .RData, .rda or .csv, unlike {output}.")
    keep_input(options, output)
    as_table = options.layout or any(table_options(options).values())
    name = options.name
    obj: Any
    if is_table(options.file) or is_table(output) or as_table or options.at:
        obj = load(options)
        if as_table or options.at or options.to:
            obj = as_curves(obj, options)
        if options.at:
            if not isinstance(obj, fb.FunctionalData):
                raise ValueError(
                    "--at needs whole curves, and these subjects have their own times."
                )
            obj = obj.to(options.at)
    else:
        # R's own values pass through untouched.
        obj, workspace = read_tree(options.file)
        variables = dict(entries(obj, 1)) if workspace else {}
        if name is None and workspace and suffix != ".rds":
            fb.write_rdata(output, variables)
            return _report(output, f"{len(variables)} objects")
        if name is None and len(variables) == 1:
            [obj] = variables.values()
        elif workspace or name in dict(entries(obj, 4)) or suffix == ".rds":
            name, obj = select(obj, workspace, name) if name or workspace else (None, obj)
    if is_table(output):
        fb.write_csv(output, _tabular(obj), options.to, sep="\t" if suffix == ".tsv" else ",")
    elif suffix == ".rds":
        fb.write_rds(output, obj)
    else:
        variable = re.sub(r"[^\w.]", "_", (name or options.file.stem).rpartition("$")[2])
        fb.write_rdata(output, {variable: obj})
    return _report(
        output,
        f"a table of shape {obj.shape}"
        if hasattr(obj, "iloc") or isinstance(obj, np.ndarray)
        else repr(obj),
    )


def _tabular(obj: Any) -> Any:
    import pandas as pd

    if isinstance(obj, fb.FunctionalData | fb.IrregularData | fb.Decomposition | pd.DataFrame):
        return obj
    if isinstance(obj, pd.Series) or (isinstance(obj, np.ndarray) and obj.ndim <= 2):
        table = pd.DataFrame(obj)
        return table.set_axis([f"V{at + 1}" for at in range(table.shape[1])], axis=1)
    raise ValueError(f"A CSV file holds curves, scores or a table, not {obj!r:.80}. Use --name.")


def _report(output: Any, what: str) -> int:
    print(f"Wrote {output}: {what}")
    return 0
