"""What the recorded cases of ``validation`` leave out: where R fails, and the way to R and back."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fdabridge as fb
from fdabridge import compat
from validation.regression import checks

BASIS = fb.BSpline((0, 0.35), 6)
PAR = fb.r.FdPar(BASIS, 2, 1e-6)
CONSTANT = fb.Constant((0, 0.35))
T = np.linspace(0, 2, 12)


def test_the_recorded_cases_agree_with_r():
    recording = fb.read_rds(Path(__file__).parents[2] / "r_reference" / "regression.rds")
    found = list(checks(recording))
    assert len(found) > 200 and not [check for check in found if not check.passed]


@pytest.fixture
def model(walks, random):
    x = walks(15, BASIS)
    return x.coefs[:, 2] + random.normal(0, 0.1, 15), {"one": np.ones(15), "x": x}, [CONSTANT, PAR]


def test_weights_reach_the_hat_matrix_and_the_standard_errors(model, random):
    w = random.uniform(0.5, 3, 15)
    fit = compat.fRegress(*model, w)
    hat = np.hstack([compat.fRegress(unit, *model[1:], w).yhatfdobj for unit in np.eye(15)])
    assert fit.df == pytest.approx(np.trace(hat))
    assert pytest.approx(compat.fRegress_CV(*model, w).SSE_CV) == fit.OCV
    errors = compat.fRegress_stderr(fit, None, np.diag(1 / w))
    assert_allclose(errors.YhatStderr[:, 0] ** 2, np.diagonal(hat / w @ hat.T))
    new = {"x": model[1]["x"][:3], "one": np.ones(3)}
    found = compat.predict(errors, new, se_fit=True)
    assert_allclose([found.pred, found.YhatStderr], [fit.yhatfd[:3], errors.YhatStderr[:3]])
    assert np.isnan(compat.fRegress_CV(*model, CVobs=[1, 3]).errfd_cv).tolist() == [0, 1, 0]


def test_curves_are_left_out_and_predicted_as_refitting_does(model, walks, random):
    y, xs, w = walks(15, BASIS), [np.ones(15), model[0]], random.uniform(1, 2, 15)
    rest = compat.fRegress(y[1:], [x[1:] for x in xs], [PAR, PAR], w[1:])
    error = y[0] - compat.predict(rest, [x[:1] for x in xs])
    found = compat.fRegress_CV(y, xs, [PAR, PAR], w, 1)
    assert_allclose(found.errfd_cv.coefs, error.coefs, atol=1e-10)
    assert pytest.approx(error.norm()[0] ** 2) == found.SSE_CV
    mean = compat.fRegress(y, [np.ones(15)], [BASIS], w, np.eye(6), np.eye(6))
    spread = compat.predict(mean, [np.ones(1)], interval="confidence").YhatStderr[50, 0]
    expected = np.linalg.norm(BASIS([0.175])) * np.linalg.norm(w) / w.sum()
    assert spread == pytest.approx(expected, rel=0.01)


def test_a_fixed_coefficient_is_an_offset(model, walks):
    y, xs, _ = model
    beta = walks(1, BASIS)
    fixed = compat.fdPar(beta, estimate=False)
    fit = compat.fRegress(y, xs, [CONSTANT, fixed], y2cMap=np.eye(15), SigmaE=np.eye(15))
    assert fit.betaestlist[0].fd.coefs.item() == pytest.approx(np.mean(y - xs["x"].inner(beta).T))
    assert not fit.betastderrlist[1].coefs.any()
    curves = xs["x"] + beta
    fit = compat.fRegress(curves, [np.ones(15), np.ones(15)], [BASIS, fixed])
    assert_allclose(fit.betaestlist[0].fd.coefs, xs["x"].mean().coefs, atol=1e-10)


def test_a_formula_gives_a_model_to_edit(model, walks, random):
    y, xs, _ = model
    data = {"y": y, "x": compat.fdPar(xs["x"], 1, 2.0), "g": list("abc") * 5}
    data |= {
        "m": random.normal(size=(15, 2)),
        "z": y**2,
        "two": fb.combine({"u": xs["x"], "v": xs["x"]}),
    }
    built = compat.fRegress("y ~ x + g + m + z + two", data=data, method="model", sep="_")
    names = ["const", "x", "g_b", "g_c", "m_1", "m_2", "z", "two_u", "two_v"]
    assert list(built["xfdlist"]) == list(built["betalist"]) == names
    assert built["betalist"]["x"].lambda_ == 2
    built = compat.fRegress("y ~ x", data, method="model")
    built["betalist"]["x"] = PAR
    assert_allclose(compat.fRegress(**built).yhatfdobj, compat.fRegress(*model).yhatfdobj)
    assert compat.fRegress("x ~ z", data).betaestlist["z"].lambda_ == 2


def test_components_given_as_a_basis_keep_their_numbers(walks, random):
    x, y = walks(20, T), random.normal(size=20)
    fit = compat.fregre_pc(compat.create_pc_basis(x, [1, 3]), y)
    assert fit.coefficients.index.tolist() == ["(Intercept)", "PC1", "PC3"]
    assert_allclose(fit.predict(x.coefs), compat.predict(compat.fregre_pc(x, y, [1, 3])))
    assert_allclose(fit.lm["coefficients"], fit.coefficients)
    matrix = compat.P_penalty(T)
    assert compat.fregre_pc(x, y, lambda_=5, P=matrix).df_residual > 16


def test_bad_input_is_refused(model, walks):
    y, xs, betas = model
    fit, curves, x = compat.fRegress(*model), xs["x"], walks(15, T)
    anova, components = compat.fRegress(curves, [y], [PAR]), compat.fregre_pc(x, y)
    for run, message in [
        (lambda: compat.fRegress(y, xs), "needs xfdlist and betalist"),
        (lambda: compat.fRegress(y, xs, [PAR]), "same length"),
        (lambda: compat.fRegress(y, [x], [PAR]), "in a basis"),
        (lambda: compat.fRegress(y, [np.eye(15)], [PAR]), "a number for each"),
        (lambda: compat.fRegress(y, [y, y[1:]], betas), "one number of subjects"),
        (lambda: compat.fRegress(y, [y, y], [CONSTANT] * 2), "do not determine"),
        (lambda: compat.fRegress(y, [y], compat.fdPar(BASIS, estimate=False)), "nothing is left"),
        (lambda: compat.fRegress(curves[1:], [y], [PAR]), "14 response curves"),
        (lambda: compat.fRegress("y ~ log(x)", {"y": y}), "A formula is"),
        (lambda: compat.fRegress(*model, method="lm"), "method must be"),
        (lambda: compat.fRegress_CV(*model, CVobs=[16]), "from 1 to 15"),
        (lambda: compat.fRegress_CV(y, [np.eye(15)[3]], [CONSTANT]), "Without subject 4"),
        (lambda: compat.fRegress_stderr(fit, None, np.eye(3)), "15 x 15"),
        (lambda: compat.fRegress_stderr(anova, np.eye(6), np.eye(3)), "y2cMap must be"),
        (lambda: compat.fRegress_stderr({}, None, y), "result of fRegress"),
        (lambda: compat.predict(fit, se_fit=True), "fRegress_stderr"),
        (lambda: compat.predict(fit, [y]), "2 covariates, not 1"),
        (lambda: compat.predict(fit, interval="wide"), "interval is"),
        (lambda: compat.predict(components, x, interval="wide"), "interval is"),
        (lambda: compat.predict(components.replace(fdata_comp={}), x), "not from fregre.pc"),
        (lambda: compat.predict({}), "predict takes"),
        (lambda: compat.fregre_pc(x, y, [1, 1]), "each component once"),
        (lambda: compat.fregre_pc(x[:4], y[:4]), "too few"),
        (lambda: compat.fregre_pc(compat.fdata2pc(x, 2), y, 3), "lacks component 3"),
        (lambda: compat.fregre_pc_cv(x, y, criteria="BIC"), "criteria must be"),
        (lambda: compat.cca_fd(curves.with_coefs(np.ones((15, 6, 2)))), "one variable"),
    ]:
        with pytest.raises(ValueError, match=message):
            run()


def through_r(rscript, folder, objects, code):
    fb.write_rdata(folder / "ours.RData", objects)
    setup = "setwd(commandArgs(TRUE)); pdf(NULL); load('ours.RData');"
    rscript(f"{setup} out <- local({{ {code} }}); saveRDS(out, 'out.rds')", folder)
    return fb.read_rds(folder / "out.rds")


@pytest.mark.r_package("fda")
def test_fits_work_in_fda_and_its_own_predict_here(rscript, tmp_path, walks, random):
    basis = fb.BSpline((0, 1), 6)
    x, curves, y = walks(15, basis), walks(15, basis), random.normal(size=15)
    xs, par = {"one": np.ones(15), "x": x}, compat.fdPar(basis, 2, 1e-3)
    ours = {
        "numbers": compat.fRegress(y, xs, [fb.Constant((0, 1)), par]),
        "curves": compat.fRegress(curves, xs, [par, par]),
        "cca": compat.cca_fd(x, curves, 2, par),
    }
    out = through_r(
        rscript,
        tmp_path,
        ours,
        """suppressMessages(library(fda))
        plot(cca); summary(numbers); plot(curves$betaestlist[[2]]$fd)
        list(a = predict(numbers, numbers$xfdlist),
          b = eval.fd(0.5, predict(curves, curves$xfdlist)),
          errors = fRegress.stderr(curves, diag(6), diag(6)),
          numbers = with(numbers, fRegress(yvec, xfdlist, betalist)),
          curves = with(curves, fRegress(yfdobj, xfdlist, betalist)),
          cca = cca.fd(curves$xfdlist$x, curves$yfdobj, 2, curves$betalist[[1]]))""",
    )
    assert_allclose(out["a"], ours["numbers"].yhatfdobj, atol=1e-3)
    assert_allclose(np.ravel(out["b"]), ours["curves"].yhatfdobj([0.5])[:, 0], atol=0.02)
    errors = compat.fRegress_stderr(ours["curves"], np.eye(6), np.eye(6))
    assert_allclose(out["errors"].Bvar, errors.Bvar, atol=1e-9)
    assert all(type(out[name]) is type(fit) for name, fit in ours.items())
    assert_allclose(out["numbers"].predict(xs), ours["numbers"].yhatfdobj, atol=1e-3)
    assert_allclose(out["curves"].predict(xs).coefs, ours["curves"].yhatfdobj.coefs, atol=1e-2)


@pytest.mark.r_package("fda.usc")
def test_fits_work_in_fda_usc_and_its_own_predict_here(rscript, tmp_path, walks, random):
    x, y, w = walks(20, T), random.normal(size=20), random.uniform(1, 2, 20)
    plain, ridge = compat.fregre_pc(x, y, [1, 3], weights=w), compat.fregre_pc(x, y, lambda_=2)
    out = through_r(
        rscript,
        tmp_path,
        {"plain": plain, "ridge": ridge, "search": compat.fregre_pc_cv(x, y, 3), "x": x},
        """suppressMessages(library(fda.usc))
        for (fit in list(plain, ridge, search$fregre.pc)) {
          summary(fit); print(fit); plot(fit$beta.est)
        }
        plot(plain$lm); own <- fregre.pc(x, plain$y, c(1, 3), weights = plain$weights)
        tests <- function(f) with(f, c(coef(summary(lm))[, 4], anova(lm)[1:2, 5], hatvalues(lm)))
        list(a = predict(plain, x, interval = "prediction"), b = predict(ridge, x), own = own,
          ours = unname(tests(plain)), theirs = unname(tests(own)),
          scoefs = unname(fregre.pc(x, plain$y, lambda = 2)$scoefs[, c(2, 4)]),
          same = unname(ridge$scoefs[, c(2, 4)]), search = fregre.pc.cv(x, plain$y, 3),
          pls = fregre.pls(x, plain$y, 1:2))""",
    )
    assert_allclose(out["a"], plain.predict(x, interval="prediction"))
    assert_allclose(out["b"], ridge.predict(x))
    assert_allclose(out["ours"], out["theirs"])
    assert_allclose(plain.summary().coefficients["Pr(>|t|)"], out["theirs"][:3])
    assert_allclose(out["own"].summary().functions, plain.summary().functions)
    assert_allclose(out["same"], out["scoefs"])
    assert type(out["own"]) is type(plain) and set(out["own"].lm) == set(plain.lm)
    assert_allclose(out["own"].predict(x, interval="prediction"), out["a"])
    assert_allclose(out["search"].pc_opt, compat.fregre_pc_cv(x, y, 3).pc_opt)
    with pytest.raises(ValueError, match=r"fregre.pc"):
        compat.predict(out["pls"], x)


def test_predict_evaluates_a_basis():
    powers = fb.Monomial((0, 2), 3)
    assert_allclose(compat.predict(powers, T), T[:, None] ** [0, 1, 2])
    assert_allclose(compat.predict(powers, Lfdobj=1), [[0, 1, 0], [0, 1, 4]])
    assert_allclose(compat.predict(fb.BSpline((0, 1), 4, order=2)), np.eye(4), atol=1e-15)
