"""Who gets the cores.

The NumPy and SciPy wheels each bring a BLAS thread pool, and small calls that alternate between
them spend their time waiting. Blocks of rows also scale better on threads of our own, which share
the work around each BLAS call too. So BLAS is held to one thread around a whole fit, or while our
own threads run. That setting is the whole process's, so nothing smaller touches it.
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


class _Share(threading.local):
    """The cores that a thread took from BLAS, and the workers that it runs on them."""

    cores = 1
    pool: ThreadPoolExecutor | None = None


_lock = threading.Lock()
_holders = 0
_held: list[tuple[Any, int]] = []
_share = _Share()


@lru_cache(maxsize=1)
def _blas_libraries(scipy_is_loaded: bool) -> list[Any]:
    """Scan the loaded libraries, which is slow, again only once SciPy has added its own."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _thread_counts() -> list[tuple[Any, int]]:
    libraries = _blas_libraries("scipy.linalg" in sys.modules)
    return [(library, library.get_num_threads() or 1) for library in libraries]


@contextmanager
def single_threaded() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of cores that `parallel_map` may then use."""
    global _holders
    with _lock:
        first = _holders == 0
        if first:
            _held.extend(pair for pair in _thread_counts() if pair[1] > 1)
            for library, count in _held:
                library.set_num_threads(1)
                _share.cores = max(_share.cores, count)
        _holders += 1
    try:
        yield _share.cores
    finally:
        if first:
            pool, _share.pool, _share.cores = _share.pool, None, 1
            if pool is not None:
                pool.shutdown(wait=False, cancel_futures=True)
        with _lock:
            _holders -= 1
            while _holders == 0 and _held:
                library, count = _held.pop()
                library.set_num_threads(count)


def usable_cores() -> int:
    """Return the number of threads that `parallel_map` would use now."""
    return _share.cores if _holders else max((count for _, count in _thread_counts()), default=1)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to each item, in order, on as many threads as BLAS may use."""
    items = list(items)
    if len(items) < 2 or usable_cores() == 1:
        return [function(item) for item in items]
    with single_threaded() as cores:
        if cores == 1:
            return [function(item) for item in items]
        _share.pool = _share.pool or ThreadPoolExecutor(cores)
        return list(_share.pool.map(function, items))
