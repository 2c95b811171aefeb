"""R's serialisation format, as the R Internals manual specifies it. Nothing is ever evaluated."""

from fdabridge.r.serialize.format import Limits, RFileError
from fdabridge.r.serialize.reader import load
from fdabridge.r.serialize.writer import dump

__all__ = ["Limits", "RFileError", "dump", "load"]
