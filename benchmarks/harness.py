"""Time our code beside its peers, in one run, after checking that the results agree.

Each module in ``benchmarks/cases`` has a generator ``cases()`` that yields `Case` objects.
"""

import gc
import importlib.util
import time
import tracemalloc
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from fdabridge.comparison import measures

MOST_RUNS = 200
FEWEST_RUNS = 3
SECONDS_A_CONTENDER = 0.6
# A run this long is not repeated.
LONG_SECONDS = 3.0


@dataclass
class Peer:
    """Another implementation of a case's job."""

    name: str
    run: Callable[[], Any]
    #: Takes our result and the peer's, and returns their difference. None if they cannot be
    #: compared, as with plots.
    difference: Callable[[Any, Any], float] | None = None
    tolerance: float = 1e-8
    #: How many times faster than this peer we mean to be.
    target: float = 1.0
    #: Python modules, and R packages as "R:name". The peer is left out if one is missing.
    needs: Sequence[str] = ()
    #: Called once, untimed, before ``run``: the place for imports and conversions.
    prepare: Callable[[], Any] | None = None


@dataclass
class Case:
    """One job on one input."""

    name: str
    run: Callable[[], Any]
    peers: Sequence[Peer] = ()
    #: The least work that the job needs, from which the machine's limit follows.
    bytes_read: float = 0.0
    flops: float = 0.0


@dataclass
class PeerTiming:
    name: str
    seconds: float
    target: float
    difference: float | None
    agrees: bool


@dataclass
class Timing:
    name: str
    seconds: float
    peak_bytes: int
    limit_seconds: float | None
    peers: list[PeerTiming] = field(default_factory=list)


relative_difference = measures.difference


def sign_free(ours: Any, theirs: Any) -> float:
    """Return the difference between matrices whose columns have arbitrary signs."""
    return measures.difference(ours, theirs, "scores", flip=True)


def r_peer(
    name: str,
    code: str,
    difference: Callable[[Any, Any], float] | None = None,
    *,
    inputs: dict[str, Any] | None = None,
    setup: str = "",
    packages: Sequence[str] = ("fda",),
    **options: Any,
) -> Peer:
    """Return a peer that times R code alone: not R's start, ``setup``, or any conversion.

    ``inputs`` become R variables. ``difference`` gets the value of ``code`` as a Python object.
    """
    state: dict[str, Any] = {}

    def prepare() -> None:
        from rpy2 import rinterface

        import fdabridge as fb

        scope = rinterface.evalr("new.env()")
        for variable, value in (inputs or {}).items():
            scope[variable] = fb.r.to_r(value)
        loads = "".join(f"suppressMessages(library({package}));" for package in packages)
        state["run"] = rinterface.evalr(f"{loads}{setup}\nfunction() {{ {code} }}", envir=scope)

    def compare(ours: Any, theirs: Any) -> float:
        import fdabridge as fb

        return difference(ours, fb.r.from_r(theirs))

    needs = ["R:base", *(f"R:{package}" for package in packages)]
    check = compare if difference else None
    return Peer(name, lambda: state["run"](), check, needs=needs, prepare=prepare, **options)


@cache
def installed(need: str) -> bool:
    """Tell whether a Python module, or an R package written "R:name", is here."""
    if not need.startswith("R:"):
        return importlib.util.find_spec(need) is not None
    if not installed("rpy2"):
        return False
    from rpy2.robjects.packages import isinstalled

    return isinstalled(need[2:])


def best_time(run: Callable[[], Any], first: float) -> float:
    """Return the shortest of several runs, given the time of one that has been made."""
    if first > LONG_SECONDS:
        return first
    best = first
    for _ in range(int(np.clip(SECONDS_A_CONTENDER / first, FEWEST_RUNS, MOST_RUNS))):
        best = min(best, timed(run)[0])
    return best


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    """Return the seconds that one run takes, and its result."""
    start = time.perf_counter()
    result = run()
    return time.perf_counter() - start, result


def peak_memory(run: Callable[[], Any]) -> int:
    """Return the most memory that Python and NumPy hold during a run, its result included."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@cache
def machine_limits() -> tuple[float, float]:
    """Return the bytes a second that memory is read at, and BLAS's operations a second."""
    tall, square = np.ones((100_000, 500)), np.ones((1500, 1500))
    read = min(timed(lambda: tall @ tall[0])[0] for _ in range(5))
    multiply = min(timed(lambda: square @ square)[0] for _ in range(5))
    return tall.nbytes / read, 2 * 1500**3 / multiply


def measure(case: Case, with_peers: bool = True) -> Timing:
    """Run a case, and each of its peers that is installed."""
    gc.collect()
    limit = None
    if case.bytes_read or case.flops:
        bandwidth, rate = machine_limits()
        limit = max(case.bytes_read / bandwidth, case.flops / rate)
    first, ours = timed(case.run)
    timing = Timing(case.name, best_time(case.run, first), peak_memory(case.run), limit)
    for peer in case.peers if with_peers else ():
        if not all(map(installed, peer.needs)):
            continue
        with warnings.catch_warnings(action="ignore"):
            if peer.prepare:
                peer.prepare()
            first, theirs = timed(peer.run)
            difference = peer.difference(ours, theirs) if peer.difference else None
            agrees = difference is None or difference <= peer.tolerance
            seconds = best_time(peer.run, first) if agrees else first
        timing.peers.append(PeerTiming(peer.name, seconds, peer.target, difference, agrees))
    return timing
