# What the scripts that record cases share. Each is run as: Rscript SCRIPT output.rds oracles.R
files <- commandArgs(trailingOnly = TRUE)
source(files[2])
cases <- list()

# Record a call for fdabridge.compat to repeat. `tolerance` names the fields to compare, or is one
# number for a result that has none. `run` is what R runs, if not the function itself. `signs` is
# FALSE where R's signs are arbitrary.
case <- function(name, call, tolerance, run = NULL, signs = TRUE) {
  call <- substitute(call)
  function_name <- as.character(call[[1]])
  arguments <- lapply(as.list(call)[-1], eval, envir = parent.frame())
  capture.output(result <- do.call(if (is.null(run)) function_name else run, arguments))
  if (inherits(result, "basisfd")) {
    result <- eval.basis(seq(result$rangeval[1], result$rangeval[2], length.out = 41), result)
  }
  if (inherits(result, "fdata.comp")) result$x <- result$x[, 1:min(4, ncol(result$x))]
  if (is.null(names(tolerance))) {
    result <- list(value = result)
    names(tolerance) <- "value"
  }
  cases[[length(cases) + 1]] <<- list(
    name = name, call = function_name, signs = signs, tolerance = as.list(tolerance),
    positional = unname(arguments[!nzchar(allNames(arguments))]),
    named = arguments[nzchar(allNames(arguments))],
    result = lapply(result[names(tolerance)], numbers)
  )
}

# A function of a package that finds these in place of its own.
with_own <- function(run, ...) {
  environment(run) <- list2env(list(...), parent = environment(run))
  run
}
exact_smooth_fd <- function(...) {
  with_own(fda::smooth.fd, inprod = exact_inprod, eval.penalty = exact_penalty)(...)
}
exact_smooth_fdPar <- function(...) with_own(fda::smooth.fdPar, smooth.fd = exact_smooth_fd)(...)

# What a plot draws: rows of (number of the line or set of points, x, y).
drawing <- function(run) function(...) {
  drawn <- NULL
  keep <- function(x, y, type = "l", ...) {
    if (type[1] == "n") return()
    for (j in seq_len(NCOL(y))) drawn <<- rbind(drawn, cbind(max(0, drawn[, 1]) + 1, c(x), as.matrix(y)[, j]))
  }
  pdf(NULL)
  on.exit(dev.off())
  nothing <- function(...) NULL
  with_own(run, plot = keep, lines = keep, points = keep, matplot = keep, abline = nothing, title = nothing, par = nothing)(...)
  drawn
}

# One tolerance for several fields.
each <- function(tolerance, ...) setNames(rep(tolerance, ...length()), c(...))
exactly <- each(1e-9, "values", "varprop", "harmonics", "scores", "meanfd")
smoothly <- each(1e-9, "fd", "df", "gcv", "SSE", "y2cMap")

finish <- function(...) {
  versions <- c(R = format(getRversion()), sapply(c(...), function(p) format(packageVersion(p))))
  saveRDS(list(versions = as.list(versions), cases = cases), files[1], compress = "xz")
}
