import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh, null_space
from sklearn.exceptions import ConvergenceWarning

import fdabridge as fb
from fdabridge.pca.mesh import criteria
from fdabridge.pca.mesh import fit as mesh_fit
from tests.oracles import aligned, assert_close
from tests.surfaces import (
    alternate,
    blur,
    dense_penalty,
    designs,
    lead_field,
    recovery,
    sphere,
    square,
    study,
    subspace_error,
)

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
    pca = fb.MeshFPCA(
        mesh, 2, lam=1e-3, forward=forward, zero_mean=False, centering=False, weights="equal"
    )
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
    monkeypatch.setattr(mesh_fit, "MOST_DENSE_SENSORS", 0 if many_sensors else 1000)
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
    monkeypatch.setattr(mesh_fit, "MOST_DENSE_SENSORS", 0)
    assert list(pca.fit(rows).lam_) == list(spectral)


@pytest.mark.parametrize("criterion", ["kfold", "gcv"])
def test_fdapdes_choice_of_lambda_and_variance(criterion):
    with np.load(Path(__file__).parents[2] / "r_reference" / "fdapde_sphere642.npz") as made:
        mesh = fb.Mesh(made["nodes"], made["triangles"], lumped=False)
        pca = fb.MeshFPCA(mesh, lam=made["lambda_grid"], criterion=criterion, weights="equal").fit(
            made["data"]
        )
        assert_close(pca.lam_, made[f"{criterion}_lambda"].ravel())
        assert_close(pca.explained_variance_, made[f"{criterion}_variance_explained"].ravel(), 1e-8)
        shares = made[f"{criterion}_cumsum_percentage"].ravel()
        assert_close(np.cumsum(pca.explained_variance_ratio_), shares, 1e-8)


DESIGNS = {name: design for name, *design in designs()}


@pytest.mark.parametrize("subjects", [15, 40])
@pytest.mark.parametrize("name", ["EEG, 32 sensors", "blur, waves", "points, waves"])
def test_the_automatic_lambda_is_near_the_best_and_keeps_the_variance(name, subjects):
    def run(**options):
        return np.mean([recovery(*DESIGNS[name], subjects, 0.3, s, **options) for s in (0, 1)], 0)

    error, eigenvalue = run()
    mesh, forward, _ = DESIGNS[name]
    tried = fb.MeshFPCA(mesh, 1, forward=forward).fit(RNG.normal(size=(3, len(forward))))
    assert error < 1.3 * min(run(lam=lam)[0] for lam in tried.searches_[0].lams[::8])
    assert eigenvalue == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize("criterion", ["gcv", "kfold"])
@pytest.mark.parametrize("forward", [None, SHARED], ids=["direct", "shared"])
def test_many_subjects_are_searched_as_few_are(forward, criterion, monkeypatch):
    rows, lams = study(MESH, forward, 30, 0.3)[0], 10.0 ** np.arange(-6, 1, 2)
    pca = fb.MeshFPCA(MESH, 2, lam=lams, forward=forward, criterion=criterion)
    tabulated = pca.fit(rows).searches_
    monkeypatch.setattr(criteria, "MOST_TABULATED", 0)
    for solved, expected in zip(pca.fit(rows).searches_, tabulated, strict=True):
        assert_close(solved.errors, expected.errors, 1e-5)


def test_area_weights_give_the_components_of_the_surface():
    mesh = square(15, power=2)
    corner = 3 * np.exp(-(mesh.vertices**2).sum(axis=1) / 0.02)
    rows = np.random.default_rng(0).normal(size=(40, 2)) @ [corner, mesh.vertices[:, 0]]
    pca, roots = fb.MeshFPCA(mesh, 2, lam=0).fit(rows), np.sqrt(mesh.areas)
    _, singular, directions = np.linalg.svd((rows - rows.mean(axis=0)) * roots)
    assert_close(pca.explained_variance_, singular[:2] ** 2 / 40)
    assert_close(pca.explained_variance_ratio_, singular[:2] ** 2 / np.sum(singular**2))
    assert_close(aligned(pca.components_.coefs * roots, directions[:2]), directions[:2], 1e-8)
    assert_close(pca.mean_.coefs[0], rows.mean(axis=0))
    weights = mesh.areas / mesh.areas.mean()
    pca = fb.MeshFPCA(mesh, 1, lam=1e-4, centering=False).fit(rows)
    expected = alternate(rows * weights**0.5, mesh, np.diag(weights**0.5), 1e-4, 1)[0]
    assert_close(aligned(pca.components_.coefs, expected), expected, 1e-6)


def test_each_part_decides_its_own_zero_mean():
    seen = square(10)
    vertices = np.vstack([seen.vertices, [[3, 0], [3.01, 0], [3, 0.01]]])
    mesh = fb.Mesh(vertices, np.vstack([seen.triangles, [[100, 101, 102]]]))
    forward = blur(seen, 3, 40)
    rows = (study(seen, None, 30, 0.1)[0] + RNG.normal(size=(30, 1))) @ forward.T
    alone = fb.MeshFPCA(seen, forward=forward, lam=1e-6).fit(rows)
    pca = fb.MeshFPCA(mesh, forward=np.pad(forward, ((0, 0), (0, 3))), lam=1e-6).fit(rows)
    assert (list(pca.zero_mean_parts_), pca.zero_mean_) == ([False, True], True)
    assert_close(pca.components_.coefs[:, :100], alone.components_.coefs, 1e-7)
    with pytest.raises(ValueError, match="do not see a constant"):
        pca.set_params(zero_mean=False).fit(rows)


def test_parts_that_hide_each_other_are_both_held():
    half = square(8)
    vertices = np.vstack([half.vertices, half.vertices + 2])
    mesh = fb.Mesh(vertices, np.vstack([half.triangles, half.triangles + 64]))
    forward = np.tile(blur(half, 2, 30), 2)
    pca = fb.MeshFPCA(mesh, 1, forward=forward).fit(RNG.normal(size=(12, len(forward))))
    assert list(pca.zero_mean_parts_) == [True, True]
    assert fb.MeshFPCA(MESH, forward=lead_field(MESH, 40)).fit(RNG.normal(size=(9, 40))).zero_mean_


@pytest.mark.parametrize("zero_mean", [False, True])
def test_many_parts_are_solved_apart_in_little_memory(zero_mean):
    piece, count = square(3), 600
    vertices = np.vstack([piece.vertices + 2 * part for part in range(count)])
    mesh = fb.Mesh(vertices, np.vstack([piece.triangles + 9 * part for part in range(count)]))
    function = RNG.normal(size=(count, 9))
    rows = np.outer([1, -1, 2], function)
    pca = fb.MeshFPCA(mesh, 1, lam=0.01, weights="equal", zero_mean=zero_mean)
    tracemalloc.start()
    pca.fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * count * mesh.size / 4
    free = null_space(piece.areas[None]) if zero_mean else np.eye(9)
    hat = free @ np.linalg.solve(free.T @ (np.eye(9) + 0.01 * dense_penalty(piece)) @ free, free.T)
    expected = (function @ hat).reshape(1, -1)
    expected /= np.sqrt(expected**2 @ mesh.areas)
    assert_close(aligned(pca.components_.coefs, expected), expected, 1e-8)


@pytest.mark.parametrize("name", ["direct", "shared", "similar"])
def test_masked_nodes_take_no_part(name):
    forward, wall = FORWARDS[name], MESH.vertices[:, 2] > 0.6
    functions = study(MESH, None, 15, 0.02)[0] * ~wall
    rows = functions if forward is None else (np.array(forward) @ functions[:, :, None])[:, :, 0]
    pca = fb.MeshFPCA(MESH, 2, forward=forward, mask=np.flatnonzero(wall)).fit(rows)
    assert list(pca.mask_) == list(wall) == list(np.isnan(pca.mean_.coefs[0]))
    assert not pca.components_.coefs[:, wall].any()
    assert_close(pca.components_.norm(), [1, 1])
    assert_close(pca.transform(rows, forward), pca.decomposition_.scores, 1e-7)
    if forward is None:
        truth = np.linalg.svd(functions)[2][:2]
        truth /= np.sqrt(truth**2 @ MESH.areas)[:, None]
        assert subspace_error(MESH, pca.components_.coefs, truth) < 0.05
        for other in (np.where(wall, np.nan, rows), np.ma.array(rows, mask=np.tile(wall, (15, 1)))):
            assert_close(fb.MeshFPCA(MESH, 2).fit_transform(other), pca.transform(other))


def test_rotated_fits_score_as_they_rotate():
    rows = study(MESH, SHARED, 15, 0.1)[0]
    fit = fb.MeshFPCA(MESH, forward=SHARED).fit(rows).decomposition_.varimax().varimax(2)
    assert_close(fit.transform(rows), fit.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": [0, 1] * 100}, "200 booleans"),
        ({"mask": np.ones(200, bool)}, "Every node"),
        ({"mask": [3], "lam": 0}, "above 0"),
        ({"weights": "mass"}, '"area" or "equal"'),
        ({"zero_mean": "yes"}, "zero_mean is"),
        ({"criterion": "aic"}, "criterion is"),
        ({"n_components": 6}, "at most 5"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fb.MeshFPCA(MESH, **options).fit(RNG.normal(size=(6, 200)))


def test_one_subjects_gap_is_refused():
    rows = RNG.normal(size=(6, 200))
    rows[2, 7] = np.nan
    with pytest.raises(ValueError, match=r"Subject 2 .* sensor 7.*mask="):
        fb.MeshFPCA(MESH).fit(rows)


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
