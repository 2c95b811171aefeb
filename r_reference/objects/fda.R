# Objects of every class of fda, made by fda itself, for the tests of the R mapping.
# Run from this folder: Rscript fda.R
suppressPackageStartupMessages(library(fda))
set.seed(1)

# ---- Bases
bases <- list(
  bspline = create.bspline.basis(c(0, 2), 7),
  bspline_knots = create.bspline.basis(c(0, 1), norder = 5, breaks = c(0, .1, .4, .4, .8, 1)),
  bspline_no_knots = create.bspline.basis(c(-1, 1), 4),
  bspline_steps = create.bspline.basis(c(0, 1), 5, norder = 1),
  bspline_dropped = create.bspline.basis(c(0, 1), 8, dropind = c(1, 8)),
  bspline_named = create.bspline.basis(c(0, 1), 5, names = letters[1:5]),
  bspline_dates = create.bspline.basis(as.Date(c("2020-01-01", "2020-12-31")), 6),
  bspline_times = create.bspline.basis(
    as.POSIXct(c("2020-01-01 00:00", "2020-01-03 12:00"), tz = "UTC"), 6
  ),
  fourier = create.fourier.basis(c(0, 365), 7),
  fourier_period = create.fourier.basis(c(1, 3), 5, period = 5),
  fourier_dropped = create.fourier.basis(c(0, 1), 5, dropind = 1),
  monomial = create.monomial.basis(c(0, 2), 4),
  monomial_exponents = create.monomial.basis(c(0, 2), exponents = c(0, 2, 5)),
  constant = create.constant.basis(c(2, 5)),
  exponential = create.exponential.basis(c(0, 1), 3, c(0, -1, 2)),
  power = create.power.basis(c(1, 3), 3, c(0, 0.5, -1)),
  polygonal = create.polygonal.basis(argvals = c(0, .1, .5, .7, 1)),
  default = basisfd()
)
inside <- function(basis) seq(basis$rangeval[1], basis$rangeval[2], length.out = 9)
basis_values <- lapply(bases[names(bases) != "default"], function(basis) {
  list(points = as.numeric(inside(basis)), values = unname(eval.basis(inside(basis), basis)))
})

# ---- Curves
girls <- growth$hgtf[, 1:12]
ages <- growth$age
splines <- create.bspline.basis(c(1, 18), 12)
rough <- fdPar(splines, 2, 0.1)
smoothed <- smooth.basis(ages, girls, rough)
heights <- smoothed$fd
cycle <- create.fourier.basis(c(0, 20), 11)
walked <- smooth.basis(seq(0.5, 19.5), gait[, 1:10, ], cycle)
walks <- walked$fd
year <- create.fourier.basis(c(0, 365), 65)
temperatures <- smooth.basis(day.5, CanadianWeather$dailyAv[, , 1], year)$fd
holed <- girls
holed[3, 2] <- NA
accents <- fd(
  matrix(rnorm(21), 7, dimnames = list(NULL, c("Z\u00fcrich", "\u6771\u4eac", NA))),
  bases$bspline,
  list("Zeit [\u00b5s]", c("Z\u00fcrich", "\u6771\u4eac", NA), "H\u00f6he")
)
curves <- list(
  smoothed = heights,
  multivariate = walks,
  constructed = fd(matrix(rnorm(21), 7), bases$bspline),
  from_vector = fd(rnorm(7), bases$fourier),
  integers = fd(matrix(1:14, 7), bases$bspline),
  dropped = fd(matrix(rnorm(12), 6), bases$bspline_dropped),
  dates = fd(matrix(rnorm(12), 6), bases$bspline_dates),
  one = heights[3],
  mean = mean.fd(heights),
  sd = sd.fd(heights),
  centred = center.fd(walks),
  derivative = deriv.fd(heights),
  missing = smooth.basis(ages, holed, rough)$fd,
  accents = accents,
  renamed = smooth.basis(
    ages, girls, rough, fdnames = list("Age", "Girl", "Height (cm)")
  )$fd,
  headed = smooth.basis(
    ages, girls, rough, fdnames = list(Age = ages, Girl = colnames(girls), Height = "cm")
  )$fd
)
curve_values <- lapply(curves, function(curve) unname(eval.fd(inside(curve$basis), curve)))

# ---- Operators, parameters and surfaces
varying <- Lfd(2, list(fd(rnorm(7), bases$bspline), fd(0.5, create.constant.basis(c(0, 2)))))
operators <- list(
  identity = int2Lfd(0),
  second = int2Lfd(2),
  harmonic = vec2Lfd(c(0, (2 * pi / 365)^2, 0), c(0, 365)),
  varying = varying
)
applied <- unname(eval.fd(inside(bases$bspline), curves$constructed, varying))
parameters <- list(
  basis = rough,
  default = fdPar(year),
  curves = fdPar(heights, 1, 2, estimate = FALSE),
  matrix = fdPar(splines, 2, 1, penmat = eval.penalty(splines, 2))
)
surfaces <- list(
  covariance = var.fd(heights),
  multivariate = var.fd(walks),
  constructed = bifd(matrix(rnorm(35), 7), bases$bspline, bases$fourier_period)
)
surface_values <- unname(eval.bifd(
  inside(bases$bspline), inside(bases$fourier_period), surfaces$constructed
))
smooths <- list(
  penalised = smoothed,
  multivariate = walked,
  one = smooth.basis(ages, girls[, 1], splines),
  weighted = smooth.basis(ages, girls, rough, wtvec = seq(1, 2, length.out = 31)),
  missing = smooth.basis(ages, holed, rough),
  descending = smooth.basis(rev(ages), girls[31:1, ], rough),
  own_points = smooth.basis(ages + outer(c(0, rep(0.01, 29), 0), 1:3), girls[, 1:3], rough)
)

# ---- Principal components, as fda gives them and with exact integrals in place of its own
exact_inprod <- function(first, second) {
  weights <- function(x) if (is.basis(x)) diag(x$nbasis) else x$coefs
  basis <- if (is.basis(first)) first else first$basis
  t(weights(first)) %*% eval.penalty(basis, 0) %*% weights(second)
}
exact_pca <- pca.fd
environment(exact_pca) <- list2env(list(inprod = exact_inprod), parent = asNamespace("fda"))
training <- list(heights = heights, walks = walks, temperatures = temperatures)
training$centred <- center.fd(heights)
training$shifted <- training$centred + 0.5
fit_all <- function(pca) {
  fit <- function(data, ...) list(data = data, fit = pca(training[[data]], ...))
  fits <- list(
    plain = fit("heights", 3),
    single = fit("heights", 1),
    penalised = fit("heights", 3, fdPar(splines, 2, 1)),
    uncentred = fit("heights", 3, centerfns = FALSE),
    uncentred_small_mean = fit("shifted", 3, centerfns = FALSE),
    zero_mean = fit("centred", 2),
    multivariate = fit("walks", 3),
    multivariate_uncentred = fit("walks", 2, centerfns = FALSE),
    temperatures = fit("temperatures", 3)
  )
  for (name in c("plain", "penalised", "uncentred", "multivariate")) {
    rotated <- list(data = fits[[name]]$data, fit = varmx.pca.fd(fits[[name]]$fit))
    fits[[paste0(name, "_rotated")]] <- rotated
  }
  fits$partly_rotated <- list(data = "heights", fit = varmx.pca.fd(fits$plain$fit, 2))
  fits
}
stock <- fit_all(pca.fd)
stock$other_basis <- list(
  data = "heights", fit = pca.fd(heights, 2, fdPar(create.bspline.basis(c(1, 18), 8)))
)

saveRDS(compress = "xz", file = "fda.rds", list(
  versions = list(R = R.version.string, fda = format(packageVersion("fda"))),
  objects = list(
    basisfd = bases, fd = curves, Lfd = operators, fdPar = parameters, bifd = surfaces,
    fdSmooth = smooths, pca.fd = lapply(stock, `[[`, "fit")
  ),
  values = list(basisfd = basis_values, fd = curve_values, Lfd = applied, bifd = surface_values),
  training = training,
  trained_on = lapply(stock, `[[`, "data"),
  exact = lapply(fit_all(exact_pca), `[[`, "fit")
))
