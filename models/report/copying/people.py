"""What a network shows to an outsider who knows a person's rows: their values, items and times.

A person is described in many ways, each a set of tokens such as "this amount on this day". A description
gives two kinds of clue: whether the network has its tokens at all, and whether one node has them together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tempoloom.models.graph.arrays import Floats, Ints, run_starts
from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.copying.clues import Records
from tempoloom.models.report.views.arrays import Hashes, hash_sums, mix
from tempoloom.models.report.views.columns import Columns
from tempoloom.models.schema import Table

SENT = 0.25
"""The share of its rows that a sender sends. With less, shops would count for the sake of their refunds."""
POPULAR = 10
"""The outsider is told which node stands for a partner that has so many ties, as a shop is easily told.
Whether a rarer one is in the input at all would follow from one person."""
ITEMS = "item", "item and day", "two items in a row"
"""These count only where one node has them together. How often a partner occurs is its degree, which a
network keeps on purpose."""
DAY, FEWEST_DAYS = 86_400, 30
"""A log with fewer days, or without dates, is cut into 100 parts in their place."""
NEAR = 0.02
"""The width of the cells of numbers that count as alike. Wider cells forgive more noise, and tell less."""
SERIES = 3
"""The fewest days on which a series has rows."""
GROUPS = 6
"""Columns beyond so many share their descriptions. More keep one column's leak apart, and cost time."""
RARE = 2
"""The most real people who have a token that names them: one, and the other end of the row."""
CANDIDATES = 2400
"""How many of the network's most active nodes are searched for a person's double."""
MOST_PAIRS = 10**7
"""Of people and nodes with a token in common, per description. The commonest tokens give way."""


class Description(NamedTuple):
    """Pairs of a record and one of its tokens."""

    record: Ints
    token: Hashes

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(
            np.concatenate([each.record for each in parts]), np.concatenate([each.token for each in parts])
        )


class Values(NamedTuple):
    """A column, per row of some records."""

    exact: Hashes
    near: Hashes | None
    """Of numbers."""

    @classmethod
    def of(cls, column: pl.Series, rows: Ints, seed: int) -> Self:
        """A column's `seed` keeps its tokens apart from those of the others."""
        if not column.dtype.is_numeric():
            return cls(column.cast(pl.String).hash(seed).to_numpy()[rows], None)
        number = column.cast(pl.Float64)
        cell = (number.abs().log() / NEAR).floor()
        return cls(number.hash(seed).to_numpy()[rows], cell.hash(seed).to_numpy()[rows])


def senders(records: Records, log: EdgeLog) -> Records:
    """The records of nodes that act. A guest's purchase, which has no source, makes no product one."""
    source = np.where(log.has("source"), log.source, -1)
    sent = (source[records.event] == records.owners[records.record]) | (not log.layout.directed)
    return records.where(
        (np.bincount(records.record, sent) >= SENT * np.bincount(records.record))[records.record]
    )


@dataclass(frozen=True)
class Outsider:
    real: EdgeLog
    targets: Records
    """Of the real log."""
    columns: Columns
    """Those of the generator's input, whose stand-ins the outsider is told."""

    def clues(self, log: EdgeLog, records: Records, origin: Ints) -> dict[str, list[Floats]]:
        """By description, and each with a value per target. `origin` has the real node for each of `log`."""
        found = {"size": [np.log(np.bincount(self.targets.record))]}
        if len(records) < 2:
            return found
        candidates = np.flatnonzero(records.rank < CANDIDATES)
        likeness = np.zeros((len(self.targets), len(candidates)), np.float32)
        for name, theirs in self._describe(log, records, origin):
            asks, holds = _incidence(self._known[name], theirs, len(self.targets), len(records))
            cosine = _cosine(asks, holds[candidates])
            found[name] = _best(cosine) + ([] if name in ITEMS else _occurrence(asks, holds))
            likeness += cosine
        return found | {"all together": _best(likeness)}

    @cached_property
    def _known(self) -> dict[str, Description]:
        return dict(self._describe(self.real, self.targets, np.arange(self.real.node_count)))

    @cached_property
    def _day(self) -> int:
        """In ticks."""
        span, day = int(np.ptp(self.real.time)), DAY * (self.real.layout.clock.ticks_per_second or 0)
        return day if 0 < day * FEWEST_DAYS <= span else max(span // 100, 1)

    @cached_property
    def _item(self) -> Ints:
        """Per real node, itself if it is popular or public, or else -1. The last entry is for node -1."""
        degree = np.bincount(
            np.concatenate(tie_nodes(np.unique(self.real.tie))), minlength=self.real.node_count + 1
        )
        named = np.append(self.real.public.named, False) if self.real.public else False
        return np.where((degree >= POPULAR) | named, np.arange(len(degree)), -1)

    def _describe(self, log: EdgeLog, records: Records, origin: Ints) -> Iterator[tuple[str, Description]]:
        record, day = records.record, records.time // self._day
        values, own = self._values(log, "events", records.event), self._values(log, "nodes", records.owners)
        sent = (log.source[records.event] == records.owners[record]) & log.layout.directed
        kind = mix(sent.astype(np.int64), *(each.exact for each in values if each.near is None))
        row = mix(kind, *(each.exact for each in values))
        item = self._item[origin[records.partner]]
        known = (item >= 0) & (records.partner != records.owners[record])

        yield "time", Description(record, mix(records.time))
        yield "day", Description(record, mix(day))
        yield ITEMS[0], Description(record[known], mix(item[known]))
        yield ITEMS[1], Description(record[known], mix(item, day)[known])
        later = np.flatnonzero(known[1:] & known[:-1] & (np.diff(record) == 0)) + 1
        yield ITEMS[2], Description(record[later], mix(item[later - 1], item[later]))
        yield from _baskets(records, day, row)
        yield from _series(records, day, kind, [each.near for each in values if each.near is not None])
        if values:
            yield "row", Description(record, row)
            yield "row and day", Description(record, mix(row, day))
            yield "kind and day", Description(record, mix(kind, day))
        for first in range(min(len(values), GROUPS)):
            yield from _of_columns(f"column {first}", record, day, values[first::GROUPS])
        if own:
            whole = mix(*(each.exact for each in own))
            yield "node's row", Description(np.arange(len(records)), whole)
            yield (
                "node's value",
                Description.joined([Description(np.arange(len(records)), each.exact) for each in own]),
            )

    def _values(self, log: EdgeLog, table: Table, rows: Ints) -> list[Values]:
        """The columns that a network keeps. Keys get fresh ids, and tell nothing."""
        screen, found = self.columns.screens[table], []
        for seed, note in enumerate(each for each in screen.notes() if each.action == "kept"):
            column = self.columns.of(log, note)
            if column is None:
                column = screen.frame[note.name].clear(rows.max() + 1)
            found.append(Values.of(column, rows, seed))
        return found


def _of_columns(
    name: str, record: Ints, day: Ints, columns: list[Values]
) -> Iterator[tuple[str, Description]]:
    near = [each.near for each in columns if each.near is not None]
    tokens = {
        name: [each.exact for each in columns if each.near is not None],
        f"{name} and day": [mix(each.exact, day) for each in columns],
        f"{name}, roughly, and day": [mix(each, day) for each in near],
    }
    for title, found in tokens.items():
        if found:
            yield title, Description.joined([Description(record, each) for each in found])


def _baskets(records: Records, day: Ints, row: Hashes) -> Iterator[tuple[str, Description]]:
    """Of the rows that a person has at one moment, and on one day."""
    for name, time in (("moment", records.time), ("day", day)):
        starts = run_starts(mix(records.record, time))
        first, size = starts[:-1], np.diff(starts)
        yield f"size of a {name}, and day", Description(records.record[first], mix(size, day[first]))
    # What a day holds survives any shift in time, and any change of partners.
    contents = hash_sums(np.repeat(np.arange(len(size)), size), row, len(size))
    yield "contents of a day", Description(records.record[first][size > 1], contents[size > 1])


def _series(
    records: Records, day: Ints, kind: Hashes, numbers: list[Hashes]
) -> Iterator[tuple[str, Description]]:
    """Of the rows of one kind with one partner, or with a blank end."""
    key = mix(records.record, records.partner, kind)
    order = np.argsort(key, kind="stable")
    order = order[run_starts(mix(key, day)[order])[:-1]]
    starts = run_starts(key[order])
    long = np.diff(starts) >= SERIES
    first, last = order[starts[:-1][long]], order[starts[1:][long] - 1]
    record, count = records.record[first], np.diff(starts)[long]
    ends = [
        Description(record, mix(kind[first], day[rows], np.full(len(first), end)))
        for end, rows in enumerate((first, last))
    ]
    yield "start or end of a series", Description.joined(ends)
    yield "start and end of a series", Description(record, mix(day[first], day[last]))
    yield "whole series", Description(record, mix(kind[first], day[first], day[last], count))
    if numbers:
        yield (
            "rough amount of a series",
            Description.joined([Description(record, mix(kind, each)[last]) for each in numbers]),
        )


def _incidence(
    ours: Description, theirs: Description, targets: int, records: int
) -> tuple[csr_array, csr_array]:
    """[record, token] for both: 1 where it has the token."""
    tokens, token = np.unique(np.append(ours.token, theirs.token), return_inverse=True)
    asks, holds = (
        csr_array((np.ones(len(own), np.bool_), (each.record, own)), (count, len(tokens))).astype(np.float32)
        for each, own, count in zip(
            (ours, theirs), np.split(token, [len(ours.token)]), (targets, records), strict=True
        )
    )
    return asks, holds


def _occurrence(asks: csr_array, holds: csr_array) -> list[Floats]:
    """The share of a target's tokens that occur, how scarce they are, and the surplus of its rare ones.

    No token's count is set against the real log's. That would tell members by any total that is kept, to an
    outsider who already has everyone's rows.
    """
    askers, holders, size = asks.sum(0), holds.sum(0), asks.sum(1).clip(1)
    rare, occurs = (askers > 0) & (askers <= RARE), holders > 0
    expected = occurs[rare].sum() / max(rare.sum(), 1)
    surplus = asks @ (rare * (occurs - expected)) / np.sqrt((asks @ rare).clip(1))
    return [asks @ occurs / size, asks @ (1 / (1 + holders)) / size, surplus]


def _cosine(asks: csr_array, holds: csr_array) -> Floats:
    """[target, candidate], with tokens weighted by their inverse document frequency."""
    holders = holds.sum(0)
    weight, pairs = np.log1p(holds.shape[0] / (1 + holders)) ** 2, asks.sum(0) * holders
    ascending = np.sort(pairs)
    affordable = pairs <= ascending[ascending.cumsum(dtype=np.float64) <= MOST_PAIRS].max(initial=0)
    shared = np.flatnonzero(affordable & (pairs > 0))
    overlap = ((asks[:, shared] * weight[shared]) @ holds[:, shared].T).toarray()
    ours, theirs = (np.sqrt(each @ weight).clip(1e-9) for each in (asks, holds))
    return np.asarray(overlap / ours[:, None] / theirs)


def _best(likeness: Floats) -> list[Floats]:
    """Per target: how like it the likest candidate is, and by how much it leads the next."""
    others = likeness.copy()
    others[np.arange(len(others)), likeness.argmax(1)] = 0
    return [likeness.max(1), likeness.max(1) - others.max(1)]
