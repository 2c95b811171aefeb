"""MeshFPCA against the recorded output of fdaPDE 1.1-21."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fdabridge as fb
from fdabridge.comparison.measures import difference
from validation.replay import Check


def checks(recording: Path) -> Iterator[Check]:
    """Compare the fit with a fixed lambda on a sphere of 642 nodes."""
    with np.load(recording) as made:
        mesh = fb.Mesh(made["nodes"], made["triangles"], lumped=False)
        pca = fb.MeshFPCA(mesh, 3, lam=made["lam"].item(), zero_mean=False, weights="equal")
        scores = pca.fit_transform(made["data"])
        pairs = {"loadings": pca.components_.coefs.T, "scores": scores}
        for name, ours in pairs.items():
            error = difference(ours, made[f"fixed_{name}"], name, flip=True)
            yield Check("FPCA.FEM", "sphere, fixed lambda", name, error, 1e-8)
