"""What fda.usc's depth functions return."""

from typing import Any

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData
from fdabridge.r.results.base import RResult


class Depth(RResult):
    """R's ``depth``: how central each curve is.

    Attributes
    ----------
    median : FunctionalData
        The deepest curve.
    lmed : int
        Its number, from 1.
    mtrim : FunctionalData
        The trimmed mean, for each ``trim``.
    ltrim : ndarray, or one for each ``trim``
        The numbers of the curves in it.
    dep : ndarray of shape (n,)
        The depths.
    hq : float or None
        The bandwidth of a modal depth.
    fdataobj, fdataori : FunctionalData
        The curves, and those that they were ranked among.
    """

    r_class = ("depth",)

    median: FunctionalData
    lmed: int
    mtrim: FunctionalData
    ltrim: Any
    dep: FloatArray
    hq: float | None = None
    fdataobj: FunctionalData | None = None
    fdataori: FunctionalData | None = None
