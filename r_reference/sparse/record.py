"""Record fdapace's errors in fdapace.json. Needs R with fdapace; a design takes about a minute.

From the project's root::

    python -m r_reference.sparse.record four noisy ...       # names of designs
    python -m r_reference.sparse.record path/to/medfly25.RData
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fdabridge as fb
from tests.latent.designs import DESIGNS, thinned_medflies

HERE = Path(__file__).parent
RECORD = HERE / "fdapace.json"
BANDWIDTHS = ("default", "GCV")


def fdapace(tables, bandwidths, components, grid_points):
    """Return fdapace's fitted curves for each (ids, times, values), and its version."""
    long = pd.concat(
        pd.DataFrame({"sample": number, "id": ids, "time": points, "value": values})
        for number, (ids, points, values) in enumerate(tables)
    )
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.csv"), Path(folder, "out.csv")
        long.to_csv(source, index=False)
        arguments = [HERE / "fdapace.R", source, target, bandwidths, components, grid_points]
        version = subprocess.check_output(["Rscript", *map(str, arguments)], text=True)
        return np.split(np.loadtxt(target, delimiter=","), len(tables)), version


def recorded(tables, errors, components, grid_points):
    """Return a row for each table, with what its function in `errors` makes of each fit."""
    # The sum tells a reader whether its random numbers are the ones used here.
    rows = [{"seed": seed, "sum": table[2].sum()} for seed, table in enumerate(tables)]
    for rule in BANDWIDTHS:
        fits, version = fdapace(tables, rule, components, grid_points)
        for row, error, fitted in zip(rows, errors, fits, strict=True):
            row |= {"version": version, rule: error(fitted)}
    return rows


def simulated(design):
    samples = [design.sample(seed) for seed in range(6)]
    tables = [(sample.ids, sample.points, sample.values) for sample in samples]
    errors = [sample.error for sample in samples]
    return recorded(tables, errors, len(design.shapes), len(samples[0].grid))


def medflies(path):
    frame = fb.read_rdata(path)["medfly25"]
    tables, errors = [], []
    for seed in range(8):
        eggs, kept = thinned_medflies(frame, seed)
        flies, days = np.nonzero(kept)
        tables.append((flies, days + 1, eggs[kept]))
        errors.append(lambda fitted, eggs=eggs, kept=kept: np.mean((fitted - eggs)[~kept] ** 2))
    return recorded(tables, errors, "FVE", eggs.shape[1])


if __name__ == "__main__":
    for name in sys.argv[1:]:
        rows = {name: simulated(DESIGNS[name])} if name in DESIGNS else {"medfly25": medflies(name)}
        record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
        RECORD.write_text(json.dumps(record | rows, indent=1) + "\n")
