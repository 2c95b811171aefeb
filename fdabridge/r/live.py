"""Live R objects, through rpy2. R's own serialiser carries the tree in and out."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from fdabridge.r.mapping import OUR_TYPES, READERS, from_tree, to_tree
from fdabridge.r.serialize import Limits, dump, load
from fdabridge.r.tree import Opaque, Vector

# R is not thread-safe.
_lock = threading.RLock()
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


def to_r(obj: Any) -> Any:
    """Return the rpy2 object for curves, a fit, or anything else that `write_rds` takes."""
    buffer = io.BytesIO()
    dump(to_tree(obj), buffer, xdr=False)
    with _lock:
        robjects = _rpy2()
        low = robjects.rinterface
        value = low.baseenv["unserialize"](low.ByteSexpVector.from_memoryview(buffer.getbuffer()))
        with robjects.default_converter.context() as rules:
            return rules.rpy2py(value)


def from_r(obj: Any) -> Any:
    """Return the Python object for an rpy2 object, as `read_rds` would. It shares no memory."""
    if isinstance(obj, OUR_TYPES):
        return obj
    with _lock:
        low = _rpy2().rinterface
        if not isinstance(obj, low.Sexp):
            raise ValueError(
                f"from_r takes an rpy2 object, not {type(obj).__name__}. If another converter has "
                "already changed it, fetch it inside `with fdabridge.r.session():`."
            )
        # In a list, a call or a symbol is passed as data, and is not evaluated.
        raw = low.baseenv["serialize"](low.ListSexpVector([obj]), low.NULL, xdr=False)
        # rpy2 has no view of a raw vector, and bytes(raw) goes one element at a time.
        api = low.openrlib
        data = api.ffi.buffer(api.rlib.RAW(api.ffi.cast("SEXP", raw.rid)), len(raw))[:]
    tree = load(io.BytesIO(data), _NO_LIMITS)[0]
    assert isinstance(tree, Vector)
    return from_tree(tree.values[0])


@cache
def _converter() -> Any:
    from fdabridge.estimators.base import DecompositionEstimator

    robjects = _rpy2()
    conversion, default = robjects.conversion, robjects.default_converter
    ours = conversion.Converter("fdabridge")
    for kind in (*OUR_TYPES, DecompositionEstimator, Vector, Opaque):
        ours.py2rpy.register(kind, to_r)
    readers = dict.fromkeys([*READERS, "ldata", "lfdata"], from_r)
    # With no default, lists of other classes keep the rule that they have.
    ours.rpy2py_nc_map[robjects.rinterface.ListSexpVector] = conversion.NameClassMap(None, readers)

    class Converter(conversion.Converter):  # type: ignore[name-defined]
        """Complete on its own, yet adds only our rules to others, whose own rules stay."""

        def __radd__(self, other: Any) -> Any:
            return default + other + ours

        def context(self) -> Any:
            active = conversion.get_conversion()
            # A new thread has no rules at all.
            return ((default if active is conversion.missingconverter else active) + ours).context()

    return Converter("fdabridge", template=default + ours)


def load_ipython_extension(shell: Any) -> None:
    """Let ``%load_ext fdabridge.r`` load ``%%R``, with our objects added to its rules."""
    _rpy2()
    shell.extension_manager.load_extension("rpy2.ipython")
    options = shell.magics_manager.registry["RMagics"].options
    options.converter = options.converter + _converter()


def __getattr__(name: str) -> Any:
    if name != "converter":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with _lock:
        return _converter()


@contextmanager
def session() -> Iterator[Any]:
    """Hold R for this thread, with `converter` active, and yield rpy2's ``r``."""
    with _lock, (_rpy2().default_converter + _converter()).context():
        yield _rpy2().r


def importr(name: str) -> Any:
    """Import an R package as rpy2 does, or say how to install it."""
    with session():
        packages = import_module("rpy2.robjects.packages")
        try:
            return packages.importr(name, on_conflict="warn")
        except packages.PackageNotInstalledError:
            raise ImportError(
                f'The R package {name} is not installed. In R, run install.packages("{name}").'
            ) from None
