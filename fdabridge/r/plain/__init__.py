"""R's own types: vectors, matrices, factors, dates, data frames and lists."""

from fdabridge.r.plain.containers import RDict, RList
from fdabridge.r.plain.reading import read_plain
from fdabridge.r.plain.restoring import attributes, write_plain

__all__ = ["RDict", "RList", "attributes", "read_plain", "write_plain"]
