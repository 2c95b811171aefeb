"""Progress bars: shown on a terminal or in a notebook once work is long, never in a pipe."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 1.0


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Wrap an iterable in a progress bar if someone is watching."""
    in_notebook = "ipykernel" in sys.modules
    if not (in_notebook or (sys.stderr is not None and sys.stderr.isatty())):
        return items
    # The text bar works in notebooks too, and needs no widgets there.
    from tqdm import tqdm

    return tqdm(items, desc=description, total=total, delay=QUIET_SECONDS, leave=False)
