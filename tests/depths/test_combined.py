import numpy as np
import pytest

import fdabridge as fb
from fdabridge.depths.methods import METHODS


def combined(unit=1.0, hours=1.0):
    rng, points = np.random.default_rng(0), np.linspace(0, 1, 30)
    first, second = rng.normal(size=(25, 30)).cumsum(axis=1), rng.normal(size=(25, 7))
    return fb.combine(
        {
            "grid": fb.FunctionalData((first + 3) * unit, points * hours),
            "basis": fb.FunctionalData(second, fb.BSpline((0, 5), 7)),
        }
    )


@pytest.mark.parametrize("method", METHODS)
def test_depths_and_their_ties_ignore_units(method):
    ours, theirs = combined(), combined(1e-5, 24)
    np.testing.assert_allclose(fb.depth(ours, method), fb.depth(theirs, method))
    np.testing.assert_allclose(
        *(fb.depth(data[20:], method, reference=data[:20]) for data in (ours, theirs))
    )
    np.testing.assert_allclose(
        *(fb.trimmed_mean(data, 0.5, method).variable("basis").coefs for data in (ours, theirs))
    )


def test_modal_depth_measures_in_the_inner_product_of_fpca():
    data = combined()
    fit = fb.fpca(data[:20])
    first, second = np.sqrt(fit.variable_weights)
    scaled = fb.combine({"grid": data.variable(0) * first, "basis": data.variable(1) * second})
    distances = np.array([(scaled[20:] - curve).norm() for curve in scaled[:20]])
    found = fb.depth(data[20:], "modal", reference=data[:20], bandwidth=1)
    np.testing.assert_allclose(found, np.exp(-(distances**2) / 2).mean(axis=0))
