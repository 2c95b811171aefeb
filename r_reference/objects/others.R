# Curves and fits that other packages make from random numbers, with each package's own scores of
# new subjects, so that the tests of the R mapping need none of them.
# Run from this folder: Rscript others.R
packages <- c("fdapace", "funData", "MFPCA", "rainbow", "roahd")
for (name in packages) suppressPackageStartupMessages(library(name, character.only = TRUE))
set.seed(1)

curve <- function(t, noise = 0.2) {
  t + 2 * rnorm(1) * sin(pi * t / 2) + rnorm(1) * cos(pi * t) + rnorm(length(t), sd = noise)
}
sample_on <- function(t, n, ...) t(replicate(n, curve(t, ...)))
points <- seq(0, 2, length.out = 11)
uneven <- c(0, 1, 3, 7, 8, 12)
values <- sample_on(points, 12)
rownames(values) <- paste0("s", 1:12)
second <- 5 * sample_on(uneven / 6, 12)
image <- array(rnorm(12 * 3 * 4), c(12, 3, 4))
Lt <- replicate(40, sort(sample(0:40 / 20, sample(2:5, 1))), simplify = FALSE)
Ly <- lapply(Lt, curve)
names(Ly) <- names(Lt) <- paste0("p", 1:40)

several <- multiFunData(a = funData(points, values), b = funData(uneven, second))
curves <- list(
  fds = fds(points, t(values), xname = "Time", yname = "Height"),
  fts = fts(points, t(values), start = 2001, frequency = 4, xname = "Time", yname = "Height"),
  sfts = sfts(ts(c(t(values)), start = 1990, frequency = 11), xname = "Month", yname = "Rain"),
  fData = fData(points, values),
  mfData = mfData(points, list(hip = values, knee = 2 * values)),
  funData = funData(points, values),
  image = funData(list(c(0, 1, 3), 1:4), image),
  multiFunData = several,
  irregFunData = irregFunData(Lt, Ly),
  inputs = MakeFPCAInputs(rep(names(Ly), lengths(Ly)), unlist(Lt), unlist(Ly))
)

# Times on and between those of the training data.
new_t <- list(c(0.1, 0.52, 1.33), 0.77, c(0.25, 0.5, 1.5, 1.9), c(0.25, 0.5, 1.5, 1.9))
new_y <- lapply(new_t, curve)
unseen <- sample_on(points, 3)
pace <- function(Ly, Lt, new_y, new_t, xiMethod, ...) {
  fit <- FPCA(Ly, Lt, list(nRegGrid = 15, ...))
  fit$timings <- NULL
  found <- predict(fit, new_y, new_t, xiMethod = xiMethod)
  list(fit = fit, Ly = new_y, Lt = new_t, xiMethod = xiMethod, found = found)
}
rows <- function(x) lapply(seq_len(nrow(x)), function(i) x[i, ])
dense <- function(...) pace(rows(values), rep(list(points), 12), rows(unseen), rep(list(points), 3), ...)
fdapace <- list(
  sparse = pace(Ly, Lt, new_y, new_t, "CE"),
  ridge = pace(Ly, Lt, new_y, new_t, "CE", methodRho = "ridge", methodSelectK = 2),
  dense = dense("CE"),
  integrated = dense("IN"),
  shrunk = dense("IN", shrink = TRUE)
)

# With every univariate component given, MFPCA is the exact PCA of the curves.
exact <- function(...) {
  given <- lapply(several, function(x) {
    w <- funData::.intWeights(x@argvals[[1]])
    list(type = "given", functions = funData(x@argvals, diag(1 / sqrt(w))))
  })
  MFPCA(several, 3, given, ...)
}

saveRDS(
  list(
    versions = sapply(packages, function(name) format(packageVersion(name))),
    inputs = list(points = points, uneven = uneven, values = unname(values), second = second,
                  image = image, times = unname(unlist(Lt)), visits = unname(unlist(Ly))),
    curves = curves,
    volume = funData(list(1:2, 1:2, 1:2), array(1:8 / 2, c(1, 2, 2, 2))),
    fdapace = fdapace,
    MFPCA = list(plain = exact(), weighted = exact(weights = c(2, 0.01)))
  ),
  "others.rds", compress = "xz"
)
