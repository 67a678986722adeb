"""The public nodes of a network: the same ones in every replica and period, with their real ids."""

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog

HIDDEN = -1
"""In place of an entry, for a node that is not public."""
LONGEST = 12
"""Digits of an id that a count of nodes could reach."""


class Catalogue(Frozen):
    nodes: tuple[Annotated[int, Field(ge=0, lt=2**31)], ...] = ()
    """In the method's numbering, and in order. The place of one is its *entry*."""
    ids: tuple[str | None, ...] = ()
    """None for one that too few people touch."""
    first: int = Field(default=0, ge=0, le=10**LONGEST)
    """Where the count of all other nodes begins, so that none can be taken for a public one."""

    @classmethod
    def of(cls, log: EdgeLog) -> Self:
        if log.public is None or not len(nodes := np.flatnonzero(log.public.nodes)):
            return cls()
        ids = log.ids.gather(nodes)
        digits = ids.str.extract(rf"^0*(\d{{1,{LONGEST}}})(?:\.0*)?$").str.len_chars().drop_nulls()
        named = ids.set(pl.Series(~log.public.named[nodes]), None)
        return cls(
            nodes=tuple(nodes.tolist()), ids=tuple(named), first=10 ** max(digits) if len(digits) else 0
        )

    def fits(self, nodes: int) -> bool:
        """Whether it could be that of a method that was fitted on so many."""
        return len(self.ids) == len(self.nodes) and bool((np.diff([*self.nodes, nodes]) > 0).all())

    def entries(self, node: Ints) -> Ints:
        known = np.array([*self.nodes, HIDDEN])
        place = np.searchsorted(known[:-1], node)
        return np.where(known[place] == node, place, HIDDEN)

    def real_ids(self, entry: Ints) -> pl.Series:
        """Null for a node that gets a fresh one."""
        return pl.Series([*self.ids, None], dtype=pl.String).gather(entry)


def folded(node: Ints, stride: int, public: Ints | tuple[int, ...]) -> Ints:
    """The nodes, with each `public` one in place of those that are a multiple of `stride` further on."""
    shared: Bools = np.isin(node % stride, public) & (node >= 0)
    return np.where(shared, node % stride, node)
