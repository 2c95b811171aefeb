"""From the files that people have to curves. Every command that is printed is run."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.r.mapping import to_tree
from fdabridge.r.tree import Opaque, character, named_list, numeric
from tests.cli.conftest import CURVES, GROWTH
from tests.oracles import assert_close

pytestmark = pytest.mark.usefixtures("no_figures")
SMALL = GROWTH[:8]
S4_FLAGS = fb.r.as_fundata(SMALL).flags


def commands(printed):
    return [line for line in printed.splitlines() if line.lstrip().startswith("fdabridge fpca")]


def converted(run, options):
    run(f"convert {options} got.rds")
    return fb.read_rds("got.rds")


@pytest.fixture
def nested(run):
    frame = named_list(
        {"octane": numeric(np.arange(8)), "NIR": numeric(SMALL.coefs)}, ["data.frame"]
    )
    frame.attributes["row.names"] = character("abcdefgh")
    objects = {
        "gasoline": frame,
        "a": {"b": [1.5, SMALL], "odd $name": SMALL},
        "fit": fb.fpca(CURVES, 3),
        "s4": Opaque("S4", [], {"X": numeric(SMALL.coefs), "class": character(["mine"])}, S4_FLAGS),
        "growth": {"hgt": SMALL.coefs.T, "age": SMALL.points},
        "many": [np.zeros(2)] * 30,
    }
    fb.write_rdata("my data.RData", {name: to_tree(obj) for name, obj in objects.items()})
    return "'my data.RData'"


def test_inspect_prints_commands_that_work(run, nested):
    printed = run(f"inspect {nested} --depth 3")
    for path in ("gasoline$NIR", "fit$harmonics", "a$b[[2]]", "a[[2]]", "s4@X", "growth$hgt"):
        assert f"  {path} " in printed
        assert any(path in line for line in commands(printed))
    for line in commands(printed):
        assert "Wrote" in run(line)
    assert "27 more in many" in printed
    assert "many[[30]]" in run(f"inspect {nested} --all")


@pytest.mark.parametrize(
    "name",
    [
        "'a$b[[2]]'",
        """'a[["odd $name"]]'""",
        "'gasoline$NIR' --points 'growth$age'",
        "gasoline --points age",
        "hgt --points 'growth$age'",
        "s4@X --layout rows --points age",
    ],
)
def test_any_path_names_the_curves_or_their_points(run, nested, name):
    data = converted(run, f"{nested} --to rows --name {name}")
    assert np.array_equal(data.coefs, SMALL.coefs)
    assert np.array_equal(data.points, SMALL.points)


def test_a_matrix_is_not_turned_by_guesswork(run, nested):
    first = commands(run(f"fpca {nested} --name hgt", status=2))[0]
    assert "--layout columns --points 'growth$age'" in first
    assert "8 curves" in run(first)
    error = run(f"fpca {nested} --name fit", status=2)
    assert "pca.fd" in error
    assert "--name 'fit$harmonics'" in error


def test_points_beside_a_labelled_matrix_are_offered(run):
    matrix = numeric(SMALL.coefs, dimnames=[list("abcdefgh"), None])
    fb.write_rds("a.rds", {"y": matrix, "age": SMALL.points})
    beside, plain = commands(run("fpca a.rds", status=2))
    assert "(1, 18)" in run(beside)
    assert "(1, 31)" in run(plain)


def test_an_array_of_variables_and_several_names(run):
    gait = fb.datasets.load_gait().angles
    names = [list(map(str, gait.points)), list(gait.labels), ["hip", "knee"]]
    fb.write_rds("gait.rds", numeric(gait.coefs.transpose(1, 0, 2), dimnames=names))
    data = converted(run, "gait.rds --to rows")
    assert np.array_equal(data.coefs, gait.coefs)
    both = converted(run, "work.RData --name heights --name curves")
    assert both.space.names == ("heights", "curves")


def test_ly_and_lt_side_by_side(run):
    fb.write_rdata("pace.RData", {"Ly": list(SMALL.coefs), "Lt": [SMALL.points] * 8, "n": 8})
    assert len(converted(run, "pace.RData --to long")) == 8
    assert len(commands(run("inspect pace.RData"))) == 1


@pytest.mark.parametrize(
    "text",
    [
        ",2001,2002,2003\n" + "".join(f"{m},{m % 3},{m % 5},{m * m}\n" for m in range(1, 13)),
        "id,-dose,my joint,y\n"
        + "".join(
            f"{i},{t},{j},{i * t + len(j)}\n"
            for i in range(4)
            for j in ("x", "yy")
            for t in (1, 2, 4)
        ),
        "id,22:00,23:00,01:00\nunit,kg,kg,kg\na,1,2,3\nb,2,2,7\nc,0,1,1\n",
        "3.5,1,2\n1,5,2\n9,4,4\n4,1,8\n",
    ],
)
def test_an_unclear_table_prints_commands_that_work(run, text):
    Path("it's a table.csv").write_text(text)
    error = run('convert "it\'s a table.csv" out.csv', status=2)
    lines = error.splitlines()[1:]
    assert lines
    for line in lines:
        assert "Wrote" in run(line)
    printed = run('inspect "it\'s a table.csv"')
    assert "a table of" in printed
    assert "Wrote" in run(commands(printed)[0])


@pytest.mark.parametrize("layout", ["rows", "columns", "long"])
def test_excel_and_parquet(run, layout):
    table = fb.to_pandas(SMALL, layout)
    table = table if layout == "long" else table.reset_index()
    table.rename(columns=str).to_parquet("a.parquet")
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame([["Heights"]]).to_excel(book, sheet_name="cm", index=False, header=False)
        table.to_excel(book, sheet_name="cm", index=False, startrow=2)
        pd.DataFrame({"note": ["measured barefoot"]}).to_excel(book, sheet_name="notes")
    assert "cm, notes" in run("fpca a.xlsx", status=2)
    for source in ("a.parquet", "a.xlsx --name cm"):
        data = converted(run, source)
        assert_close(data.coefs, SMALL.coefs)
        assert (list(data.labels), list(data.points)) == (list(SMALL.labels), list(SMALL.points))
        assert "8 curves" in run(f"inspect {source}")


def test_bad_tables(run):
    Path("a.xlsx").write_text("id,1,2")
    assert "Cannot read a.xlsx" in run("fpca a.xlsx", status=2)
    Path("a.csv").write_text("id,1,2\na,1,2\nb,\x1b[0m,3\nc,2,2\n")
    assert "cannot be read as curves. '\\x1b[0m' in line 3" in run("inspect a.csv")
    assert "--points takes" in run("fpca a.csv --points age", status=2)


def test_help_imports_nothing_heavy():
    code = "import sys, fdabridge.cli.program as p; p.build_parser(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
