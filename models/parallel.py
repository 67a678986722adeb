"""Threads for compiled loops, which hold no GIL."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import TypeVar

import numba
import polars as pl

Result = TypeVar("Result")
_THREADS = 8
"""More would finish sooner on a large machine, and hold more tasks' arrays at once."""
_WORKER = "tempoloom"


def cores() -> int:
    """How many the process may use. Of the two libraries, only polars reads a container's CPU limit."""
    return min(int(numba.config.NUMBA_NUM_THREADS), pl.thread_pool_size())


def in_parallel(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Run tasks on the cores that the process may use, and give their results in order."""
    if len(tasks) < 2 or current_thread().name.startswith(_WORKER):
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(min(_THREADS, cores()), _WORKER) as pool:
        yield from pool.map(lambda task: task(), tasks)
