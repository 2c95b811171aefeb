# fda's own functions, run with exact integrals in place of its Romberg ones. Nothing of fda is
# copied or edited: its pca.fd only finds these two functions first.

# Gauss-Legendre nodes and weights on every piece of some bases.
exact_rule <- function(bases, count = 20) {
  breaks <- sort(unique(unlist(lapply(bases, function(basis) {
    ends <- basis$rangeval
    if (basis$type %in% c("bspline", "polygonal")) return(c(ends, basis$params))
    seq(ends[1], ends[2], length.out = 32 + basis$nbasis)
  }))))
  k <- seq_len(count - 1)
  jacobi <- matrix(0, count, count)
  jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
  rule <- eigen(jacobi, symmetric = TRUE)
  halves <- diff(breaks) / 2
  list(
    nodes = c(outer(rule$values + 1, halves)) + rep(head(breaks, -1), each = count),
    weights = c(outer(2 * rule$vectors[1, ]^2, halves))
  )
}

exact_inprod <- function(fdobj1, fdobj2, Lfdobj1 = 0, Lfdobj2 = 0, weight = NULL) {
  basis <- function(x) if (fda::is.basis(x)) x else x$basis
  rule <- exact_rule(list(basis(fdobj1), basis(fdobj2)))
  if (!is.null(weight)) rule$weights <- rule$weights * c(fda::eval.fd(rule$nodes, weight))
  values <- function(x, operator) fda::eval.basis(rule$nodes, basis(x), operator)
  products <- crossprod(values(fdobj1, Lfdobj1), rule$weights * values(fdobj2, Lfdobj2))
  if (!fda::is.basis(fdobj1)) products <- crossprod(fdobj1$coefs, products)
  if (fda::is.basis(fdobj2)) products else products %*% fdobj2$coefs
}

exact_penalty <- function(basisobj, Lfdobj = 0) exact_inprod(basisobj, basisobj, Lfdobj, Lfdobj)

exact_pca <- function(...) {
  run <- fda::pca.fd
  overrides <- list(inprod = exact_inprod, eval.penalty = exact_penalty)
  environment(run) <- list2env(overrides, parent = asNamespace("fda"))
  run(...)
}

exact_smooth <- function(argvals, y, fdParobj, ...) {
  if (fdParobj$lambda > 0) fdParobj$penmat <- exact_penalty(fdParobj$fd$basis, fdParobj$Lfd)
  fda::smooth.basis(argvals, y, fdParobj, ...)
}

# L2 principal components of the rows of a matrix, from base R alone.
weighted_pca <- function(values, weights, count, center = TRUE) {
  fit <- prcomp(sweep(values, 2, sqrt(weights), "*"), center = center, rank. = count)
  squares <- fit$sdev^2 * (nrow(values) - 1) / nrow(values)
  list(
    eigenvalues = squares[1:count], variance_ratio = squares[1:count] / sum(squares),
    components = t(fit$rotation / sqrt(weights)), scores = fit$x
  )
}

# The numbers of a result, without its class.
numbers <- function(x) {
  if (inherits(x, c("fd", "bifd"))) x <- x$coefs else if (inherits(x, "fdata")) x <- x$data
  if (is.null(dim(x))) as.numeric(x) else array(as.numeric(x), dim(x))
}
