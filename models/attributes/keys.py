"""What must be unique: the ids of nodes, and the columns that replace a log's keys."""

from typing import Literal, Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import Table
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.shapes import Shape

IdStyle = Literal["number", "like"]


class NodeIds(Frozen):
    shape: Shape
    of_targets: Shape | None = None
    """In a bipartite log whose sides have ids that cannot be taken for each other's."""

    @classmethod
    def of(cls, log: EdgeLog, rng: np.random.Generator) -> Self:
        if not log.layout.bipartite:
            return cls(shape=Shape.of(log.ids, rng))
        ends = (
            log.ids.filter(np.bincount(end, None, log.node_count) > 0) for end in (log.source, log.target)
        )
        sources, targets = (Shape.of(ids, rng, avoid=log.ids) for ids in ends)
        return cls(shape=sources, of_targets=None if sources.overlaps(targets) else targets)

    def spell(self, numbers: Ints, seed: int, is_target: Bools | None = None) -> pl.Series:
        """An id for each node number. It depends on nothing else but the seed."""
        if self.of_targets is None or is_target is None:
            return self.shape.spell(numbers, seed)
        sides = self.shape.spell(numbers[~is_target], seed), self.of_targets.spell(numbers[is_target], seed)
        return pl.concat(sides).gather(np.argsort(np.argsort(is_target, kind="stable")))


class Key(Frozen):
    """Takes the place of a column of ids."""

    name: str
    table: Table
    as_text: bool
    shape: Shape | None = None
    """Generators of format 1 have none."""

    @classmethod
    def of(cls, column: pl.Series, table: Table, rng: np.random.Generator) -> Self:
        as_text = column.dtype == pl.String
        real = column if as_text else column.cast(pl.Int128, strict=False).abs()
        return cls(name=column.name, table=table, as_text=as_text, shape=Shape.of(real, rng))

    def spell(self, first_row: int, count: int, id_style: IdStyle, seed: int) -> pl.Series:
        rows = np.arange(first_row, first_row + count)
        if id_style == "number" or self.shape is None:
            return "row-" + pl.Series(rows + 1).cast(pl.String) if self.as_text else pl.Series(rows + 1)
        keys = self.shape.spell(rows, seed, in_order=not self.as_text)
        if self.as_text:
            return keys
        return keys.cast(pl.Int64 if len(self.shape.tiers[-1].alphabets) < 19 else pl.Int128, strict=False)
