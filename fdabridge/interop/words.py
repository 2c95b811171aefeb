"""What a name may confirm or veto, and the few names that are our own."""

import re
from typing import Any

#: What we call the columns of a table where the curves have no words of their own.
CURVE, POINT, VALUE, VARIABLE = "curve", "point", "value", "variable"
SURFACE_AXES = [f"{POINT} 1", f"{POINT} 2"]
#: A header may state its column's role, as in "Dose [point]".
MARK = re.compile(rf" \[({CURVE}|{POINT}|{VARIABLE})\]$")

_CALENDAR = re.compile(r"\b((date|day|week|month|year)s?|yr)\b")
_AXIS = re.compile(
    r"\b((time|timepoint|hour|minute|second|age|point|argval)s?|t|tt|timestamp|datetime|doy|wk|hr"
    r"|min|sec|ms|visit|wavelength|wavenumber|wl|nm|frequency|freq|hz|depth|distance|argument|arg"
    rf"|lt)\b|{_CALENDAR.pattern}"
)
_IDENTITY = re.compile(
    r"\b((id|subject|curve|sample|label|name|rep)s?|subj|patient|participant|person|individual"
    r"|station|site|unit|case|child|animal|replicate|replication|component|u?subjid|ptid|[pr]id)\b"
)
# What pandas, R's read.csv and readr call a column that has no header.
_PLACEHOLDER = re.compile(r"|Unnamed: \d+|X|\.\.\.\d+")


def _words(name: Any) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\d_]", " ", str(name)).lower()


def is_unnamed(name: Any) -> bool:
    """Tell whether a column has no name of its own."""
    return name is None or (isinstance(name, str) and bool(_PLACEHOLDER.fullmatch(name)))


def names_axis(name: Any) -> bool:
    """Tell whether a name, such as "Age (years)", suits a column of points."""
    return bool(_AXIS.search(_words(name)))


def names_calendar(name: Any) -> bool:
    """Tell whether a name is that of a stretch of time which may hold a whole curve."""
    return bool(_CALENDAR.search(_words(name)))


def names_curves(name: Any) -> bool:
    """Tell whether a name, such as "Subject ID", suits a column of labels."""
    return bool(_IDENTITY.search(_words(name))) and not names_axis(name)


def own_name(name: Any, default: str | None = None) -> str | None:
    """Return the name of a column as the name of an axis, unless it is our default."""
    return None if is_unnamed(name) or name == default else str(name)
