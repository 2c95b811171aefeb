"""Penalised least squares, plain or under a constraint, and the choice of lambda."""

from fdabridge.smoothing.fit import smooth
from fdabridge.smoothing.result import SmoothResult
from fdabridge.smoothing.search import LambdaSearch

__all__ = ["LambdaSearch", "SmoothResult", "smooth"]
