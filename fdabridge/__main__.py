"""``python -m fdabridge`` is the ``fdabridge`` command."""

import sys

from fdabridge.cli import main

if __name__ == "__main__":
    sys.exit(main())
