# Seeded random bases, penalties and data, for the differential run against live R.
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "recorder.R"))
suppressMessages(library(fda))
for (seed in 1:40) {
  set.seed(seed)
  ends <- sort(runif(2, -1, 1) + c(-1, 1)) * 10^runif(1, -1, 2)
  width <- diff(ends)
  if (runif(1) < 0.6) {
    order <- sample(3:7, 1)
    steps <- cumsum(runif(sample(2:10, 1), 0.3, 1))
    knots <- ends[1] + width * head(steps, -1) / max(steps)
    basis <- create.bspline.basis(ends, norder = order, breaks = c(ends[1], knots, ends[2]))
    m <- sample(order - 2, 1)
  } else {
    basis <- create.fourier.basis(ends, sample(c(5, 9, 15), 1), width * sample(c(1, 1.1), 1))
    m <- sample(3, 1)
  }
  operator <- if (runif(1) < 0.5) int2Lfd(m) else vec2Lfd(rnorm(m) / width^(m:1), ends)
  rough <- fdPar(basis, operator, (width / 20)^(2 * m) * 10^runif(1, -2, 1))
  points <- ends[1] + width * (1:60 - runif(60)) / 60
  shape <- c(60, sample(5:40, 1), if (runif(1) < 0.3) 2)
  values <- array(apply(matrix(rnorm(prod(shape)), 60), 2, cumsum), shape)
  name <- paste("seed", seed)
  case(name, smooth.basis(points, values, rough, wtvec = runif(60, 0.5, 2)), smoothly, exact_smooth)
  curves <- smooth.basis(points, values, basis)$fd
  case(name, pca.fd(curves, 3, rough, centerfns = runif(1) < 0.7), exactly, exact_pca)
}
finish("fda")
