import numpy as np
import pytest

import fdabridge as fb


@pytest.fixture(scope="session")
def weather():
    return fb.datasets.load_canadian_weather()


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def walks(random):
    """Draw Brownian paths on a grid, or as the coefficients of a basis."""

    def draw(count, space):
        size = getattr(space, "size", None) or len(space)
        return fb.FunctionalData(random.normal(size=(count, size)).cumsum(1) / size**0.5, space)

    return draw
