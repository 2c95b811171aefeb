"""Subjects at their own times, as the lists ``Ly`` and ``Lt`` that fdapace takes."""

from itertools import pairwise
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray
from fdabridge.data import FunctionalData, Names
from fdabridge.data.irregular import IrregularData
from fdabridge.data.labels import as_labels
from fdabridge.r.mapping.dispatch import from_tree, reads, reads_list, writes
from fdabridge.r.mapping.fields import Fields, as_floats, elements
from fdabridge.r.mapping.format1 import untied_clock
from fdabridge.r.mapping.naming import note_labels, note_names, noted_labels, with_noted_names
from fdabridge.r.mapping.notes import axis_note, note, noted, tied_clock
from fdabridge.r.storage.classes import unobserved
from fdabridge.r.tree import NUMBERS, Value, Vector, character, label_texts, named_list, numeric

IRREGULAR = "fdabridge.irregular"


def by_subject(data: IrregularData, flat: FloatArray) -> Vector:
    """Cut the times or the values into a list with a vector for each subject."""
    pieces = [Vector("double", flat[start:end]) for start, end in pairwise(data.offsets.tolist())]
    return Vector("list", pieces, {"names": character(label_texts(data.labels) or ())})


@writes(IrregularData)
def write_irregular(data: IrregularData) -> Vector:
    """Turn irregular data into ``Ly``, ``Lt`` and ``rangeval``."""
    fields: dict[str, Value] = {
        "Ly": by_subject(data, data.values),
        "Lt": by_subject(data, data.points),
        "rangeval": numeric(data.domain),
    }
    result = note_labels(named_list(fields, [IRREGULAR, "list"]), data.labels)
    noted(result, axis=axis_note(data.clock, data.points) if data.clock else None)
    return note_names(result, data.names, lambda _: Names())


def read_subjects(values: Value, times: Value, labels: Any = None, ends: Any = ()) -> IrregularData:
    """Read two lists with a vector for each subject. If both have names, they pair by name.

    ``ends`` is the domain, unless some times lie outside it.
    """
    names, own_names = (Fields(one, "list of subjects").value.names for one in (values, times))
    whens = elements(times)
    if names and own_names and names != own_names:
        places = {name: place for place, name in enumerate(own_names)}
        if places.keys() != set(names) or not len(places) == len(names) == len(own_names):
            raise ValueError(
                "The lists of values and of times must name the same subjects, each once, but do "
                "not. To pair them by position, unname one of them in R."
            )
        whens = [whens[places[name]] for name in names]
    labels = (names or own_names) if labels is None else labels
    seen = _numbers(elements(values))
    if labels is not None and len(ends) == 2 and not any(map(len, seen)):
        return unobserved(as_labels(labels, len(seen)), ends)
    data = IrregularData.from_lists(seen, _numbers(whens), labels)
    if len(ends) == 2 and ends[0] <= data.domain[0] <= data.domain[1] <= ends[1] > ends[0]:
        data = data.replace(domain=ends)
    return data.with_clock(tied_clock(None, (), whens))


def _numbers(subjects: list[Value]) -> list[FloatArray]:
    for own in subjects:
        numbers = isinstance(own, Vector) and own.kind in NUMBERS and "factor" not in own.classes
        if not (numbers or own is None):
            raise ValueError(f"Each subject's values and times must be numbers, not {own!r}.")
    return [as_floats(own).ravel() if isinstance(own, Vector) else np.empty(0) for own in subjects]


@reads(IRREGULAR)
def read_irregular(value: Value) -> IrregularData:
    """Read what `write_irregular` writes."""
    fields = Fields(value, IRREGULAR)
    ends = fields.vector("rangeval")
    data = read_subjects(fields["Ly"], fields["Lt"], ends=ends)
    labels = noted_labels(fields.value, data.labels.tolist())
    data = data.replace(labels=labels, names=with_noted_names(Names(), fields.value))
    clock = tied_clock(note(fields.value, "axis"), data.points)
    # 0.1.0 wrote a range that held the times. If it no longer does, they were rescaled.
    if clock is None and np.array_equal(data.domain, ends):
        clock = untied_clock(fields.value, data.points)
    return data.with_clock(data.clock or clock)


@reads_list("Ly", "Lt")
def read_pace_inputs(value: Vector) -> FunctionalData | IrregularData:
    """Read what fdapace's ``MakeFPCAInputs`` gives. A list that holds more stays a list."""
    lists = all(elements(value.get(name)) for name in ("Ly", "Lt"))
    if not lists or set(value.names or ()) - {"Ly", "Lt", "Lid"}:
        return NotImplemented
    ids = from_tree(value.get("Lid"))
    if ids is not None:
        ids = list(ids.values()) if isinstance(ids, dict) else ids
        ids = np.ravel(np.array(ids, dtype=object)).tolist()
    return read_subjects(value.get("Ly"), value.get("Lt"), ids)
