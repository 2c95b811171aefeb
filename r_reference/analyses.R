# Run the analyses in validation/analyses, as R is and then with exact integrals.
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
files <- commandArgs(trailingOnly = TRUE)
source(files[2])
suppressMessages(library(fda.usc))

run <- function(name, ...) {
  script <- file.path(here, "..", "validation", "analyses", paste0(name, ".R"))
  capture.output(found <- source(script, local = list2env(list(...)))$value)
  lapply(found, function(one) if (is.list(one) && !is.object(one)) one else numbers(one))
}
made <- lapply(c(weather = "weather", gait = "gait", spectra = "spectra"), function(name) list(stock = run(name)))

# fRegress also integrates one fd alone, over a range that is all of its own.
whole_inprod <- function(fdobj1, fdobj2 = NULL, Lfdobj1 = 0, Lfdobj2 = 0, rng = NULL, wtfd = 0) {
  stopifnot(identical(wtfd, 0))
  basis <- if (is.basis(fdobj1)) fdobj1 else fdobj1$basis
  if (is.null(fdobj2)) fdobj2 <- create.constant.basis(basis$rangeval)
  exact_inprod(fdobj1, fdobj2, Lfdobj1, Lfdobj2)
}
assignInNamespace("inprod", whole_inprod, "fda")
assignInNamespace("eval.penalty", function(basisobj, Lfdobj = 0, ...) exact_penalty(basisobj, Lfdobj), "fda")
made$weather$exact <- run("weather")
# The registration is slow, and has no such integrals.
made$gait$exact <- run("gait", register.fd = function(...) NULL)
made$gait$exact$registered <- NULL
made$spectra <- list(exact = made$spectra$stock)

versions <- c(R = format(getRversion()), sapply(c("fda", "fda.usc"), function(p) format(packageVersion(p))))
saveRDS(c(list(versions = as.list(versions)), made), files[1], compress = "xz")
