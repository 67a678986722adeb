"""What a network shows to an outsider who knows when a tie, or a node, was active, and knows no ids.

A *record* is the events of one tie or of one node. A *clue* is a number that says how much the network's
records resemble a real one, whichever nodes they belong to.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from tempoloom.models.graph.arrays import Bools, Floats, Ints, grouped, run_starts
from tempoloom.models.graph.events import Events, node_gaps, time_scales
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.report.views.arrays import Hashes, mix

WINDOWS = 60
"""More windows tell records apart better, and forgive less of a shift in time."""
PIECES = (1, 3, 10)
"""Profiles are also compared in so many pieces, since a generator may pass on only a part of one."""
NEIGHBOURS = 5
CANDIDATES = 4000
"""How many of the network's most active records are searched. More cost time, and add little."""
MOST_HOLDERS = 30
"""A token that more records hold than this tells little about any of them, and is slow to follow."""


class Scales(NamedTuple):
    """The units in which time is read."""

    cuts: Ints
    """The edges of windows with equally many events."""
    resolutions: list[int]

    @classmethod
    def of(cls, events: Events) -> Self:
        cuts = np.unique(events.time[np.arange(1, WINDOWS) * (len(events.time) - 1) // WINDOWS])
        short, long = time_scales(node_gaps(events)) or (1, 1)
        return cls(cuts, sorted({1, max(short // 10, 1), short, max(round((short * long) ** 0.5), 1), long}))


@dataclass(frozen=True)
class Records:
    """Rows sorted by record and then by time. Record r belongs to the tie or node `owners[r]`."""

    owners: Ints
    record: Ints
    partner: Ints
    time: Ints
    event: Ints
    """Each row's place in its log."""
    scales: Scales

    @classmethod
    def of(cls, owner: Ints, partner: Ints, time: Ints, event: Ints, scales: Scales) -> Self:
        """From rows in time order."""
        owners, record = np.unique(owner, return_inverse=True)
        order = grouped(record)
        return cls(owners, record[order], partner[order], time[order], event[order], scales)

    @classmethod
    def of_ties(cls, events: Events, scales: Scales) -> Self:
        """An owner is the tie's `tie_keys`."""
        source, target, time = events
        return cls.of(tie_keys(source, target), np.zeros_like(time), time, np.arange(len(time)), scales)

    @classmethod
    def of_nodes(cls, events: Events, scales: Scales) -> Self:
        ends = np.column_stack([events.source, events.target])
        event = np.arange(ends.size) // 2
        return cls.of(ends.ravel(), ends[:, ::-1].ravel(), events.time[event], event, scales)

    def __len__(self) -> int:
        return len(self.owners)

    def where(self, rows: Bools) -> Self:
        owner = self.owners[self.record[rows]]
        return self.of(owner, self.partner[rows], self.time[rows], self.event[rows], self.scales)

    def most_active(self, count: int) -> Self:
        return self.where(self.rank[self.record] < count)

    @cached_property
    def rank(self) -> Ints:
        """Each record's place, from 0, by how much there is to know it by: partners, windows and events."""
        first = np.unique(mix(self.record, self.partner, self.window), return_index=True)[1]
        history = np.bincount(self.record[first]) * np.log1p(np.bincount(self.record))
        return np.argsort(np.lexsort((mix(self.owners), -history)))

    @cached_property
    def window(self) -> Ints:
        return np.searchsorted(self.scales.cuts, self.time)

    @cached_property
    def contacts(self) -> tuple[Ints, Ints, Ints]:
        """Per record and partner: the first row, the last row and the number of rows."""
        key = self.record << 32 | self.partner
        order = np.argsort(key, kind="stable")
        starts = run_starts(key[order])
        return order[starts[:-1]], order[starts[1:] - 1], np.diff(starts)

    @cached_property
    def twin(self) -> Ints:
        """Per record, itself or the first of two nodes that are each other's main partner."""
        first, _, count = self.contacts
        first, main = first[np.argsort(count, kind="stable")], np.zeros(len(self), np.int64)
        main[self.record[first]] = self.partner[first]
        own, other = np.arange(len(self)), np.searchsorted(self.owners, main).clip(max=len(self) - 1)
        return np.where(
            (self.owners[other] == main) & (main[other] == self.owners), np.minimum(own, other), own
        )

    def tokens(self) -> Iterator[tuple[Ints, Hashes]]:
        """Ways to describe records as sets of tokens. Each gives a record and a token per row."""
        record, time, window = self.record, self.time, self.window
        for resolution in self.scales.resolutions:
            yield record, mix(time // resolution)
        starts = run_starts(record * WINDOWS + window)
        yield record[starts[:-1]], mix(window[starts[:-1]], np.diff(starts))
        first, last, count = self.contacts
        yield record[first], mix(window[first], window[last], count)
        # Three gaps in a row survive any shift in time.
        moments = run_starts(mix(record, time))[:-1]
        whole, gaps = record[moments][3:] == record[moments][:-3], np.diff(time[moments])
        yield record[moments][3:][whole], mix(gaps[:-2][whole], gaps[1:-1][whole], gaps[2:][whole])

    def profiles(self, with_contacts: bool) -> list[Floats]:
        """Tables of [record, window]: events and, if asked, first and last contacts."""
        cell, size = self.record * WINDOWS + self.window, len(self) * WINDOWS
        cells = [cell, *(cell[rows] for rows in self.contacts[:2] if with_contacts)]
        return [np.bincount(each, minlength=size).reshape(-1, WINDOWS).astype(np.float64) for each in cells]


def clues(targets: Records, network: Records) -> Floats:
    """[target, clue]"""
    found = [np.log(np.bincount(targets.record)), np.log1p(targets.rank)]
    targets = replace(targets, scales=network.scales)
    if len(network) >= NEIGHBOURS:
        found += company(targets, np.sort(network.time))
        for ours, theirs in zip(targets.tokens(), network.tokens(), strict=True):
            found += _shared_tokens(*ours, *theirs, (len(targets), len(network)))
        found += _near_profiles(targets, network.most_active(CANDIDATES))
    return np.column_stack(found)


def company(targets: Records, clock: Ints) -> Iterator[Floats]:
    """How quiet the network is around the moments at which each target acts."""
    for reach in (0, *targets.scales.resolutions):
        near = np.searchsorted(clock, targets.time + reach, "right") - np.searchsorted(
            clock, targets.time - reach
        )
        yield np.bincount(targets.record, 1 / (1 + near)) / np.bincount(targets.record)


def _shared_tokens(
    target: Ints, ours: Hashes, record: Ints, theirs: Hashes, counts: tuple[int, int]
) -> list[Floats]:
    """How many of a target's tokens the network has at all, and how many its likest record has."""
    keys, key = np.unique(np.append(ours, theirs), return_inverse=True)
    asks, holds = (
        csr_array((np.ones(len(rows), np.bool_), (rows, tokens)), (count, len(keys))).astype(np.float64)
        for rows, tokens, count in zip((target, record), np.split(key, [len(ours)]), counts, strict=True)
    )
    holders, size = holds.sum(0), asks.sum(1).clip(1)
    rare = np.flatnonzero(holders <= MOST_HOLDERS)
    overlap = (asks * (1 / np.sqrt(1 + holders))).tocsc()[:, rare] @ holds.tocsc()[:, rare].T
    cosine = (overlap * (1 / np.sqrt(holds.sum(1).clip(1)))).max(1).toarray() / np.sqrt(size)
    missing, scarce = asks @ (holders == 0), asks @ (1 / (1 + holders))
    return [missing / size, np.log1p(missing), scarce / size, cosine, overlap.max(1).toarray() / size]


def _near_profiles(targets: Records, network: Records) -> Iterator[Floats]:
    """How near the nearest profile is, by itself and against the next nearest."""
    ours, theirs = (each.profiles(bool(targets.partner.any())) for each in (targets, network))
    for a, b in zip(ours, theirs, strict=True):
        yield from _nearness(a.sum(1, keepdims=True), b.sum(1, keepdims=True))
        yield from _nearness(np.sqrt(a.cumsum(1)), np.sqrt(b.cumsum(1)))
        for count in PIECES:
            pieces = zip(
                np.array_split(np.sqrt(a), count, 1), np.array_split(np.sqrt(b), count, 1), strict=True
            )
            found = np.stack([_nearness(*piece) for piece in pieces])
            yield from found.mean(0)
            yield from (*found.min(0)[1:], *found.max(0)[:1]) if count > 1 else ()
    if len(ours) > 1:  # a generator that keeps degrees gives itself away to a search that insists on them
        a, b = (
            np.hstack([np.sqrt(first.cumsum(1)), np.sqrt(last.cumsum(1)), 50 * first.sum(1, keepdims=True)])
            for _, first, last in (ours, theirs)
        )
        yield from _nearness(a, b)


def _nearness(points: Floats, others: Floats) -> Floats:
    """[3, point]: the log of the least distance, and of its ratios to the second and the last neighbour's."""
    distances, filled = np.zeros((len(points), NEIGHBOURS)), points.any(1)
    if filled.any():
        search = NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm="brute").fit(others)
        distances[filled] = search.kneighbors(points[filled])[0]
    logs = np.log(distances.round(4) + 0.1).T
    return np.stack([logs[0], logs[0] - logs[1], logs[0] - logs[-1]])
