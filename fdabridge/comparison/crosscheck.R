# R's side of fdabridge.crosscheck. Arguments: output.rds, oracles.R, input.rds.
files <- commandArgs(trailingOnly = TRUE)
source(files[2])
job <- readRDS(files[3])
has <- function(package) suppressMessages(requireNamespace(package, quietly = TRUE))
found <- list(versions = list(R = format(getRversion())))
use <- function(package) {
  if (!has(package)) stop(sprintf('%s is not installed: run install.packages("%s")', package, package))
  suppressMessages(library(package, character.only = TRUE))
  found$versions[[package]] <<- format(packageVersion(package))
}
# Stock fda fails on some bases that it handles once its integrals are exact.
both <- function(stock, exact, fields, ...) list(
  stock = tryCatch(lapply(stock(...)[fields], numbers), error = function(error) NULL),
  exact = lapply(exact(...)[fields], numbers)
)

if (!is.null(job$smoothing)) {
  use("fda")
  found$smooth.basis <- with(job$smoothing, both(
    smooth.basis, exact_smooth, c("fd", "df", "SSE"), argvals, y, fdParobj, wtvec = wtvec
  ))
}
if (inherits(job$data, "fd")) {
  use("fda")
  found$pca.fd <- both(
    pca.fd, exact_pca, c("values", "varprop", "harmonics", "scores"),
    job$data, job$count, job$parameter, job$centering
  )
} else {
  fit <- weighted_pca(job$values, job$weights, job$count, job$centering)
  found$prcomp <- list(stock = lapply(fit, numbers))
  if (!is.null(job$data) && has("fda.usc")) {
    use("fda.usc")
    fit <- fdata2pc(job$data, job$count)[c("d", "rotation", "x")]
    fit$x <- fit$x[, 1:job$count, drop = FALSE]
    found$fdata2pc <- list(stock = lapply(fit, numbers))
  }
}
saveRDS(found, files[1])
