"""A shard: some of the graph's large components with their own numbering, which one thread wires."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.clock import EPOCHS, WINDOWS
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Index, Ints, split_by


class Earlier(NamedTuple):
    """The ties of the cycle before, and how much of them is to come back."""

    pairs: Ints = np.zeros((0, 2), np.int64)
    events: Ints = np.zeros(0, np.int64)
    """Per pair."""
    tie_share: float = 0
    event_share: float = 0


class Shard(NamedTuple):
    """Its fields are those of `Summary`, unless they are described here."""

    nodes: Index
    """The number that each node has outside."""
    rows: Ints
    """The same for each event."""
    node: Index
    """Per end."""
    side: Index
    group: Index
    arcs: Ints
    epoch: Ints
    """Per event, numbered as if each node lifetime had exactly `EPOCHS` of them."""
    window: Ints
    """Per event."""
    community: Index
    rank: Index
    thresholds: Ints
    directed: bool
    earlier: Earlier


def cut_shards(summary: Summary, node: Index, earlier: Earlier | None = None) -> Iterator[Shard]:
    """Split a wiring, which is a node per end. Loops are in no shard."""
    home = np.searchsorted(summary.shards, summary.arcs, side="right") - 1
    epoch, window = summary.part(EPOCHS * int(summary.lifetimes)), summary.part(WINDOWS)
    for events, (start, stop) in zip(split_by(home), pairwise(summary.shards), strict=False):
        nodes, local = np.unique(node[start:stop], return_inverse=True)
        own = earlier or Earlier()
        inside = np.isin(own.pairs, nodes).all(axis=1)
        own = own._replace(pairs=np.searchsorted(nodes, own.pairs[inside]), events=own.events[inside])
        yield Shard(
            nodes=nodes,
            rows=events,
            node=local.astype(np.int32),
            side=summary.side[start:stop].astype(np.int32),
            group=summary.group[start:stop] - summary.group[start:stop].min(),
            arcs=summary.arcs[events] - start,
            epoch=epoch[events],
            window=window[events],
            community=summary.community[nodes],
            rank=summary.rank[nodes],
            thresholds=summary.thresholds,
            directed=bool(summary.directed),
            earlier=own,
        )
