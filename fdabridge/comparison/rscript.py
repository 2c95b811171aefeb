"""Running an R script. Data go in and out as files, so nothing of the user's becomes R code."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from fdabridge.r.files import read_rds, write_rds

ORACLES = Path(__file__).with_name("oracles.R")


def run_script(script: Path, inputs: Any = None, keep: Path | None = None) -> Any:
    """Run ``Rscript script output.rds oracles.R input.rds``, and return the output."""
    rscript = shutil.which("Rscript")
    if rscript is None:
        raise OSError(
            "This needs R, but Rscript is not on PATH: conda install -c conda-forge r-fda"
        )
    with tempfile.TemporaryDirectory() as folder:
        given, output = Path(folder, "input.rds"), keep or Path(folder, "output.rds")
        write_rds(given, inputs, compress=None)
        command = [rscript, *map(str, (script, output, ORACLES, given))]
        done = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if done.returncode:
            message = " ".join(done.stderr.partition("Calls:")[0].split())
            raise OSError(f"R failed: {message.removesuffix(' Execution halted')[-400:]}")
        return read_rds(output)
