import numpy as np
import pytest

import fdabridge as fb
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
