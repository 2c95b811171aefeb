"""`crosscheck` tells R's integration error from a disagreement."""

import json

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.comparison import rscript
from fdabridge.comparison.checking import Report, compare

GROWTH = fb.datasets.load_growth().height[::3]
BASIS = fb.BSpline((1, 18), 9)


@pytest.mark.live_r
def test_a_smooth_and_its_components():
    report = fb.crosscheck(fb.smooth(GROWTH, BASIS, 0.1), lam=0.1)
    verdicts = {(found.function, found.quantity): found.verdict for found in report.findings}
    assert report.ok
    assert verdicts["smooth.basis", "fd"] == "agrees"
    assert verdicts["pca.fd", "scores"] == "R's integration error"


@pytest.mark.live_r
def test_curves_on_a_grid():
    report = fb.crosscheck(GROWTH)
    assert {found.verdict for found in report.findings} == {"agrees"}
    assert "prcomp" in str(report)


@pytest.mark.live_r
def test_an_error_in_r_is_passed_on(tmp_path):
    (tmp_path / "fails.R").write_text("stop('no such luck')")
    with pytest.raises(OSError, match=r"R failed: .*no such luck"):
        rscript.run_script(tmp_path / "fails.R")


def test_a_disagreement_fails_the_report():
    fit = fb.fpca(GROWTH, 2)
    theirs = {"exact": {"eigenvalues": 1.001 * fit.eigenvalues, "scores": np.ones((3, 2))}}
    report = Report(list(compare("pca.fd", fit, theirs, 1e-8)), {"R": "4"}, 1e-8)
    shown = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert shown["ok"] is False
    assert [found["exact"] for found in shown["findings"]] == [pytest.approx(1 / 1001), None]


def test_what_r_cannot_do_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="no penalised FPCA on a grid"):
        fb.crosscheck(GROWTH, lam=1)
    with pytest.raises(ValueError, match="known lambda"):
        fb.crosscheck(fb.smooth(GROWTH, BASIS, 1).replace(lam=np.nan))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(OSError, match="Rscript is not on PATH"):
        fb.crosscheck(GROWTH)
