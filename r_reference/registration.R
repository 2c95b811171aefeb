# R's registrations of a few curves, with the values of R's own criteria. It takes about a minute.
suppressMessages(library(fda))
output <- commandArgs(trailingOnly = TRUE)[1]
quietly <- function(call) { capture.output(result <- suppressWarnings(call)); result }

ages <- c(1, 18)
heights <- smooth.basis(growth$age, growth$hgtf[, 1:6],
                        fdPar(create.bspline.basis(ages, norder = 6, breaks = growth$age), 4, 0.1))$fd
fine <- seq(1, 18, length.out = 201)
acceleration <- smooth.basis(fine, eval.fd(fine, heights, 2), create.bspline.basis(ages, 23))$fd
velocity <- smooth.basis(fine, eval.fd(fine, heights, 1), create.bspline.basis(ages, 23))$fd
angles <- smooth.basis(seq(0.5, 19.5), gait[, 1:5, ], create.fourier.basis(c(0, 20), 13))$fd
knee <- fd(angles$coefs[, , 2], angles$basis)

parameter <- function(range, size, count, Lfd, lambda) {
  fdPar(fd(matrix(0, size, count), create.bspline.basis(range, size, min(size, 4))), Lfd, lambda)
}

# What register.fd minimises, by its own code.
criterion <- function(result, par, periodic, crit) {
  basis <- result$yfd$basis
  x <- seq(basis$rangeval[1], basis$rangeval[2], length.out = max(201, 10 * basis$nbasis + 1))
  penalty <- if (par$lambda > 0) par$lambda * getbasispenalty(par$fd$basis, par$Lfd)[-1, -1]
  sapply(seq_along(result$shift), function(i) {
    W <- result$Wfd[i]
    h <- as.vector(monfn(x, W))
    h <- x[1] + diff(range(x)) * h / h[length(h)]
    W$coefs[1] <- result$shift[i]
    curve <- result$yfd[i]
    target <- if (dim(result$y0fd$coefs)[2] > 1) result$y0fd[i] else result$y0fd
    values <- function(f) matrix(eval.fd(x, f), length(x))
    warped <- fda:::regyfn(x, values(curve), h, curve, W, periodic)
    slopes <- matrix(0, length(x), length(W$coefs))
    fda:::regfngrad(x, values(target), slopes, warped, W, penalty, periodic, crit)$f
  })
}

continuous <- function(name, target, curves, par, periodic = FALSE, crit = 2) {
  result <- quietly(register.fd(target, curves, par, periodic = periodic, crit = crit))
  list(name = name, par = par, periodic = periodic, crit = crit, result = result,
       criterion = criterion(result, par, periodic, crit))
}

landmarks <- function(name, curves, marks, targets, par) {
  result <- quietly(landmarkreg(curves, marks, targets, WfdPar = par, WfdPar0 = par))
  ends <- curves$basis$rangeval
  criterion <- sapply(seq_len(nrow(marks)), function(i) {
    fit <- quietly(smooth.morph(c(ends[1], targets, ends[2]), c(ends[1], marks[i, ], ends[2]), ends, par))
    fit$f
  })
  list(name = name, curves = curves, marks = marks, targets = targets, par = par, result = result,
       criterion = criterion)
}

registered <- list(
  continuous("accelerations", mean.fd(acceleration), acceleration, parameter(ages, 7, 6, 2, 1)),
  continuous("accelerations, least squares", mean.fd(acceleration), acceleration,
             parameter(ages, 7, 6, 1, 0.1), crit = 1),
  continuous("velocities, linear W", mean.fd(velocity), velocity, parameter(ages, 2, 6, 0, 0)),
  continuous("a target for each", velocity[c(2:6, 1)], velocity, parameter(ages, 5, 6, 2, 1)),
  continuous("knee, periodic", mean.fd(knee), knee, parameter(c(0, 20), 5, 5, 2, 10), TRUE),
  continuous("hip and knee", mean.fd(angles), angles, parameter(c(0, 20), 5, 5, 2, 10))
)

late <- fine[fine > 9]
spurt <- late[apply(eval.fd(late, velocity), 2, which.max)]
marks <- cbind(spurt, spurt + c(1.5, 2, 1.8, 1.6, 2.2, 1.9))
marked <- list(
  landmarks("two landmarks", acceleration, marks, colMeans(marks), parameter(ages, 4, 1, 2, 1e-10)),
  landmarks("one, penalised", acceleration, marks[, 1, drop = FALSE], 11.7, parameter(ages, 6, 1, 1, 1))
)

first <- registered[[1]]$result
decompositions <- lapply(list(ages, c(3, 17)), function(rng) {
  list(rng = rng, result = AmpPhaseDecomp(first$yfd, first$regfd, first$warpfd, rng))
})

versions <- list(R = format(getRversion()), fda = format(packageVersion("fda")))
saveRDS(list(versions = versions, continuous = registered, landmarks = marked,
             decompositions = decompositions), output, compress = "xz")
