"""How well each criterion recovers components on a mesh: python -m benchmarks.mesh_accuracy"""

import numpy as np

from fdabridge.comparison.measures import table
from tests.surfaces import designs, recovery

#: Subjects, and noise as a share of the signal.
STUDIES = [(12, 0.1), (18, 0.8), (35, 0.02), (50, 0.4), (150, 1.0)]
CRITERIA = ["auto", "kfold", "gcv"]
SEEDS = range(100, 105)


def worst_figures(mesh, forward, truth):
    """Return each criterion's worst error over the best one's, and the default's eigenvalues."""
    found = np.array(
        [
            [
                [recovery(mesh, forward, truth, *study, seed, criterion=name) for seed in SEEDS]
                for name in CRITERIA
            ]
            for study in STUDIES
        ]
    )
    errors, eigenvalues = np.moveaxis(found.mean(axis=2), -1, 0)
    ratios = (errors / errors.min(axis=1, keepdims=True)).max(axis=0)
    default = eigenvalues[:, 0]
    return [*(f"{ratio:.2f}" for ratio in ratios), f"{default.min():.2f} to {default.max():.2f}"]


if __name__ == "__main__":
    rows = [[name, *worst_figures(*design)] for name, *design in designs()]
    print(table(["Design", *CRITERIA, "First eigenvalue"], rows))
