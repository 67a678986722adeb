"""Grouping, hashing and sampling of large arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.compiled import inline, kernel
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped, offsets, run_numbers
from tempoloom.models.graph.splitmix import INCREMENT, scramble

Hashes = NDArray[np.uint64]
_scramble = inline(scramble)


class Runs(NamedTuple):
    """Rows gathered by key. Key k has the rows `order[offsets[k] : offsets[k + 1]]`, in their first order."""

    order: Ints
    offsets: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def keys(self) -> Ints:
        """The key at each place in `order`."""
        return run_numbers(self.offsets)

    def places(self, keys: Ints) -> tuple[Ints, Ints]:
        """For each row of some keys: the position of its key among them, and its place in `order`."""
        starts = offsets(self.offsets[keys + 1] - self.offsets[keys])
        which = run_numbers(starts)
        return which, np.arange(len(which)) + (self.offsets[keys] - starts[:-1])[which]

    def continues(self) -> Bools:
        """For each place in `order` but the last, whether the next place has the same key."""
        same = np.ones(len(self.order) + 1, np.bool_)
        same[self.offsets] = False
        return same[1:-1]


def gather(keys: Ints, count: int) -> Runs:
    """The rows of each key below `count`."""
    return Runs(grouped(keys), offsets(np.bincount(keys, minlength=count)))


def effective_number(parts: Ints | Doubles) -> float:
    """Kish's (Σx)² / Σx²: so many equal parts would make their sum as steady."""
    parts = parts.astype(np.float64)
    return float(parts.sum() ** 2 / np.square(parts).sum()) if parts.any() else 0.0


def mix(*columns: Ints | Hashes) -> Hashes:
    """A 64-bit hash of each row."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        _absorb(state, column.view(np.uint64))
    return state


@kernel
def _absorb(state: Hashes, column: Hashes) -> None:
    for row in range(len(state)):
        bits = _scramble(state[row] + column[row] + INCREMENT)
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
