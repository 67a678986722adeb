"""Decides how each column of a log is modelled, and in which order: by the time, an end or the event."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.columns.timetable import Cycle, Timetable
from tempoloom.models.attributes.dependence.random_effects import RelatedPairs
from tempoloom.models.attributes.events import EventColumn, OwningKey, nearly_owned
from tempoloom.models.attributes.issuing import show_real
from tempoloom.models.attributes.keys import Key
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.groups import Grouping, Groups
from tempoloom.models.attributes.nodes.model import Ownership, Trait
from tempoloom.models.attributes.nodes.owners import Owner, Owners, per_node, same_trait
from tempoloom.models.attributes.rows import NOBODY, Rows
from tempoloom.models.attributes.rules.counters import Counter, ledger_of
from tempoloom.models.attributes.rules.rule import decided
from tempoloom.models.attributes.rules.search import StoredRule
from tempoloom.models.attributes.screen import Screen, mask
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog, End
from tempoloom.models.privacy.anonymity import activity
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, NEARLY_ALL, codes_of

TOLD_BY_KINDS = 0.3
"""The share of wrong guesses at a column that knowing the kinds must save."""

Owned = tuple[pl.Series, Owner | None]


def fit_events(
    kinds: list[Owned],
    rest: list[Owned],
    keys: dict[str, Key],
    rules: list[StoredRule],
    screen: Screen,
    events: Rows,
    rng: np.random.Generator,
) -> tuple[EventColumn, ...]:
    """In this order: the kinds, the label, keys and what has an owner, free columns, and what rules set.

    The references among the `keys` are learned on the way, as they follow the kinds.
    """
    classes, derived = {name for key in keys.values() for name in key.sharing.classes}, decided(rules)
    ownerless = (each.name for each, owner in rest if not owner and each.name not in classes)
    owned_by = {name: key for name in ownerless if (key := screen.owning_key(name))}
    bound = {
        *classes,
        *keys,
        *owned_by,
        *(each.name for each, owner in rest if owner),
        screen.log.layout.label,
    }

    def turn(each: Owned) -> tuple[int, ...]:
        (values, owner), name = each, each[0].name
        depth = _depth(name, screen) if name in owned_by else 0
        stage = name != screen.log.layout.label, name in derived, name not in bound, depth, not owner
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
        events.ledger = ledger_of(
            rules, name, shown, screen.log, Memory(), Codebook.of(values, screen.log.layout.columns).decimals
        )
        own = replace(training, table=events.with_things(screen.things(name)))
        by = OwningKey(owned_by[name], screen.ids_of(owned_by[name]) != BLANK) if name in owned_by else None
        models.append(EventColumn.fit(values, owner, by, own, derived=name in derived))
        events.kinds += [f"event:{name}"] * (len(models) <= len(kinds))
    keys |= {key.name: show_real(key, screen, events) for key in waiting}
    return tuple(models)


def following_kinds(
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


def left_to_events(
    columns: dict[str, pl.Series], owner: dict[str, Owner | None], log: EdgeLog
) -> list[Owned]:
    """The columns that no end owns and, of the others, the rows in which the owning end is blank."""
    rest: list[Owned] = []
    for name, of in owner.items():
        if of != "source" and of != "target":
            rest.append((columns[name], of))
        elif (ownerless := columns[name].set(pl.Series(log.has(of)), None)).count():
            rest.append((ownerless, None))  # a guest has a country too
    return rest


def owners_of(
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


def fit_timetables(columns: dict[str, pl.Series], log: EdgeLog, events: Rows) -> dict[str, Timetable]:
    cycles, found = Cycle.all_of(log), {}
    for name, column in columns.items():
        codebook = Codebook.of(column, log.layout.columns)
        coded = codebook.encode(column)
        attempts = (Timetable.find(codebook, coded, cycle, events.holders) for cycle in cycles)
        if timetable := next(filter(None, attempts), None):
            found[name] = timetable
            events.add(f"event:{name}", timetable.feature(log.time))
    return found


def traits_of_nodes(nodes: Screen) -> list[Trait]:
    log, traits, groups = nodes.log, dict[str, Trait](), dict[str, Groups]()

    def add(name: str) -> Trait:
        if name in traits:
            return traits[name]
        values, units, found = nodes.learned[name], Groups.alone(log.node_count), dict[str, Any]()
        if key := nodes.holding_key(name):
            depth, units = add(key).depth + 1, groups[key]
            blank = units.id == NOBODY
            needs_id = not values.filter(blank).count()
            ownership = Ownership(key=key, needs_id=needs_id, mixes=not nodes.has_common_ids(key))
            head = units.head
            if needs_id and not blank.all():  # they have no say in how often it is blank
                head = np.where(blank, NOBODY, head)
            found = {"ownership": ownership, "depth": depth, "head": head}
        if name in nodes.keys:
            groups[name] = Groups.of(nodes.ids_of(name)[units.head], activity(log) * units.is_head)
            found["grouping"], values = Grouping.fit(
                values, groups[name], units, nodes.placeholders(name), log
            )
        traits[name] = Trait(Codebook.of(values, log.layout.node_columns), values, {}, **found)
        return traits[name]

    return [add(name) for name in nodes.learned.columns]


def traits_of_ends(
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
        codebook, keys = Codebook.of(values, log.layout.columns), map(events.owning_key, shown_as.values())
        owned_by = {name: key for name, key in zip(shown_as.values(), keys, strict=True) if key in columns}
        depth, things = _depth(values.name, events), _things(shown_as, events)
        traits.append(Trait(codebook, values, shown_as, depth=depth, owned_by=owned_by, things=things))
    return traits


def _depth(name: str, screen: Screen) -> int:
    """How many keys own a column, directly or not."""
    return 1 + _depth(key, screen) if (key := screen.owning_key(name)) else 0


def _things(shown_as: dict[End, str], events: Screen) -> Ints | None:
    """Per node, a number for the id of the key whose value a trait is."""
    keys = {end: events.owning_key(name) for end, name in shown_as.items() if events.things(name) is not None}
    ids = [per_node(events.frame[key], end, events.log) for end, key in keys.items() if key]
    return codes_of(pl.select(pl.coalesce(ids)).to_series()) if ids else None
