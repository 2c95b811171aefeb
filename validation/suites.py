"""The sources of R's results, and how each becomes checks."""

import shutil
import subprocess
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import fdabridge as fb
from fdabridge.comparison.rscript import ORACLES, run_script
from validation import surfaces
from validation.replay import Check, replay

REFERENCE = Path(__file__).parents[1] / "r_reference"


class Section(NamedTuple):
    """The checks of one suite, and where R's side of them came from."""

    title: str
    source: str
    checks: list[Check]


class Suite(NamedTuple):
    """The script ``r_reference/NAME.R``, and its recording ``NAME.rds``.

    Its calls are replayed through ``compat``, unless ``validation/NAME.py`` has its own ``checks``.
    That is passed R's results if they can be live, and otherwise reads the recording.
    """

    name: str
    title: str
    #: The R package that ``--live`` needs; None where R is too slow, and is only ever recorded.
    live: str | None = None
    recorded: bool = True

    @property
    def script(self) -> Path:
        return REFERENCE / f"{self.name}.R"

    @property
    def recording(self) -> Path:
        return self.script.with_suffix(".rds")

    def run(self, live: bool) -> Section | None:
        """Return the checks, or None if they need R and it is not to be run."""
        if live and self.live and is_installed(self.live):
            made, how = run_script(self.script, "live"), "live"
        elif self.recorded:
            made, how = fb.read_rds(self.recording), "recorded"
        else:
            return None
        module = f"validation.{self.name}"
        if not find_spec(module):
            checks = replay(made)
        else:
            checks = import_module(module).checks(*([made] if self.live else []))
        versions = ", ".join(f"{part} {version}" for part, version in made["versions"].items())
        return Section(self.title, f"{how}: {versions}", list(checks))


SUITES = {
    suite.name: suite
    for suite in (
        Suite("fda", "fda", "fda"),
        Suite("fda_usc", "fda.usc", "fda.usc"),
        Suite("regression", "Regression", "fda.usc"),
        Suite("registration", "Registration"),
        Suite("constrained", "Constrained smoothing"),
        Suite("analyses", "Whole analyses"),
        Suite("random", "Random bases and penalties", "fda", recorded=False),
        Suite("arguments", "Random arguments", "fda", recorded=False),
    )
}


def is_installed(package: str) -> bool:
    """Tell whether R is here with a package."""
    code = "quit(status = !nzchar(system.file(package = commandArgs(TRUE))))"
    rscript = shutil.which("Rscript")
    return (
        bool(rscript)
        and not subprocess.run([str(rscript), "-e", code, package], check=False).returncode
    )


def record(names: list[str]) -> None:
    """Run R again, and replace these recordings, or else all of them and the demo's."""
    for name in names or SUITES:
        if SUITES[name].recorded:
            run_script(SUITES[name].script, keep=SUITES[name].recording)
    if not names:
        run_script(REFERENCE / "demo.R", keep=ORACLES.with_name("weather.rds"))


def sections(names: list[str], live: bool) -> list[Section]:
    """Run these suites, or else all."""
    found = [section for name in names or SUITES if (section := SUITES[name].run(live))]
    if not names:
        sphere = surfaces.checks(REFERENCE / "fdapde_sphere642.npz")
        found.append(Section("fdaPDE", "recorded: fdaPDE 1.1-21", list(sphere)))
    return found
