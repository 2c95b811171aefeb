"""The validation suite passes, covers `compat`, and can fail."""

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.comparison.measures import difference
from fdabridge.pca.dense import fit
from fdabridge.r.results.base import python_name
from fdabridge.spaces import grid
from validation.__main__ import main
from validation.suites import sections


def test_the_recordings_pass_and_cover_every_compat_function():
    checks = [check for section in sections([], live=False) for check in section.checks]
    assert [check for check in checks if not check.passed] == []
    assert set(fb.compat.__all__) <= {python_name(check.function) for check in checks}


def test_the_report_has_a_row_for_each_function(tmp_path):
    assert main(["--only", "fda_usc", "--report", str(tmp_path / "report.md")]) == 0
    assert (tmp_path / "report.md").read_text(encoding="utf-8").count("| `fdata2pc` ") == 1


def wrong_divisor(monkeypatch):
    right = fit._decomposition

    def result(problem, task, eigen, *rest):
        scale = task.moments.count / (task.moments.count - 1)
        wrong = eigen._replace(values=scale * eigen.values, total=scale * eigen.total)
        return right(problem, task, wrong, *rest)

    monkeypatch.setattr(fit, "_decomposition", result)


def wrong_sign(monkeypatch):
    def by_largest(rows):
        return np.sign(rows[np.arange(len(rows)), np.abs(rows).argmax(1)])

    monkeypatch.setattr(fit, "component_signs", by_largest)


def wrong_weight(monkeypatch):
    monkeypatch.setattr(grid, "_trapezoid", np.gradient)


def refusal(monkeypatch):
    monkeypatch.setattr(fb.compat, "mean_fd", lambda _: float("not a number"))


@pytest.mark.parametrize(
    ("fault", "quantity"),
    [
        (wrong_divisor, "values"),
        (wrong_sign, "harmonics"),
        (wrong_weight, "eigenvalues"),
        (refusal, "refused:"),
    ],
)
def test_a_fault_is_caught(fault, quantity, monkeypatch, capsys):
    fault(monkeypatch)
    assert main(["--only", "fda"]) == 1
    assert any(
        "MISS" in line and f"| {quantity} " in line for line in capsys.readouterr().out.splitlines()
    )


def test_a_difference_is_relative_to_each_component():
    theirs = np.array([[100.0, 1.0], [50.0, -1.0]])
    ours = theirs * [1, -1.5]
    assert difference(ours, theirs) == 2.5 / 100
    assert difference(ours, theirs, "scores", flip=True) == 0.5
    assert difference(ours[0], theirs) == difference(ours * np.nan, theirs) == np.inf
