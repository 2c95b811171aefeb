"""Errors that end in the calls which would read the table. Each call has been tried."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

Choice = dict[str, Any]
_MOST_QUESTIONS = 4
_MOST_CALLS = 4


class Remedy(NamedTuple):
    """Options that read a table, and a few words on the curves that they give."""

    options: Choice
    outcome: str


class UnclearTable(ValueError):
    """A table that could be read in more than one way, with the options that would choose."""

    def __init__(self, reason: str, *choices: Choice, remedies: Sequence[Remedy] = ()) -> None:
        super().__init__(reason)
        self.reason, self.choices = reason, choices
        self.remedies = list(remedies)

    def advise(self, spell: Callable[[Choice], str]) -> str:
        """Return the reason, and a line to run for each remedy."""
        lines = [f"\n  {spell(options)}  # {outcome}" for options, outcome in self.remedies]
        return self.reason + (" Run:", " Run one of:")[len(lines) > 1] + "".join(lines)


def with_advice(read: Callable[[Choice], Any], options: Choice, call: str) -> Any:
    """Return ``read(options)``, or raise with the options that work, as the rest of ``call``."""
    try:
        return read(options)
    except UnclearTable as unclear:
        error = unclear
    with warnings.catch_warnings(action="ignore"):
        tried = list(_try_each(read, options, error, _MOST_QUESTIONS))
    error.remedies = [one for one in tried if isinstance(one, Remedy)][:_MOST_CALLS]
    if not error.remedies:
        # No option helps, so the fault is in the cells.
        raise next((one for one in tried if isinstance(one, ValueError)), ValueError(error.reason))

    def spell(chosen: Choice) -> str:
        given = {name: value for name, value in chosen.items() if value is not None}
        given = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in given.items()}
        return call + "".join(f", {name}={value!r}" for name, value in given.items()) + ")"

    error.args = (error.advise(spell),)
    raise error from None


def _try_each(
    read: Callable[[Choice], Any], options: Choice, error: UnclearTable, depth: int
) -> Iterator[Remedy | ValueError]:
    if not error.choices:
        yield ValueError(error.reason)
    for choice in error.choices if depth else ():
        chosen = options | choice
        for name in {"ignore", "skip"} & choice.keys():
            chosen[name] = [*as_list(options.get(name)), *choice[name]]
        try:
            yield Remedy(chosen, describe_sample(read(chosen)))
        except UnclearTable as further:
            yield from _try_each(read, chosen, further, depth - 1)
        except ValueError as fault:
            yield fault


def describe_sample(data: Any) -> str:
    """Say how many curves there are and where they lie, which tells two readings apart."""
    if hasattr(data, "frame"):
        return f"{len(data.frame)} rows"
    if data.n_variables > 1:
        return f"{len(data)} subjects with {data.n_variables} variables"
    if hasattr(data, "space"):
        return f"{len(data)} curves on {data.space!r}"
    return repr(data).removeprefix("IrregularData(")[:-1]


def as_list(names: Any) -> list[Any]:
    """Return an option that names nothing, one thing or several as a list."""
    if names is None:
        return []
    return [names] if isinstance(names, str) or not hasattr(names, "__iter__") else list(names)


def listing(names: Sequence[Any], most: int = 6) -> str:
    """Quote the first few of some names, for a message."""
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
