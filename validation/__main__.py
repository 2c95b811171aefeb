"""Compare fdabridge with R, print every error beside its tolerance, and fail on a miss."""

import argparse
import sys
from pathlib import Path
from typing import Any

from fdabridge.comparison.measures import table
from validation.replay import Check
from validation.suites import SUITES, Section, record, sections

INTRODUCTION = """# Validation

`python -m validation --live --report docs/validation.md` wrote this page, and prints every check.
An error is the largest difference from R over R's largest entry, for each component on its own.

A function's tight checks and its loose ones have a row each. Loose ones allow for R's approximate
integrals, which tight ones replace by exact integrals in R's own code, or for R's stopping early.
A tolerance of 0 asks that our value of R's criterion be no worse than R's. Plots are compared by
their lines. [Differences from R](differences-from-r.md) gives the reasons. A recording holds what a
script in `r_reference/` got from R, and `--record` renews it.
"""
#: A summary keeps checks apart whose tolerances lie on either side of this.
TIGHT = 1e-7


def details(section: Section) -> str:
    """Return a row for each check."""
    rows = [(*check, "ok" if check.passed else "MISS") for check in section.checks]
    return table([*Check._fields, "result"], rows)


def summary(section: Section) -> str:
    """Return a row for each function's tight checks, and one for its loose checks."""
    groups: dict[tuple[str, bool], list[Check]] = {}
    for check in section.checks:
        groups.setdefault((check.function, check.tolerance > TIGHT), []).append(check)
    rows = [
        (
            f"`{function}`",
            f"{sum(check.passed for check in checks)} of {len(checks)}",
            float(max(check.error for check in checks)),
            float(max(check.tolerance for check in checks)),
        )
        for (function, _), checks in sorted(groups.items(), key=lambda g: (g[0][0].lower(), g[0]))
    ]
    return table(["function", "checks passed", "largest error", "largest tolerance"], rows)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    some: dict[str, Any] = {"nargs": "*", "choices": list(SUITES), "metavar": "SUITE"}
    parser.add_argument("--live", action="store_true", help="run R wherever it is here and quick")
    parser.add_argument("--only", default=[], help=f"some of {', '.join(SUITES)}", **some)
    parser.add_argument("--record", help="first replace these recordings, or all", **some)
    parser.add_argument("--report", type=Path, help="also write a summary to this Markdown file")
    options = parser.parse_args(arguments)
    if options.record is not None:
        record(options.record)
    found = sections(options.only or options.record or [], options.live)
    checks = [check for section in found for check in section.checks]
    passed = sum(check.passed for check in checks)
    total = f"{passed} of {len(checks)} checks pass."
    for section in found:
        print(f"## {section.title} ({section.source})\n\n{details(section)}\n")
    print(total)
    if options.report:
        parts = [f"## {s.title}\n\nR's side is {s.source}.\n\n{summary(s)}\n" for s in found]
        options.report.write_text("\n".join([INTRODUCTION, total + "\n", *parts]), encoding="utf-8")
    return int(passed < len(checks))


if __name__ == "__main__":
    sys.exit(main())
