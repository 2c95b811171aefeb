"""Which columns of a long table hold the ids, the points and the values."""

from typing import NamedTuple

import numpy as np

from fdabridge.interop.advice import Choice
from fdabridge.interop.sides import is_cycle_of
from fdabridge.interop.table import Column, Reading, Table, joint_codes
from fdabridge.interop.words import CURVE, POINT, SURFACE_AXES, VARIABLE, is_unnamed, names_axis

# Pairs of columns are searched only in tables up to this wide; wider ones need id= and time=.
_MOST_COLUMNS = 60


class Pair(NamedTuple):
    """Columns that could be the ids and the points, and the others that vary within subjects."""

    id: list[Column]
    time: list[Column]
    varying: list[Column]
    #: Whether nearly all subjects have each point once, and whether the points rise within each.
    shared: bool
    rising: bool

    @property
    def confirmations(self) -> int:
        """How many of the two names suit their part, less those that suit the other."""
        ids, time = self.id[0].side, self.time[0].side
        return ids.vetoed + (names_axis(time.name) or time.temporal) - ids.named - time.vetoed


def _stated(table: Table) -> tuple[Reading, list[Column]]:
    """Return the roles that the options or our own headers give, and the other columns."""
    given = [table.find(names) for names in table.options[1:5]]
    named = [column for role in given for column in role]
    if len(set(named)) < len(named) or len(given[1]) > 2 or len(given[3]) > 1:
        raise ValueError(
            "id=, time=, value= and variable= must name different columns: time= one or two, and "
            "variable= one."
        )
    free = [one for one in table.columns if one not in named and not one.is_row_number]
    # The names of rows that are all different say nothing about observations.
    free = [c for c in free if not (is_unnamed(c.name) and c.is_unique and not c.side.temporal)]
    marked = any(column.role for column in free)

    def own(role: str, *words: str) -> list[Column]:
        return [one for one in free if (one.role == role if marked else one.key in (role, *words))]

    identity, time = given[0] or own(CURVE), given[1] or own(POINT, *SURFACE_AXES)
    # melt calls the old header "variable" even if it held the points.
    variable = given[3] or [one for one in own(VARIABLE) if time or not one.side.points]
    free = [column for column in free if column not in (*identity, *time, *variable)]
    return Reading("long", identity, time, given[2], variable), free


def _pairs(stated: Reading, free: list[Column]) -> list[Pair]:
    """Return the ids and points that the cells allow, whatever they are called."""
    searched = free if len(free) <= _MOST_COLUMNS else []
    # A covariate that differs for every subject divides the rows just as the ids do.
    groupings = {
        one.factors[0].tobytes(): [one]
        for one in sorted(searched, key=lambda c: (c.side.vetoed, not c.is_numeric, -c.position))
        if not one.is_unique and (one.side.whole or not one.is_numeric)
    }
    pairs = []
    for identity in [stated.id] if stated.id else groupings.values():
        subjects = joint_codes(identity + stated.variable)
        order = np.argsort(subjects, kind="stable")
        within = np.diff(subjects[order]) == 0
        varying = [one for one in free if np.diff(one.factors[0][order])[within].any()]
        times = [[one] for one in searched if one in varying and one.side.points]
        for time in [stated.time] if stated.time else times:
            codes, rest = joint_codes(time), [one for one in varying if one not in time]
            count, cells = codes.max() + 1, time[0].cells.to_numpy()
            shared = 0.75 * (subjects.max() + 1.0) * count < len(codes)
            shared = shared and np.bincount(subjects * count + codes).max() == 1
            rising = cells.dtype.kind in "iuf" and (np.diff(cells[order])[within] > 0).all()
            if stated.value or any(one.is_numeric for one in rest):
                pairs.append(Pair(identity, time, rest, bool(shared), bool(rising)))
    return pairs


def long_reading(table: Table) -> Reading | None:
    """Return the only reading with one observation a row, if there is just one.

    The subjects share their points. Failing that, the columns must be in the usual order of id,
    point and value, and their names must confirm it.
    """
    stated, free = _stated(table)
    floats = table.options.time is None and all(one.cells.dtype.kind == "f" for one in free)
    plain = stated.value or len(free) == 1 or (free and (floats or table.columns[0].role))
    if stated.id and stated.time and plain:
        return stated._replace(value=stated.value or free)

    def is_grid(pair: Pair) -> bool:
        ids, time = pair.id[0].side, pair.time[0].side
        # The levels of a factor, such as types T1 to T4, are points only if its name agrees.
        points = pair.time[0].is_numeric or time.temporal or time.name == VARIABLE
        points = stated.time or ((points or names_axis(time.name)) and not time.vetoed)
        cycle = is_cycle_of(ids, time) or (is_cycle_of(time, ids) and not ids.vetoed)
        labels = stated.id or not (names_axis(ids.name) or cycle)
        return bool(pair.shared and points and labels)

    def is_usual(pair: Pair) -> bool:
        places = [one.position for one in (*pair.id, *pair.time, *pair.varying)]
        given = bool(stated.id and stated.time)
        return given or (places == sorted(places) and pair.confirmations == 2)

    pairs = _pairs(stated, free)
    pairs = list(filter(is_grid, pairs)) or [one for one in pairs if is_usual(one)]
    pairs = pairs if len(pairs) == 1 else list(filter(is_usual, pairs))
    if len(pairs) != 1:
        return None
    [pair] = pairs
    values = stated.value or pair.varying
    # Several variables need no option only as we write them: complete, with nothing else.
    written = (
        table.columns == [*pair.id, *pair.time, *values]
        and is_usual(pair)
        and len(table.frame) == len(pair.id[0].factors[1]) * len(pair.time[0].factors[1])
        and all(one.cells.dtype.kind == "f" and not names_axis(one.name) for one in values)
    )
    reading = Reading("long", pair.id, pair.time, values, stated.variable)
    return reading if stated.value or len(values) == 1 or written else None


def long_choices(table: Table) -> tuple[list[Choice], bool]:
    """Return the long readings to offer, which names put in order, and whether one is likely."""
    stated, free = _stated(table)

    def rank(pair: Pair) -> tuple[int, ...]:
        ids, points = pair.id[0].factors, len(pair.time[0].factors[1])
        tiny = points < 3 or not 2 < 2 * len(ids[1]) <= len(table.frame)
        in_runs = bool((np.diff(ids[0]) >= 0).all())
        # Chance gives neither a grid nor rising points in runs of rows.
        ordered = not tiny and (pair.shared or (pair.rising and in_runs))
        return -pair.confirmations - ordered, not pair.shared, not in_runs, -len(ids[1]), points

    pairs, choices = sorted(_pairs(stated, free), key=rank)[:2], []
    for pair in pairs:
        numeric = [one for one in pair.varying if one.is_numeric]
        numeric.sort(
            key=lambda one: (names_axis(one.name), one.side.whole and len(one.factors[1]) < 12)
        )
        for value in [stated.value] if stated.value else [[one] for one in numeric[:2]]:
            roles = {"id": pair.id, "time": pair.time, "value": value}
            names = {role: [one.key for one in columns] for role, columns in roles.items()}
            choices.append({role: keys if keys[1:] else keys[0] for role, keys in names.items()})
    return choices, any(rank(one)[0] < 0 or one.id[0].side.vetoed for one in pairs)
