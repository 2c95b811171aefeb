import pickle

import numpy as np
import pytest
from scipy.sparse.linalg import eigsh

import fdabridge as fb
from tests.oracles import assert_close
from tests.surfaces import sphere

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 1, 2], [0, 2, 3]]


@pytest.mark.parametrize("lumped", [True, False])
def test_the_laplacian_converges_to_the_spheres_eigenvalues(lumped):
    exact, errors = np.repeat([2, 6, 12], [3, 5, 7]), []
    for nodes in (500, 2000):
        mesh = sphere(nodes, lumped)
        values = np.sort(
            eigsh(mesh.stiffness, 20, mesh.mass, sigma=-1, v0=np.cos(np.arange(nodes)))[0]
        )
        errors.append(np.abs(values[1:16] / exact - 1).max())
    assert errors[1] < min(0.01, errors[0] / 3.5)


def test_linear_functions_on_a_plane_are_exact():
    mesh = fb.Mesh(*SQUARE, lumped=False)
    plane = fb.FunctionalData(mesh.vertices @ [2, 3], mesh)
    assert plane.norm()[0] ** 2 == pytest.approx(4 / 3 + 3 + 3)
    assert plane.coefs[0] @ mesh.stiffness @ plane.coefs[0] == pytest.approx(13)
    assert_close(plane([[0.2, 0.7], [1, 0.5]]), [[2.5, 3.5]])
    with pytest.raises(ValueError, match="is not on"):
        plane([[1.01, 0.5]])


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        ([[0, 0], [1, 0], [2, 0], [0, 1]], [[0, 1, 3], [0, 1, 2]], "Triangle 1.*degenerate"),
        (SQUARE[0], [[1, 2, 3], [1, 3, 4]], "Triangle 1.*subtract 1"),
        (SQUARE[0], [[0, 1, 3]], "Vertex 2 is unused"),
        ([[0, 0], [1, np.nan], [1, 1]], [[0, 1, 2]], "Vertex 1 is not finite"),
    ],
)
def test_the_offender_is_named(vertices, triangles, message):
    with pytest.raises(ValueError, match=message):
        fb.Mesh(vertices, triangles)


def test_a_repeated_triangle_is_refused():
    mesh = sphere(20)
    with pytest.raises(ValueError, match=r"Triangle 36 is repeated.*triangle 4"):
        fb.Mesh(mesh.vertices, [*mesh.triangles, mesh.triangles[4, ::-1]])


@pytest.mark.parametrize("lumped", [True, False])
def test_the_matrices_stay_read_only_through_a_pickle(lumped):
    mesh = pickle.loads(pickle.dumps(fb.Mesh(*SQUARE, lumped)))
    for array in (mesh.mass.data, mesh.stiffness.data, mesh.areas):
        assert not array.flags.writeable
