# Objects of every class of fda.usc, made by fda.usc itself from fda's data and random numbers, so
# that the tests of the R mapping need no fda.usc. Run from this folder: Rscript fda_usc.R
suppressPackageStartupMessages(library(fda.usc))
set.seed(1)

heights <- fdata(
  t(growth$hgtf[, 1:12]), growth$age,
  names = list(main = "Berkeley girls", xlab = "Age", ylab = "Height (cm)")
)
unseen <- fdata(t(growth$hgtm[, 1:5]), growth$age)
walks <- fdata(matrix(rnorm(20 * 8), 20), seq(0, 1, length.out = 8), c(-1, 2))
holed <- heights
holed$data[2, 3] <- NA
holed$data[4, 5] <- NaN
curves <- list(
  heights = heights,
  default_grid = fdata(matrix(rnorm(15), 3)),
  integers = fdata(matrix(1:15, 3)),
  one = fdata(rnorm(5), 1:5 / 10),
  wide_range = walks,
  descending = fdata(matrix(rnorm(15), 3, dimnames = list(NULL, letters[1:5])), 5:1),
  missing = holed,
  accents = fdata(
    matrix(rnorm(10), 2, dimnames = list(c("M\u00e1laga", "A Coru\u00f1a"), NULL)),
    names = list(main = "Espa\u00f1a", xlab = "d\u00eda", ylab = "\u00b0C")
  ),
  formula_label = fdata(
    matrix(rnorm(10), 2), names = list(main = "", xlab = "t", ylab = expression(beta(t)))
  ),
  mean = func.mean(heights),
  from_fd = fdata(fdata2fd(heights)),
  surfaces = fdata(
    array(rnorm(6 * 4 * 5), c(6, 4, 5)), list(s = c(0, 1, 3, 4), t = 1:5 / 5), fdata2d = TRUE
  ),
  default_surfaces = fdata(array(rnorm(24), 2:4), fdata2d = TRUE)
)

fits <- list(
  plain = fdata2pc(heights, 3),
  single = fdata2pc(heights, 1),
  unscaled = fdata2pc(heights, 2, norm = FALSE),
  penalised = fdata2pc(heights, 3, lambda = 10),
  first_differences = fdata2pc(heights, 2, lambda = 2, P = c(0, 1)),
  wide_range = fdata2pc(walks, 2),
  basis = create.pc.basis(heights, 1:3),
  basis_subset = create.pc.basis(heights, c(1, 3)),
  basis_penalised = create.pc.basis(heights, 1:2, lambda = 10)
)

girls <- data.frame(
  final = heights$data[, 31],
  group = factor(rep(c("a", "b", NA), 4)),
  seen = as.Date("2020-01-01") + 0:11
)
bundles <- list(
  ldata = ldata(girls, height = heights, speed = fdata.deriv(heights)),
  lfdata = structure(list(df = girls, height = heights), class = c("lfdata", "list"))
)

saveRDS(compress = "xz", file = "fda_usc.rds", list(
  versions = list(R = R.version.string, fda.usc = format(packageVersion("fda.usc"))),
  objects = list(fdata = curves, fdata.comp = fits, ldata = bundles),
  pls = fdata2pls(heights, heights$data[, 31], 2),
  unseen = unseen,
  unseen_scores = inprod.fdata(fdata.cen(unseen, fits$plain$mean)[[1]], fits$plain$rotation)
))
