"""Tables of any library, as pandas. Nothing is imported until a table is met."""

from typing import Any


def is_table(obj: object) -> bool:
    """Tell whether an object is a table of pandas, polars, Arrow or the like."""
    return hasattr(type(obj), "columns")


def as_pandas(obj: object) -> Any:
    """Return another library's table as a pandas DataFrame, and anything else as it is."""
    if not is_table(obj) or (hasattr(obj, "iloc") and not hasattr(obj, "compute")):
        return obj
    import narwhals

    table = narwhals.from_native(obj, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    return table.to_pandas() if hasattr(table, "to_pandas") else obj
