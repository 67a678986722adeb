"""Gatherings: the times that many people share at one public thing, such as a class or a payout."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.flows import PEAK
from tempoloom.models.generators.histories.rows import Calendar, Rows, codes, distinct
from tempoloom.models.graph.arrays import Ints, offsets
from tempoloom.models.privacy.anonymity import MIN_NODES


class Gatherings(NamedTuple):
    """In the order of things and times."""

    thing: Ints
    time: Ints
    size: Ints

    @classmethod
    def of(cls, rows: Rows, calendar: Calendar, rng: np.random.Generator) -> Self:
        """From rows whose targets are public. A thing has them if they hold most of its rows."""
        moment, thing = codes(rows.target, rows.time), codes(rows.target)
        by_chance = (
            np.bincount(thing)[thing] * calendar.step / (calendar.last - calendar.first + calendar.step)
        )
        shared = distinct(moment, rows.source)[moment] >= np.maximum(MIN_NODES, PEAK * by_chance)
        shared &= (2 * np.bincount(thing, shared) > np.bincount(thing))[thing]
        _, first, size = np.unique(moment[shared], return_index=True, return_counts=True)
        size = np.rint(size * rng.lognormal(0, peers.SIZE_NOISE, len(size))).astype(np.int64)
        return cls(rows.target[shared][first], rows.time[shared][first], size)

    def attended(self, rows: Rows) -> Rows:
        """The rows, of which those of these things go to their gatherings, in the same order."""
        own = np.flatnonzero(np.isin(rows.target, self.thing))
        frame = pl.DataFrame({"thing": rows.target[own], "time": rows.time[own]})
        share = frame.select(((pl.col("time").rank("ordinal") - 0.5) / pl.len()).over("thing")).to_series()
        ends, time = offsets(self.size), rows.time.copy()
        low, high = (ends[np.searchsorted(self.thing, rows.target[own], side)] for side in ("left", "right"))
        time[own] = self.time[np.searchsorted(ends, low + share.to_numpy() * (high - low), "right") - 1]
        return rows._replace(time=time)
