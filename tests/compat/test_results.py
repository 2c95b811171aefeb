"""Results are immutable, are written as they are, and do not depend on who computed them."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import fdabridge as fb
from fdabridge import compat
from fdabridge.compat import fields
from fdabridge.r.mapping import from_tree, r_view
from fdabridge.r.tree import named_list
from tests.oracles import assert_close

GROWTH = fb.datasets.load_growth().height[::4]
BASIS = fb.BSpline((1, 18), 9)
CURVES = fb.smooth(GROWTH, BASIS, 0).data
GAIT = fb.smooth(fb.datasets.load_gait().angles, fb.Fourier((0, 1), 7), 0).data
RESULTS = {
    "pca.fd": lambda: compat.pca_fd(CURVES, 3),
    "varimax": lambda: compat.varmx_pca_fd(compat.pca_fd(CURVES, 3)),
    "fdata2pc": lambda: compat.fdata2pc(GROWTH, 3, lambda_=2),
    "create.pc.basis": lambda: compat.create_pc_basis(GROWTH, [1, 3]),
    "fdSmooth": lambda: compat.smooth_basis(GROWTH.points, GROWTH.coefs.T, BASIS),
    "depth": lambda: compat.depth_mode(GROWTH),
    "fdata.cen": lambda: compat.fdata_cen(GROWTH),
    "optim.basis": lambda: compat.optim_basis(GROWTH, lambda_=[0.1, 1], numbasis=[5, 8]),
}


def as_if_from_r(obj):
    """Read the list that R sees, without the notes that hold our own object."""
    tree = r_view(obj)
    return from_tree(named_list(dict(zip(tree.names, tree.values, strict=True)), tree.classes))


def through_a_file(obj, folder):
    fb.write_rds(folder / "x.rds", obj)
    return fb.read_rds(folder / "x.rds")


def numeric_fields(result):
    names = [name for name in fields(result) if name not in ("call", "type", "l", "base.opt")]
    return {name: np.squeeze(result[name]) for name in names if result[name] is not None}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_is_the_same_from_r_from_a_file_and_from_a_pickle(kind, tmp_path):
    ours = RESULTS[kind]()
    expected = numeric_fields(ours)
    assert len(expected) > 1
    pickled = pickle.loads(pickle.dumps(ours))
    for other in (as_if_from_r(ours), through_a_file(ours, tmp_path), pickled):
        assert type(other) is type(ours)
        assert repr(other).split("(")[0] == repr(ours).split("(")[0]
        for name, values in expected.items():
            np.testing.assert_allclose(np.squeeze(other[name]), values, rtol=1e-12)


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_cannot_be_changed_in_place(kind):
    result = RESULTS[kind]()
    for name in numeric_fields(result):
        with pytest.raises(AttributeError, match=r"\.replace\("):
            setattr(result, name.replace(".", "_"), 0)
        assert not isinstance(result[name], np.ndarray) or not result[name].flags.writeable
    with pytest.raises(KeyError):
        result["absent"]


@pytest.mark.parametrize("curves", [CURVES, GAIT], ids=["one", "two"])
def test_edits_to_a_pca_are_written(curves, tmp_path):
    fit = compat.pca_fd(curves, 3)
    flipped = fit.replace(harmonics=-fit.harmonics)
    assert_close(flipped.scores, -fit.scores)
    assert_close(through_a_file(flipped, tmp_path).transform(curves), -fit.transform(curves))
    for original in (fit, as_if_from_r(fit)):
        edited = original.replace(scores=2 * original.scores, values=3 * fit.values)
        shown = fields(through_a_file(edited, tmp_path))
        assert_close(shown.scores.reshape(len(curves), 3, -1).sum(2), 2 * fit.transform(curves))
        assert_close(shown.values, 3 * fit.values)


def test_edits_to_other_results_are_written(tmp_path):
    smooth, comp, depth = (as_if_from_r(RESULTS[k]()) for k in ("fdSmooth", "fdata2pc", "depth"))
    edited = through_a_file(smooth.replace(fd=2 * smooth.fd, SSE=1.0), tmp_path)
    assert_close(fields(edited).fd.coefs, 2 * CURVES.coefs.T)
    assert fields(edited).SSE == 1
    edited = through_a_file(comp.replace(basis=-comp.basis, x=-comp.x), tmp_path)
    assert_close(edited.transform(GROWTH), -comp.scores)
    assert_close(fields(edited).x, -comp.x)
    assert_close(through_a_file(comp.replace(scores=-comp.scores), tmp_path).scores, -comp.scores)
    assert_close(through_a_file(depth.replace(dep=-depth.dep), tmp_path).dep, -depth.dep)


def test_fits_have_the_methods_of_a_decomposition():
    for fit, data in [(compat.pca_fd(GAIT, 3), GAIT), (RESULTS["fdata2pc"](), GROWTH)]:
        plain = fit.decomposition_
        assert type(plain) is fb.Decomposition
        assert_close(fit.transform(data), plain.scores)
        assert_close(fit.inverse_transform().coefs, plain.inverse_transform().coefs)
        assert_close(fit.varimax().transform(data), plain.varimax().scores)
        assert "rotated" not in repr(fit)
    assert compat.pca_fd(GAIT, 3).varimax().scores.shape == (39, 3, 2)


def test_eigenvalues_that_were_not_computed_are_missing():
    fit = as_if_from_r(fb.fpca(CURVES, 2))
    partial = fit.replace(spectrum=fit.eigenvalues)
    assert fb.r.is_na(partial.values).tolist() == [False] * 2 + [True] * 7


def test_a_list_whose_names_match_by_chance_stays_a_dict(tmp_path):
    assert through_a_file({"Xcen": 1.0, "meanX": 2.0}, tmp_path) == {"Xcen": 1.0, "meanX": 2.0}


def without(obj, *names, **changes):
    tree = r_view(obj)
    kept = {n: v for n, v in zip(tree.names, tree.values, strict=True) if n not in names}
    return named_list(kept | {n: r_view(v) for n, v in changes.items()}, tree.classes)


def test_the_older_layout_of_a_pc_basis():
    fit = RESULTS["create.pc.basis"]()
    old = from_tree(without(fit, "d", "coefs", "rotation", "u", l=np.array([1, 3])))
    assert_close(old.scores, fit.scores)
    assert_close(old.eigenvalues, fit.eigenvalues)


@pytest.mark.parametrize(
    ("absent", "changes"),
    [(["mean"], {}), (["d", "fdataobj.cen"], {}), ([], {"l": [1, 99]}), ([], {"lambda": 1.0})],
)
def test_a_malformed_pc_basis_is_refused(absent, changes):
    with pytest.raises(ValueError, match=r"fdata\.comp"):
        from_tree(without(RESULTS["create.pc.basis"](), *absent, **changes))


def test_fields_have_the_orientation_of_r():
    shown = fields(GAIT)
    assert_close(shown.coefs, GAIT.coefs.transpose(1, 0, 2))
    assert (shown.basis.nbasis, type(shown.basis.nbasis), shown.basis.type) == (7, int, "fourier")
    assert list(shown) == ["coefs", "basis", "fdnames"]
    assert dir(shown) == sorted(shown)
    assert fields(shown) is shown
    assert "basis" in repr(shown)
    assert_close(fields(GROWTH)["data"], GROWTH.coefs)
    assert fields(compat.create_bspline_basis(1, 6, dropind=[1, 6])).dropind.tolist() == [1, 6]
    assert fields(compat.fdPar(BASIS, 2, 0.5)).lambda_ == 0.5
    assert fields(compat.int2Lfd(2)).bwtlist[1].coefs.shape == (1, 1)
    assert fields(fb.FPCA(2).fit(CURVES)).harmonics.coefs.shape == (9, 2)


def test_fields_are_read_only_and_stand_for_their_objects(tmp_path):
    shown = fields(compat.pca_fd(CURVES, 2))
    with pytest.raises(AttributeError, match="immutable"):
        shown.scores = 0
    with pytest.raises(ValueError, match="read-only"):
        shown.scores[0] = 0
    with pytest.raises(AttributeError, match="harmonics, values"):
        _ = shown.rotation
    with pytest.raises(ValueError, match="no fields"):
        fields(np.ones(3))
    again = compat.fd(shown.harmonics.coefs, shown.harmonics.basis, shown.harmonics.fdnames)
    assert_close(compat.inprod(again, shown.harmonics), np.eye(2))
    assert through_a_file(shown.harmonics.basis, tmp_path) == BASIS


def test_what_r_made_has_its_fields():
    made = fb.read_rds(Path(__file__).parents[2] / "r_reference" / "objects" / "fda.rds")
    fits = list(made["objects"]["pca.fd"].values())
    assert fits
    for fit in fits:
        assert_close(fit.values, fields(fit).values)
        assert_close(fit.harmonics.coefs.swapaxes(0, 1), fields(fit).harmonics.coefs)


def test_our_own_fit_as_an_fdata_comp():
    fit = fb.fpca(GROWTH, 2)
    comp = from_tree(fb.r.as_fdata_comp(fit, GROWTH))
    assert_close(comp.variance_ratio, fit.variance_ratio)
    assert_close(comp.eigenvalues, fit.eigenvalues)
    assert_close(comp.u.T @ comp.u, np.eye(2))
    for message, arguments in {
        "on a grid": (fb.fpca(CURVES, 2), CURVES),
        "centred": (fb.fpca(GROWTH, 2, centering=False), GROWTH),
        "these are 3": (fit, GROWTH[:3]),
    }.items():
        with pytest.raises(ValueError, match=message):
            fb.r.as_fdata_comp(*arguments)


def test_partial_least_squares_stays_a_dict():
    assert isinstance(from_tree(without(RESULTS["fdata2pc"](), type="pls")), dict)


def test_a_pca_of_several_variables_has_rs_scores_whoever_made_it():
    gait = fb.smooth(fb.datasets.load_gait().angles, fb.Fourier((0, 1), 7), 0).data
    ours = compat.pca_fd(gait, 2)
    tree = r_view(ours)
    theirs = from_tree(named_list(dict(zip(tree.names, tree.values, strict=True)), ["pca.fd"]))
    assert type(theirs) is type(ours) and theirs.scores.shape == (39, 2, 2)
    assert_close(theirs.scores, ours.scores)
    assert_close(theirs.transform(gait), theirs.decomposition_.scores)
