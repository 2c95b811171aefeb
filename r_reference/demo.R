# R's result for `fdabridge demo`. Arguments: output.rds, oracles.R.
files <- commandArgs(trailingOnly = TRUE)
source(files[2])
suppressMessages(library(fda))
year <- create.fourier.basis(c(0, 365), 65)
rough <- fdPar(year, vec2Lfd(c(0, (2 * pi / 365)^2, 0), c(0, 365)), 1e4)
fields <- function(smooth, pca) {
  curves <- smooth(day.5, CanadianWeather$dailyAv[, , "Temperature.C"], rough)$fd
  lapply(pca(curves, 4)[c("values", "varprop", "harmonics", "scores")], numbers)
}
saveRDS(file = files[1], list(
  versions = list(R = format(getRversion()), fda = format(packageVersion("fda"))),
  stock = fields(smooth.basis, pca.fd), exact = fields(exact_smooth, exact_pca)
))
