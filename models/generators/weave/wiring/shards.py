"""A shard: some of the graph's large components with their own numbering, which one thread wires."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.clock import PHASES, WINDOWS
from tempoloom.models.generators.weave.state import Summary
from tempoloom.models.graph.arrays import Index, Ints, grouped, offsets


class Shard(NamedTuple):
    """Its fields are those of `Summary`, unless they are described here."""

    nodes: Index
    """The number that each node has outside."""
    node: Index
    """Per end."""
    side: Index
    group: Index
    arcs: Ints
    phase: Ints
    """Per event."""
    window: Ints
    """Per event."""
    community: Index
    rank: Index
    thresholds: Ints
    directed: bool


def cut_shards(summary: Summary, node: Index) -> Iterator[Shard]:
    """Split a wiring, which is a node per end. Loops are in no shard."""
    home = np.searchsorted(summary.shards, summary.arcs, side="right") - 1
    by_home, starts = grouped(home), offsets(np.bincount(home))
    phase, window = summary.part(PHASES * int(summary.lifetimes)) % PHASES, summary.part(WINDOWS)
    for k, (start, stop) in enumerate(pairwise(summary.shards)):
        events = by_home[starts[k] : starts[k + 1]]
        nodes, local = np.unique(node[start:stop], return_inverse=True)
        yield Shard(
            nodes=nodes,
            node=local.astype(np.int32),
            side=summary.side[start:stop].astype(np.int32),
            group=summary.group[start:stop] - summary.group[start:stop].min(),
            arcs=summary.arcs[events] - start,
            phase=phase[events],
            window=window[events],
            community=summary.community[nodes],
            rank=summary.rank[nodes],
            thresholds=summary.thresholds,
            directed=bool(summary.directed),
        )
