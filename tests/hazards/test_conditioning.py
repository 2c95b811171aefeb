"""Ill-conditioned problems, against 60-digit arithmetic and closed forms."""

import mpmath as mp
import numpy as np
import pytest

import fdabridge as fb
from tests.oracles import aligned, assert_close, rough_curves, textbook_fpca

VALUES, POINTS = rough_curves(25, 30)


@pytest.fixture(autouse=True)
def sixty_digits():
    with mp.workdps(60):
        yield


def precise_scores(coefs, gram, penalty, count):
    centred = mp.matrix((coefs - coefs.mean(axis=0)).tolist())
    whitened = centred * gram * mp.cholesky(gram + penalty).T ** -1
    vectors = mp.eigsy(whitened.T * whitened)[1]
    scores = np.array((whitened * vectors).tolist(), dtype=float)[:, ::-1][:, :count]
    return scores * np.sign([float(sum(vectors[:, gram.rows - 1 - k])) for k in range(count)])


def monomial_integrals(start, end, size, order):
    def entry(i, j):
        if min(i, j) < order:
            return 0
        power = i + j - 2 * order + 1
        return (
            mp.ff(i, order)
            * mp.ff(j, order)
            * (mp.mpf(end) ** power - mp.mpf(start) ** power)
            / power
        )

    return mp.matrix([[entry(i, j) for j in range(size)] for i in range(size)])


@pytest.mark.parametrize("lam", [0, 1e-4, 1e4, 1e10, 1e16])
def test_monomials_at_any_lambda(lam):
    coefs, basis = VALUES[:, :5], fb.Monomial((0, 1), 5)
    gram, penalty = (monomial_integrals(0, 1, 5, order) for order in (0, 2))
    found, expected = (
        fb.fpca(fb.FunctionalData(coefs, basis), 2, lam=lam),
        precise_scores(coefs, gram, lam * penalty, 2),
    )
    assert_close(
        found.scores / np.abs(expected).max(axis=0), expected / np.abs(expected).max(axis=0)
    )


def test_six_monomials_on_calendar_years_are_right_or_refused():
    years, basis = 1900 + 120 * POINTS, fb.Monomial((1900, 2020), 6)
    polynomials = fb.smooth(
        fb.FunctionalData(VALUES, years), fb.BSpline((1900, 2020), 6, order=6), 0
    ).data
    try:
        fit = fb.fpca(fb.smooth(fb.FunctionalData(VALUES, years), basis, 0).data, 3)
    except ValueError as error:
        assert "too nearly dependent" in str(error)
    else:
        expected = fb.fpca(polynomials, 3).scores.T
        assert_close(aligned(fit.scores.T, expected), expected, 1e-5)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("order", [4, 8])
def test_a_huge_lambda_smooths_to_a_straight_line(order, gaps):
    values = VALUES.copy()
    values[:, 7] = np.nan if gaps else values[:, 7]
    seen = ~np.isnan(values[0])
    result = fb.smooth(fb.FunctionalData(values, POINTS), fb.BSpline((0, 1), 20, order), 1e16)
    lines = np.polynomial.polynomial.polyfit(POINTS[seen], values[:, seen].T, 1)
    assert_close(result.data([0, 1]), np.column_stack([lines[0], lines.sum(axis=0)]))
    assert np.mean(result.df) == pytest.approx(2)


@pytest.mark.parametrize(
    "space", [fb.Grid(POINTS), fb.BSpline((0, 1), 30), fb.BSpline((0, 1), 30, 8)], ids=repr
)
def test_a_huge_lambda_gives_the_components_among_straight_lines(space):
    lines = fb.FunctionalData(np.eye(2), fb.Monomial((0, 1), 2)).to(space)
    data = fb.FunctionalData(VALUES, space)
    values, _, scores, _ = textbook_fpca(
        VALUES, lines.inner(), count=2, cross=space.apply_gram(lines.coefs).T
    )
    fit = fb.fpca(data, 2, lam=1e16)
    assert_close(fit.eigenvalues, values)
    assert_close(aligned(fit.scores.T, scores.T), scores.T, 1e-8)


def test_a_fourier_period_longer_than_the_domain():
    basis = fb.Fourier((0, 1), 7, period=3)
    curves = fb.smooth(fb.FunctionalData(VALUES, POINTS), basis, 0).data
    nodes, weights = np.polynomial.legendre.leggauss(40)
    values = textbook_fpca(curves((nodes + 1) / 2), np.diag(weights / 2))[0]
    assert_close(fb.fpca(curves, 3).eigenvalues, values)
    with pytest.raises(ValueError, match="too nearly dependent"):
        fb.fpca(fb.FunctionalData(VALUES[:, :29], fb.Fourier((0, 1), 29, period=5)), 3)


def test_a_penalty_beyond_double_precision_is_refused():
    values, points = rough_curves(5, 5000)
    with pytest.raises(ValueError, match="beyond double precision"):
        fb.fpca(fb.FunctionalData(values, points), 2, lam=1.0, penalty=5)
