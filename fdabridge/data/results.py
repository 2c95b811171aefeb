"""The result of smoothing or registration stands for its curves."""

from typing import Any

from fdabridge._utils.records import Record
from fdabridge.data.functional import FunctionalData


def unwrap_result(given: object) -> Any:
    """Return the curves that a result holds, and anything else as it is."""
    held = getattr(given, "data", None) if isinstance(given, Record) else None
    return held if isinstance(held, FunctionalData) else given
