"""Names for array types, and runs: groups of items that lie end to end in one array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Index = NDArray[np.int32]
Floats = NDArray[np.floating[Any]]
Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Bools = NDArray[np.bool_]
Records = NDArray[Any]
"""A structured array. Its fields share a cache line and are read by name."""
Record = Any
"""One item of a structured array. In compiled code its fields are attributes."""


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


def firsts(values: NDArray[Any]) -> Bools:
    """Per item, whether none before it has its value."""
    first = np.zeros(len(values), np.bool_)
    first[np.unique(values, return_index=True)[1]] = True
    return first


def split_by(keys: Ints, count: int = 0) -> list[Ints]:
    """For each key from 0, and at least so many, the items that have it."""
    return np.split(grouped(keys), np.cumsum(np.bincount(keys, minlength=count))[:-1])


def extremes(keys: NDArray[Any], values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The least and the greatest value of each key. No key from 0 to the largest may be absent."""
    least, greatest = (np.full(keys.max() + 1, start) for start in (values.max(), values.min()))
    np.minimum.at(least, keys, values)
    np.maximum.at(greatest, keys, values)
    return least, greatest
