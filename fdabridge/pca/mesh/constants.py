"""Which parts of a mesh keep a free mean.

The penalty leaves the constant on each connected part free. Where the sensors barely see it, noise
fills a component with it, so that part's mean is held at zero instead.
"""

import numpy as np
from scipy import sparse

from fdabridge._utils.checks import BoolArray, FloatArray, Matrix
from fdabridge.linalg.roots import dense
from fdabridge.pca.mesh.laplace import Laplacian

# Sensors barely see a constant whose signal has less than this share of a smooth function's power.
FAINT = 0.5
PROBES = 16


def faint_parts(operator: Matrix, laplacian: Laplacian) -> BoolArray:
    """Tell for each part whether its constant, alone or set against others', is barely seen."""
    scale = np.sqrt(FAINT * _smooth_power(operator, laplacian) * laplacian.part_areas)
    signals = operator @ (laplacian.constants.T / np.where(scale, scale, 1.0))
    held = _column_power(signals) < 1
    while not held.all():
        free = np.flatnonzero(~held)
        powers, combinations = np.linalg.eigh(dense(signals[:, free].T @ signals[:, free]))
        involvement = (combinations[:, powers < 1] ** 2).sum(axis=1)
        if not involvement.any():
            break
        # Parts that hide each other, as two hemispheres do, are all treated alike.
        held[free[involvement >= involvement.max() / 4]] = True
    return held


def _smooth_power(operator: Matrix, laplacian: Laplacian) -> FloatArray:
    """Return the signal power of a smooth function of norm 1 on each part, or on all if more."""
    areas, constants = laplacian.mesh.areas, laplacian.constants
    noise = np.random.default_rng(0).normal(size=(PROBES, len(areas))) * np.sqrt(areas)
    probes = laplacian.inverse(noise)
    powers = np.sum([_column_power(operator @ (constants * probe).T) for probe in probes], axis=0)
    squared_norms = constants @ ((probes**2).sum(axis=0) * areas)
    return np.maximum(powers / squared_norms, powers.sum() / squared_norms.sum())


def _column_power(matrix: Matrix) -> FloatArray:
    return (matrix.power(2) if sparse.issparse(matrix) else matrix**2).sum(axis=0)
