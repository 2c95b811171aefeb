import numpy as np
import pandas as pd
import pytest

import fdabridge as fb

VALUES, POINTS = [[1.5, 2, np.nan], [-4, 5.25, 6]], [0.5, 1.5, 4]
CLEAN = "id,0.5,1.5,4\na,1.5,2,NA\n007,-4,5.25,6\n"
SAME_TABLE = {
    "clean": CLEAN,
    "write.csv": '"","X0.5","X1.5","X4"\n"a",1.5,2,NA\n"007",-4,5.25,6\n',
    "write.csv2": '"";"X0.5";"X1.5";"X4"\n"a";1,5;2;NA\n"007";-4;5,25;6\n',
    "write.table": '"X0.5"\t"X1.5"\t"X4"\n"a"\t1.5\t2\tNA\n"007"\t-4\t5.25\t6\n',
    "spreadsheet": "\ufeffID;0,5;1,5;4;\r\na;1,5;2;;\r\n007;-4;5,25;6;\r\n;;;;\r\n",
    "quoted commas": 'id,"0,5","1,5",4\na,"1,5",2,\n007,-4,"5,25",6\n',
    "title": "Heights, in cm\n\n" + CLEAN.replace("\n", "\n\n"),
    "padded title": "Heights,,,\n,,,\n" + CLEAN,
    "spaces": CLEAN.replace(",", " , "),
    "shuffled": "id,4,0.5,1.5\na,#N/A,1.5,2\n007,6,-4,5.25\n",
    "columns": "time,a,007\n0.5,1.5,-4\n1.5,2,5.25\n4,NA,6\n",
    "long": "Subject,Week,y\na,0.5,1.5\n007,4,6\na,1.5,2\n007,0.5,-4\n007,1.5,5.25\na,4,\n",
}


def read(tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return fb.read_csv(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("name", SAME_TABLE)
def test_files_as_users_save_them(tmp_path, name):
    data = read(tmp_path, SAME_TABLE[name])
    np.testing.assert_array_equal(data.coefs, VALUES)
    assert (list(data.space.points), list(data.labels)) == (POINTS, ["a", "007"])


@pytest.mark.parametrize(
    "header",
    [
        "2024-01-31,2024-02-01",
        "31/01/2024,01/02/2024",
        "X2024.01.31,X2024.02.01",
        "31-Jan-24,1-Feb-24",
    ],
)
def test_dates(tmp_path, header):
    grid = read(tmp_path, f"id,{header}\na,1,2\nb,3,4\n").space
    assert list(grid.display(grid.points)) == list(np.array(["2024-01-31", "2024-02-01"], "M8[D]"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("year,X1,X2,X3\n1920,4,2,7\n1921,5,1,6\n", "more than one way"),
        ("id,22:00,23:00,00:00\na,1,2,3\n", "past midnight"),
        (CLEAN + "Total,-2.5,7.25,6\n", "add up the others"),
        ("id,1,2\n", "no rows"),
        (CLEAN + "c,1,2\n", "Line 4 has 3 cells"),
        (CLEAN.replace("5.25", "5.2x"), "'5.2x' in line 3"),
        ("id,01/02/2024,02/03/2024\na,1,2\n", "day or the month first"),
        ('id,1,2\na,"1,234","2,345"\n', "decimals or thousands"),
        ("3.1,0.2,5.5\n1.5,2.5,3.5\n", "looks like data"),
        ("81.3,84.2,96.4\n76.2,80.4,93.2\n85.0,88.1,99.0\n", "looks like data"),
        ("V1,V2,V3\n1,2,3\n4,5,6\n", "more than one way"),
        ("id,sex,1,2\na,0,1,2\nb,1,3,4\n", "'sex'"),
        (CLEAN.replace("a,", "é,").encode("latin-1"), "not utf-8"),
    ],
)
def test_what_is_unclear_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_file_with_no_header(tmp_path):
    data = read(tmp_path, "1.5,2,NA\n-4,5.25,6\n", header=False, layout="rows", points=POINTS)
    np.testing.assert_array_equal(data.coefs, VALUES)


@pytest.mark.parametrize("marks", [{}, {"sep": ";", "decimal": ","}])
@pytest.mark.parametrize("layout", ["rows", "columns", "long"])
@pytest.mark.parametrize("points", [POINTS, [1, 2, 3], pd.date_range("2024-01-01", periods=3)])
def test_what_we_write_we_read_and_formulas_stay_text(tmp_path, points, layout, marks):
    data = fb.FunctionalData(
        VALUES, points, ["=1+1", '@a,"b"'], names=fb.Names("Share", "-cm", "Fly")
    )
    fb.write_csv(tmp_path / "a.csv", data, layout, **marks)
    text = (tmp_path / "a.csv").read_text()
    assert text.count("=1+1") == text.count("'=1+1") > 0
    back = fb.read_csv(tmp_path / "a.csv")
    np.testing.assert_array_equal(back.coefs, VALUES)
    assert (back.space, list(back.labels)) == (data.space, list(data.labels))


@pytest.mark.parametrize("layout", ["rows", "long"])
def test_several_variables(tmp_path, layout):
    gait = fb.datasets.load_gait().angles
    fb.write_csv(tmp_path / "a.csv", gait, layout)
    back = fb.read_csv(tmp_path / "a.csv", value=["hip", "knee"] if layout == "long" else None)
    assert np.array_equal(back.coefs, gait.coefs)
    assert back.names.variables == ("Hip", "Knee")


def test_labels_are_neither_lost_nor_merged(tmp_path):
    fb.write_csv(tmp_path / "a.csv", fb.FunctionalData(VALUES, POINTS, ["NA", "None"]))
    assert list(fb.read_csv(tmp_path / "a.csv").labels) == ["NA", "None"]
    fb.write_csv(tmp_path / "a.csv", fb.FunctionalData(VALUES, POINTS), "columns")
    np.testing.assert_array_equal(fb.read_csv(tmp_path / "a.csv").coefs, VALUES)
    with pytest.raises(ValueError, match="would merge"):
        fb.write_csv(tmp_path / "a.csv", fb.FunctionalData(VALUES, POINTS, ["a", "a"]), "long")
