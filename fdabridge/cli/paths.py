"""The objects in an R file, by R's own paths: ``gasoline$NIR``, ``a$b[[2]]``, ``x@argvals``."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fdabridge.r.mapping.dispatch import is_converted
from fdabridge.r.tree import NUMBERS, Opaque, Value, Vector, describe

# Lists are searched for curves down to this depth. A path may go deeper.
SEARCH_DEPTH = 4
_STEP = re.compile(r"""\[\[(\d+)\]\]|\[\[["'](.*?)["']\]\]|[$@]?`(.*?)`|[$@]?([^$@[]+)""")


class Entry(NamedTuple):
    """An R value, its path, and the entry that holds it."""

    path: str
    value: Value
    parent: "Entry | None" = None

    @property
    def is_frame(self) -> bool:
        """Whether it is a data frame."""
        return self.value is not None and "data.frame" in self.value.classes

    @property
    def is_object(self) -> bool:
        """Whether its class has a meaning here, so that it is taken whole."""
        classes = set(self.value.classes if self.value else ()) - {"list"}
        return bool(classes) and is_converted(self.value)

    @property
    def is_array(self) -> bool:
        """Whether it is a numeric matrix, or one for each of several variables."""
        value = self.value
        if not (isinstance(value, Vector) and value.kind in NUMBERS and len(value.shape) in (2, 3)):
            return False
        return min(value.shape[:2]) > 1 and not is_converted(value)


def _parts(value: Value) -> list[tuple[str, str | None, Value]]:
    """Return the sign, the name and the value of each element of a list, or each slot."""
    if isinstance(value, Vector) and value.kind == "list":
        names = value.names or [None] * len(value.values)
        return [("$", name, item) for name, item in zip(names, value.values, strict=True)]
    if isinstance(value, Opaque) and value.kind == "S4":
        return [("@", name, item) for name, item in value.attributes.items() if name != "class"]
    return []


def children(entry: Entry) -> list[Entry]:
    """Return what a list or an S4 object holds."""
    found, seen = [], set()
    for position, (sign, name, item) in enumerate(_parts(entry.value), 1):
        plain = name and name not in seen and name.isprintable() and not re.search(r"[$@[`]", name)
        step = f"{sign if entry.path else ''}{name}" if plain else f"[[{position}]]"
        found.append(Entry(entry.path + step, item, entry))
        seen.add(name)
    return found


def walk(entry: Entry, depth: int = SEARCH_DEPTH) -> Iterator[Entry]:
    """Yield everything below an entry, except the insides of objects that have a meaning here."""
    for child in children(entry) if depth else ():
        yield child
        if not child.is_object:
            yield from walk(child, depth - 1)


def _follow(root: Entry, path: str) -> Entry | None:
    entry = root
    for number, *names in _STEP.findall(path):
        own = [name for _, name, _ in _parts(entry.value)]
        name = "".join(names)
        position = int(number) - 1 if number else own.index(name) if name in own else -1
        if not 0 <= position < len(own):
            return None
        entry = children(entry)[position]
    return entry if entry is not root else None


def find(root: Entry, path: str, stem: str = "") -> Entry:
    """Return the entry at a path. It may start with the file's name, or be the end of one path."""
    if entry := _follow(root, path) or _follow(root, path.removeprefix(f"{stem}$")):
        return entry
    matches = [entry for entry in walk(root) if entry.path.endswith(f"${path}")]
    if len(matches) == 1:
        return matches[0]
    problem = (
        f"More than one object is called {path!r}" if matches else f"There is no object {path!r}"
    )
    raise ValueError(f"{problem}. {holdings(matches or list(walk(root, 2)), root)}")


def holdings(entries: list[Entry], root: Entry) -> str:
    """List paths in a message."""
    shown = ", ".join(entry.path for entry in entries[:12]) + ", ..." * (len(entries) > 12)
    return f"The file holds: {shown or describe(root.value)}."
