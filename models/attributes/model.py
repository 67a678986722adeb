"""The attribute model: learns a log's extra columns, and draws them afresh on any network.

Columns are modelled one after another, each given those before it: first what belongs to nodes, then
what the time decides, then the other event columns. Last, the rules between columns are applied. A key is
learned as a category of stand-ins, whose rare values are pooled, and then gets fresh ids.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Self, TypeVar

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.blank_ends import BlankEnds
from tempoloom.models.attributes.columns.codebook import Codebook
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.columns.lags import Lag
from tempoloom.models.attributes.columns.timetable import Cycle, Timetable
from tempoloom.models.attributes.dependence.random_effects import RelatedPairs
from tempoloom.models.attributes.events import EventColumn, nearly_owned
from tempoloom.models.attributes.issuing import Issuer, fit_keys, show_real
from tempoloom.models.attributes.keys import Key, NodeIds
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.model import NodeModel, Trait
from tempoloom.models.attributes.nodes.owners import OWNERS, Owner, Owners, per_node, same_trait
from tempoloom.models.attributes.rows import Ledger, Rows, event_rows
from tempoloom.models.attributes.rules.counters import Counter
from tempoloom.models.attributes.rules.search import StoredRule, search
from tempoloom.models.attributes.screen import ColumnNote, Screen, Table, mask
from tempoloom.models.attributes.short_list import ShortList
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Column, Frozen, Kind, Layout
from tempoloom.models.log import EdgeLog, End
from tempoloom.models.privacy.anonymity import subject
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import NEARLY_ALL, codes_of
from tempoloom.models.schema import TABLES

Log = TypeVar("Log", bound=EdgeLog)
Given = Mapping[Table, pl.DataFrame]
TOLD_BY_KINDS = 0.3
"""The share of wrong guesses at a column that knowing the kinds must save."""
TYPES: dict[Kind, type[pl.DataType]] = {
    "text": pl.String,
    "integer": pl.Int64,
    "decimal": pl.Float64,
    "boolean": pl.Boolean,
}


class AttributeModel(Frozen):
    """It holds k-anonymous distributions and a few coefficients: no id, row or rare value."""

    order: dict[Table, tuple[str, ...]] = Field(default_factory=dict)
    """The columns that come out filled."""
    blank_ends: BlankEnds | None = None
    nodes: NodeModel = NodeModel()
    short_list: ShortList | None = None
    timetables: dict[str, Timetable] = Field(default_factory=dict)
    events: tuple[EventColumn, ...] = ()
    rules: tuple[StoredRule, ...] = ()
    lags: dict[str, Lag] = Field(default_factory=dict)
    keys: tuple[Key, ...] = ()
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
            return bare
        events = event_rows(log)
        assert events.ties is not None
        rules = [rule for rule in search(of_events) if rule.column not in kinds]
        owners = Owners(events.ties)
        columns = of_events.learned.to_dict()
        columns |= {rule.column: rule.left_open(of_events.kept, log) for rule in rules}
        timetables = _timetables({name: columns[name] for name in columns if name not in kinds}, log, events)
        short_list = ShortList.fit(log, events)
        if subject(log) is None:
            del events.known["outgoing"]
        columns = {name: column for name, column in columns.items() if name not in timetables}
        owner = _owners(columns, rules, of_events, events, owners)
        of_kinds = [(columns[name], owner.pop(name)) for name in kinds if name in owner]
        by_kind = _following_kinds([each for each, _ in of_kinds], columns, owner, log)
        owner = {name: of for name, of in owner.items() if name not in by_kind}
        traits = _traits_of_nodes(of_nodes) + _traits_of_ends(columns, owner, of_events)
        nodes = NodeModel.fit(traits, log, events, rng)
        twins = [each.shown_as for each in nodes.traits if len(each.shown_as) == 2]
        lasting = (name for name in owner if owner[name] in OWNERS and name not in _derived(rules))
        numbers = {name: columns[name] for name in lasting if columns[name].dtype.is_numeric()}
        rest = _left_to_events(columns, owner, log) + [(columns[name], of) for name, of in by_kind.items()]
        for rule in rules:  # a counter's first value says who a node is, and nothing of its events
            for view in ("source", "target", "same") * isinstance(rule, Counter):
                events.known.pop(f"{view} end:{rule.column}", None)
        keys = {key.name: key for key in fit_keys(of_events, owners, twins, numbers, rng)}
        of_rows = _fit_events(of_kinds, rest, keys, rules, of_events, events, rng)
        fitted = {
            "order": _order(notes, of_events.lags),
            "nodes": nodes,
            "short_list": short_list,
            "timetables": timetables,
            "events": of_rows,
            "rules": tuple(rules),
            "lags": of_events.lags,
            "keys": (*keys.values(), *fit_keys(of_nodes, None, [], {}, rng)),
        }
        return bare.model_copy(update=fitted)

    @property
    def free_numbers(self) -> tuple[str, ...]:
        """The numeric event columns that are drawn from a distribution, event by event."""
        bound = {*_derived(self.rules), *self.lags, *(lag.marks for lag in self.lags.values())}
        free = (each for each in self.events if not (each.constant_on or each.owned_by or each.name in bound))
        return tuple(each.name for each in free if each.column.codebook.is_number)

    @property
    def in_step(self) -> bool:
        """Whether any event column is tied to the times of the events, or to their order."""
        followers = [
            *(rule.follows_events for rule in self.rules),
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
        layout = network.layout
        filled = any(layout.label in names for names in self.order.values())
        return replace(
            network,
            attributes=_table(layout.extra("events"), drawn.get("events", {}), len(network)),
            nodes=_table(layout.extra("nodes"), drawn.get("nodes", {}), network.node_count),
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
        assert events.ties is not None
        events.node, events.past = memory.nodes(network), memory.past
        owners = Owners(events.ties)
        issuer = Issuer(self.keys, "events", network, memory, rng, owners, events)
        for trait, values in zip(
            self.nodes.traits, self.nodes.draw(network, events, of_nodes, classes, memory, rng), strict=True
        ):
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
        for name in _derived(self.rules) | set(self.lags):
            of_events.pop(name, None)
        for column in self.events:
            if column.name in whole:
                columns[column.name] = column.accept(events, of_events[column.name])
                continue
            for key in issuer.keys.values():
                if (key.role == "reference" and key.name in columns) or f"key:{key.name}" in column.scopes:
                    issuer.show(key.name, columns)
            events.ledger = _ledger(
                self.rules, column.name, columns, network, memory, column.column.codebook.decimals
            )
            group = owners[column.constant_on].codes if column.constant_on else None
            owner = memory.owners(column.constant_on, network)
            if column.owned_by:
                group, owner = issuer.groups(column.owned_by, columns)
            values = column.draw(events, group, owner, of_events.get(column.name), memory, rng)
            columns[column.name] = (
                columns[column.name].fill_null(values) if column.name in columns else values
            )
        frame = pl.DataFrame(columns)
        with np.errstate(all="ignore"):
            for rule in self.rules:
                frame = (
                    rule.resume(frame, network, memory, rng)
                    if memory.kept
                    else rule.apply(frame, network, rng)
                )
        columns = frame.to_dict()
        for name, lag in self.lags.items():
            columns[name] = lag.write(columns[name], columns.get(lag.marks or ""), network)
        of_table = Issuer(self.keys, "nodes", network, memory, rng)
        tables = {"events": columns | issuer.ids(columns), "nodes": nodes | of_table.ids(nodes)}
        return {table: {name: tables[table][name] for name in names} for table, names in self.order.items()}


def _table(columns: list[Column], drawn: dict[str, pl.Series], rows: int) -> pl.DataFrame | None:
    """All the extra columns, of which those that were not drawn are empty."""
    found = {each.name: pl.repeat(None, rows, dtype=TYPES[each.kind], eager=True) for each in columns} | drawn
    return pl.DataFrame(found) if found else None


def _order(notes: list[ColumnNote], lags: Mapping[str, Lag]) -> dict[Table, tuple[str, ...]]:
    """The names in each table, but for the marks of second times, which go back into those."""
    shown = [note for note in notes if note.name not in {lag.marks for lag in lags.values()}]
    return {note.table: tuple(each.name for each in shown if each.table == note.table) for note in shown}


def _fit_events(
    kinds: list[tuple[pl.Series, Owner | None]],
    rest: list[tuple[pl.Series, Owner | None]],
    keys: dict[str, Key],
    rules: list[StoredRule],
    screen: Screen,
    events: Rows,
    rng: np.random.Generator,
) -> tuple[EventColumn, ...]:
    """In this order: the kinds, the label, keys and what has an owner, free columns, and what rules set.

    The references among the `keys` are learned on the way, as they follow the kinds.
    """
    assert events.ties is not None
    classes, derived = {name for key in keys.values() for name in key.sharing.classes}, _derived(rules)
    ownerless = (each.name for each, owner in rest if not owner and each.name not in classes)
    owned_by = {name: key for name in ownerless if (key := screen.owning_key(name))}
    bound = {
        *classes,
        *keys,
        *owned_by,
        *(each.name for each, owner in rest if owner),
        screen.log.layout.label,
    }

    def depth(name: str) -> int:
        return 1 + depth(owned_by[name]) if name in owned_by else 0

    def turn(each: tuple[pl.Series, Owner | None]) -> tuple[int, ...]:
        (values, owner), name = each, each[0].name
        stage = name != screen.log.layout.label, name in derived, name not in bound, depth(name), not owner
        return *stage, not nearly_owned(values, events), values.n_unique()

    columns, models = kinds + sorted(rest, key=turn), list[EventColumn]()
    training = TrainingSet(events, rng, RelatedPairs(events.ties, len(columns), rng) if columns else None)
    counters = (rule for rule in rules if isinstance(rule, Counter))
    shown = screen.kept.to_dict() | {
        rule.column: rule.left_open(screen.kept, screen.log) for rule in counters
    }
    waiting = [key for key in keys.values() if key.role != "row id"]
    for values, owner in columns:
        name = values.name
        if len(models) >= len(kinds) and name not in bound:
            keys |= {each.name: show_real(each, screen, events) for each in waiting}
            waiting = []
        events.ledger = _ledger(
            rules, name, shown, screen.log, Memory(), Codebook.of(values, screen.log.layout.columns).decimals
        )
        models.append(EventColumn.fit(values, owner, owned_by.get(name), training, derived=name in derived))
        events.kinds += [f"event:{name}"] * (len(models) <= len(kinds))
    keys |= {key.name: show_real(key, screen, events) for key in waiting}
    return tuple(models)


def _ledger(
    rules: Iterable[StoredRule],
    name: str,
    columns: Mapping[str, pl.Series],
    log: EdgeLog,
    memory: Memory,
    decimals: int,
) -> Ledger | None:
    """If a column is the amounts behind a balance, and what decides their signs is among the `columns`."""
    found = (rule for rule in rules if isinstance(rule, Counter) and rule.step == name)
    return next(
        (rule.ledger(columns, log, memory, decimals) for rule in found if rule.by in (None, *columns)), None
    )


def _following_kinds(
    kinds: list[pl.Series], columns: dict[str, pl.Series], owner: dict[str, Owner | None], log: EdgeLog
) -> dict[str, Owner | None]:
    """The columns of an end that the kinds tell much of, and so must be drawn after them, with their owners.

    One that the kinds all but decide only seemed to have an owner.
    """
    found: dict[str, Owner | None] = {}
    for name, of in owner.items():
        if kinds and (of == "source" or of == "target"):
            rows = pl.DataFrame({"kind": pl.DataFrame(kinds).to_struct(), "value": columns[name]}).filter(
                log.has(of)
            )
            right = rows.group_by("kind", "value").len().group_by("kind").agg(pl.max("len"))["len"].sum()
            by_chance = rows.group_by("value").len().select(pl.max("len")).item() or 0
            if (told := (right - by_chance) / max(len(rows) - by_chance, 1)) > TOLD_BY_KINDS:
                found[name] = None if told > NEARLY_ALL else of
    return found


def _left_to_events(
    columns: dict[str, pl.Series], owner: dict[str, Owner | None], log: EdgeLog
) -> list[tuple[pl.Series, Owner | None]]:
    """The columns that no end owns and, of the others, the rows in which the owning end is blank."""
    rest: list[tuple[pl.Series, Owner | None]] = []
    for name, of in owner.items():
        if of != "source" and of != "target":
            rest.append((columns[name], of))
        elif (ownerless := columns[name].set(pl.Series(log.has(of)), None)).count():
            rest.append((ownerless, None))  # a guest has a country too
    return rest


def _owners(
    columns: dict[str, pl.Series], rules: list[StoredRule], screen: Screen, events: Rows, owners: Owners
) -> dict[str, Owner | None]:
    """The group for which each column is drawn once. Of a counter, that is its first value."""
    found = {name: screen.owner(name, owners) for name in columns}
    found |= {
        rule.column: None if rule.statement else rule.owner
        for rule in rules
        if isinstance(rule, Counter) and rule.column in found
    }
    if direction := events.known.get("outgoing"):  # what it decides only seems to belong to the partners
        ways = Partition(direction.classes(np.arange(len(events))))
        found |= {name: None for name in found if ways.determines(codes_of(screen.unmasked(columns[name])))}
    return found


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


def _traits_of_nodes(nodes: Screen) -> list[Trait]:
    return [Trait(Codebook.of(each, nodes.log.layout.node_columns), each, {}) for each in nodes.learned]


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
