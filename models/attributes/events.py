"""Event columns that are drawn for each event or tie, given the nodes' values and the time."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.columns.column import ColumnModel
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.owners import Owner, group_of
from tempoloom.models.attributes.rows import NOBODY, Rows, at_most, first_in_group
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import ENDS


class OwningKey(NamedTuple):
    name: str
    has_id: Bools
    """Per event."""


class EventColumn(Frozen):
    name: str
    column: ColumnModel
    constant_on: Owner | None = None
    owned_by: str | None = None
    """An earlier key, for which it has one value."""
    needs_id: bool = False
    """Whether it is blank wherever that key is."""

    @classmethod
    def fit(
        cls,
        values: pl.Series,
        owner: Owner | None,
        key: OwningKey | None,
        training: TrainingSet,
        *,
        derived: bool,
    ) -> Self:
        """Learn a column, and make it known to the table. A rule sets one that is `derived`."""
        events = training.table
        layout, rows = events.ties.log.layout, np.arange(len(events))
        codebook = Codebook.of(values, layout.columns)
        coded = codebook.encode(values)
        training = replace(
            training,
            structural=owner in (None, "time", "moment"),
            name=None if derived or key else values.name,
            is_label=not codebook.is_number or values.n_unique() <= 2 or values.name == layout.label,
            leaders=None if owner is None else first_in_group(group_of(owner, events.ties)) == rows,
        )
        needs_id = key is not None and not key.has_id.all() and not coded.filled[~key.has_id].any()
        column = ColumnModel.fit(codebook, coded, rows[key.has_id] if key and needs_id else rows, training)
        events.add(f"event:{values.name}", column.feature(coded))
        return cls(
            name=values.name, column=column, constant_on=owner, owned_by=key and key.name, needs_id=needs_id
        )

    @property
    def scopes(self) -> set[str]:
        """Those whose earlier rows it follows."""
        steps = [*(gate.passes for gate in self.column.gates), self.column.values]
        return {scope for step in steps if step and step.history for scope in step.history.scopes}

    def draw(
        self,
        events: Rows,
        group: Ints | None,
        owner: Ints,
        given: pl.Series | None,
        memory: Memory,
        rng: np.random.Generator,
    ) -> pl.Series:
        """The column, with one value for each `group`. `owner` is the group as the `memory` knows it."""
        rows = np.arange(len(events))
        if group is None:
            coded = self.column.draw(events, rows, None, rng)
        else:  # a group's first row draws for all of them, and weighs as much
            first = first_in_group(group)
            weights = np.bincount(first, minlength=len(rows)).astype(np.float64)
            draws = (first == rows) & ((owner != NOBODY) | (not self.needs_id))
            coded = self.column.draw(events, rows[draws], weights, rng).take(first)
        coded = memory.settle_coded(f"event:{self.name}", owner, coded, self.column.codebook)
        return self._show(events, self.column.codebook.overlay(coded, given))

    def accept(self, events: Rows, given: pl.Series) -> pl.Series:
        """The column as it is given for all rows, blanks included."""
        return self._show(events, self.column.codebook.encode(given))

    def _show(self, events: Rows, coded: Coded) -> pl.Series:
        events.add(f"event:{self.name}", self.column.feature(coded))
        return self.column.codebook.decode(coded)


def nearly_owned(values: pl.Series, events: Rows) -> bool:
    """Whether a target or a source mostly has one number, as a product has its price."""
    log, value = events.ties.log, pl.col("value")
    rows = at_most(np.arange(len(log)), 2**16)
    frame = pl.DataFrame({"value": values[rows], "source": log.source[rows], "target": log.target[rows]})
    shares = frame.select(
        (value == value.shift().over(end)).mean().alias(str(end))
        for end in (*ENDS, pl.int_range(pl.len()).shuffle(0) % 2)
    ).row(0)
    source, target, chance = (share or 0 for share in shares)
    return bool(max(source, target) > (1 + chance) / 2)
