"""The groups of events whose earlier values a row may follow: its tie's, its source's, a key's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tempoloom.models.attributes.rows import DAY, HOUR, NOBODY, Rows, local_seconds
from tempoloom.models.graph.arrays import Index, Ints, grouped
from tempoloom.models.log import ENDS


class Scope(NamedTuple):
    """A row joins the rows that agree with it in some parts, and reads those whose parts are its `reads`."""

    joins: tuple[str, ...]
    reads: tuple[str, ...] = ()
    """Nothing, if it reads the group that it joins."""

    @property
    def lasts(self) -> bool:
        return not {"time", "hour", "day", "row"} & set(self.joins)

    @property
    def is_crowd(self) -> bool:
        """Whether its groups hold everyone's rows, and so grow with the scale."""
        return set(self.joins) <= {"kind", "time", "hour", "day"}


SCOPES = {
    "target of a kind": Scope(("target", "kind")),
    "series": Scope(("arc", "kind")),
    "monthly series": Scope(("arc", "kind", "day of the month")),
    "source of a kind": Scope(("source", "kind")),
    "moment": Scope(("anyone", "time")),
    "source": Scope(("source",)),
    "tie": Scope(("tie",)),
    "target": Scope(("target",)),
    "reverse": Scope(("arc",), ("reverse",)),
    "to the source": Scope(("target",), ("source",)),
    "from the target": Scope(("source",), ("target",)),
    "time": Scope(("kind", "time")),
    "hour": Scope(("kind", "hour")),
    "day": Scope(("kind", "day")),
}
MONTHS = 1.5
"""In a shorter log, the rows of one day of the month are merely those of one day."""
MIXER = np.int64(0x5851F42D4C957F2D)


def scopes_of(table: Rows) -> dict[str, Scope]:
    """The usual ones, and one for each key and reference that has its ids by now."""
    of_keys = {name: Scope((name,)) for name in table.keys if name.startswith("key:")}
    of_references = {name: Scope(("row",), (name,)) for name in table.keys if name.startswith("reference:")}
    return SCOPES | of_keys | of_references


def keys_of(parts: Sequence[str], table: Rows, kinds: Sequence[str]) -> Ints:
    """Per event, a number for its group that is the same in every chunk, or `NOBODY`."""
    found = [key for part in parts for key in _parts(part, table, kinds)]
    return np.where(np.any([key == NOBODY for key in found], axis=0), NOBODY, _mixed(found, len(table)))


def groups_of(scope: Scope, table: Rows, kinds: Sequence[str]) -> tuple[Index, Index]:
    """Per event, the groups that it joins and reads, as `numbered` gives them. Columns share them."""
    key = (*scope.joins, "|", *scope.reads, *(kinds if "kind" in scope.joins else ()))
    if key not in table.groups:
        reads = keys_of(scope.reads, table, kinds) if scope.reads else None
        table.groups[key] = numbered(keys_of(scope.joins, table, kinds), reads)
    return table.groups[key]


def numbered(joins: Ints, reads: Ints | None) -> tuple[Index, Index]:
    """The groups, counted from 0. A group that no other row could read is `NOBODY`."""
    both = joins if reads is None else np.append(joins, reads)
    number = np.unique_inverse(both).inverse_indices
    joined, read = number[: len(joins)], number[-len(joins) :]
    joiners, readers = (np.bincount(each, minlength=number.max() + 1) for each in (joined, read))
    needed = joiners > 1 if reads is None else (joiners > 0) & (readers > 0)
    needed[number[both == NOBODY]] = False
    kept = np.where(needed, np.cumsum(needed) - 1, NOBODY).astype(np.int32)
    return (same := kept[joined]), same if reads is None else kept[read]


def latest(keys: Ints, count: int) -> Ints:
    """The last so many rows of each group."""
    _, group, size = np.unique(keys, return_inverse=True, return_counts=True)
    order = grouped(group)
    behind = np.cumsum(size).repeat(size) - np.arange(len(order))
    return np.asarray(order[(behind <= count) & (keys[order] != NOBODY)])


def _parts(part: str, table: Rows, kinds: Sequence[str]) -> list[Ints]:
    log, rows = table.ties.log, np.arange(len(table))
    if part == "kind":
        return [table.known[name].classes(rows) for name in kinds]
    if part == "time":
        return [log.time & np.iinfo(np.int64).max]
    if part in ("hour", "day", "day of the month"):
        second = log.layout.clock.ticks_per_second
        if not second or (part == "day of the month" and np.ptp(log.time) < 28 * DAY * second * MONTHS):
            return [np.full(len(rows), NOBODY)]
        period = local_seconds(log) // (HOUR if part == "hour" else DAY)
        days = period.astype("datetime64[D]")
        return [
            period + 2**40
            if part in ("hour", "day")
            else (days - days.astype("datetime64[M]")).astype(np.int64)
        ]
    if part == "row":
        return [rows]
    if part in table.keys:
        return [table.keys[part]]
    source, target = (np.where(log.has(end), table.node[getattr(log, end)], NOBODY) for end in ENDS)
    # A blank end is nobody's, but the rows that have one are a series, and those of one time a moment.
    pair = [source + 1, target + 1]
    return {
        "source": [source],
        "target": [target],
        "arc": pair,
        "tie": list(np.sort(pair, axis=0)),
        "reverse": pair[::-1],
        "anyone": pair[:1],
    }[part]


def _mixed(keys: list[Ints], rows: int) -> Ints:
    mixed = np.zeros(rows, np.int64)
    for key in keys:
        mixed = (mixed + key) * MIXER
    return mixed & np.iinfo(np.int64).max
