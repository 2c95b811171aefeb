import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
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
            assert_close(turned.scores, fit.varimax().scores, 1e-3)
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
