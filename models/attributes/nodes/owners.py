"""Finds event columns that are really a property of the source, the target or the tie."""

from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.attributes.nodes.model import End, nodes_at
from tempoloom.models.attributes.rows import Ties, first_in_group
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES

Tie = Literal["tie", "arc"]
"""A pair of nodes, or one direction between them."""
Owner = End | Tie
OWNERS: tuple[Owner, ...] = ("source", "target", "tie", "arc")


class Owners:
    def __init__(self, ties: Ties) -> None:
        self.first: dict[Owner, Ints] = {owner: first_in_group(group_of(owner, ties)) for owner in OWNERS}
        """For each event, the first one with the same source, target, tie or direction of a tie."""

    def of(self, column: pl.Series) -> Owner | None:
        """What the column never varies within, although it had the chance to."""
        sample = np.arange(0, len(column), len(column) // 1000 + 1)
        repeats = {}
        for owner, first in self.first.items():
            if column[sample].equals(column[first[sample]]) and column.equals(column[first]):
                # The commonest value proves nothing: a rare label is "no" for most nodes throughout.
                uncommon = np.flatnonzero(column.ne_missing(column.mode().sort().head(1)).to_numpy())
                count = np.count_nonzero(first[uncommon] != uncommon)
                if count >= max(2 * MIN_NODES, len(uncommon) / 4):
                    repeats[owner] = count
        return max(repeats, key=lambda owner: repeats[owner], default=None)


def group_of(owner: Owner, ties: Ties) -> Ints:
    """Per event, the number of its source, target, tie or direction of a tie."""
    return {"source": ties.log.source, "target": ties.log.target, "tie": ties.tie, "arc": ties.arc}[owner]


def per_node(column: pl.Series, end: End, log: EdgeLog) -> pl.Series:
    """An end's column as a value per node. It is blank for nodes that are never at that end."""
    event = np.full(log.node_count, -1)
    event[nodes_at(end, log)] = np.arange(len(log))
    return column.gather(pl.Series(event).replace(-1, None))


def same_trait(of_sources: pl.Series, of_targets: pl.Series) -> bool:
    """Whether two columns, given per node, tell one thing: like the classes of both people in a contact."""
    if of_sources.dtype != of_targets.dtype:
        return False
    agree = (of_sources == of_targets).drop_nulls()
    return len(agree) >= MIN_NODES and agree.all()
