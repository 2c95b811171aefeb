"""Who gets the cores.

The NumPy and SciPy wheels each bring a BLAS thread pool, and small calls that alternate between
them spend their time waiting. Blocks of rows also scale better on threads of our own, which share
the work around each BLAS call too. Both cases hold BLAS to one thread while they run.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_lock = threading.Lock()
_holders = 0
_held: list[tuple[Any, int]] = []


@lru_cache(maxsize=1)
def _blas_libraries(scipy_is_loaded: bool) -> list[Any]:
    """Scan the loaded libraries, which is slow, again only once SciPy has added its own."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def single_threaded() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of cores that this frees for the caller."""
    global _holders
    with _lock:
        cores = 1
        if _holders == 0:
            for library in _blas_libraries("scipy.linalg" in sys.modules):
                if (count := library.get_num_threads() or 1) > 1:
                    _held.append((library, count))
                    library.set_num_threads(1)
                    cores = max(cores, count)
        _holders += 1
    try:
        yield cores
    finally:
        with _lock:
            _holders -= 1
            while _holders == 0 and _held:
                library, count = _held.pop()
                library.set_num_threads(count)


def usable_cores() -> int:
    """Return the number of threads that `parallel_map` would use now."""
    with single_threaded() as cores:
        return cores


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item, in order, on as many threads as BLAS may use."""
    items = list(items)
    if len(items) < 2:
        return [function(item) for item in items]
    with single_threaded() as cores:
        if cores == 1:
            return [function(item) for item in items]
        with ThreadPoolExecutor(min(cores, len(items))) as pool:
            return list(pool.map(function, items))
