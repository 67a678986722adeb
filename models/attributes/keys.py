"""Fresh ids: for nodes, and in place of a log's row ids, keys and references."""

from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.nodes.owners import Owner
from tempoloom.models.attributes.references import Reference
from tempoloom.models.attributes.screen import Table
from tempoloom.models.attributes.sharing import Sharing
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import ENDS, EdgeLog
from tempoloom.models.privacy.shapes import Shape

IdStyle = Literal["number", "like"]
ROOM = 1000
"""The ids that a network may need, for each real row."""


class NodeIds(Frozen):
    shape: Shape
    of_targets: Shape | None = None
    """In a bipartite log whose sides have ids that cannot be taken for each other's."""

    @classmethod
    def of(cls, log: EdgeLog, rng: np.random.Generator) -> Self:
        if not log.layout.bipartite:
            return cls(shape=Shape.of(log.ids, rng))
        ends = (log.ids.filter(log.nodes_at(end)) for end in ENDS)
        sources, targets = (Shape.of(ids, rng, avoid=log.ids) for ids in ends)
        return cls(shape=sources, of_targets=None if sources.overlaps(targets) else targets)

    def spell(self, numbers: Ints, seed: int, is_target: Bools | None = None) -> pl.Series:
        """An id for each node number. It depends on nothing else but the seed."""
        if self.of_targets is None or is_target is None:
            return self.shape.spell(numbers, seed)
        sides = self.shape.spell(numbers[~is_target], seed), self.of_targets.spell(numbers[is_target], seed)
        return pl.concat(sides).gather(np.argsort(np.argsort(is_target, kind="stable")))


class Key(Frozen):
    """Takes the place of a column of ids. A network numbers them from 0, and this spells those numbers."""

    name: str
    table: Table
    as_text: bool
    shape: Shape | None = None
    """Without one, the ids are numbers in any style."""
    role: Literal["row id", "key", "reference"] = "row id"
    first: int = Field(default=1, gt=0, lt=2**62)
    """What number 0 is written as."""
    stride: int = Field(default=1, gt=0, lt=2**10)
    placeholders: tuple[str, ...] = ()
    """They stand for a blank, and stay as they are."""
    public: tuple[str, ...] = ()
    """The real ids that stay, as they name public things."""
    owner: Owner | None = None
    sharing: Sharing = Sharing()
    reference: Reference = Reference()
    spelt_as: str | None = None
    """The column whose ids these are: a reference's row id, or the same key at the other end."""
    renames: str | None = None
    """Another key whose things it names one to one, as a unique column of a joined table does."""

    @classmethod
    def of(cls, column: pl.Series, table: Table, rng: np.random.Generator) -> Self:
        as_text = column.dtype == pl.String
        real = column if as_text else column.cast(pl.Int128, strict=False).abs()
        return cls(name=column.name, table=table, as_text=as_text, shape=Shape.of(real, rng))

    def clear_of(self, column: pl.Series) -> Self:
        """The key, counting from past the real ids if a count from 1 could meet them."""
        real = self.numbers(column).drop_nulls() + self.first
        largest = int(real.sort()[-1]) if (real.is_between(1, ROOM * len(column))).any() else 0
        return (
            self.model_copy(update={"first": 10 ** len(str(largest)) + 1}) if 0 < largest < 10**17 else self
        )

    def in_turn(self, place: int, count: int) -> Self:
        """As one of so many keys that share no id, since they end up in one unique column."""
        return self.model_copy(update={"first": self.first + (place - self.first) % count, "stride": count})

    @property
    def follows(self) -> Owner | None:
        """What the rows with one id have in common."""
        return self.sharing.within or self.owner

    def spell(self, numbers: pl.Series, id_style: IdStyle = "number", seed: int = 0) -> pl.Series:
        """The id for each number. Blanks stay."""
        if id_style == "number" or self.shape is None:
            written = numbers * self.stride + self.first
            return self._prefix + written.cast(pl.String) if self.as_text else written
        ids = self.shape.spell(numbers.fill_null(0).to_numpy(), seed, in_order=not self.as_text)
        if not self.as_text:
            ids = ids.cast(pl.Int64 if len(self.shape.tiers[-1].alphabets) < 19 else pl.Int128, strict=False)
        return ids.set(numbers.is_null(), None) if numbers.has_nulls() else ids

    def with_real(self, ids: pl.Series, before: pl.Series) -> pl.Series:
        """Fresh ids, but for the placeholders and the public ids that they were to replace."""
        if not (self.placeholders or self.public):
            return ids
        stays = before.cast(pl.String).is_in([*self.placeholders, *self.public]).fill_null(False)
        return ids.zip_with(~stays, before.cast(ids.dtype, strict=False))

    def numbers(self, ids: pl.Series) -> pl.Series:
        """The inverse of `spell` in the style "number". Anything else is blank."""
        if ids.dtype == pl.String:
            ids = ids.str.extract(f"^{self._prefix}([0-9]+)$")
        numbers = (ids.cast(pl.Int64, strict=False) - self.first) // self.stride
        return numbers.set((numbers < 0).fill_null(False), None)

    @property
    def _prefix(self) -> str:
        return "id-" if self.role == "key" else "row-"
