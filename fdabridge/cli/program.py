"""Running a command: one line for an error, and an exit status that says what happened."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from fdabridge.cli.options import build_parser
from fdabridge.cli.wording import in_our_words, remedies

FAILED = 2


def _warn(message: Any, *_: Any) -> None:
    print(f"fdabridge: warning: {in_our_words(message)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if R disagrees, or 2 for an error."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    options = build_parser().parse_args(words)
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
        lines = remedies(error, words, options)
        lead = ("", " Run:", " Run one of:")[min(len(lines), 2)]
        print(f"fdabridge: error: {in_our_words(error)}{lead}", *lines, sep="\n  ", file=sys.stderr)
        return FAILED
    return status
