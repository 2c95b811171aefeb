"""Sparse data: growth curves of which only four visits a child are kept."""

import matplotlib.pyplot as plt
import numpy as np

import fdabridge as fb

heights = fb.datasets.load_growth().height
kept = np.random.default_rng(0).random(heights.shape).argsort(axis=1) < 4
visits = fb.IrregularData.from_matrix(heights.with_coefs(np.where(kept, heights.coefs, np.nan)))

pca = fb.SparseFPCA().fit(visits)
errors = pca.trajectories()(heights.points) - heights.coefs
print(pca.decomposition_)
print(f"Error at the visits that were left out: {np.sqrt(np.mean(errors[~kept] ** 2)):.1f} cm")

figure, axes = plt.subplots(1, 4, figsize=(13, 3.2), layout="constrained")
fb.plot.design(visits, ax=axes[0])
fb.plot.trajectories(pca, visits, ["boy01", "boy02", "girl01"], ax=axes[1:])
figure.savefig("visits.png", dpi=100)
