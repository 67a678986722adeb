"""Amounts that a tie repeats exactly, such as a rent, where those of other ties vary."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from tempoloom.models.attributes.columns.codebook import Coded
from tempoloom.models.graph.arrays import Bools, Ints, grouped
from tempoloom.models.layout import Frozen

SIZES = (3, 6, 16)
"""Where the classes of series begin, by their events. Each is split into regular series and others."""
KINDS = 2 * (len(SIZES) + 1)
PUNCTUAL = 0.15
"""A gap within this share of the one before it is regular. Months differ by 0.11."""
PRIOR = 10
"""In pairs of events: how far a class leans on the others. More hides small classes, and blurs them."""
LEAST_EXCESS, MOST_CHANCE = 0.02, 0.1
"""Repeats are modelled if they exceed chance by this share, in a column with few values equal by chance."""

Chance = Annotated[float, Field(ge=0, le=1)]


class Series:
    """The filled rows of a column, by a key such as the direction of a tie, and then by time."""

    def __init__(self, key: Ints, filled: Bools, time: Ints) -> None:
        self.rows = np.flatnonzero(filled)[grouped(key[filled])]
        opens = np.diff(key[self.rows], prepend=-1) != 0
        series = np.cumsum(opens) - 1
        self.place = np.arange(len(series)) - np.flatnonzero(opens)[series]
        gap = np.diff(time[self.rows], prepend=0)
        punctual = (self.place > 1) & (gap > 0) & (abs(gap - np.roll(gap, 1)) <= PUNCTUAL * gap)
        size = np.bincount(series)
        regular = np.bincount(series, punctual) > np.maximum(size - 2, 0) / 2
        self.kind = (2 * np.searchsorted(SIZES, size, "right") + regular)[series]


class Repeats(Frozen):
    """A Markov chain along each series: does an event have the value of the one before it?"""

    chances: tuple[tuple[Chance, Chance, Chance], ...] = Field(min_length=KINDS, max_length=KINDS)
    """Per kind of series: for its second event, after a new value, and after a repeat."""

    @classmethod
    def find(cls, coded: Coded, series: Series) -> Self | None:
        units, later = coded.units[series.rows], series.place > 0
        if later.sum() < 2 * PRIOR:
            return None
        chance = ((np.unique(units, return_counts=True)[1] / len(units)) ** 2).sum()
        repeats = later & (units == np.roll(units, 1))
        if chance > MOST_CHANCE or repeats.sum() < max((2 * chance + LEAST_EXCESS) * later.sum(), PRIOR):
            return None
        state = np.where(series.place == 1, 0, 1 + np.roll(repeats, 1))
        cell = (3 * series.kind + state)[later]
        hits, pairs = (np.bincount(cell, w, 3 * KINDS).reshape(KINDS, 3) for w in (repeats[later], None))
        overall = hits.sum(axis=0) / np.maximum(pairs.sum(axis=0), 1)
        shares = (hits + PRIOR * overall) / (pairs + PRIOR)
        return cls(chances=((shares - chance) / (1 - chance)).clip(0).round(3).tolist())

    def apply(self, coded: Coded, series: Series, rng: np.random.Generator) -> Coded:
        second, after_new, after_repeat = np.array(self.chances)[series.kind].T
        draw, index = rng.random(len(second)), np.arange(len(second))
        repeats = (series.place > 0) & (draw < np.where(series.place == 1, second, after_new))
        # Between the two chances, an event does as the one before it did.
        as_before = (series.place > 1) & ~repeats & (draw < after_repeat)
        repeats = repeats[np.maximum.accumulate(index * ~as_before)]
        origin = np.arange(len(coded.units))
        origin[series.rows] = series.rows[np.maximum.accumulate(index * ~repeats)]
        return coded.take(origin)
