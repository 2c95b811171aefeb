"""SparseFPCA beside fdapace: python -m benchmarks.sparse_accuracy [medfly25.RData]"""

import json
import sys
from pathlib import Path

import numpy as np

import fdabridge as fb
from tests.latent.designs import DESIGNS, thinned_medflies
from fdabridge.comparison.measures import table

REFERENCE = Path(__file__).parents[1] / "r_reference" / "sparse"
FDAPACE = json.loads((REFERENCE / "fdapace.json").read_text())


def figures(data, count, grid, truth):
    """Return the mean squared error, and the coverage of pointwise and simultaneous bands."""
    pca = fb.SparseFPCA(count).fit(data)
    each, whole = (
        (lower < truth) & (truth < upper)
        for lower, upper in (pca.bands(data, grid, simultaneous=flag) for flag in (False, True))
    )
    return np.mean((pca.trajectories()(grid) - truth) ** 2), each.mean(), whole.all(axis=1).mean()


def standard_figures():
    with np.load(REFERENCE / "sparse_simulation.npz") as made:
        runs = []
        for seed in range(10):
            columns = (made[f"{name}_{seed}"] for name in ("ids", "points", "values"))
            data = fb.IrregularData(*columns, domain=(0, 10))
            runs.append(figures(data, 2, made["grid"], made[f"truth_{seed}"]))
    return np.mean(runs, axis=0)


def _same_sample(values, row):
    if not np.isclose(values.sum(), row["sum"], rtol=1e-10):
        raise RuntimeError("NumPy's random numbers have changed: record fdapace's errors again.")


def design_figures(name):
    """Return the limit, our error, that of fdapace's better bandwidth rule, and our coverage."""
    design, runs = DESIGNS[name], []
    for row in FDAPACE[name]:
        sample = design.sample(row["seed"])
        _same_sample(sample.values, row)
        data = fb.IrregularData(sample.ids, sample.points, sample.values)
        error, coverage, _ = figures(data, len(design.shapes), sample.grid, sample.curves())
        runs.append([sample.limit(), error, row["default"], row["GCV"], coverage])
    limit, error, default, by_gcv, coverage = np.mean(runs, axis=0)
    return limit, error, min(default, by_gcv), coverage


def medfly_errors(path, seeds=None):
    """Return our error and fdapace's on the held-out days, for each thinning."""
    frame, days, errors = fb.read_rdata(path)["medfly25"], np.arange(1, 26), []
    for row in FDAPACE["medfly25"][:seeds]:
        eggs, kept = thinned_medflies(frame, row["seed"])
        _same_sample(eggs[kept], row)
        pca = fb.SparseFPCA().fit(fb.FunctionalData(np.where(kept, eggs, np.nan), days))
        errors.append([np.mean((pca.trajectories()(days) - eggs)[~kept] ** 2), row["default"]])
    return np.array(errors)


if __name__ == "__main__":
    print(
        "Standard: error {:.4f}, coverage {:.1%} pointwise, {:.1%} simultaneous".format(
            *standard_figures()
        )
    )
    rows = []
    for name, design in DESIGNS.items():
        limit, ours, theirs, coverage = design_figures(name)
        errors = [f"{error:.3g}" for error in (limit, ours, theirs)]
        rows.append(
            [design.about, *errors, f"{(ours - limit) / (theirs - limit):.2f}", f"{coverage:.1%}"]
        )
    print(table(["design", "limit", "ours", "fdapace", "share of its excess", "coverage"], rows))
    for path in sys.argv[1:]:
        errors = medfly_errors(path)
        print("medfly25, ours and fdapace:", errors.round(1).tolist(), errors.mean(axis=0).round(1))
