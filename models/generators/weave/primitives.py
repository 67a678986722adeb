"""Small tools for compiled loops: random numbers, a quick logarithm, bit sets and tables."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import step
from tempoloom.models.log import Ints

Dice = NDArray[np.uint64]
"""The state of a SplitMix64 generator, which a loop without reference counts can use."""
Index = NDArray[np.int32]
Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Records = NDArray[Any]
"""A structured array. Its fields share a cache line and are read by name."""
Record = Any
"""One item of a structured array. In compiled code its fields are attributes."""

signed = cast(Callable[[Any], int], np.int64)
"""Gives an argument one width, so that a step is compiled once."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""Spares an index the check for being negative."""

Result = TypeVar("Result")
_THREADS = 8
_WORKER = "weave"


def new_dice(rng: np.random.Generator) -> Dice:
    return rng.integers(2**63, size=1).astype(np.uint64)


def offsets(sizes: NDArray[Any]) -> Ints:
    """Where each of several runs starts when they lie end to end, and where the last one stops."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def run_numbers(starts: Ints) -> Ints:
    """For each item of the runs that `offsets` describes, the number of its run."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def run_starts(values: NDArray[Any]) -> Ints:
    """The `offsets` of the runs of equal values."""
    edges = np.ones(len(values) + 1, np.bool_)
    edges[1:-1] = values[1:] != values[:-1]
    return np.flatnonzero(edges)


def grouped(keys: NDArray[Any]) -> Ints:
    """A stable argsort of keys below 2**31. Sorting packed integers is several times faster."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def sort_runs(values: Index, starts: Ints) -> Index:
    """Sort the values inside each run."""
    high = run_numbers(starts) << 32
    return np.asarray(np.sort(high + values) - high, np.int32)


def shuffle_groups(keys: NDArray[np.integer[Any]], rng: np.random.Generator) -> Ints:
    """An argsort in which equal keys come in random order."""
    shuffled = rng.permutation(len(keys))
    return shuffled[grouped(keys[shuffled])]


def in_parallel(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Run tasks on the cores that the process may use, and give their results in order."""
    if len(tasks) < 2 or current_thread().name.startswith(_WORKER):
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(min(_THREADS, numba.config.NUMBA_NUM_THREADS), _WORKER) as pool:
        yield from pool.map(lambda task: task(), tasks)


@step
def _bits(dice: Dice) -> int:
    """32 random bits."""
    dice[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (dice[0] ^ (dice[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(z >> np.uint64(32)))


@step
def below(dice: Dice, stop: int) -> int:
    return (_bits(dice) * stop) >> 32


@step
def uniform(dice: Dice) -> float:
    """Strictly between 0 and 1."""
    return (_bits(dice) + 0.5) / 2.0**32


@step
def quick_log2(value: float) -> np.float32:
    """The base-2 logarithm, exact at powers of two and straight between them."""
    return np.float32(np.float32(value).view(np.int32) - (127 << 23)) * np.float32(2.0**-23)


@step
def count_bits(bits: int) -> int:
    count = 0
    while bits:  # LLVM knows this loop, and emits one instruction
        bits &= bits - 1
        count += 1
    return count


@step
def lowest_bit(bits: int) -> int:
    return count_bits(~bits & (bits - 1))
