"""Recovery of components through a forward operator: python -m benchmarks.mesh_accuracy"""

import numpy as np

import fdabridge as fb
from tests.surfaces import lead_field, sphere, study, subspace_error
from fdabridge.comparison.measures import table
from fdabridge.pca.mesh.laplace import Laplacian
from fdabridge.pca.mesh.smoothers import SensorSpectrum

NOISES = {"low (5 %)": 0.05, "medium (30 %)": 0.3, "high (100 %)": 1.0}


def errors(mesh, forward, noise, seed):
    """Return each method's error on one study. The two-step methods choose lambda by GCV."""
    rows, truth = study(mesh, forward, 100, noise, seed)
    inverse = SensorSpectrum(forward, Laplacian(mesh), zero_mean=True)
    lams = inverse.candidates()[::2]

    def fitted(**options):
        return fb.MeshFPCA(mesh, forward=forward, **options).fit(rows).components_.coefs

    def reconstructed(values):
        def gcv(lam):
            return (
                np.sum((values - inverse.fitted(values, lam)) ** 2)
                / (len(forward) - inverse.trace(lam)) ** 2
            )

        return inverse.functions(values, min(lams, key=gcv))

    directions = np.linalg.svd(rows, full_matrices=False)[2][:3]
    found = {
        "MeshFPCA": fitted(),
        "K-fold": fitted(criterion="kfold"),
        "zero_mean=False": fitted(zero_mean=False),
        "reconstruct, then PCA": fb.fpca(
            fb.FunctionalData(reconstructed(rows), mesh), 3
        ).components.coefs,
        "PCA, then reconstruct": np.vstack([reconstructed(one[None]) for one in directions]),
    }
    best = min(subspace_error(mesh, fitted(lam=lam), truth) for lam in lams)
    return {"best lambda": best} | {
        name: subspace_error(mesh, one, truth) for name, one in found.items()
    }


if __name__ == "__main__":
    mesh = sphere(2562)
    forward, rows = lead_field(mesh, 128), []
    for name, noise in NOISES.items():
        runs = [errors(mesh, forward, noise, seed) for seed in range(5)]
        rows.append([name, *(f"{np.mean([run[key] for run in runs]):.3f}" for key in runs[0])])
    print(table(["noise", *runs[0]], rows))
