"""A log prepared for measuring, with the indexes that several properties share."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import RLock
from typing import Any, NamedTuple, Self, TypeVar, cast

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.graph.arrays import Ints, run_starts
from tempoloom.models.graph.events import Events, time_scales
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.views.arrays import Hashes, Runs, gather, hash_sums, mix
from tempoloom.models.report.views.binning import Binning
from tempoloom.models.report.views.columns import Columns
from tempoloom.models.report.views.graph import Graph
from tempoloom.models.report.wording import Unit

Result = TypeVar("Result")

SHUFFLE_WINDOWS, SMALLEST_WINDOW = 60, 30
"""More windows keep more of who is active when, and bring back more real events by chance."""
REFINEMENTS = 3
"""Each round of hashing tells more nodes apart, and costs a pass over the events."""


class Setting(NamedTuple):
    """What the logs of one report have in common."""

    directed: bool
    bipartite: bool
    time_unit: Unit
    ticks_per_unit: float
    columns: Columns


@dataclass(frozen=True, eq=False)
class View:
    """Events between the active nodes, numbered and ordered by behaviour alone.

    So no figure depends on what nodes are called, or on how a file orders simultaneous events.
    """

    log: EdgeLog
    setting: Setting
    whole: Events
    """With self-loops. Times are shared ticks since the real log's first event."""
    rows: Ints
    """The log's row for each event of `whole`."""
    nodes: Ints
    """The log's number for each node."""
    signature: int
    """Equal for two logs that differ only in node names, row order and a shift of time."""
    is_shuffle: bool = False
    _results: dict[object, Any] = field(default_factory=dict, init=False)
    _lock: RLock = field(default_factory=RLock, init=False)

    @classmethod
    def of(cls, log: EdgeLog, time: Ints, setting: Setting) -> Self:
        elapsed = time - time[0]
        active = np.flatnonzero(np.bincount(np.concatenate([log.source, log.target])))
        marks = _marks(log, elapsed, setting.directed, len(active))
        nodes = active[np.argsort(marks[active], kind="stable")]
        number = np.zeros(log.node_count, np.int64)
        number[nodes] = np.arange(len(nodes))
        source, target = number[log.source], number[log.target]
        if not setting.directed:  # a file's choice of first column must not count, so toss a coin
            low, high = np.minimum(source, target), np.maximum(source, target)
            heads = mix(low, high, elapsed) % 2 == 0
            source, target = np.where(heads, low, high), np.where(heads, high, low)

        hashes = mix(marks[nodes][source], marks[nodes][target], elapsed)
        moment = np.cumsum(np.diff(time, prepend=time[0]) > 0)
        rows = np.argsort(moment << 32 | (hashes >> 32).view(np.int64), kind="stable")
        return cls(log, setting, Events(source[rows], target[rows], time), rows, nodes, int(hashes.sum()))

    def shuffle(self) -> Self:
        """The baseline: targets are permuted within windows of equally many events.

        So that it is no copy, self-loops trade nodes, and where most targets are one node, sources move.
        """
        source, target = self.whole.source.copy(), self.whole.target.copy()
        rng, loop = np.random.default_rng(self.signature), source == target
        for window in windows(np.flatnonzero(~loop)):
            ours, theirs = (_commonest_share(end[window]) for end in (source, target))
            end = source if theirs > max(ours, 0.5) else target
            end[window] = rng.permutation(end[window])
        for window in windows(np.flatnonzero(loop)):
            source[window] = target[window] = rng.permutation(source[window])
        return replace(self, whole=Events(source, target, self.whole.time), signature=0, is_shuffle=True)

    def once(self, function: Callable[["View"], Result]) -> Result:
        """The function's result for this view, which is kept for the next log that is measured against it."""
        with self._lock:
            if function not in self._results:
                self._results[function] = function(self)
        return cast(Result, self._results[function])

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @cached_property
    def events(self) -> Events:
        """Without self-loops, which join no two nodes."""
        joins = self.whole.source != self.whole.target
        return self.whole if joins.all() else Events(*(column[joins] for column in self.whole))

    @cached_property
    def event_rows(self) -> Ints:
        """The log's row for each of `events`."""
        return np.asarray(self.rows[self.whole.source != self.whole.target])

    @cached_property
    def by_node(self) -> Runs:
        """Each node's event ends in time order. End 2e is the source of event e, and 2e + 1 its target."""
        return gather(np.column_stack([self.events.source, self.events.target]).ravel(), self.node_count)

    @cached_property
    def by_tie(self) -> Runs:
        """Each tie's events in time order."""
        source, target, _ = self.events
        low, high = np.minimum(source, target), np.maximum(source, target)
        order = gather(high, self.node_count).order
        order = order[gather(low[order], self.node_count).order]
        return Runs(order, run_starts((low * self.node_count + high)[order]))

    @cached_property
    def graph(self) -> Graph:
        """The ties, in the order of `by_tie`."""
        first = self.by_tie.order[self.by_tie.offsets[:-1]]
        source, target = self.events.source[first], self.events.target[first]
        return Graph(np.minimum(source, target), np.maximum(source, target), self.node_count)

    @cached_property
    def node_gaps(self) -> Ints:
        """The waits between a node's consecutive events, node by node."""
        times: Ints = self.events.time[self.by_node.order >> 1]
        return (times[1:] - times[:-1])[self.by_node.continues()]

    @cached_property
    def time_scales(self) -> tuple[int, int] | None:
        """A short and a long scale: the median and the 90th percentile of the waits that are not 0."""
        return time_scales(self.node_gaps)

    @cached_property
    def step(self) -> int:
        """The ticks in one step of the log's clock, or 0 if all events have one time."""
        return int(np.gcd.reduce(np.diff(self.whole.time)))

    @property
    def binnings(self) -> list[Binning]:
        return self.setting.columns.binnings

    def column(self, note: ColumnNote) -> pl.Series | None:
        """As a report may show it, in the order of the log."""
        if note not in self._results:
            self._results[note] = self.setting.columns.of(self.log, note)
        return cast(pl.Series | None, self._results[note])


def windows(rows: Ints) -> list[Ints]:
    """Some events in consecutive groups, within which a shuffle moves things."""
    return np.array_split(rows, min(max(len(rows) // SMALLEST_WINDOW, 1), SHUFFLE_WINDOWS))


def _commonest_share(nodes: Ints) -> float:
    return int(np.unique(nodes, return_counts=True)[1].max(initial=0)) / max(len(nodes), 1)


def _marks(log: EdgeLog, elapsed: Ints, directed: bool, active: int) -> Hashes:
    """Hash each node's times, and then its partners' hashes for as long as that tells more nodes apart."""
    marks = np.zeros(log.node_count, np.uint64)
    sending = mix(elapsed)
    receiving = mix(sending) if directed else sending
    distinct = 0
    for _ in range(1 + REFINEMENTS):
        sent = hash_sums(log.source, mix(sending + marks[log.target]), log.node_count)
        marks = mix(sent + hash_sums(log.target, mix(receiving + marks[log.source]), log.node_count))
        before, distinct = distinct, len(run_starts(np.sort(marks))) - 1
        if distinct == before or distinct == active + (active < log.node_count):  # idle nodes share a mark
            break
    return marks
