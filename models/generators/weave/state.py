"""What Weave learns from a log. Every field is an array, and storage.py says how it is stored.

A *plan* is a tie without its nodes. Plan p has the *ends* 2p and 2p + 1, and an event is named by the
end that sends it: its *arc*. So `arc ^ 1` is both the receiving end and the opposite direction.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints, Singles, grouped, run_numbers


class Side(IntEnum):
    """Ends on different sides never exchange nodes. Without two sides, all ties are on the first."""

    FIRST = 0
    SECOND = 1
    LOOP = 2


Sides = NDArray[np.int8]


class Once(IntEnum):
    """What never happens twice in one timestamp."""

    NOTHING = 0
    ARC = 1
    TIE = 2


class Summary(NamedTuple):
    directed: Bools
    once: Ints
    """A `Once`."""

    time: Ints
    """Per event, a redrawn time. These are the *slots* that events are put in."""
    epochs: Ints
    """The slot at which each epoch starts, and the number of slots."""
    lifetimes: Ints
    """See `clock.count_lifetimes`."""
    blocks: Ints
    """Likewise for blocks: runs of epochs that are put in order independently."""
    arcs: Index
    """The events of each epoch, sorted by arc."""

    shards: Ints
    """The end at which each shard starts. The ends of loops follow the last."""
    side: Sides
    """Per end."""
    group: Index
    """Per end: a group of ends with similar plans. A loop's second end is in none, and has -1."""
    members: Index
    """The nodes that hold each group's ends, sorted by group and then by node."""
    community: Index
    """Per node, shuffled among similar nodes."""
    rank: Index
    """Per node, about how many of the `thresholds` its events exceed."""
    thresholds: Ints
    """The octiles of events per node, without loops."""
    short: Ints
    """The median wait between two events of a node."""
    mean_gap: Doubles
    """The mean of log2(1 + wait / short)."""
    step: Ints
    """Between the times of the log's grid."""
    day: Ints
    """The length of a day, or 0 if the log knows none."""
    period: Ints
    """The gap at which many ties recur exactly, or -1."""

    # These are measured with the help of the fields above, and so are filled in last.
    structure: Doubles = np.zeros(0)
    """[shard, statistic]: the targets of wiring, as wiring/targets/table.py lays them out."""
    spans: Ints = np.zeros(0, np.int64)
    """[block, 2]: a short and a long span of time."""
    timing: Doubles = np.zeros(0)
    """[block, statistic]: the targets of refinement, as refinement/targets/table.py lays them out."""
    lags: Singles = np.zeros(0, np.float32)
    """[2, lag]: how often a tie, and a node, acts again after so many events."""
    choice_model: Singles = np.zeros(0, np.float32)
    """The weights of the choice model, laid out as in ordering/choice_model.py."""

    def part(self, count: int) -> Ints:
        """Per event, which of `count` equal parts of the log its epoch starts in."""
        return (self.epochs * count // len(self.arcs))[run_numbers(self.epochs)]

    @property
    def member_sides(self) -> Sides:
        """Per member, the side of its group."""
        return self.side[grouped(self.group + 1)][np.count_nonzero(self.group < 0) :]

    @property
    def closed(self) -> bool:
        """Whether the graph can have triangles."""
        return bool(self.side[1] != Side.SECOND)
