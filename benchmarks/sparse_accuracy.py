"""The accuracy of the latent-curve model: python -m benchmarks.sparse_accuracy [DATA_FOLDER]

The folder holds ``cohorts/`` and ``medfly25.RData``, which the project may not ship.
"""

import sys
from pathlib import Path

import numpy as np

from fdabridge.comparison.measures import table
from tests.latent import accuracy
from tests.latent.battery import DEVELOPMENT, SET_ASIDE
from tests.latent.designs import DESIGNS

SEEDS = range(3)


def simulations():
    error, pointwise, simultaneous = accuracy.standard_figures()
    print(f"Standard: {error:.4f}, coverage {pointwise:.1%}, simultaneous {simultaneous:.1%}")
    for gaps in (False, True):
        print(f"Noisy, gaps {gaps}: {np.mean([accuracy.noisy_error(s, gaps) for s in SEEDS]):.4f}")
    print(f"Markers: {np.mean([accuracy.markers_error(seed) for seed in SEEDS]):.4f}")
    print(f"Two levels: {np.mean([accuracy.multilevel_error(seed) for seed in SEEDS]):.4f}")
    rows = []
    for name, design in DESIGNS.items():
        *errors, coverage = accuracy.design_figures(name)
        rows.append([design.about, *(f"{error:.3g}" for error in errors), f"{coverage:.1%}"])
    print(table(["design", "limit", "ours", "fdapace", "coverage"], rows))


def battery():
    for half in (DEVELOPMENT, SET_ASIDE):
        rows = []
        for name, study in half.items():
            outcomes = [study.run(seed) for seed in SEEDS]
            found, coverage = np.min([(one.found, one.coverage) for one in outcomes], axis=0)
            converged = all(one.converged for one in outcomes)
            rows.append([name, f"{found:.1%}", f"{coverage:.1%}", str(converged)])
        print(table(["design", "least found", "least coverage", "converged"], rows))


def real_data(folder):
    for name, best in accuracy.BEST_PEER.items():
        error, covered, last = accuracy.cohort_figures(folder / "cohorts" / f"{name}.csv")
        print(f"{name}: {error:.4g} (best peer {best}), coverage {covered:.1%}, last {last:.1%}")
    for whole in (False, True):
        rows = accuracy.marker_errors(folder / "cohorts" / "pbcseq.csv", whole)
        print("pbcseq, whole subjects" if whole else "pbcseq, single values")
        rows = [[name, *(f"{x:.3f}" for x in row)] for name, row in rows.items()]
        print(table(["marker", "jointly", "alone", "coverage"], rows))
    errors = accuracy.medfly_errors(folder / "medfly25.RData")
    print("medfly25, ours and fdapace:", errors.mean(axis=0).round(1))


if __name__ == "__main__":
    for path in sys.argv[1:]:
        real_data(Path(path))
    simulations()
    battery()
