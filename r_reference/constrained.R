# fda's monotone and positive fits on a few curves, and its evaluations of them.
files <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(fda))

fit <- function(name, call, argvals, y, parameter, ...) {
  arguments <- list(argvals = argvals, y = y, WfdParobj = parameter, ...)
  capture.output(result <- do.call(call, c(arguments, dbglev = 0)))
  ends <- parameter$fd$basis$rangeval
  points <- seq(ends[1], ends[2], length.out = 23)
  evaluate <- if (call == "smooth.pos") eval.posfd else eval.monfd
  # Beyond the first derivative, eval.posfd is wrong.
  orders <- if (call == "smooth.pos") 0:1 else 0:3
  list(name = name, call = call, arguments = arguments, result = result, points = points,
       values = lapply(orders, function(order) unname(evaluate(points, result$Wfdobj, order))))
}
parameter <- function(basis, curves, ...) fdPar(fd(matrix(0, basis$nbasis, curves), basis), ...)

set.seed(1)
ages <- growth$age
by_age <- create.bspline.basis(c(1, 18), norder = 6, breaks = ages)
t <- seq(0, 1, length.out = 40)
cubic <- create.bspline.basis(c(0, 1), 10)
falling <- 3 - plogis(12 * (t - 0.4)) + rnorm(40, sd = 0.03)
year <- create.fourier.basis(c(0, 365), 13)
harmonic <- vec2Lfd(c(0, (2 * pi / 365)^2, 0), c(0, 365))
rain <- CanadianWeather$dailyAv[, c("Vancouver", "Pr. Rupert"), "Precipitation.mm"]

cases <- list(
  fit("three girls", "smooth.monotone", ages, growth$hgtf[, 1:3], parameter(by_age, 3, 3, 10^-0.5)),
  fit("falling, weights", "smooth.monotone", t, falling, parameter(cubic, 1, 2, 1e-6),
      wtvec = 1 + t),
  fit("covariates", "smooth.monotone", t, falling + 0.2 * (-1)^(1:40),
      parameter(cubic, 1, 2, 1e-6), zmat = cbind(1, (-1)^(1:40))),
  fit("first coefficient held", "smooth.monotone", t, falling, parameter(cubic, 1, 2, 1e-6),
      active = c(FALSE, rep(TRUE, 9))),
  fit("rain", "smooth.pos", day.5, rain, parameter(year, 2, harmonic, 1e3)),
  fit("bump, weights", "smooth.pos", t, exp(2 * sin(6 * t)) + rnorm(40, sd = 0.2),
      parameter(cubic, 1, 2, 1e-5), wtvec = 1 + t)
)
versions <- list(R = format(getRversion()), fda = format(packageVersion("fda")))
saveRDS(list(versions = versions, cases = cases), files[1], compress = "xz")
