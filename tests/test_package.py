import subprocess
import sys

import pytest

import fdabridge as fb


@pytest.mark.parametrize(
    "package", [fb, fb.compat, fb.interop, fb.plot, fb.r], ids=lambda p: p.__name__
)
def test_every_lazy_name_resolves(package):
    # These rules of rpy2's exist only where R does, and the live tests use them.
    for name in set(package.__all__) - {"converter"}:
        assert getattr(package, name) is not None


def test_importing_loads_nothing_heavy():
    code = "import sys, fdabridge; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
