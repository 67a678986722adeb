"""Grouping, hashing and sampling of large arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Bools, Ints

Hashes = NDArray[np.uint64]


class Runs(NamedTuple):
    """Rows gathered by key. Key k has the rows `order[offsets[k] : offsets[k + 1]]`, in their first order."""

    order: Ints
    offsets: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def keys(self) -> Ints:
        """The key at each place in `order`."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.sizes)

    def continues(self) -> Bools:
        """For each place in `order` but the last, whether the next place has the same key."""
        same = np.ones(len(self.order) + 1, np.bool_)
        same[self.offsets] = False
        return same[1:-1]


def gather(keys: Ints, count: int) -> Runs:
    """A counting sort of keys below `count`."""
    offsets = np.concatenate([[0], np.bincount(keys, minlength=count).cumsum()])
    order = np.empty(len(keys), np.int64)
    _place(np.ascontiguousarray(keys), offsets.copy(), order)
    return Runs(order, offsets)


@kernel
def _place(keys: Ints, free: Ints, order: Ints) -> None:
    for row in range(len(keys)):
        order[free[keys[row]]] = row
        free[keys[row]] += 1


def run_starts(values: NDArray[Any]) -> Ints:
    """Where each run of equal values begins."""
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return np.flatnonzero(changes)


def mix(*columns: Ints | Hashes) -> Hashes:
    """A 64-bit hash of each row, by the SplitMix64 finaliser."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state += column.view(np.uint64)
        _scramble(state)
    return state


@kernel
def _scramble(state: Hashes) -> None:
    for row in range(len(state)):
        bits = state[row] + np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        state[row] = bits ^ bits >> np.uint64(31)


def hash_sums(keys: Ints, hashes: Hashes, count: int) -> Hashes:
    """Per key, a hash of the multiset of its hashes."""
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, keys, hashes)
    return sums


def share_found(needles: Hashes, haystack: Hashes) -> float:
    """The share of the needles that a sorted array holds."""
    if len(needles) == 0 or len(haystack) == 0:
        return 0.0
    needles = np.sort(needles)  # searches in order stay in the cache
    places = np.searchsorted(haystack, needles).clip(max=len(haystack) - 1)
    return float((haystack[places] == needles).mean())


def spaced(count: int, most: int) -> Ints:
    """All the numbers below `count` or, if there are too many, `most` of them at even steps."""
    taken = min(count, most)
    return (2 * np.arange(taken) + 1) * count // max(2 * taken, 1)
