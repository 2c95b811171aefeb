import numpy as np
import pytest

import fdabridge as fb
from tests.oracles import aligned, assert_close, rough_curves

BASIS = fb.Fourier((0, 1), 7)
VARIANCES = np.array([8, 3, 1, 0.2, 0.1, 0.05, 0.02])


def sample(seed, count=100):
    coefs = np.random.default_rng(seed).normal(size=(count, 7)) * np.sqrt(VARIANCES)
    return fb.FunctionalData(coefs, BASIS)


def test_coverage_by_simulation():
    points = np.linspace(0, 1, 21)
    truth, covered = BASIS(points).T[:2], []
    for seed in range(80):
        result = fb.bootstrap(sample(seed), 2, 150, random_state=seed)
        own = truth * np.sign(result.fit.components.coefs[[0, 1], [0, 1]])[:, None]
        inside = [
            (low <= true) & (true <= high)
            for (low, high), true in [
                (result.intervals(), VARIANCES[:2]),
                (result.bands(points), own),
                (result.bands(points, simultaneous=True), own),
            ]
        ]
        covered.append([inside[0].mean(), inside[1].mean(), inside[2].all(axis=1).mean()])
    # Three standard errors of 160 trials around 95 %.
    assert np.abs(np.mean(covered, axis=0) - 0.95).max() < 0.052


def test_resamples_are_aligned_and_seeded():
    result = fb.bootstrap(sample(0), 3, 60, lam=1e-5)
    assert (np.einsum("rks,ks->rk", result.coefs, result.fit.components.coefs) > 0.5).all()
    assert np.array_equal(result.coefs, fb.bootstrap(sample(0), 3, 60, lam=1e-5).coefs)
    with pytest.raises(ValueError, match="level"):
        result.intervals(95)


def test_resamples_of_lower_rank_do_not_blow_up_the_intervals():
    result = fb.bootstrap(sample(0, 6), 3, 200, random_state=np.random.RandomState(0))
    low, high = result.intervals()
    assert (high < 30 * low).all()


def test_bands_and_intervals_hold_the_share_that_their_level_names():
    result, points = fb.bootstrap(sample(0), 2, 400), np.linspace(0, 1, 9)
    values = result.coefs @ BASIS(points).T
    for level in (0.95, 0.5):
        lower, upper = result.bands(points, level)
        for beyond in (values < lower, values > upper):
            assert np.abs(beyond.mean(axis=0) - (1 - level) / 2).max() < 1 / 399
        lower, upper = result.bands(points, level, simultaneous=True)
        whole = ((lower <= values) & (values <= upper)).all(axis=2)
        assert np.abs(whole.mean(axis=0) - level).max() < 1 / 399
    ratios = np.array([[0.7, 1.0], [0.9, 1.1], [1.1, 1.2]])
    lower, upper = result.replace(eigenvalues=ratios * result.fit.eigenvalues).intervals()
    assert_close(np.log(upper / lower) / 2, 1.959963985 * np.array([0.2, 0.1]))
    assert_close(np.sqrt(upper * lower), result.fit.eigenvalues * np.exp([0.1, -0.1]))


@pytest.mark.parametrize("centering", [True, False])
@pytest.mark.parametrize("kind", ["basis", "wide", "combined"])
def test_a_resample_is_a_whole_refit(kind, centering):
    data, options = sample(0, 30), {"lam": 1e-4, "centering": centering}
    wide = fb.FunctionalData(*rough_curves(30, 50))
    data = {"basis": data, "wide": wide, "combined": fb.combine({"a": 1e4 * data, "b": wide})}[kind]
    result = fb.bootstrap(data, 2, 3, **options)
    for number, generator in enumerate(np.random.default_rng(0).spawn(3)):
        refit = fb.fpca(data[generator.integers(30, size=30)], 5, **options)
        order = [np.abs(refit.eigenvalues - v).argmin() for v in result.eigenvalues[number]]
        assert_close(result.eigenvalues[number], refit.eigenvalues[order])
        expected = refit.components.coefs[order]
        assert_close(aligned(result.coefs[number], expected), expected)


def test_bands_of_one_variable_and_storage(tmp_path):
    other = fb.FunctionalData(rough_curves(100, 6)[0], np.arange(5, 11))
    result = fb.bootstrap(fb.combine({"a": sample(0), "b": other}), 2, 50)
    fb.write_rds(tmp_path / "b.rds", result)
    lower, _ = fb.read_rds(tmp_path / "b.rds").bands([5, 10], variable="b")
    assert_close(lower, np.quantile(result.coefs[:, :, [7, 12]], 0.025, axis=0))


def test_repeating_each_subject_adds_no_information():
    data, groups = sample(0, 40), np.tile(np.arange(40), 3)
    grouped = fb.bootstrap(data[groups], 2, 30, groups=[f"s{number}" for number in groups])
    assert_close(grouped.eigenvalues, fb.bootstrap(data, 2, 30).eigenvalues)


def test_scans_of_the_same_patients_give_a_wider_interval(shared_file):
    dti = fb.read_rdata(shared_file("DTI.RData"))["DTI"]
    whole = ~np.isnan(dti["cca"]).any(axis=1)
    data, ids = fb.FunctionalData(np.asarray(dti["cca"])[whole], range(93)), np.asarray(dti["ID"])
    scans, patients = (
        np.subtract(*fb.bootstrap(data, 1, 300, groups=groups).intervals())[0]
        for groups in (None, ids[whole])
    )
    assert 0.45 < scans / patients < 0.65


@pytest.mark.parametrize("kind", ["visits", "gaps"])
def test_sparse_data_vary_as_much_as_theory_says(kind):
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 15)
    values = sample(1, 150).coefs[:, 1:3] @ BASIS(points).T[1:3] + rng.normal(0, 0.2, (150, 15))
    seen = rng.random(values.shape) < 0.5
    data = fb.FunctionalData(np.where(seen, values, np.nan), points)
    if kind == "visits":
        data = fb.IrregularData(seen.nonzero()[0], points[seen.nonzero()[1]], values[seen])
    result = fb.bootstrap(data, 2, 40)
    # A normal variance from 150 subjects has a relative error of √(2/150).
    spread = (result.eigenvalues / result.fit.eigenvalues).std(axis=0)
    np.testing.assert_allclose(spread, np.sqrt(2 / 150), rtol=0.4)
    lower, upper = result.bands(points)
    assert (upper - lower).max() < 1.2
    with pytest.raises(ValueError, match="Leave out"):
        fb.bootstrap(data, lam="loo")


@pytest.mark.parametrize(
    ("groups", "message"),
    [([1, 2], "each of the 6"), ([1] * 6, "at least two"), ([1, 2, None, 3, 4, 5], "curve 2")],
)
def test_bad_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        fb.bootstrap(sample(0, 6), 1, groups=groups)
