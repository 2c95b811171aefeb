"""How well the latent-curve model predicts, on simulations and on real cohorts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import fdabridge as fb
from tests import simulations
from tests.latent.designs import DESIGNS, thinned_medflies

REFERENCE = Path(__file__).parents[2] / "r_reference" / "sparse"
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


#: The least held-out error of fdabridge 0.1.0, fdapace 0.6.0 and refund's fpca.sc on each cohort.
BEST_PEER = {"cd4": 255, "bilirubin": 3.26, "chicks": 5.35, "theophylline": 1.18, "medfly": 16.2}


def cohort_figures(path):
    """Return the held-out root mean squared error, and the coverage at all and at last visits."""
    table, errors, covered, last = pd.read_csv(path), [], [], []
    domain = table.time.min(), table.time.max()
    for split in range(3):
        role = table[f"held_out_{split}"]
        train, test = table[role == 0], table[role > 0]
        data = fb.IrregularData(train.id, train.time, train.value, domain=domain)
        lower, upper = fb.SparseFPCA().fit(data).bands(data, test.time, ids=test.id, noise=True)
        errors += list((lower + upper) / 2 - test.value)
        covered += list((lower <= test.value) & (test.value <= upper))
        last += list(role[role > 0] == 2)
    return np.sqrt(np.mean(np.square(errors))), np.mean(covered), np.mean(np.array(covered)[last])


def marker_errors(path, whole_subjects):
    """Return each marker's held-out error on the log scale, fitted jointly and alone, and coverage.

    A fifth of each marker's values are held out: at random, or all those of some subjects.
    """
    table, rng = pd.read_csv(path), np.random.default_rng(0)
    names, domain = table.columns[2:], (0, table.day.max())
    logs = np.log(table[names])
    draws = rng.random((table.id.max() + 1 if whole_subjects else len(table), len(names)))
    hidden = (draws[table.id] if whole_subjects else draws) < 0.2
    train = logs.mask(hidden)
    data = fb.combine(
        {v: fb.IrregularData(table.id, table.day, train[v], domain=domain) for v in names}
    )
    joint, rows = fb.SparseFPCA().fit(data), {}
    for name, held in zip(names, hidden.T, strict=True):
        test, own = table[held & logs[name].notna()], data.variable(name)
        truth = np.log(test[name].to_numpy())
        lower, upper = joint.bands(data, test.day, ids=test.id, variable=name, noise=True)
        alone = fb.SparseFPCA().fit(own).predict(own, test.day, ids=test.id)
        errors = [np.sqrt(np.mean((one - truth) ** 2)) for one in ((lower + upper) / 2, alone)]
        rows[name] = (*errors, np.mean((lower <= truth) & (truth <= upper)))
    return rows


def marker_data(sample):
    """Return a sample of `simulations.markers` as combined variables."""
    columns = sample.ids, sample.times, sample.values
    return fb.combine(
        {
            name: fb.IrregularData(*(one[sample.variables == v] for one in columns), domain=(0, 1))
            for v, name in enumerate("abc")
        }
    )


def noisy_error(seed, gaps):
    sample = simulations.noisy(gaps=gaps, seed=seed)
    fit = fb.SparseFPCA().fit(fb.FunctionalData(sample.values, sample.points))
    return np.mean((fit.trajectories()(sample.points) - sample.truth) ** 2)


def markers_error(seed):
    sample = simulations.markers(seed=seed)
    curves = fb.SparseFPCA().fit(marker_data(sample)).trajectories()(sample.grid)
    return np.mean((curves.transpose(0, 2, 1) - sample.truth) ** 2)


def multilevel_error(seed):
    sample = simulations.multilevel(seed=seed)
    data = fb.FunctionalData(sample.values, sample.points)
    curves = fb.MultilevelFPCA().fit(data, groups=sample.groups).trajectories(level="subject")
    return np.mean((curves(sample.points) - sample.subjects) ** 2)
