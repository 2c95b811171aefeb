"""The estimator, FPCA of phase, plots, storage and R."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import fdabridge as fb
from fdabridge import compat
from tests.simulations import warped
from tests.warped_designs import bump
from validation.registration import RECORDING, checks

T = np.linspace(0, 1, 101)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def data():
    return fb.FunctionalData(warped(n=24).values, T, [f"s{number}" for number in range(24)])


@pytest.fixture(scope="module")
def result(data):
    return fb.register(data)


@pytest.fixture(scope="module")
def recording():
    return fb.read_rds(RECORDING)


@pytest.mark.parametrize("method", ["auto", "elastic", "continuous", "shift"])
def test_new_curves_are_aligned_one_by_one_and_from_a_file(data, method, tmp_path):
    model = clone(fb.Registration(method))
    aligned = model.fit_transform(data[:16])
    assert_allclose(model.transform(data[:16]).coefs, aligned.coefs, atol=1e-9)
    new = model.transform(data[16:])
    assert_allclose(model.transform(data[20]).coefs[0], new.coefs[4], atol=1e-4)
    if method != "shift":
        tops = T[new.coefs[:, :50].argmax(axis=1)]
        assert_allclose(tops, T[model.template_.coefs[0, :50].argmax()], atol=0.021)
    fb.write_rds(tmp_path / "fit.rds", model)
    stored = fb.read_model(tmp_path / "fit.rds")
    assert stored.get_params() == model.get_params()
    assert_allclose(stored.transform(data[16:]).coefs, new.coefs, atol=1e-9)
    assert_allclose(fb.read_rds(tmp_path / "fit.rds").warps(T), model.warps_(T), atol=0)


def test_the_estimator_takes_landmarks_arrays_and_other_grids(data):
    marks = np.linspace(0.3, 0.5, 24)
    model = fb.Registration().fit(data, landmarks=marks)
    assert_allclose(model.find_warps(data[:1], [0.7])([0.4]), 0.7)
    with pytest.raises(ValueError, match="1 landmarks, not 2"):
        model.transform(data[:1], [0.2, 0.7])
    values = data.coefs.copy()
    pipeline = make_pipeline(fb.Registration(), fb.FPCA(2)).set_output(transform="pandas")
    assert pipeline.fit_transform(values).shape == (24, 2)
    assert not np.shares_memory(pipeline[0].result_.source.coefs, values)
    model = fb.Registration().fit(data)
    assert_allclose(
        model.find_warps(data.to(fb.BSpline((0, 1), 50)))(T), model.warps_(T), atol=0.02
    )
    with pytest.raises(ValueError, match="another domain"):
        model.transform(data.restrict((0, 0.5)))
    with pytest.raises(ValueError, match="takes landmarks"):
        model.transform(data, marks)
    with pytest.raises(NotFittedError):
        fb.Registration().transform(data)


def test_all_components_give_the_curves_back(data, result):
    fit = fb.amplitude_phase_fpca(result, 23)
    assert_allclose(fit.warps()(T), result.warps(T), atol=1e-4)
    assert_allclose(fit.inverse_transform().coefs, data.coefs, atol=0.06)
    assert_allclose(fit.transform(result.data, result.warps), fit.decomposition.scores, atol=1e-8)
    assert (np.diff(fit.warps(np.full((1, 23), 5.0))(T)) > 0).all()
    assert_allclose(fit.decomposition.eigenvalues.sum(), 2, rtol=1e-6)


def test_modes_of_one_part(result):
    amplitude = fb.amplitude_phase_fpca(result, 2, "amplitude")
    plain = fb.fpca(result.data, 2)
    expected = plain.mean + 3 * np.sqrt(plain.eigenvalues[1]) * plain.components[1]
    assert_allclose(amplitude.mode(2, [3]).coefs, expected.coefs, atol=1e-9)
    timing = fb.amplitude_phase_fpca(result, 2, "phase").mode(1).coefs
    assert_allclose(timing.max(axis=1), result.template.coefs.max(), rtol=0.01)
    assert np.ptp(T[timing.argmax(axis=1)]) > 0.2


def test_the_mode_of_shifts_moves_the_peak():
    moves = np.linspace(-0.1, 0.1, 9)[:, None]
    result = fb.register(fb.FunctionalData(bump(T, 0.5 + moves, 0.05), 5 * T), "shift")
    fit = fb.amplitude_phase_fpca(result, 1, "phase")
    assert_allclose(fit.warps().shifts, 5 * moves[:, 0], atol=1e-3)
    assert_allclose(T[fit.mode(1, [2]).coefs.argmax()], 0.5 + 2 * moves.std(), atol=0.006)


def test_bad_input_to_fpca_and_plots(data, result):
    alike = fb.register(fb.FunctionalData(np.outer([1, 2, 3], bump(T, 0.5, 0.1)), T))
    clash = result.replace(data=fb.combine({"phase": data, "other": data}))
    for call, message in [
        (lambda: fb.amplitude_phase_fpca(data), "what fdabridge.register returns"),
        (lambda: fb.amplitude_phase_fpca(result, part="all"), "part must be"),
        (lambda: fb.amplitude_phase_fpca(alike), "no phase"),
        (lambda: fb.amplitude_phase_fpca(clash), "Rename"),
        (lambda: fb.amplitude_phase_fpca(result, 2).mode(3), "components 1 to 2"),
        (lambda: fb.plot.phase_modes(result), "amplitude_phase_fpca"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_plots_draw_the_numbers(data, result):
    before, after = fb.plot.registration(result)
    assert_allclose(before.lines[0].get_ydata(), data.coefs[0])
    assert_allclose(after.lines[-1].get_ydata(), result.template.coefs[0])
    assert before.get_ylim() == after.get_ylim()
    x, y = fb.plot.warps(result).lines[3].get_data()
    assert_allclose(y, result.warps(x)[3])
    fit = fb.amplitude_phase_fpca(result, 2)
    second = fb.plot.phase_modes(fit, scale=1)[1]
    assert_allclose(second.lines[1].get_ydata(), fit.mode(2, [1]).coefs[0])
    assert len(fb.plot.scores(fit).collections)


def test_plots_of_several_variables_and_of_dates(data):
    result = fb.register(fb.datasets.load_gait().angles[:12])
    assert len(fb.plot.registration(result, [0, 1] * 6)) == 4
    assert len(fb.plot.phase_modes(fb.amplitude_phase_fpca(result, 2, "phase"))) == 4
    days = pd.date_range("2021-03-01", periods=101)
    dated = fb.register(fb.FunctionalData(data.coefs[:5], days))
    x, y = fb.plot.warps(dated.warps).lines[0].get_data()
    assert (x[0], x[-1]) == (y[0], y[-1])


def test_the_growth_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "growth_spurt.py"))
    own = found["ages"][found["velocity"](found["ages"]).argmax(axis=1)]
    # A child who still grows faster at 9 than in the spurt has no highest point to compare with.
    assert np.abs(found["own_ages"] - own)[own > 9].max() < 0.6


def test_the_validation_against_r_passes():
    assert [check for check in checks() if not check.passed] == []


def test_results_from_r_are_registrations(recording):
    for case in (recording["continuous"][0], recording["continuous"][4], recording["landmarks"][0]):
        theirs = case["result"]
        assert 0 < theirs.phase_share < 1 and theirs.amplitude_share + theirs.phase_share == 1
        assert len(fb.plot.registration(theirs)) == 2 and len(theirs.template) == 1
        assert fb.amplitude_phase_fpca(theirs, 2).decomposition.n_components == 2
    periodic, t = recording["continuous"][4]["result"], np.linspace(0, 20, 41)
    in_rs_basis = periodic.warps.apply(periodic.yfd).to(periodic.yfd.space)
    assert_allclose(in_rs_basis(t), periodic.data(t), atol=0.5)


def test_compat_gives_rs_fields_where_r_converges(recording):
    theirs, t = recording["continuous"][0]["result"], np.linspace(1, 18, 69)
    ours = compat.register_fd(theirs.yfd, WfdParobj=recording["continuous"][0]["par"])
    assert_allclose(ours.warpfd(t), theirs.warpfd(t), atol=0.1)
    assert_allclose(ours.regfd(t), theirs.regfd(t), atol=0.15)
    assert_allclose(compat.register_fd(theirs.yfd, iterlim=0).regfd(t), theirs.yfd(t), atol=1e-8)
    started = compat.register_fd(theirs.yfd, WfdParobj=compat.fdPar(ours.Wfd + 2), iterlim=0)
    assert_allclose(started.warps(t), ours.warps(t), atol=1e-9)
    case = recording["landmarks"][0]
    ours = compat.landmarkreg(case["curves"], case["marks"], case["targets"])
    assert_allclose(ours.warpfd(case["targets"]), case["marks"], atol=0.005)
    assert_allclose(ours.warpinvfd(case["marks"]), np.tile(case["targets"], (6, 1)), atol=0.005)
    assert_allclose(ours.regfd(t), case["curves"](ours.warps(t)), atol=0.15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: compat.register_fd(x[:2], x), "1 curve or 6"),
        (lambda x: compat.register_fd(x[0].restrict((2, 9)), x), "another domain"),
        (lambda x: compat.register_fd(x, periodic=True), "Fourier"),
        (lambda x: compat.register_fd(x, crit=3), "crit must"),
        (lambda x: compat.register_fd(x, WfdParobj=fb.Fourier((1, 18))), "B-splines"),
        (lambda x: compat.register_fd(x, WfdParobj=x[:2]), "1 curve or 6"),
        (lambda x: compat.landmarkreg(x, [9] * 6, [9], x0lim=(0, 1)), "own domain"),
        (lambda x: compat.AmpPhaseDecomp(x, x, x, (0, 5)), "rng must"),
        (lambda x: compat.AmpPhaseDecomp(x, x[:3], x), "same two or more"),
    ],
)
def test_bad_input_to_compat(recording, call, message):
    with pytest.raises(ValueError, match=message):
        call(recording["continuous"][0]["result"].yfd)


@pytest.mark.r_package("fda")
def test_ours_work_in_r(result, recording, rscript, tmp_path):
    theirs = recording["continuous"][0]["result"]
    objects = {"ours": result, "warps": result.warps, "ported": compat.register_fd(theirs.yfd)}
    fb.write_rdata(tmp_path / "fits.RData", objects)
    code = """suppressMessages(library(fda)); load(commandArgs(TRUE))
    cat(eval.fd(0.4, ours$regfd)[3], eval.fd(0.4, warps$warpfd)[3],
        eval.monfd(c(0.4, 1), ours$Wfd[3])[1], with(ours, AmpPhaseDecomp(yfd, regfd, warpfd))$RSQR,
        eval.fd(9, with(ported, register.newfd(yfd, Wfd, "monotone")))[1])"""
    value, time, area, share, again = map(float, rscript(code, tmp_path / "fits.RData").split())
    assert value == pytest.approx(result.data([0.4])[2, 0], rel=1e-6)
    assert time == pytest.approx(result.warps([0.4])[2, 0], rel=1e-6)
    logs = result.warps.log_slopes()[2]
    assert area == pytest.approx(np.trapezoid(np.exp(logs.coefs[0, :81]), dx=0.005), rel=1e-3)
    assert share == pytest.approx(result.phase_share, abs=0.05)
    assert again == pytest.approx(objects["ported"].regfd([9])[0, 0], abs=0.01)
