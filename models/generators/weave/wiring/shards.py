"""A province: some of the graph's large components with their own numbering, which one thread wires."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.clock import PERIODS, SEASONS
from tempoloom.models.generators.weave.state import Pattern
from tempoloom.models.graph.arrays import Index, Ints, grouped, offsets


class Province(NamedTuple):
    """Its fields are those of `Pattern`, unless they are described here."""

    nodes: Index
    """The number that each node has outside."""
    node: Index
    """Per end."""
    side: Index
    crowd: Index
    arcs: Ints
    season: Ints
    """Per event."""
    period: Ints
    """Per event."""
    community: Index
    rank: Index
    thresholds: Ints
    directed: bool


def cut_provinces(pattern: Pattern, node: Index) -> Iterator[Province]:
    """Split a wiring, which is a node per end. Loops are in no province."""
    home = np.searchsorted(pattern.provinces, pattern.arcs, side="right") - 1
    by_home, starts = grouped(home), offsets(np.bincount(home))
    season, period = pattern.part(SEASONS * int(pattern.years)) % SEASONS, pattern.part(PERIODS)
    for k, (start, stop) in enumerate(pairwise(pattern.provinces)):
        events = by_home[starts[k] : starts[k + 1]]
        nodes, local = np.unique(node[start:stop], return_inverse=True)
        yield Province(
            nodes=nodes,
            node=local.astype(np.int32),
            side=pattern.side[start:stop].astype(np.int32),
            crowd=pattern.crowd[start:stop] - pattern.crowd[start:stop].min(),
            arcs=pattern.arcs[events] - start,
            season=season[events],
            period=period[events],
            community=pattern.community[nodes],
            rank=pattern.rank[nodes],
            thresholds=pattern.thresholds,
            directed=bool(pattern.directed),
        )
