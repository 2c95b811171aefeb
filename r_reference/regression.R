# The cases of regression and canonical correlation: real data, then seeded random arguments, of
# which a live run draws more. Record them with: python -m validation --record regression
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "recorder.R"))
suppressMessages(library(fda.usc))
set.seed(1)
draws <- if (identical(readRDS(files[3]), "live")) 25 else 4

# ---- fda with exact integrals. Its products of curves are fitted to a basis, so here they stay
# functions of the argument until they are integrated.
at_nodes <- function(x, nodes) {
  if (is.function(x)) x(nodes) else if (is.fd(x)) eval.fd(nodes, x) else rep(x, each = length(nodes))
}
exact_product <- function(a, b) {
  if (!is.fd(a) && !is.function(a)) return(base::`*`(a, b))
  force(b)
  function(nodes) at_nodes(a, nodes) * at_nodes(b, nodes)
}
exact_fRegress <- function(y, xfdlist, ...) {
  curves <- Filter(is.fd, c(list(y), xfdlist))
  integrals <- function(a, b, Lfd1 = 0, Lfd2 = 0, rng = NULL, weight = NULL) {
    if (is.null(weight)) return(exact_inprod(a, b))
    rule <- exact_rule(c(list(a, if (is.fd(b)) b$basis else b), lapply(curves, `[[`, "basis")))
    right <- if (is.fd(b)) eval.fd(rule$nodes, b) else eval.basis(rule$nodes, b)
    crossprod(eval.basis(rule$nodes, a), rule$weights * weight(rule$nodes) * right)
  }
  total <- function(x) if (is.function(x)) function(nodes) rowSums(x(nodes)) else sum(x)
  run <- if (is.fd(y)) fRegress.fd else fRegress.double
  with_own(run, inprod = integrals, eval.penalty = exact_penalty, `*` = exact_product, sum = total)(y, xfdlist, ...)
}
# Lists of coefficient functions are compared as one vector.
flat <- function(run) function(...) {
  fit <- run(...)
  fit$betaestlist <- unlist(lapply(fit$betaestlist, function(par) par$fd$coefs))
  fit$betastderrlist <- unlist(lapply(fit$betastderrlist, `[[`, "coefs"))
  fit
}
# Under R's own two names, the recorded numbers would be read as a result of fRegress.CV.
renamed <- function(run) function(...) setNames(run(...), c("SSE.CV", "errors"))
exact_CV <- function(y, ...) {
  refit <- function(y, xfdlist, betalist, wt) exact_fRegress(y, xfdlist, betalist, wt)
  renamed(with_own(fRegress.CV, fRegress = refit))(y, ...)
}
exact_predict <- with_own(predict.fRegress, inprod = exact_inprod)
# A pair of weight functions has an arbitrary sign, which this takes from the first's coefficients.
signed_cca <- function(...) {
  fit <- with_own(cca.fd, eval.penalty = exact_penalty)(...)
  signs <- sign(colSums(fit$ccawtfd1$coefs))
  for (name in c("ccawtfd1", "ccawtfd2")) fit[[name]] <- sweep(fit[[name]]$coefs, 2, signs, "*")
  for (name in c("ccavar1", "ccavar2")) fit[[name]] <- sweep(fit[[name]], 2, signs, "*")
  fit
}
equations <- each(1e-9, "betaestlist", "Cmat", "Dmat", "Cmatinv")
errors <- each(1e-9, "betastderrlist", "Bvar", "YhatStderr")
canonical <- each(1e-9, "ccawtfd1", "ccawtfd2", "ccacorr", "ccavar1", "ccavar2")

# ---- Weather
year <- create.fourier.basis(c(0, 365), 15)
days <- seq(1, 365, by = 7)
smoothed <- smooth.basis(day.5[days], CanadianWeather$dailyAv[days, , 1], year)
heat <- smoothed$fd
wet <- smooth.basis(day.5, CanadianWeather$dailyAv[, , 3], year)$fd
rain <- unname(log10(colSums(CanadianWeather$dailyAv[, , 2])))
ones <- rep(1, 35)
constant <- create.constant.basis(c(0, 1))
slow <- fdPar(create.fourier.basis(c(0, 365), 7), 2, 1e5)
xs <- list(const = ones, heat = heat)
betas <- list(const = constant, heat = slow)
# R's fitted values are trapezoid sums on 501 points, which are exact for whole periods.
case("annual rain, exact", fRegress(rain, xs, betas), c(equations, each(1e-9, "yhatfdobj", "df", "GCV", "OCV")), flat(exact_fRegress))
case("annual rain", fRegress(rain, xs, betas), each(5e-3, "betaestlist", "yhatfdobj", "df", "GCV"), flat(fRegress))
case("standard errors, exact", fRegress(rain, xs, betas, y2cMap = diag(35), SigmaE = diag(35) / 30), each(1e-9, "betastderrlist", "bvar"), flat(exact_fRegress))
case("annual rain, exact", fRegress.CV(rain, xs, betas), each(1e-9, "SSE.CV", "errors"), exact_CV)
case("some stations", fRegress.CV(rain, xs, betas, CVobs = 1:4), each(5e-3, "SSE.CV", "errors"), renamed(fRegress.CV))
fit <- exact_fRegress(rain, xs, betas)
case("annual rain, exact", predict(fit, list(fd(matrix(1, 1, 3), constant), heat[4:6])), 1e-9, exact_predict)

case("an fd", predict(heat[1:2], c(10, 200), 1), 1e-12)
case("an fd, at its knots", predict(fd(1:6, create.bspline.basis(c(0, 2), 6))), 1e-12)
case("an fdSmooth", predict(smoothed), 1e-12)

zones <- c(list(ones), lapply(c("Atlantic", "Pacific"), function(zone) 1 * (CanadianWeather$region == zone)))
case("regions, exact", fRegress(heat, zones, rep(list(slow), 3)), c(equations, yhatfdobj = 1e-9), flat(exact_fRegress))
case("regions", fRegress(heat, zones, rep(list(slow), 3)), each(5e-3, "betaestlist", "yhatfdobj"), flat(fRegress))
case("regions", fRegress.CV(heat, zones, rep(list(slow), 3), CVobs = c(2, 30)), c(SSE.CV = 5e-3))
case("concurrent, exact", fRegress(wet, xs, list(slow, slow)), c(equations, yhatfdobj = 1e-9), flat(exact_fRegress))
case("concurrent", fRegress(wet, xs, list(slow, slow)), each(5e-3, "betaestlist", "yhatfdobj"), flat(fRegress))
fit <- exact_fRegress(heat, zones, rep(list(slow), 3))
spread <- var(t(smoothed$y - eval.fd(day.5[days], fit$yhatfdobj)))
case("regions", fRegress.stderr(fit, smoothed$y2cMap, spread), errors, flat(fRegress.stderr))
case("regions, standard errors, exact", fRegress(heat, zones, rep(list(slow), 3), y2cMap = smoothed$y2cMap, SigmaE = spread), each(1e-9, "betastderrlist", "bvar", "c2bMap"), flat(exact_fRegress))
station <- list(heat = heat, region = CanadianWeather$region)
case("a formula", fRegress("heat ~ region", station), c(betaestlist = 5e-3), flat(function(formula, data) {
  fRegress(as.formula(formula), data)
}))
case("heat and rain, exact", cca.fd(heat, wet, 3, fdPar(year, 2, 1e6)), canonical, signed_cca)
case("heat and rain", cca.fd(heat, wet, 3, fdPar(year, 2, 1e6)), c(ccacorr = 1e-9))

# ---- fda.usc. The signs of components are arbitrary, so their slopes are not compared.
x <- fdata(t(growth$hgtf[1:20, 1:30]), growth$age[1:20])
final <- unname(growth$hgtf[31, 1:30])
new <- fdata(t(growth$hgtf[1:20, 31:34]), growth$age[1:20])
components <- each(1e-9, "beta.est", "fitted.values", "residuals", "H", "r2", "sr2", "df.residual")
search <- each(1e-9, "pc.opt", "lambda.opt", "PC.order", "MSC.order")
# The recording should not hold the frame in which R made the formula.
portable <- function(fit) {
  if (is.null(fit$lm$terms)) return(fit)
  environment(fit$lm$terms) <- environment(attr(fit$lm$model, "terms")) <- globalenv()
  fit
}
case("final height", fregre.pc(x, final), components)
case("a ridge from the data", fregre.pc(x, final, 1:4, lambda = TRUE), components)
case("given components", fregre.pc(fdata2pc(x, 4), final, c(1, 4)), components)
case("final height", fregre.pc.cv(x, final), search)
case("its own lambdas", fregre.pc.cv(x, final, 3, TRUE), search)
case("leave-one-out", fregre.pc.cv(x, final, 3, c(0, 2), criteria = "CV"), search)
case("final height", predict(portable(fregre.pc(x, final)), new), 1e-9)

# ---- Random arguments
pick <- function(...) list(...)[[sample(...length(), 1)]]
random_basis <- function(range, most) pick(
  create.bspline.basis(range, sample(5:most, 1)),
  create.bspline.basis(range, sample(6:most, 1), 5),
  create.fourier.basis(range, sample(3:most, 1))
)
random_curves <- function(n, range) {
  basis <- random_basis(range, 11)
  fd(matrix(rnorm(n * basis$nbasis, 1), ncol = n), basis)
}
random_par <- function(range) fdPar(random_basis(range, 7), pick(0, 1, 2), pick(1e-3, 0.1, 10))
for (draw in seq_len(draws)) {
  name <- paste("random", draw)
  n <- sample(20:30, 1)
  range <- pick(c(0, 1), c(-1, 2), c(0, 20))
  wt <- pick(NULL, runif(n, 0.5, 2), rep(2, n))
  xs <- list(rep(1, n), rnorm(n), random_curves(n, range), random_curves(n, range))
  xs <- xs[c(1, sort(sample(2:4, sample(3, 1))))]
  betas <- lapply(xs, function(x) if (is.fd(x)) random_par(range) else constant)
  y <- rnorm(n)
  # R solves normal equations, and is an oracle to 1e-9 only while they are well conditioned. At
  # 4e7 its coefficients were 7e-10 from a 40-digit solution. So such a design is drawn again.
  while (kappa(exact_fRegress(y, xs, betas, wt)$Cmat, exact = TRUE) > 1e6) {
    betas <- lapply(xs, function(x) if (is.fd(x)) random_par(range) else constant)
  }
  case(paste0(name, ", numbers"), fRegress(y, xs, betas, wt), c(equations, if (is.null(wt)) c(df = 1e-9)), flat(exact_fRegress))
  # Here R's trapezoid sums are not exact.
  case(paste0(name, ", numbers"), fRegress.CV(y, xs, betas, wt, 1:3), each(5e-3, "SSE.CV", "errors"), exact_CV)
  y <- random_curves(n, range)
  betas <- lapply(xs, function(x) random_par(range))
  case(paste0(name, ", curves"), fRegress(y, xs, betas, wt), c(equations, yhatfdobj = 1e-9), flat(exact_fRegress))
  map <- matrix(rnorm(4 * y$basis$nbasis), ncol = 4)
  case(name, fRegress.stderr(exact_fRegress(y, xs, betas), map, diag(4) + 1), errors, flat(fRegress.stderr))
  case(name, cca.fd(y, random_curves(n, range), sample(2:3, 1), random_par(range), random_par(range), pick(TRUE, FALSE)), canonical, signed_cca)

  points <- pick(1:12, seq(0, 1, length.out = 35), cumsum(runif(15, 0.5, 2)))
  x <- fdata(t(replicate(n + 3, cumsum(rnorm(length(points))))), points)
  y <- rnorm(n) + x$data[1:n, 5]
  wt <- pick(rep(1, n), runif(n, 0.5, 2))
  lambda <- pick(0, 0, 0.5, 30)
  P <- pick(c(0, 0, 1), c(0, 1), 1, c(1, 0, 2))
  l <- pick(1, 1:3, c(4, 2), c(1, 3, 5))
  case(name, fregre.pc(x[1:n], y, l, lambda, P, wt), components)
  criteria <- pick("AIC", "AICc", "SIC", "SICc", "HQIC")
  case(name, fregre.pc.cv(x[1:n], y, pick(3, 5, 1:4), pick(0, c(0, 1, 20)), P, criteria, wt), search)
  fit <- portable(fregre.pc(x[1:n], y, l, lambda, P, wt))
  interval <- pick("none", "confidence", "prediction")
  case(name, predict(fit, x[n + 1:3], se.fit = TRUE, interval = interval, level = pick(0.8, 0.95)), each(1e-9, "fit", "se.fit", "df", "residual.scale"))
}
finish("fda", "fda.usc")
