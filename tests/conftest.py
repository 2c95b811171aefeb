import importlib.util
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.oracles")
matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def run_r(code, *args):
    command = ["Rscript", "--vanilla", "-", *map(str, args)]
    done = subprocess.run(command, input=code, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@cache
def installed_r_packages():
    if shutil.which("Rscript") is None:
        return []
    return run_r("cat(.packages(all.available = TRUE))").split()


def pytest_runtest_setup(item):
    if item.get_closest_marker("live_r") and not (
        "fda" in installed_r_packages() and importlib.util.find_spec("rpy2")
    ):
        if os.environ.get("FDABRIDGE_REQUIRE_R"):
            pytest.fail("FDABRIDGE_REQUIRE_R is set, but R with fda and rpy2 is not installed")
        pytest.skip("needs R with fda, and rpy2")
    for marker in item.iter_markers("r_package"):
        if marker.args[0] not in installed_r_packages():
            pytest.skip(f"needs the R package {marker.args[0]}")


@pytest.fixture(scope="session")
def rscript():
    """Run R code in a fresh Rscript and return what it prints."""
    return run_r


@pytest.fixture(scope="session")
def shared_folder():
    """Where outside data, which the project may not hold, would be."""
    return Path(os.environ.get("FDABRIDGE_DATA", SHARED_DATA))


@pytest.fixture(scope="session")
def shared_file(shared_folder):
    """Find outside data, or skip."""

    def find(name):
        if not (shared_folder / name).exists():
            pytest.skip(f"{name} is not here: set FDABRIDGE_DATA to the folder that holds it")
        return shared_folder / name

    return find
