"""Nodes that share the id of a key, as accounts do their customer's.

The most active node of an id is its *head*. Whether a node is a head is drawn like any other trait, and each
further node then joins a head: mostly one that it has a tie with, if the real ones do.
"""

from typing import Annotated, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.rows import NOBODY, Share
from tempoloom.models.attributes.screen import OTHER
from tempoloom.models.attributes.sharing import Sharing
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES, activity

FURTHER = "(further)"
"""What a node is learned as if its id is rare and it is not the head, which is `OTHER`."""


class Groups(NamedTuple):
    """Per node."""

    id: Ints
    """Or `NOBODY`."""
    head: Ints
    """A node without an id is its own."""

    @classmethod
    def of(cls, id: Ints, merit: Ints) -> Self:
        order = np.argsort(-merit, kind="stable")
        _, first, group = np.unique(id[order], return_index=True, return_inverse=True)
        head = np.empty(len(id), np.int64)
        head[order] = order[first[group]]
        return cls(id, np.where(id == NOBODY, np.arange(len(id)), head))

    @classmethod
    def alone(cls, nodes: int) -> Self:
        return cls(np.full(nodes, NOBODY), np.arange(nodes))

    @property
    def is_head(self) -> Bools:
        return np.asarray(self.head == np.arange(len(self.head)))

    def owners(self, number: Ints) -> Ints:
        """As a `Memory` knows them, given the nodes' numbers there."""
        return np.where(self.id == NOBODY, 2 * number, 2 * self.id + 1)


class Grouping(Frozen):
    """How a key's ids are shared by *units*: the groups of the key that owns it, or else single nodes."""

    sizes: tuple[Annotated[int, Field(gt=0, lt=2**31)], ...] = Field(min_length=1)
    """Quantiles of the units that share a rare id."""
    tied: Share = 0
    """The share of further units that have a tie with their head."""
    placeholders: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls, masked: pl.Series, groups: Groups, units: Groups, placeholders: list[str], log: EdgeLog
    ) -> tuple[Self, pl.Series]:
        """Also returns the column as it is learned."""
        rare = (masked == OTHER).fill_null(False).to_numpy() & units.is_head & (activity(log) > 0)
        further = rare & (units.head[groups.head] != units.head)
        node, other, _ = _neighbours(units, log)
        tied = len(np.unique(node[further[node] & (units.head[groups.head[node]] == other)]))
        ids = pl.Series(groups.id[rare])
        fitted = cls(
            sizes=Sharing.fit(ids, np.arange(len(ids)), None).sizes,
            tied=round(tied / further.sum(), 2) if tied >= MIN_NODES else 0,
            placeholders=tuple(placeholders),
        )
        return fitted, masked.set(pl.Series(further), FURTHER)

    def deal(
        self,
        labels: pl.Series,
        codes: Ints,
        units: Groups,
        network: EdgeLog,
        memory: Memory,
        rng: np.random.Generator,
    ) -> tuple[Groups, pl.Series]:
        """The groups that drawn `labels` make, and a label for each id. `codes` number the common labels."""
        number, name = memory.nodes(network), f"groups:{labels.name}"
        opens, further = ((labels == each).fill_null(False).to_numpy() for each in (OTHER, FURTHER))
        common = (~labels.is_in([OTHER, FURTHER, *self.placeholders])).fill_null(False).to_numpy()
        own = 2 * number[units.head] + 1
        id = np.where(common, 2 * codes, np.where(opens, own, NOBODY))
        id = memory.recall(name, owners := units.owners(number), pl.Series(id)).to_numpy().copy()
        heads = np.flatnonzero(opens & units.is_head)
        joining = np.flatnonzero(further & units.is_head & (id == NOBODY))
        sizes = memory.recall(f"{name} sizes", id[heads], pl.Series(np.ones(len(heads), np.int64))).to_numpy()
        if len(heads):
            chosen = self._chosen(joining, heads, sizes, _neighbours(units, network), rng)
            id[joining] = id[heads[chosen]]
            sizes = sizes + np.bincount(chosen, minlength=len(heads))
        else:
            id[joining] = own[joining]
        memory.remember(f"{name} sizes", id[heads], pl.Series(sizes))
        memory.remember(name, owners, pl.Series(id := id[units.head]))
        busy = activity(network)
        named = ("#" + pl.Series(id).cast(pl.String)).zip_with(pl.Series(opens | further), labels)
        return Groups.of(id, busy + (busy.max() + 1) * (~further * units.is_head)), named.alias(labels.name)

    def _chosen(
        self, joining: Ints, heads: Ints, sizes: Ints, ties: tuple[Ints, Ints, Ints], rng: np.random.Generator
    ) -> Ints:
        """For each of the `joining`, a place among the `heads`, whose groups have these `sizes` so far."""
        node, other, weight = ties
        chosen, sizes, most = np.full(len(joining), NOBODY), sizes.copy(), max(*self.sizes, 2)
        offers = np.isin(node, joining[rng.random(len(joining)) < self.tied]) & np.isin(other, heads)
        order = np.lexsort((rng.random(offers.sum()), -weight[offers]))
        pairs = np.searchsorted(joining, node[offers][order]), np.searchsorted(heads, other[offers][order])
        for one, head in np.transpose(pairs).tolist():
            if chosen[one] == NOBODY and sizes[head] < most:
                chosen[one], sizes[head] = head, sizes[head] + 1
        wanted = np.empty(len(heads), np.int64)
        wanted[np.lexsort((rng.random(len(heads)), sizes))] = np.sort(rng.choice(self.sizes, len(heads)))
        left = np.flatnonzero(chosen == NOBODY)
        rooms = (wanted - sizes).clip(0), (most - np.maximum(wanted, sizes)).clip(0)
        places = [rng.permutation(np.repeat(np.arange(len(heads)), room)) for room in rooms]
        chosen[rng.permutation(left)] = np.concatenate([*places, rng.integers(len(heads), size=len(left))])[
            : len(left)
        ]
        return chosen


def _neighbours(units: Groups, log: EdgeLog) -> tuple[Ints, Ints, Ints]:
    """Each two units that have events, in both orders and by their heads, with the number of those."""
    source, target, nodes = units.head[log.source], units.head[log.target], log.node_count
    keys, weight = np.unique(np.append(source * nodes + target, target * nodes + source), return_counts=True)
    return keys // nodes, keys % nodes, weight
