"""The file of a fit: its estimator, and the steps that prepared its curves."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import fdabridge as fb
from fdabridge.cli.paths import Entry, find, holdings, walk
from fdabridge.r.files import read_tree
from fdabridge.r.mapping import from_tree, to_tree
from fdabridge.r.mapping.state import State, with_state
from fdabridge.r.storage.classes import build_pipeline
from fdabridge.r.tree import Vector, character, describe

#: The element, beside R's own, that names the smoothing and the registration.
STEPS = "preparation"
PIPELINE = "fdabridge.Pipeline"


class StoredFit(NamedTuple):
    """An estimator, or a fit that R made or edited, and the fitted steps that come before it."""

    model: Any
    steps: Sequence[Any] = ()

    def r_tree(self) -> Vector:
        """Return the model as R sees it. If there are steps, its estimator is a pipeline."""
        tree = to_tree(self.model)
        assert isinstance(tree, Vector)
        state = State.of(tree)
        if not (self.steps and state):
            return tree
        steps = character([type(step).__name__ for step in self.steps])
        names = character([*(tree.names or ()), STEPS])
        view = Vector("list", [*tree.values, steps], tree.attributes | {"names": names})
        pipeline = build_pipeline((type(s).__name__.lower(), s) for s in (*self.steps, self.model))
        return with_state(view, state.result(), pipeline)


def is_fit(entry: Entry) -> bool:
    """Tell whether an R object is an FPCA of one level or two."""
    with suppress(ValueError):
        obj = from_tree(entry.value) if entry.is_object else None
        return isinstance(obj, fb.Decomposition) or hasattr(obj, "between")
    return False


def read_fit(options: Namespace) -> StoredFit:
    """Return the only fit in a file, or the one that was named."""
    if options.fit.suffix.lower() in (".pkl", ".pickle", ".joblib"):
        return _split(fb.read_model(options.fit), options)
    root = Entry("", read_tree(options.fit)[0])
    entry = find(root, options.fit_name, options.fit.stem) if options.fit_name else root
    found = [entry] if is_fit(entry) else list(filter(is_fit, walk(entry)))
    if len(found) > 1:
        raise ValueError(f"Choose a fit with --fit-name. {holdings(found, root)}")
    if not found:
        # A damaged fit explains itself.
        from_tree(entry.value)
        raise ValueError(
            f"This needs a fitted FPCA, but {options.fit} holds an R {describe(entry.value)}. Give "
            "the fit first, such as the fpca.rds that fdabridge fpca writes, and then the curves."
        )
    [fit], holder = found, found[0].parent
    # A fit that was edited in R has lost its steps, and must not score without them.
    prepared = STEPS in (getattr(fit.value, "names", None) or ())
    model = _estimator(fit) or (None if prepared else from_tree(fit.value))
    # A fit at the end of a pipeline is nothing without the steps before it.
    while holder:
        if PIPELINE in getattr(holder.value, "classes", ()):
            model = _estimator(holder)
        holder = holder.parent
    if model is None or hasattr(model, "between"):
        raise ValueError(
            f"{options.fit} was changed in R or holds no estimator, so it cannot be applied."
        )
    return _split(model, options)


def _split(model: Any, options: Namespace) -> StoredFit:
    """Return the FPCA of a model that may be a pipeline, and the steps before it."""
    steps = _flattened(model)
    for at, step in enumerate(steps):
        if any(hasattr(step, name) for name in ("components", "decomposition_", "between_")):
            return StoredFit(step, steps[:at])
    raise ValueError(f"This needs a fitted FPCA, but {options.fit} holds {model!r}.")


def _flattened(model: Any) -> list[Any]:
    if hasattr(model, "named_steps"):
        return [one for _, step in model.steps for one in _flattened(step)]
    return [] if model is None or isinstance(model, str) else [model]


def _estimator(entry: Entry) -> Any:
    state = State.of(entry.value)
    return state.estimator() if state and state.has_estimator and not state.edited else None
