# Synthetic absorbance spectra: a derivative, regression on its components, and prediction.
# Three bands lie on a varying baseline, and the response is the size of one of them.
wavelengths <- seq(850, 1050, length.out = 100)
band <- function(centre, width) exp(-((wavelengths - centre) / width)^2)
amounts <- abs(sin(outer(1:120, 1:5, function(i, j) i^2 * sqrt(j + 0.5))))
shapes <- rbind(band(930, 12), band(970, 25), band(1010, 18), 3, (wavelengths - 850) / 100)
noise <- sin(outer(1:120, 1:100, function(i, j) (i + 7 * j)^2 / 3)) / 500
absorbance <- fdata(amounts %*% shapes + noise, wavelengths)
fat <- 40 * amounts[, 1] + cos((1:120)^2)

bends <- fdata.deriv(absorbance, nderiv = 2)
train <- bends[1:90]
test <- bends[91:120]
components <- fdata2pc(train, 4)
chosen <- fregre.pc.cv(train, fat[1:90], 6)
fit <- fregre.pc(train, fat[1:90], l = chosen$pc.opt)

list(
  bends = bends[1:10], variance = func.var(train), d = components$d[1:4], pc.opt = chosen$pc.opt,
  beta.est = fit$beta.est, r2 = fit$r2, predicted = predict(fit, test)
)
