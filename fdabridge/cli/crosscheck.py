"""``fdabridge crosscheck``: the user's own curves through R and through us."""

import json
from argparse import Namespace

import fdabridge as fb
from fdabridge.cli.models import penalty, smoothing_options
from fdabridge.cli.sources import read_study
from fdabridge.comparison import crosscheck


def run(options: Namespace) -> int:
    """Print the report. The status is 1 for a real disagreement."""
    data = read_study(options).data
    smoothing = smoothing_options(options, data)
    report = crosscheck(
        fb.smooth(data, **smoothing) if smoothing else data,
        options.components,
        lam=options.lam,
        penalty=smoothing["penalty"]
        if smoothing
        else penalty(options, getattr(data, "space", data)),
        centering=not options.no_centering,
        tolerance=options.tolerance,
    )
    print(json.dumps(report.to_dict(), indent=1) if options.json else report)
    return int(not report.ok)
