"""The contact matrix of a node column: the shares of events, and of ties, between each pair of classes."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from tempoloom.models.attributes.nodes.goals import Goal
from tempoloom.models.attributes.rows import Share
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import Holders

MOST_CLASSES = 40
"""More would describe finer groups, in cells that are mostly too small to keep."""
HUB = 0.75
"""One node with this share of its class's events would be found by the matrix, so none is kept."""
TIES_WEIGHT = 0.15
"""What a miss in the shares of ties costs, beside one in the shares of events."""
MARGIN_WEIGHT = 4
"""The same for a class's share of the events, before wiring. Less favours the rough network's communities."""
SMALL_CELL = 0.03
"""A miss costs more in cells below about this share, which keeps their relative error down."""


class ContactMatrix(Frozen):
    """Pairs of classes whose events are not k-anonymous share one cell, which is cell 0."""

    directed: bool
    size: int = Field(gt=0, le=MOST_CLASSES + 2)
    cells: tuple[tuple[int, int, Share, Share], ...]
    """Two classes, their share of the events, and their share of the ties."""

    @model_validator(mode="after")
    def _names_its_classes(self) -> Self:
        if not all(0 <= each < self.size for cell in self.cells for each in cell[:2]):
            raise ValueError("a contact matrix has a class that its column lacks")
        return self

    @classmethod
    def of(cls, class_of_node: Ints, size: int, log: EdgeLog) -> Self | None:
        apart = np.flatnonzero(log.source != log.target)
        source, target = log.source[apart], log.target[apart]
        if size > MOST_CLASSES + 2 or not len(apart) or _has_a_hub(class_of_node, source, target):
            return None
        directed = log.layout.directed or log.layout.bipartite
        a, b = class_of_node[source], class_of_node[target]
        unordered = np.minimum(a, b) * size + np.maximum(a, b)
        pair = a * size + b if directed else unordered
        holders = Holders.of(source, target)
        anonymous = holders.seen(pair, size**2) & ~holders.owned(pair, size**2)
        first = np.unique(log.tie[apart], return_index=True)[1]
        events = np.bincount(pair, minlength=size**2) / len(pair)
        ties = np.bincount(unordered[first], minlength=size**2).reshape(size, size) / len(first)
        ties = np.maximum(ties, ties.T).ravel()
        cells = (
            (*divmod(each, size), _coarse(events[each]), _coarse(ties[each]))
            for each in np.flatnonzero(anonymous).tolist()
        )
        return cls(directed=directed, size=size, cells=tuple(cells))

    def distance_from_chance(self, class_of_node: Ints) -> float:
        """About the share of events that a shuffle of the classes would put in the wrong cell."""
        nodes = np.bincount(class_of_node, minlength=self.size) / len(class_of_node)
        expected = [nodes[a] * nodes[b] * (1 if self.directed or a == b else 2) for a, b, *_ in self.cells]
        return float(np.maximum(np.array([cell[2] for cell in self.cells]) - expected, 0).sum())

    def goals(self, class_of_row: Ints) -> list[Goal]:
        of_events = {(a, b): share for a, b, share, _ in self.cells}
        of_ties = {(min(a, b), max(a, b)): share for a, b, _, share in self.cells}
        events, ties = (
            self._goal(class_of_row, of_events, self.directed),
            self._goal(class_of_row, of_ties, False),
        )
        return [
            events._replace(weight=_weights(events.target)),
            ties._replace(weight=ties.weight * TIES_WEIGHT, of_ties=True),
        ]

    def margins(self, class_of_row: Ints) -> list[Goal]:
        """Each class's share of the ties, and of the events at either end. Wiring hardly changes them."""
        events, ties = np.zeros((2, self.size, self.size))
        for a, b, of_events, of_ties in self.cells:
            events[a, b], ties[min(a, b), max(a, b)] = of_events, of_ties
        events, ties = events if self.directed else events + events.T, ties + ties.T
        row, goals = np.indices(events.shape)[0], []
        for cell, shares in ((row, ties), (row, events), (row.T, events.T))[: 2 + self.directed]:
            target = shares.sum(axis=1) / shares.sum()
            weight = MARGIN_WEIGHT * _weights(target)
            goals.append(Goal(class_of_row, cell, np.ones(cell.shape), target, weight, shares is ties))
        return goals

    def for_wiring(self, class_of_node: Ints) -> NodeClasses:
        events, ties = self.goals(class_of_node)
        shares = events.target, np.pad(ties.target, (0, len(events.target) - len(ties.target)))
        return NodeClasses(class_of_node, np.array([events.cell, ties.cell]), np.array(shares))

    def _goal(self, class_of_row: Ints, shares: dict[tuple[int, int], float], directed: bool) -> Goal:
        cell = np.zeros((self.size, self.size), np.int64)
        for number, pair in enumerate(shares, 1):
            cell[pair] = number
        target: Doubles = np.array([max(1 - sum(shares.values()), 0), *shares.values()])
        cell = cell if directed else np.maximum(cell, cell.T)
        return Goal(class_of_row, cell, np.ones(cell.shape), target / target.sum(), np.ones(len(target)))


def _weights(shares: Doubles) -> Doubles:
    return (1 + SMALL_CELL / (shares + SMALL_CELL / 4)) / 2


def _has_a_hub(class_of_node: Ints, source: Ints, target: Ints) -> bool:
    """Whether one node makes a class busy."""
    busy = np.bincount(np.append(source, target), minlength=len(class_of_node))
    of_class = np.bincount(class_of_node, busy)[class_of_node]
    return bool(((busy > HUB * of_class) & (busy > SMALL_CELL * len(source))).any())


def _coarse(share: float) -> float:
    """Too coarse for anyone to work out which nodes' counts it adds up."""
    return round(float(f"{share:.3g}"), 4)
