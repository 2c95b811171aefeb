"""Several variables: fda.usc's ``mfdata``, and a list of our own if some are not on a grid."""

import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from fdabridge._utils.hints import LabelArray
from fdabridge.data import FunctionalData, Names
from fdabridge.data.combined import CombinedData, Variable, combine
from fdabridge.data.hints import Sample
from fdabridge.data.irregular import IrregularData
from fdabridge.r.mapping.dispatch import from_tree, r_view, reads, writes
from fdabridge.r.mapping.fdata import read_fdata, write_fdata
from fdabridge.r.mapping.fields import Fields, elements, flag, text
from fdabridge.r.mapping.naming import numbered, variable_texts, with_noted_names
from fdabridge.r.mapping.notes import note, noted
from fdabridge.r.tree import Value, Vector, character

COMBINED = "fdabridge.combined"


def join(parts: Sequence[Variable], names: Sequence[str | None] | None) -> Any:
    """Combine R's variables, or decline if they are not of the same subjects.

    R pairs them by position. Labels decide only where they are the same ones in another order.
    """
    if not parts or len({len(part) for part in parts}) > 1:
        return NotImplemented
    labelled = [part.labels for part in parts if part.labels is not None]
    sets = [set(labels.tolist()) for labels in labelled]
    if len(sets) < len(parts) or any(len(own) < len(parts[0]) or own != sets[0] for own in sets):
        if any(_misaligned(*pair) for pair in combinations(labelled, 2)):
            warnings.warn(
                "These variables stay apart: by position they would pair different subjects. "
                "Choose the same subjects in each, and join them with combine.",
                stacklevel=2,
            )
            return NotImplemented
        parts = [part.replace(labels=labelled[0]) for part in parts] if labelled else parts
    return _combine(parts, names)


def _misaligned(first: LabelArray, second: LabelArray) -> bool:
    """Tell whether some subject that both variables name has another place in each."""
    shared = set(first.tolist()) & set(second.tolist()) - {None}
    return any(a != b and (a in shared or b in shared) for a, b in zip(first, second, strict=True))


def _combine(parts: Sequence[Variable], names: Sequence[str | None] | None) -> Sample:
    if not (names and all(names) and len(set(names)) == len(parts)):
        names = numbered("", len(parts))
    return combine(dict(zip(map(str, names), parts, strict=True)))


@reads("mfdata")
def read_mfdata(value: Value) -> Any:
    """Read variables that share a grid as one 3-D array, and others as combined data."""
    source = Fields(value, "mfdata").value
    parts = [read_fdata(part) for part in elements(value)]
    joined, variables = join(parts, source.names), source.names
    if joined is NotImplemented:
        return joined
    first = parts[0]
    if note(source, "combined") or any(part.space != first.space for part in parts):
        return joined.replace(names=with_noted_names(joined.names, source))
    if not variables or variables == numbered("values ", len(parts)):
        variables = None
    names = first.names._replace(value=None, variables=tuple(map(str, variables or ())) or None)
    return stacked(joined, with_noted_names(names, source))


def stacked(joined: FunctionalData, names: Names) -> FunctionalData:
    """Return combined variables that share a space as one (curves, size, variables) array."""
    space = joined.direct_sum
    coefs = np.stack(space.split(joined.coefs), axis=2)
    return FunctionalData(coefs, space.parts[0], joined.labels, names=names, copy=False)


def _listed(parts: list[Value], names: Sequence[str], r_class: str) -> Vector:
    return Vector("list", parts, {"names": character(names), "class": character([r_class, "list"])})


def write_mfdata(curves: FunctionalData) -> Vector:
    """Turn several variables on a grid into an ``mfdata``: a list with an ``fdata`` for each."""
    count, value = curves.n_variables, curves.names.value
    parts: list[Value] = [write_fdata(curves.variable(index)) for index in range(count)]
    result = _listed(parts, variable_texts(curves.names, count), "mfdata")
    return noted(result, value=text(value) if value else None)


@writes(CombinedData)
def write_combined(data: FunctionalData | CombinedData) -> Vector:
    """Turn combined data into a list of its variables, which is an ``mfdata`` if it can be."""
    names, variables = data.names, [data.variable(index) for index in range(data.n_variables)]
    if names.of_variables and isinstance(data, FunctionalData):
        variables = [v.replace(names=n) for v, n in zip(variables, names.of_variables, strict=True)]
    parts = [r_view(variable) for variable in variables]
    on_grids = all(part is not None and "fdata" in part.classes for part in parts)
    result = _listed(parts, names.variables or (), "mfdata" if on_grids else COMBINED)
    own = {key: text(name) for key in ("value", "title") if (name := getattr(names, key))}
    return noted(result, combined=flag(True), **own)


@reads(COMBINED)
def read_combined(value: Value) -> Sample:
    """Read what `write_combined` writes."""
    fields = Fields(value, COMBINED)
    parts = [from_tree(part) for part in elements(value)]
    if not all(isinstance(part, FunctionalData | IrregularData) for part in parts):
        raise fields.error("each of its elements must be curves")
    # Where a variable is irregular, a subject may lack it, so only labels can pair them.
    by_label = any(isinstance(part, IrregularData) for part in parts)
    joined = (_combine if by_label else join)(parts, fields.value.names)
    if isinstance(joined, FunctionalData):
        return joined.replace(names=with_noted_names(joined.names, fields.value))
    return joined
