"""``fdabridge crosscheck``: the user's own curves through R and through us."""

import json
from argparse import Namespace

from fdabridge.cli.models import prepared
from fdabridge.comparison import crosscheck


def run(options: Namespace) -> int:
    """Print the report. The status is 1 for a real disagreement."""
    data, penalty = prepared(options)
    report = crosscheck(
        data,
        options.components,
        lam=options.lam,
        penalty=penalty,
        centering=not options.no_centering,
        tolerance=options.tolerance,
    )
    print(json.dumps(report.to_dict(), indent=1) if options.json else report)
    return int(not report.ok)
