"""Messages in the terms of the command line, with commands that can be pasted."""

import os
import re
import shlex
import subprocess
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from fdabridge.cli.options import TABLE_OPTIONS, TEXT_OPTIONS

_OPTIONS = "|".join((*TABLE_OPTIONS, *TEXT_OPTIONS, "groups", "visits"))
_PHRASES = {
    'need layout="long"': "need --to long",
    'need layout="rows" or layout="long"': "need --to rows or --to long",
    "or None for all": "or a share such as 0.999",
    "fdabridge.smooth": "--basis",
    "SparseFPCA": "--sparse",
    "n_components": "--components",
}


def printable(text: str) -> str:
    """Escape what would steer the terminal: names come from files."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def command(words: Sequence[Any], options: Namespace | None = None, **changes: Any) -> str:
    """Return a command, with the options that differ from those already among its words."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["fdabridge", *map(str, words), *_flags(changes, options)])


def _flags(changes: Mapping[str, Any], options: Namespace | None) -> list[str]:
    words = []
    for name, value in changes.items():
        flag, given = "--" + name.replace("_", "-"), getattr(options, name, None)
        if value is None or (name == "points" and given) or (name != "points" and value == given):
            continue
        if isinstance(value, bool):
            words.append(flag if value else f"--no-{name}")
            continue
        if isinstance(value, range):
            value = f"{value[0]}:{value[-1]}:{len(value)}"
        elif name == "points" and hasattr(value, "tolist"):
            value = ",".join(map(str, value.tolist()))
        known = list(given) if isinstance(given, list) else []
        known += [getattr(options, level, None) for level in ("groups", "visits") if name == "id"]
        for item in value if isinstance(value, list) else [value]:
            if str(item) not in known:
                words += [f"{flag}={item}"] if str(item).startswith("-") else [flag, str(item)]
    return words


def remedies(problem: Any, words: Sequence[Any], options: Namespace | None) -> list[str]:
    """Return a command for each way of reading an unclear table, with what it gives."""
    return [
        printable(f"{command(words, options, **chosen)}  # {outcome}")
        for chosen, outcome in getattr(problem, "remedies", ())
    ]


def in_our_words(problem: Any) -> str:
    """Return a message on one line, with Python's arguments spelled as options."""
    text = getattr(problem, "reason", None) if hasattr(problem, "remedies") else str(problem)
    if isinstance(problem, OSError) and problem.filename:
        text = f"{problem.filename}: {problem.strerror}"
    text = text or type(problem).__name__
    for python, option in _PHRASES.items():
        text = text.replace(python, option)
    text = re.sub(rf"\b({_OPTIONS})=(?=(\S?))", _as_option, text)
    return printable(" ".join(text.split()))


def _as_option(found: re.Match[str]) -> str:
    return f"--{found[1].replace('_', '-')}" + " " * (found[2] in ("'", '"'))
