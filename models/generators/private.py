"""The parts of a differentially private generator that follow from its release. Nothing here sees the log."""

from fractions import Fraction
from functools import partial
from math import ceil, log10

import numpy as np
import polars as pl

from tempoloom.models.attributes.blank_ends import ROLES, BlankEnds
from tempoloom.models.attributes.keys import Key
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.differential.columns import as_drawn, draw_column, draw_outcomes, values_of
from tempoloom.models.differential.release import Distribution, Kinds, Release, Table
from tempoloom.models.differential.statistics import DAY, context
from tempoloom.models.differential.ties import NO_BLANK
from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Column, Frozen, Layout
from tempoloom.models.schema import MEANINGS, TABLES

FIRST_KEY = 10**9 + 1
"""Of a key of numbers. The real ones are not known, and many count from 1. This still fits 32 bits."""


class Private(Frozen):
    guarantee: Guarantee
    columns: dict[Table, dict[str, Distribution]]
    kinds: Kinds | None = None

    def order_by_hours(self, seconds: Ints, loop: Bools) -> Ints:
        """The event for each of these local times, so that each hour has its share of blank ends.

        Those are the loops. One that is too many for its hour trades places with a near event of an hour that
        has too few, and all others stay.
        """
        from tempoloom.models.differential.estimates import spread  # loads scipy

        order = np.arange(len(loop))
        if self.kinds is None or not self.kinds.blank or not loop.any():
            return order
        hour = context(seconds, 0 * seconds, self.kinds.hours)
        rows, loops = np.bincount(hour), np.bincount(hour, loop)
        wanted = rows * np.array(self.kinds.blank)[: len(rows)] + 1e-9
        surplus = loops - np.minimum(wanted * loops.sum() / wanted.sum(), rows)
        chances = surplus.clip(0) / loops.clip(1), (-surplus).clip(0) / (rows - loops).clip(1)
        leaving, coming = (
            own[spread(np.column_stack([1 - chance, chance])[hour[own]]) == 1]
            for own, chance in zip((order[loop], order[~loop]), chances, strict=True)
        )
        leaving, coming = leaving[: len(coming)], coming[: len(leaving)]
        order[leaving], order[coming] = coming, leaving
        return order

    def draw_events(
        self, layout: Layout, seconds: Ints, blank_end: Ints, rng: np.random.Generator
    ) -> dict[str, pl.Series]:
        """The kind follows each event's local time and blank end, and the other columns follow the kind."""
        found, kinds, chosen = self.columns.get("events", {}), self.kinds, {}
        if kinds:
            own = draw_outcomes(kinds.given[kinds.column], context(seconds, blank_end, kinds.hours), rng)
            for name, table in kinds.given.items():
                chosen[name] = (
                    own if name == kinds.column else draw_outcomes(table, np.array(kinds.kind)[own], rng)
                )
        return {
            each.name: values_of(each, found[each.name], chosen[each.name], rng)
            if each.name in chosen
            else draw_column(each, found[each.name], len(seconds), rng)
            for each in layout.extra("events")
        }

    def draw_nodes(self, layout: Layout, rows: int, rng: np.random.Generator) -> dict[str, pl.Series]:
        found = self.columns.get("nodes", {})
        return {each.name: draw_column(each, found[each.name], rows, rng) for each in layout.extra("nodes")}

    def suits(self, layout: Layout) -> bool:
        named = all(
            {column.name for column in layout.extra(table)} == set(self.columns.get(table, {}))
            for table in TABLES
        )
        return named and (self.kinds is None or self.kinds.suits(self.columns.get("events", {})))


def _keys(layout: Layout, table: Table, found: dict[str, Distribution]) -> list[Key]:
    """A reference holds ids of the first row id of its type. If there is none, it is a key."""
    columns = [column for column in layout.extra(table) if column.name in found and found[column.name].ids]
    row_ids = {
        each.kind == "text": each.name for each in reversed(columns) if found[each.name].ids == "row id"
    }
    keys = []
    for column in columns:
        role, as_text = found[column.name].ids, column.kind == "text"
        key = Key(name=column.name, table=table, as_text=as_text)
        if role == "reference" and as_text in row_ids:
            key = key.model_copy(update={"role": role, "spelt_as": row_ids[as_text]})
        elif role != "row id":
            key = key.model_copy(update={"role": "key", "first": 1 if as_text else FIRST_KEY})
        keys.append(key)
    return keys


def attributes_of(release: Release) -> AttributeModel:
    """The parts that a private generator shares with any other: its notes, its keys and its blank ends."""
    from tempoloom.models.differential.design import Design  # loads numba

    assert release.frame is not None
    layout, loops = release.layout, Design(release.frame, release.layout.directed, release.tables).loops
    return AttributeModel(
        blank_ends=BlankEnds(shares=(tuple(loops.tolist()),) * ROLES)
        if loops[NO_BLANK + 1 :].any()
        else None,
        keys=tuple(key for table in TABLES for key in _keys(layout, table, release.columns[table])),
        notes=tuple(
            _note(column.name, table, release.columns[table][column.name])
            for table in TABLES
            for column in layout.extra(table)
        ),
    )


def _note(name: str, table: Table, found: Distribution) -> ColumnNote:
    """What becomes of an extra column."""
    note = partial(ColumnNote, name=name, table=table)
    if found.lost:
        return note(action="left out", reason=found.lost)
    if found.ids:
        return note(action="replaced", reason=f"it gets fresh ids, as it {MEANINGS[found.ids]}")
    if found.screened_kept:
        reason = f"keep_values lets {found.screened_kept:,} of its real values through"
        return note(action="kept", reason=reason, screened_kept=found.screened_kept)
    reason = "its categories get stand-ins, unless keep_values names it" if found.stand_ins else ""
    return note(action="kept", reason=reason, stand_ins=found.stand_ins)


def surrogate_of(release: Release, rng: np.random.Generator) -> tuple[Events, Layout]:
    """Events that would give about the release's answers, and their layout."""
    from tempoloom.models.differential.design import Design  # loads numba
    from tempoloom.models.generators.surrogate import build

    frame, public, guarantee = release.frame, release.layout, release.guarantee
    if frame is None:
        other = ", or protect ties in place of nodes" * (guarantee.protect == "node")
        raise Unsuitable(
            "epsilon: as far as a noisy count can tell, the log has too few ties to show through the "
            f"noise at ε = {guarantee.epsilon:g}. Raise epsilon or use a larger log{other}. "
            "This attempt has spent its ε.",
            field="epsilon",
        )
    events = build(Design(frame, public.directed, release.tables), rng)
    per_unit = public.clock.ticks_per_second
    decimals = max(ceil(-log10(frame.step * (per_unit or 1)) - 1e-9), 0)
    ticks = (per_unit or 1) * 10**decimals
    step = round(frame.step * ticks)
    start = round(Fraction(frame.start) * ticks)
    if max(abs(start), abs(start + step * frame.steps)) >= 2**62:
        raise Unsuitable("The period that was measured goes beyond the times that a log can hold.")
    clock = public.clock.model_copy(update={"decimals": decimals, "ticks_per_second": per_unit and ticks})

    if clock.pattern and step % (DAY * ticks) == start % (DAY * ticks) == 0:
        clock = clock.model_copy(update={"pattern": "%Y-%m-%d", "zone": ""})

    def remaining(columns: tuple[Column, ...], table: Table) -> tuple[Column, ...]:
        found = release.columns[table]
        return tuple(
            as_drawn(each, found[each.name]) if each.role == "attribute" else each for each in columns
        )

    measured = [name for found in release.columns.values() for name in found if not found[name].lost]
    layout = Layout(
        columns=remaining(public.columns, "events"),
        node_columns=remaining(public.node_columns, "nodes") if release.columns["nodes"] else (),
        clock=clock,
        directed=public.directed,
        bipartite=frame.two_sided,
        label=public.label if public.label in measured else None,
    )
    return events._replace(time=start + step * events.time), layout
