"""What we write, and what version 0.1.0 wrote, reads back whole with no options."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb

RELEASED = Path(__file__).parents[1] / "released"
RNG = np.random.default_rng(0)
DAYS = pd.date_range("2024-01-01", periods=4)
POINTS = [[0.5, 1.5, 4, 5], [1, 2, 3, 4], [1990, 1991, 1992, 1993], DAYS, DAYS - DAYS[0]]
LABELS = [
    ["=1+1", '@a,"b"', "-x;y"],
    ["a", "a ", "Total"],
    [" a", "A", "a"],
    ["NA", "None", "007"],
    [1, 2, 3],
    [2001, 2005, 2003],
    ["id", "time", "é\nx"],
    ["week1", "week2", "week3"],
]
NAMES = [
    fb.Names(),
    fb.Names("Dose", "Reaction time", "Mouse"),
    fb.Names("Subject", "-cm", "Year"),
    fb.Names("Age", "Height", "Child"),
]


@pytest.fixture
def through(tmp_path):
    def through(data, *layout, **marks):
        fb.write_csv(tmp_path / "a.csv", data, *layout, **marks)
        return fb.read_csv(tmp_path / "a.csv")

    return through


def assert_same(found, expected):
    assert list(found.labels) == list(expected.labels)
    assert (type(found), found.names.variables) == (type(expected), expected.names.variables)
    if isinstance(expected, fb.CombinedData):
        for name in expected.variables:
            assert_same(found.variable(name), expected.variable(name))
    elif isinstance(expected, fb.IrregularData):
        for part in ("points", "values", "offsets", "clock"):
            np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))
    else:
        assert found.space == expected.space
        np.testing.assert_array_equal(found.coefs, expected.coefs)


@pytest.mark.parametrize("layout", ["rows", "columns", "long", "irregular"])
@pytest.mark.parametrize("labels", LABELS, ids=repr)
def test_awkward_labels_points_and_names(through, layout, labels):
    rng = np.random.default_rng(len(str(labels)))
    for points in POINTS:
        # Rising values could be the points, and the last curve is the sum of the others.
        values = rng.random((3, 4)).cumsum(axis=1)
        values[2] = values[0] + values[1]
        names = NAMES[rng.integers(len(NAMES))]
        marks = [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"sep": " "}][rng.integers(4)]
        if layout == "irregular":
            rows = rng.permutation(12)[:8]
            times = pd.Index(points)[np.r_[0, 0, 0, rows % 4]]
            ids = np.array(labels, object)[np.r_[0, 1, 2, rows // 4]]
            data = fb.IrregularData(ids, times, np.r_[1, np.nan, 2, values.flat[rows]], names=names)
        else:
            data = fb.FunctionalData(values, points, labels, names=names)
        back = through(data, "long" if layout == "irregular" else layout, **marks)
        assert_same(back, data)
        kept = {"rows": [2], "columns": [0]}.get(layout, [0, 1, 2])
        assert [back.names[at] for at in kept] == [names[at] for at in kept]


def test_labels_in_a_wide_file_stay_text(through):
    data = curves(np.arange(60.0)).replace(labels=["NA", "007", " a"])
    assert_same(through(data), data)


def test_headers_are_marked_only_where_the_table_is_unclear(tmp_path, through):
    through(curves(IMAGE, sample="Scan"))
    assert (tmp_path / "a.csv").read_text().startswith("Scan,point 1,point 2,value\n")
    through(fb.datasets.load_growth().height, "long")
    assert (tmp_path / "a.csv").read_text().startswith("Child,Age (years),Height (cm)\n")
    names = fb.Names("Dose", "Age", "Mouse")
    through(fb.IrregularData([1, 1, 2, 2], [0, 1, 2, 3], [4, 5, 6, 7], names=names))
    assert (tmp_path / "a.csv").read_text().startswith("Mouse [curve],Dose [point],Age\n")


def curves(points, *variables, **names):
    size = points.size if isinstance(points, fb.ProductGrid) else len(points)
    values = RNG.normal(size=(3, size, *variables))
    return fb.FunctionalData(values, points, list("abc"), names=fb.Names(**names))


IMAGE = fb.ProductGrid([0, 1], [0, 0.5, 2])
VISITS = fb.IrregularData(list("aabcc"), DAYS[[0, 2, 0, 1, 1]], [1, 2, np.nan, 4, 5])


@pytest.mark.parametrize(
    ("data", "layout"),
    [
        (curves([1, 2, 4], 2, variables=("value", "error")), "long"),
        (curves([1, 2, 4], 2, variables=("id", "time"), sample="Maus", argument="x"), "long"),
        (curves([1, 2, 4], 2, variables=("hip", "knee"), sample="Maus"), "rows"),
        (curves([0.5, 2, 4], 2, variables=("value 1", "value 2")), "rows"),
        (curves(IMAGE), None),
        (curves(IMAGE, 2, variables=("red", "=blue"), sample="Scan"), None),
        (VISITS, None),
        (fb.combine({"hip": curves([1, 2]), "knee": curves([1, 2])}), None),
        (fb.combine({"x": curves([0.5, 2]), "image": curves(IMAGE), "1": curves(DAYS)}), None),
        (fb.combine({"x": curves([0.5, 2], sample="Maus"), "visits": VISITS}), None),
    ],
    ids=repr,
)
@pytest.mark.parametrize("marks", [{}, {"sep": ";", "decimal": ","}])
def test_several_variables_surfaces_and_empty_subjects(through, data, layout, marks):
    back = through(data, layout, **marks)
    assert_same(back, data)
    assert back.names.sample == data.names.sample


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "+x", "@SUM(A1)", "\t=1", "-2+3"]
    fb.write_csv(tmp_path / "a.csv", pd.DataFrame({"=name": texts, "y": -1.5}, texts))
    back = pd.read_csv(tmp_path / "a.csv", index_col=0)
    assert list(back.index) == list(back["'=name"]) == [f"'{text}" for text in texts]
    assert set(back["y"]) == {-1.5}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (curves([1, 2]).replace(labels=list("aab")), {"layout": "long"}, "would merge"),
        (curves([1, 2]), {"decimal": ","}, "separator"),
        (curves([1, 2]), {"layout": "wide"}, "layout must"),
        (curves([1, 2], 2), {"layout": "columns"}, "Several variables"),
        (curves(IMAGE), {"layout": "rows"}, "Surfaces"),
        (VISITS, {"layout": "rows"}, "is long"),
        (VISITS, {"points": [1]}, "own points"),
        (curves([1, 2])[:0], {}, "no curves"),
        ("curves", {}, "needs curves"),
    ],
)
def test_what_a_table_cannot_hold(tmp_path, data, options, message):
    with pytest.raises(ValueError, match=message):
        fb.write_csv(tmp_path / "a.csv", data, **options)


def test_what_the_first_release_wrote():
    def numbers(name, first):
        return pd.read_csv(RELEASED / f"{name}.csv").iloc[:, first:].to_numpy()

    values = numbers("grid_rows", 1)
    for kind in ("grid", "dated"):
        for layout in ("rows", "columns", "long"):
            data = fb.read_csv(RELEASED / f"{kind}_{layout}.csv")
            np.testing.assert_allclose(data.coefs, values, rtol=1e-12)
            assert (data.space.clock is None) == (kind == "grid")
    two = fb.read_csv(RELEASED / "two_rows.csv")
    assert two.names.variables == ("hip", "knee")
    np.testing.assert_allclose(np.vstack(two.coefs.transpose(2, 0, 1)), numbers("two_rows", 2))
    visits = fb.read_csv(RELEASED / "visits.csv")
    np.testing.assert_allclose(
        np.c_[visits.ids, visits.points, visits.values], numbers("visits", 0)
    )
