"""Each depth against its definition, computed pair by pair."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import fdabridge as fb
from fdabridge.depths import band, modal, ranks
from fdabridge.depths.methods import METHODS

VISITS = np.array([0, 1, 2, 3, 6, 12, 13, 24, 36.0])


def by_definition(method, values, reference, weights):
    """``values`` and ``reference`` are (curves, points), with a weight a point."""
    shares = weights / weights.sum()
    if method == "fraiman_muniz":
        return (1 - np.abs(0.5 - (reference <= values[:, None]).mean(axis=1))) @ shares
    if method == "modal":
        root = np.sqrt(weights)
        bandwidth = np.quantile(pdist(np.unique(reference, axis=0) * root), 0.15)
        return np.exp(-0.5 * (cdist(values * root, reference * root) / bandwidth) ** 2).mean(axis=1)
    if method == "random_projection":
        directions = np.random.default_rng(0).standard_normal((len(weights), 200))
        gaps = ((reference - values[:, None]) * np.sqrt(weights)) @ directions
        return np.minimum((gaps <= 0).mean(axis=1), (gaps >= 0).mean(axis=1)).mean(axis=1)
    inside = np.array(
        [
            (np.minimum(a, b) <= values) & (values <= np.maximum(a, b))
            for a, b in combinations(reference, 2)
        ]
    )
    return (inside.all(axis=2) if method == "band" else inside @ shares).mean(axis=0)


def sample(kind, n=24, n_points=9):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(n, 1)) + rng.normal(size=(n, n_points)).cumsum(axis=1) / n_points**0.6
    if kind == "ties":
        return values.round()
    if kind == "a few ties":
        return values.round(2)
    if kind == "duplicates":
        return values[rng.integers(n // 2, size=n)]
    if kind == "shared start":
        values[:, 0] = 0
    return values


KINDS = ["crossing", "ties", "a few ties", "duplicates", "shared start"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("points", [VISITS, np.linspace(0, 1, 130) ** 2], ids=["visits", "long"])
def test_definition_within_and_against_a_sample(method, kind, points):
    values = sample(kind, n_points=len(points))
    data = fb.FunctionalData(values, points)
    weights = np.trapezoid(np.eye(len(points)), points)
    assert_allclose(fb.depth(data, method), by_definition(method, values, values, weights), 1e-12)
    found = fb.depth(data[10:], method, reference=data[:15])
    assert_allclose(found, by_definition(method, values[10:], values[:15], weights), 1e-11, 1e-15)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["ties", "a few ties"])
def test_blocks_change_nothing(method, kind, monkeypatch):
    monkeypatch.setattr(ranks, "BLOCK_VALUES", 50)
    monkeypatch.setattr(band, "BLOCK_WORDS", 100)
    monkeypatch.setattr(modal, "BLOCK_DISTANCES", 100)
    values = sample(kind, n=50)
    expected = by_definition(method, values, values, np.trapezoid(np.eye(9), VISITS))
    assert_allclose(fb.depth(fb.FunctionalData(values, VISITS), method), expected, 1e-12)


@pytest.mark.parametrize("n", [255, 256, 257])
def test_band_depth_of_parallel_curves_where_ranks_outgrow_a_byte(n):
    rank = np.arange(n)
    data = fb.FunctionalData(rank[:, None] + VISITS, VISITS)
    assert_allclose(fb.depth(data, "band"), (rank * rank[::-1] + n - 1) / (n * (n - 1) / 2))


@pytest.mark.parametrize("method", METHODS)
def test_variables_and_surfaces_count_as_more_points(method):
    values = sample("a few ties", n_points=27)
    along = np.trapezoid(np.eye(9), VISITS)
    curves = fb.FunctionalData(values.reshape(-1, 9, 3), VISITS)
    expected = by_definition(method, values, values, np.repeat(along, 3))
    assert_allclose(fb.depth(curves, method), expected, 1e-12)
    surfaces = fb.FunctionalData(values.reshape(-1, 9, 3), fb.ProductGrid(VISITS, [0, 1, 5]))
    expected = by_definition(method, values, values, np.outer(along, [0.5, 2.5, 2]).ravel())
    assert_allclose(fb.depth(surfaces, method), expected, 1e-12)


BASES = [
    fb.BSpline((0, 1), 8),
    fb.BSpline((0, 1), knots=[0.001, 0.002, 0.01, 0.5]),
    fb.Fourier((0, 1), 7),
    fb.Polygonal([0, 0.1, 0.15, 1]),
]


@pytest.mark.parametrize("basis", BASES, ids=repr)
@pytest.mark.parametrize(
    ("method", "tolerance"),
    [("modified_band", 1e-3), ("fraiman_muniz", 1e-3), ("band", 1e-12), ("modal", 1e-5)],
)
def test_curves_in_a_basis_against_a_dense_grid(basis, method, tolerance):
    data = fb.FunctionalData(sample("duplicates", 16, basis.size), basis)
    points = np.linspace(0, 1, 10_001)
    values = np.array([curve(points)[0] for curve in data])
    expected = by_definition(method, values, values, np.r_[0.5, np.ones(9_999), 0.5])
    assert_allclose(fb.depth(data, method), expected, atol=tolerance)


def test_random_projections_mean_the_same_on_a_grid_and_in_a_basis():
    data = fb.FunctionalData(sample("crossing", 30, 8), BASES[0])
    smooth, sampled = (
        fb.depth(curves, "random_projection", n_projections=4000)
        for curves in (data, data.to(np.linspace(0, 1, 60) ** 2))
    )
    assert_allclose(smooth, sampled, atol=0.012)
    other_seed = fb.depth(data, "random_projection", n_projections=4000, random_state=1)
    assert not np.array_equal(smooth, other_seed)


@pytest.mark.parametrize("method", METHODS)
def test_a_curve_is_as_deep_when_new_as_within_its_sample(method):
    data = fb.FunctionalData(sample("duplicates", 37, 21), fb.Fourier((0, 1), 21))
    assert_allclose(fb.depth(data[5], method, reference=data), fb.depth(data, method)[5], 1e-12)


def test_curves_pinned_in_a_basis_do_not_cross_by_rounding():
    basis = fb.Fourier((0, 1), 5)
    # a · (1 − cos 2πt) + b · (1 − cos 4πt) / 100 keeps the order of a, and is 0 at both ends.
    a, b = np.arange(1, 10), np.random.default_rng(0).uniform(size=9) / 100
    coefs = np.column_stack([a + b, 0 * a, -a / 2**0.5, 0 * a, -b / 2**0.5])
    rank = np.arange(9)
    assert_allclose(fb.depth(fb.FunctionalData(coefs, basis), "band"), (rank * rank[::-1] + 8) / 36)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1, 1e9), (1e200, 0)])
@pytest.mark.parametrize("in_basis", [False, True])
def test_units_and_order_do_not_matter(method, scale, offset, in_basis):
    values = (sample("crossing") * 2**16).round() / 2**16
    times = 1.7e9 + 86_400 * VISITS
    spaces = [fb.BSpline(t[[0, -1]], 9) if in_basis else t for t in (VISITS, times)]
    expected = fb.depth(fb.FunctionalData(values, spaces[0]), method)
    found = fb.depth(fb.FunctionalData(values[::-1] * scale + offset, spaces[1]), method)
    assert_allclose(found[::-1], expected, 1e-9)


def test_modal_depth_resolves_tight_clusters_that_are_far_apart():
    values = sample("crossing") + 1e7 * (np.arange(24) % 2)[:, None]
    expected = by_definition("modal", values, values, np.trapezoid(np.eye(9), VISITS))
    assert_allclose(fb.depth(fb.FunctionalData(values, VISITS), "modal"), expected, 1e-7)


def test_modal_bandwidth_is_an_l2_distance():
    data = fb.FunctionalData([[0, 0], [3, 3]], [0, 4])
    assert_allclose(fb.depth(data, "modal", bandwidth=6), (1 + np.exp(-0.5)) / 2)


@pytest.mark.parametrize("method", METHODS)
def test_identical_curves_are_equally_deep(method):
    data = fb.FunctionalData(np.tile(VISITS, (5, 1)), VISITS)
    assert_array_equal(fb.depth(data, method), 0.5 if method == "fraiman_muniz" else 1)
    far = 0.5 if method == "fraiman_muniz" else 0
    assert_allclose(fb.depth(data[0] + 100, method, reference=data), far, atol=1e-15)


@pytest.mark.parametrize("method", ["modal", "band"])
def test_memory_does_not_grow_with_the_number_of_pairs(method):
    n = 3000
    data = fb.FunctionalData(sample("crossing", n), VISITS)
    tracemalloc.start()
    fb.depth(data, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * n / 3


def test_bad_input_is_refused_with_its_cause():
    values = sample("crossing")
    data = fb.FunctionalData(values, VISITS)
    gap = np.ma.masked_greater(values, 1)
    for arguments, options, cause in [
        ((values,), {}, "needs FunctionalData"),
        ((data, "mbd"), {}, "must be one of"),
        ((data[0],), {}, "at least 2 curves"),
        ((fb.FunctionalData(gap, VISITS),), {}, "missing value"),
        ((fb.FunctionalData(values, VISITS // 2),), {}, "repeats the point"),
        ((data,), {"reference": fb.FunctionalData(values, VISITS + 1)}, "another space"),
        ((data,), {"bandwidth": 1}, "Only method"),
        ((data,), {"n_projections": 9}, "Only method"),
        ((data, "modal"), {"bandwidth": 0}, "positive"),
        ((data, "random_projection"), {"n_projections": 0}, "n_projections"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fb.depth(*arguments, **options)
