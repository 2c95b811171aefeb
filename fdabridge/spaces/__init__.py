"""Spaces of functions: each knows its size, its values, its Gram matrix and its penalties."""

from fdabridge.spaces.base import Space
from fdabridge.spaces.basis import Basis
from fdabridge.spaces.direct_sum import DirectSum
from fdabridge.spaces.elementary import Constant, Exponential, Monomial, Power
from fdabridge.spaces.fourier import Fourier
from fdabridge.spaces.grid import Grid
from fdabridge.spaces.interval import IntervalSpace
from fdabridge.spaces.operators import DifferentialOperator
from fdabridge.spaces.penalties import PenaltyLike
from fdabridge.spaces.product import ProductGrid
from fdabridge.spaces.splines import BSpline, Polygonal

__all__ = [
    "BSpline",
    "Basis",
    "Constant",
    "DifferentialOperator",
    "DirectSum",
    "Exponential",
    "Fourier",
    "Grid",
    "IntervalSpace",
    "Monomial",
    "PenaltyLike",
    "Polygonal",
    "Power",
    "ProductGrid",
    "Space",
]
