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

# fRegress also passes a weight function, and a range that is the whole one.
stock_inprod <- inprod
weighted_inprod <- function(fdobj1, fdobj2, Lfdobj1 = 0, Lfdobj2 = 0, rng = NULL, wtfd = 0) {
  # It relies on what R does with two constant bases, whose ranges may differ.
  if (identical(c(fdobj1$type, fdobj2$type), c("const", "const"))) return(stock_inprod(fdobj1, fdobj2))
  exact_inprod(fdobj1, fdobj2, Lfdobj1, Lfdobj2, if (is.fd(wtfd)) wtfd)
}
assignInNamespace("inprod", weighted_inprod, "fda")
assignInNamespace("eval.penalty", function(basisobj, Lfdobj = 0, ...) exact_penalty(basisobj, Lfdobj), "fda")
made$weather$exact <- run("weather")
# The registration is slow, and has no such integrals.
made$gait$exact <- run("gait", register.fd = function(...) NULL)
made$gait$exact$registered <- NULL
# R's own scores are 1e-2 off here, and have no general bound.
made$weather$stock$scores <- NULL
made$spectra <- list(exact = made$spectra$stock)

versions <- c(R = format(getRversion()), sapply(c("fda", "fda.usc"), function(p) format(packageVersion(p))))
saveRDS(c(list(versions = as.list(versions)), made), files[1], compress = "xz")
