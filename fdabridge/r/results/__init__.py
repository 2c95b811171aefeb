"""What R's functions return. Each class is the same whether R or ``compat`` computed it."""

from fdabridge.r.results.base import RESULTS, RResult
from fdabridge.r.results.depth import Depth

__all__ = ["RESULTS", "Depth", "RResult"]
