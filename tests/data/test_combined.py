import numpy as np
import pytest

import fdabridge as fb
from tests.oracles import assert_close

RNG = np.random.default_rng(0)
IDS = list("abcdef")
SMOOTH = fb.FunctionalData(
    RNG.normal(size=(6, 5)), fb.BSpline((0, 1), 5), IDS, names=fb.Names("Phase", "Angle")
)
ROUGH = fb.FunctionalData(RNG.normal(size=(6, 4)), [0, 0.2, 0.7, 1], IDS, names=fb.Names("Day"))
IMAGES = fb.FunctionalData(RNG.normal(size=(6, 2, 3)), fb.ProductGrid([0, 1], [0, 1, 3]))
VISITS = fb.IrregularData(["z", "b", "b"], [5, 1, 2], [7, 8, 9])


def test_variables_are_matched_by_label_and_come_back():
    both = fb.combine({"hip": SMOOTH, "rain": ROUGH[::-1]})
    assert (list(both.labels), both.n_variables, both.shape) == (IDS, 2, (6, 9))
    assert_close(both.variable("rain").coefs, ROUGH.coefs)
    assert (both.variable(0).space, both.variable(0).names) == (SMOOTH.space, SMOOTH.names)
    assert both["c"].variable(1).names == fb.Names("Day", "rain")
    renamed = both.replace(names=both.names._replace(variables=("knee", "snow")))
    assert_close(renamed.variable("snow").coefs, ROUGH.coefs)


def test_everything_adds_over_the_variables():
    parts = {"hip": SMOOTH, "rain": ROUGH, "scan": IMAGES}
    every = fb.combine(parts)
    assert_close(every.inner(), sum(part.inner() for part in parts.values()))
    assert_close(every.norm() ** 2, sum(part.norm() ** 2 for part in parts.values()))
    centred = 2 * (every - every.mean()) + 1
    assert_close(centred.variable("scan").coefs, 2 * (IMAGES.coefs - IMAGES.coefs.mean(0)) + 1)
    with pytest.raises(ValueError, match=r"\.variable\(name\)"):
        every([0.5])


def test_curves_on_one_domain_evaluate_and_move_together():
    both, points = fb.combine({"hip": SMOOTH, "rain": ROUGH}), [0.1, 0.5]
    assert_close(both(points), np.stack([SMOOTH(points), ROUGH(points)], axis=-1))
    assert_close(both.to(points)(points), both(points))
    assert_close(both.derivative().variable("hip")(points), SMOOTH(points, deriv=1))
    assert_close(both.restrict((0.2, 0.7))([0.5]), both([0.5]))
    assert_close(both.variance(points), both(points).var(axis=0, ddof=1))


def test_a_3d_array_has_the_same_inner_products():
    stacked = fb.FunctionalData(RNG.normal(size=(6, 5, 2)), SMOOTH.space)
    both = fb.combine({"1": stacked.variable(0), "2": stacked.variable(1)})
    assert_close(both.inner(stacked), stacked.inner())
    assert_close(stacked.with_rows(stacked.rows).coefs, stacked.coefs)
    for method in ("modified_band", "band"):
        assert_close(fb.depth(both, method), fb.depth(stacked, method))
    scaled = stacked.with_coefs(stacked.coefs * np.sqrt(fb.fpca(both).variable_weights))
    assert_close(fb.depth(both, "modal"), fb.depth(scaled, "modal"))
    assert list(fb.outliers(both, factor=0.5)) == list(fb.outliers(stacked, factor=0.5))


def test_a_subject_may_lack_a_variable_beside_irregular_ones():
    both = fb.combine({"rain": ROUGH[:2], "marker": VISITS})
    assert (list(both.labels), both.shape, both.n_variables) == (["a", "b", "z"], (3,), 2)
    assert list(both.variable("marker").counts) == [0, 2, 1]
    assert list(np.isnan(both.variable("rain").coefs).all(axis=1)) == [False, False, True]
    assert list(both["b"].variable(1).values) == [8, 9]
    assert [len(subject) for subject in both] == [1, 1, 1]
    with pytest.raises(ValueError, match="SparseFPCA"):
        np.asarray(both)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"x": SMOOTH, "y": ROUGH[1:]}, "do not match.*'y' lacks 1 of 6.*'a'"),
        ({"x": VISITS, "y": fb.IrregularData([1], [0], [0])}, "do not match"),
        ({"x": SMOOTH, "y": ROUGH[[0, 0, 1, 2, 3, 4, 5]]}, "'a' is repeated in 'y'"),
        ({"x": SMOOTH, "y": IMAGES[1:]}, "different numbers"),
        ({"x": SMOOTH, "y": ROUGH[::-1], "z": IMAGES}, "'z' has no labels"),
        ({"x": SMOOTH.coefs}, "not ndarray"),
        ({"x": fb.combine({"a": SMOOTH, "b": ROUGH})}, "has 2 variables"),
        ({1: SMOOTH}, "is text"),
        ([SMOOTH, ROUGH], "takes a dict"),
    ],
)
def test_what_cannot_be_combined(variables, message):
    with pytest.raises(ValueError, match=message):
        fb.combine(variables)


def test_sorted_points_are_remembered_through_combining():
    both = fb.combine({"hip": SMOOTH, "rain": fb.FunctionalData(ROUGH.coefs, [3, 2, 1, 0])})
    with pytest.raises(ValueError, match="out of order"):
        fb.fpca(both.variable("rain"), weights=[1, 2, 3, 4])
