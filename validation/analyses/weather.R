# Canadian weather: smoothing, FPCA, regression of rainfall on temperature, and ANOVA by region.
temperature <- CanadianWeather$dailyAv[, , "Temperature.C"]
rain <- log10(colSums(CanadianWeather$dailyAv[, , "Precipitation.mm"]))
region <- CanadianWeather$region
days <- seq(5, 360, 5)

basis <- create.fourier.basis(c(0, 365), 25)
harmonic <- vec2Lfd(c(0, (2 * pi / 365)^2, 0), c(0, 365))
gcv <- sapply(2:6, function(log) sum(lambda2gcv(log, day.5, temperature, fdPar(basis, harmonic))))
smooth <- smooth.basis(day.5, temperature, fdPar(basis, harmonic, 10^(1 + which.min(gcv))))
curves <- smooth$fd

pca <- pca.fd(curves, 3, fdPar(basis, harmonic, 1e5))
rotated <- varmx.pca.fd(pca)

level <- fdPar(create.constant.basis(c(0, 365)))
slope <- fdPar(create.fourier.basis(c(0, 365), 11), harmonic, 1e12)
fit <- fRegress(rain, list(const = rep(1, 35), temperature = curves), list(level, slope))

others <- c("Atlantic", "Continental", "Pacific")
design <- c(list(const = rep(1, 35)), lapply(setNames(nm = others), function(r) 1 * (region == r)))
anova <- fRegress(curves, design, rep(list(fdPar(basis)), 4))

list(
  gcv = gcv, df = smooth$df, curves = eval.fd(days, curves), sd = eval.fd(days, std.fd(curves)),
  varprop = pca$varprop, harmonics = pca$harmonics, scores = pca$scores, rotmat = rotated$rotmat,
  slope = eval.fd(days, fit$betaestlist[[2]]$fd), rain = fit$yhatfdobj,
  effects = sapply(anova$betaestlist, function(beta) eval.fd(days, beta$fd))
)
