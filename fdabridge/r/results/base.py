"""The record that stands for a list which one of R's functions returns."""

import dataclasses
from collections.abc import Mapping
from keyword import iskeyword
from typing import Any, ClassVar

from fdabridge._utils.records import Record

#: Every kind of `RResult` that has been imported.
RESULTS: list[type["RResult"]] = []


def python_name(name: str) -> str:
    """Return what Python calls one of R's functions, arguments or fields."""
    return name.replace(".", "_") + "_" * iskeyword(name)


class RFields:
    """Look-up by R's own names: ``x$fitted.values`` is also ``x["fitted.values"]``."""

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self, python_name(name))
        except AttributeError:
            raise KeyError(name) from None

    # Otherwise Python would iterate by asking for the fields 0, 1, 2 and so on.
    __iter__ = None


class RResult(RFields, Record):
    """A list of R's, as typed fields with R's names, in R's order and orientation.

    ``compat`` and the readers make the same subclass, and it is written from its fields. Dots in
    names become underscores. A field that R may lack has a default.

    Attributes
    ----------
    others : mapping
        R's further fields, such as its ``call``, by R's names. They are written after the rest.
    """

    #: R's ``class`` attribute, whose first entry picks the subclass on reading.
    r_class: ClassVar[tuple[str, ...]] = ()
    #: For a list that R gives no class: the fields by which it is known.
    r_signature: ClassVar[tuple[str, ...]] = ()
    #: R's names that have a dot.
    r_dotted: ClassVar[tuple[str, ...]] = ()

    _: dataclasses.KW_ONLY
    others: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        RESULTS.append(cls)

    @classmethod
    def r_fields(cls) -> dict[str, dataclasses.Field[Any]]:
        """Return the declared fields by R's names.

        Returns
        -------
        dict
            Each field's declaration, in R's order.
        """
        dotted = {python_name(name): name for name in (*cls.r_dotted, "lambda")}
        own = (field for field in dataclasses.fields(cls) if field.name != "others")
        return {dotted.get(field.name, field.name): field for field in own}

    def __getitem__(self, name: str) -> Any:
        return self.others[name] if name in self.others else super().__getitem__(name)

    def __repr__(self) -> str:
        names = [field.name for field in self.r_fields().values()]
        return f"{type(self).__name__}({', '.join(names)})"
