"""What the name of a column says about its job."""

import re
from collections.abc import Sequence
from typing import Any

_AXIS = set(
    """t tt time times timepoint timestamp date dates datetime day days doy week weeks wk month
    months year years yr hour hours hr minute minutes min second seconds sec ms age ages visit
    wavelength wavelengths wavenumber wl nm frequency freq hz depth distance point points argvals
    argument arg lt""".split()  # noqa: SIM905
)
_IDENTITY = set(
    """id ids subject subjects subj patient participant person individual curve curves sample
    samples label labels name names station site unit case child animal rep reps replicate
    replication component usubjid subjid ptid pid rid""".split()  # noqa: SIM905
)
# What pandas, R's read.csv and readr call a column that has no header.
_PLACEHOLDER = re.compile(r"|Unnamed: \d+|X|\.\.\.\d+")


def _words(name: Any) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return set(re.findall(r"[^\W\d_]+", spaced.lower()))


def is_unnamed(name: Any) -> bool:
    """Tell whether a column has no name of its own."""
    return name is None or (isinstance(name, str) and bool(_PLACEHOLDER.fullmatch(name)))


def names_curves(name: Any) -> bool:
    """Tell whether a name, such as "Subject ID", is that of a column of labels."""
    words = _words(name)
    return bool(words & _IDENTITY) and not words & _AXIS


def names_axis(name: Any) -> bool:
    """Tell whether a name, such as "Age (years)", is that of a column of points."""
    return bool(_words(name) & _AXIS)


def names_period(name: Any) -> bool:
    """Tell whether a name is that of a stretch of the calendar, which may hold a whole curve."""
    return bool(_words(name) & {"year", "yr", "month", "week", "date", "day"})


def own_name(name: Any) -> str | None:
    """Return the name of a column as the name of an axis."""
    return None if is_unnamed(name) else str(name)


def listing(names: Sequence[Any], most: int = 6) -> str:
    """Quote the first few of some names, for a message."""
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
