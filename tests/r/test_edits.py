"""What is read after the edits that people make in R, here made to the tree as R makes them."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import fdabridge as fb
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.tree import Vector, named_list, numeric
from tests.oracles import assert_close, rough_curves
from tests.r.sameness import assert_same

VALUES, POINTS = rough_curves(12, 9)
CURVES = fb.FunctionalData(VALUES, POINTS, np.arange(100, 112))
BASIS = fb.BSpline((0, 1), 5)
SMOOTH = CURVES.to(BASIS)
DAYS = np.datetime64("2024-01-01") + np.arange(9)
VISITS = fb.IrregularData([1, 1, 2, 2, 3, 3], DAYS[[0, 2, 3, 5, 4, 8]], np.arange(6))


def assign(tree, name, value):
    tree.values[tree.names.index(name)] = value


def pick(tree, name, axis, chosen):
    """Index a matrix along one axis. Its dimnames follow."""
    matrix = tree.get(name)
    names = list(matrix.dimnames)
    names[axis] = names[axis] and [names[axis][place] for place in chosen]
    assign(tree, name, numeric(matrix.array().take(chosen, axis), dimnames=names))


def keep_subjects(tree, chosen):
    for name in ("Ly", "Lt"):
        subjects = tree.get(name)
        assign(tree, name, named_list({key: subjects.get(key) for key in chosen}))


def test_dates_outlast_dropped_and_added_subjects():
    tree = to_tree(VISITS)
    keep_subjects(tree, ["2"])
    assert_same(from_tree(tree), VISITS[1:2])
    tree = to_tree(VISITS)
    for name, number in (("Ly", 1), ("Lt", 19900)):
        tree.get(name).values.append(numeric([number]))
        tree.get(name).names.append("new")
    assert from_tree(tree).clock == VISITS.clock


def test_days_turned_into_whole_weeks_are_numbers():
    tree = to_tree(fb.IrregularData([1, 1, 2, 2], np.array([0, 7, 1, 8], "m8[D]"), np.arange(4)))
    for times in tree.get("Lt").values:
        times.values = times.values // 7
    assert from_tree(tree).clock is None


@pytest.mark.parametrize(("shift", "dated"), [(0, True), (-19723, False)])
def test_dates_outlast_dropped_points_but_not_a_baseline(shift, dated):
    tree = to_tree(fb.FunctionalData(VALUES, DAYS))
    pick(tree, "data", 1, [2, 3, 4])
    assign(tree, "argvals", numeric(tree.get("argvals").values[2:5] + shift))
    assign(tree, "rangeval", numeric(tree.get("argvals").values[[0, -1]]))
    assert (from_tree(tree).space == fb.Grid(DAYS[2:5])) is dated
    assert (from_tree(tree).space.clock is not None) is dated


def test_fdata2pc_of_dated_curves_scores_them():
    dated = fb.FunctionalData(VALUES, DAYS)
    fit = fb.compat.fdata2pc(dated, 2)
    tree = to_tree(fit)
    del tree.attributes["fdabridge"]
    for name in ("basis", "rotation"):
        del tree.get(name).attributes["fdabridge"]
    back = from_tree(tree)
    assert back.components.space == dated.space
    assert_close(back.transform(dated), fit.transform(dated))


def test_labels_follow_the_sorted_columns_of_an_fd():
    tree = to_tree(SMOOTH)
    pick(tree, "coefs", 1, range(11, -1, -1))
    assert_same(from_tree(tree), SMOOTH[::-1])


def test_labels_keep_their_type_among_chosen_scores():
    tree = to_tree(fb.fpca(CURVES, 2))
    pick(tree, "scores", 0, [5, 2])
    assert from_tree(tree).labels.tolist() == [105, 102]


def test_variables_of_different_subjects_are_not_paired():
    tree = to_tree(fb.combine({"x": CURVES, "y": CURVES**2}))
    pick(tree.get("x"), "data", 0, [0, 1, 2])
    pick(tree.get("y"), "data", 0, [1, 2, 3])
    with pytest.warns(UserWarning, match="would pair different subjects"):
        apart = from_tree(tree)
    assert apart["y"].labels.tolist() == [101, 102, 103]


@pytest.mark.parametrize("first", [["1", "2"], ["1", "2", "3"]])
def test_markers_pair_by_label_after_subjects_are_dropped(first):
    tree = to_tree(fb.combine({"a": VISITS, "b": VISITS}))
    keep_subjects(tree.get("a"), first)
    keep_subjects(tree.get("b"), ["2", "3"])
    back = from_tree(tree)
    assert back.labels.tolist() == [1, 2, 3]
    assert back.variable("b").counts.tolist() == [0, 2, 2]
    assert back.variable("b").values.tolist() == [2, 3, 4, 5]


def test_a_fit_that_lost_its_attributes_never_scores_without_its_model():
    pair = SMOOTH.with_coefs(np.dstack([SMOOTH.coefs, 100 * SMOOTH.coefs[::-1]]))
    for data in (pair, fb.combine({"x": CURVES, "y": 100 * CURVES**2})):
        tree = to_tree(fb.fpca(data, 2, scale=True))
        del tree.attributes["fdabridge"]
        with pytest.raises(ValueError, match="taken out"):
            from_tree(tree).transform(data)


def test_rotated_harmonics_can_be_dropped_and_rotated_again():
    fit = fb.fpca(SMOOTH, 3).varimax()
    tree = to_tree(fit)
    pick(tree.get("harmonics"), "coefs", 1, [0, 1])
    pick(tree, "scores", 1, [0, 1])
    again = from_tree(tree).varimax()
    assert_close(again.transform(SMOOTH), again.scores)
    assert_close(again.eigenvalues, np.mean(again.scores**2, axis=0))


def test_fewer_scores_leave_the_variances_of_a_further_rotation_alone():
    fit = fb.fpca(SMOOTH, 3).varimax(2)
    tree = to_tree(fit)
    pick(tree, "scores", 0, [0, 1, 2])
    assert_close(from_tree(tree).varimax().eigenvalues, fit.varimax().eigenvalues)


def test_a_pipeline_of_our_estimators_is_stored(through_file):
    pipeline = make_pipeline(fb.Smoother(BASIS), "passthrough", fb.FPCA(2)).fit(CURVES)
    assert to_tree(pipeline).get("fpca").classes == ("pca.fd",)
    for read in (fb.read_model, fb.read_rds):
        back = through_file(pipeline, read)
        assert_same(back.steps, pipeline.steps)
        assert_close(back.transform(CURVES), pipeline.transform(CURVES))
    with pytest.raises(ValueError, match=r"'ridge' is a Ridge.*pipeline\[:-1\]"):
        through_file(make_pipeline(fb.FPCA(2), Ridge()))


def test_a_state_that_is_not_ours_is_ignored():
    tree = to_tree(fb.fpca(SMOOTH, 2))
    assign(tree.attributes["fdabridge"], "state", Vector("list", []))
    assert np.isnan(from_tree(tree).lam)


def test_an_fdpar_names_the_way_to_change_it():
    par = fb.r.FdPar(BASIS)
    with pytest.raises(AttributeError, match=r"\.replace"):
        par.lambda_ = 1
    assert par.replace(lambda_=1).lambda_ == 1


@pytest.mark.live_r
def test_r_prints_a_fit_without_its_state(tmp_path, rscript):
    fb.write_rds(tmp_path / "fit.rds", fb.FPCA(2).fit(SMOOTH))
    printed = rscript("print(readRDS(commandArgs(TRUE)))", tmp_path / "fit.rds")
    assert "$harmonics" in printed
    assert "digests" not in printed


def test_a_fit_that_lost_its_attributes_keeps_its_quadrature_weights():
    fit = fb.FPCA(2, weights=np.linspace(1, 3, 9)).fit(CURVES)
    tree = to_tree(fit)
    del tree.attributes["fdabridge"]
    assert_close(from_tree(tree).transform(CURVES), fit.transform(CURVES))
