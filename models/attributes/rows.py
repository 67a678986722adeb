"""The rows that a column is learned from or drawn on, events or nodes, and what is known of each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Floats, Index, Ints, grouped
from tempoloom.models.log import BlankEnd, EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders, activity, is_short_list

NOBODY = -1
"""In place of an owner, for a row that shares its value with no other."""
HOUR = 3600
DAY = 24 * HOUR
PERIODS = 12
"""Windows of equal event count, over which a column may drift."""
PAUSES = 6
"""Classes of equal size, from the shortest pauses between two events of a tie to the longest."""
MOST_ROWS = 2**19
"""Coefficients are estimated from no more rows or pairs of rows, which puts them within about 0.003."""
HUB_SHARE = 0.01
"""The most that one node's events weigh in judging how values depend on activity and time."""

Share = Annotated[float, Field(ge=0, le=1)]


class Classes(NamedTuple):
    of_row: NDArray[np.integer[Any]]
    size: int


@dataclass
class Feature:
    """Something known of each row, on which a column may depend. It is worked out when first needed."""

    classify: Callable[[], Classes] | None = None
    """Sorts rows into classes, each of which may get a distribution of its own."""
    measure: Callable[[], NDArray[Any] | pl.Series] | None = None
    """Gives a quantity with which values may rise or fall. An array must hold counts or flags."""
    smooth: bool = False
    """The classes merely cut up the quantity."""
    structural: bool = False
    """It comes from the graph, so it ties a value to a node's stand-in, and must not single one out."""
    sample_size: int | None = None
    """How many independent cases stand behind it, if fewer than the rows."""
    is_category: bool = False
    incidental: bool = False
    """It tends to go with other features, which get the first chance to explain a column."""

    @cached_property
    def classes(self) -> Classes:
        assert self.classify is not None
        of_row, size = self.classify()
        return Classes(of_row.astype(np.min_scalar_type(size)), size)

    @cached_property
    def scores(self) -> Floats:
        """The quantity's ranks on a normal scale, with 0 for a blank."""
        from scipy.special import ndtri

        assert self.measure is not None
        quantity = self.measure()
        if isinstance(quantity, pl.Series):
            ranks = quantity.rank()
            levels = ((ranks - 0.5) / max(ranks.count(), 1)).fill_null(0.5).to_numpy()
            return np.asarray(ndtri(levels), np.float32)
        rows = np.bincount(quantity)
        scores = ndtri((np.cumsum(rows) - rows / 2) / len(quantity))
        return np.asarray(scores[quantity.astype(np.int64)], np.float32)


class View(NamedTuple):
    """A feature as a table's rows see it. Events see a node's feature `through` one of their ends."""

    feature: Feature
    through: Ints | None = None

    @property
    def is_category(self) -> bool:
        """Of the rows themselves."""
        return self.feature.is_category and self.through is None

    def classes(self, rows: Ints) -> Ints:
        return self.feature.classes.of_row[self._reach(rows)].astype(np.int64)

    def scores(self, rows: Ints) -> Floats:
        return self.feature.scores[self._reach(rows)]

    def _reach(self, rows: Ints) -> Ints:
        return rows if self.through is None else self.through[rows]


class Ties:
    """The events of a log, grouped by their pair of nodes."""

    def __init__(self, log: EdgeLog) -> None:
        self.log = log
        self.tie: Ints = pl.Series(log.tie).rank("dense").cast(pl.Int64).to_numpy() - 1
        self.count = int(self.tie.max(initial=-1)) + 1
        self.arc: Ints = 2 * self.tie + ((log.source > log.target) & log.layout.directed)
        """One direction of a tie. `arc ^ 1` is the other."""

    @cached_property
    def succession(self) -> tuple[Ints, Ints]:
        """The events by tie and time, and the class of the pause before each. A tie's first has `PAUSES`."""
        order = grouped(self.tie)
        later = np.flatnonzero(np.diff(self.tie[order]) == 0) + 1
        pause = np.full(len(order), PAUSES)
        if len(later):
            time = self.log.time[order]
            pause[later] = _bands(time[later] - time[later - 1], PAUSES).of_row
        return order, pause


class Ledger(NamedTuple):
    account: Ints
    """[event, 2]: whose balance it shows, and the other end."""
    sign: Floats
    """With which its amount counts for each."""
    opening: Floats
    """Per account, roughly, in the amounts' units."""


@dataclass
class Rows:
    """A table's rows. `known` grows by a feature for each column that is learned or drawn."""

    holders: Holders
    of_log: Ties | None = None
    """None for the node table."""
    known: dict[str, View] = field(default_factory=dict)
    kinds: list[str] = field(default_factory=list)
    """The known features that say what kind of event a row is."""
    keys: dict[str, Ints] = field(default_factory=dict)
    """Per row, the number of each key's id, or the row that each reference names, or `NOBODY`."""
    groups: dict[tuple[str, ...], tuple[Index, Index]] = field(default_factory=dict)
    """Those that `scopes.groups_of` has worked out."""
    node: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """Per node, its number in the whole network."""
    past: dict[str, Any] | None = None
    """What a `Memory` keeps of the earlier chunks' rows."""
    ledger: Ledger | None = None
    """While the amounts behind a balance are at hand."""

    def __len__(self) -> int:
        return len(self.holders.sides[0])

    @property
    def ties(self) -> Ties:
        assert self.of_log is not None, "the rows are nodes"
        return self.of_log

    @cached_property
    def influence(self) -> Floats:
        """A weight per row that keeps any one hub from passing its own values off as a trend."""
        busiest = np.max([np.bincount(side)[side] for side in self.holders.sides], axis=0)
        weights: Floats = np.minimum(1, max(1, HUB_SHARE * len(self)) / busiest)
        return weights

    @cached_property
    def people(self) -> Holders:
        """The holders, but for targets that are a short list, such as the steps of a process."""
        sizes = np.array(
            [np.count_nonzero(np.bincount(side)[: self.holders.known]) for side in self.holders.sides]
        )
        return self.holders.without_a_short_list() if is_short_list(sizes)[-1] else self.holders

    @cached_property
    def has_enough_nodes(self) -> bool:
        return bool(np.count_nonzero(np.bincount(np.concatenate(self.holders.sides))) >= MIN_NODES)

    def with_things(self, things: Ints | None) -> "Rows":
        """The same rows, for a column whose values are those of these things."""
        return self if things is None else replace(self, holders=self.holders.with_things(things))

    def add(self, name: str, feature: Feature) -> None:
        self.known[name] = View(feature)


def event_rows(log: EdgeLog) -> Rows:
    ties = Ties(log)
    rows = Rows(Holders.of_events(log), ties, kinds=["blank end"], node=np.arange(log.node_count))
    busy = activity(log)
    nodes = int(np.count_nonzero(busy))
    trends: dict[str, tuple[Callable[[], NDArray[Any]], int]] = {
        "source activity": (lambda: busy[log.source], nodes),
        "target activity": (lambda: busy[log.target], nodes),
        "tie weight": (lambda: np.bincount(ties.tie)[ties.tie], ties.count),
        "mutual": (lambda: np.bincount(ties.arc, minlength=2 * ties.count)[ties.arc ^ 1] > 0, ties.count),
        "first of tie": (lambda: pl.Series(ties.tie).is_first_distinct().to_numpy(), len(log)),
        "last of source": (lambda: pl.Series(log.source).is_last_distinct().to_numpy(), len(log)),
    }
    for name, (measure, sample_size) in trends.items():
        rows.add(name, Feature(measure=measure, structural=True, sample_size=sample_size))
    rows.add("loop", Feature(lambda: Classes((log.source == log.target).view(np.uint8), 2), structural=True))
    time = Feature(
        lambda: _bands(log.time, PERIODS), lambda: pl.Series(log.time), smooth=True, structural=True
    )
    rows.add("time", time)
    if log.layout.clock.ticks_per_second:
        rows.add("hour", Feature(lambda: Classes(local_seconds(log) // HOUR % 24, 24), structural=True))
        rows.add("weekday", Feature(lambda: Classes(local_seconds(log) // DAY % 7, 7), structural=True))
        rows.add("month", Feature(partial(_months, log), structural=True))
    for name, group in (("source", log.source), ("tie", ties.tie)):
        rows.add(f"pause of {name}", Feature(partial(_pauses, log, group), structural=True, incidental=True))
    rows.add("blank end", Feature(partial(_blank_ends, log)))
    rows.add("outgoing", Feature(lambda: Classes((busy[log.source] > busy[log.target]).view(np.uint8), 2)))
    return rows


def _months(log: EdgeLog) -> Classes:
    return Classes(
        local_seconds(log).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12, 12
    )


def _pauses(log: EdgeLog, group: Ints) -> Classes:
    """Class 0 for a group's first event, and then by powers of 8 of the seconds since the one before."""
    order = grouped(group)
    seconds = np.diff(log.time[order], prepend=0).clip(0) / (log.layout.clock.ticks_per_second or 1)
    pause = np.empty(len(log), np.int64)
    pause[order] = (np.diff(group[order], prepend=-1) == 0) * (
        1 + np.ceil(np.log2(1 + seconds) / 3).clip(0, 10)
    )
    return Classes(pause, 12)


def _blank_ends(log: EdgeLog) -> Classes:
    """A class for the loops of each `BlankEnd`, and 0 for all other rows."""
    kind = np.zeros(len(log), np.int8) if log.blank_end is None else 1 + log.blank_end
    return Classes(kind * (log.source == log.target), 1 + len(BlankEnd))


def node_rows(log: EdgeLog) -> Rows:
    rows = Rows(Holders.of(np.arange(log.node_count)))
    busy = activity(log)
    rows.add("role", Feature(lambda: Classes(roles(log), 4)))
    bands = partial(_bands, busy, 4, among=busy[busy > 0])  # a node table may list many without events
    rows.add(
        "activity", Feature(bands, lambda: pl.Series(busy).replace(0, None), smooth=True, structural=True)
    )
    return rows


def roles(log: EdgeLog) -> Ints:
    """Per node: 1 if it only sends, 2 if it only receives, 3 if it does both, and 0 without events."""
    role = np.zeros(log.node_count, np.int64)
    role[log.source] = 1
    role[log.target] |= 2
    return role


def first_in_group(group: Ints) -> Ints:
    """For each row, the first row of its group."""
    first = np.full(group.max(initial=0) + 1, len(group))
    np.minimum.at(first, group, np.arange(len(group)))
    return first[group]


def affordable(rows: Ints, candidates: int) -> Ints:
    """Thin the rows so that trying every candidate on them costs a few passes, however wide the table."""
    budget = int(np.clip(8 * len(rows), MOST_ROWS, 8 * MOST_ROWS))
    stride = min(len(rows) * candidates // budget, len(rows) // 1000) + 1
    return rows[::stride]


def at_most(rows: Ints, count: int = MOST_ROWS) -> Ints:
    """Evenly spaced rows."""
    return rows[:: len(rows) // count + 1]


def local_seconds(log: EdgeLog) -> Ints:
    clock = log.layout.clock
    return local(log.time, clock) // (clock.ticks_per_second or 1)


def _bands(quantity: Ints, count: int, among: Ints | None = None) -> Classes:
    """Classes of about equal size, among all the quantities or some. Equal ones stay together."""
    among = quantity if among is None else among
    cuts = np.sort(among)[np.arange(1, count) * len(among) // count]
    return Classes(np.searchsorted(cuts, quantity), count)
