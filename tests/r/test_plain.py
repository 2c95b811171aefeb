"""R's own types, where their Python form is easy to get wrong."""

import datetime
import gzip
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.r.files import read_tree
from fdabridge.r.language import call, symbol
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.serialize import dump, load
from fdabridge.r.tree import ByteString, Vector, character, identical, named_list, numeric

LARGE = 2**60 + 1


def integer64(numbers, **attributes):
    bits = np.array(numbers, np.int64).view(np.float64)
    return Vector("double", bits, {"class": character(["integer64"]), **attributes})


@pytest.mark.parametrize("start", [5, 2**32, LARGE])
@pytest.mark.parametrize("shape", [{}, {"dim": numeric([1, 3], "integer")}])
def test_an_edited_integer64_stays_one(start, shape):
    numbers = from_tree(integer64([start, 1, -(2**63)], **shape))
    assert numbers.ravel().tolist() == [start, 1, None]
    numbers[..., 0] += 10
    assert identical(to_tree(numbers), integer64([start + 10, 1, -(2**63)], **shape))


def test_an_edited_table_keeps_the_types_of_its_columns():
    marked = Vector("double", np.ones(2), {"label": character(["Dose"])})
    columns = {"id": integer64([LARGE, 2]), "n": integer64([1, 2]), "dose": marked}
    frame = named_list(columns, ["data.frame"])
    frame.attributes["row.names"] = numeric([1, 2], "integer")
    table = from_tree(frame)
    assert identical(to_tree(table.copy()).get("id"), columns["id"])
    table.loc[0, "n"] = 7
    assert identical(to_tree(table).get("n"), integer64([7, 2]))
    assert identical(to_tree(table).get("dose"), marked)
    table["n"] = [0.5, 1]
    assert identical(to_tree(table).get("n"), numeric([0.5, 1]))


@pytest.mark.parametrize("huge", [[2**70], [1.5, -(2**70)], 2**53 + 1, np.array([2**63], "u8")])
def test_an_integer_that_r_cannot_hold_is_refused(huge):
    with pytest.raises(ValueError, match="cannot hold"):
        to_tree(huge)


def test_columns_of_other_libraries():
    polars = pytest.importorskip("polars")
    gap = pd.array([True, None], "bool[pyarrow]")
    assert from_tree(to_tree(gap)).tolist() == [True, None]
    assert from_tree(to_tree(polars.DataFrame({"x": [1.5]})))["x"].tolist() == [1.5]


VALUES = [
    (np.array([1, "NaT"], "m8[h]"), "difftime", [1, np.nan]),
    ([datetime.date(1970, 1, 3), None], "Date", [2, np.nan]),
    (np.array(["1970-01-01T00:01"], "M8[s]"), "POSIXct", [60]),
    (pd.DatetimeIndex(["1970-01-01 09:00"], tz="Asia/Tokyo"), "POSIXct", [0]),
    (datetime.timedelta(seconds=30), "difftime", [30]),
    (pd.Categorical(["b", "a"], ordered=True), "ordered", [2, 1]),
    ([Decimal("1.5"), None], None, [1.5, np.nan]),
    (np.ma.masked_array([1.0, 2.0], [0, 1]), None, [1, np.nan]),
    (pd.Series([2**40], ["a"]), None, [2**40]),
]


@pytest.mark.parametrize(("value", "r_class", "numbers"), VALUES)
def test_python_values_get_rs_class_and_numbers(value, r_class, numbers):
    tree = to_tree(value)
    assert (*tree.classes, None)[0] == r_class
    np.testing.assert_array_equal(tree.values, numbers)
    back = from_tree(tree)
    assert identical(to_tree(back.copy()), tree)


def test_an_edited_list_keeps_only_the_attributes_that_still_fit():
    about = {"dim": numeric([1, 2], "integer"), "unit": character(["cm"])}
    listed = from_tree(Vector("list", [numeric(1), numeric(2)], about)).copy()
    assert to_tree(listed).shape == (1, 2)
    listed.append(3.0)
    assert (list(to_tree(listed).attributes), fb.r.attributes(listed)["unit"]) == (["unit"], "cm")


def test_a_level_that_is_not_text_does_not_stop_a_table():
    factor = numeric([2, 1], "integer")
    factor.attributes |= {
        "levels": character(["Le\udcf3n", "Lugo"]),
        "class": character(["factor"]),
    }
    assert from_tree(factor).tolist() == ["Lugo", "Le\udcf3n"]
    assert identical(to_tree(from_tree(factor).copy()), factor)


@pytest.mark.live_r
def test_bytes_decimal_commas_and_calls_against_r(tmp_path, rscript):
    made = """
        text <- "caf\\xe9"; Encoding(text) <- "bytes"
        values <- list(one = as.raw(7), text = text, texts = c(rep("a", 99), text))
    """
    path = tmp_path / "a.rds"
    save = "saveRDS(list(values, as.character(c(1.5, 2.25))), commandArgs(TRUE))"
    rscript(f'{made} options(OutDec = ","); {save}', path)
    values, texts = fb.read_rds(path)
    assert texts.tolist() == rscript('options(OutDec = ","); cat(paste(c(1.5, 2.25)))').split()
    assert type(values["text"]) is ByteString
    fb.write_rds(path, [values, call("f", symbol("x"), by=numeric(2))])
    check = "cat(identical(readRDS(commandArgs(TRUE)), list(values, quote(f(x, by = 2)))))"
    assert rscript(made + check, path) == "TRUE"


@pytest.mark.parametrize("xdr", [True, False])
def test_long_character_vectors_of_every_mixture(xdr):
    rng = np.random.default_rng(0)
    # Tabs and lengths of 9 look like the flags that start a string.
    kinds = ["", "name", "\t", "123456789", "東京", None, "\t" * 1024, "x" * 265, "bad\udcff"]
    for used in (2, 6, 8, 9):
        texts = [kinds[at] for at in rng.integers(used, size=9000)]
        buffer = io.BytesIO()
        dump(named_list({"a": character(texts), "b": character(texts[:70])}), buffer, xdr=xdr)
        tree = load(io.BytesIO(buffer.getvalue()))[0]
        assert (tree.get("a").values, tree.get("b").values) == (texts, texts[:70])


def test_a_large_gzip_file_is_ordinary_and_small(tmp_path):
    noise = np.random.default_rng(0).normal(size=400_000)
    obj = {"noise": noise, "repeats": np.tile(noise[:100], 4000)}
    fb.write_rds(tmp_path / "a.rds", obj)
    fb.write_rds(tmp_path / "plain.rds", obj, compress=None)
    packed = (tmp_path / "a.rds").read_bytes()
    assert gzip.decompress(packed) == (tmp_path / "plain.rds").read_bytes()
    assert len(packed) < 1.05 * noise.nbytes
    assert np.array_equal(read_tree(tmp_path / "a.rds")[0].get("noise").values, noise)


def test_a_named_tuple_keeps_its_names():
    assert from_tree(to_tree(fb.r.Limits(5, 6))) == {"max_bytes": 5, "max_depth": 6}
