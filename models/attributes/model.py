"""The attribute model: learns a log's extra columns, and draws them afresh on any network.

Columns are modelled one after another, each given those before it: first what belongs to nodes, then
what the time decides, then the other event columns. Last, the rules between columns are applied.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Literal, Self, TypeVar

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.columns.codebook import Codebook
from tempoloom.models.attributes.columns.lags import Lag
from tempoloom.models.attributes.columns.timetable import Cycle, Timetable
from tempoloom.models.attributes.events import EventColumn
from tempoloom.models.attributes.keys import IdStyle, Key, NodeIds
from tempoloom.models.attributes.migration import with_stand_ins
from tempoloom.models.attributes.nodes.model import End, NodeModel, Trait, nodes_at
from tempoloom.models.attributes.nodes.owners import Owner, Owners, per_node, same_trait
from tempoloom.models.attributes.rows import Rows, event_rows
from tempoloom.models.attributes.rules.search import StoredRule, search
from tempoloom.models.attributes.screen import ColumnNote, Screen, Table, mask
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Column, Frozen, Layout
from tempoloom.models.log import EdgeLog

Log = TypeVar("Log", bound=EdgeLog)
Given = Mapping[Table, pl.DataFrame]


class AttributeModel(Frozen):
    """It holds k-anonymous distributions and a few coefficients: no id, row or rare value."""

    format: Literal[1, 2] = 1
    order: dict[Table, tuple[str, ...]] = Field(default_factory=dict)
    """The columns that come out."""
    nodes: NodeModel = NodeModel()
    timetables: dict[str, Timetable] = Field(default_factory=dict)
    events: tuple[EventColumn, ...] = ()
    rules: tuple[StoredRule, ...] = ()
    lags: dict[str, Lag] = Field(default_factory=dict)
    row_numbers: tuple[Key, ...] = ()
    ids: NodeIds | None = None
    """Generators of format 1 have none."""
    notes: tuple[ColumnNote, ...] = ()
    """What became of each column of the log."""

    @model_validator(mode="after")
    def _migrated(self) -> Self:
        return (
            self.model_validate(with_stand_ins(self.model_dump()))
            if self.format == 1 and self.order
            else self
        )

    @classmethod
    def fit(cls, log: EdgeLog, rng: np.random.Generator, keep_values: Collection[str] = ()) -> Self:
        of_events, of_nodes = Screen(log, "events", keep_values), Screen(log, "nodes", keep_values)
        verdicts = (*of_events.notes(), *of_nodes.notes())
        notes = [note for note in verdicts if note.action != "left out"]
        ids = NodeIds.of(log, rng.spawn(1)[0])
        if not (notes and len(log)):
            return cls(format=2, ids=ids, notes=verdicts)
        events = event_rows(log)
        assert events.ties is not None
        rules = search(of_events)
        columns = {column.name: column for column in of_events.kept}
        columns |= {rule.column: rule.left_open(of_events.kept, log) for rule in rules}
        timetables = _timetables(columns, log, events)
        owners = Owners(events.ties)
        owner = {
            name: owners.of(of_events.unmasked(column))
            for name, column in columns.items()
            if name not in timetables
        }

        traits = [Trait(Codebook.of(column, log.layout.node_columns), column, {}) for column in of_nodes.kept]
        nodes = NodeModel.fit(traits + _traits_of_ends(columns, owner, of_events), log, events, rng)
        rest = [(columns[name], of) for name, of in owner.items() if of not in ("source", "target")]
        shown = [note for note in notes if note.name not in {lag.marks for lag in of_events.lags.values()}]
        frames = {"events": of_events.frame, "nodes": of_nodes.frame}
        return cls(
            format=2,
            order={note.table: tuple(n.name for n in shown if n.table == note.table) for note in shown},
            nodes=nodes,
            timetables=timetables,
            events=EventColumn.fit_all(rest, _derived(rules), events, rng),
            rules=tuple(rules),
            lags=of_events.lags,
            row_numbers=tuple(
                Key.of(frames[n.table][n.name], n.table, rng) for n in notes if n.action == "replaced"
            ),
            ids=ids,
            notes=verdicts,
        )

    @property
    def free_numbers(self) -> tuple[str, ...]:
        """The numeric event columns that are drawn from a distribution, event by event."""
        bound = {*_derived(self.rules), *self.lags, *(lag.marks for lag in self.lags.values())}
        free = (
            each for each in self.events if not (each.constant_on or each.after_time or each.name in bound)
        )
        return tuple(each.name for each in free if each.column.codebook.is_number)

    @property
    def in_step(self) -> bool:
        """Whether any event column is tied to the times of the events, or to their order."""
        followers = [
            *(rule.follows_events for rule in self.rules),
            *(each.after_time for each in self.events),
        ]
        return bool(self.lags or self.timetables or any(followers))

    def draw(
        self,
        network: Log,
        rng: np.random.Generator,
        *,
        given: Given | None = None,
        classes: Ints | None = None,
    ) -> Log:
        """The network with attributes, a node table, and a layout of just the columns that come out.

        `given` has a row per event or node. A filled cell takes the place of the drawn one, and the columns
        that come later follow it. Text must be as `Screen.masked` gives it. `classes` are those that the
        network was wired for, per node.
        """
        drawn = self._draw_columns(network, given or {}, classes, rng) if self.order else {}
        frames = {
            table: pl.DataFrame({name: drawn[table][name] for name in names})
            for table, names in self.order.items()
        }
        layout = self._narrow(network.layout)
        return replace(network, attributes=frames.get("events"), nodes=frames.get("nodes"), layout=layout)

    def keys(
        self, table: Table, first_row: int, count: int, *, id_style: IdStyle = "number", seed: int = 0
    ) -> dict[str, pl.Series]:
        """The columns that must be unique, for some rows of a table of any size."""
        return {
            key.name: key.spell(first_row, count, id_style, seed + number).alias(key.name)
            for number, key in enumerate(self.row_numbers, 1)
            if key.table == table
        }

    def check(self, layout: Layout) -> None:
        """Raise a ValueError if the parts of a stored model do not fit each other and the layout.

        Each part bounds its own numbers when it is loaded. Drawing a few rows tries every reference.
        """
        ring = np.arange(8)
        try:
            trial = self.model_copy(update={"nodes": self.nodes.model_copy(update={"mixings": {}})})
            network = trial.draw(EdgeLog.of(ring, np.roll(ring, 1), ring, layout), np.random.default_rng(0))
        except (LookupError, TypeError, ArithmeticError, AssertionError, pl.exceptions.PolarsError) as error:
            raise ValueError("the models of the columns do not fit together") from error
        for columns, frame in (
            (network.layout.columns, network.attributes),
            (network.layout.node_columns, network.nodes),
        ):
            if {c.name for c in columns if c.role == "attribute"} != set(
                [] if frame is None else frame.columns
            ):
                raise ValueError("the modelled columns are not those of the layout")

    def _draw_columns(
        self, network: EdgeLog, given: Given, classes: Ints | None, rng: np.random.Generator
    ) -> dict[Table, dict[str, pl.Series]]:
        of_events, of_nodes = (given.get(table, pl.DataFrame()).to_dict() for table in ("events", "nodes"))
        columns, nodes, events = {}, {}, event_rows(network)
        for trait, values in zip(
            self.nodes.traits, self.nodes.draw(network, events, of_nodes, classes, rng), strict=True
        ):
            if not trait.shown_as:
                nodes[trait.name] = values
            for end, name in trait.shown_as.items():
                columns[name] = values.gather(nodes_at(end, network))
        for name, timetable in self.timetables.items():
            columns[name] = timetable.codebook.decode(timetable.read(network.time))
            events.add(f"event:{name}", timetable.feature(network.time))
        for name in of_events.keys() & columns.keys():
            columns[name] = of_events[name].cast(columns[name].dtype, strict=False).fill_null(columns[name])
        for name in _derived(self.rules) | set(self.lags):
            of_events.pop(name, None)
        for column in self.events:
            columns[column.name] = column.draw(events, of_events.get(column.name), rng)
        frame = pl.DataFrame(columns)
        with np.errstate(all="ignore"):
            for rule in self.rules:
                frame = rule.apply(frame, network, rng)
        columns = frame.to_dict()
        for name, lag in self.lags.items():
            columns[name] = lag.write(columns[name], columns.get(lag.marks or ""), network)
        columns |= self.keys("events", 0, len(network))
        return {"events": columns, "nodes": nodes | self.keys("nodes", 0, network.node_count)}

    def _narrow(self, layout: Layout) -> Layout:
        events, nodes = self.order.get("events", ()), self.order.get("nodes", ())

        def remaining(columns: tuple[Column, ...], names: tuple[str, ...]) -> tuple[Column, ...]:
            return tuple(column for column in columns if column.role != "attribute" or column.name in names)

        columns = remaining(layout.columns, events)
        node_columns = remaining(layout.node_columns, nodes) if nodes else ()
        label = layout.label if layout.label in events + nodes else None
        return layout.model_copy(update={"columns": columns, "node_columns": node_columns, "label": label})


def _derived(rules: Collection[StoredRule]) -> set[str]:
    return {rule.column for rule in rules if rule.decides}


def _timetables(columns: dict[str, pl.Series], log: EdgeLog, events: Rows) -> dict[str, Timetable]:
    cycles, found = Cycle.all_of(log), {}
    for name, column in columns.items():
        codebook = Codebook.of(column, log.layout.columns)
        coded = codebook.encode(column)
        attempts = (Timetable.find(codebook, coded, cycle, events.holders) for cycle in cycles)
        if timetable := next(filter(None, attempts), None):
            found[name] = timetable
            events.add(f"event:{name}", timetable.feature(log.time))
    return found


def _traits_of_ends(
    columns: dict[str, pl.Series], owner: dict[str, Owner | None], events: Screen
) -> list[Trait]:
    """A trait for each column that describes one end, or for each two that describe both ends alike."""
    log = events.log
    of_sources, of_targets = (
        {name: per_node(events.unmasked(columns[name]), end, log) for name in owner if owner[name] == end}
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
            labels = {
                real: label for name in shown_as.values() for real, label in events.labels[name].items()
            }
            values = mask(values, labels)
        traits.append(Trait(Codebook.of(values, log.layout.columns), values, shown_as))
    return traits
