"""How far something could spread along events, in time order."""

from collections.abc import Iterator

import numpy as np

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import Hashes, spaced
from tempoloom.models.report.views.view import View

STARTS = 1024

REACH = Number(
    "reach",
    "Time-respecting reach",
    "The share of nodes that a rumour, started at a random event, can reach along later events.",
    unit="share",
    sizing="bound",
    floor=0.01,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    source, target, _ = log.events
    if len(source) == 0 or real.whole.time[-1] == 0:
        yield REACH.skip("It needs ties, and events at different times.")
        return
    # In a bipartite log a target sends nothing, so a rumour would always stop after one step.
    both_ways = log.setting.bipartite or not log.setting.directed
    starts = spaced(len(source), STARTS)
    reached = 0
    for first in range(0, len(starts), 64):
        heard = np.zeros(log.node_count, np.uint64)
        _spread(source, target, starts[first : first + 64], both_ways, heard)
        reached += int(np.bitwise_count(heard).sum())
    yield REACH.of(reached / len(starts) / log.node_count, estimate=len(starts) < len(source))


@kernel
def _spread(source: Ints, target: Ints, starts: Ints, both_ways: bool, heard: Hashes) -> None:
    """Follow up to 64 rumours at once, as one bit each."""
    begun = 0
    for event in range(starts[0], len(source)):
        u, v = source[event], target[event]
        if begun < len(starts) and starts[begun] == event:
            heard[u] |= np.uint64(1) << np.uint64(begun)
            begun += 1
        heard[v] |= heard[u]
        if both_ways:
            heard[u] = heard[v]
