import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

from fdabridge import FunctionalData, IrregularData

IDS = ["b", "a", "b", "c", "a", "b"]
TIMES = [3.0, 2.0, 1.0, 5.0, 0.0, 3.0]
VALUES = [31.0, 20.0, 10.0, 50.0, 0.0, 30.0]


@pytest.fixture
def data():
    return IrregularData(IDS, TIMES, VALUES)


def test_rows_are_sorted_within_subjects_in_order_of_first_appearance(data):
    assert list(data.labels) == ["b", "a", "c"]
    assert list(data.ids) == ["b", "b", "b", "a", "a", "c"]
    assert_array_equal(data.offsets, [0, 3, 5, 6])
    assert_array_equal(data.points, [1, 3, 3, 0, 2, 5])
    assert_array_equal(data.values, [10, 30, 31, 0, 20, 50])
    assert repr(data) == "IrregularData(3 subjects, 6 observations, domain=(0, 5))"


def test_every_layout_gives_the_same_data(data):
    frame = pd.DataFrame({"who": IDS, "age": TIMES, "cm": VALUES}, index=range(6, 0, -1))
    values = {"b": [31, 10, 30], "a": [20, 0], "c": 50}
    times = {"c": 5, "a": [2, 0], "b": [3, 1, 3]}
    matrix = np.full((3, 6), np.nan)
    matrix[[0, 1, 0, 2, 1, 0], range(6)] = VALUES
    for other in [
        IrregularData.from_frame(frame, "who", "age", "cm"),
        IrregularData.from_frame(frame.convert_dtypes(), "who", "age", "cm"),
        IrregularData.from_frame(frame.astype({"who": "category"}), "who", "age", "cm"),
        IrregularData.from_lists(values, times),
        IrregularData.from_matrix(matrix, TIMES, ["b", "a", "c"]),
        IrregularData.from_matrix(pd.DataFrame(matrix, ["b", "a", "c"]), TIMES),
        IrregularData.from_matrix(FunctionalData(matrix, TIMES, ["b", "a", "c"])),
        pickle.loads(pickle.dumps(data)),
    ]:
        for name in ("labels", "offsets", "points", "values", "domain"):
            assert_array_equal(getattr(other, name), getattr(data, name))
    assert IrregularData.from_frame(frame, "who", "age", "cm").names[:3] == ("age", "cm", "who")


def test_missing_values_go_but_their_subjects_stay():
    values = np.ma.array([1, 2, 3, 4], mask=[0, 1, 0, 1], dtype=np.int16)
    data = IrregularData([7, 8, 9, 9], [0, np.nan, 2, 3], values)
    assert list(data.labels) == [7, 8, 9]
    assert_array_equal(data.counts, [1, 0, 1])
    assert_array_equal(data.values, [1, 3])


@pytest.mark.parametrize(
    "dates",
    [
        np.array(["1970-01-11", "1970-01-02"], dtype="M8[D]"),
        [datetime.date(1970, 1, 11), datetime.date(1970, 1, 2)],
        pd.Series(pd.to_datetime(["1970-01-11", "1970-01-02"], utc=True)),
    ],
)
def test_dates_count_days_and_are_shown_as_dates(dates):
    for data in IrregularData([1, 1], dates, [5, 6]), IrregularData.from_lists([[5, 6]], [dates]):
        assert_array_equal(data.points, [1, 10])
        assert "1970-01-11" in repr(data[0])


@pytest.mark.parametrize("key", [[2, 0], ["c", "b"], slice(None, None, -2), ([-1, 0], ...)])
def test_indexing_selects_subjects_and_keeps_the_domain(data, key):
    chosen = data[key]
    assert list(chosen.labels) == ["c", "b"]
    assert_array_equal(chosen.values, [50, 10, 30, 31])
    assert_array_equal(chosen.offsets, [0, 1, 4])
    assert chosen.domain == (0, 5)


def test_masks_iteration_and_splits(data):
    assert list(data[data.counts > 1].labels) == ["b", "a"]
    assert [len(subject.points) for subject in data] == [3, 2, 1]
    assert len(data[[]]) == 0
    train, test, _, counts = train_test_split(data, data.counts, random_state=0)
    assert sorted([*train.labels, *test.labels]) == ["a", "b", "c"]
    assert_array_equal(test.counts, counts)


def test_the_callers_arrays_are_neither_kept_nor_frozen():
    ids, times, values = np.array([1, 2]), np.array([0.0, 1.0]), np.array([3.0, 4.0])
    data = IrregularData(ids, times, values)
    ids[0] = times[0] = values[0] = 9
    assert (data.labels[0], data.points[0], data.values[0]) == (1, 0, 3)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: IrregularData([1, 2], [0, 1, 2], [0, 1, 2]), "one length"),
        (lambda: IrregularData([1, None], [0, 1], [0, 1]), "no id"),
        (lambda: IrregularData([1, 1], [0, np.nan], [0, 1]), "times must be finite"),
        (lambda: IrregularData(["x", "y"], [0, 1], [0, np.inf]), r"infinite.*\(y\)"),
        (lambda: IrregularData([], [], []), "no observations"),
        (lambda: IrregularData([1, 1], [0, 3], [0, 1], domain=(0, 2)), "outside the domain"),
        (lambda: IrregularData.from_lists([[1, 2], [3]], [[1], [2, 3]]), "2 values but 1 times"),
        (lambda: IrregularData.from_lists({"a": [1]}, {"b": [1]}), "same subjects"),
        (lambda: IrregularData.from_matrix(np.eye(2)), "times of its columns"),
        (lambda: IrregularData.from_frame(pd.DataFrame({"a": [1]}), "a", "t", "y"), "column 't'"),
        (lambda: np.asarray(IrregularData(IDS, TIMES, VALUES)), "SparseFPCA"),
    ],
)
def test_bad_input_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()
