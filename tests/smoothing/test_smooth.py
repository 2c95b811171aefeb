import re

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.smoothing import linear, own_points
from fdabridge.smoothing.batches import Coordinates
from fdabridge.smoothing.search import descend
from tests.oracles import assert_close

BASIS = fb.BSpline((0, 1), 14)
POINTS = np.linspace(0, 1, 50) ** 1.3
RNG = np.random.default_rng(0)
VALUES = 5 + np.sin(7 * POINTS) * RNG.normal(size=(9, 1)) + RNG.normal(0, 0.2, (9, 50))
WEIGHTS = RNG.uniform(0.5, 2, (9, 50))
GAPPED = np.where(RNG.uniform(size=VALUES.shape) < 0.2, np.nan, VALUES)


def one_by_one(values, lam, weights, basis=BASIS):
    """Return each curve's coefficients, df, points, and plain and weighted squared error."""
    rows = []
    for own, weight in zip(values, np.broadcast_to(weights, values.shape), strict=True):
        seen = ~np.isnan(own) & (weight > 0)
        design, y, w = basis(POINTS[seen]), own[seen], weight[seen]
        solver = np.linalg.solve(design.T * w @ design + lam * basis.penalty(2), design.T * w)
        squares = (y - design @ solver @ y) ** 2
        rows.append((solver @ y, np.trace(design @ solver), len(y), squares.sum(), squares @ w))
    return map(np.array, zip(*rows, strict=True))


CASES = {
    "plain": (VALUES, None),
    "weights": (VALUES, WEIGHTS[0]),
    "zero weights": (VALUES, WEIGHTS[0] * (np.arange(50) % 7 > 0)),
    "own weights": (VALUES, WEIGHTS),
    "gaps": (GAPPED, None),
}


@pytest.mark.parametrize("lam", [0, 1e-4, 1.0])
@pytest.mark.parametrize("case", CASES)
def test_fit_solves_the_normal_equations(case, lam):
    values, weights = CASES[case]
    result = fb.smooth(fb.FunctionalData(values, POINTS), BASIS, lam, weights=weights)
    coefs, df, counts, errors, _ = one_by_one(values, lam, 1.0 if weights is None else weights)
    assert_close(result.data.coefs, coefs)
    assert_close(np.broadcast_to(result.df, 9), df)
    assert_close(result.gcv, counts * errors / (counts - df) ** 2)
    assert result.sse == pytest.approx(errors.sum(), rel=1e-9)


@pytest.mark.parametrize("basis", [BASIS, fb.BSpline((0, 1), 60)], ids=repr)
@pytest.mark.parametrize("case", CASES)
def test_the_search_finds_the_least_pooled_gcv(case, basis):
    values, weights = CASES[case]
    result = fb.smooth(fb.FunctionalData(values, POINTS), basis, "gcv", weights=weights)
    lams, found = result.search.lams, result.search.errors
    best = found.argmin()
    assert 0 < best < len(lams) - 1
    for at in (best - 20, best, best + 20):
        _, df, counts, _, errors = one_by_one(
            values, lams[at], 1 if weights is None else weights, basis
        )
        pooled = counts.sum() * errors.sum() / (counts - df).sum() ** 2
        assert found[at] == pytest.approx(pooled, rel=1e-7)


def test_irregular_data_gives_what_its_matrix_gives():
    matrix = fb.smooth(fb.FunctionalData(GAPPED, POINTS), BASIS, [1e-5, 1e-4, 1e-3])
    long = fb.smooth(fb.IrregularData.from_matrix(GAPPED, POINTS), BASIS, [1e-5, 1e-4, 1e-3])
    assert_close(long.search.errors, matrix.search.errors)
    assert_close(long.data.coefs, matrix.data.coefs)


@pytest.mark.parametrize("values", [VALUES, GAPPED])
def test_variables_and_names(values):
    names = fb.Names("Age", "Angle", variables=("hip", "knee"))
    data = fb.FunctionalData(np.dstack([values, VALUES**2]), POINTS, list("abcdefghi"), names=names)
    result = fb.smooth(data, BASIS, 1e-3)
    assert_close(result.data.coefs[:, :, 0], next(one_by_one(values, 1e-3, 1.0)))
    assert result.gcv.shape == (9, 2)
    assert (result.data.names, result.data.labels[2]) == (names, "c")


def test_errors_name_the_cause():
    data = fb.FunctionalData(VALUES, POINTS)
    with pytest.raises(ValueError, match=r"underdetermined.*positive lambda"):
        fb.smooth(data, fb.BSpline((0, 1), 60), 0)
    with pytest.raises(ValueError, match="outside the domain"):
        fb.smooth(data, fb.BSpline((0, 0.5), 8))
    with pytest.raises(ValueError, match="not negative"):
        fb.smooth(data, BASIS, weights=-WEIGHTS)
    lonely = VALUES.copy()
    lonely[4, 1:] = np.nan
    with pytest.raises(ValueError, match=r"underdetermined.*curve 4"):
        fb.smooth(fb.FunctionalData(lonely, POINTS), BASIS)
    lonely[2, 2] = np.inf
    with pytest.raises(ValueError, match=r"infinite.*curve 2"):
        fb.smooth(fb.FunctionalData(lonely, POINTS), BASIS)


def restricted_likelihood(values, lam, weights, basis):
    """Return Wahba's criterion from the Gaussian density of each curve's contrasts."""
    roughness, vectors = np.linalg.eigh(basis.penalty(2))
    squares = log_det = count = 0
    for own, weight in zip(values, np.broadcast_to(weights, values.shape), strict=True):
        seen = ~np.isnan(own) & (weight > 0)
        design = np.sqrt(weight[seen])[:, None] * basis(POINTS[seen]) @ vectors
        contrasts = np.linalg.svd(design[:, :2])[0][:, 2:].T
        random = contrasts @ design[:, 2:] / np.sqrt(lam * roughness[2:])
        covariance = np.eye(len(random)) + random @ random.T
        y = contrasts @ (np.sqrt(weight[seen]) * own[seen])
        squares += y @ np.linalg.solve(covariance, y)
        log_det, count = log_det + np.linalg.slogdet(covariance)[1], count + len(y)
    return squares / count * np.exp(log_det / count)


@pytest.mark.parametrize("basis", [BASIS, fb.BSpline((0, 1), 60)], ids=repr)
@pytest.mark.parametrize("case", CASES)
def test_the_default_is_the_restricted_likelihood(case, basis):
    values, weights = CASES[case]
    result = fb.smooth(fb.FunctionalData(values, POINTS), basis, weights=weights)
    search = result.search
    best = search.errors.argmin()
    assert (search.criterion, result.lam) == ("REML", search.lams[best])
    for at in (best - 20, best, best + 20):
        own = 1.0 if weights is None else weights
        expected = restricted_likelihood(values, search.lams[at], own, basis)
        assert search.errors[at] == pytest.approx(expected, rel=1e-6)


def test_reml_does_not_depend_on_the_units_of_variables():
    def chosen(*variables):
        return fb.smooth(fb.FunctionalData(np.dstack(variables), POINTS), BASIS).lam

    smoother = POINTS + VALUES[:, ::-1] - VALUES[:, ::-1].mean(axis=0)
    assert chosen(VALUES, 1e6 * smoother) == chosen(1e6 * VALUES, smoother)
    assert chosen(VALUES, 0 * VALUES) == chosen(VALUES)


def test_children_do_not_shrink_and_one_curve_is_not_interpolated():
    heights, ages = fb.datasets.load_growth().height, np.linspace(1, 18, 400)
    for size in (25, 35):
        fit = fb.smooth(heights, fb.BSpline((1, 18), size, order=6), penalty=4)
        assert fit.data(ages, deriv=1).min() > -2
    t = np.linspace(0, 1, 17)
    curves = np.sin(2 * np.pi * t) + 0.3 * np.random.default_rng(0).normal(size=(100, 1, 17))
    fits = [fb.smooth(fb.FunctionalData(y, t), fb.BSpline((0, 1), 19)) for y in curves]
    assert sum(fit.df > 15 for fit in fits) <= 3


@pytest.fixture
def shortcuts(monkeypatch):
    """Make nine curves take the route of thousands."""
    monkeypatch.setattr(own_points, "FEWEST_FOR_SHORTCUT", 2)
    monkeypatch.setattr(linear, "MOST_SEARCHED_WHOLE", 2)
    monkeypatch.setattr(linear, "PILOT_CURVES", 1)


WAVES = fb.Fourier((0, 1), 11)
SHORTCUTS = {
    "banded": (BASIS, None),
    "banded, own weights": (BASIS, WEIGHTS),
    "one band": (WAVES, WEIGHTS),
    "imputed": (WAVES, None),
    "imputed, weights": (WAVES, WEIGHTS[0]),
}


@pytest.mark.parametrize("lam", [0, 1e-4, 1.0, 1e12])
@pytest.mark.parametrize("case", SHORTCUTS)
def test_shortcuts_give_the_same_fits(case, lam, request):
    basis, weights = SHORTCUTS[case]
    data = fb.FunctionalData(np.vstack([GAPPED[:8], VALUES[8:]]) + 1e3, POINTS)
    expected = fb.smooth(data, basis, lam, weights=weights)
    request.getfixturevalue("shortcuts")
    found = fb.smooth(data, basis, lam, weights=weights)
    assert_close(found.data(POINTS) - 1e3, expected.data(POINTS) - 1e3)
    assert_close(found.df, expected.df, 1e-8)
    assert_close(found.gcv, expected.gcv, 1e-8)
    if 0 < lam <= 1:
        fits = own_points.OwnGaps(data, Coordinates(basis, 2), weights, POINTS).fit(lam)
        roots = expected.data.coefs @ basis.penalty_root(2).T
        assert_close(fits.penalties, lam * np.sum(roots**2, axis=1), 1e-6)


@pytest.mark.parametrize("case", SHORTCUTS)
@pytest.mark.parametrize(("seen", "lam"), [(34, 1e-6), (20, 1e-6), (0, 1e-6)])
def test_shortcuts_refuse_with_the_same_figures(case, seen, lam, request, monkeypatch):
    monkeypatch.setattr(linear, "probe_points", lambda points, basis: points)
    basis, weights = SHORTCUTS[case]
    values = 5 + (VALUES - 5) / 50 + np.sin(2 * np.pi * POINTS) * np.linspace(1, 1.3, 9)[:, None]
    values[2, seen:] = np.nan

    def refusal():
        with pytest.raises(ValueError, match="curve 2") as caught:
            fb.smooth(fb.FunctionalData(values, POINTS), basis, lam, weights=weights)
        return [float(number) for number in re.findall(r"\d+\.?\d*", str(caught.value))]

    expected = refusal()
    request.getfixturevalue("shortcuts")
    assert refusal() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("lam", ["reml", "gcv", [1e-6, 1e-4, 1e-2, 1, 1e9]])
@pytest.mark.parametrize("noise", [1, 1e-6])
@pytest.mark.parametrize("case", ["banded, own weights", "one band", "imputed, weights"])
def test_a_search_from_a_pilot_ends_at_the_best_of_all(case, lam, noise, request):
    basis, weights = SHORTCUTS[case]
    signal = fb.smooth(fb.FunctionalData(VALUES, POINTS), basis).data(POINTS)
    data = fb.FunctionalData(signal + noise * (GAPPED - signal), POINTS)
    whole = fb.smooth(data, basis, lam, weights=weights).search
    request.getfixturevalue("shortcuts")
    search = fb.smooth(data, basis, lam, weights=weights).search
    assert search.best == whole.best
    assert len(search.lams) <= max(5, len(whole.lams) / 3)
    np.testing.assert_allclose(search.errors, whole.errors[np.isin(whole.lams, search.lams)], 1e-5)


@pytest.mark.parametrize(("start", "lowest"), [(0, 70), (99, 0), (50, 99), (37, 37), (30, 33)])
def test_a_descent_finds_a_distant_minimum_in_few_steps(start, lowest):
    search = descend(lambda lams: (lams - lowest) ** 2, np.arange(100.0), start, "GCV")
    assert search.best == lowest
    assert len(search.lams) < 45


def test_results_are_immutable_records_that_own_their_inputs(tmp_path):
    penalty, weights = BASIS.penalty(2), WEIGHTS[0].copy()
    result = fb.smooth(fb.FunctionalData(VALUES, POINTS), BASIS, [1e-4, 1], penalty, weights)
    penalty[:] = weights[:] = 0
    assert_close(VALUES @ result.coefficient_map().T, result.data.coefs)
    assert_close(result.penalty_matrix(), BASIS.penalty(2))
    assert repr(result.search) == "LambdaSearch(best=0.0001 by GCV, of 2 from 0.0001 to 1)"
    with pytest.raises(AttributeError, match="replace"):
        result.lam = 1
    long = fb.IrregularData.from_matrix(GAPPED, POINTS)
    weighted = fb.smooth(long, BASIS, 1e-4, [(2.0, 2)], weights=lambda t: 1 + t)
    assert_close(weighted.data.coefs, next(one_by_one(GAPPED, 2e-4, 1 + POINTS)))
    assert weighted.coefficient_map() is None
    fb.write_rds(tmp_path / "fit.rds", weighted)
    assert_close(fb.read_rds(tmp_path / "fit.rds").weights, 1 + long.points)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": VALUES}, "needs values on a grid"),
        ({"data": fb.FunctionalData(VALUES[:0], POINTS)}, "no curves"),
        ({"data": fb.combine({"a": fb.FunctionalData(VALUES, POINTS)})}, "Smooth each"),
        ({"data": fb.IrregularData.from_matrix(VALUES, POINTS), "weights": WEIGHTS}, "function"),
        ({"basis": 12}, "needs a basis"),
        ({"lam": "loo"}, '"reml" or "gcv"'),
        ({"lam": []}, "empty"),
        ({"weights": [1, 2]}, "must have shape"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(ValueError, match=message):
        fb.smooth(**{"data": fb.FunctionalData(VALUES, POINTS), "basis": BASIS} | change)
