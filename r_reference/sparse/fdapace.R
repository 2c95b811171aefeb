# Fit each sample of a long table with fdapace, and write the fitted curves. record.py runs this.
# Usage: Rscript fdapace.R input.csv output.csv default|GCV components|FVE grid_points
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
options <- list(
  dataType = "Sparse",
  methodSelectK = type.convert(arguments[4], as.is = TRUE),
  nRegGrid = as.integer(arguments[5])
)
if (arguments[3] == "GCV") options <- c(options, methodBwMu = "GCV", methodBwCov = "GCV")
curves <- lapply(split(table, table$sample), function(long) {
  fitted(fdapace::FPCA(split(long$value, long$id), split(long$time, long$id), options))
})
write.table(do.call(rbind, curves), arguments[2], sep = ",", row.names = FALSE, col.names = FALSE)
cat("fdapace", format(packageVersion("fdapace")), "on R", format(getRversion()))
