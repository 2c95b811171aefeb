"""Regression on and of curves, and canonical correlation."""

from fdabridge.regression.canonical import CanonicalCorrelation, cca
from fdabridge.regression.curve_response import CurveRegression, regress_curves
from fdabridge.regression.predictors import Predictors
from fdabridge.regression.scalar_response import ScalarRegression, regress_scalar

__all__ = [
    "CanonicalCorrelation",
    "CurveRegression",
    "Predictors",
    "ScalarRegression",
    "cca",
    "regress_curves",
    "regress_scalar",
]
