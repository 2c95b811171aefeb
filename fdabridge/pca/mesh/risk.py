"""The lambda of least expected error on the mesh, for where subjects cannot be held out.

Along the eigenvectors of K R⁺Kᵀ, with eigenvalues d, a signal has coordinates v = s + noise. A law
var(s) = α·dᵖ is fitted by maximum likelihood. The penalty itself assumes p = 1, which smooths too
little when the function is smoother than that. The error of a lambda is then the expected squared
L2 distance of its estimate from the function, over the function's expected squared norm.
"""

import numpy as np

from fdabridge._utils.checks import FloatArray

POWERS = np.array([1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0])
CROSSINGS = 60


def expected_errors(
    values: FloatArray,
    coordinates: FloatArray,
    sizes: FloatArray,
    lams: FloatArray,
    noise: tuple[float, float] = (0.0, 0.0),
) -> FloatArray:
    """Return the error of each lambda.

    ``sizes`` are the squared L2 norms of the functions that give unit coordinates. ``noise`` is a
    sum of squares of pure noise, and its degrees of freedom.
    """
    squares = coordinates**2
    # The law is written as a signal-to-noise ratio (d / crossing)ᵖ.
    crossings = np.geomspace(values.min() / 100, values.max(), CROSSINGS)
    ratios = ((values / crossings[:, None]) ** POWERS[:, None, None]).reshape(-1, len(values))
    count = len(values) + noise[1]
    variances = np.maximum((1 / (1 + ratios)) @ squares + noise[0], np.finfo(float).tiny) / count
    evidence = -(count * np.log(variances) + np.log1p(ratios).sum(axis=1)) / 2
    # Averaging over the laws that the data allow is steadier than taking the best.
    weights = np.exp(evidence - evidence.max())
    weights /= weights.sum()
    shares = ratios / (1 + ratios)
    expected = weights @ shares * coordinates
    total = (weights @ shares**2 * squares + weights * variances @ shares) @ sizes
    estimates = values / (values + lams[:, None]) * coordinates
    return 1 + (estimates**2 @ sizes - 2 * estimates @ (sizes * expected)) / total
