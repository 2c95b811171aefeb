"""Awkward but ordinary inputs give the right answer or a clear error, at every entry point."""

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge import compat
from tests.oracles import assert_close, textbook_fpca

RNG = np.random.default_rng(0)
POINTS = np.array([0, 1, 2, 3, 6, 9, 12, 13, 18, 24, 30, 36.0])
WAVES = np.sin(np.outer([0.05, 0.11, 0.2], POINTS) + 1)
VALUES = np.rint(RNG.normal(size=(24, 3)) * [400, 200, 90] @ WAVES + RNG.normal(0, 20, (24, 12)))


def splines(data):
    return fb.BSpline(data.space.domain, 7)


def unit(array):
    return np.asarray(array) / np.abs(array).max()


def smoothed(data):
    curves = fb.smooth(data, splines(data)).data
    return curves.coefs - curves.coefs.mean()


def presmoothed(data):
    return compat.smooth_basis(data.space.points, data.coefs.T, splines(data)).fd


#: Each gives numbers that order and units change by a positive factor at most.
ENTRY_POINTS = {
    "FPCA": lambda data: fb.FPCA(3).fit_transform(data),
    "loo": lambda data: fb.FPCA(3, lam="loo").fit_transform(data),
    "partial_fit": lambda data: (
        fb.FPCA(3).partial_fit(data[:9]).partial_fit(data[9:]).transform(data)
    ),
    "varimax": lambda data: fb.fpca(data, 3).varimax().scores,
    "bootstrap": lambda data: fb.bootstrap(data, 2, 10).eigenvalues,
    "smooth": smoothed,
    "SparseFPCA": lambda data: fb.SparseFPCA(3).fit_transform(data),
    "pca_fd": lambda data: compat.pca_fd(presmoothed(data), 3).scores,
    "fdata2pc": lambda data: compat.fdata2pc(data, 3, lambda_=1).x[:, :3],
    "depth_mode": lambda data: compat.depth_mode(data).dep,
    "depth": fb.depth,
    "modal depth": lambda data: fb.depth(data, "modal"),
}
ORDER = RNG.permutation(12)
READ_ONLY = np.broadcast_to(VALUES, VALUES.shape)
SAME_CURVES = {
    "shuffled": (VALUES[:, ORDER], POINTS[ORDER]),
    "descending": (VALUES[:, ::-1], POINTS[::-1]),
    "epoch seconds": (VALUES, 1.7e9 + 3600 * POINTS),
    "nanoseconds": (VALUES, 1_700_000_000 * 10**9 + POINTS.astype(np.int64) * 3600 * 10**9),
    "datetime64": (VALUES, np.datetime64("2024-01-01") + POINTS.astype("m8[h]")),
    "metres": (VALUES, 4e-7 + 1e-9 * POINTS),
    "tiny values": (VALUES * 1e-12, POINTS),
    "huge mean": (VALUES + 1e9, POINTS),
    "int16": (VALUES.astype(np.int16), POINTS.astype(np.int16)),
    "float32": (VALUES.astype(np.float32), POINTS.astype(np.float32)),
    "masked": (np.ma.masked_array(VALUES), POINTS),
    "nullable": (pd.DataFrame(VALUES).astype("Int64"), pd.array(POINTS, "Float64")),
    "matrix": (VALUES.view(np.matrix), POINTS),
    "read-only": (READ_ONLY, POINTS),
    "strided": (np.asfortranarray(np.repeat(VALUES, 2, axis=1))[:, ::2], POINTS),
}


@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_order_units_and_types_change_nothing(entry):
    expected = unit(ENTRY_POINTS[entry](fb.FunctionalData(VALUES, POINTS)))
    for name, (values, points) in SAME_CURVES.items():
        found = unit(ENTRY_POINTS[entry](fb.FunctionalData(values, points)))
        np.testing.assert_allclose(found, expected, atol=1e-7, rtol=0, err_msg=name)


def test_uneven_visits_are_weighted_by_their_spacing():
    weights = np.trapezoid(np.eye(12), POINTS)
    assert_close(
        fb.fpca(fb.FunctionalData(VALUES, POINTS), 3).scores,
        textbook_fpca(VALUES, np.diag(weights))[2],
    )


def test_weights_of_unsorted_points_are_never_misplaced():
    data, weights = fb.FunctionalData(VALUES[:, ORDER], POINTS[ORDER]), 1 + POINTS[ORDER]
    for use in (
        lambda w: fb.smooth(data, splines(data), weights=w),
        lambda w: fb.fpca(data, weights=w),
    ):
        with pytest.raises(ValueError, match="out of order"):
            use(weights)
    expected = fb.smooth(data, splines(data), 0, weights=lambda t: 1 + t).data.coefs
    found = compat.smooth_basis(POINTS[ORDER], VALUES[:, ORDER].T, splines(data), weights)
    assert_close(found.fd.coefs, expected)
    assert_close(VALUES[:, ORDER] @ found.y2cMap.T, expected)


def test_replicates_are_smoothed_and_refused_as_a_grid():
    data = fb.FunctionalData(np.hstack([VALUES + 5, VALUES - 5]), np.tile(POINTS, 2))
    once = fb.smooth(fb.FunctionalData(VALUES, POINTS), splines(data), 1.0)
    assert_close(fb.smooth(data, splines(data), 2.0).data.coefs, once.data.coefs)
    for use in (fb.fpca, fb.FPCA(lam="loo").fit, fb.depth, compat.fdata2pc):
        with pytest.raises(ValueError, match="repeats the point"):
            use(data)


@pytest.mark.parametrize(
    "hidden",
    [
        np.ma.masked_equal(VALUES, VALUES[5, 2]),
        pd.DataFrame(VALUES).astype("Float64").mask(VALUES[5, 2] == VALUES),
    ],
)
def test_masks_count_as_missing(hidden):
    data, gapped = (
        fb.FunctionalData(hidden, POINTS),
        np.where(VALUES[5, 2] == VALUES, np.nan, VALUES),
    )
    assert_close(smoothed(data), smoothed(fb.FunctionalData(gapped, POINTS)))
    with pytest.raises(ValueError, match="missing value"):
        fb.FPCA().fit(hidden)


@pytest.mark.parametrize("points", [POINTS[:5], np.r_[0:5:0.5, 31:36:0.5]])
def test_underdetermined_fits_name_the_remedy(points):
    basis, values = fb.BSpline((0, 36), 12), np.cos(points)
    for use in (
        lambda: fb.smooth(fb.FunctionalData(values, points), basis, 0),
        lambda: compat.smooth_basis(points, values, basis),
    ):
        with pytest.raises(ValueError, match=r"underdetermined.*positive lambda"):
            use()


@pytest.mark.parametrize(
    "use", [fb.fpca, fb.FPCA(2, lam="loo").fit, fb.bootstrap, compat.fdata2pc, fb.SparseFPCA().fit]
)
@pytest.mark.parametrize(
    "values", [VALUES[:1], np.tile(VALUES[0] / 7, (9, 1)), np.full((9, 12), 0.1), np.zeros((9, 12))]
)
def test_curves_that_do_not_vary_are_refused(use, values):
    with pytest.raises(ValueError, match=r"at least|identical|rank 0|more than one time"):
        use(fb.FunctionalData(values, POINTS))


def test_constant_curves_have_one_component():
    data = fb.FunctionalData(np.outer(VALUES[:, 0] / 7, np.ones(12)), POINTS)
    assert_close(fb.fpca(data).components.coefs, np.full((1, 12), 1 / 6))
    with pytest.raises(ValueError, match="rank 1"):
        fb.fpca(data, 2)


def test_a_sign_rule_whose_sum_is_zero_is_stable():
    points = np.linspace(-1, 1, 21)
    for seed in range(8):
        sizes = np.random.default_rng(seed).normal(size=(9, 1))
        assert fb.fpca(fb.FunctionalData(sizes * points, points), 1).components.coefs[0, 0] > 0


def test_mismatches_are_refused_naming_both():
    data = fb.FunctionalData(VALUES, POINTS)
    pca = fb.FPCA(2).fit(data)
    with pytest.raises(ValueError, match=r"\(0, 36\).*\(0, 72\)"):
        pca.transform(fb.FunctionalData(VALUES, 2 * POINTS))
    with pytest.raises(ValueError, match=r"Grid.*BSpline"):
        pca.transform(fb.FunctionalData(VALUES, fb.BSpline((0, 36), 12)))
    with pytest.raises(ValueError, match="outside the domain"):
        pca.components_([37])
    with pytest.raises(ValueError, match="transpose"):
        fb.FunctionalData(VALUES.T, POINTS)
    with pytest.raises(ValueError, match="12 rows and a column for each curve"):
        compat.smooth_basis(POINTS, VALUES, splines(data))


def test_no_state_outlives_a_fit():
    values, points, matrix = VALUES.copy(), POINTS.copy(), np.eye(12)
    data = fb.FunctionalData(values, points)
    pca = fb.FPCA(2, lam=1.0, penalty=matrix).fit(data)
    scores = pca.transform(data)
    values[:], points[:], matrix[:] = 0, 0, 2 * np.eye(12)
    assert np.array_equal(pca.transform(data), scores)
    weights = np.diag(np.trapezoid(np.eye(12), 10 * POINTS))
    found = pca.set_params(centering=False).fit_transform(fb.FunctionalData(VALUES, 10 * POINTS))
    assert_close(found, textbook_fpca(VALUES, weights, matrix, 2, centering=False)[2])


@pytest.mark.parametrize(
    "estimator", [fb.FPCA(2), fb.SparseFPCA(2), fb.Smoother(fb.BSpline((0, 36), 6))]
)
def test_a_bare_array_is_not_put_on_other_points_than_the_fits(estimator):
    with pytest.raises(ValueError, match="bare array"):
        estimator.fit(fb.FunctionalData(VALUES, POINTS)).transform(VALUES)


def test_a_long_table_is_not_taken_for_a_wide_one():
    long = fb.to_pandas(fb.FunctionalData(VALUES, POINTS), "long")
    assert_close(
        fb.FPCA(2).fit_transform(long), fb.fpca(fb.FunctionalData(VALUES, POINTS), 2).scores
    )
    with pytest.raises(ValueError, match="SparseFPCA"):
        fb.FPCA(2).fit(long[1:])


def test_masked_rows_and_named_scores():
    with pytest.raises(ValueError, match="missing value"):
        fb.FPCA().fit([VALUES[0], *np.ma.masked_equal(VALUES[1:], VALUES[5, 2])])
    fit = fb.fpca(fb.FunctionalData(VALUES, POINTS), 2)
    assert_close(
        fit.inverse_transform(fb.to_pandas(fit)[["PC2"]]).coefs,
        fit.inverse_transform(fit.scores * [0, 1]).coefs,
    )


def test_unsorted_grids_as_a_penalty_or_for_the_components():
    grid, data = fb.Grid(POINTS[ORDER]), fb.FunctionalData(VALUES, POINTS)
    with pytest.raises(ValueError, match="out of order"):
        fb.fpca(fb.FunctionalData(VALUES[:, ORDER], grid), lam=1, penalty=grid.penalty(2))
    assert_close(
        fb.bootstrap(data, 2, 5, components_basis=grid).coefs, fb.bootstrap(data, 2, 5).coefs
    )
