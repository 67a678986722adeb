"""The parts of a differentially private generator that follow from its release. Nothing here sees the log."""

from fractions import Fraction
from math import ceil, log10

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.differential.columns import as_drawn, draw_column
from tempoloom.models.differential.release import Distribution, Release, Table
from tempoloom.models.differential.statistics import DAY
from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.events import Events
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Column, Frozen, Layout


class Private(Frozen):
    guarantee: Guarantee
    columns: dict[Table, dict[str, Distribution]]

    def draw(self, layout: Layout, table: Table, rows: int, rng: np.random.Generator) -> pl.DataFrame | None:
        found = self.columns.get(table, {})
        drawn = [draw_column(column, found[column.name], rows, rng) for column in _extra(layout, table)]
        return pl.DataFrame(drawn) if drawn else None

    def suits(self, layout: Layout) -> bool:
        return all(
            {column.name for column in _extra(layout, table)} == set(self.columns.get(table, {}))
            for table in ("events", "nodes")
        )


def _extra(layout: Layout, table: Table) -> list[Column]:
    columns = layout.columns if table == "events" else layout.node_columns
    return [column for column in columns if column.role == "attribute"]


def notes_on(release: Release) -> tuple[ColumnNote, ...]:
    """What becomes of each extra column."""
    notes = []
    for table in ("events", "nodes"):
        for column in _extra(release.layout, table):
            found = release.columns[table].get(column.name)
            note = ColumnNote(name=column.name, table=table, action="kept")
            if found is None:
                reason = "its values are too rare to be measured at this ε"
                note = note.model_copy(update={"action": "left out", "reason": reason})
            elif found.stand_ins:
                reason = "its categories get stand-ins, unless keep_values names it"
                note = note.model_copy(update={"stand_ins": found.stand_ins, "reason": reason})
            notes.append(note)
    return tuple(notes)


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
            as_drawn(column, found[column.name]) if column.role == "attribute" else column
            for column in columns
            if column.role != "attribute" or column.name in found
        )

    measured = [name for found in release.columns.values() for name in found]
    layout = Layout(
        columns=remaining(public.columns, "events"),
        node_columns=remaining(public.node_columns, "nodes") if release.columns["nodes"] else (),
        clock=clock,
        directed=public.directed,
        bipartite=frame.two_sided,
        label=public.label if public.label in measured else None,
    )
    return events._replace(time=start + step * events.time), layout
