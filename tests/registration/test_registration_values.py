"""Decisions of the registration models, on cases whose answer is plain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fdabridge.registration.amplitude import Amplitude
from fdabridge.registration.tables import slopes


@pytest.mark.parametrize("unit", [1e-8, 1.0, 1e8])
@pytest.mark.parametrize("tail", [(1e-3, 9e-4), (1e-16, 1e-19)], ids=["noise", "rounding"])
def test_the_signal_ends_at_the_same_component_in_any_units(unit, tail):
    variances = unit * np.array([1.0, 0.5, *tail, 0.9 * tail[1]])
    amplitude = Amplitude(np.ones((3, 1, 8)), np.ones((3, 1, 8)), variances)
    assert [amplitude.ends_at(rank) for rank in (1, 2, 3)] == [False, True, False]


def test_the_slopes_of_a_parabola_are_exact():
    t = np.linspace(0, 1, 9)
    assert_allclose(slopes((t + 3 * t**2)[None, None]), (1 + 6 * t)[None, None])
