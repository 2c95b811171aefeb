"""The validation suite passes, covers `compat`, and can fail."""

import numpy as np
import pytest

import fdabridge as fb
from fdabridge.pca.dense import fit
from fdabridge.r.results.base import python_name
from fdabridge.spaces import grid
from validation.__main__ import main
from validation.suites import sections


def test_the_recordings_pass(capsys):
    assert main([]) == 0
    assert "MISS" not in capsys.readouterr().out


def test_every_compat_function_has_a_case():
    called = {python_name(check.function) for part in sections([], False) for check in part.checks}
    assert set(fb.compat.__all__) <= called


def wrong_divisor(monkeypatch):
    right = fit.Problem.result

    def result(self, eigen, moments, data):
        scale = moments.count / (moments.count - 1)
        return right(
            self,
            eigen._replace(values=scale * eigen.values, total=scale * eigen.total),
            moments,
            data,
        )

    monkeypatch.setattr(fit.Problem, "result", result)


def wrong_sign(monkeypatch):
    monkeypatch.setattr(
        fit, "signs", lambda rows: np.sign(rows[np.arange(len(rows)), np.abs(rows).argmax(1)])
    )


def wrong_weight(monkeypatch):
    monkeypatch.setattr(grid, "_trapezoid", np.gradient)


@pytest.mark.parametrize(
    ("fault", "quantity"),
    [(wrong_divisor, "values"), (wrong_sign, "harmonics"), (wrong_weight, "eigenvalues")],
)
def test_a_fault_is_caught(fault, quantity, monkeypatch, capsys):
    fault(monkeypatch)
    assert main([]) == 1
    assert any(
        "MISS" in line and f"| {quantity} " in line for line in capsys.readouterr().out.splitlines()
    )
