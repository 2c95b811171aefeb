# Fits that refund makes from random numbers, with its own scores of new curves.
# Run from this folder: Rscript refund.R
suppressPackageStartupMessages(library(refund))
set.seed(1)

points <- seq(0, 2, length.out = 16)
sample_of <- function(n) t(replicate(n, {
  points + 2 * rnorm(1) * sin(pi * points / 2) + rnorm(1) * cos(pi * points) + rnorm(16, sd = 0.4)
}))
holed <- function(x) replace(x, sample(length(x), length(x) / 4), NA)
whole <- sample_of(24)
gaps <- holed(whole)
unseen <- sample_of(4)
case <- function(method, Y, new, ...) {
  fit <- method(Y, ...)
  fit[c("VarMats", "diag.var")] <- NULL
  found <- method(Y, Y.pred = new, ...)
  list(fit = fit, new = new, scores = found$scores, curves = found$Yhat)
}

saveRDS(
  list(
    version = format(packageVersion("refund")),
    cases = list(
      sc = case(fpca.sc, whole, unseen, argvals = points, nbasis = 5),
      sc_gaps = case(fpca.sc, gaps, holed(unseen), argvals = points, nbasis = 5),
      sc_var = case(fpca.sc, gaps, holed(unseen), nbasis = 5, var = TRUE),
      sc_one = case(fpca.sc, whole, unseen, nbasis = 5, npc = 1),
      face = case(fpca.face, whole, unseen, knots = 5),
      face_gaps = case(fpca.face, gaps, unseen, knots = 5, argvals = points),
      face_one = case(fpca.face, whole, unseen, knots = 5, npc = 1)
    ),
    predicted = fpca.sc(whole, Y.pred = sample_of(24), nbasis = 5)
  ),
  "refund.rds", compress = "xz"
)
