"""Any object as R sees it, so that ``x$basis$nbasis`` ports as ``fields(x).basis.nbasis``."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from fdabridge._utils.records import Immutable, read_only
from fdabridge.r.mapping import from_tree, r_view
from fdabridge.r.mapping.dispatch import writes
from fdabridge.r.mapping.fields import as_floats
from fdabridge.r.results.base import python_name
from fdabridge.r.tree import Value, Vector, describe

Wrapped = TypeVar("Wrapped")

# R holds these as doubles, and Python needs an int to index or count with.
_COUNTS = ("nbasis", "nderiv", "dropind", "lmed")


class RView(Immutable):
    """The fields of an R list, as attributes or by R's own names: what `fields` returns.

    Parameters
    ----------
    value : Vector
        A list with names.
    """

    _to_change = "it only shows the object, so make a new object from the changed values"

    def __init__(self, value: Vector) -> None:
        self._value = value
        self._names = {python_name(name): name for name in value.names or () if name}

    def keys(self) -> list[str]:
        """Return R's ``names``.

        Returns
        -------
        list of str
            The names of the fields, in order.
        """
        return list(self._names.values())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Any:
        found = _shown(self._value.get(self._names[python_name(name)]))
        if name in _COUNTS and found is not None:
            return read_only(found.astype(int)) if np.ndim(found) else int(found)
        return found

    def __getattr__(self, name: str) -> Any:
        names = vars(self).get("_names", {})
        if name not in names:
            raise AttributeError(f"R has no field {name!r} here, only {', '.join(names)}.")
        return self[names[name]]

    def __dir__(self) -> list[str]:
        return list(self._names)

    def __repr__(self) -> str:
        return f"<R {describe(self._value)} with {', '.join(self._names)}>"


@writes(RView)
def _write_view(view: RView) -> Vector:
    return view._value


def _shown(value: Value) -> Any:
    """Return lists as views, and numbers as arrays without their labels."""
    if not isinstance(value, Vector) or "data.frame" in value.classes:
        return from_tree(value)
    if value.kind == "list":
        return RView(value) if all(value.names or [""]) else tuple(map(_shown, value.values))
    if value.kind == "double" and not value.classes:
        return value.values.item() if value.shape == (1,) else as_floats(value)
    kept = {name: part for name, part in value.attributes.items() if not name.endswith("names")}
    return read_only(from_tree(Vector(value.kind, value.values, kept)))


def fields(obj: object) -> RView:
    """Show an object's fields as R has them, under R's names and in R's orientation.

    A field that is an R object is shown in the same way, and the functions of ``compat`` take it
    as they take that object.

    Parameters
    ----------
    obj : object
        Curves, a basis, a fit, or anything else that goes to R as a list with names.

    Returns
    -------
    RView
        Read-only fields: ``x$fitted.values`` is ``.fitted_values`` or ``["fitted.values"]``.

    Examples
    --------
    >>> import fdabridge as fb
    >>> from fdabridge.compat import fdata2fd, fields
    >>> heights = fb.datasets.load_growth().height
    >>> fields(heights).data.shape, fields(heights).argvals[:3]
    ((93, 31), array([1.  , 1.25, 1.5 ]))
    >>> curves = fdata2fd(heights)
    >>> fields(curves).coefs.shape, fields(curves).basis.nbasis
    ((10, 93), 10)
    """
    if isinstance(obj, RView):
        return obj
    value = r_view(obj)
    if not (isinstance(value, Vector) and value.kind == "list" and value.names):
        raise ValueError(f"In R this is {describe(value)}, which has no fields.")
    return RView(value)


def unwrapped(obj: Wrapped | RView) -> Wrapped | Any:
    """Return the object that a view shows, and anything else as it is."""
    return from_tree(obj._value) if isinstance(obj, RView) else obj
