"""The groups of events that a column may have one value for: a source's, a tie's, a moment's."""

from typing import Literal, get_args

import numpy as np
import polars as pl

from tempoloom.models.attributes.rows import Ties
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import BlankEnd, EdgeLog, End
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import codes_of
from tempoloom.models.schema import Entry

Owner = Literal["source", "target", "tie", "arc", "time", "moment"]
"""An arc is one direction of a tie, and a moment is a source at one time."""
OWNERS: tuple[Owner, ...] = get_args(Owner)[:4]
"""Those that last over time."""


class Owners:
    """The groups of one log's events."""

    def __init__(self, ties: Ties) -> None:
        self.ties = ties
        self._partitions: dict[Owner, Partition] = {}

    def __getitem__(self, owner: Owner) -> Partition:
        if owner not in self._partitions:
            self._partitions[owner] = Partition(group_of(owner, self.ties))
        return self._partitions[owner]

    def of(self, column: pl.Series) -> Owner | None:
        """The owner of a column that the schema does not have, such as a lag."""
        codes = codes_of(column)
        found = (owner for owner in OWNERS if self[owner].determines(codes))
        return max(found, key=lambda owner: len(self[owner].repeats[0]), default=None)

    def named(self, entry: Entry, column: pl.Series) -> Owner | None:
        """The owner that the schema gives a column, unless that is another key."""
        layout = self.ties.log.layout
        source, target, time = (layout.name_of(role) for role in ("source", "target", "time"))
        if entry.owner == (source, target):
            codes = codes_of(column)
            return "tie" if self["tie"].exceptions(codes) <= 2 * self["arc"].exceptions(codes) else "arc"
        known: dict[tuple[str, ...], Owner] = {
            (source,): "source",
            (target,): "target",
            (time,): "time",
            (source, time): "moment",
        }
        return known.get(entry.owner)


def group_of(owner: Owner, ties: Ties) -> Ints:
    """Per event, the number of its group. An event whose source or target is blank shares it with none."""
    log = ties.log
    match owner:
        case "source" | "target":
            return np.where(log.has(owner), getattr(log, owner), log.node_count + np.arange(len(log)))
        case "time":
            return codes_of(pl.Series(log.time))
        case "moment":
            return Partition((log.source + 1) * log.has("source")).within(group_of("time", ties)).codes
    pair = ties.tie if owner == "tie" else ties.arc
    return pair if log.blank_end is None else pair * len(BlankEnd) + log.blank_end


def per_node(column: pl.Series, end: End, log: EdgeLog) -> pl.Series:
    """An end's column as a value per node. It is blank for nodes that are never at that end."""
    event, rows = np.full(log.node_count, -1), np.flatnonzero(log.has(end))
    event[getattr(log, end)[rows]] = rows
    return column.gather(pl.Series(event).replace(-1, None))


def same_trait(of_sources: pl.Series, of_targets: pl.Series) -> bool:
    """Whether two columns, given per node, tell one thing: like the classes of both people in a contact."""
    if of_sources.dtype != of_targets.dtype:
        return False
    agree = (of_sources == of_targets).drop_nulls()
    return len(agree) >= MIN_NODES and agree.all()
