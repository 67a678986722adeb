"""Event columns that are drawn for each event or tie, given the nodes' values and the time."""

from collections.abc import Collection, Mapping
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.columns.column import ColumnModel
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.dependence.random_effects import RelatedPairs
from tempoloom.models.attributes.dependence.repeats import Repeats, Series
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.owners import Owner
from tempoloom.models.attributes.rows import Rows, first_in_group
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen


class EventColumn(Frozen):
    name: str
    column: ColumnModel
    constant_on: Owner | None = None
    owned_by: str | None = None
    """An earlier key, for which it has one value."""
    repeats: Repeats | None = None

    @classmethod
    def fit_all(
        cls,
        kinds: list[tuple[pl.Series, Owner | None]],
        columns: list[tuple[pl.Series, Owner | None]],
        owned_by: Mapping[str, str],
        derived: Collection[str],
        events: Rows,
        rng: np.random.Generator,
    ) -> tuple[Self, ...]:
        """The `kinds` and the label come first, so that all else may follow them, and `derived` last."""
        assert events.ties is not None
        layout = events.ties.log.layout

        def depth(name: str) -> int:
            return 1 + depth(owned_by[name]) if name in owned_by else 0

        def turn(each: tuple[pl.Series, Owner | None]) -> tuple[bool, bool, bool, int, int]:
            values, owner = each
            name, bound = values.name, owner or values.name in {*owned_by, *owned_by.values()}
            return name != layout.label, name in derived, not bound, depth(name), values.n_unique()

        related = RelatedPairs(events.ties, len(kinds + columns), rng) if kinds + columns else None
        models = []
        for values, owner in kinds + sorted(columns, key=turn):
            codebook = Codebook.of(values, layout.columns)
            coded = codebook.encode(values)
            key = owned_by.get(values.name)
            training = TrainingSet(events, rng, related, structural=owner in (None, "time", "moment"))
            column = ColumnModel.fit(codebook, coded, np.arange(len(events)), training)
            may_repeat = codebook.is_number and not (owner or key) and values.name not in derived
            repeats = Repeats.find(coded, _series(column, coded, events)) if may_repeat else None
            events.add(f"event:{values.name}", column.feature(coded))
            models.append(
                cls(name=values.name, column=column, constant_on=owner, owned_by=key, repeats=repeats)
            )
        return tuple(models)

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
        assert events.ties is not None
        rows = np.arange(len(events))
        if group is None:
            coded = self.column.draw(events, rows, None, rng)
        else:  # a group's first row draws for all of them, and weighs as much
            first = first_in_group(group)
            weights = np.bincount(first, minlength=len(rows)).astype(np.float64)
            coded = self.column.draw(events, rows[first == rows], weights, rng).take(first)
        if self.repeats:
            coded = self.repeats.apply(coded, _series(self.column, coded, events), rng)
        coded = memory.settle_coded(f"event:{self.name}", owner, coded, self.column.codebook)
        return self._show(events, self.column.codebook.overlay(coded, given))

    def accept(self, events: Rows, given: pl.Series) -> pl.Series:
        """The column as it is given for all rows, blanks included."""
        return self._show(events, self.column.codebook.encode(given))

    def _show(self, events: Rows, coded: Coded) -> pl.Series:
        events.add(f"event:{self.name}", self.column.feature(coded))
        return self.column.codebook.decode(coded)


def _series(column: ColumnModel, coded: Coded, events: Rows) -> Series:
    """A value is only repeated in one direction of a tie, and within the category that sets its range."""
    assert events.ties is not None
    key = events.ties.arc
    for split in column.values.splits[:1] if column.values else ():
        view = events.known[split.feature]
        if not (view.feature.structural or view.feature.smooth):
            key = key * view.feature.classes.size + view.classes(np.arange(len(events)))
            key = pl.Series(key).rank("dense").to_numpy().astype(np.int64)
    return Series(key, coded.filled, events.ties.log.time)
