# The cases that compare fdabridge with fda. Record them with: python -m validation --record
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "recorder.R"))
suppressMessages(library(fda))
set.seed(1)

# ---- Bases, their derivatives and their integrals
case("cubic", create.bspline.basis(c(0, 2), 7), 1e-12)
case("repeated knots", create.bspline.basis(c(0, 1), norder = 5, breaks = c(0, .1, .4, .4, 1)), 1e-12)
case("dropped", create.bspline.basis(c(0, 1), 8, dropind = c(1, 8)), 1e-12)
case("breaks alone", create.bspline.basis(c(0, .3, 2)), 1e-12)
case("breaks that stop short", create.bspline.basis(c(0, 2), breaks = c(.2, .5, 1, 1.7)), 1e-12)
case("own period", create.fourier.basis(c(1, 3), 6, period = 5), 1e-12)
case("exponents", create.monomial.basis(c(0, 2), exponents = c(0, 2, 5)), 1e-12)
case("constant", create.constant.basis(c(2, 5)), 1e-12)
case("rates", create.exponential.basis(c(0, 1), 3, c(0, -1, 2)), 1e-12)
case("fractions", create.power.basis(c(1, 3), 3, c(0, 0.5, -1)), 1e-12)
case("uneven nodes", create.polygonal.basis(argvals = c(0, .1, .5, .7, 1)), 1e-12)

sextic <- create.bspline.basis(c(1, 18), norder = 6, breaks = growth$age)
cubic <- create.bspline.basis(c(1, 18), 12)
year <- create.fourier.basis(c(0, 365), 65)
harmonic <- vec2Lfd(c(0, (2 * pi / 365)^2, 0), c(0, 365))
rates <- create.exponential.basis(c(0, 1), 3, c(0, -1, 2))
for (m in 0:3) {
  case(paste("order 6, D", m), eval.basis(seq(1, 18, by = 0.37), sextic, m), 1e-12)
  case(paste("order 6, D", m), eval.penalty(sextic, m), 1e-12)
}
case("Fourier, harmonic", eval.basis(day.5[1:40 * 9], year, harmonic), 1e-12)
case("Fourier, D 2", eval.penalty(year, 2), 1e-12)
case("exponential, D 1", eval.penalty(rates, 1), 1e-12)
case("monomial, D 2", eval.penalty(create.monomial.basis(c(0, 2), 5), 2), 1e-12)
case("Fourier, harmonic", eval.penalty(year, harmonic), 5e-3)
case("Fourier, harmonic, exact", eval.penalty(year, harmonic), 1e-12, exact_penalty)

# Objects are compared by what they do.
at <- c(1, 4.5, 17)
applied <- function(make) function(...) eval.basis(at, sextic, make(...))
case("D 2", int2Lfd(2), 1e-12, applied(int2Lfd))
case("constant weights", vec2Lfd(c(0.5, 2), c(1, 18)), 1e-12, applied(vec2Lfd))
weights <- list(fd(rnorm(12), cubic), fd(0.5, create.constant.basis(c(1, 18))))
case("curves as weights", Lfd(2, weights), 1e-12, applied(Lfd))
case("fdPars as weights", Lfd(2, lapply(weights, fdPar)), 1e-12, applied(Lfd))
case("of an Lfd", int2Lfd(Lfd(2, weights)), 1e-12, applied(int2Lfd))
penalised <- function(...) with(fdPar(...), lambda * eval.basis(at, fd$basis, Lfd))
case("default for splines", fdPar(sextic, lambda = 2), 1e-12, penalised)
case("default for Fourier", fdPar(year, lambda = 2), 1e-12, penalised)
case("columns are curves", fd(matrix(rnorm(36), 12), cubic), 1e-12)
case("one number", fd(1, create.constant.basis(c(1, 18))), 1e-12)
case("no basis", fd(matrix(sin(1:12), 6)), each(1e-12, "coefs", "rangeval"), function(coef) {
  with(fd(coef), list(coefs = coefs, rangeval = basis$rangeval))
})
case("two bases", bifd(matrix(sin(1:36), 12), cubic, rates), 1e-12)

# ---- Smoothing
age <- growth$age
heights <- cbind(growth$hgtm, growth$hgtf)
daily <- CanadianWeather$dailyAv[, , "Temperature.C"]
cycle <- create.fourier.basis(c(0, 20), 11)
case("growth, lambda 0", smooth.basis(age, heights, cubic), smoothly)
# Here fda's normal equations have a condition number of 1e8, so base R solves the problem by QR.
by_qr <- function(argvals, y, parameter) {
  basis <- parameter$fd$basis
  rule <- exact_rule(list(basis))
  root <- sqrt(parameter$lambda * rule$weights) * eval.basis(rule$nodes, basis, parameter$Lfd)
  stacked <- qr(rbind(root, eval.basis(argvals, basis)), LAPACK = TRUE)
  list(fd = qr.coef(stacked, rbind(matrix(0, nrow(root), ncol(y)), y)))
}
case("growth, D 4, by QR", smooth.basis(age, heights, fdPar(sextic, 4, 0.1)), c(fd = 1e-9), by_qr)
case("growth, weights", smooth.basis(age, heights, fdPar(cubic, 2, 1), wtvec = age), smoothly)
case("gait", smooth.basis(1:20 - 0.5, gait, fdPar(cycle, 2, 0.1)), smoothly)
case(
  "weather, harmonic, exact", smooth.basis(day.5, daily[, 1:4], fdPar(year, harmonic, 1e4)),
  each(1e-9, "fd", "df", "gcv", "SSE"), exact_smooth
)
case("growth", Data2fd(age, heights[, 1:5]), 1e-9)
case("growth, own basis", Data2fd(age, heights[, 1:5], cubic), 1e-9)
case("values alone", Data2fd(heights[, 1:5]), 1e-9)
case("order 2", Data2fd(age, heights[, 1:5], 2L), 1e-9)
case("values first", Data2fd(heights[, 1], age, cubic), 1e-9)
correlated <- solve(0.6^abs(outer(1:31, 1:31, "-")))
case("weight matrix", smooth.basis(age, heights[, 1:5], fdPar(cubic, 2, 3), correlated), smoothly)
own <- outer(1:20 - 0.5, rep(1, 4)) + cos(1:80) / 4
case("own points", smooth.basis(own, gait[, 1:4, 1], fdPar(cycle, 2, 0.1)), c(fd = 1e-9))
case("own points, weights", smooth.basis(own, gait[, 1:4, 1], cycle, 1:20), c(fd = 1e-9))
case("own points, gait", smooth.basis(own, gait[, 1:4, ], fdPar(cycle, 2, 0.1)), c(fd = 1e-9))
case("growth", smooth.basisPar(age, heights[, 1:5], lambda = 0.1), smoothly)
case("order 5", smooth.basisPar(age, heights[, 1:5], 5, 2, 0.1, wtvec = age), smoothly)
case("gait", smooth.basisPar(matrix(1:20 - 0.5), gait, cycle, 2, 0.01), smoothly)
case("polygonal", lambda2df(age, create.polygonal.basis(argvals = age), lambda = 0.5), 1e-9)
case("growth", lambda2gcv(-1, age, heights, fdPar(cubic, 2)), 1e-9)
case("growth", lambda2df(age, sextic, Lfdobj = 3, lambda = 0.5), 1e-9)
case("growth, default penalty", lambda2df(age, sextic, lambda = 0.5), 1e-9)
# R stops its search early, so its answer is refined with its own lambda2df.
case("growth", df2lambda(age, cubic, Lfdobj = 2, df = 6), 1e-9, function(argvals, basis, Lfdobj, df) {
  excess <- function(log) lambda2df(argvals, basis, Lfdobj = Lfdobj, lambda = exp(log)) - df
  exp(uniroot(excess, log(df2lambda(argvals, basis, Lfdobj = Lfdobj, df = df)) + c(-1, 1), tol = 1e-13)$root)
})

# ---- Statistics
children <- smooth.basis(age, heights, cubic)$fd
fine <- smooth.basis(age, heights, fdPar(sextic, 4, 0.1))$fd
weather <- smooth.basis(day.5, daily, year)$fd
walks <- smooth.basis(1:20 - 0.5, gait, cycle)$fd
case("growth, D 2", eval.fd(at, fine, 2), 1e-12)
case("gait", eval.fd(at, walks), 1e-12)
case("own points", eval.fd(cbind(at, at + 0.5), children[1:2]), 1e-12)
case("growth", mean.fd(children), 1e-12)
case("gait", center.fd(walks), 1e-12)
case("growth", sd.fd(children), 1e-12)
case("gait", std.fd(walks), 1e-12)
case("gait", cor.fd(at, walks), 1e-12)
case("growth", smooth.fdPar(children[1:5], 2, 0.5), 5e-3)
case("growth, exact", smooth.fdPar(children[1:5], 2, 0.5), 1e-9, exact_smooth_fdPar)
case("gait, exact", smooth.fdPar(walks[1:5, ]), 1e-9, exact_smooth_fdPar)
case("other basis, exact", smooth.fd(fine[1:5], fdPar(cubic, 2, 0.5)), 1e-9, exact_smooth_fd)
case("gait", fields(walks), c(coefs = 1e-12), unclass)
case("basis", fields(sextic), each(1e-12, "rangeval", "nbasis", "params"), unclass)
case("growth", var.fd(children), 1e-12)
case("gait", var.fd(walks), 1e-12)
case("two bases", var.fd(children, fine), 1e-12)
case("growth", eval.bifd(at, at[-1], var.fd(children, fine)), 1e-12)
case("growth", cor.fd(at, children), 1e-12)
case("two bases", cor.fd(at, children, at[-1], fine), 1e-12)
case("growth", deriv.fd(children), 1e-12)
case("growth", inprod(children[1:4], fine[1:3], 1, 1), 5e-3)
case("growth, exact", inprod(children[1:4], fine[1:3], 1, 1), 1e-12, exact_inprod)
case("part, weighted", inprod(cubic, fine[1:3], rng = c(3, 9), wtfd = children[1]), 5e-3)
case("integrals", inprod(children[1:4]), 5e-3)

# ---- Principal components: R as it is, and R with exact integrals
splines <- c(values = 1e-3, varprop = 1e-3, harmonics = 3e-3, scores = 5e-3)
fourier <- c(values = 1e-5, varprop = 1e-5, harmonics = 1e-4)
both <- function(name, stock, ...) {
  if (!is.null(stock)) eval(bquote(case(name, pca.fd(..(list(...))), stock), splice = TRUE))
  eval(bquote(case(paste0(name, ", exact"), pca.fd(..(list(...))), exactly, exact_pca), splice = TRUE))
}
both("growth", splines, children, 3)
both("growth, order 6", splines, fine, 3)
both("growth, D 2", splines, fine, 3, fdPar(sextic, 2, 1))
both("growth, uncentred", splines, fine, 3, centerfns = FALSE)
both("growth, own basis", splines, fine, 3, fdPar(create.bspline.basis(c(1, 18), 8)))
both("weather", fourier, weather, 4)
both("weather, harmonic", fourier, weather, 4, fdPar(year, harmonic, 1e5))
both("gait", c(fourier, scores = 5e-3), walks, 3)
both("gait, D 2", c(fourier, scores = 5e-3), walks, 3, fdPar(cycle, 2, 1))
synthetic <- list(
  "clustered knots" = create.bspline.basis(breaks = c(0, .001, .002, .005, .01, .1, .5, 1)),
  "two repeated knots" = create.bspline.basis(breaks = c(0, .3, .3, .6, .6, 1)),
  "no interior knots" = create.bspline.basis(c(0, 2), 4),
  polygonal = create.polygonal.basis(argvals = c(0, .1, .5, .7, 1)),
  "long period" = create.fourier.basis(c(0, 1), 5, period = 1.3),
  monomial = create.monomial.basis(c(-1, 1), 4),
  exponential = rates,
  power = create.power.basis(c(1, 3), 3, c(0, 0.5, -1))
)
for (name in names(synthetic)) {
  basis <- synthetic[[name]]
  both(name, NULL, fd(matrix(rnorm(30 * basis$nbasis), ncol = 30), basis), 2)
}
# The harmonics beyond the rank are arbitrary.
case("beyond the rank", pca.fd(children[1:4], 6), each(1e-9, "values", "varprop"), exact_pca)
turned <- each(1e-3, "rotmat", "harmonics", "scores", "values", "varprop")
case("growth", varmx.pca.fd(exact_pca(children, 3)), turned)
case("weather", varmx.pca.fd(exact_pca(weather, 4)), turned)
case("two of four", varmx.pca.fd(exact_pca(children, 4), 2), turned[2:3])
case("beyond the fit", varmx.pca.fd(exact_pca(children, 3), 5), turned)
case("gait", varmx.pca.fd(exact_pca(walks, 3)), turned[1:3])

# ---- Plots, by the lines that they draw. Ours have other points, between which they are straight.
case("velocity", plot.fd(fine[1:3], Lfdobj = 1), 5e-3, drawing(plot.fd))
case("growth", plot.pca.fd(exact_pca(children, 3), harm = c(1, 3)), 5e-3, drawing(plot.pca.fd))
smoothed <- fdPar(cycle, 2, 10)
case("gait", plot.cca.fd(cca.fd(walks[, 1], walks[, 2], 2, smoothed, smoothed)), 5e-3, drawing(plot.cca.fd))
case("growth", plotfit.fd(heights[, 1:3], age, children[1:3]), 5e-3, drawing(plotfit.fd))
case(
  "sorted residuals", plotfit.fd(heights[, 1:9], age, children[1:9], index = c(1, 9), residual = TRUE, sortwrd = TRUE),
  1e-9, drawing(plotfit.fd)
)

# ---- FPCA on a grid, for which fda has no function
trapezoid <- (c(diff(age), 0) + c(0, diff(age))) / 2
case(
  "growth, prcomp", FPCA(t(heights), age, 3),
  each(1e-12, "eigenvalues", "variance_ratio", "components", "scores"),
  function(values, points, count) weighted_pca(values, trapezoid, count), signs = FALSE
)
finish("fda")
