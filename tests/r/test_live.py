import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import fdabridge as fb
from tests.oracles import assert_close

GROWTH = fb.datasets.load_growth().height
CURVES = fb.smooth(GROWTH, fb.BSpline((1, 18), 12), 0.1).data


@pytest.mark.live_r
def test_our_objects_work_in_fda():
    gait = fb.smooth(fb.datasets.load_gait().angles, fb.Fourier((0, 1), 11), 0).data
    harmonic = fb.DifferentialOperator.harmonic(17)
    with fb.r.session() as r:
        fb.r.importr("fda")
        assert_close(fb.r.from_r(r["eval.fd"](5.5, CURVES, harmonic)), CURVES(5.5, harmonic).T)
        assert_close(r["pca.fd"](CURVES, 3).eigenvalues, fb.fpca(CURVES, 3).eigenvalues, 1e-3)
        show = r(
            "function(x) { pdf(NULL); on.exit(dev.off()); capture.output(plot(x), summary(x)) }"
        )
        for obj in (
            CURVES,
            gait,
            CURVES.space,
            fb.r.as_fd(GROWTH),
            fb.smooth(GROWTH, CURVES.space),
        ):
            assert len(show(obj))
        for fit in (fb.FPCA(3).fit(CURVES).decomposition_, fb.fpca(GROWTH, 3), fb.fpca(gait, 3)):
            assert len(show(fit))
            turned = r["varmx.pca.fd"](fit)
            assert_close(turned.decomposition_.scores, fit.varimax().scores, 1e-3)
        parameter = fb.r.FdPar(CURVES.space, 2, 0.1)
        again = r["smooth.basis"](
            fb.r.to_r(GROWTH.space.points), fb.r.to_r(GROWTH.coefs.T), parameter
        )
        assert_close(again.data.coefs, CURVES.coefs)


@pytest.mark.live_r
@pytest.mark.r_package("fda.usc")
def test_our_objects_work_in_fda_usc():
    ours = fb.compat.fdata2pc(GROWTH, 3)
    with fb.r.session() as r:
        fb.r.importr("fda.usc")
        assert_close(np.abs(r["fdata2pc"](GROWTH, 3).scores), np.abs(ours.x[:, :3]))
        assert len(r["fdata"](CURVES)) == 93
        regress = r("""function(x, pcs) {
          pdf(NULL); on.exit(dev.off()); plot(x)
          fit <- fregre.pc(pcs, x$data[, 31])
          capture.output(summary(pcs, biplot = FALSE), summary(fit))
          unname(predict(fit, x) - fitted(fit))
        }""")
        for fit in (ours, fb.r.as_fdata_comp(fb.fpca(GROWTH, 3), GROWTH)):
            assert np.abs(fb.r.from_r(regress(GROWTH, fit))).max() < 1e-8


@pytest.mark.live_r
@pytest.mark.parametrize("place", ["before", "after", "inside"])
def test_the_converter_joins_others(place):
    from rpy2 import robjects
    from rpy2.robjects import numpy2ri, pandas2ri

    others = robjects.default_converter + numpy2ri.converter + pandas2ri.converter
    ours, fda = fb.r.converter, fb.r.importr("fda")
    rules = {"before": ours + others, "after": others + ours, "inside": others}[place]
    with rules.context(), (ours if place == "inside" else rules).context():
        assert fda.pca_fd(CURVES, 2).n_components == 2
        assert isinstance(robjects.r("c(1, 2)"), np.ndarray)
        assert robjects.r("data.frame(a = 1:2)").shape == (2, 1)
        assert len(robjects.r("list(1, 2)")) == 2


@pytest.mark.live_r
def test_worker_threads():
    fda = fb.r.importr("fda")

    def work(number):
        with fb.r.session():
            centred = fda.center_fd(CURVES[: number + 2])
        return len(fb.r.from_r(fb.r.to_r(centred)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == list(range(2, 14))


@pytest.mark.live_r
def test_calls_are_not_evaluated_and_missing_packages_are_named():
    with fb.r.session() as r:
        assert fb.r.from_r(r("quote(stop('evaluated'))")).kind == "language"
    with pytest.raises(ImportError, match=r'install.packages\("notapackage"\)'):
        fb.r.importr("notapackage")


@pytest.mark.live_r
def test_the_notebook_magic(tmp_path):
    script = tmp_path / "notebook.ipy"
    script.write_text(
        "import fdabridge as fb\n"
        "x = fb.smooth(fb.datasets.load_growth().height, fb.BSpline((1, 18), 9)).data\n"
        "%load_ext fdabridge.r\n"
        "%R -i x -o fit library(fda); fit <- pca.fd(x, 2)\n"
        "print(repr(fit))\n"
    )
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", str(script)]
    assert "Decomposition(2 components" in subprocess.check_output(command, text=True)


def test_without_rpy2_the_error_says_what_to_install():
    code = "import sys; sys.modules['rpy2'] = None; import fdabridge as fb; fb.r.to_r(1)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "ImportError: This needs R and rpy2: conda install" in done.stderr


@pytest.mark.live_r
def test_functions_take_and_give_python_values():
    fda = fb.r.importr("fda")
    for values, expected in ((GROWTH.coefs.T, CURVES), (fda.growth["hgtf"], CURVES[39:])):
        smooth = fda.smooth_basisPar(list(GROWTH.points), values, CURVES.space, 2, lambda_=0.1)
        assert_close(smooth.fd.coefs, expected.coefs)
    assert_close(fda.eval_basis([2.0, 3.0], fb.compat.fields(CURVES).basis), CURVES.space([2, 3]))
    assert fb.r.from_r(smooth) is smooth
    assert fda["day.5"].iloc[0] == fda.day_5.iloc[0] == 0.5
    assert "pda_fd" in dir(fda)
    assert repr(fda) + repr(fda.int2Lfd) == "<R package fda><R function int2Lfd(m)>"
    with pytest.raises(AttributeError, match="fda has no 'absent'"):
        _ = fda.absent


@pytest.mark.live_r
def test_a_session_takes_arrays_tables_and_estimators():
    with fb.r.session() as r:
        assert list(r["dim"](np.ones((2, 3)))) == [2, 3]
        assert list(r["names"](pd.DataFrame({"a": [1]}))) == ["a"]
        assert list(r["class"](fb.FPCA(2).fit(CURVES))) == ["pca.fd"]


@pytest.mark.live_r
def test_only_names_that_r_knows_get_their_dots():
    base = fb.r.importr("base")
    assert base.sum([1.0, np.nan], na_rm=True) == 1
    assert base.mean([1.0, np.nan], na_rm=True) == 1
    assert base.list(my_name=1, lambda_=2) == {"my_name": 1, "lambda": 2}
    assert base.getwd() == base.do_call(base.getwd, [])
    assert base.do_call(base.sapply, {"X": [4, 9], "FUN": base.sqrt}).tolist() == [2, 3]


@pytest.mark.live_r
def test_text_and_calls_stay_data():
    base, text = fb.r.importr("base"), "`); stop('ran'); (`\"\\"
    assert base.list(**{text: text}) == {text: text}
    assert base.class_(base.identity(base.str2lang("stop('ran')"))) == "call"
    with pytest.raises(ImportError, match="not installed"):
        fb.r.importr("base); stop('ran'")


@pytest.mark.live_r
def test_a_linear_model_predicts_and_is_summarised_and_updated():
    stats, heights = fb.r.importr("stats"), GROWTH.coefs
    table = pd.DataFrame({"adult": heights[:, -1], "baby": heights[:, 0], "ten": heights[:, 14]})
    fit = stats.lm(stats.as_formula("adult ~ baby + ten"), data=table)
    design = np.column_stack([np.ones(93), table.baby, table.ten])
    expected = np.linalg.lstsq(design, table.adult)[0]
    assert_close(stats.predict(fit, newdata=table[:3], se_fit=True)["fit"], design[:3] @ expected)
    assert_close(stats.summary(fit)["coefficients"]["Estimate"], expected)
    simpler = stats.update(fit, stats.as_formula(". ~ . - ten"))
    assert_close(stats.coef(simpler), np.polyfit(table.baby, table.adult, 1)[::-1])
    assert len("".join(stats.deparse(fit["call"]))) < 80
    assert stats.ecdf([1, 2, 3, 4])(1.5) == 0.25


@pytest.mark.live_r
def test_differential_equations_and_permutation_tests():
    fda, times = fb.r.importr("fda"), np.linspace(0, 1, 51)
    waves = np.column_stack([np.sin(5 * times), np.cos(5 * times)])
    curves = fb.compat.smooth_basis(times, waves, fb.BSpline((0, 1), 20, 6)).fd
    weight = fb.compat.fdPar(fb.compat.fd(0, fb.Constant((0, 1))))
    operator = fb.compat.Lfd(2, fda.pda_fd([curves], [weight, weight])["bwtlist"])
    assert_close([w(0.5).item() for w in operator.weights], [25, 0], 1e-3)
    assert fda.tperm_fd(CURVES[:39], CURVES[39:], nperm=5, plotres=False)["pval"] == 0


@pytest.mark.live_r
@pytest.mark.r_package("fda.usc")
def test_models_of_fda_usc_predict_and_are_summarised(capsys):
    usc, y = fb.r.importr("fda.usc"), GROWTH.coefs[:30, -1]
    usc.pdf(None)
    kernel = usc.fregre_np(GROWTH[:30], y, h=30.0, Ker=usc.AKer_norm)
    weights = np.exp(-((fb.compat.metric_lp(GROWTH[30:33], GROWTH[:30]) / 30) ** 2) / 2)
    assert_close(usc.predict(kernel, new_fdataobj=GROWTH[30:33]), weights @ y / weights.sum(axis=1))
    components = usc.fregre_pc(GROWTH[:30], y, l=[1, 2], lambda_=3.0)
    assert components["lambda"] == 3
    assert len(usc.predict(components, GROWTH[30:33])) == 3
    usc.summary(components)
    usc.dev_off()
    assert "Ridge Regression with Principal Components" in capsys.readouterr().out
