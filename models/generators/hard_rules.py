"""The hard rules: what is always true of who meets whom in a log, and so of every network made from it."""

from typing import Literal, Self

import numpy as np

from tempoloom.models.graph.arrays import Index, Ints, run_starts
from tempoloom.models.graph.sides import second_side
from tempoloom.models.layout import Frozen, Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES

Pair = Literal["arc", "tie"]
"""An arc is one direction of a tie."""
End = Literal["source", "target"]

STRAYS = 0.005
"""The share of ties, or of simultaneous events, that may break a rule. More would lose rare habits."""
SUBJECT = 0.2
"""Nodes with this share of the events are what a log is about, and their loops are no strays."""
EVIDENT = 20
"""An end is exclusive if chance would have its nodes in two events at once so many times as often."""


class HardRules(Frozen):
    no_loops: bool = False
    sides: Literal["two", "one way"] | None = None
    """Ties run between two sides, or even so that sources never receive."""
    once: Pair | None = None
    """What never occurs twice."""
    once_at_a_time: Pair | None = None
    """What never occurs twice in one timestamp."""
    exclusive: tuple[End, ...] = ()
    """The ends at which a node has one event at a time, as a doctor has. Loops do not count."""

    def __bool__(self) -> bool:
        return any(dict(self).values())

    def under(self, hub_growth: float) -> Self:
        """A hub that is to grow cannot keep to one event at a time."""
        return self.model_copy(update={"exclusive": ()}) if hub_growth else self

    @classmethod
    def of(cls, log: EdgeLog, *, exact: bool) -> Self:
        """Unless `exact`, a few strays do not count, or a stored rule would tell of their presence."""
        tied, strays = log.source != log.target, 0 if exact else STRAYS
        source, target = log.source[tied], log.target[tied]
        second = second_side(source, target, log.node_count) if tied.any() else None
        pairs: dict[Pair, Ints] = {"tie": log.tie}
        if log.layout.directed:
            pairs["arc"] = log.source * log.node_count + log.target
        return cls(
            no_loops=tied.all() or (not exact and _loops_are_strays(log)),
            sides=None if second is None else "two" if second[source].any() else "one way",
            once=next((name for name, pair in pairs.items() if _is_once(pair, strays)), None),
            once_at_a_time=next(
                (name for name, pair in pairs.items() if is_once_at_a_time(pair, log.time, strays)), None
            ),
            exclusive=_exclusive(log, 0 if exact else MIN_NODES - 1) if log.layout.directed else (),
        )


def is_once_at_a_time(pair: Ints | Index, time: Ints, strays: float = STRAYS) -> bool:
    """Whether no two simultaneous events have one `pair`, but for that share of them."""
    stamp = shared_stamps(time)
    keys = np.sort(stamp[stamp > 0] << 32 | np.unique(pair[stamp > 0], return_inverse=True)[1])
    return bool(np.sum(np.diff(keys) == 0) <= strays * np.sum(np.diff(time) == 0))


def shared_stamps(time: Ints) -> Ints:
    """Per event, a number for its timestamp, or 0 if no other event has that."""
    starts = run_starts(time)
    return np.repeat(np.arange(1, len(starts)) * (np.diff(starts) > 1), np.diff(starts))


def _is_once(pair: Ints, strays: float) -> bool:
    counts = np.diff(run_starts(np.sort(pair)))
    return bool(np.sum(counts > 1) <= min(strays * len(counts), MIN_NODES - 1))


def _exclusive(log: EdgeLog, strays: int) -> tuple[End, ...]:
    """The ends that a unique key declares so, and those that are so beyond chance."""
    tied = log.source != log.target
    stamp = shared_stamps(log.time[tied])
    ends: dict[End, Ints] = {"source": log.source[tied], "target": log.target[tied]}
    stamp, shared = stamp[stamp > 0], stamp > 0
    clashes = {end: _equal_pairs(stamp << 32 | node[shared]) for end, node in ends.items()}
    unrelated = _equal_pairs(stamp) - sum(clashes.values())  # the events of one batch never share a target

    def is_evident(end: End) -> bool:
        by_chance = unrelated * np.sum((np.bincount(ends[end]) / len(ends[end])) ** 2)
        return bool(clashes[end] <= strays and by_chance >= EVIDENT * max(clashes[end], 1))

    return tuple(end for end in ends if _is_declared(log.layout, end) or is_evident(end))


def _equal_pairs(values: Ints) -> int:
    counts = np.unique(values, return_counts=True)[1]
    return int(counts @ (counts - 1) // 2)


def _is_declared(layout: Layout, end: End) -> bool:
    names = {column.name for column in layout.columns if column.role in (end, "time", "time_of_day")}
    return layout.database is not None and names in layout.database.unique_keys


def _loops_are_strays(log: EdgeLog) -> bool:
    """A row with a blank end is held as a loop, and is never one."""
    is_loop = log.source == log.target
    nodes, others = np.unique(log.source[is_loop]), np.array([log.source, log.target])[:, ~is_loop]
    few = len(nodes) < MIN_NODES and np.isin(others, nodes).sum() < SUBJECT * others.shape[1]
    return bool(few and log.blank_end is None and len(np.unique(log.tie[~is_loop])) >= MIN_NODES)
