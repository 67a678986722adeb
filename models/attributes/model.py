"""The attribute model: learns a log's extra columns, and draws them afresh on any network.

Columns are modelled one after another, each given those before it: first what belongs to nodes, then
what the time decides, then the rest from the fewest distinct values to the most.
"""

from dataclasses import replace
from typing import Self, TypeVar

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.columns.column import ColumnModel
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.columns.lags import Lag, find_lags, with_lags
from tempoloom.models.attributes.columns.timetable import Cycle, Timetable
from tempoloom.models.attributes.dependence.random_effects import RelatedPairs
from tempoloom.models.attributes.nodes.model import End, NodeModel, Trait, nodes_at
from tempoloom.models.attributes.nodes.owners import Owner, Owners, Tie, per_node, same_trait
from tempoloom.models.attributes.rows import Rows, event_rows, first_in_group
from tempoloom.models.attributes.screen import ColumnNote, Screen, Table, mask
from tempoloom.models.layout import Column, Frozen, Layout
from tempoloom.models.log import EdgeLog

Log = TypeVar("Log", bound=EdgeLog)


class EventColumn(Frozen):
    name: str
    column: ColumnModel
    constant_on: Tie | None = None
    after_time: bool = False
    """The column is a second time, and is modelled as its distance from the event's."""

    def draw(self, events: Rows, rng: np.random.Generator) -> pl.Series:
        ties = events.ties
        assert ties is not None
        coded = self.column.draw(events, np.arange(len(events)), None, rng)
        if self.constant_on:
            coded = coded.take(first_in_group(ties.tie if self.constant_on == "tie" else ties.arc))
        events.add(f"event:{self.name}", self.column.feature(coded))
        if self.after_time:
            coded = coded._replace(units=coded.units + ties.log.time)
        return self.column.codebook.decode(coded)


class RowNumbers(Frozen):
    """Takes the place of a column of ids."""

    name: str
    table: Table
    as_text: bool

    def draw(self, rows: int) -> pl.Series:
        numbers = pl.int_range(1, rows + 1, eager=True)
        return "row-" + numbers.cast(pl.String) if self.as_text else numbers


class AttributeModel(Frozen):
    """It holds k-anonymous distributions and a few coefficients: no id, row or rare value."""

    order: dict[Table, tuple[str, ...]] = Field(default_factory=dict)
    """The columns that come out."""
    nodes: NodeModel = NodeModel()
    timetables: dict[str, Timetable] = Field(default_factory=dict)
    events: tuple[EventColumn, ...] = ()
    lags: dict[str, Lag] = Field(default_factory=dict)
    row_numbers: tuple[RowNumbers, ...] = ()
    notes: tuple[ColumnNote, ...] = ()
    """What became of each column of the log."""

    @classmethod
    def fit(cls, log: EdgeLog, rng: np.random.Generator) -> Self:
        log = with_lags(log, lags := find_lags(log))
        screens = {"events": Screen(log, "events"), "nodes": Screen(log, "nodes")}
        verdicts = tuple(note for each in screens.values() for note in each.notes())
        notes = [note for note in verdicts if note.action != "left out"]
        if not (notes and len(log)):
            return cls(notes=verdicts)
        events = event_rows(log)
        assert events.ties is not None
        columns = {name: screens["events"].masked(name) for name in _kept(notes, "events")}
        timetables = _timetables(columns, log, events)
        owners = Owners(events.ties)
        owner = {name: owners.of(screens["events"].frame[name]) for name in columns if name not in timetables}

        node_columns = [screens["nodes"].masked(name) for name in _kept(notes, "nodes")]
        traits = [Trait(_codebook(column, log.layout.node_columns), column, {}) for column in node_columns]
        nodes = NodeModel.fit(traits + _traits_of_ends(owner, screens["events"]), log, events, rng)
        rest = [(columns[name], of) for name, of in owner.items() if of not in ("source", "target")]
        keys = [(n.table, screens[n.table].frame[n.name]) for n in notes if n.action == "replaced"]
        shown = [note for note in notes if note.name not in {lag.marks for lag in lags.values()}]
        return cls(
            order={note.table: tuple(n.name for n in shown if n.table == note.table) for note in shown},
            nodes=nodes,
            timetables=timetables,
            events=_event_columns(rest, log, events, rng),
            lags={name: lag for name, lag in lags.items() if name in columns},
            row_numbers=tuple(
                RowNumbers(name=c.name, table=t, as_text=c.dtype == pl.String) for t, c in keys
            ),
            notes=verdicts,
        )

    def draw(self, network: Log, rng: np.random.Generator) -> Log:
        """The network with attributes, a node table, and a layout of just the columns that come out."""
        drawn = self._draw_columns(network, rng) if self.order else {}
        frames = {
            table: pl.DataFrame({name: drawn[table][name] for name in names})
            for table, names in self.order.items()
        }
        layout = self._narrow(network.layout)
        return replace(network, attributes=frames.get("events"), nodes=frames.get("nodes"), layout=layout)

    def _draw_columns(self, network: EdgeLog, rng: np.random.Generator) -> dict[Table, dict[str, pl.Series]]:
        drawn: dict[Table, dict[str, pl.Series]] = {"events": {}, "nodes": {}}
        events = event_rows(network)
        for trait, values in zip(self.nodes.traits, self.nodes.draw(network, events, rng), strict=True):
            if not trait.shown_as:
                drawn["nodes"][trait.name] = values
            for end, name in trait.shown_as.items():
                drawn["events"][name] = values.gather(nodes_at(end, network))
        for name, timetable in self.timetables.items():
            drawn["events"][name] = timetable.codebook.decode(timetable.read(network.time))
            events.add(f"event:{name}", timetable.feature(network.time))
        for column in self.events:
            drawn["events"][column.name] = column.draw(events, rng)
        for name, lag in self.lags.items():
            steps, marks = drawn["events"][name], drawn["events"].get(lag.marks or "")
            drawn["events"][name] = lag.write(steps, marks, network)
        for numbers in self.row_numbers:
            rows = len(network) if numbers.table == "events" else network.node_count
            drawn[numbers.table][numbers.name] = numbers.draw(rows)
        return drawn

    def _narrow(self, layout: Layout) -> Layout:
        events, nodes = self.order.get("events", ()), self.order.get("nodes", ())

        def remaining(columns: tuple[Column, ...], names: tuple[str, ...]) -> tuple[Column, ...]:
            return tuple(column for column in columns if column.role != "attribute" or column.name in names)

        columns = remaining(layout.columns, events)
        node_columns = remaining(layout.node_columns, nodes) if nodes else ()
        label = layout.label if layout.label in events + nodes else None
        return layout.model_copy(update={"columns": columns, "node_columns": node_columns, "label": label})


def _kept(notes: list[ColumnNote], table: Table) -> list[str]:
    return [note.name for note in notes if note.table == table and note.action == "kept"]


def _codebook(column: pl.Series, declared: tuple[Column, ...]) -> Codebook:
    return Codebook.of(column, next((each.decimals for each in declared if each.name == column.name), None))


def _timetables(columns: dict[str, pl.Series], log: EdgeLog, events: Rows) -> dict[str, Timetable]:
    cycles, found = Cycle.all_of(log), {}
    for name, column in columns.items():
        codebook = _codebook(column, log.layout.columns)
        coded = codebook.encode(column)
        attempts = (Timetable.find(codebook, coded, cycle, events.holders) for cycle in cycles)
        if timetable := next(filter(None, attempts), None):
            found[name] = timetable
            events.add(f"event:{name}", timetable.feature(log.time))
    return found


def _traits_of_ends(owner: dict[str, Owner | None], events: Screen) -> list[Trait]:
    """A trait for each column that describes one end, or for each two that describe both ends alike."""
    log = events.log
    of_sources, of_targets = (
        {name: per_node(events.frame[name], end, log) for name in owner if owner[name] == end}
        for end in ("source", "target")
    )
    found: list[tuple[pl.Series, dict[End, str]]] = []
    for name, values in of_sources.items():
        if twin := next((other for other in of_targets if same_trait(values, of_targets[other])), None):
            found.append((values.fill_null(of_targets.pop(twin)), {"source": name, "target": twin}))
        else:
            found.append((values, {"source": name}))
    found += [(values, {"target": name}) for name, values in of_targets.items()]

    traits = []
    for values, shown_as in found:
        if values.dtype == pl.String:
            values = mask(values, pl.concat([events.categories(name) for name in shown_as.values()]))
        traits.append(Trait(_codebook(values, log.layout.columns), values, shown_as))
    return traits


def _event_columns(
    columns: list[tuple[pl.Series, Tie | None]], log: EdgeLog, events: Rows, rng: np.random.Generator
) -> tuple[EventColumn, ...]:
    assert events.ties is not None
    related = RelatedPairs(events.ties, rng) if columns else None
    models = []
    for values, owner in sorted(columns, key=lambda each: (each[1] is None, each[0].n_unique())):
        codebook = _codebook(values, log.layout.columns)
        coded = codebook.encode(values)
        after_time = codebook.kind == "integer" and owner is None and _follows_time(coded, log)
        if after_time:
            coded = coded._replace(units=coded.units - log.time)
        training = TrainingSet(events, rng, related, structural=owner is None)
        column = ColumnModel.fit(codebook, coded, np.arange(len(log)), training)
        events.add(f"event:{values.name}", column.feature(coded))
        models.append(EventColumn(name=values.name, column=column, constant_on=owner, after_time=after_time))
    return tuple(models)


def _follows_time(coded: Coded, log: EdgeLog) -> bool:
    values = coded.units[coded.filled].astype(np.float64)
    return len(values) > 1 and bool((values - log.time[coded.filled]).std() < values.std() / 3)
