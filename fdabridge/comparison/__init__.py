"""Our results beside R's. `crosscheck`, the demo and the validation suite all measure with this."""

from fdabridge.comparison.checking import Report, crosscheck

__all__ = ["Report", "crosscheck"]
