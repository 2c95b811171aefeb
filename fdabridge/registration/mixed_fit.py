"""Learning the default method's model from a sample.

Elastic alignment gives a start that is free of local optima. Each round then takes the mean and
components of the aligned curves, the noise, and the covariance of the warps (as in EM), and moves
every curve a few steps towards its mode. Last, the model must beat one that has no warps at all.
"""

from typing import NamedTuple

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.registration.aligner import Aligner
from fdabridge.registration.descent import Minimum, WarpFamily, minimise
from fdabridge.registration.lattice import (
    elastic_start,
    lattice_size,
    mutual_paths,
    smooth_paths,
    warp_size,
)
from fdabridge.registration.mixed import (
    TOLERANCE,
    IdentityAligner,
    MixedAligner,
    least_squares,
    linearise,
)
from fdabridge.registration.sample import Sample
from fdabridge.registration.tables import invert, look_up, unit_nodes

ROUNDS, STEPS_A_ROUND = 4, 2
# Components that hold less than these shares of the first one, or of the template, are mostly
# what is left of the misalignment. So are those beyond the first few: they would keep it there.
SHARE_OF_FIRST, SHARE_OF_TEMPLATE = 0.02, 1e-3
MOST_COMPONENTS, CURVES_A_COMPONENT = 4, 5
#: The covariance of the warps is drawn towards a Brownian W, which counts as so many curves.
PRIOR_CURVES = 10.0
#: Tables and cosines are no more exact than this, for a variable of unit size.
LEAST_NOISE = 1e-3


def fit_mixed(sample: Sample, target: FloatArray | None) -> Aligner:
    """Return the model of a sample, around its own mean or a target's table."""
    from scipy.linalg import block_diag

    cells, nodes = lattice_size(sample.tables), sample.tables.shape[2]
    size = warp_size(cells)
    if target is None:
        coefs = smooth_paths(mutual_paths(sample.tables, cells), size, inverse=True)
    else:
        coefs = elastic_start(sample.tables, target, cells, inverse=True)
    family = WarpFamily.of_cosines(size, sample.times)
    on_nodes = WarpFamily.of_cosines(size, unit_nodes(nodes))
    uncertainty = np.zeros((size, size))
    for _ in range(ROUNDS):
        aligned = look_up(sample.tables, invert(on_nodes.values(coefs), nodes))
        functions = _amplitude_functions(aligned, target)
        scores, residuals = least_squares(functions, family.values(coefs), sample)
        mean = coefs.mean(axis=0) if target is None else np.zeros(size)
        noise = _variances(residuals, sample)
        model = MixedAligner(
            functions,
            np.pad(mean, (0, scores.shape[1])),
            block_diag(_warp_covariance(coefs - mean, uncertainty), _score_covariance(scores)),
            noise,
            _redundancy(residuals / np.sqrt(noise)[sample.variable]),
            cells,
        )
        start = np.hstack([coefs, scores])
        found = minimise(model.criterion(family, sample), start, STEPS_A_ROUND, TOLERANCE)
        coefs = found.coefs[:, :size]
        uncertainty = np.linalg.inv(found.hessian)[:, :size, :size].sum(axis=0)
    if target is None and _heights_suffice(model, found, family, sample):
        return IdentityAligner()
    return model


class _Amplitude(NamedTuple):
    """The ways in which curves differ in height, as tables of unit mean square."""

    #: μ, and then each variable's constant and template.
    basic: FloatArray
    #: The leading components of what those leave, and the variance along each.
    components: FloatArray
    variances: FloatArray

    def functions(self, rank: int) -> FloatArray:
        return np.concatenate([self.basic, self.components[:rank]])


def _amplitude(curves: FloatArray, target: FloatArray | None) -> _Amplitude:
    count, variables, nodes = curves.shape
    mean = curves.mean(axis=0) if target is None else target[0]
    each = np.eye(variables)[:, :, None]
    fixed = [each * np.ones(nodes), each * (mean - mean.mean(axis=1, keepdims=True))]
    frame = np.linalg.qr(np.reshape(fixed, (2 * variables, -1)).T)[0].T
    rest = (curves - mean).reshape(count, -1)
    rest -= rest @ frame.T @ frame
    squares, vectors = np.linalg.eigh(rest @ rest.T)
    kept = np.flatnonzero(squares > 1e-12 * rest.size)[::-1]
    kept = kept[: min(2 * MOST_COMPONENTS, count // CURVES_A_COMPONENT)]
    components = vectors[:, kept].T @ rest * np.sqrt(nodes / squares[kept, None])
    return _Amplitude(
        np.concatenate([mean[None], frame.reshape(-1, variables, nodes) * np.sqrt(nodes)]),
        components.reshape(-1, variables, nodes),
        squares[kept] / (count * nodes),
    )


def _amplitude_functions(aligned: FloatArray, target: FloatArray | None) -> FloatArray:
    """Return μ and the φₖ."""
    amplitude = _amplitude(aligned, target)
    least = max(
        SHARE_OF_FIRST * amplitude.variances.max(initial=0),
        SHARE_OF_TEMPLATE * amplitude.basic[0].var(axis=1).sum(),
    )
    return amplitude.functions(min(int(np.sum(amplitude.variances > least)), MOST_COMPONENTS))


def _variances(residuals: FloatArray, sample: Sample) -> FloatArray:
    """Return each variable's residual variance."""
    squares = np.bincount(sample.variable, (residuals**2).sum(axis=0))
    return squares / np.bincount(sample.variable, sample.seen.sum(axis=0)) + LEAST_NOISE**2


def _redundancy(residuals: FloatArray) -> float:
    """Return the sum of squared autocorrelations: 1 for noise, more for a smooth misfit."""
    power = np.abs(np.fft.rfft(residuals, axis=1)) ** 2 + 1e-100
    spectrum = (power / power.mean(axis=1, keepdims=True)).mean(axis=0)
    return max(1.0, float((spectrum**2).mean()) / (1 + 1 / len(residuals)))


def _warp_covariance(deviations: FloatArray, uncertainty: FloatArray) -> FloatArray:
    count, size = deviations.shape
    scatter = deviations.T @ deviations + uncertainty
    brownian = np.arange(1.0, size + 1) ** -2
    level = np.trace(scatter) / count / brownian.sum() + 1e-8
    return (scatter + PRIOR_CURVES * level * np.diag(brownian)) / (count + PRIOR_CURVES)


def _score_covariance(scores: FloatArray) -> FloatArray:
    count, size = scores.shape
    moments = scores.T @ scores / count
    return moments + (np.trace(moments) / size / count + 1e-6) * np.eye(size)


def _heights_suffice(
    model: MixedAligner, found: Minimum, family: WarpFamily, sample: Sample
) -> bool:
    """Tell whether components of the unaligned curves fit as well as the model with its warps.

    They may be as many as the model's φₖ. Each further one must halve the residual variance,
    since enough components imitate any warp.
    """
    points = sample.seen.sum(axis=1).mean()
    fitted = linearise(model.functions, family, sample, found.coefs)[0]
    hat = np.eye(len(model.mean)) - np.linalg.inv(found.hessian) @ np.linalg.inv(model.covariance)
    used = np.mean(2 * np.einsum("ijj->i", hat) - np.einsum("ijk,ikj->i", hat, hat))
    with_warps = _variances((fitted - sample.values) * sample.seen, sample) / max(points - used, 1)

    unaligned = _amplitude(sample.tables, None)
    allowed = len(model.functions) - len(unaligned.basic)
    for rank in range(len(unaligned.components) + 1):
        functions = unaligned.functions(rank)
        residuals = least_squares(functions, sample.times[None], sample)[1]
        without = _variances(residuals, sample) / max(points - len(functions) + 1, 1)
        if np.mean(without / with_warps) * 2 ** max(rank - allowed, 0) < 1.02:
            return True
    return False
