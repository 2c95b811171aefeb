import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh, null_space
from sklearn.exceptions import ConvergenceWarning

import fdabridge as fb
from benchmarks.mesh_accuracy import errors
from tests.surfaces import alternate, dense_penalty, lead_field, sphere, study, subspace_error
from fdabridge.pca.mesh import fit as surface_fit
from tests.oracles import aligned, assert_close

MESH = sphere(200)
RNG = np.random.default_rng(0)
SHARED = np.exp(3 * sphere(40).vertices @ MESH.vertices.T) / 200
FORWARDS = {
    "direct": None,
    "shared": SHARED,
    "sparse": sparse.csr_array(SHARED * (SHARED > 0.01)),
    "similar": [SHARED * RNG.uniform(0.8, 1.2, (40, 1)) for _ in range(15)],
    "unrelated": [SHARED[RNG.permutation(40)] for _ in range(15)],
}


def two_spheres(lumped):
    vertices = np.vstack([sphere(120).vertices, 0.7 * sphere(80).vertices + 1.5])
    return fb.Mesh(vertices, np.vstack([sphere(120).triangles, sphere(80).triangles + 120]), lumped)


@pytest.mark.parametrize("lumped", [True, False])
@pytest.mark.parametrize("name", FORWARDS)
def test_fast_routes_agree_with_the_literal_alternation(name, lumped):
    mesh, forward = two_spheres(lumped), FORWARDS[name]
    rows = study(MESH, forward, 15, 0.2)[0]
    pca = fb.MeshFPCA(mesh, 2, lam=1e-3, forward=forward, zero_mean=False, centering=False)
    scores = pca.fit_transform(rows)
    components, expected = alternate(rows, mesh, forward, 1e-3, 2)
    assert_close(aligned(pca.components_.coefs, components), components, 1e-6)
    assert_close(aligned(scores.T, expected.T), expected.T, 1e-6)
    assert_close(pca.transform(rows), scores)


@pytest.mark.parametrize("many_sensors", [False, True])
@pytest.mark.parametrize("zero_mean", [False, True])
def test_a_shared_operator_against_the_eigenproblem_and_least_squares(
    zero_mean, many_sensors, monkeypatch
):
    monkeypatch.setattr(surface_fit, "MOST_DENSE_SENSORS", 0 if many_sensors else 1000)
    mesh, rows = two_spheres(True), study(MESH, SHARED, 60, 0.2)[0]
    pca = fb.MeshFPCA(mesh, 1, lam=0.01, forward=sparse.csr_array(SHARED), zero_mean=zero_mean)
    scores, found = pca.fit_transform(rows)[:, 0], pca.components_.coefs
    free = null_space(mesh.areas * (mesh.parts == [[0], [1]])) if zero_mean else np.eye(200)
    seen = SHARED @ free
    top = eigh(
        seen.T @ rows.T @ rows @ seen, seen.T @ seen + 0.01 * free.T @ dense_penalty(mesh) @ free
    )[1][:, -1]
    stacked = np.vstack([seen, 0.1 * mesh.penalty_root(2) @ free])
    solved = np.linalg.lstsq(stacked, np.append(scores @ rows, np.zeros(200)))[0]
    for expected in (free @ top, free @ solved):
        expected = expected[None] / np.sqrt(expected**2 @ mesh.areas)
        assert_close(aligned(found, expected), expected, 1e-6)


@pytest.mark.parametrize("criterion", ["gcv", "kfold"])
def test_both_routes_choose_alike(criterion, monkeypatch):
    forward, lams = sparse.csr_array(SHARED), 10.0 ** np.arange(-7, 0)
    pca = fb.MeshFPCA(MESH, 2, lam=lams, forward=forward, criterion=criterion)
    rows = study(MESH, SHARED, 30, 0.3)[0]
    spectral = pca.fit(rows).lam_
    monkeypatch.setattr(surface_fit, "MOST_DENSE_SENSORS", 0)
    assert list(pca.fit(rows).lam_) == list(spectral)


@pytest.mark.parametrize("criterion", ["kfold", "gcv"])
def test_fdapdes_choice_of_lambda_and_variance(criterion):
    with np.load(Path(__file__).parents[2] / "r_reference" / "fdapde_sphere642.npz") as made:
        mesh = fb.Mesh(made["nodes"], made["triangles"], lumped=False)
        pca = fb.MeshFPCA(mesh, lam=made["lambda_grid"], criterion=criterion).fit(made["data"])
        assert_close(pca.lam_, made[f"{criterion}_lambda"].ravel())
        assert_close(pca.explained_variance_, made[f"{criterion}_variance_explained"].ravel(), 1e-8)
        shares = made[f"{criterion}_cumsum_percentage"].ravel()
        assert_close(np.cumsum(pca.explained_variance_ratio_), shares, 1e-8)


@pytest.mark.parametrize("noise", [0.05, 1.0])
def test_the_automatic_lambda_is_near_the_best(noise):
    mesh = sphere(500)
    found = errors(mesh, lead_field(mesh, 64), noise, seed=0)
    assert found["MeshFPCA"] < 1.3 * found["best lambda"]
    assert found["MeshFPCA"] < found["zero_mean=False"]


@pytest.mark.parametrize("name", ["direct", "shared", "similar", "unrelated"])
def test_defaults_recover_the_components_whatever_the_units_and_mean(name):
    forward = FORWARDS[name]
    rows, truth = study(MESH, forward, 15, 0.1)
    pca = fb.MeshFPCA(MESH, forward=forward).fit(rows)
    # These 40 broad sensors cannot resolve the bumps, so the mark is the best fixed lambda.
    fixed = (
        fb.MeshFPCA(MESH, forward=forward, lam=lam).fit(rows) for lam in np.logspace(-8, -2, 7)
    )
    mark = 1.3 * min(subspace_error(MESH, one.components_.coefs, truth) for one in fixed)
    assert subspace_error(MESH, pca.components_.coefs, truth) < mark
    assert not pca.zero_mean_
    large = fb.Mesh(1e3 * MESH.vertices, MESH.triangles)
    scaled = fb.MeshFPCA(large, forward=forward).fit(1e-9 * rows)
    assert_close(1e3 * scaled.components_.coefs, pca.components_.coefs, 1e-5)
    mean = MESH.vertices[:, 0]
    shifted = rows + (mean if forward is None else np.array(forward) @ mean)
    pca.fit(shifted)
    assert subspace_error(MESH, pca.components_.coefs, truth) < mark
    assert subspace_error(MESH, pca.mean_.coefs, mean[None] / np.sqrt(mean**2 @ MESH.areas)) < 0.15


def test_new_subjects_with_their_own_operators():
    forward = FORWARDS["similar"]
    rows = study(MESH, forward, 15, 0.1)[0]
    pca = pickle.loads(pickle.dumps(fb.MeshFPCA(MESH, forward=forward).fit(rows)))
    assert_close(pca.transform(rows[:3], forward[:3]), pca.decomposition_.scores[:3])
    rebuilt = pca.inverse_transform(pca.decomposition_.scores).coefs
    assert np.linalg.norm(np.einsum("isn,in->is", forward, rebuilt) - rows) < 0.15 * np.linalg.norm(
        rows
    )
    with pytest.raises(ValueError, match="forward="):
        pca.transform(rows[::-1])
    with pytest.warns(ConvergenceWarning):
        assert not pca.set_params(max_iter=2).fit(rows).converged_


def test_a_huge_lambda_leaves_a_constant():
    rows = study(MESH, None, 15, 0.1)[0] + RNG.normal(size=(15, 1))
    found = fb.MeshFPCA(MESH, 1, lam=1e16).fit(rows).components_.coefs
    assert_close(found, np.full((1, 200), MESH.areas.sum() ** -0.5))


def test_a_direct_fit_goes_to_r_and_back(tmp_path):
    data = fb.FunctionalData(study(MESH, None, 15, 0.1)[0], MESH)
    pca = fb.MeshFPCA(MESH).fit(data)
    fb.write_rds(tmp_path / "fit.rds", pca)
    assert_close(fb.read_rds(tmp_path / "fit.rds").transform(data), pca.transform(data))


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (None, "give the forward operator"),
        (SHARED.T, r"shape \(200, 40\)"),
        ([SHARED] * 3, "4 subjects, but 3"),
        ([SHARED, SHARED, SHARED * np.nan, SHARED], "subject 2 has NaN"),
    ],
)
def test_bad_operators(forward, message):
    with pytest.raises(ValueError, match=message):
        fb.MeshFPCA(MESH, 2, forward=forward).fit(RNG.normal(size=(4, 40)))


@pytest.mark.parametrize("spread", [0.02, 0.2])
def test_differences_between_operators_are_not_inverted_at_low_noise(spread):
    rng = np.random.default_rng(0)
    functions = rng.normal(size=(30, 3)) @ np.sin(2 * MESH.vertices.T)
    forward = SHARED * (1 + spread * rng.normal(size=(30, 40, 1)))
    rows = np.einsum("isn,in->is", forward, functions) + rng.normal(0, 1e-5, (30, 40))
    rebuilt = fb.MeshFPCA(MESH, forward=forward).fit(rows).decomposition_.inverse_transform()
    assert np.linalg.norm(rebuilt.coefs - functions) < 0.3 * np.linalg.norm(functions)
    with pytest.raises(ValueError, match="rank 3"):
        fb.MeshFPCA(MESH, 4).fit(functions)
