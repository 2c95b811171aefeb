import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from fdabridge.comparison import checking
from tests.cli.conftest import CURVES, GROWTH
from tests.oracles import assert_close


def test_inspect(run):
    assert "study$curves  fd: FunctionalData(93 curves, BSpline" in run("inspect work.RData")


@pytest.mark.parametrize("layout", ["rows", "columns", "long"])
def test_convert_there_and_back(run, layout):
    run(f"convert work.RData a.csv --name heights --to {layout}")
    run("convert a.csv a.rds")
    run("convert a.rds b.RData")
    back = fb.read_rdata("b.RData")["a"]
    assert np.array_equal(back.coefs, GROWTH.coefs)
    assert (back.space, list(back.labels)) == (GROWTH.space, list(GROWTH.labels))


def test_convert_evaluates_a_basis_and_keeps_a_whole_workspace(run):
    run("convert work.RData a.csv --name curves --at 1:18:35")
    assert_close(fb.read_csv("a.csv").coefs, CURVES(np.linspace(1, 18, 35)), 1e-14)
    run("convert work.RData copy.rda")
    assert list(fb.read_rdata("copy.rda")) == ["heights", "study", "n"]


def test_convert_does_not_load_scikit_learn(run):
    code = "import sys, fdabridge.cli as cli; cli.main(); print('sklearn' in sys.modules)"
    command = [sys.executable, "-c", code, "convert", "work.RData", "a.csv", "--name", "heights"]
    assert subprocess.check_output(command, text=True).endswith("False\n")


def test_fpca_writes_everything(run, tmp_path):
    printed = run(
        "fpca work.RData --name heights --basis bspline --n-basis 12 --smooth 0.1 -k 2 -o out"
    )
    expected = fb.fpca(CURVES, 2)
    assert str(expected) in printed
    assert_close(pd.read_csv("out/scores.csv", index_col=0).loc[GROWTH.labels], expected.scores)
    components = fb.read_csv("out/components.csv")
    assert_close(components.coefs, expected.components(components.space.points))
    assert_close(fb.read_rds("out/fpca.rds").transform(CURVES), expected.scores)
    mean = fb.read_csv("out/mean.csv")
    assert_close(mean.coefs, CURVES.mean()(mean.points))
    assert_close(fb.read_model("out/fpca.rds").transform(GROWTH), expected.scores)
    assert (tmp_path / "out" / "fpca.png").read_bytes().startswith(b"\x89PNG")


def test_smoothing_is_by_reml(run, no_figures):
    expected = fb.smooth(GROWTH, fb.BSpline((1, 18), 12), "reml")
    assert f"lambda {expected.lam:.4g}" in run("fpca work.RData --name heights --n-basis 12 -k 1")


def test_convert_takes_plain_values_out_of_a_workspace(run):
    fb.write_rdata("one.RData", {"m": np.eye(2)})
    run("convert one.RData m.rds")
    run("convert one.RData m.csv")
    assert np.array_equal(fb.read_rds("m.rds"), pd.read_csv("m.csv"))


def test_a_harmonic_penalty(run, no_figures):
    run(
        "fpca work.RData --name heights --basis fourier --n-basis 5 --penalty harmonic --lam 2 -k 1"
    )
    assert fb.read_model("work-fpca/fpca.rds")[-1].penalty == fb.DifferentialOperator.harmonic(17)


def test_demo(run):
    assert "R's integration error" in run("demo")
    assert fb.read_rds("fdabridge-demo/weather_pca.rds").n_components == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect absent.rds", "absent.rds: No such file"),
        ("fpca work.RData", "--name. The file holds: heights, study$curves"),
        ("fpca work.RData --name nope", "no object 'nope'"),
        ("fpca work.RData --name n", "needs curves, but n is an R integer"),
        ("fpca work.RData --name heights --visits n", "needs --groups"),
        ("fpca work.RData --name heights --sparse --lam 1", "drop --lam"),
        ("fpca work.RData --name curves --basis fourier", "can be smoothed"),
        ("fpca work.RData --name curves --points 1,2", "--points is for"),
        ("apply work.RData work.RData", "needs a fitted FPCA"),
        ("convert work.RData a.csv --name study", "not an R list"),
        ("fpca work.RData --name heights -k 99", "--components is 99"),
        ("fpca work.RData --name heights --lam -1", "not negative"),
        ("convert work.RData work.RData --name n", "would be lost"),
        ("convert work.RData a.xlsx", "must end in"),
    ],
)
def test_errors_are_one_line(run, line, message):
    error = run(line, status=2)
    assert message in error
    assert error.count("\n") == 1


@pytest.mark.live_r
def test_crosscheck_tells_integration_error_from_disagreement(run, monkeypatch):
    report = json.loads(run("crosscheck work.RData --name curves --lam 0.5 --json"))
    verdicts = {finding["quantity"]: finding["verdict"] for finding in report["findings"]}
    assert (report["ok"], verdicts["scores"]) == (True, "R's integration error")
    assert "prcomp" in run("crosscheck work.RData --name heights")
    right = fb.compat.pca_fd
    monkeypatch.setattr(
        checking.compat, "pca_fd", lambda curves, *rest: right(curves * 1.00001, *rest)
    )
    assert "DISAGREES" in run("crosscheck work.RData --name curves", status=1)


def test_crosscheck_without_r(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Rscript is not on PATH" in run("crosscheck work.RData --name curves", status=2)
