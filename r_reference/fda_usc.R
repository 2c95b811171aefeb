# The cases that compare fdabridge with fda.usc. Those on its own data sets run only live, since
# their results would hold that data.
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "recorder.R"))
suppressMessages(library(fda.usc))
set.seed(1)

samples <- list(
  growth = fdata(t(cbind(growth$hgtm, growth$hgtf)), growth$age),
  weather = fdata(t(CanadianWeather$dailyAv[, 1:20, 1]), day.5, c(0, 365)),
  hip = fdata(t(gait[, , 1]), 1:20 / 20 - 0.025),
  "random walks" = fdata(t(apply(matrix(rnorm(630), 21), 2, cumsum)), 0:20 + runif(21, 0, 4e-4))
)
if (identical(readRDS(files[3]), "live")) {
  data(aemet, phoneme, tecator)
  samples <- c(samples, list(aemet = aemet$temp, phoneme = phoneme$learn, tecator = tecator$absorp.fdata))
}
components <- each(1e-12, "d", "rotation", "x", "u", "mean")
depths <- each(1e-12, "dep", "lmed", "ltrim", "median", "mtrim")
for (name in names(samples)) {
  x <- samples[[name]]
  case(name, fdata2pc(x, 3), components, signs = FALSE)
  case(paste0(name, ", lambda 10"), fdata2pc(x, 3, lambda = 10), components, signs = FALSE)
  case(name, fdata2fd(x), 1e-9)
  case(paste(name, "after fdata2fd, exact"), pca.fd(fdata2fd(x), 3), exactly, exact_pca)
  case(name, depth.FM(x), depths)
  case(name, depth.mode(x), c(depths, hq = 1e-12))
  case(name, norm.fdata(x), 1e-12)
  case(name, inprod.fdata(x[1:5], x[3:9]), 1e-12)
}

x <- samples$growth
case("growth after fdata2fd", pca.fd(fdata2fd(x), 3), c(values = 1e-3, harmonics = 3e-3, scores = 5e-3))
case("norm = FALSE", fdata2pc(x, 2, norm = FALSE), components, signs = FALSE)
case("first differences", fdata2pc(x, 2, lambda = 2, P = c(0, 1)), components, signs = FALSE)
case("components 1 and 3", create.pc.basis(x, c(1, 3)), each(1e-12, "d", "basis", "coefs", "fdata.est"), signs = FALSE)
case("growth", P.penalty(growth$age), 1e-12)
case("a sum", P.penalty(growth$age, c(1, 0.5, 0, 2)), 1e-12)
case("a matrix", fdata(x$data[1:3, ], growth$age), 1e-12)
case("an fd", fdata(fdata2fd(x[1:3])), 1e-12)
# R's penalty for a Fourier basis is a Romberg integral.
case("Fourier", fdata2fd(samples$hip, type.basis = "fourier", nbasis = 7), 5e-3)
case("Fourier, exact", fdata2fd(samples$hip, type.basis = "fourier", nbasis = 7), 1e-9, function(x, ...) {
  exact_smooth(x$argvals, t(x$data), fdPar(fdata2fd(x, ...)$basis, lambda = 3e-8 / diff(x$rangeval)))$fd
})
case("a derivative", fdata2fd(x, nderiv = 1), 1e-9)
case("weights", inprod.fdata(x[1:3], w = growth$age), 1e-12)
case("L1", norm.fdata(x, lp = 1), 1e-12)
case("new curves, scaled", depth.FM(x[1:20], x[21:93], trim = 0.1, scale = TRUE), depths)
case("new curves, scaled", depth.mode(x[1:20], x[21:93], scale = TRUE), depths)
case("growth", func.med.FM(x), 1e-12)
case("growth", func.trim.FM(x, trim = 0.1), 1e-12)
finish("fda", "fda.usc")
