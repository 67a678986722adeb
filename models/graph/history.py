"""Features of each event's recent past, of the kind that fraud detection uses. No torch, no numba.

They look back a number of events and not a length of time, so nothing is fitted, and any two logs on one
clock get comparable features. Only events at earlier times count, so the order within a timestamp does not.
"""

from itertools import product

import numpy as np

from tempoloom.models.graph.arrays import Floats, Ints, Singles
from tempoloom.models.graph.events import Events

LAGS = (1, 2, 4, 16)
"""The age of the k-th latest event tells a node's pace. More lags tell it finer, and overfit sooner."""
NEW_TIE_LAGS = (1, 3)
"""The same for first events of a pair, which come in runs when money fans in or out."""
LOOK_BACK = 8
"""Amounts that an event's own is compared with. More reach further, and match by chance more often."""


class _Past:
    """Events filed under a key, such as their source, and what each query finds there before its time."""

    def __init__(self, events: Ints, key: Ints, time: Ints, wanted: Ints, now: Ints) -> None:
        # Ranks among the keys and the times, so that one integer holds both.
        keys, moments = np.unique(np.append(key, wanted), return_inverse=True)[1], len(time) + 1
        filed, asked = keys[: len(key)][events] * moments, keys[len(key) :] * moments
        order = np.argsort(filed, kind="stable")
        places = (filed + events)[order]
        self.events, self.time, self.now = np.append(events[order], 0), time, now
        self.stop = np.searchsorted(places, asked + np.searchsorted(time, now))
        self.count = self.stop - np.searchsorted(places, asked)

    def latest(self, values: Floats | Ints, lag: int) -> Floats | Ints:
        """The value of the lag-th latest event. It means nothing where `count` is below `lag`."""
        return np.asarray(values[self.events[np.maximum(self.stop - lag, 0)]])

    def age(self, lag: int) -> Floats:
        """Ticks since the lag-th latest event, or infinity."""
        return np.where(self.count >= lag, self.now - self.latest(self.time, lag), np.inf)

    def nearest(self, amounts: Floats, own: Floats) -> list[Floats]:
        """The relative difference to the most similar recent amount, its size, and that event's age."""
        best, age = np.full((2, len(own)), np.inf)
        for lag in range(1, LOOK_BACK + 1):
            other = self.latest(amounts, lag)
            with np.errstate(all="ignore"):
                difference = np.where(own == other, 0, (own - other) / (np.abs(own) + np.abs(other)))
            closer = (self.count >= lag) & (np.abs(difference) < np.abs(best))
            best, age = np.where(closer, difference, best), np.where(closer, self.age(lag), age)
        return [best, np.abs(best), age]


def recent_past(events: Events, amounts: Floats | None = None, rows: Ints | None = None) -> Singles:
    """[rows, features] for these events, or for all. Something that never happened is the largest float32.

    The first two are the ticks since the pair's last event, in the same direction and in the other. The rest
    describe what the source and the target each sent and received: how lately, how lately with a new partner,
    and how like this event in each column of `amounts` [events, columns], where NaN is a blank.
    """
    source, target, time = events
    every = np.arange(len(time))
    rows = every if rows is None else rows
    nodes = max(source.max(initial=0), target.max(initial=0)) + 1
    pair, reverse = source * nodes + target, target * nodes + source
    debuts = np.sort(np.unique(pair, return_index=True)[1])
    columns = [_Past(every, pair, time, key[rows], time[rows]).age(1) for key in (pair, reverse)]
    for node, role in product((source, target), repeat=2):
        past, new = (_Past(among, role, time, node[rows], time[rows]) for among in (every, debuts))
        found = [past.age(lag) for lag in LAGS] + [new.age(lag) for lag in NEW_TIE_LAGS]
        for column in () if amounts is None else amounts.T:
            found += past.nearest(column, column[rows])
        columns += [each.astype(np.float32) for each in found]
    return np.nan_to_num(np.column_stack(columns).astype(np.float32), copy=False)
