import numpy as np
import pytest

import fdabridge as fb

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
