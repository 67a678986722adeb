"""Groups of similar items, each too large to tell which node an item belongs to."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.compiled import hot
from tempoloom.models.graph.arrays import Doubles, Index, Ints, Singles


def partition(traits: Singles, owners: list[Index], exposures: list[float]) -> Index:
    """Split items again and again along their widest trait, and number the parts from 0.

    `traits` is [trait, item]. Each array in `owners` gives every item a node. Two items drawn from one part
    have the same node with a chance that is at most its exposure above that chance among all items.
    """
    everything, tallies = np.arange(traits.shape[1]), np.zeros(max(map(np.max, owners)) + 1, np.int32)
    limits = [
        _collisions(owner, everything, tallies) + more for owner, more in zip(owners, exposures, strict=True)
    ]

    def hides(items: Ints) -> bool:
        return all(
            _collisions(owner, items, tallies) <= limit for owner, limit in zip(owners, limits, strict=True)
        )

    group, count, pending = np.zeros(len(everything), np.int32), 0, [everything]
    while pending:
        items = pending.pop()
        splits = _splits(traits, items) if len(items) * min(limits) >= 2 else []
        parts = next((parts for parts in splits if all(map(hides, parts))), [])
        pending += parts
        if not parts:
            group[items] = count
            count += 1
    return group


def _splits(traits: Singles, items: Ints) -> Iterator[list[Ints]]:
    """Ways to part some items in two, the most telling first."""
    values = traits.take(items, axis=1)
    spread: Doubles = values.std(axis=1, dtype=np.float64)
    for trait in np.argsort(-spread, kind="stable")[: np.count_nonzero(spread > 1e-6)]:
        for middle in (np.mean, np.median):
            high = values[trait] > middle(values[trait])
            if 0 < np.count_nonzero(high) < len(high):
                yield [items[high], items[~high]]


@hot
def _collisions(owner: Index, items: Ints, tallies: Index) -> float:
    """The chance that two draws from the items have one owner. `tallies` is all zero between calls."""
    pairs = 0
    for item in items:
        pairs += 2 * tallies[owner[item]] + 1
        tallies[owner[item]] += 1
    for item in items:
        tallies[owner[item]] = 0
    return pairs / len(items) ** 2
