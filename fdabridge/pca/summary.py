"""The table of a fit's components, as text and as HTML."""

from collections.abc import Mapping, Sequence
from html import escape

from fdabridge._utils.checks import FloatArray

#: Columns by heading: the eigenvalues first, then shares.
Columns = Mapping[str, FloatArray]


def _cells(names: Sequence[str], columns: Columns) -> list[list[str]]:
    return [["component", *columns]] + [
        [name, f"{value:.6g}", *(f"{share:.2%}" for share in shares)]
        for name, value, *shares in zip(names, *columns.values(), strict=True)
    ]


def as_text(names: Sequence[str], columns: Columns) -> str:
    """Return the table in aligned columns."""
    cells = _cells(names, columns)
    first, *widths = (max(map(len, column)) + 3 for column in zip(*cells, strict=True))
    return "\n".join(
        name.ljust(first - 3) + "".join(map(str.rjust, rest, widths)) for name, *rest in cells
    )


def as_html(names: Sequence[str], columns: Columns, caption: str) -> str:
    """Return the table for a notebook, with all text escaped."""
    head, *body = ([escape(cell) for cell in row] for row in _cells(names, columns))
    rows = [f"<tr><th>{name}</th><td>{'</td><td>'.join(rest)}</td></tr>" for name, *rest in body]
    return (
        f"<table><caption>{escape(caption)}</caption>"
        f"<thead><tr><th>{'</th><th>'.join(head)}</th></tr></thead>"
        f"<tbody>{''.join(rows)}</tbody></table>"
    )
