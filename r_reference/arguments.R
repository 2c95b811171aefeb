# Seeded random arguments for each function, for the differential run against live R. Each optional
# argument is given or left out at random, and a call that R refuses is dropped. The draws keep
# clear of the faults of R that docs/differences-from-r.md lists.
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "recorder.R"))
suppressMessages(library(fda))
usc <- suppressMessages(require(fda.usc, quietly = TRUE))
seeds <- seq_len(as.integer(Sys.getenv("FDABRIDGE_SEEDS", "10")))

pick <- function(...) list(...)[[sample.int(...length(), 1)]]
maybe <- function(value) if (runif(1) < 0.5) value
try_case <- function(f, ..., tolerance = 1e-9, run = NULL, signs = TRUE) {
  call <- as.call(c(as.name(f), Filter(Negate(is.null), list(...))))
  keys <- allNames(as.list(call))
  name <- paste(c(paste("seed", seed), keys[nzchar(keys)]), collapse = ", ")
  try(suppressWarnings(eval(bquote(case(name, .(call), tolerance, run, signs)))), silent = TRUE)
}
walks <- function(...) array(apply(matrix(rnorm(prod(...)), ..1), 2, cumsum), c(...))

for (seed in seeds) {
  set.seed(seed)
  ends <- pick(c(0, 1), c(-2, 3), c(1, 12))
  width <- diff(ends)
  spread <- function(n) ends[1] + width * (1:n - runif(n, 0.2, 0.8)) / n
  inner <- spread(sample(3:6, 1))
  breaks <- c(ends[1], inner, ends[2])
  range <- pick(ends, ends[2])
  dropped <- function() maybe(pick(1, 2, c(3, 1)))

  try_case("create.bspline.basis", range, nbasis = maybe(sample(5:9, 1)), norder = maybe(sample(2:5, 1)), dropind = dropped())
  try_case("create.bspline.basis", rangeval = maybe(ends), breaks = pick(breaks, inner), norder = maybe(sample(2:5, 1)))
  try_case("create.fourier.basis", range, nbasis = maybe(sample(8, 1)), period = maybe(runif(1, 1, 9)), dropind = dropped())
  try_case("create.monomial.basis", range, nbasis = maybe(3), exponents = maybe(sample(0:5, 3)), dropind = dropped())
  try_case("create.exponential.basis", range, nbasis = maybe(3), ratevec = maybe(rnorm(3)), dropind = dropped())
  try_case("create.power.basis", c(1, 3), nbasis = maybe(3), exponents = maybe(rnorm(3)), dropind = dropped())
  try_case("create.polygonal.basis", rangeval = maybe(ends), argvals = breaks)
  try_case("create.constant.basis", range)

  new_basis <- function() pick(
    create.bspline.basis(ends, norder = sample(4:5, 1), breaks = breaks), create.fourier.basis(ends, pick(5, 9))
  )
  basis <- new_basis()
  n <- sample(12:20, 1)
  at <- pick(spread(4), matrix(spread(4)), spread(1))
  operator <- function() pick(0, 1, int2Lfd(2), vec2Lfd(c(0.5, -1), ends))
  lambda <- (width / 10)^4 * 10^runif(1, -2, 1)
  one <- fd(walks(basis$nbasis, n), basis)
  other <- (function(b) fd(walks(b$nbasis, n), b))(new_basis())
  some <- pick(one, fd(walks(basis$nbasis, n, sample(2:3, 1)), basis))
  try_case("fd", pick(rnorm(basis$nbasis), one$coefs, some$coefs), basisobj = maybe(basis))
  try_case("eval.basis", at, basis, Lfdobj = maybe(operator()))
  try_case("eval.fd", pick(at, replicate(n, spread(3))), pick(some, fdPar(some)), Lfdobj = maybe(operator()))
  try_case("eval.fd", some, at)
  try_case("eval.bifd", spread(3), spread(2), var.fd(one, other), sLfdobj = maybe(1), tLfdobj = maybe(2))
  try_case("eval.penalty", basis, Lfdobj = maybe(sample(0:2, 1)))
  try_case("inprod", pick(one, basis), pick(other, other$basis), Lfdobj1 = maybe(operator()), Lfdobj2 = maybe(1), run = exact_inprod)
  try_case("deriv.fd", some, Lfdobj = maybe(operator()))
  for (f in c("mean.fd", "center.fd", "sd.fd", "std.fd", "var.fd")) try_case(f, pick(some, fdPar(some)))
  try_case("var.fd", one, other)
  try_case("cor.fd", spread(3), some)
  try_case("cor.fd", spread(3), one, spread(2), other)
  try_case("smooth.fdPar", some, Lfdobj = maybe(operator()), lambda = maybe(lambda), run = exact_smooth_fdPar)
  try_case("smooth.fd", one, fdPar(other$basis, 2, lambda), run = exact_smooth_fd)
  try_case(
    "pca.fd", pick(some, fdPar(some)), nharm = maybe(sample(3, 1)), harmfdPar = maybe(fdPar(basis, operator(), lambda)),
    centerfns = maybe(FALSE), tolerance = exactly, run = exact_pca
  )
  try_case(
    "varmx.pca.fd", exact_pca(one, 3), nharm = maybe(pick(2, 3, 7)), nx = maybe(101),
    tolerance = each(1e-3, "harmonics", "scores", "values", "varprop")
  )

  points <- spread(30)
  y <- pick(c(walks(30, 1)), walks(30, 4), walks(30, 4, 2))
  weights <- function() maybe(pick(runif(30, 0.5, 2), 2, diag(runif(30, 0.5, 2)), solve(toeplitz(0.5^(0:29)))))
  rough <- pick(basis, fdPar(basis, 2, lambda), fdPar(one, 1, lambda), fdPar(basis, 0, lambda, penmat = diag(basis$nbasis)))
  try_case("smooth.basis", pick(points, matrix(points), sample(points)), y, rough, wtvec = weights(), tolerance = smoothly)
  try_case("smooth.basis", replicate(4, spread(30)), pick(walks(30, 4), walks(30, 4, 2)), rough, wtvec = weights(), tolerance = c(fd = 1e-9))
  try_case(
    "smooth.basisPar", points, y, fdobj = maybe(pick(basis, one, 4, 5)), Lfdobj = pick(1, 2), lambda = lambda,
    wtvec = weights(), tolerance = smoothly
  )
  try_case("Data2fd", points, y, basisobj = pick(basis, one, 2L), nderiv = 0, lambda = maybe(lambda))
  try_case("Data2fd", y, basisobj = basis, nderiv = 2)
  try_case("Data2fd", y, points, basisobj = basis, nderiv = pick(1, 2))
  try_case("lambda2gcv", log10(lambda), points, y, fdPar(basis, 2), wtvec = maybe(runif(30, 0.5, 2)))
  try_case(
    "lambda2df", points, pick(basis, create.polygonal.basis(argvals = breaks)), wtvec = maybe(runif(30, 0.5, 2)),
    Lfdobj = maybe(1), lambda = maybe(lambda)
  )
  if (!usc) next

  points <- pick(points, seq(ends[1], ends[2], length.out = 30))
  x <- fdata(t(walks(30, n)), points, pick(range(points), ends))
  new <- fdata(t(walks(30, 9)), points, x$rangeval)
  w <- function() maybe(pick(2, runif(30)))
  try_case("fdata", pick(x$data, x$data[1, ], one), argvals = maybe(points))
  try_case("fdata2fd", x, nbasis = maybe(8), nderiv = maybe(sample(2, 1)), lambda = maybe(lambda))
  try_case("fdata.deriv", x, nderiv = maybe(2), class.out = maybe("fd"), nbasis = maybe(8))
  try_case("fdata.deriv", x, nderiv = maybe(2), method = pick("fmm", "natural", "periodic"))
  try_case("fdata.deriv", x, method = "diff")
  try_case("func.mean", x)
  try_case("func.var", pick(x, x$data))
  try_case("fdata.cen", x, meanX = maybe(func.mean(new)), tolerance = each(1e-9, "Xcen", "meanX"))
  try_case("inprod.fdata", x, fdata2 = maybe(new), w = w())
  try_case("norm.fdata", x, lp = maybe(pick(0, 1, 3)), w = w())
  try_case("metric.lp", x, fdata2 = maybe(new), lp = maybe(pick(0, 1, 3)), w = w())
  try_case("P.penalty", points, P = maybe(runif(sample(4, 1))))
  smoothing <- list(norm = maybe(FALSE), lambda = maybe(runif(1, 0, 9)), P = maybe(pick(1, c(0, 1), P.penalty(points))))
  do.call(try_case, c(
    list("fdata2pc", x, ncomp = maybe(pick(1, 3)), tolerance = each(1e-9, "d", "rotation", "x", "mean"), signs = FALSE), smoothing
  ))
  do.call(try_case, c(
    list("create.pc.basis", x, l = maybe(pick(2, c(1, 4))), tolerance = each(1e-9, "basis", "coefs", "fdata.est"), signs = FALSE), smoothing
  ))
  depths <- each(1e-9, "dep", "mtrim")
  try_case("depth.FM", x, fdataori = maybe(new), trim = maybe(runif(1, 0, 0.6)), scale = maybe(TRUE), tolerance = depths[1])
  try_case("depth.mode", x, fdataori = maybe(new), trim = maybe(runif(sample(2, 1), 0, 0.6)), h = maybe(5), scale = maybe(TRUE), tolerance = depths)
  try_case(
    "optim.basis", x, lambda = maybe(lambda * c(1, 100)), numbasis = pick(7, c(5, 9, 13)), type.basis = maybe("bspline"),
    tolerance = each(1e-9, "gcv", "fdata.est", "numbasis.opt", "lambda.opt")
  )
}
if (usc) finish("fda", "fda.usc") else finish("fda")
