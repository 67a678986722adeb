"""The attribute model: learns a log's extra columns, and draws them afresh on any network.

Columns are modelled one after another, each given those before it: first what belongs to nodes, then
what the time decides, then the other event columns. Last, the rules between columns are applied. A key is
learned as a category of stand-ins, whose rare values are pooled, and then gets fresh ids.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Self, TypeVar

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes import fitting
from tempoloom.models.attributes.blank_ends import BlankEnds
from tempoloom.models.attributes.columns.dates import DateCount
from tempoloom.models.attributes.columns.lags import Lag
from tempoloom.models.attributes.columns.readings import Reading
from tempoloom.models.attributes.columns.timetable import Timetable
from tempoloom.models.attributes.events import EventColumn
from tempoloom.models.attributes.issuing import Issuer, fit_keys
from tempoloom.models.attributes.keys import Key, NodeIds
from tempoloom.models.attributes.levels import Levels, fit_levels
from tempoloom.models.attributes.lookups import TYPES, Lookup, Published, fit_lookups
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.model import NodeModel
from tempoloom.models.attributes.nodes.owners import OWNERS, Owners, per_node
from tempoloom.models.attributes.rows import DAY, event_rows, local_seconds
from tempoloom.models.attributes.rules.counters import Counter, ledger_of
from tempoloom.models.attributes.rules.rule import decided
from tempoloom.models.attributes.rules.search import StoredRule, search
from tempoloom.models.attributes.screen import ColumnNote, Screen, Table
from tempoloom.models.attributes.short_list import ShortList
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Column, Frozen, Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import subject
from tempoloom.models.schema import TABLES

Log = TypeVar("Log", bound=EdgeLog)
Given = Mapping[Table, pl.DataFrame]


class AttributeModel(Frozen):
    """It holds k-anonymous distributions and a few coefficients: no hidden id, row or rare value."""

    order: dict[Table, tuple[str, ...]] = Field(default_factory=dict)
    """The columns that come out filled."""
    blank_ends: BlankEnds | None = None
    nodes: NodeModel = NodeModel()
    short_list: ShortList | None = None
    timetables: dict[str, Timetable] = Field(default_factory=dict)
    events: tuple[EventColumn, ...] = ()
    rules: tuple[StoredRule, ...] = ()
    node_rules: tuple[StoredRule, ...] = ()
    lags: dict[str, Lag] = Field(default_factory=dict)
    dates: dict[Table, dict[str, DateCount | Reading]] = Field(default_factory=dict)
    keys: tuple[Key, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    levels: tuple[Levels, ...] = ()
    """Of public things."""
    ids: NodeIds | None = None
    """Without them, nodes can only be numbered."""
    notes: tuple[ColumnNote, ...] = ()
    """What became of each column of the log."""

    @classmethod
    def fit(
        cls,
        log: EdgeLog,
        rng: np.random.Generator,
        keep_values: Collection[str] = (),
        kinds: Sequence[str] = (),
    ) -> Self:
        """`kinds` are the event columns that say what kind of event a row is. All others follow them."""
        of_events, of_nodes = Screen(log, "events", keep_values), Screen(log, "nodes", keep_values)
        verdicts = (*of_events.notes(), *of_nodes.notes())
        notes = [note for note in verdicts if note.action != "left out"]
        bare = cls(ids=NodeIds.of(log, rng.spawn(1)[0]), blank_ends=BlankEnds.fit(log), notes=verdicts)
        if not (notes and len(log)):
            return bare.model_copy(update={"lookups": tuple(fit_lookups(of_events, of_nodes, (), rng))})
        events = event_rows(log)
        rules = [rule for rule in search(of_events) if rule.column not in kinds]
        owners, levels = Owners(events.ties), tuple(fit_levels(of_events))
        for each in levels:
            each.show(log, events)
        columns = of_events.learned.to_dict()
        columns |= {rule.column: rule.left_open(of_events.kept, log) for rule in rules}
        timetables = fitting.fit_timetables(
            {name: columns[name] for name in columns if name not in kinds}, log, events
        )
        short_list = ShortList.fit(log, events)
        if subject(log) is None:
            del events.known["outgoing"]
        if "month" in events.known and np.ptp(local_seconds(log)) < 365 * DAY:
            del events.known["month"]  # a longer network would have months that the log has not
        columns = {name: column for name, column in columns.items() if name not in timetables}
        owner = fitting.owners_of(columns, rules, of_events, events, owners)
        of_kinds = [(columns[name], owner.pop(name)) for name in kinds if name in owner]
        by_kind = fitting.following_kinds([each for each, _ in of_kinds], columns, owner, log)
        owner = {name: of for name, of in owner.items() if name not in by_kind}
        traits = fitting.traits_of_nodes(of_nodes) + fitting.traits_of_ends(columns, owner, of_events)
        nodes = NodeModel.fit(traits, [columns[name] for name in kinds], log, events, rng)
        twins = [each.shown_as for each in nodes.traits if len(each.shown_as) == 2]
        lasting = (name for name in owner if owner[name] in OWNERS and name not in decided(rules))
        numbers = {name: columns[name] for name in lasting if columns[name].dtype.is_numeric()}
        rest = fitting.left_to_events(columns, owner, log) + [
            (columns[name], of) for name, of in by_kind.items()
        ]
        for rule in rules:  # a counter's first value says who a node is, and nothing of its events
            for view in ("source", "target", "same") * isinstance(rule, Counter):
                events.known.pop(f"{view} end:{rule.column}", None)
        keys = {key.name: key for key in fit_keys(of_events, owners, twins, numbers, rng)}
        of_rows = fitting.fit_events(of_kinds, rest, keys, rules, of_events, events, rng)
        free = {each.name for each in of_rows if not (each.constant_on or each.owned_by)}
        free -= {*kinds, *decided(rules)}
        lookups = tuple(fit_lookups(of_events, of_nodes, sorted(free), rng))
        fitted = {
            "lookups": lookups,
            "levels": levels,
            "order": _order(notes, of_events.lags),
            "nodes": nodes,
            "short_list": short_list,
            "timetables": timetables,
            "events": of_rows,
            "rules": tuple(rules),
            "node_rules": tuple(search(of_nodes)),
            "lags": of_events.lags,
            "dates": {each.table: each.dates for each in (of_events, of_nodes) if each.dates},
            "keys": _with_aliases([*keys.values(), *fit_keys(of_nodes, None, [], {}, rng)], lookups),
        }
        return bare.model_copy(update=fitted)

    @property
    def free_numbers(self) -> tuple[str, ...]:
        """The numeric event columns that are drawn from a distribution, event by event."""
        bound = {*decided(self.rules), *self.lags, *(lag.marks for lag in self.lags.values())}
        bound |= set(self.dates.get("events", ()))
        free = (each for each in self.events if not (each.constant_on or each.owned_by or each.name in bound))
        return tuple(each.name for each in free if each.column.codebook.is_number)

    @property
    def in_step(self) -> bool:
        """Whether any event column is tied to the times of the events, or to their order."""
        followers = [
            *(rule.follows_events for rule in (*self.rules, *self.node_rules)),
            *(each.constant_on in ("time", "moment") for each in self.events),
            *(key.role == "reference" or key.follows in ("time", "moment") for key in self.keys),
            *(key.sharing.spread == 0 for key in self.keys),
        ]
        return bool(self.lags or self.timetables or any(followers))

    def draw(
        self,
        network: Log,
        rng: np.random.Generator,
        *,
        given: Given | None = None,
        whole: Collection[str] = (),
        classes: Ints | None = None,
        memory: Memory | None = None,
    ) -> Log:
        """The network with its blank ends, attributes and node table. A column that is left out is empty.

        `given` has a row per event or node. A filled cell takes the place of the drawn one, and the columns
        that come later follow it. Text must be as `Screen.masked` gives it. In the event columns that
        `whole` names, a blank is given too. `classes` are those that the network was wired for, per node.
        `memory` is of the earlier chunks, if the network is one of several.
        """
        memory = memory or Memory()
        if self.blank_ends and network.blank_end is None:
            network = replace(network, blank_end=self.blank_ends.draw(network, memory, rng))
        drawn = self._draw_columns(network, given or {}, whole, classes, memory, rng) if self.order else {}
        drawn = {each: Published(self.lookups, each, network).written(drawn.get(each, {})) for each in TABLES}
        layout = network.layout
        filled = any(layout.label in names for names in self.order.values())
        return replace(
            network,
            attributes=_table(layout.extra("events"), drawn["events"], len(network)),
            nodes=_table(layout.extra("nodes"), drawn["nodes"], network.node_count),
            layout=layout if filled else layout.model_copy(update={"label": None}),
        )

    def check(self, layout: Layout) -> None:
        """Raise a ValueError if the parts of a stored model do not fit each other and the layout.

        Each part bounds its own numbers when it is loaded. Drawing a few rows tries every reference.
        """
        ring = np.arange(8)
        try:
            trial = self.model_copy(update={"nodes": self.nodes.model_copy(update={"mixings": {}})})
            trial.draw(EdgeLog.of(ring, np.roll(ring, 1), ring, layout), np.random.default_rng(0))
        except (
            LookupError,
            TypeError,
            ArithmeticError,
            AssertionError,
            RecursionError,
            pl.exceptions.PolarsError,
        ) as error:
            raise ValueError("the models of the columns do not fit together") from error
        for table in TABLES:
            named = {*self.order.get(table, ()), *(key.name for key in self.keys if key.table == table)}
            if not named <= {column.name for column in layout.extra(table)}:
                raise ValueError("the modelled columns are not those of the layout")

    def _draw_columns(
        self,
        network: EdgeLog,
        given: Given,
        whole: Collection[str],
        classes: Ints | None,
        memory: Memory,
        rng: np.random.Generator,
    ) -> dict[Table, dict[str, pl.Series]]:
        of_events, of_nodes = (given.get(table, pl.DataFrame()).to_dict() for table in ("events", "nodes"))
        columns, nodes, events = {}, {}, event_rows(network)
        events.node, events.past = memory.nodes(network), memory.past
        published = Published(self.lookups, "events", network)
        of_events = _filled(published.given(), of_events)
        of_nodes = _filled(Published(self.lookups, "nodes", network).given(), of_nodes)
        for trait in self.nodes.traits:
            for end, name in trait.shown_as.items():
                if name in of_events and any(each.column == name for each in published.single):
                    of_nodes[trait.key] = per_node(of_events[name], end, network)
        for levels in self.levels:
            levels.show(network, events)
        owners = Owners(events.ties)
        issuer = Issuer(self.keys, "events", network, memory, rng, owners, events)
        kinds = [of_events[name] for name in whole]
        traits = self.nodes.draw(network, events, kinds, of_nodes, classes, memory, rng)
        for trait, values in zip(self.nodes.traits, traits, strict=True):
            if not trait.shown_as:
                nodes[trait.name] = values
            for end, name in trait.shown_as.items():
                columns[name] = values.gather(getattr(network, end)).set(pl.Series(~network.has(end)), None)
        if self.short_list:
            self.short_list.recognise(network, events, memory)
        for name, timetable in self.timetables.items():
            columns[name] = timetable.codebook.decode(timetable.read(network.time))
            events.add(f"event:{name}", timetable.feature(network.time))
        for name in of_events.keys() & columns.keys():
            columns[name] = of_events[name].cast(columns[name].dtype, strict=False).fill_null(columns[name])
        for name in {*decided(self.rules), *self.lags, *self.dates.get("events", ())}:
            of_events.pop(name, None)
        for column in self.events:
            if column.name in whole:
                columns[column.name] = column.accept(events, of_events[column.name])
                continue
            for key in issuer.keys.values():
                if (key.role == "reference" and key.name in columns) or f"key:{key.name}" in column.scopes:
                    issuer.show(key.name, columns)
            events.ledger = ledger_of(
                self.rules, column.name, columns, network, memory, column.column.codebook.decimals
            )
            group = owners[column.constant_on].codes if column.constant_on else None
            owner = memory.owners(column.constant_on, network)
            if column.owned_by:
                group, owner = issuer.groups(column.owned_by, columns)
            values = column.draw(events, group, owner, of_events.get(column.name), memory, rng)
            if lookup := published.several.get(column.name):
                column.accept(events, values := lookup.imposed(values, network, rng))
            columns[column.name] = (
                columns[column.name].fill_null(values) if column.name in columns else values
            )
        counters = {rule.column for rule in self.rules if isinstance(rule, Counter)}
        for trait in self.nodes.traits:
            if trait.owned_by and trait.name not in counters:
                columns |= issuer.one_per_id(trait.owned_by, columns)
        frame = pl.DataFrame(published.written(columns, only_numbers=True))
        decimals = {each.name: each.column.codebook.decimals for each in self.events}
        for rule in self.rules:
            if isinstance(rule, Counter) and rule.step in self.free_numbers:
                frame = frame.with_columns(rule.covered(frame, network, memory, decimals[rule.step]))
        with np.errstate(all="ignore"):
            for rule in self.rules:
                frame = rule.resume(frame, network, memory, rng)
            for rule in self.node_rules:
                nodes = rule.resume(pl.DataFrame(nodes), network, memory, rng).to_dict()
        columns = frame.to_dict()
        for name, lag in self.lags.items():
            columns[name] = lag.write(columns[name], columns.get(lag.marks or ""), network)
        of_table = Issuer(self.keys, "nodes", network, memory, rng)
        tables = {"events": columns | issuer.ids(columns), "nodes": nodes | of_table.ids(nodes)}
        for table, dates in self.dates.items():
            tables[table] |= {name: each.write(tables[table][name]) for name, each in dates.items()}
        return {table: {name: tables[table][name] for name in names} for table, names in self.order.items()}


def _filled(first: dict[str, pl.Series], others: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The columns of both. Where both have one, the blanks of the `first` take the other's values."""
    return first | {
        name: first[name].fill_null(each) if name in first else each for name, each in others.items()
    }


def _with_aliases(keys: list[Key], lookups: Collection[Lookup]) -> tuple[Key, ...]:
    """A key that is another name for public things keeps their values."""
    found = {(each.table, each.column): each.values for each in lookups if each.shares is None}
    return tuple(
        key.model_copy(update={"public": (*key.public, *map(str, found.get((key.table, key.name), ())))})
        for key in keys
    )


def _table(columns: list[Column], drawn: dict[str, pl.Series], rows: int) -> pl.DataFrame | None:
    """All the extra columns, of which those that were not drawn are empty."""
    found = {each.name: pl.repeat(None, rows, dtype=TYPES[each.kind], eager=True) for each in columns} | drawn
    return pl.DataFrame(found) if found else None


def _order(notes: list[ColumnNote], lags: Mapping[str, Lag]) -> dict[Table, tuple[str, ...]]:
    """The names in each table, but for the marks of second times, which go back into those."""
    shown = [note for note in notes if note.name not in {lag.marks for lag in lags.values()}]
    return {note.table: tuple(each.name for each in shown if each.table == note.table) for note in shown}
