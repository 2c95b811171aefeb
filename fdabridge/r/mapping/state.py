"""The note that holds a result or an estimator whole, tied by digests to the fields that R sees.

It is an environment, which R prints as one line, where a list would bury the fit under hundreds.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from fdabridge._utils.hints import Estimator
from fdabridge.r.mapping.fields import element, string
from fdabridge.r.mapping.notes import note, noted
from fdabridge.r.serialize.environments import environment, variables_of
from fdabridge.r.storage import Decoder, Encoder, digest
from fdabridge.r.tree import Value, Vector, character, named_list


def with_state(view: Vector, result: Any, estimator: Estimator | None = None) -> Vector:
    """Return R's view of a result with a note that holds all of it, and its estimator if any."""
    encode = Encoder(view)
    pairs = zip(view.names or (), view.values, strict=True)
    state: dict[str, Value] = {
        "digests": named_list({name: character([digest(value)]) for name, value in pairs}),
        "result": encode(result),
        "estimator": encode(estimator),
        "parts": encode.parts,
    }
    return noted(Vector("list", view.values, {**view.attributes}), state=environment(state))


class State:
    """What `with_state` stored with an object.

    Attributes
    ----------
    edited : list of str
        The fields that R has changed or removed since.
    """

    def __init__(self, view: Vector, state: Vector) -> None:
        digests = state.get("digests")
        names = (digests.names or []) if isinstance(digests, Vector) else []
        self.edited = [n for n in names if digest(view.get(n)) != string(element(digests, n))]
        intact = named_list({name: view.get(name) for name in names if name not in self.edited})
        self._state, self._decode = state, Decoder(state.get("parts"), intact)

    @classmethod
    def of(cls, value: Value) -> "State | None":
        """Return the state that an R value has, if any."""
        if not (isinstance(value, Vector) and value.kind == "list"):
            return None
        state = variables_of(note(value, "state"))
        return cls(value, named_list(state)) if state else None

    def result(self) -> Any:
        """Return the stored result, or the estimator if it has no result of its own."""
        return self._decode(self._state.get("result") or self._state.get("estimator"))

    def fields(self, names: Collection[str]) -> dict[str, Any]:
        """Return some fields of the stored result."""
        return self._decode(self._state.get("result"), only=names)

    @property
    def has_estimator(self) -> bool:
        """Whether more than a result was stored."""
        return self._state.get("estimator") is not None

    def estimator(self) -> Any:
        """Return the stored estimator."""
        return self._decode(self._state.get("estimator"))


def estimators_in(tree: Value) -> Iterator[tuple[str, State]]:
    """Yield R's path to each stored estimator, however deep in lists, and its state."""
    pending = [("", tree)]
    while pending:
        path, value = pending.pop()
        if (state := State.of(value)) and state.has_estimator:
            yield path, state
        elif isinstance(value, Vector) and value.kind == "list":
            names = value.names or [None] * len(value.values)
            uses = Counter(names)
            for place, name in reversed(list(enumerate(names))):
                step = f"{'$' if path else ''}{name}"
                step = step if name and uses[name] == 1 else f"[[{place + 1}]]"
                pending.append((path + step, value.values[place]))
