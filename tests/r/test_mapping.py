"""The mapping, against objects that the real packages made. No R is needed."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.r.mapping import from_tree, r_view, to_tree
from fdabridge.r.tree import identical, named_list, numeric
from tests.oracles import assert_close, rough_curves


def through_r_layout(obj):
    return from_tree(to_tree(obj))


@pytest.mark.parametrize("package", ["fda", "fda_usc"])
def test_every_recorded_object_converts_and_goes_back_unchanged(recorded, package):
    classes = recorded[package].get("objects")
    for group in classes.values:
        for name, tree in zip(group.names, group.values, strict=True):
            obj = from_tree(tree)
            assert isinstance(obj, dict) == ("df" in tree.names and "gcv" not in tree.names), name
            assert identical(to_tree(obj), tree), name


# What R keeps and we do not: how an object was made, and caches of its values.
NOT_KEPT = {"call", "quadvals", "values", "basisvalues", "fdnames", "bifdnames", "names", "df"}


def assert_same_fields(ours, theirs, where):
    """Compare with R's object in all that its functions compute with."""
    if theirs is None or not len(theirs.values):
        assert ours is None or not len(ours.values), where
    elif theirs.kind == "character":
        assert ours.values == theirs.values, where
    elif theirs.kind != "list":
        assert np.squeeze(ours.array()).shape == np.squeeze(theirs.array()).shape, where
        np.testing.assert_allclose(ours.values, theirs.values, 1e-13, 1e-13, err_msg=where)
    else:
        assert ours.classes == theirs.classes, where
        kept = {"pca.fd": {"values"}, "fdSmooth": {"df"}}
        if "bspline_named" not in where:
            kept["basisfd"] = {"names"}
        skipped = NOT_KEPT - kept.get((*theirs.classes, "")[0], set())
        if "bwtlist" in where and theirs.classes == ("basisfd",):
            # A constant weight holds everywhere, so we give it a range that covers any curves.
            skipped |= {"rangeval"} if theirs.get("type").values == ["const"] else set()
        by_name = bool(theirs.classes)
        for number, field in enumerate(theirs.values):
            name = theirs.names[number] if by_name else number
            if name not in skipped:
                own = ours.get(name) if by_name else ours.values[number]
                assert_same_fields(own, field, f"{where}${name}")


@pytest.mark.parametrize("package", ["fda", "fda_usc"])
def test_the_writers_make_what_r_made(recorded, package):
    for group in recorded[package].get("objects").values:
        for name, tree in zip(group.names, group.values, strict=True):
            # A copy does not know where it came from, so the writers must run.
            obj = deepcopy(from_tree(tree))
            written = r_view(obj)
            assert written is not tree
            if getattr(obj, "reordered", False):
                written.get("argvals").values = written.get("argvals").values[::-1]
                written.values[0] = numeric(written.get("data").array()[:, ::-1])
            if name == "partly_rotated":
                # Ours also has the harmonics that were left alone.
                whole = written.get("rotmat").array()
                assert np.array_equal(whole[2], [0, 0, 1])
                written.values[written.names.index("rotmat")] = numeric(whole[:2, :2])
            assert_same_fields(written, tree, f"{tree.classes[0]} {name}")


def test_converted_objects_have_rs_values(recorded):
    made = from_tree(recorded["fda"])
    objects, values = made["objects"], made["values"]
    for name, expected in values["basisfd"].items():
        assert_close(objects["basisfd"][name](expected["points"]), expected["values"], 1e-12)
    for name, expected in values["fd"].items():
        curves = objects["fd"][name]
        found = curves(np.linspace(*curves.space.domain, 9)).swapaxes(0, 1)
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12, err_msg=name)
    applied = objects["fd"]["constructed"](np.linspace(0, 2, 9), objects["Lfd"]["varying"])
    assert_close(applied.T, values["Lfd"], 1e-12)
    surface = objects["bifd"]["constructed"]
    assert_close(surface(np.linspace(0, 2, 9), np.linspace(1, 3, 9)), values["bifd"], 1e-12)
    assert list(objects["fd"]["accents"].labels) == ["Zürich", "東京", None]


def test_an_imported_pca_fd_gives_its_scores_back(recorded):
    made = from_tree(recorded["fda"])
    for name, fit in made["exact"].items():
        assert fit.centered == ("uncentred" not in name), name
        # R's rotation matrix, and so its rotated scores, are exact.
        curves = made["training"][made["trained_on"][name]]
        assert_close(fit.transform(curves), fit.decomposition_.scores)
        assert made["objects"]["pca.fd"][name].centered == fit.centered


def test_an_imported_fdata_comp_gives_its_scores_back(recorded):
    made = from_tree(recorded["fda_usc"])
    curves, fits = made["objects"]["fdata"], made["objects"]["fdata.comp"]
    for name, fit in fits.items():
        training = curves["wide_range" if name == "wide_range" else "heights"]
        assert_close(fit.transform(training), fit.scores, 1e-11)
        assert_close(through_r_layout(fb.r.as_pca_fd(fit)).transform(training), fit.scores, 1e-11)
    assert_close(fits["plain"].transform(made["unseen"]), np.asarray(made["unseen_scores"]), 1e-12)
    assert isinstance(made["pls"], dict)


def test_a_changed_object_does_not_go_back_as_it_came(recorded):
    fit = from_tree(recorded["fda"].get("exact").get("plain"))
    assert_close(through_r_layout(fit.replace(scores=2 * fit.scores)).scores, 2 * fit.scores)
    fit = fit.replace(mean=fit.mean.replace(labels=["renamed"]))
    assert list(through_r_layout(fit).mean.labels) == ["renamed"]


SPACES = [
    fb.BSpline((0, 1), 12),
    fb.Grid(np.linspace(0, 1, 12) ** 2, np.arange(1, 13)),
    fb.Grid(pd.date_range("2024-01-01", periods=12, tz="Europe/Madrid")),
    fb.ProductGrid([0, 1, 3], [1, 2, 3, 4]),
]


@pytest.mark.parametrize("variables", [(), (2,)])
@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_our_curves_and_fits_come_back_whole(space, variables):
    names = fb.Names("Âge", "cm", "Child", ("a", "b") if variables else None, "Title")
    coefs = np.random.default_rng(0).normal(size=(9, 12, *variables))
    data = fb.FunctionalData(coefs, space, list("abcdefghi"), names=names)
    back = through_r_layout(data)
    assert (back.space, back.names, list(back.labels)) == (space, names, list(data.labels))
    assert np.array_equal(back.coefs, coefs)
    fit = fb.fpca(data, 3, lam=1e-3, centering=False).varimax()
    back = through_r_layout(fit)
    assert (back.lam, back.centered, list(back.labels)) == (1e-3, False, list(data.labels))
    assert_close(back.transform(data), fit.scores)
    assert_close(back.inverse_transform().coefs, fit.inverse_transform().coefs)


def test_our_other_objects_come_back_whole():
    raw = fb.FunctionalData(*rough_curves(6, 30))
    result = fb.smooth(raw, fb.BSpline((0, 1), 9))
    back = through_r_layout(result)
    assert (back.lam, back.df, back.sse) == (result.lam, result.df, result.sse)
    assert_close(raw.coefs @ back.coefficient_map().T, result.data.coefs)
    pair = result.data.with_coefs(np.dstack([result.data.coefs, result.data.coefs**2]))
    assert_close(through_r_layout(pair.covariance()).coefs, pair.covariance().coefs, 1e-15)
    harmonic = fb.DifferentialOperator.harmonic(365)
    assert through_r_layout(fb.r.FdPar(fb.Fourier((0, 365), 5), harmonic, 2)).Lfd == harmonic
    visits = fb.IrregularData(["b", "a", "b"], np.array([3, 1, 2], "M8[D]"), [1, 2, 3])
    assert repr(through_r_layout(visits)) == repr(visits)
    fit = fb.fpca(raw, 2)
    comp = through_r_layout(fb.r.as_fdata_comp(fit, raw))
    assert_close(comp.variance_ratio, fit.variance_ratio)
    assert_close(comp.transform(raw), fit.scores)
    with pytest.raises(ValueError, match="centred fit"):
        fb.r.as_fdata_comp(fb.fpca(raw, 2, centering=False), raw)


def test_a_malformed_object_is_named_and_does_not_hold_up_its_neighbours():
    broken = named_list({"coefs": None, "basis": None}, ["fd"])
    with pytest.raises(ValueError, match="basisfd"):
        from_tree(broken)
    with pytest.warns(UserWarning, match="fd stays a plain list"):
        both = from_tree(named_list({"bad": broken, "good": to_tree(SPACES[0])}))
    assert both["good"] == SPACES[0]


def test_other_classes_can_be_chosen():
    curves, table = (
        fb.FunctionalData([[1, 2, 4], [0, 1, 0]], [0, 1, 3]),
        pd.DataFrame({"y": [5, 6]}),
    )
    assert from_tree(fb.r.as_fd(curves))([2]).tolist() == [[3], [0.5]]
    both = fb.r.as_ldata(table, {"x": curves})
    assert (both.classes, both.names) == (("ldata", "list"), ["df", "x"])
    with pytest.raises(ValueError, match="2 curves on a grid"):
        fb.r.as_ldata(table, {"x": curves[0]})
    with pytest.raises(ValueError, match="Python function"):
        to_tree(fb.DifferentialOperator(1, [np.sin]))


def test_a_note_on_pairs_does_not_outlive_them():
    tree = to_tree(fb.FunctionalData(np.arange(24.0).reshape(3, 4, 2) ** 2, range(4)).covariance())
    tree.values[0] = numeric(tree.values[0].array()[..., :2])
    assert from_tree(tree).coefs.shape == (4, 4, 1, 2)
