"""Threads for compiled loops, which hold no GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import TypeVar

import numba

Result = TypeVar("Result")
_THREADS = 8
"""More would finish sooner on a large machine, and hold more tasks' arrays at once."""
_WORKER = "tempoloom"


def in_parallel(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Run tasks on the cores that the process may use, and give their results in order."""
    if len(tasks) < 2 or current_thread().name.startswith(_WORKER):
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(min(_THREADS, numba.config.NUMBA_NUM_THREADS), _WORKER) as pool:
        yield from pool.map(lambda task: task(), tasks)
