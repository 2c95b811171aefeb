from pathlib import Path

import pytest

import fdabridge as fb
from fdabridge.r.files import read_tree

RECORDED = Path(__file__).parents[2] / "r_reference" / "objects"


@pytest.fixture(scope="session")
def recorded():
    """The trees of the objects that R's packages made."""
    return {path.stem: read_tree(path)[0] for path in RECORDED.glob("*.rds")}


@pytest.fixture
def through_file(tmp_path):
    """Write an object and read it again."""

    def write_and_read(obj, read=fb.read_rds):
        fb.write_rds(tmp_path / "object.rds", obj)
        return read(tmp_path / "object.rds")

    return write_and_read
