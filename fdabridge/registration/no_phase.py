"""Whether a sample differs only in height: a contest of unaligned components with the warps.

Enough components imitate any warp, so fitting as well is not enough. The components must also be
few, or be followed by nothing but noise: those that warps cause fade gradually.
"""

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.registration.amplitude import Amplitude, amplitude_of
from fdabridge.registration.descent import Minimum, WarpFamily
from fdabridge.registration.mixed import MixedAligner, least_squares, residual_variances
from fdabridge.registration.sample import Sample
from fdabridge.registration.tables import feature_width, unit_nodes

#: Ratios of one model's residual variance to another's.
AS_GOOD, BETTER = 1.02, 0.9
#: A fall in the components' variances, and the least share of the first from which it counts.
CLIFF, CLIFF_FLOOR = 20.0, 1e-4
CURVES_A_CLIFF_COMPONENT = 3
#: Warps of more than this share of a feature's width would cause components beyond such a fall.
SLIGHT = 0.25


def heights_suffice(
    model: MixedAligner, modes: Minimum, variances: FloatArray, sample: Sample
) -> bool:
    """Tell whether unaligned components fit as well as a model that leaves these variances."""
    points = sample.seen.sum(axis=1).mean()

    def unbiased(variances: FloatArray, parameters: float) -> FloatArray:
        return variances / max(points - parameters * model.redundancy, points / 2)

    hat = np.eye(len(model.mean)) - np.linalg.inv(model.covariance @ modes.hessian)
    leverages = np.einsum("ijj->j", hat) / len(hat)
    with_warps = unbiased(variances, 2 * leverages.sum() - np.sum(hat * hat.mT) / len(hat))

    def ratio(amplitude: Amplitude, rank: int) -> float:
        functions = amplitude.functions(rank)
        residuals = least_squares(functions, sample.times[None], sample)[1]
        without = unbiased(residual_variances(residuals, sample), len(functions) - 1)
        return float(np.mean(without / with_warps))

    heights = amplitude_of(sample.tables, None).without_timing()
    own = len(model.functions) - len(heights.basic)
    most = own + leverages[: model.start.size].sum() / 2 - 1
    for rank in range(len(heights.components) + 1):
        if rank <= own or heights.ends_at(rank):
            limit = AS_GOOD if rank <= max(own, most) else BETTER
            if ratio(heights, rank) < limit:
                return True
    # A component may only resemble timing. If the sample ends in a cliff, those count too, unless
    # they are slight warps that save the model a component.
    every = amplitude_of(sample.tables, None, CURVES_A_CLIFF_COMPONENT)
    slight = _are_slight(model, modes)
    return any(
        ratio(every, rank) < (BETTER if slight and rank > own else AS_GOOD)
        for rank in range(1, len(every.components) + 1)
        if every.ends_at(rank, CLIFF, CLIFF_FLOOR)
    )


def _are_slight(model: MixedAligner, modes: Minimum) -> bool:
    size = model.start.size
    warps = WarpFamily.of_cosines(size, unit_nodes(33)).values(modes.coefs[:, :size])
    return bool(np.sqrt(warps.var(axis=0).mean()) < SLIGHT * feature_width(model.functions[:1]))
