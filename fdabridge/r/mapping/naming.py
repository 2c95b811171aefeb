"""Curve labels and axis names, which R keeps as text and fills with placeholders."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fdabridge._utils.hints import LabelArray
from fdabridge.data import Names
from fdabridge.r.mapping.fields import Fields, element, elements, string, strings, text
from fdabridge.r.mapping.notes import note, noted, noted_text, python_note, read_python_note
from fdabridge.r.tree import Value, Vector, character, label_texts, named_list

# What R writes where the user gave no name.
_PLACEHOLDERS = {
    *("time", "args", "reps", "reps 1", "value", "values", "funs", "mean value"),
    *("t", "X(t)", "fdataobj", ""),
}
_SINGLE_NAMES = ("argument", "value", "sample", "title")


def numbered(stem: str, count: int) -> list[str]:
    """Return the labels that R makes up, such as ``reps 1``."""
    return [f"{stem}{index}" for index in range(1, count + 1)]


def _chosen(count: int, stems: tuple[str, ...], *candidates: list[Any] | None) -> list[Any] | None:
    """Return the first labels that are of the right length and that R did not make up."""
    for labels in candidates:
        if labels and len(labels) == count and all(isinstance(x, str | None) for x in labels):
            made_up = (labels[0] == f"{s}1" and labels == numbered(s, count) for s in stems)
            if not any(made_up):
                return labels
    return None


def _given(name: str | None) -> str | None:
    return None if name in _PLACEHOLDERS else name


def read_fdnames(
    fields: Fields, shape: tuple[int, ...], field: str = "fdnames"
) -> tuple[list[Any] | None, Names]:
    """Return the labels and names of curves of a shape, from R's three entries and the dimnames.

    An entry is the name of its axis, or else the labels along it, under that name as a heading.
    """
    listed = fields[field]
    entries = [*elements(listed), None, None, None][:3]
    headings = [*(listed.names or () if isinstance(listed, Vector) else ()), None, None, None]
    candidates = [strings(entries[1]), fields.dimnames("coefs", 1)]
    # The entry of a lone curve may as well be the name of the axis. And when R sorts the columns
    # of $coefs, their names move with them, while the entry stays as it was.
    if shape[0] == 1 or set(candidates[0] or ()) == set(candidates[1] or ()):
        candidates.reverse()
    labels = _chosen(shape[0], ("reps ", "rep"), *candidates)
    variables = None
    if len(shape) == 3:
        candidates = [fields.dimnames("coefs", 2), strings(entries[2])]
        variables = _chosen(shape[2], ("values ", "value"), *candidates)
    argument, sample, value = (
        (None if strings(entry) == along else _given(string(entry))) or _given(heading)
        for entry, heading, along in zip(
            entries, headings, (fields.dimnames("coefs", 0), labels, variables), strict=False
        )
    )
    names = Names(argument, value, sample, tuple(map(str, variables)) if variables else None)
    return labels, with_noted_names(names, fields.value)


def write_fdnames(labels: list[Any], names: Names, variables: int | None) -> Vector:
    """Build ``fdnames``. fda.usc needs a label for each curve, under the heading ``reps``."""
    entries: dict[str, Value] = {"args": text(names.argument or "time"), "reps": character(labels)}
    if variables is None:
        return named_list(entries | {"funs": text(names.value or "values")})
    heading = "funs" if not names.value or names.value in entries else str(names.value)
    return named_list(entries | {heading: character(variable_texts(names, variables))})


def variable_texts(names: Names, count: int) -> list[str]:
    """Return the names of the variables, or R's placeholders."""
    return list(map(str, names.variables)) if names.variables else numbered("values ", count)


def read_fdata_names(fields: Fields) -> Names:
    """Return the names of an ``fdata``."""
    title, argument, value = (
        _given(string(element(fields["names"], name))) for name in ("main", "xlab", "ylab")
    )
    return with_noted_names(Names(argument, value, title=title), fields.value)


def with_noted_names(names: Names, source: Vector) -> Names:
    """Fill in the names that an object's fields left open from its notes."""
    found: dict[str, Any] = {
        name: getattr(names, name) or noted_text(source, name) for name in _SINGLE_NAMES
    }
    return names._replace(**found)


def note_names(target: Vector, names: Names, read: Callable[[Fields], Names]) -> Vector:
    """Note the names that reading a new object's fields would not give back."""
    found = read(Fields(target, "object"))
    missing = [name for name in _SINGLE_NAMES if getattr(names, name) and not getattr(found, name)]
    return noted(target, **{name: text(getattr(names, name)) for name in missing})


def note_labels(target: Vector, labels: LabelArray | None) -> Vector:
    """Note labels that are not text, such as numbers or dates, since R holds only their text."""
    if labels is None or all(label is None or isinstance(label, str) for label in labels):
        return target
    return noted(target, labels=python_note(labels))


def noted_labels(source: Vector, texts: list[str | None] | None) -> Any:
    """Return the noted labels that R's texts stand for, in R's order, or else the texts."""
    labels = read_python_note(note(source, "labels"))
    if texts is None or not isinstance(labels, np.ndarray) or labels.ndim != 1:
        return texts
    written = label_texts(labels) or []
    if written == texts:
        return labels
    places = {text: place for place, text in enumerate(written)}
    return labels[[places[text] for text in texts]] if places.keys() >= set(texts) else texts
