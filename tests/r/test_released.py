"""What version 0.1.0 wrote opens, whole."""

import datetime
import os
import pickle
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fdabridge as fb
from fdabridge.r.files import read_tree
from fdabridge.r.mapping import from_tree, r_view
from fdabridge.r.storage.unpickling import Builder, load
from fdabridge.r.tree import character, named_list, numeric
from tests.oracles import assert_close
from tests.r.sameness import assert_same

RELEASED = Path(__file__).parents[1] / "released"
EXPECTED = dict(np.load(RELEASED / "expected.npz"))
CURVES = fb.read_rdata(RELEASED / "curves.RData")


def test_curves():
    grid, visits, smooth = CURVES["grid"], CURVES["visits"], CURVES["smooth"]
    assert np.array_equal(grid.coefs, EXPECTED["values"])
    assert np.array_equal(grid.points, EXPECTED["points"])
    assert (grid.names[:3], grid.labels[0]) == (("Age", "Height", "Child"), "c0")
    assert "2024-01-01" in repr(CURVES["dated"])
    assert not CURVES["weighted"].space.trapezoid
    assert np.array_equal(CURVES["two"].coefs, EXPECTED["two"])
    assert CURVES["two"].names.variables == ("hip", "knee")
    assert np.array_equal(smooth.data.coefs, EXPECTED["smooth_coefs"])
    assert_close(fb.smooth(grid, smooth.data.space, smooth.lam).data.coefs, smooth.data.coefs)
    order = np.lexsort((EXPECTED["times"], EXPECTED["ids"]))
    assert np.array_equal(visits.values, EXPECTED["visits"][order])
    assert np.array_equal(CURVES["on_mesh"].space.triangles, EXPECTED["triangles"])


TRAINING = {
    "grid": CURVES["grid"],
    "basis": CURVES["smooth"].data,
    "two": CURVES["two"],
    "mesh": CURVES["on_mesh"],
    "sparse": CURVES["visits"],
    "forward": EXPECTED["at_sensors"],
}


@pytest.mark.parametrize("name", TRAINING)
def test_fits_score_or_say_why_not(name, through_file):
    fit = fb.read_rds(RELEASED / f"fit_{name}.rds")
    assert_close(fit.scores, EXPECTED[f"scores_{name}"])
    for one in (fit, through_file(fit.replace())):
        if name in ("sparse", "forward"):
            with pytest.raises(ValueError, match=r"0\.1\.0 stored those without their model"):
                one.transform(TRAINING[name])
        else:
            assert_close(one.transform(TRAINING[name]), EXPECTED[f"scores_{name}"])


TURN = np.array([[0.8, -0.6], [0.6, 0.8]])


def with_loadings(name):
    """The fit's tree, with the loadings that 0.1.0 noted where they were not inner products."""
    tree, fit = (
        read_tree(RELEASED / f"fit_{name}.rds")[0],
        fb.read_rds(RELEASED / f"fit_{name}.rds"),
    )
    if name == "grid":
        loadings = numeric(fit.components.dual(fit.mean.space))
        tree.attributes["fdabridge"].values.append(loadings)
        tree.attributes["fdabridge"].names.append("loadings")
    coefs = tree.get("harmonics").values[0].array()
    return tree, coefs.T if name == "grid" else coefs


@pytest.mark.parametrize("name", ["grid", "mesh"])
@pytest.mark.parametrize("change", [TURN, np.diag([1, -1]), np.eye(2)[::-1], np.eye(2) / 2])
def test_old_loadings_never_override_an_edit(name, change):
    tree, rows = with_loadings(name)
    assert_close(from_tree(tree).transform(TRAINING[name]), EXPECTED[f"scores_{name}"])
    rows[:] = change.T @ rows
    with pytest.raises(ValueError, match="changed in R"):
        from_tree(tree).transform(TRAINING[name])


def test_a_mesh_fit_that_0_1_0_rotated_still_scores():
    tree, rows = with_loadings("mesh")
    for matrix in (rows, tree.attributes["fdabridge"].get("loadings").array()):
        matrix[:] = TURN.T @ matrix
    tree.values.append(numeric(TURN))
    tree.names.append("rotmat")
    assert_close(from_tree(tree).transform(TRAINING["mesh"]), EXPECTED["scores_mesh"] @ TURN)


@pytest.mark.parametrize(
    ("times", "clock", "shown"),
    [
        ([19723, 19724], ["date", "D", None], "2024-01-01"),
        ([19723, 19724], ["date", "us", "Asia/Tokyo"], "2024-01-01 09:00"),
        ([0.25, 0.5], ["time", "us", None], "06:00"),
        ([54.03, 55], ["date", "D", None], "(54.03, 55)"),
        ([0, 365], ["date", "D", None], "(0, 365)"),
    ],
)
def test_an_old_clock_counts_only_for_times_that_it_could_have_given(times, clock, shown):
    tree = r_view(fb.IrregularData(["a", "a"], times, [1, 2]))
    tree.attributes["fdabridge"] = named_list({"clock": character(clock)})
    assert shown in repr(from_tree(tree))


def test_a_pickled_sparse_fit_keeps_its_scores_and_bands(through_file):
    model = fb.read_model(RELEASED / "fit_sparse.pkl")
    for one in (model, through_file(model, fb.read_model)):
        assert one.get_params()["n_components"] == 2
        assert_close(one.transform(CURVES["visits"]), EXPECTED["scores_sparse"])
        assert_close(one.bands(CURVES["visits"], [1, 5, 9]), EXPECTED["bands_sparse"])


def test_a_pickled_fit_keeps_its_dates_and_its_rising_noise():
    model, given = (
        fb.read_model(RELEASED / "fit_rising_noise.pkl"),
        np.load(RELEASED / "rising_noise.npz"),
    )
    with given:
        visits = fb.IrregularData(given["ids"], given["days"], given["values"])
        assert_close(model.transform(visits), given["scores"])
    assert "2024-01-0" in repr(model.mean_)


def test_a_pickled_forward_fit_scores_and_refits():
    model = fb.read_model(RELEASED / "fit_forward.pkl")
    assert np.array_equal(model.forward, EXPECTED["forward"])
    for options in ({}, {"forward": model.forward}):
        assert_close(model.transform(EXPECTED["at_sensors"], **options), EXPECTED["scores_forward"])
    assert [search.best for search in model.searches_] == model.lam_.tolist()
    assert model.fit(EXPECTED["at_sensors"]).weights == "equal"


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_the_plain_data_of_a_pickle_are_rebuilt(protocol, tmp_path):
    matrix = np.arange(6.0).reshape(2, 3)
    values = [
        *(matrix, matrix.T, np.array(["a", "bc"]), np.array([1, "a"], object), np.float64(2)),
        *(np.array(["2024-01-01"], "M8[D]"), datetime.date(2024, 1, 2), datetime.UTC, {"a": (1,)}),
        *(pd.Timestamp("2024-01-01", tz=ZoneInfo("Asia/Tokyo")), datetime.datetime(2024, 1, 2, 3)),
        *(sparse.csc_matrix(matrix), sparse.coo_array(matrix), sparse.eye_array(2)),
    ]
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(values, protocol))
    with (tmp_path / "a.pkl").open("rb") as file:
        assert_same(Builder(None)(load(file)), values)


def test_a_pickle_can_run_nothing(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    class OurOwn:
        def __reduce__(self):
            return fb.write_rds, (str(tmp_path / "made"), 1)

    whole = (RELEASED / "fit_sparse.pkl").read_bytes()
    for data in (*map(pickle.dumps, (Trap(), OurOwn(), fb.SparseFPCA)), whole[:5000]):
        (tmp_path / "a.pkl").write_bytes(data)
        with pytest.raises(ValueError, match="not a pickle of an estimator"):
            fb.read_model(tmp_path / "a.pkl")
    assert not (tmp_path / "made").exists()


def test_read_rds_sends_a_pickle_to_read_model():
    with pytest.raises(ValueError, match="read_model"):
        fb.read_rds(RELEASED / "fit_sparse.pkl")


DENSE = dict(np.load(RELEASED / "dense.npz"))


@pytest.mark.parametrize("suffix", ["pkl", "joblib"])
def test_a_pickled_smoother_and_fpca_score_as_they_did(suffix, through_file):
    model = fb.read_model(RELEASED / f"fit_pipeline.{suffix}")
    curves = fb.FunctionalData(DENSE["values"], DENSE["points"])
    assert model[1].decomposition_.labels.tolist() == list("abcdefghij")
    for one in (model, through_file(model, fb.read_model)):
        assert_close(one.transform(curves), DENSE["pipeline"])


def test_a_pickled_stream_goes_on_learning():
    model = fb.read_model(RELEASED / "fit_stream.pkl")
    images = fb.FunctionalData(
        DENSE["values"].reshape(10, 3, 4), fb.ProductGrid(range(3), range(4))
    )
    assert_close(model.partial_fit(images[6:]).transform(images), DENSE["stream"])


def test_an_old_clock_does_not_count_for_times_that_left_their_range():
    tree = r_view(fb.IrregularData(["a", "a"], [19723, 19730], [1, 2]))
    tree.attributes["fdabridge"] = named_list({"clock": character(["date", "D", None])})
    tree.get("Lt").values[0] = numeric([1, 8])
    assert from_tree(tree).clock is None


def test_every_kind_of_object_that_0_2_0_stored_opens_and_scores_as_it_did():
    stored = fb.read_rdata(RELEASED / "format2.RData")
    assert not any(isinstance(value, dict) for value in stored.values())
    inputs = [name for name in stored if name.startswith("input ")]
    assert len(inputs) >= 15
    for name in inputs:
        model = fb.read_model(RELEASED / "format2.RData", name.replace("input", "model"))
        found = (model.predict if hasattr(model, "coef_") else model.transform)(stored[name])
        assert_close(found, stored[name.replace("input", "output")], 1e-6)
