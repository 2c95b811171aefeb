from pathlib import Path

import pytest

from fdabridge.r.files import read_tree

RECORDED = Path(__file__).parents[2] / "r_reference" / "objects"


@pytest.fixture(scope="session")
def recorded():
    """The trees of the objects that fda and fda.usc made."""
    return {name: read_tree(RECORDED / f"{name}.rds")[0] for name in ("fda", "fda_usc")}
