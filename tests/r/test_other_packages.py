"""The curves and fits of R's other packages, against what those packages made and computed."""

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.r.mapping import from_tree, is_converted, to_tree
from fdabridge.r.objects import CentredMonomial
from fdabridge.r.tree import Opaque, Vector, character, identical, named_list, numeric
from tests.oracles import aligned, assert_close


@pytest.fixture(scope="module")
def made(recorded):
    return from_tree(recorded["others"])


def same(first, second):
    """R's identical, which for S4 objects compares their slots."""
    if isinstance(first, Opaque):
        slots = (named_list(one.attributes) for one in (first, second))
        return first.flags == second.flags and identical(*slots)
    if first.s4:
        about = (named_list(dict(sorted(one.attributes.items()))) for one in (first, second))
        return second.s4 and identical(*about) and all(map(same, first.values, second.values))
    return identical(first, second)


def test_curves_have_the_values_that_went_in(made):
    curves, given = made["curves"], made["inputs"]
    for name in ("fds", "fts", "sfts", "fData", "funData"):
        assert np.array_equal(curves[name].coefs, given["values"]), name
        assert_close(curves[name].points, np.arange(1, 12) if name == "sfts" else given["points"])
    assert (curves["fds"].names[:2], curves["sfts"].labels[0]) == (("Time", "Height"), "1990")
    assert (
        curves["fds"].labels[1] == curves["fData"].labels[1] == curves["funData"].labels[1] == "s2"
    )
    assert np.array_equal(curves["mfData"].variable("knee").coefs, 2 * given["values"])
    assert curves["mfData"].shape == (12, 11, 2)
    assert_close(curves["image"]([[3, 2]])[:, 0], given["image"][:, 2, 1])
    assert np.array_equal(curves["multiFunData"].variable("b")(given["uneven"]), given["second"])
    for name in ("irregFunData", "inputs"):
        assert np.array_equal(curves[name].points, given["times"])
        assert np.array_equal(curves[name].values, given["visits"])
        assert curves[name].labels[9] == "p10"


def test_they_go_back_as_they_came(recorded):
    for tree in (*recorded["others"].get("curves").values, recorded["refund"].get("predicted")):
        assert is_converted(tree)
        assert to_tree(from_tree(tree)) is tree


def test_our_writers_make_what_the_packages_make(recorded, made):
    trees, curves = recorded["others"].get("curves"), made["curves"]
    for name in ("funData", "irregFunData"):
        assert same(fb.r.as_fundata(curves[name][:]), trees.get(name)), name
    ours, theirs = fb.r.as_fundata(curves["multiFunData"][:]), trees.get("multiFunData")
    assert same(Vector("list", ours.values[:1], ours.attributes, ours.s4), theirs)
    assert np.array_equal(from_tree(fb.r.as_fundata(curves["image"])).coefs, curves["image"].coefs)
    assert identical(fb.r.as_fts(curves["fts"][:], 2001, 4), trees.get("fts"))
    unnamed = fb.r.as_fts(curves["fts"].replace(labels=None), 1990)
    assert unnamed.get("y").dimnames[1][:2] == ["1990", "1991"]


def test_what_a_package_has_no_class_for_is_refused(made):
    curves = made["curves"]
    smooth = curves["fds"].to(fb.BSpline((0, 2), 5))
    for write, data in [
        (fb.r.as_fts, smooth),
        (fb.r.as_fts, curves["mfData"]),
        (fb.r.as_fundata, smooth),
        (fb.r.as_fundata, fb.combine({"a": curves["inputs"]})),
    ]:
        with pytest.raises(ValueError, match="grid"):
            write(data)
    with pytest.raises(ValueError, match="frequency"):
        fb.r.as_fts(curves["fds"], frequency=0)


def test_the_slots_of_any_s4_object_are_reachable(made):
    slots = fb.r.slots(made["volume"])
    assert (slots["X"].shape, slots["X"][0, 1, 0, 1], len(slots["argvals"])) == ((1, 2, 2, 2), 3, 3)
    slots["X"][:] = 0
    assert fb.r.slots(made["volume"])["X"].any()
    assert fb.r.slots(made["curves"]["multiFunData"])[".Data"]["b"].shape == (12, 6)
    with pytest.raises(ValueError, match="S4"):
        fb.r.slots(made["curves"]["fds"])


def tfd(kind, curves, **attributes):
    classes = character([kind, "tfd", "tf", "vctrs_vctr", "list"])
    about = {"names": character("abc"), "domain": numeric([0, 4]), "class": classes}
    return Vector("list", curves, about | attributes)


def test_tf_curves_also_as_a_column():
    points = Vector("list", [numeric([1, 2])])
    regular = tfd("tfd_reg", [numeric([5, 6]), None, numeric([7, 8], "integer")], arg=points)
    own = [
        named_list({"arg": numeric(t), "value": numeric(y)}) for t, y in [(3, 9), ([1, 2], [5, 6])]
    ]
    frame = named_list(
        {"x": regular, "y": tfd("tfd_irreg", [own[0], None, own[1]])}, ["data.frame"]
    )
    frame.attributes["row.names"] = numeric([1, 2, 3], "integer")
    table = from_tree(frame)
    np.testing.assert_array_equal(table["x"].coefs, [[5, 6], [np.nan] * 2, [7, 8]])
    assert (table["x"].space.limits, list(table["x"].labels)) == ((0, 4), ["a", "b", "c"])
    assert (table["y"].counts.tolist(), table["y"].domain) == ([1, 0, 2], (0, 4))
    assert (table["y"]["c"].points.tolist(), table["y"]["c"].values.tolist()) == ([1, 2], [5, 6])
    assert identical(to_tree(table), frame)
    with pytest.raises(ValueError, match="2 points"):
        from_tree(tfd("tfd_reg", [numeric([1, 2, 3])] * 3, arg=points))


def test_real_files(shared_file):
    growth = fb.read_rdata(shared_file("r-classes/tf_growth.rda"))["growth"]["height"]
    assert_close(growth["girl01"].coefs, fb.datasets.load_growth().height["girl01"].coefs)
    old = fb.read_rds(shared_file("r-classes/fda.usc_2.0.2_pc_basis.rds"))
    assert_close(old.transform(old.fdataobj), old.scores)


def test_roahd_values_in_a_data_frame_and_a_grid_that_it_forgot():
    frame = named_list({name: numeric([n, -n]) for n, name in enumerate("xyz")}, ["data.frame"])
    fields = {"t0": numeric(0), "tP": numeric(4), "h": numeric(1), "values": frame}
    with pytest.warns(UserWarning, match="uneven grid"):
        curves = from_tree(named_list(fields, ["fData"]))
    assert (curves.points.tolist(), curves.coefs.tolist()) == ([0, 2, 4], [[0, 1, 2], [0, -1, -2]])


def test_named_lists_pair_by_name_or_are_refused():
    values = {"a": [1.0, 2.0], "b": [3.0]}
    data = from_tree(to_tree({"Ly": values, "Lt": {"b": [9.0], "a": [7.0, 8.0]}}))
    assert (list(data.labels), data.points.tolist()) == (["a", "b"], [7, 8, 9])
    with pytest.raises(ValueError, match="same subjects"):
        from_tree(to_tree({"Ly": values, "Lt": {"a": [7.0, 8.0], "c": [9.0]}}))
    with pytest.raises(ValueError, match="must be numbers"):
        from_tree(to_tree({"Ly": values, "Lt": {"a": ["x", "y"], "b": [9.0]}}))
    assert "age" in from_tree(to_tree({"Ly": values, "Lt": values, "age": [1, 2]}))


def test_an_mfdata_on_different_grids_is_combined(made):
    first, second = (made["curves"]["multiFunData"].variable(name) for name in "ab")
    other = second.replace(labels=list("abcdefghijkl"))
    tree = named_list({"x": to_tree(first), "y": to_tree(other)}, ["mfdata", "list"])
    both = from_tree(tree)
    assert np.array_equal(both.variable("y").coefs, second.coefs)
    assert (both.labels[0], to_tree(both[:3]).classes) == ("s1", ("mfdata", "list"))
    tree.values[1] = to_tree(second[:3])
    assert len(from_tree(tree)["y"]) == 3


def test_the_polynomial_basis_of_old_fda():
    fields = {"type": character(["polynom"]), "rangeval": numeric([0, 3]), "nbasis": numeric(3)}
    basis = from_tree(named_list(fields | {"params": numeric(1)}, ["basisfd"]))
    curve = fb.FunctionalData([2, 3, 5], basis)
    assert curve([1, 3]).tolist() == [[2, 2 + 6 + 20]]
    assert_close(curve.derivative()([3]), [[3 + 20]])
    assert_close((curve + 1).coefs, [[3, 3, 5]])
    assert_close(basis.gram()[0], [3, 1.5, 3])
    assert from_tree(to_tree(CentredMonomial((0, 3), 3, 1))) == basis
    assert "centre=1" in repr(basis)


@pytest.mark.parametrize("name", ["sparse", "ridge", "dense", "integrated", "shrunk"])
def test_a_fit_by_fdapace_scores_as_fdapace_does(name, made, through_file):
    case = made["fdapace"][name]
    fit, new = case["fit"], fb.IrregularData.from_lists(case["Ly"], case["Lt"])
    scores = fit.transform(new, xiMethod=case["xiMethod"])
    assert_close(scores, case["found"]["scores"])
    assert_close(fit.inverse_transform(scores).coefs, case["found"]["predCurves"])
    rotated = through_file(fit.varimax().varimax())
    assert_close(rotated.transform(new, xiMethod=case["xiMethod"]), scores @ rotated.rotation)
    assert_close(fit.variance_ratio.sum(), to_tree(fit).get("FVE").values[0])


@pytest.mark.parametrize(
    "name", ["sc", "sc_gaps", "sc_var", "sc_one", "face", "face_gaps", "face_one"]
)
def test_a_fit_by_refund_scores_as_refund_does(name, recorded):
    case = from_tree(recorded["refund"].get("cases").get(name))
    fit, expected = case["fit"], np.asarray(case["scores"]).reshape(4, -1)
    points = np.linspace(0, 2, 16) if "face" in name else fit.mean.points
    if "face" in name:
        assert_close(fit.mean.points, np.arange(1, 32, 2) / 32)
    for new in (case["new"], fb.FunctionalData(case["new"], points)):
        assert_close(fit.transform(new), expected)
    assert_close(fit.inverse_transform(expected).coefs, case["curves"])
    assert_close(fit.components.inner(), np.eye(fit.n_components))
    assert_close(fit.variance_ratio.sum(), to_tree(fit).get("pve").values[0])


def test_what_cannot_be_scored_is_refused(recorded, made):
    with pytest.raises(ValueError, match="var = TRUE"):
        from_tree(recorded["refund"].get("predicted")).transform(np.ones((1, 16)))
    refund = from_tree(recorded["refund"].get("cases").get("sc"))["fit"]
    for fit in (refund, made["fdapace"]["sparse"]["fit"]):
        with pytest.raises(ValueError, match="outside the domain"):
            fit.transform(fb.IrregularData([1], [2.5], [0]))
        with pytest.raises(ValueError, match="option"):
            fit.transform(fit.mean, forward=1)
    assert from_tree(named_list({"x": numeric(1)}, ["fpca", "FPCA"]))["x"] == 1


@pytest.mark.parametrize(("name", "weights"), [("plain", False), ("weighted", [2, 0.01])])
def test_a_fit_by_mfpca(name, weights, made):
    fit, curves = made["MFPCA"][name], made["curves"]["multiFunData"]
    assert_close(fit.transform(curves), fit.scores, 1e-7)
    ours = fb.FPCA(3, scale=weights).fit(curves).decomposition_
    assert_close(aligned(ours.scores.T, fit.scores.T).T, fit.scores, 1e-7)
    assert_close(fit.inverse_transform().coefs, ours.inverse_transform().coefs, 1e-7)


def test_imported_fits_plot(recorded, made):
    import matplotlib.pyplot as plt

    refund = from_tree(recorded["refund"].get("cases").get("face"))["fit"]
    for fit in (refund, made["fdapace"]["sparse"]["fit"], made["MFPCA"]["weighted"]):
        fb.plot.components(fit)
        assert any(len(axes.lines) for axes in plt.gcf().axes)
        plt.close("all")


def changed(tree, **fields):
    return named_list(dict(zip(tree.names, tree.values, strict=True)) | fields, tree.classes)


def test_fits_whose_fields_do_not_fit_together_are_named(recorded):
    pace = recorded["others"].get("fdapace").get("sparse").get("fit")
    refund = recorded["refund"].get("cases").get("sc").get("fit")
    mfpca = recorded["others"].get("MFPCA").get("plain")
    for tree, cause in [
        (changed(pace, fittedCov=numeric(np.eye(2))), "fittedCov"),
        (changed(pace, phi=numeric(np.ones((15, 14)))), "phi has shape"),
        (changed(refund, evalues=numeric([-1, 1])), "variances"),
        (changed(refund, mu=numeric([0, 1])), "mu has 2 points"),
        (changed(mfpca, values=numeric(1)), "do not fit together"),
    ]:
        with pytest.raises(ValueError, match=cause):
            from_tree(tree)
    assert isinstance(from_tree(changed(pace, phi=None)), dict)


def test_an_mfpca_fit_whose_weights_are_unclear_does_not_score(recorded, made):
    fit = made["MFPCA"]["weighted"]
    first = {"values": numeric(1), "scores": numeric(fit.scores[:, 0])}
    tree = changed(to_tree(fit), functions=fb.r.as_fundata(fit.components[:1]), **first)
    with pytest.raises(ValueError, match="does not keep its weights"):
        from_tree(tree).transform(made["curves"]["multiFunData"])


def test_an_mfpca_fit_without_names_takes_variables_by_position(made):
    fit, curves = made["MFPCA"]["plain"], made["curves"]["multiFunData"]
    functions = fb.r.as_fundata(fit.components)
    del functions.attributes["names"]
    unnamed = from_tree(changed(to_tree(fit), functions=functions))
    assert_close(unnamed.transform(curves), fit.scores, 1e-7)


@pytest.mark.parametrize("convert", [fb.r.as_fts, fb.r.as_fundata])
def test_a_table_is_named_in_an_error_and_not_printed(convert):
    with pytest.raises(ValueError, match=r"^[^\n]*this DataFrame.*from_pandas"):
        convert(fb.to_pandas(fb.datasets.load_growth().height))
