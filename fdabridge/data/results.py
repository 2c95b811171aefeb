"""The result of smoothing or registration stands for its curves."""

from typing import Any

from fdabridge._utils.records import Record
from fdabridge.data.functional import FunctionalData


def held_curves(given: object) -> Any:
    """Return the curves that any object holds as ``data``, and anything else as it is."""
    held = getattr(given, "data", None)
    return held if isinstance(held, FunctionalData) else given


def unwrap_result(given: object) -> Any:
    """Do that only for our own results, since even asking an array of dates for ``data`` fails."""
    return held_curves(given) if isinstance(given, Record) else given
