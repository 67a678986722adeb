"""Crowds: groups of similar items, each too large to tell which node an item belongs to."""

import numpy as np

from tempoloom.models.generators.weave.primitives import Doubles, Index, Singles
from tempoloom.models.log import Ints


def gather(traits: Singles, owner: Ints, exposure: float) -> Index:
    """Split items again and again along their widest trait, and number the parts from 0.

    `traits` is [trait, item]. Two items drawn from one part have the same owner with a chance that is
    at most `exposure` above that chance among all items.
    """
    by_owner = np.argsort(owner, kind="stable")
    limit = _collisions(owner[by_owner]) + exposure
    crowd, count = np.zeros(len(owner), np.int32), 0
    pending = [by_owner]
    while pending:
        items = pending.pop()
        parts = _split(traits, owner, items, limit) if len(items) * limit >= 2 else []
        pending += parts
        if not parts:
            crowd[items] = count
            count += 1
    return crowd


def _split(traits: Singles, owner: Ints, items: Ints, limit: float) -> list[Ints]:
    values = traits.take(items, axis=1)
    spread: Doubles = values.std(axis=1, dtype=np.float64)
    for trait in np.argsort(-spread, kind="stable")[: np.count_nonzero(spread > 1e-6)]:
        for middle in (np.mean, np.median):
            high = values[trait] > middle(values[trait])
            parts = [items[high], items[~high]]
            if all(len(part) and _collisions(owner[part]) <= limit for part in parts):
                return parts
    return []


def _collisions(owners: Ints) -> float:
    """The chance that two draws from a sorted array are equal."""
    ends = np.flatnonzero(np.concatenate([[True], owners[1:] != owners[:-1], [True]]))
    sizes = ends[1:] - ends[:-1]
    return float(sizes @ sizes) / len(owners) ** 2
