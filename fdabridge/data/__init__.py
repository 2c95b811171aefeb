"""Samples of functions: coefficients, a space and labels."""

from fdabridge.data.bivariate import Bivariate
from fdabridge.data.functional import FunctionalData, concatenate
from fdabridge.data.labels import Names

__all__ = ["Bivariate", "FunctionalData", "Names", "concatenate"]
