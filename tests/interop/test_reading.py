"""Tables as people have them: each is read rightly, or refused with calls that work."""

import io

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.estimators.inputs import read_input

VALUES, POINTS = [[1.5, 2, np.nan], [-4, 5.25, 6]], [0.5, 1.5, 4]
CLEAN = "id,0.5,1.5,4\na,1.5,2,NA\n007,-4,5.25,6\n"
LONG = "Maus,Dosis,y\na,0.5,1.5\na,1.5,2\na,4,\n007,0.5,-4\n007,1.5,5.25\n007,4,6\n"
SAME_TABLE = {
    "clean": CLEAN,
    "write.csv": '"","X0.5","X1.5","X4"\n"a",1.5,2,NA\n"007",-4,5.25,6\n',
    "write.csv2": '"";"X0.5";"X1.5";"X4"\n"a";1,5;2;NA\n"007";-4;5,25;6\n',
    "write.table": '"X0.5" "X1.5" "X4"\n"a" 1.5 2 NA\n"007" -4 5.25 6\n',
    "tabs": '"X0.5"\t"X1.5"\t"X4"\n"a"\t1.5\t2\tNA\n"007"\t-4\t5.25\t6\n',
    "aligned": "  id   0.5   1.5  4\n   a   1.5     2 NA \n 007    -4  5.25  6\n",
    "spreadsheet": "\ufeffID;0,5;1,5;4;\r\na;1,5;2;;\r\n007;-4;5,25;6;\r\n;;;;\r\n",
    "quoted commas": 'id,"0,5","1,5",4\na,"1,5",2,\n007,-4,"5,25",6\n',
    "title": "Heights, in cm\n\n" + CLEAN.replace("\n", "\n\n"),
    "plain title": "Heights\n" + CLEAN,
    "padded title": "Heights,,,\n,,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "typeset": CLEAN.replace("-4", "−4").replace("NA", "–"),
    "shuffled": "id,4,0.5,1.5\na,#N/A,1.5,2\n007,6,-4,5.25\n",
    "units in names": "Probe,0.5 nm,1.5 nm,4 nm\na,1.5,2,NA\n007,-4,5.25,6\n",
    "a text covariate": "sex,id,0.5,1.5,4\nf,a,1.5,2,NA\nf,007,-4,5.25,6\n",
    "columns": "Zeit,a,007\n0.5,1.5,-4\n1.5,2,5.25\n4,NA,6\n",
    "numbered columns": '"",time,a,007\n1,0.5,1.5,-4\n2,1.5,2,5.25\n3,4,NA,6\n',
    "long": LONG,
    "long, mixed": "Subject,Week,y\na,0.5,1.5\n007,4,6\na,1.5,2\n007,0.5,-4\n007,1.5,5.25\na,4,\n",
    "long, reversed": "".join(",".join(r.split(",")[::-1]) + "\n" for r in LONG.split()),
    "long, covariate": LONG.replace("\na,", "\na,7,")
    .replace("007,", "007,9,")
    .replace("s,", "s,g,", 1),
    "melted": LONG.replace("Dosis", "variable").replace("a,", "a,w").replace("7,", "7,w"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return fb.read_csv(tmp_path / "a.csv", **options)

    return read


def advised(action, match, **scope):
    """Run each call that an error prints, and return what they give."""
    with pytest.raises(ValueError, match=match) as error:
        action()
    calls = str(error.value).splitlines()[1:]
    assert calls
    return [eval(call, {"fb": fb, **scope}) for call in calls]


@pytest.mark.parametrize("name", SAME_TABLE)
def test_files_as_users_save_them(read, name):
    data = read(SAME_TABLE[name])
    np.testing.assert_array_equal(data.coefs, VALUES)
    assert (list(data.space.points), list(data.labels)) == (POINTS, ["a", "007"])


@pytest.mark.parametrize(
    ("header", "points"),
    [
        ("2024-01-31,2024-02-01", "dates"),
        ("31/01/2024,01/02/2024", "dates"),
        ("X2024.01.31,X2024.02.01", "dates"),
        ("31-Jan-24,1-Feb-24", "dates"),
        ("20240131,20240201", "dates"),
        ("2024-01-31T01:00+01:00,2024-02-01T00:00Z", "dates"),
        ("June,September", [6, 9]),
        ("jan31,mar01", [31, 60]),
        ("06:00,6:00 PM", None),
        ("06:00,18:00", [0.25, 0.75]),
        ("1 day,2 days", [1, 2]),
        ("0 days 12:00:00,1 days 06:00:00", [0.5, 1.25]),
        ("X.1.5,X2", [-1.5, 2]),
        ("week-1,week-2", [1, 2]),
    ],
)
def test_how_points_are_spelled(read, header, points):
    text = f"id,{header}\na{',1' * (header.count(',') + 1)}\n"
    if points is None:
        with pytest.raises(ValueError, match="spelled like the others"):
            read(text)
    else:
        assert list(read(text).points) == ([19753, 19754] if points == "dates" else points)


def table(header, *columns):
    return (
        header
        + "\n"
        + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))
    )


IDS, NOISE = np.repeat(list("abc"), 4), np.random.default_rng(0).normal(size=(3, 12)).round(2)
JOINTS = np.tile(["hip", "hip", "knee", "knee"], 3)
STACKED = table("id,joint,time,angle", IDS, JOINTS, [0, 1] * 6, NOISE[0])
MONTHS = table(",2001,2002,2003", range(1, 13), *NOISE)
UNCLEAR = {
    "months by years": (MONTHS, "more than one way", [(12, 3), (3, 12)]),
    "named months": ("month" + MONTHS, "more than one way", [(12, 3), (3, 12)]),
    "years": ("year,X1,X2,X3\n1920,4,2,7\n1921,5,1,6\n", "more than one way", [(2, 3), (3, 2)]),
    "open ages": (",1950,1951\n0,4,2\n1,5,1\n2+,3,3\n", "more than one way", [(3, 2), (2, 3)]),
    "no labels": ("V1,V2,V3\n4,2,3\n1,5,6\n7,1,1\n", "more than one way", [(3, 3), (3, 3)]),
    "no header": ("3.1,0.2,5.5\n1.5,2.5,3.5\n", "looks like data", None),
    "a curve for a header": ("81.3,84.2,96.4\n76.2,80.4,93.2\n85,88,99\n", "looks like data", None),
    "covariate": ("id,sex,1,2\na,0,1,2\nb,1,3,4\n", "'sex'", [(2, 2)]),
    "numbered covariate": ("id,cd4,w1,w2\na,9,1,2\nb,7,3,4\n", "'cd4'", [(2, 2)]),
    "units": ("name,week0,week1\n,kg,kg\np,1,2\nq,2,2\n", "Line 2 .* units", [(2, 2)]),
    "dashes": ("name,week0,week1\nunit,-,-\np,1,2\nq,2,2\n", "units", [(2, 2)]),
    "long units": (LONG.replace("y\n", "y\n,mg,cm\n"), "units", [(2, 3)]),
    "total": (CLEAN + "Total,-2.5,7.25,6\n", "add up the others", [(2, 3)]),
    "total below": ("time,a,b\n0.5,1,2\n1.5,3,4\n2,0,0\nSum,4,6\n", None, [(2, 3)]),
    "total beside": ("time,a,b,All\n0.5,1,2,3\n1.5,3,4,7\n", "add up", [(2, 2)]),
    "mean": (CLEAN + "Mean,-1.25,3.625,NA\n", "add up", [(2, 3)]),
    "Summe": (
        table("id,1,2", [*"abcde", "Summe"], [1] * 5 + [5], [2] * 5 + [10]),
        "add up",
        [(5, 2)],
    ),
    "quarters by years": (
        table(",2001,2002", ["Q1", "Q2", "Q3", "Q4"], *NOISE[:2, :4]),
        None,
        None,
    ),
    "long total": (
        LONG.replace("Maus,Dosis", "id,day") + "Total,,10.75\n",
        "Line 8 has no point",
        [(2, 3)],
    ),
    "no id": (LONG + ",4,1\n", "Line 8 has no label", [(2, 3)]),
    "short row": (CLEAN + "c,1,2\n", "Line 4 has 3 cells", [(2, 3)]),
    "long row": (CLEAN + "c,1,2,3,4\n", "Line 4 has 5 cells", [(2, 3)]),
    "stacked rows": ("id,joint,0,5\na,hip,1,2\na,knee,3,4\n", "repeat", [(1, 4), (2, 2), (2, 2)]),
    "stacked": (STACKED, "more than one way", [(3, 4), (6, 2), (3,)]),
    "stacked, unnamed": (STACKED.replace("joint", ""), "more than one", [(3, 4), (6, 2), (3,)]),
    "two rising": (table("id,weight,age", IDS, range(12), np.arange(12) ** 2), "more than", None),
    "two axes": (
        table("year,month,y", np.repeat([1, 2, 3], 4), [1, 2, 3, 4] * 3, NOISE[0]),
        None,
        None,
    ),
    "hours by days": (
        table(
            "Datum,Stunde,y",
            np.repeat(["2024-01-01", "2024-01-02", "2024-01-03"], 4),
            [1, 2, 3, 4] * 3,
            NOISE[0],
        ),
        "more than one way",
        [(4, 3), (3, 4)],
    ),
    "sorted by a response": (table("fat,V1,V2", np.sort(NOISE[0]), *NOISE[1:]), "more than", None),
    "days in words": ("day,2001,2002\nMon,1,2\nTue,3,5\n", "more than", [(2, 2), (2, 2)]),
    "numbered flags": (
        table("id,time,y,out_0,out_1", IDS, [0, 1, 2, 4] * 3, NOISE[0], [0, 1] * 6, [1, 1, 0] * 4),
        "more than one way",
        [(3, 4)],
    ),
    "types": (table("y,Type,Subject", NOISE[0], ["T1", "T2", "T3", "T4"] * 3, IDS), None, None),
    "survival": (table("time,dead,arm", range(3, 15), [0, 1, 1] * 4, IDS), "more than", None),
    "ids as points": (table("arm,Subject,y", IDS, [1, 2, 3, 5] * 3, NOISE[0]), "more than", None),
    "days as ids": (table("Day,b,y", IDS, [1, 2, 3, 5] * 3, NOISE[0]), "more than", None),
    "spectra over time": ("Time,400,402,404\n0.0,1,2,3\n1.0,3,5,4\n", "more than", None),
    "first row too long": ("id,1,2\na,1,2,3\nb,4,5,6\n" + "c,1,2\n" * 3, "Line 2", [(3, 2)]),
    "mice in tens": ("Mouse,pre,post\n10,1,2\n20,3,5\n30,2,2\n", "more than one way", None),
    "age groups": (",A25.34,A35.44\nPeru,1,2\nChad,3,5\n", "more than one way", None),
    "infinite": (LONG.replace(",6", ",inf"), "Line 7 has no finite value", [(2,)]),
    "surface": (table("id,x,y,z", IDS, [1, 1, 2, 2] * 3, [3, 5] * 6, NOISE[0]), None, None),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_the_printed_calls_work(read, name):
    text, cause, shapes = UNCLEAR[name]
    found = advised(lambda: read(text), cause)
    assert shapes is None or [data.shape for data in found][: len(shapes)] == shapes


def test_advice_for_a_frame_keeps_the_users_options():
    frame = pd.read_csv(io.StringIO(MONTHS), index_col=0).assign(note="x")
    found = advised(lambda: fb.from_pandas(frame, ignore="note"), "ignore='note'", frame=frame)
    assert [len(data) for data in found] == [12, 3]
    assert list(found[1].labels) == ["2001", "2002", "2003"]


def test_dates_and_commas_that_read_in_two_ways(read):
    found = advised(lambda: read("id,01/02/2024,02/03/2024\na,1,2\n"), "day or the month first")
    assert [list(data.points - 19723) for data in found] == [[31, 61], [1, 33]]
    found = advised(lambda: read('id,1,2\na,"1,234","2,345"\n'), "decimals or thousands")
    assert [data.coefs[0, 0] for data in found] == [1.234, 1234]
    assert read("id;1;2\na;1.234,5;2\n").coefs[0, 0] == 1234.5
    assert read('id,1,2\na,"1,234.5",2\n').coefs[0, 0] == 1234.5
    late = "id;1;2\n" + "".join(f"s{at};1;2\n" for at in range(40)) + "z;1,5;2\n"
    assert advised(lambda: read(late), "'1,5' in line 42")[0].coefs[-1, 0] == 1.5


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (["22:00", "23:00", "00:00", "01:30"], np.array([22, 23, 24, 25.5]) / 24),
        ([22, 23, 0, 1], [22, 23, 24, 25]),
        (["Nov", "Dec", "Jan", "Feb"], [11, 12, 13, 14]),
        ([11, 12, 1, 2], [11, 12, 13, 14]),
    ],
)
def test_a_night_or_a_winter_is_not_torn_apart(read, points, expected):
    wide = table(",".join(map(str, ["id", *points])), "abc", *NOISE[0].reshape(3, 4).T)
    for text in (wide, table("id,time,y", IDS, points * 3, NOISE[0])):
        data, sorted_by_clock = advised(lambda text=text: read(text), "run past")
        np.testing.assert_allclose(data.points, expected)
        assert list(data.coefs[0]) == list(NOISE[0, :4])
        assert list(sorted_by_clock.coefs[0]) == list(NOISE[0, [2, 3, 0, 1]])


@pytest.mark.parametrize("twin", ["josé", "José ", "Jose\u0301"])
def test_ids_that_differ_only_in_spelling(read, twin):
    text = f"id,time,y\nJosé,0,1\nJosé,1,3\n{twin},2,2\nb,0,5\nb,3,4\n"
    with pytest.warns(UserWarning, match="read as two"):
        assert len(advised(lambda: read(text), "line 4.* differ only in")[0]) == 3
    assert len(read(text.replace(",2,2", ",1,2"))) == 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("id,1,2\n", {}, "no rows"),
        ("a\nb\n", {}, "Give sep="),
        (CLEAN.replace("5.25", "5.2x"), {}, "'5.2x' in line 3"),
        (CLEAN.replace("a,", "é,").encode("latin-1"), {}, "not utf-8"),
        (CLEAN, {"sep": ", "}, "one character"),
        (CLEAN, {"decimal": ";"}, "decimal must"),
        (CLEAN, {"layout": "wide"}, "layout must"),
        (CLEAN, {"id": "who"}, "no column 'who'"),
        (CLEAN, {"layout": "rows", "points": [1, 2]}, "3 values each"),
        (CLEAN, {"layout": "rows", "time": "id"}, "no meaning"),
        (CLEAN, {"start": 3}, "start= is for"),
        (LONG, {"id": "Maus", "time": "Maus"}, "different columns"),
        (LONG, {"layout": "long", "points": [1]}, "give time="),
        (LONG, {"id": "Dosis", "time": "Maus"}, "not a number or a date"),
        ("id,date,y\na,1/2/2024,1\na,1/13/2024,2\n", {"date_format": "%d/%m/%Y"}, "1/13/2024"),
    ],
)
def test_what_no_option_mends_is_refused_with_the_cause(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_a_file_with_no_header(read):
    data = read("1.5,2,NA\n-4,5.25,6\n", header=False, layout="rows", points=POINTS)
    np.testing.assert_array_equal(data.coefs, VALUES)
    data = read("1.5,-4\n2,5.25\nNA,6\n", header=False, layout="columns", points=POINTS)
    np.testing.assert_array_equal(data.coefs, VALUES)
    assert data.labels is None


@pytest.mark.parametrize("header", ["subject,dose,reaction_time", "a,b,c", "time,id2,age"])
def test_a_name_never_chooses_the_axis(read, header):
    text = table(header, IDS, [1, 2, 4, 8] * 3, np.arange(300, 312))
    if header.startswith("time"):
        assert list(advised(lambda: read(text), None)[0].labels) == list("abc")
    else:
        assert list(read(text).points) == [1, 2, 4, 8]


def test_a_ticker_is_not_an_id(read):
    days = pd.date_range("2024-01-01", periods=12).date
    data = read(table("date,AAA.Close,B.Close,REP.MC.Close", days, *NOISE[:2], [19, 20, 21] * 4))
    assert list(data.labels) == ["AAA.Close", "B.Close", "REP.MC.Close"]


def test_several_variables_are_what_combine_gives():
    frame = pd.DataFrame({"id": IDS, "t": [0, 1, 2, 5] * 3, "x": NOISE[0], "y": NOISE[1]})
    frame.loc[frame.t == 2, "y"] = np.nan
    x = fb.FunctionalData(NOISE[0].reshape(3, 4), [0, 1, 2, 5], list("abc"))
    y = fb.FunctionalData(NOISE[1].reshape(3, 4)[:, [0, 1, 3]], [0, 1, 5], list("abc"))
    expected = fb.combine({"x": x, "y": y})
    stacked = frame.melt(["id", "t"], var_name="marker").dropna()
    for found in (
        fb.from_pandas(frame, value=["x", "y"]),
        fb.from_pandas(stacked, variable="marker"),
        fb.from_pandas(stacked.rename(columns={"marker": "variable"})),
    ):
        assert found.space == expected.space
        assert np.array_equal(found.coefs, expected.coefs)
    lacking = stacked[(stacked.id != "b") | (stacked.marker == "x")]
    found = fb.from_pandas(lacking, id="id", time="t", value="value", variable="marker")
    assert list(found.variable("y").counts) == [3, 0, 3]
    assert np.array_equal(found.variable("x").coefs, x.coefs)


def test_ids_held_as_doubles_and_rs_row_names():
    frame = pd.DataFrame({"id": [7.0, 7, 9, 9], "t": [0, 1, 0, 1], "y": NOISE[0, :4]}, list("1234"))
    assert list(map(str, fb.from_pandas(frame).labels)) == ["7", "9"]


def test_a_factor_is_not_an_axis():
    frame = pd.DataFrame({"worker": list("1234") * 3, "machine": IDS, "score": NOISE[0]})
    frame = frame.astype({"worker": "category"})
    advised(lambda: fb.from_pandas(frame), "more than one way", frame=frame)


def test_shuffled_visits_and_replicates_need_no_option(read):
    assert list(read("id,2,0,3,1\na,1,2,3,4\n").coefs[0]) == [2, 4, 1, 3]
    text = table("id,time,y,batch", IDS, [0, 0, 1, 1] * 3, NOISE[0], list("xxxxyyyyxxxx"))
    assert list(read(text).counts) == [4, 4, 4]


def test_values_that_happen_to_rise_are_not_points(read):
    text = table("id,y,Zeit", IDS, np.arange(12) ** 1.5, NOISE[0])
    found = advised(lambda: read(text), "more than one way")
    assert {data.names.argument for data in found} == {"y", "Zeit"}


@pytest.mark.parametrize("columns", [["Maus", "Zeit", "y"], ["a", "b", "c"]])
def test_an_estimator_does_not_take_visits_for_curves_of_three_points(columns):
    cells = [np.repeat([7, 8, 9], 4), np.arange(12) ** 1.5, NOISE[0]]
    frame = pd.DataFrame(dict(zip(columns, cells, strict=True)))
    found = advised(lambda: fb.SparseFPCA().fit(frame), "more than one way", frame=frame)
    assert (len(found[0]), found[0].names.argument) == (3, columns[1])


def test_an_estimator_does_not_take_a_serial_column_for_values():
    frame = pd.DataFrame({"Maus": [10, 20, 30, 40], "pre": NOISE[0, :4], "post": NOISE[1, :4]})
    found = advised(lambda: fb.FPCA().fit(frame), "more than one way", frame=frame)
    assert (found[0].shape, found[-1].shape) == ((2, 4), (4, 2))


@pytest.mark.parametrize("at", range(5))
def test_the_row_that_is_too_long_is_named(read, at):
    rows = [f"s{row},1,{row}" + ",9" * (row == at) for row in range(5)]
    [data] = advised(lambda: read("\n".join(["id,1,2", *rows])), f"Line {at + 2} has 4 cells")
    assert list(data.coefs[:, 1]) == [row for row in range(5) if row != at]


def test_lines_keep_their_numbers_when_some_are_skipped(read):
    with pytest.raises(ValueError, match="'x' in line 4"):
        read("id,1,2\na,1,2\nb,1,3\nc,x,4\nd,2,2\n", skip=3)


def test_an_index_that_numbers_no_subjects_holds_the_points():
    frame = pd.DataFrame(NOISE[:2, :3].T, [0, 3, 12], ["ann", "bob"])
    assert list(fb.from_pandas(frame).points) == [0, 3, 12]


def test_labels_that_are_all_digits_keep_their_zeros(read):
    assert list(read("id,1,2\n007,1,2\n010,3,4\n").labels) == ["007", "010"]


@pytest.mark.parametrize("name", ["Day", "Year", "Age"])
@pytest.mark.parametrize("labels", ["1,2,3,4", "s1,s2,s3,s4", "101,102,105,109"])
def test_points_as_the_first_release_wrote_them_beside_numbered_curves(read, name, labels):
    data = read(table(f"{name},{labels}", [2001.0, 2002.0, 2003.0], *NOISE[0].reshape(4, 3)))
    assert np.array_equal(data.coefs, NOISE[0].reshape(4, 3))


def test_only_an_estimator_shares_a_frames_memory():
    frame = pd.DataFrame(NOISE.copy(), list("abc"), np.linspace(0, 1, 12))
    assert np.shares_memory(read_input(fb.FPCA(), frame, True).coefs, frame.to_numpy())
    assert not np.shares_memory(fb.from_pandas(frame).coefs, frame.to_numpy())
    frame.iloc[0, 0] = 5


def test_a_series():
    assert fb.from_pandas(pd.Series([3.0, 4], [1, 2])).shape == (1, 2)
    index = pd.MultiIndex.from_product([["a", "b"], POINTS], names=["who", "when"])
    np.testing.assert_array_equal(fb.from_pandas(pd.Series(np.ravel(VALUES), index)).coefs, VALUES)
    with pytest.raises(ValueError, match="needs a DataFrame"):
        fb.from_pandas([1, 2])


@pytest.mark.parametrize(
    ("header", "middles"),
    [("X0.4,X5.9,X10.14", "2.0, 7.0, 12.0"), ("X0.5,X5.10,X10.15", "2.5, 7.5, 12.5")],
)
def test_ranges_that_r_spelt_as_decimals_are_asked_about(read, header, middles):
    with pytest.raises(ValueError, match=f"(?s)ranges or decimals.*{middles}"):
        read(f"land,{header}\nPeru,1,2,4\nChad,3,5,4\n")


def test_decimals_that_r_spelt_are_points(read):
    data = read("land,X0.5,X1.5,X2.5\nPeru,1,2,4\nChad,3,5,4\n")
    assert data.points.tolist() == [0.5, 1.5, 2.5]


def test_a_few_numbered_subjects_are_offered_as_ids(read):
    with pytest.raises(ValueError, match="id='Mouse'"):
        read("Mouse,pre,post\n10,1,2\n20,3,5\n30,2,2\n")
