import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import fdabridge as fb

HEIGHTS = fb.datasets.load_growth().height
AGES = HEIGHTS.points
BASIS = fb.BSpline((1, 18), 15)
ANGLES = fb.datasets.load_gait().angles
BASES = {"hip": fb.Fourier((0, 1), 9), "knee": fb.BSpline((0, 1), 12)}


def ending_at(age):
    values = HEIGHTS.coefs.copy()
    values[0, age < AGES] = np.nan
    return HEIGHTS.with_coefs(values)


def accepted(smoother, data):
    try:
        smoother.transform(data)
    except ValueError as error:
        if "too long" not in str(error):
            raise
        return False
    return True


@pytest.mark.parametrize("constraint", [None, "monotone"])
@pytest.mark.parametrize("form", [lambda data: data, fb.IrregularData.from_matrix])
def test_a_new_curve_has_one_fate_in_any_company(form, constraint):
    smoother = fb.Smoother(BASIS, constraint=constraint).fit(form(HEIGHTS[50:70]))
    fates = [
        {accepted(smoother, form(ending_at(age)[:count])) for count in (1, 2, 8)}
        for age in (6, 14, 16, 17, 17.5)
    ]
    assert all(len(fate) == 1 for fate in fates)
    assert (fates[0], fates[-1]) == ({False}, {True})


@pytest.mark.parametrize("weights", [None, 1 + AGES])
def test_the_rule_holds_the_training_samples_variances(weights, tmp_path):
    smoother = fb.Smoother(BASIS, [0.5, 3.0, 1e4], weights=weights).fit(HEIGHTS)
    fit = fb.smooth(HEIGHTS, BASIS, smoother.lam_, weights=weights)
    own = np.ones(len(AGES)) if weights is None else weights
    noise = ((HEIGHTS.coefs - fit.data(AGES)) ** 2 @ own).mean() / (len(AGES) - fit.df)
    roughness = np.vecdot(fit.data.coefs @ BASIS.penalty(2), fit.data.coefs).mean()
    expected = noise, fit.lam * roughness / (fit.df - 2), noise / own.mean()
    fb.write_rds(tmp_path / "fit.rds", smoother)
    (rule,) = fb.read_model(tmp_path / "fit.rds").gap_rules_
    assert_allclose((rule.noise, rule.prior, rule.measurement), expected)
    assert rule.limit == pytest.approx(HEIGHTS.coefs.var(axis=0, ddof=1).mean())


def test_combined_variables_are_smoothed_each_on_its_own(tmp_path):
    parts = {"hip": ANGLES.variable(0), "knee": fb.IrregularData.from_matrix(ANGLES.variable(1))}
    data, penalties = fb.combine(parts), {"hip": 2, "knee": 3}
    smoother = fb.Smoother(BASES, penalty=penalties)
    curves = smoother.fit_transform(data)
    for name, part in parts.items():
        alone = fb.smooth(part, BASES[name], penalty=penalties[name])
        assert smoother.lam_[name] == alone.lam
        assert_array_equal(curves.variable(name).coefs, alone.data.coefs)
    fb.write_rds(tmp_path / "fit.rds", smoother)
    turned = fb.combine(dict(reversed(parts.items())))
    assert_allclose(fb.read_model(tmp_path / "fit.rds").transform(turned[:3]).rows, curves[:3].rows)
    model = make_pipeline(smoother, fb.FunctionalRegression())
    assert cross_val_score(model, data, ANGLES.coefs.mean(axis=(1, 2)), cv=3).min() > 0.95
    with pytest.raises(ValueError, match=r"has the variables \['hip', 'knee'\]"):
        smoother.transform(parts["hip"])
    with pytest.raises(ValueError, match=r"variable 'knee'.*underdetermined"):
        fb.Smoother(BASES | {"knee": fb.BSpline((0, 1), 40)}, 0).fit(data)


def test_constrained_variables_do_not_share_their_units():
    data = fb.FunctionalData(HEIGHTS.coefs[:6, :, None] * [1, 100], AGES)
    smoother = fb.Smoother(BASIS, constraint="monotone").fit(data[:4])
    assert smoother.lam_["2"] == pytest.approx(1e4 * smoother.lam_["1"])
    new = smoother.transform(data[4:])
    assert new.space == smoother.space_
    assert_allclose(new.variable(1)(AGES), 100 * new.variable(0)(AGES), rtol=1e-5)
