"""The summary of a regression, as text and as HTML."""

from collections.abc import Mapping
from html import escape
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd


class Summary(NamedTuple):
    """What a regression found. It prints as R's ``summary`` does, and as tables in a notebook."""

    title: str
    #: The number of subjects, R² and the like.
    statistics: Mapping[str, float]
    #: One row for each coefficient function.
    functions: "pd.DataFrame"
    #: One row for each scalar coefficient, if there are any.
    coefficients: "pd.DataFrame | None" = None

    def _tables(self) -> list["pd.DataFrame"]:
        return [table for table in (self.coefficients, self.functions) if table is not None]

    def _footer(self) -> str:
        return ", ".join(
            f"{name} = {value if isinstance(value, int) else _brief(value)}"
            for name, value in self.statistics.items()
        )

    def __repr__(self) -> str:
        tables = [table.to_string(float_format=_brief) for table in self._tables()]
        return "\n\n".join([self.title, *tables, self._footer()])

    def _repr_html_(self) -> str:
        tables = "".join(table.to_html(float_format=_brief) for table in self._tables())
        return f"<div><b>{escape(self.title)}</b>{tables}<p>{escape(self._footer())}</p></div>"


def _brief(number: float) -> str:
    return f"{number:.4g}"
