import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb

POINTS = np.arange(4.0)
CURVES = fb.FunctionalData(np.random.default_rng(0).normal(size=(5, 4)), POINTS, list("abcde"))
VISITS = fb.IrregularData([1, 1, 2], [0, 1, 2], [3, 4, 5])
OBJECTS = {
    "curves": (CURVES, "coefs", "with_coefs"),
    "visits": (VISITS, "values", "replace"),
    "selected visits": (VISITS[:1], "points", "replace"),
    "listed visits": (fb.IrregularData.from_lists([[1, 2]], [[0, 1]]), "values", "replace"),
    "combined": (fb.combine({"x": VISITS}), "labels", "combine"),
    "grid": (CURVES.space, "points", "new one"),
    "basis": (fb.BSpline((0, 1), 6), "knots", "new one"),
    "covariance": (CURVES.covariance(), "coefs", "new one"),
    "fit": (fb.fpca(CURVES, 2), "scores", "replace"),
}


@pytest.mark.parametrize(
    "clone", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("name", OBJECTS)
def test_nothing_can_be_changed(name, clone):
    obj, field, remedy = OBJECTS[name]
    obj = clone(obj)
    for attribute in (field, "anything_new"):
        with pytest.raises(AttributeError, match=f"immutable.*{remedy}"):
            setattr(obj, attribute, 0)
    with pytest.raises(AttributeError, match="immutable"):
        delattr(obj, field)
    with pytest.raises(ValueError, match="read-only"):
        getattr(obj, field)[0] = 1


def read_only_view(array):
    view = array.view()
    view.setflags(write=False)
    return view


@pytest.mark.parametrize("rows", [3, 3000])
@pytest.mark.parametrize(
    "wrap", [np.asarray, read_only_view, lambda a: pd.DataFrame(a, copy=False)]
)
def test_a_reused_buffer_changes_no_curves(wrap, rows):
    buffer = np.zeros((rows, 800))
    curves = fb.FunctionalData(wrap(buffer), np.arange(800))
    others = curves.with_coefs(buffer)
    buffer += 1
    assert not curves.coefs.any()
    assert not others.coefs.any()


def test_what_is_not_copied(tmp_path):
    buffer = np.zeros((3, 4))
    assert np.shares_memory(fb.FunctionalData(buffer, POINTS, copy=False).coefs, buffer)
    assert buffer.flags.writeable
    assert np.shares_memory(fb.FunctionalData(CURVES.coefs, POINTS).coefs, CURVES.coefs)
    mapped = np.memmap(tmp_path / "values", "f4", "w+", shape=(3, 4))
    assert np.shares_memory(fb.FunctionalData(mapped, POINTS, copy=True).coefs, mapped)


def test_labels_are_indexed_once():
    class Counted(str):
        hashes = 0

        def __hash__(self):
            Counted.hashes += 1
            return super().__hash__()

    curves = fb.FunctionalData(np.eye(200), np.arange(200), [Counted(n) for n in range(200)])
    assert [curves[str(n)].coefs.argmax() for n in range(200)] == list(range(200))
    assert Counted.hashes <= 400


def test_replacing_parts():
    renamed = CURVES.replace(labels=list("vwxyz"), names=fb.Names("Age"))
    assert (renamed["w"].coefs == CURVES["b"].coefs).all()
    assert (renamed.names.argument, CURVES.names.argument) == ("Age", None)
    visits = VISITS.replace(values=[6, np.nan, 7], labels=["p", "q"], domain=(0, 9))
    assert (list(visits["q"].values), list(visits.counts), visits.domain) == ([7], [1, 1], (0, 9))
    with pytest.raises(ValueError, match=r"time 2\.0 of curve 1 \(2\) is outside"):
        VISITS.replace(domain=(0, 1))
    with pytest.raises(ValueError, match="3 numbers"):
        VISITS.replace(values=[1])
