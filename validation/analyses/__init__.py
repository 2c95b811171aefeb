"""Three whole analyses. Each is here in R and, line by line, in Python.

R ran each twice: as it is, and with exact integrals in place of its approximate ones.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fdabridge as fb
from fdabridge.comparison.measures import difference
from validation.analyses import gait, spectra, weather
from validation.registration import exact_criterion, excess
from validation.replay import Check

RECORDING = Path(__file__).parents[2] / "r_reference" / "analyses.rds"
ANALYSES = {"weather": weather, "gait": gait, "spectra": spectra}
EXACT = 1e-8
#: What R's integrals cost, as the page on differences from R has it.
STOCK = 5e-3
#: R's varimax stops early in either run.
VARIMAX = 1e-3


def _excess(ours: Any, theirs: Any) -> float:
    """Return by what share our registration is worse on the worst curve.

    R's interpolation of shifted curves puts its own values up to 0.5 % off, which is more than the
    solutions differ by. So both are evaluated without it.
    """
    case = {"par": gait.WARPS, "crit": 1}
    return excess(exact_criterion(ours, case), exact_criterion(theirs, case))


def checks() -> Iterator[Check]:
    """Yield a check for each result of each run."""
    recording = fb.read_rds(RECORDING)
    for name, module in ANALYSES.items():
        ours = module.analyse()
        for run, theirs in recording[name].items():
            for quantity, expected in theirs.items():
                if quantity == "registered":
                    error, tolerance = _excess(ours[quantity], expected), 0.0
                else:
                    error = difference(ours[quantity], expected, quantity)
                    tolerance = VARIMAX if quantity == "rotmat" else EXACT
                    tolerance = STOCK if run == "stock" else tolerance
                yield Check(name, run, quantity, error, tolerance)
