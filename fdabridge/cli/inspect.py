"""``fdabridge inspect``: what is in an R file."""

from argparse import Namespace

from fdabridge.cli.sources import entries
from fdabridge.r.files import read_tree
from fdabridge.r.mapping import READERS, from_tree
from fdabridge.r.tree import Value, Vector, describe


def _about(value: Value) -> str:
    if isinstance(value, Vector) and "data.frame" in value.classes and value.values:
        columns = list(map(str, value.names or ()))
        shown = ", ".join(columns[:8]) + ", ..." * (len(columns) > 8)
        return f"data.frame: {getattr(value.values[0], 'shape', '?')[0]} rows of {shown}"
    if value is not None and set(value.classes) & READERS.keys():
        try:
            obj = from_tree(value)
        except ValueError as error:
            return f"{value.classes[0]}: cannot be converted. {error}"
        if not isinstance(obj, dict | list):
            return f"{value.classes[0]}: {obj!r}"
    return describe(value)


def run(options: Namespace) -> int:
    """Print a line for each object."""
    tree, workspace = read_tree(options.file)
    rows = [(path, _about(value)) for path, value in entries(tree, options.depth)]
    about = "a workspace" if workspace else _about(tree)
    width = min(32, max((len(path) for path, _ in rows), default=0))
    for line in [
        f"{options.file}: {about}",
        *(f"  {path:<{width}}  {text}" for path, text in rows),
    ]:
        # Names come from the file, and must not steer the terminal.
        print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))
    return 0
