"""Compare fdabridge with R, print every error beside its tolerance, and fail on a miss."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import fdabridge as fb
from fdabridge.comparison.measures import table
from fdabridge.comparison.rscript import ORACLES, run_script
from validation import surfaces
from validation.replay import Check, replay

REFERENCE = Path(__file__).parents[1] / "r_reference"
#: Each script, and the R package that it needs.
SCRIPTS = {"fda": "fda", "fda_usc": "fda.usc", "random": "fda"}
RECORDED = {name: REFERENCE / f"{name}.rds" for name in ("fda", "fda_usc")}
INTRODUCTION = """# Validation report

`python -m validation --live --report docs/validation.md` wrote this page. An error is the largest
difference from R over R's largest entry, for each component on its own. "Exact" cases run R's own
function with exact integrals in place of its approximate ones, and compare signs too.
"""


def is_installed(package: str) -> bool:
    """Tell whether R is here with a package."""
    code = f"quit(status = !nzchar(system.file(package = '{package}')))"
    rscript = shutil.which("Rscript")
    return bool(rscript) and not subprocess.run([str(rscript), "-e", code], check=False).returncode


def record() -> None:
    """Run R again, and replace the recordings."""
    demo = ORACLES.with_name("weather.rds")
    for name, target in (RECORDED | {"demo": demo}).items():
        run_script(REFERENCE / f"{name}.R", keep=target)


def sections(live: bool) -> Iterator[tuple[str, list[Check]]]:
    """Yield a title and the checks of each source of R's results."""
    for name, package in SCRIPTS.items():
        if live and is_installed(package):
            recording, how = run_script(REFERENCE / f"{name}.R", "live"), "live"
        elif name in RECORDED:
            recording, how = fb.read_rds(RECORDED[name]), "recorded"
        else:
            continue
        versions = ", ".join(f"{part} {version}" for part, version in recording["versions"].items())
        title = "Random cases" if name == "random" else package
        yield f"{title} ({how}: {versions})", list(replay(recording))
    sphere = REFERENCE / "fdapde_sphere642.npz"
    yield "fdaPDE (recorded: fdaPDE 1.1-21)", list(surfaces.checks(sphere))


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    parser.add_argument("--live", action="store_true", help="run R wherever its package is here")
    parser.add_argument("--record", action="store_true", help="first replace the recordings")
    parser.add_argument("--report", type=Path, help="also write the tables to this Markdown file")
    options = parser.parse_args(arguments)
    if options.record:
        record()
    parts, checks = [], []
    for title, found in sections(options.live):
        rows = [(*check, "ok" if check.passed else "MISS") for check in found]
        parts.append(f"## {title}\n\n{table([*Check._fields, 'result'], rows)}\n")
        checks += found
    passed = sum(check.passed for check in checks)
    summary = f"{passed} of {len(checks)} checks pass.\n"
    print(*parts, summary, sep="\n", end="")
    if options.report:
        options.report.write_text("\n".join([INTRODUCTION, summary, *parts]), encoding="utf-8")
    return int(passed < len(checks))


if __name__ == "__main__":
    sys.exit(main())
