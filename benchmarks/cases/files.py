"""Files, rpy2 and cold starts."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import fdabridge as fb
from benchmarks.harness import Case, Peer, installed, r_peer, relative_difference
from benchmarks.inputs import sine_curves


def python(*arguments):
    return partial(
        subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )


def rds_cases(folder):
    import rdata

    path = folder / "a.rds"
    for name, obj, target, differ in [
        ("a 200 MB matrix", np.random.default_rng(0).random((5000, 5000)), 2, relative_difference),
        (
            "200,000 names",
            [f"curve{number}" for number in range(200_000)],
            20,
            lambda a, b: float((a != b).any()),
        ),
    ]:
        fb.write_rds(path, obj, compress=None)
        peers = [
            Peer("rdata", partial(rdata.read_rds, path), differ, target=target),
            r_peer("R", "readRDS(path)", differ, inputs={"path": str(path)}, packages=[]),
        ]
        yield Case(
            f"Read {name} (.rds)", partial(fb.read_rds, path), peers, 2 * path.stat().st_size
        )
    data = fb.FunctionalData(*sine_curves(10_000, 365))
    inputs = {"x": data, "path": str(folder / "r.rds")}
    peer = r_peer("R", "saveRDS(x, path)", inputs=inputs, packages=[])
    yield Case("Write 10,000 × 365 (.rds, gzip)", partial(fb.write_rds, path, data), [peer])
    if installed("R:base"):
        for sample in (data[:35], data):
            yield Case(
                f"To R and back by rpy2, {len(sample):,} × 365",
                lambda x=sample: fb.r.from_r(fb.r.to_r(x)),
            )


def table_cases(folder):
    path, inputs = folder / "a.csv", {"path": str(folder / "a.csv"), "other": str(folder / "b.csv")}
    for count in (100, 10_000):
        data, size = (
            fb.FunctionalData(*sine_curves(count, 365), [f"c{i}" for i in range(count)]),
            f"{count:,} × 365",
        )
        peer = r_peer("R", "write.csv(x$data, other)", inputs=inputs | {"x": data}, packages=[])
        fb.write_csv(path, data)
        yield Case(f"Write {size} (CSV)", partial(fb.write_csv, path, data), [peer])
        peers = [
            r_peer("R", "read.csv(path)", inputs=inputs, packages=[]),
            Peer("bare pandas", partial(pd.read_csv, path), target=0.5),
        ]
        yield Case(f"Read {size} (CSV)", partial(fb.read_csv, path), peers)
        fb.write_csv(path, data, "long")
        bare = Peer("bare pandas", partial(pd.read_csv, path), target=0.5)
        yield Case(f"Read {size} (long CSV)", partial(fb.read_csv, path), [bare])
        long = fb.to_pandas(data, "long")
        pivot = Peer(
            "DataFrame.pivot",
            partial(long.pivot, index="curve", columns="point", values="value"),
            relative_difference,
            tolerance=np.inf,
        )
        yield Case(f"From a long DataFrame, {size}", partial(fb.from_pandas, long), [pivot])


def start_cases(folder):
    numpy = Peer("import numpy", python("-c", "import numpy"), target=1 / 1.3)
    yield Case("import fdabridge", python("-c", "import fdabridge"), [numpy])
    source = folder / "growth.rds"
    fb.write_rds(source, fb.datasets.load_growth().height)
    yield Case("fdabridge --help", python("-m", "fdabridge", "--help"))
    for line in (["inspect"], ["convert", folder / "growth.csv"], ["fpca", "-o", folder]):
        yield Case(
            f"fdabridge {line[0]}, 93 × 31", python("-m", "fdabridge", line[0], source, *line[1:])
        )


def cases():
    with tempfile.TemporaryDirectory() as folder:
        for group in (rds_cases, table_cases, start_cases):
            yield from group(Path(folder))
