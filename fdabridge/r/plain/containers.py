"""Python values that remember the R attributes which they have no place for."""

import copy
from types import MappingProxyType
from typing import Any, Self


class RList(list[Any]):
    """An R list without distinct names. Unlike a plain list of numbers, it goes back as a list.

    Parameters
    ----------
    iterable : iterable
        The elements.
    """

    r_attributes: Any = MappingProxyType({})

    def copy(self) -> Self:
        return copy.copy(self)


class RDict(dict[str, Any]):
    """A named R list. It goes back with its class and other attributes."""

    r_attributes: Any = MappingProxyType({})

    def copy(self) -> Self:
        return copy.copy(self)
