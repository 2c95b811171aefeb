import shlex

import pytest

import fdabridge as fb
from fdabridge.cli import main

GROWTH = fb.datasets.load_growth().height
CURVES = fb.smooth(GROWTH, fb.BSpline((1, 18), 12), 0.1).data


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds work.RData, and return what it prints."""
    monkeypatch.chdir(tmp_path)
    fb.write_rdata("work.RData", {"heights": GROWTH, "study": {"curves": CURVES}, "n": 93})

    def run(line, status=0):
        found = main(shlex.split(line.strip().removeprefix("fdabridge "), comments=True))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.err if status == 2 else printed.out

    return run


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a command's time, so only some tests do it."""
    monkeypatch.setattr("fdabridge.cli.fpca.save_overview", lambda path, fit: None)
