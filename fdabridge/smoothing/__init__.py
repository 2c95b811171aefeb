"""Penalised least squares, with lambda chosen by generalised cross-validation."""

from fdabridge.smoothing.fit import SmoothResult, smooth
from fdabridge.smoothing.search import LambdaSearch

__all__ = ["LambdaSearch", "SmoothResult", "smooth"]
