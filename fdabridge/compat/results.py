"""Results whose fields have R's names."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fdabridge.r.mapping import to_tree
from fdabridge.r.objects import RBacked
from fdabridge.r.tree import Value, named_list


class Result(RBacked):
    """An R list: ``x$name`` is ``x.name`` or ``x["name"]``. It goes to R with its class.

    A field that is given as a ``partial`` is computed on first use.
    """

    def __init__(
        self, r_class: str, fields: dict[str, Any], write: Callable[[], Value] | None = None
    ) -> None:
        self._class, self._fields, self._write = r_class, fields, write

    def __getitem__(self, name: str) -> Any:
        if isinstance(self._fields[name], partial):
            self._fields[name] = self._fields[name]()
        return self._fields[name]

    def _names(self) -> dict[str, str]:
        fields = vars(self).get("_fields", ())
        return {n.replace(".", "_") + "_" * (n == "lambda"): n for n in fields}

    def __getattr__(self, name: str) -> Any:
        if name not in self._names():
            raise AttributeError(f"There is no field {name!r} among {list(self._names())}.")
        return self[self._names()[name]]

    def __dir__(self) -> list[str]:
        return list(self._names())

    def r_tree(self) -> Value:
        if self._write is not None:
            return self._write()
        return named_list({name: to_tree(self[name]) for name in self._fields}, [self._class])

    def __repr__(self) -> str:
        return f"<{self._class} with {', '.join(self._names())}>"


class FitResult(Result):
    """A result that plots, rotation and scoring also take, through its ``decomposition_``."""

    def __init__(self, fit: Any, r_class: str, fields: dict[str, Any], write: Any) -> None:
        super().__init__(r_class, fields, write)
        self.decomposition_ = fit
