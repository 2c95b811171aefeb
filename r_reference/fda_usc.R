# The cases that compare fdabridge with fda.usc. Those on its own data sets run only live, since
# their results would hold that data.
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "recorder.R"))
suppressMessages(library(fda.usc))
set.seed(1)

samples <- list(
  growth = fdata(t(cbind(growth$hgtm, growth$hgtf)), growth$age),
  weather = fdata(t(CanadianWeather$dailyAv[, 1:20, 1]), day.5, c(0, 365)),
  hip = fdata(t(gait[, , 1]), 1:20 / 20 - 0.025),
  "random walks" = fdata(t(apply(matrix(rnorm(630), 21), 2, cumsum)), 0:20 + runif(21, 0, 4e-4))
)
if (identical(readRDS(files[3]), "live")) {
  data(aemet, phoneme, tecator)
  samples <- c(samples, list(aemet = aemet$temp, phoneme = phoneme$learn, tecator = tecator$absorp.fdata))
}
components <- each(1e-12, "d", "rotation", "x", "u", "mean")
depths <- each(1e-12, "dep", "lmed", "ltrim", "median", "mtrim")
for (name in names(samples)) {
  x <- samples[[name]]
  case(name, fdata2pc(x, 3), components, signs = FALSE)
  case(paste0(name, ", lambda 10"), fdata2pc(x, 3, lambda = 10), components, signs = FALSE)
  case(name, fdata2fd(x), 1e-9)
  case(paste(name, "after fdata2fd, exact"), pca.fd(fdata2fd(x), 3), exactly, exact_pca)
  case(name, depth.FM(x), depths)
  case(name, depth.mode(x), c(depths, hq = 1e-12))
  case(name, norm.fdata(x), 1e-12)
  case(name, inprod.fdata(x[1:5], x[3:9]), 1e-12)
  case(name, fdata.deriv(x[1:5]), 1e-9)
  case(name, func.mean(x), 1e-12)
  case(name, func.var(x), 1e-12)
}

x <- samples$growth
case("growth after fdata2fd", pca.fd(fdata2fd(x), 3), c(values = 1e-3, harmonics = 3e-3, scores = 5e-3))
case("norm = FALSE", fdata2pc(x, 2, norm = FALSE), components, signs = FALSE)
case("first differences", fdata2pc(x, 2, lambda = 2, P = c(0, 1)), components, signs = FALSE)
case("components 1 and 3", create.pc.basis(x, c(1, 3)), each(1e-12, "d", "basis", "coefs", "fdata.est"), signs = FALSE)
case("growth", P.penalty(growth$age), 1e-12)
case("a sum", P.penalty(growth$age, c(1, 0.5, 0, 2)), 1e-12)
case("a matrix", fdata(x$data[1:3, ], growth$age), 1e-12)
case("an fd", fdata(fdata2fd(x[1:3])), 1e-12)
# R's penalty for a Fourier basis is a Romberg integral.
case("Fourier", fdata2fd(samples$hip, type.basis = "fourier", nbasis = 7), 5e-3)
case("Fourier, exact", fdata2fd(samples$hip, type.basis = "fourier", nbasis = 7), 1e-9, function(x, ...) {
  exact_smooth(x$argvals, t(x$data), fdPar(fdata2fd(x, ...)$basis, lambda = 3e-8 / diff(x$rangeval)))$fd
})
case("a derivative", fdata2fd(x, nderiv = 1), 1e-9)
case("weights", inprod.fdata(x[1:3], w = growth$age), 1e-12)
case("L1", norm.fdata(x, lp = 1), 1e-12)
case("new curves, scaled", depth.FM(x[1:20], x[21:93], trim = 0.1, scale = TRUE), depths)
case("new curves, scaled", depth.mode(x[1:20], x[21:93], scale = TRUE), depths)
case("growth", func.med.FM(x), 1e-12)
case("growth", func.trim.FM(x, trim = 0.1), 1e-12)
case("growth", func.med.mode(x), 1e-12)
case("growth", func.trim.mode(x, trim = 0.1), 1e-12)
case("several trims", depth.mode(x, trim = c(0.1, 0.5)), each(1e-12, "dep", "mtrim"))

few <- x[1:6]
case("growth", fields(few), each(1e-12, "data", "argvals", "rangeval"), unclass)
case("growth", fdata.cen(few), each(1e-12, "Xcen", "meanX"))
case("another mean", fdata.cen(few, func.mean(x)), each(1e-12, "Xcen", "meanX"))
case("growth", metric.lp(few, x[7:9], lp = 3, w = growth$age), 1e-12)
case("supremum", metric.lp(few, lp = 0), 1e-12)
case("growth", ldata(data.frame(k = 1:6), x = few), each(1e-12, "df", "x"), function(df, x) {
  with(ldata(df, x = x), list(df = as.matrix(df), x = x))
})
case("Fourier", create.fdata.basis(few, c(1, 4, 5), type.basis = "fourier"), 1e-12)
case("on the grid", create.fdata.basis(few, 2:6, class.out = "fdata"), 1e-12)
case("second, in the basis", fdata.deriv(few, 2, class.out = "fd", nbasis = 12), 1e-9)
case("differences", fdata.deriv(few, method = "diff"), 1e-12)
for (method in c("fmm", "natural", "periodic")) for (m in 1:2) {
  case(paste0(method, ", D ", m), fdata.deriv(few, m, method), 1e-9, function(...) suppressWarnings(fdata.deriv(...)))
}

cubic <- create.bspline.basis(c(1, 18), 9)
hat <- S.basis(growth$age, cubic, 0.5, w = growth$age)
case("weights", S.basis(growth$age, cubic, 0.5, w = growth$age), 1e-9)
for (criteria in c("GCV", "AIC", "FPE", "Shibata", "Rice")) case(criteria, GCV.S(few, hat, criteria), 1e-12)
case("one vector", GCV.S(x$data[1, ], hat), 1e-12)
case("one vector", CV.S(x$data[1, ], hat), 1e-12)
# CV.S rounds the residuals of curves down to whole numbers, with %/%.
case("curves, not rounded", CV.S(few, hat), 1e-12, with_own(CV.S, sweep = function(x, m, by, f) sweep(x, m, by, "/")))
chosen <- each(1e-9, "gcv", "fdata.est", "gcv.opt", "numbasis.opt", "lambda.opt")
case("growth", optim.basis(few, lambda = c(0.01, 1, 100), numbasis = c(6, 9, 14)), c(chosen, S.opt = 1e-9))
case("weather, defaults", optim.basis(samples$weather[1:3]), chosen)
case("hip, Fourier", optim.basis(samples$hip, numbasis = c(5, 9, 13), type.basis = "fourier"), chosen)

# A process is compared by its covariance. With the rows of an identity matrix in place of the
# random numbers, that is the cross-product of the centred curves.
times <- c(0.1, 0.3, 0.4, 0.9, 1.5)
drawn <- function(...) crossprod(with_own(rproc2fdata, rnorm = function(n) c(diag(5)))(...)$data)
for (sigma in list("brownian", "OU", "vexponential", "fbrownian", 0.3, 1:5)) {
  case(toString(sigma), rproc2fdata(5, times, sigma = sigma), 1e-12, drawn)
}
for (sigma in c("wiener", "OU", "vexponential", "fbrownian")) {
  case(paste(sigma, "with options"), rproc2fdata(5, times, sigma = sigma, par.list = list(scale = 2, H = 0.3)), 1e-12, drawn)
}
case("stationary", r.ou(5, times, alpha = 2, sigma = 3), 1e-12, function(n, t, ...) {
  start <- with_own(r.ou, rnorm = function(n, mean, sd) sd, mvrnorm = function(n, mu, Sigma) rbind(mu))
  noise <- with_own(r.ou, mvrnorm = function(n, mu, Sigma) chol(Sigma))
  crossprod(start(1, t, ...)$data) + crossprod(noise(n, t, ..., x0 = numeric(n))$data)
})
finish("fda", "fda.usc")
