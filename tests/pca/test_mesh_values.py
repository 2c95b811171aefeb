"""The subspace for subjects' own operators, against a dense eigenproblem."""

import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles

from fdabridge.pca.mesh.laplace import Laplacian
from fdabridge.pca.mesh.smoothers import SensorSpectrum
from fdabridge.pca.mesh.subjects import FIRST_DIRECTIONS, Subspace
from tests.surfaces import sphere


@pytest.mark.parametrize(("sensors", "count"), [(30, FIRST_DIRECTIONS), (9, 4)])
def test_the_subspace_starts_with_the_functions_that_smoothing_shrinks_least(sensors, count):
    mesh = sphere(60)
    operator = np.random.default_rng(0).normal(size=(sensors, mesh.size))
    spectrum = SensorSpectrum(operator, Laplacian(mesh), np.zeros(1, bool))
    functions = Subspace([operator], spectrum, 1, choosing=False).functions
    products = operator.T @ operator
    # The constant comes on top of the count.
    expected = eigh(products, products + mesh.penalty(2).toarray())[1][:, -count - 1 :]
    assert functions.shape == expected.T.shape
    assert subspace_angles(functions.T, expected).max() < 1e-8
