"""Live R objects, through rpy2. R's own serialiser carries the tree in and out."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from fdabridge.r.mapping import OUR_TYPES, READERS, from_tree, to_tree
from fdabridge.r.mapping.dispatch import RECORD
from fdabridge.r.plain import RDict, RList
from fdabridge.r.results import RESULTS
from fdabridge.r.serialize import Limits, dump, load
from fdabridge.r.tree import Value, Vector

# R is not thread-safe.
LOCK = threading.RLock()
_NO_LIMITS = Limits(2**62, 10**7)


@cache
def _rpy2() -> Any:
    """Start R, and return rpy2's high-level interface."""
    try:
        return import_module("rpy2.robjects")
    except (ImportError, ValueError, RuntimeError, OSError) as error:
        raise ImportError(
            "This needs R and rpy2: conda install -c conda-forge r-base r-fda rpy2, or install R "
            "and then pip install rpy2. Files need neither: use read_rds and write_rds. "
            f"({type(error).__name__}: {error})"
        ) from error


def low_level() -> Any:
    """Start R, and return rpy2's interface that converts nothing."""
    return _rpy2().rinterface


def to_sexp(obj: object) -> Any:
    """Return the low-level rpy2 object for anything that `write_rds` takes."""
    buffer = io.BytesIO()
    dump(to_tree(obj), buffer, xdr=False)
    with LOCK:
        low = low_level()
        return low.baseenv["unserialize"](low.ByteSexpVector.from_memoryview(buffer.getbuffer()))


def tree_of(sexp: Any) -> Value:
    """Return a copy of an rpy2 object as a tree."""
    with LOCK:
        low = low_level()
        # In a list, a call or a symbol is passed as data, and is not evaluated.
        raw = low.baseenv["serialize"](low.ListSexpVector([sexp]), low.NULL, xdr=False)
        # rpy2 has no view of a raw vector, and bytes(raw) goes one element at a time.
        api = low.openrlib
        data = api.ffi.buffer(api.rlib.RAW(api.ffi.cast("SEXP", raw.rid)), len(raw))[:]
    tree = load(io.BytesIO(data), _NO_LIMITS)[0]
    assert isinstance(tree, Vector)
    value: Value = tree.values[0]
    return value


def to_r(obj: object) -> Any:
    """Copy a Python object into live R.

    Parameters
    ----------
    obj : object
        Curves, a fit, or anything else that `write_rds` takes.

    Returns
    -------
    rpy2 object
        What R's ``readRDS`` would give from that file.
    """
    with LOCK, _rpy2().default_converter.context() as rules:
        return rules.rpy2py(to_sexp(obj))


def from_r(obj: object) -> Any:
    """Copy an object out of live R.

    Parameters
    ----------
    obj : rpy2 object
        Anything else has been converted already, and is returned as it is.

    Returns
    -------
    object
        What `read_rds` would give. It shares no memory with R.
    """
    return from_tree(tree_of(obj)) if isinstance(obj, low_level().Sexp) else obj


@cache
def _converter() -> Any:
    robjects = _rpy2()
    conversion, default = robjects.conversion, robjects.default_converter
    ours = conversion.Converter("fdabridge")
    # With `object` we take what no other rule does, such as arrays, tables and estimators.
    for kind in (*OUR_TYPES, RDict, RList, object):
        ours.py2rpy.register(kind, to_r)
    results = [kind.r_class[0] for kind in RESULTS if kind.r_class]
    readers = dict.fromkeys([*READERS, *results, RECORD, "ldata", "lfdata"], from_r)
    # With no default, lists of other classes keep the rule that they have.
    ours.rpy2py_nc_map[robjects.rinterface.ListSexpVector] = conversion.NameClassMap(None, readers)

    class Converter(conversion.Converter):  # type: ignore[name-defined]
        """Complete on its own, yet adds only our rules to others, whose own rules stay."""

        def __radd__(self, other: object) -> Any:
            return default + other + ours

        def context(self) -> Any:
            active = conversion.get_conversion()
            # A new thread has no rules at all.
            return ((default if active is conversion.missingconverter else active) + ours).context()

    return Converter("fdabridge", template=default + ours)


def load_ipython_extension(shell: Any) -> None:
    """Let ``%load_ext fdabridge.r`` load ``%%R``, with our objects added to its rules.

    Parameters
    ----------
    shell : InteractiveShell
        IPython passes it.
    """
    _rpy2()
    shell.extension_manager.load_extension("rpy2.ipython")
    options = shell.magics_manager.registry["RMagics"].options
    options.converter = options.converter + _converter()


def __getattr__(name: str) -> Any:
    if name != "converter":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with LOCK:
        return _converter()


@contextmanager
def session() -> Iterator[Any]:
    """Hold R for this thread, with `converter` active, in order to use rpy2 itself.

    Yields
    ------
    rpy2.robjects.R
        rpy2's ``r``. The functions of `importr` need no session.
    """
    with LOCK, (_rpy2().default_converter + _converter()).context():
        yield _rpy2().r
