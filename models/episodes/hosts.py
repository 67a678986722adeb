"""The nodes that an episode takes place on: how active they are, and whether they know each other."""

from typing import Self

import numpy as np
from pydantic import Field

from tempoloom.models.episodes.finding import NEARBY
from tempoloom.models.episodes.shapes import Shape
from tempoloom.models.episodes.steps import Position, Steps
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Frozen

ABSENT = -1.0
"""In place of a rank, for a node that has no event outside episodes."""
TRIES = 20
"""To find a free node, before a new one is made."""


class Background:
    """The events outside episodes, in blocks of about the same time."""

    def __init__(self, events: Events, nodes: int) -> None:
        self.events = events
        self.activity = np.bincount(np.concatenate([events.source, events.target]), minlength=nodes)
        self._active: dict[tuple[int, bool], Ints] = {}

    def block_at(self, time: int) -> int:
        return min(int(np.searchsorted(self.events.time, time)), len(self.events.time) - 1) // NEARBY

    def ends(self, block: int, sends: bool) -> Ints:
        """The block's sources, or its targets. The last block reaches back, so as to be as long."""
        stop = min((block + 1) * NEARBY, len(self.events.time))
        return (self.events.source if sends else self.events.target)[max(stop - NEARBY, 0) : stop]

    def active(self, block: int, sends: bool) -> Ints:
        """The distinct `ends`, from the least active to the most."""
        if (block, sends) not in self._active:
            nodes = np.unique(self.ends(block, sends))
            self._active[block, sends] = nodes[np.argsort(self.activity[nodes], kind="stable")]
        return self._active[block, sends]

    def rank(self, node: int, block: int, sends: bool) -> float:
        """The share of the block's `active` nodes that have fewer events than this one."""
        own, others = self.activity[node], self.activity[self.active(block, sends)]
        return float(((others < own).mean() + (others <= own).mean()) / 2) if own else ABSENT


class Hosts(Frozen):
    ranks: Steps
    """Of activity, by a node's role in its episode."""
    acquainted: float = Field(ge=0, le=1)
    """The share of the episodes' ties that have other events too."""

    @classmethod
    def fit(cls, episodes: list[tuple[Shape, Ints, int]], background: Background, acquainted: float) -> Self:
        """Each episode comes as its shape, the real number of each of its nodes, and when it began."""
        observed: list[tuple[list[Position], Doubles]] = []
        for shape, nodes, began in episodes:
            block, senders = background.block_at(began), {u for u, _ in shape}
            ranks = [background.rank(node, block, index in senders) for index, node in enumerate(nodes)]
            observed.append((_roles(shape), np.array(ranks)))
        return cls(ranks=Steps.fit(observed, relative=False), acquainted=acquainted)

    def choose(
        self, shape: Shape, background: Background, began: int, taken: set[int], rng: np.random.Generator
    ) -> Ints:
        """For each of the shape's nodes an active one, which is then `taken`, or -1 for a new one."""
        block, senders = background.block_at(began), {u for u, _ in shape}
        introduced_by = {max(arc): arc for arc in reversed(shape)}
        ranks = self.ranks.draw(_roles(shape), rng)
        nodes = np.full(len(ranks), -1)
        for index in np.flatnonzero(ranks > ABSENT / 2).tolist():
            u, v = introduced_by.get(index, (index, index))
            candidates = background.active(block, index in senders)
            spread = np.arange(TRIES) * rng.standard_normal(TRIES)
            places = np.clip(np.clip(ranks[index], 0, 1) * len(candidates) + spread, 0, len(candidates) - 1)
            tried = candidates[places.astype(np.int64)].tolist()
            if u != v and rng.random() < self.acquainted:
                known = background.ends(block, index != u) == nodes[min(u, v)]
                tried[:0] = rng.permutation(np.unique(background.ends(block, index == u)[known])).tolist()
            nodes[index] = next((node for node in tried if node not in taken), -1)
            taken.add(int(nodes[index]))
        return nodes


def _roles(shape: Shape) -> list[Position]:
    """Per node: whether it has no sender, one or several, and likewise receivers."""
    arcs = np.array(sorted(set(shape)))
    sends, receives = (np.minimum(np.bincount(end, minlength=arcs.max() + 1), 2) for end in arcs.T)
    return [Position((f"{a} in, {b} out", "any"), {}) for a, b in zip(receives, sends, strict=True)]
