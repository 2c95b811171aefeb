"""Running a command: one line for an error, and an exit status that says what happened."""

import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from fdabridge.cli.options import build_parser

FAILED = 2
_OPTIONS = "layout|id|time|value|points|ignore|date_format|sep|decimal|encoding"
_ADVICE = {
    "header=False": "--no-header",
    "the long layout": "--to long",
    "or None for all": "or a share such as 0.999",
    "header=True": "--header",
    "fdabridge.smooth": "--basis",
    "SparseFPCA": "--sparse",
    "n_components": "--components",
    'lam="gcv"': "--smooth gcv",
}


def _in_our_words(problem: Any) -> str:
    """Return a message on one line, with Python's arguments spelled as options."""
    text = str(problem) or type(problem).__name__
    if isinstance(problem, OSError) and problem.filename:
        text = f"{problem.filename}: {problem.strerror}"
    for python, option in _ADVICE.items():
        text = text.replace(python, option)
    text = re.sub(rf"\b({_OPTIONS})=(?=(\S?))", _as_option, text)
    return " ".join(text.split())


def _as_option(found: re.Match[str]) -> str:
    return f"--{found[1].replace('_', '-')}" + " " * (found[2] in ("'", '"'))


def _warn(message: Any, *_: Any) -> None:
    print(f"fdabridge: warning: {_in_our_words(message)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if R disagrees, or 2 for an error."""
    options = build_parser().parse_args(arguments)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _warn  # type: ignore[assignment]
            status = import_module(f"fdabridge.cli.{options.command}").run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python's last flush must not complain of it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, ImportError, LookupError, MemoryError) as error:
        print(f"fdabridge: error: {_in_our_words(error)}", file=sys.stderr)
        return FAILED
    return status
