"""The ``fdabridge`` command."""

from fdabridge.cli.program import main

__all__ = ["main"]
