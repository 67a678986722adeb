"""A block: a run of epochs with its own numbering, which one thread works on."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Doubles, Index, Ints


class Block(NamedTuple):
    arcs: Index
    """Per slot."""
    time: Ints
    """Per slot, from 0."""
    node: Index
    """Per end."""
    epochs: Ints
    """The slot at which each epoch starts, and the number of slots."""
    hour: Doubles = np.zeros(0)
    """Per node, its usual time of day, in radians from the time 0."""
    day: int = 0

    @property
    def node_count(self) -> int:
        return int(self.node.max()) + 1


def cut_block(
    arcs: Index, time: Ints, node: Index, epochs: Ints, start: int, stop: int
) -> tuple[Block, Ints]:
    """The block between two slots, and for each of its ends the number that it has outside."""
    plans, plan = np.unique(arcs[start:stop] >> 1, return_inverse=True)
    ends = (2 * plans[:, None] + np.arange(2)).ravel()
    block = Block(
        arcs=(2 * plan + (arcs[start:stop] & 1)).astype(np.int32),
        time=time[start:stop] - time[start],
        node=np.unique(node[ends], return_inverse=True)[1].astype(np.int32),
        epochs=epochs[(start <= epochs) & (epochs <= stop)] - start,
    )
    return block, ends


def with_hours(block: Block, hours: Doubles, start: int, day: int) -> Block:
    """The block with its nodes' usual hours, given per end. Its time 0 is `start` outside."""
    hour = np.zeros(block.node_count)
    hour[block.node] = hours - 2 * np.pi * (start % max(day, 1)) / max(day, 1)
    return block._replace(hour=hour, day=day)


def without_loops(block: Block) -> tuple[Block, Ints]:
    """The events between two nodes, and their slots. The epochs no longer apply."""
    slots = np.flatnonzero(block.node[block.arcs] != block.node[block.arcs ^ 1])
    return block._replace(arcs=block.arcs[slots], time=block.time[slots]), slots
