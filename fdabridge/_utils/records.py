"""Immutable objects, and records: the plain data that results and fits are made of."""

import dataclasses
from abc import ABC
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from pickle import UnpicklingError
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, TypeVar, dataclass_transform

import numpy as np

Key = TypeVar("Key")
Item = TypeVar("Item")

_CHANGEABLE = (np.ndarray, list, tuple, dict)
#: Every record class that has been imported, by the name under which it is stored.
RECORDS: dict[str, type["Record"]] = {}


def _refuse(self: Any, name: str, value: object = None) -> NoReturn:
    raise AttributeError(
        f"This {type(self).__name__} is immutable, so {name} cannot be changed: {self._to_change}."
    )


def _restore(self: object, state: dict[str, Any]) -> None:
    """Copying and unpickling make arrays writable again, so lock them."""
    own = vars(self)
    own.update(state)
    for name, value in state.items():
        if isinstance(value, _CHANGEABLE):
            own[name] = read_only(value)


def _restore_sealed(self: object, state: dict[str, Any]) -> None:
    if "_sealed" not in state:
        raise UnpicklingError(
            "fdabridge 0.1.0 made this pickle. Read an estimator with fdabridge.read_model(path); "
            "load anything else with 0.1.0, and store it with write_rds."
        )
    _restore(self, state)


def _sealing(init: Callable[..., None]) -> Callable[..., None]:
    @wraps(init)
    def init_and_seal(self: object, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        # A base class's __init__ returns before the subclass's has finished.
        if type(self).__init__ is init_and_seal:
            vars(self)["_sealed"] = True

    return init_and_seal


class Immutable(ABC):  # noqa: B024
    """An object whose attributes only its ``__init__`` can set."""

    #: The remedy that an assignment is answered with.
    _to_change: ClassVar[str] = "make a new one"

    if not TYPE_CHECKING:
        # A type checker that saw __setattr__ would accept any attribute.
        __delattr__ = _refuse
        __setstate__ = _restore_sealed

        def __init_subclass__(cls):
            if "__init__" in vars(cls):
                cls.__init__ = _sealing(cls.__init__)

        def __setattr__(self, name, value):
            state = self.__dict__
            if "_sealed" in state:
                _refuse(self, name)
            state[name] = value


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(dataclasses.field,))
class Record:
    """Named fields of plain data. A subclass is a frozen dataclass whose arrays are read-only.

    A field holds None, a number, a string, an array, a sparse matrix, a space, an operator,
    curves, another record, or a tuple or mapping of these, and never a function. That is what lets
    ``write_rds`` store any record, so the names of the class and its fields are part of the file
    format. A record takes over the arrays that it is given, without copying them.
    """

    _to_change: ClassVar[str] = "use .replace(name=value), which returns a changed copy"
    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        for name in ("__setattr__", "__delattr__"):
            setattr(cls, name, _refuse)
        if RECORDS.setdefault(cls.__name__, cls).__module__ != cls.__module__:
            raise TypeError(f"Another record is already called {cls.__name__}.")

    def __post_init__(self) -> None:
        _restore(self, vars(self))

    __setstate__ = _restore

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed.

        Parameters
        ----------
        **changes
            The new value of each field that changes. Writable arrays are copied.

        Returns
        -------
        Record
            Another object of this class.
        """
        owned = {
            name: value.copy() if isinstance(value, np.ndarray) and value.flags.writeable else value
            for name, value in changes.items()
        }
        return dataclasses.replace(self, **owned)

    def __repr__(self) -> str:
        names = ", ".join(field.name for field in dataclasses.fields(self))
        return f"{type(self).__name__}({names})"


class FrozenMapping(Mapping[Key, Item]):
    """A read-only dict that, unlike ``MappingProxyType``, can be pickled."""

    def __init__(self, items: Mapping[Key, Item]) -> None:
        self._items = {key: read_only(item) for key, item in items.items()}

    def __getitem__(self, key: Key) -> Item:
        return self._items[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


def read_only(value: Any) -> Any:
    """Return a value through which nothing can be written: arrays as views, lists as tuples."""
    if isinstance(value, np.ndarray):
        if value.flags.writeable:
            value = value.view()
            value.setflags(write=False)
        return value
    if type(value) in (list, tuple):
        return tuple(map(read_only, value))
    return FrozenMapping(value) if type(value) is dict else value
