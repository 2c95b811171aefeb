# Gait: FPCA of two variables, registration around the cycle, and canonical correlation.
times <- 0:19 + 0.5
basis <- create.fourier.basis(c(0, 20), 13)
harmonic <- vec2Lfd(c(0, (2 * pi / 20)^2, 0), c(0, 20))
angles <- smooth.basisPar(times, gait, basis, harmonic, 1e-2)$fd
hip <- angles[, 1]
knee <- angles[, 2]

pca <- pca.fd(angles, 3, fdPar(basis, harmonic, 1e-2))

warps <- fdPar(fd(matrix(0, 5, 39), create.bspline.basis(c(0, 20), 5)), 2, 100)
registered <- register.fd(mean.fd(knee), knee, warps, dbglev = 0, periodic = TRUE, crit = 1)

rough <- fdPar(basis, harmonic, 100)
cca <- cca.fd(hip, knee, 2, rough, rough)

list(
  angles = angles, correlation = cor.fd(times, angles),
  varprop = pca$varprop, harmonics = pca$harmonics, scores = pca$scores,
  registered = registered, ccacorr = cca$ccacorr[1:5], weights = abs(eval.fd(times, cca$ccawtfd2))
)
