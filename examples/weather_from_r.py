"""An R session, ported line by line. Each comment is the R that the next line replaces."""

import numpy as np

import fdabridge as fb
from fdabridge.compat import (
    create_fourier_basis,
    fdPar,
    pca_fd,
    smooth_basis,
    varmx_pca_fd,
    vec2Lfd,
)

# temperature <- CanadianWeather$dailyAv[, , "Temperature.C"]
temperature = fb.to_pandas(fb.datasets.load_canadian_weather().temperature, "columns")
day5 = np.arange(365) + 0.5

# basis <- create.fourier.basis(c(0, 365), 65)
basis = create_fourier_basis([0, 365], 65)
# harmonic <- vec2Lfd(c(0, (2 * pi / 365)^2, 0), c(0, 365))
harmonic = vec2Lfd([0, (2 * np.pi / 365) ** 2, 0], [0, 365])
# curves <- smooth.basis(day.5, temperature, fdPar(basis, harmonic, lambda = 1e4))$fd
curves = smooth_basis(day5, temperature, fdPar(basis, harmonic, lambda_=1e4)).fd
# pca <- pca.fd(curves, nharm = 4)
pca = pca_fd(curves, nharm=4)
# rotated <- varmx.pca.fd(pca)
rotated = varmx_pca_fd(pca)
# print(rotated$varprop)
print(rotated.varprop)

# Back in R: library(fda); load("weather.RData"); plot(rotated)
fb.write_rdata("weather.RData", {"curves": curves, "rotated": rotated})
