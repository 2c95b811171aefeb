"""Slow and literal answers, which share no code with the solvers."""

import numpy as np
from scipy.linalg import eigh


def dense(matrix):
    return matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)


def assert_close(found, expected, tolerance=1e-9):
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= tolerance * np.abs(expected).max()


def aligned(found, expected):
    """Give the rows of `found` the signs of the rows of `expected`."""
    found, flat = np.asarray(found), np.reshape(expected, (len(expected), -1))
    signs = np.sign((found.reshape(flat.shape) * flat).sum(axis=1))
    return (found.T * signs).T


def textbook_fpca(coefs, gram, penalty=0.0, count=3, centering=True, cross=None):
    """Return eigenvalues, components, scores and the total, from the generalised eigenproblem."""
    gram = dense(gram)
    inner = (coefs - centering * coefs.mean(axis=0)) @ (gram if cross is None else cross)
    metric = gram + dense(penalty)
    values, vectors = eigh(inner.T @ inner / len(coefs), metric)
    components = vectors[:, ::-1][:, :count]
    components = components * np.sign((np.linalg.cholesky(metric).T @ components).sum(axis=0))
    return values[::-1][:count], components.T, inner @ components, values.sum()


def rough_curves(count, size, seed=0):
    """Return random walks with a mean, and uneven points."""
    rng = np.random.default_rng(seed)
    points = np.cumsum(rng.uniform(0.5, 1.5, size))
    points = (points - points[0]) / (points[-1] - points[0])
    return 2 + rng.normal(size=(count, size)).cumsum(axis=1) / np.sqrt(size), points
