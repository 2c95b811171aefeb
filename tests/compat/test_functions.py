"""What the validation cannot ask of R: where R is wrong or arbitrary, and bad input."""

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge import compat as c
from tests.oracles import assert_close

GROWTH = fb.datasets.load_growth().height[::4]
AGE, HEIGHTS = GROWTH.points, GROWTH.coefs.T
BASIS = fb.BSpline((1, 18), 9)
CURVES = fb.smooth(GROWTH, BASIS, 0).data
GAIT = fb.smooth(fb.datasets.load_gait().angles, fb.Fourier((0, 1), 7), 0).data
CORRELATED = np.linalg.inv(0.5 ** np.abs(np.subtract.outer(np.arange(31), np.arange(31))))


@pytest.mark.parametrize("curves", [CURVES[:3], GAIT[:3]], ids=["one", "two"])
def test_harmonics_beyond_the_rank_are_orthonormal_with_the_rest(curves):
    fit = c.pca_fd(curves, 5, c.fdPar(curves.space, 2, 1e-4))
    rough = fit.harmonics.derivative(2)
    assert_close(fit.harmonics.inner() + 1e-4 * rough.inner(), np.eye(5))
    assert fit.scores.shape[:2] == (3, 5)
    assert_close(fit.transform(curves), fit.decomposition_.scores)
    assert fit.values[1] > 0 == fit.values[2:].max()


def test_components_beyond_the_rank_have_no_variance():
    fit = c.fdata2pc(GROWTH[:4], 4)
    assert fit.d[3] < 1e-12 * fit.d[0]
    assert_close(fit.u.T @ fit.u, np.diag([1, 1, 1, 0]))


def test_a_multivariate_varimax_reports_the_variance_of_its_scores():
    fit = c.pca_fd(GAIT, 3)
    rotated = c.varmx_pca_fd(fit)
    variances = rotated.scores.sum(axis=2).var(axis=0)
    assert_close(rotated.values, variances)
    assert_close(rotated.varprop, variances / fit.values.sum())


def test_where_r_is_wrong_we_follow_the_mathematics():
    fourier = fb.Fourier((0, 4), 3)
    assert_close(c.inprod(c.fd([3, 1, 1], fourier)), [[6]])
    assert_close(c.eval_penalty(fb.Monomial((0, 4), 2), 0, [0, 1]), [[1, 1 / 2], [1 / 2, 1 / 3]])
    values = CURVES([2, 9, 15])
    assert_close(c.cor_fd([2], CURVES, [9, 15]), np.corrcoef(values.T)[:1, 1:])
    assert c.fdata(np.eye(3), fdata2d=True).shape == (1, 9)
    square = c.fdata(np.arange(9.0) ** 2)
    assert_close(c.fdata_deriv(square, 2, "diff").coefs[0, 2:-2], np.full(5, 2.0))


def test_a_weight_matrix_follows_unsorted_points(tmp_path):
    order, rough = np.random.default_rng(0).permutation(31), c.fdPar(BASIS, 2, 1)
    expected = c.smooth_basis(AGE, HEIGHTS, rough, CORRELATED)
    found = c.smooth_basis(AGE[order], HEIGHTS[order], rough, CORRELATED[np.ix_(order, order)])
    assert_close(found.fd.coefs, expected.fd.coefs)
    assert_close(found.coefficient_map(), expected.y2cMap)
    assert_close(found.y2cMap @ found.y, expected.fd.coefs.T)
    plain = c.smooth_basis(AGE[order], HEIGHTS[order], rough)
    assert_close(plain.y2cMap @ HEIGHTS[order], plain.fd.coefs.T)
    assert_close(c.fields(found).argvals[:, 0], AGE[order])


def test_each_curve_at_its_own_points_has_its_own_summary():
    points, weights = np.column_stack([AGE, np.linspace(1, 18, 31)]), AGE
    both = c.smooth_basis(points, HEIGHTS[:, :2], c.fdPar(BASIS, 2, 1), weights)
    each = [
        c.smooth_basis(points[:, i], HEIGHTS[:, i], c.fdPar(BASIS, 2, 1), weights) for i in (0, 1)
    ]
    assert_close(both.df, [one.df for one in each])
    assert_close(both.gcv, [one.gcv[0] for one in each])
    assert pytest.approx(each[0].SSE + each[1].SSE) == both.SSE
    assert both.y2cMap is None


def test_a_smooth_keeps_its_own_copy_and_fills_gaps():
    values = HEIGHTS.copy()
    values[12:, 0] = np.nan
    result = c.smooth_basis(AGE, values, c.fdPar(BASIS, 2, 1))
    values[:] = 0
    assert_close(result.y[:, 1:], HEIGHTS[:, 1:])
    alone = c.smooth_basis(AGE[:12], HEIGHTS[:12, 0], c.fdPar(BASIS, 2, 1))
    assert_close(result.fd[0].coefs, alone.fd.coefs, 1e-7)


def test_names_and_labels_are_kept():
    table = pd.DataFrame(HEIGHTS[:, :2], columns=["a", "b"])
    curves = c.Data2fd(AGE, table, fdnames=["Age", "Child", "Height"])
    assert (list(curves.labels), curves.names[:3]) == (["a", "b"], ("Age", "Height", "Child"))
    two = c.fd(np.ones((9, 1, 2)), BASIS, {"t": "t", "reps": ["one"], "v": ["hip", "knee"]})
    assert (list(two.labels), two.names.variables) == (["one"], ("hip", "knee"))
    values = c.fdata(table.T, AGE, names={"ylab": "cm"})
    assert (list(values.labels), c.fdata_deriv(values).names.value) == (["a", "b"], "d(cm,1)")


def test_an_operator_takes_curves_together_and_one_too_many():
    assert c.Lfd(2, CURVES[:2]) == c.Lfd(2, [CURVES[0], c.fdPar(CURVES[1]), 1.0])
    assert c.Lfd(2) == c.int2Lfd(2)


def test_defaults_that_need_no_search():
    assert c.df2lambda(AGE, BASIS) == 0
    assert not c.fd(basisobj=BASIS).coefs.any()
    assert c.fd(np.full(4, 2.0)).space.domain == (2, 3)
    assert_close(c.Data2fd(np.full(6, 2.0))([0.3]), [[2]], 1e-6)
    assert c.optim_basis(GROWTH).numbasis.min() == 4


def test_several_trims_and_gaps():
    depth = c.depth_FM(GROWTH, trim=[0.1, 0.5])
    for position, trim in enumerate([0.1, 0.5]):
        assert depth.ltrim[position].tolist() == c.depth_FM(GROWTH, trim=trim).ltrim.tolist()
    assert c.func_mean([[1, np.nan], [3, 4]]).coefs.tolist() == [[2, 4]]


def test_the_choice_of_a_basis_takes_any_criterion():
    options = {"lambda_": [100, 1e-3], "numbasis": [5, 12, 6]}
    chosen = c.optim_basis(GROWTH, c.CV_S, **options)
    assert (chosen.numbasis_opt, chosen.lambda_opt) == (12, 1e-3)
    assert chosen.gcv_opt == c.CV_S(GROWTH, chosen.S_opt) == chosen.gcv.min()
    by_aic = c.optim_basis(GROWTH, criteria="AIC", **options)
    assert by_aic.gcv_opt == c.GCV_S(GROWTH, by_aic.S_opt, "AIC")
    assert c.GCV_S(GROWTH, np.eye(31)) == c.CV_S(GROWTH, np.eye(31)) == np.inf


def test_random_curves_take_a_mean_a_seed_and_a_norm():
    mean = c.fdata([5.0, 6, 7], [0, 1, 2], [-1, 3])
    drawn = c.rproc2fdata(4000, mu=mean, sigma="wiener", random_state=0)
    assert_close(drawn.mean().coefs, mean.coefs, 0.01)
    assert drawn.space.limits == (-1, 3)
    assert_close(c.rproc2fdata(4000, mu=mean, sigma="wiener", random_state=0).coefs, drawn.coefs, 0)
    assert_close(c.norm_fdata(c.rproc2fdata(3, AGE, norm=True, random_state=0)), np.ones(3))
    assert_close(c.r_ou(4000, [0, 1], mu=9, random_state=0).mean().coefs, [[9, 9]], 0.01)


def test_an_ldata_goes_to_r_with_its_class():
    joined = c.ldata(x=GROWTH)
    assert joined["x"] is GROWTH
    assert c.fields(joined).df["index"].tolist() == list(range(1, 25))
    assert "ldata" in repr(c.fields(joined))


BAD = {
    "an fd": lambda: c.mean_fd(GROWTH),
    "coefficients, a basis": c.fd,
    "three entries": lambda: c.fd(np.ones(9), BASIS, ["a"]),
    "9 rows": lambda: c.fd(np.ones((2, 9)), BASIS),
    "two entries": lambda: c.create_bspline_basis(breaks=[1]),
    "not decrease": lambda: c.create_bspline_basis(breaks=[0, 2, 1, 3]),
    "ratevec has 2": lambda: c.create_exponential_basis(1, 3, [0, 1]),
    "type of basis": lambda: c.fdata2fd(GROWTH, "wavelet"),
    "2 columns, but there are 24": lambda: c.eval_fd(np.ones((3, 2)), CURVES),
    "needs a bifd": lambda: c.eval_bifd(2, 2, CURVES),
    "one variable at a time": lambda: c.inprod(GAIT),
    "pairs": lambda: c.var_fd(CURVES, CURVES[:3]),
    "do not vary": lambda: c.cor_fd([2], c.fd(np.zeros((9, 3)), BASIS)),
    "only 9 basis": lambda: c.pca_fd(CURVES, 10),
    "NaN": lambda: c.pca_fd(CURVES.with_coefs(CURVES.coefs * np.nan)),
    "rank at most 4": lambda: c.fdata2pc(GROWTH[:4], 5),
    "identical": lambda: c.fdata2pc(np.ones((4, 5))),
    "increasing points": lambda: c.P_penalty([1, 1, 2]),
    "needs the values y, and": lambda: c.smooth_basis(AGE),
    "needs the values y\\.": c.Data2fd,
    "two different": lambda: c.Data2fd([1, 1], [2, 3]),
    "but y has 24": lambda: c.smooth_basis(np.tile(AGE, (2, 1)).T, HEIGHTS, BASIS),
    "31 weights": lambda: c.smooth_basis(AGE, HEIGHTS, BASIS, -AGE),
    "semi-definite": lambda: c.smooth_basis(AGE, HEIGHTS, BASIS, -CORRELATED),
    "underdetermined": lambda: c.smooth_basis(AGE, HEIGHTS, fb.BSpline((1, 18), 40), CORRELATED),
    "one weight a point": lambda: c.lambda2df(AGE, BASIS, CORRELATED, lambda_=1),
    "between 2 and 9": lambda: c.df2lambda(AGE, BASIS, Lfdobj=2, df=1),
    "one variable and one argument": lambda: c.norm_fdata(np.ones((2, 3, 3))),
    "under a name": c.ldata,
    "class_out": lambda: c.fdata_deriv(GROWTH, class_out="matrix"),
    "method is one of": lambda: c.fdata_deriv(GROWTH, method="monoH.FC"),
    "fits no basis": lambda: c.fdata_deriv(GROWTH, method="diff", norder=5),
    "four or more": lambda: c.fdata_deriv([1, 2, 3], method="fmm"),
    "jumps": lambda: c.fdata_deriv(GROWTH, 3, "fmm"),
    "one curve": lambda: c.fdata_cen(GROWTH, GROWTH),
    "one number or 31": lambda: c.norm_fdata(GROWTH, w=[1, 2]),
    "share of curves": lambda: c.depth_FM(GROWTH, trim=[0.1, 1]),
    "bandwidth is 0": lambda: c.depth_mode(GROWTH[:2]),
    "31 x 31": lambda: c.GCV_S(GROWTH, np.eye(3)),
    "criteria is one of": lambda: c.GCV_S(GROWTH, np.eye(31), "BIC"),
    "no candidates": lambda: c.optim_basis(np.eye(5)),
    "needs the points": lambda: c.rproc2fdata(3),
    "sigma is numbers": lambda: c.rproc2fdata(3, AGE, sigma="levy"),
    "starts at 0": lambda: c.rproc2fdata(3, [-1, 1], sigma="OU"),
    "H must lie": lambda: c.rproc2fdata(3, AGE, sigma="fbrownian", par_list={"H": 2}),
    "alpha must": lambda: c.r_ou(3, alpha=0),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_refused_with_its_cause(message):
    with pytest.raises(ValueError, match=message):
        BAD[message]()
