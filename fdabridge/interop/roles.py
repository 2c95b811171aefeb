"""Which columns of a long table hold the ids, the points and the values."""

from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from fdabridge._utils.checks import IntArray
from fdabridge.interop.advice import Choice
from fdabridge.interop.sides import is_cycle_of
from fdabridge.interop.table import Column, Reading, Table
from fdabridge.interop.words import (
    CURVE,
    POINT,
    SURFACE_AXES,
    VARIABLE,
    is_unnamed,
    names_axis,
    names_curves,
)

# Pairs of columns are searched only in tables up to this wide; wider ones need id= and time=.
_MOST_COLUMNS = 60


class Pattern(IntEnum):
    """How the cells of a column lie within subjects, from the most like points to the least."""

    SHARED = 0
    RISING = 1
    LOOSE = 2


class Pair(NamedTuple):
    """Columns that could be the ids and the points, and the others that vary within subjects."""

    pattern: Pattern
    id: list[Column]
    time: list[Column]
    varying: list[Column]


def joint_codes(columns: list[Column]) -> IntArray:
    """Number the distinct rows of some columns, in order of first appearance."""
    codes = columns[0].factors[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * len(column.factors[1]) + column.factors[0])[0]
    return codes


def _stated(table: Table) -> tuple[Reading, list[Column]]:
    """Return the roles that the options or our own headers give, and the other columns."""
    options = table.options
    given = [table.find(names) for names in options[1:5]]
    named = [column for role in given for column in role]
    if len(set(named)) < len(named) or len(given[1]) > 2 or len(given[3]) > 1:
        raise ValueError(
            "id=, time=, value= and variable= must name different columns: time= one or two, and "
            "variable= one."
        )
    free = [one for one in table.columns if one not in named and not one.is_row_number]
    # The names of rows that are all different say nothing about observations.
    free = [c for c in free if not (is_unnamed(c.name) and c.is_unique and not c.side.measured)]
    marked = any(column.role for column in free)

    def own(role: str, *words: str) -> list[Column]:
        return [one for one in free if (one.role == role if marked else one.key in (role, *words))]

    identity, time = given[0] or own(CURVE), given[1] or own(POINT, *SURFACE_AXES)
    # melt calls the old header "variable" even if it held the points.
    variable = given[3] or [one for one in own(VARIABLE) if time or not one.side.possible]
    free = [column for column in free if column not in (*identity, *time, *variable)]
    return Reading("long", identity, time, given[2], variable), free


def _pairs(stated: Reading, free: list[Column]) -> list[Pair]:
    """Return the ids and points that the cells allow, whatever they are called."""
    if len(free) > _MOST_COLUMNS and not (stated.id and stated.time):
        return []
    sides = {one: one.side for one in free if not (stated.id and stated.time)}
    # A covariate that differs for every subject divides the rows just as the ids do.
    groupings = {
        one.factors[0].tobytes(): [one]
        for one in sorted(
            sides, key=lambda c: (names_curves(c.name), not c.is_numeric, -c.position)
        )
        if not one.is_unique and (one.side.whole or one.side.temporal or not one.is_numeric)
    }
    times = [[one] for one, side in sides.items() if side.points and (side.named or not side.affix)]
    times += [[one] for one in sides if one.key == VARIABLE and [one] not in times]
    pairs = []
    for identity in [stated.id] if stated.id else groupings.values():
        subjects = joint_codes(identity + stated.variable)
        order = np.argsort(subjects, kind="stable")
        within = np.diff(subjects[order]) == 0
        others = [one for one in free if one not in identity]
        varying = [one for one in others if np.diff(one.factors[0][order])[within].any()]
        for time in [stated.time] if stated.time else [one for one in times if one[0] in varying]:
            pattern = _pattern(subjects, order, within, time)
            pairs.append(Pair(pattern, identity, time, [c for c in varying if c not in time]))
    return pairs


def _pattern(subjects: IntArray, order: IntArray, within: IntArray, time: list[Column]) -> Pattern:
    codes, rows = joint_codes(time), len(subjects)
    cells = (subjects.max() + 1.0) * (codes.max() + 1)
    if 0.75 * cells < rows <= cells and pd.Index(subjects * rows + codes).is_unique:
        return Pattern.SHARED
    points, distinct = time[0].side.points, time[0].factors[1]
    if points is None or len(time) > 1 or not within.any():
        return Pattern.LOOSE
    ranks = np.full(len(distinct), np.nan)
    ranks[distinct.notna()] = pd.factorize(pd.Index(points.values), sort=True)[0]
    steps = np.diff(ranks[codes[order]])[within]
    return Pattern.RISING if (steps > 0).mean() > 0.9 and not (steps < 0).any() else Pattern.LOOSE


def long_reading(table: Table) -> Reading | None:
    """Return the only reading with one observation a row, if there is just one."""
    stated, free = _stated(table)
    if stated.id and stated.time and (stated.value or len(free) == 1):
        return stated._replace(value=stated.value or free)
    floats = bool(free) and all(column.cells.dtype.kind == "f" for column in free)
    if stated.id and stated.time and table.options.time is None and (floats or stated.time[0].role):
        return stated._replace(value=free)
    pair = _only_pair(stated, free)
    if pair is None:
        return None
    values = stated.value or pair.varying
    if not stated.value and len(values) > 1:
        # Several variables need no option only as we write them: complete, with nothing else.
        full = len(table.frame) == len(pair.id[0].factors[1]) * len(pair.time[0].factors[1])
        plain = all(one.cells.dtype.kind == "f" and not names_axis(one.name) for one in values)
        if not (full and plain and table.columns == [*pair.id, *pair.time, *values]):
            return None
    return Reading("long", pair.id, pair.time, values, stated.variable)


def _only_pair(stated: Reading, free: list[Column]) -> Pair | None:
    pairs = [
        pair
        for pair in _pairs(stated, free)
        if stated.value or (pair.varying and all(one.is_numeric for one in pair.varying))
    ]
    if stated.id and stated.time:
        return pairs[0] if pairs else None

    def is_customary(pair: Pair) -> bool:
        """Tell whether the ids come first and the points next, before any values."""
        places = [one.position for one in (*pair.id, *pair.time, *pair.varying)]
        return places == sorted(places)

    def is_vetoed(pair: Pair) -> bool:
        identity, time = pair.id[0], pair.time[0]
        rival = not names_axis(time.name) and any(names_axis(one.name) for one in pair.varying)
        other_id = names_axis(identity.name) or any(names_curves(c.name) for c in pair.varying)
        other_id |= pair.pattern == Pattern.SHARED and is_cycle_of(identity.side, time.side)
        # The levels of a factor, such as workers 1 to 6, are points only if something says so.
        side = time.side
        factor = not (time.is_numeric or side.named or side.temporal or time.key == VARIABLE)
        other_time = side.vetoed or factor or (rival and (pair.pattern or not is_customary(pair)))
        return bool((other_id and not stated.id) or (other_time and not stated.time))

    for pattern in Pattern:
        rivals = [pair for pair in pairs if pair.pattern <= pattern]
        allowed = [pair for pair in rivals if not is_vetoed(pair)]
        if len(allowed) == 1:
            identity, time = allowed[0].id[0], allowed[0].time[0]
            labels = (
                stated.id or identity.side.vetoed or not identity.side.points or identity.side.affix
            )
            # Numbers that repeat by chance are not ids, and any column may be out of order.
            clear = (labels and (stated.time or time.side.temporal)) or pattern < Pattern.LOOSE
            if clear and (len(rivals) == 1 or (labels and pattern == Pattern.SHARED)):
                return allowed[0]
        confirmed = [
            pair
            for pair in allowed
            if names_axis(pair.time[0].name)
            and (is_customary(pair) or pair.id[0].position == pair.time[0].position + 1)
            and (pair.pattern < Pattern.LOOSE or stated.id or names_curves(pair.id[0].name))
        ]
        if len(confirmed) == 1:
            return confirmed[0]
        if allowed:
            return None
    return None


def long_choices(table: Table, likely: bool = False) -> list[Choice]:
    """Return the long readings to offer. Names only put them in order."""
    stated, free = _stated(table)

    def rank(pair: Pair) -> tuple[int, ...]:
        named = names_curves(pair.id[0].name) + names_axis(pair.time[0].name)
        points, subjects = len(pair.time[0].factors[1]), len(pair.id[0].factors[1])
        vetoed = names_curves(pair.time[0].name) + names_axis(pair.id[0].name)
        tiny = points < 3 or not 2 < 2 * subjects <= len(table.frame)
        scattered = pair.pattern == Pattern.SHARED and np.any(np.diff(pair.id[0].factors[0]) < 0)
        loose = pair.pattern == Pattern.LOOSE
        return vetoed - named + loose, pair.pattern, tiny, bool(scattered), -subjects, points

    pairs = [
        pair
        for pair in _pairs(stated, free)
        if stated.value or any(one.is_numeric for one in pair.varying)
    ]
    if likely:
        return [
            {} for pair in pairs if rank(pair)[0] < 0 or pair.id[0].side.vetoed or _is_grouped(pair)
        ]
    choices: list[Choice] = []
    for pair in sorted(pairs, key=rank)[:2]:
        numeric = [one for one in pair.varying if one.is_numeric]
        time, values = pair.time, stated.value or numeric
        if not stated.time and len(numeric) > 1 and _fills_a_surface(pair, numeric[0]):
            time, values = [*time, numeric[0]], stated.value or numeric[1:]
        roles = {"id": _option(pair.id), "time": _option(time)}
        measures = list(takewhile(lambda one: len(one.factors[1]) > 3, values))
        sets = [values] if stated.value else [[one] for one in values[:2]]
        sets[1:1] = [measures] * (len(measures) > 1 and not stated.value)
        choices += [roles | {"value": _option(chosen)} for chosen in sets[: 1 if choices else 3]]
    return choices


def _is_grouped(pair: Pair) -> bool:
    """Tell whether the rows come subject by subject or on a grid, as chance would not have it."""
    codes, ids = pair.id[0].factors
    runs = pair.pattern == Pattern.RISING and (np.diff(codes) >= 0).all()
    many = len(codes) >= 2 * len(ids) > 2 and not pair.time[0].is_unique
    return bool(many and (runs or pair.pattern == Pattern.SHARED))


def _fills_a_surface(pair: Pair, second: Column) -> bool:
    columns = [*pair.id, *pair.time, second]
    return np.prod([len(one.factors[1]) for one in columns], dtype=float) == len(second.cells)


def _option(columns: list[Column]) -> str | list[str]:
    return columns[0].key if len(columns) == 1 else [column.key for column in columns]
