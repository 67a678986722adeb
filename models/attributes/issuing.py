"""Gives the row ids, keys and references of one table their fresh ids."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.attributes.keys import IdStyle, Key
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.groups import Groups
from tempoloom.models.attributes.nodes.owners import Owner, Owners
from tempoloom.models.attributes.references import Reference
from tempoloom.models.attributes.rows import NOBODY, Classes, Feature, Rows, first_in_group
from tempoloom.models.attributes.screen import OTHER, Screen
from tempoloom.models.attributes.sharing import Sharing
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Table
from tempoloom.models.log import EdgeLog, End
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, codes_of

Columns = Mapping[str, pl.Series]


class Place(NamedTuple):
    """Where some rows stand in a network that is made of copies of a base."""

    first: int = 0
    """The number of the first of them."""
    copies: int = 1
    copy: Ints | int = 0
    of_source: Ints | int = 0
    """The copy that each row's source is in."""
    of_target: Ints | int = 0


def fit_keys(
    screen: Screen,
    owners: Owners | None,
    twins: Sequence[Mapping[End, str]],
    numbers: Columns,
    rng: np.random.Generator,
) -> Iterator[Key]:
    """`twins` are the pairs of columns that give one fact about both ends, and `numbers` are the columns that
    belong to ends or ties. A node table has no `owners`.
    """
    replaced = [note.name for note in screen.notes() if note.action == "replaced"]
    leaders = {twin["target"]: twin["source"] for twin in twins}
    for name in replaced:
        real, entry = screen.real[name], screen.entries[name]
        twin = next((screen.real[other] for other, leader in leaders.items() if leader == name), real.clear())
        both = pl.concat([real, twin.alias(name)])
        key = Key.of(both, screen.table, rng)
        if name not in screen.keys:
            yield key
            continue
        stays = {
            "placeholders": tuple(screen.placeholders(name)),
            "public": tuple(screen.public_values(name)),
        }
        key = key.model_copy(update={"role": "key", **stays})
        if entry.role == "reference" and entry.refers_to in set(replaced) - set(screen.keys):
            yield key.model_copy(update={"role": "reference", "spelt_as": entry.refers_to})
            continue
        owner = screen.owner(name, owners) if owners else None
        rare = real.set((screen.masked(name) != OTHER).fill_null(True), None)
        sharing = Sharing.fit(rare, _groups(owner, owners, len(real)), owners)
        if owners and not (owner or sharing.within) and rare.count() > real.count() / 2:
            owned = (each for each in screen.learned if screen.owning_key(each.name) == name)
            classes = [each for each in owned if each.dtype == pl.String and (each != OTHER).mean() > 0.5]  # type: ignore[operator]
            sharing = sharing.model_copy(update={"classes": tuple(each.name for each in classes)})
            sharing = sharing.with_affinity(codes_of(rare), owners.ties.log, numbers, rng)
        spelt_as = leaders.get(name) if leaders.get(name) in screen.keys else None
        found = {"owner": owner, "sharing": sharing, "spelt_as": spelt_as}
        renames = None if twin.len() or spelt_as or any(stays.values()) else _renamed(name, screen)
        turn = database.turn(screen.table, name) if (database := screen.log.layout.database) else (0, 1)
        yield key.clear_of(both).in_turn(*turn).model_copy(update=found | {"renames": renames})


def _renamed(name: str, screen: Screen) -> str | None:
    """The key that owns this one, if no two of its things have the same id here."""
    if (other := screen.owning_key(name)) is None or screen.public_values(other):
        return None
    ours, theirs = screen.ids_of(name), screen.ids_of(other)
    pairs = pl.DataFrame({"ours": ours, "theirs": theirs}).filter(ours != BLANK).unique()
    return other if BLANK not in pairs["theirs"] and pairs["ours"].is_unique().all() else None


def show_real(key: Key, screen: Screen, events: Rows) -> Key:
    """Let the later columns of a log follow a key or a reference. Returns it, a reference now fitted."""
    real = screen.real[key.name]
    if key.role == "key":
        _show(key, _codes(key, {key.name: real.cast(pl.String)}), events)
        return key
    ids = (
        screen.real[key.spelt_as or key.name]
        .cast(pl.String)
        .to_frame("id")
        .with_row_index()
        .drop_nulls()
        .unique("id", keep="first")
    )
    named = real.cast(pl.String).replace_strict(
        ids["id"], ids["index"], default=NOBODY, return_dtype=pl.Int64
    )
    _show(key, rows := named.fill_null(NOBODY).to_numpy(), events)
    return key.model_copy(update={"reference": Reference.fit(rows, events)})


class Issuer:
    """Numbers the things that a drawn table names. It is given the masked columns that are drawn so far."""

    def __init__(
        self,
        keys: Iterable[Key],
        table: Table,
        network: EdgeLog,
        memory: Memory,
        rng: np.random.Generator,
        owners: Owners | None = None,
        events: Rows | None = None,
    ) -> None:
        self.keys = {key.name: key for key in keys if key.table == table}
        self.network, self.memory, self.rng, self.owners = network, memory, rng, owners
        self.events = events
        self.rows = len(network) if table == "events" else network.node_count
        self._row_numbers = (
            memory.issue("rows", self.rows) + np.arange(self.rows)
            if table == "events"
            else memory.nodes(network)
        )
        self._numbers: dict[str, Ints] = {}

    def groups(self, name: str, columns: Columns) -> tuple[Ints, Ints]:
        """Per row, a number that it shares with the rows of its id, and that id as an owner in the memory.

        A blank shares it with none.
        """
        numbers = self._numbered(self.keys[name], columns)
        blank = numbers == BLANK
        alone = numbers.max(initial=0) + 1 + np.arange(self.rows)
        return np.where(blank, alone, numbers), np.where(blank, NOBODY, numbers)

    def one_per_id(self, owned_by: Mapping[str, str], columns: Columns) -> dict[str, pl.Series]:
        """Some columns that give one fact, each with the first value of each id of the key that owns it."""
        ids = np.concatenate([self.groups(key, columns)[1] for key in owned_by.values()])
        values = pl.concat(columns[name].alias("") for name in owned_by)
        values = values.gather(Groups.of(ids, 0 * ids).head)
        values = self.memory.settle(f"per id {next(iter(owned_by))}", ids, values)
        return {name: values.slice(k * self.rows, self.rows).alias(name) for k, name in enumerate(owned_by)}

    def show(self, name: str, columns: Columns) -> None:
        """Let the later columns follow a key, or the row that a reference names."""
        assert self.events is not None
        key = self.keys[name]
        numbers = self._numbered(key, columns)
        if key.role == "reference":
            numbers = np.where(numbers == BLANK, NOBODY, numbers - self._row_numbers[0])
        _show(key, numbers, self.events)

    def ids(self, columns: Columns) -> dict[str, pl.Series]:
        """All the columns, in the style "number"."""
        found = {}
        for name, key in self.keys.items():
            numbers = pl.Series(self._numbered(key, columns)).replace(BLANK, None)
            ids = self.keys[key.spelt_as or name].spell(numbers)
            found[name] = key.with_real(ids, columns[name]) if name in columns else ids
        return found

    def _numbered(self, key: Key, columns: Columns) -> Ints:
        if key.role == "row id":
            return self._row_numbers
        if key.name in self._numbers:
            return self._numbers[key.name]
        if key.renames:
            return np.where(
                _codes(key, columns) == BLANK, BLANK, self._numbered(self.keys[key.renames], columns)
            )
        if key.role == "reference":
            filled = _codes(key, columns) != BLANK
            named = (
                key.reference.draw(self.events, filled, self.rng) if self.events else np.arange(self.rows) - 1
            )
            self._numbers[key.name] = np.where(filled & (named != NOBODY), self._row_numbers[named], BLANK)
            return self._numbers[key.name]
        leader = self.keys[key.spelt_as or key.name]
        family = [leader, *(each for each in self.keys.values() if each.spelt_as == leader.name)]
        numbers = self._dealt(family, columns).reshape(self.rows, len(family))
        self._numbers |= {each.name: numbers[:, place] for place, each in enumerate(family)}
        return self._numbers[key.name]

    def _dealt(self, family: list[Key], columns: Columns) -> Ints:
        """For the cells of some columns that share their ids, row by row: numbers by first appearance."""
        cells = np.arange(self.rows * len(family)).reshape(len(family), -1).T.ravel()
        labels = pl.concat(columns[each.name].alias("") for each in family).gather(cells)
        blank = np.concatenate([_codes(each, columns) for each in family])[cells] == BLANK
        rare = (labels == OTHER).fill_null(False).to_numpy()
        unit = np.concatenate([_groups(each.owner, self.owners, self.rows) for each in family])[cells]
        sharing, codes = family[0].sharing, codes_of(labels) + 1
        scope = np.zeros(len(cells), np.int64)
        if sharing.within and not family[1:]:
            scope = _groups(sharing.within, self.owners, self.rows)
            unit = Partition(unit).within(scope).codes
        if holder := next((key for key in self.keys.values() if family[0].name in key.sharing.classes), None):
            unit = self.groups(holder.name, columns)[0].repeat(len(family))  # an id has one rare value too
        ends_of_rows, affinity = None, sharing.affinity
        if sharing.classes and not family[1:]:
            scope = _classes([columns[name] for name in sharing.classes], self.rows)
        if affinity and not family[1:]:
            ends_of_rows = affinity.ends(self.network, columns, np.flatnonzero(rare), self.rng)
        codes[rare] = codes.max(initial=0) + 1 + sharing.deal(unit[rare], scope[rare], ends_of_rows, self.rng)
        numbers = np.full(len(cells), BLANK)
        numbers[~blank] = np.unique(first_in_group(codes[~blank]), return_inverse=True)[1]
        if self.memory.kept:  # a common id, and the id of a lasting owner, are those of the chunks before
            name = f"{family[0].table}:{family[0].name}"
            numbers[~blank] += self.memory.issue(name, int(numbers.max()) + 1)
            common = np.where(blank | rare, NOBODY, (labels.hash().to_numpy() >> 1).astype(np.int64))
            numbers = self.memory.settle(f"common {name}", common, pl.Series(numbers)).to_numpy()
            if self.owners:
                owner = np.concatenate([self.memory.owners(each.owner, self.network) for each in family])[
                    cells
                ]
                numbers = self.memory.settle(
                    f"rare {name}", np.where(rare, owner, NOBODY), pl.Series(numbers)
                ).to_numpy()
        return numbers


def respell(
    keys: list[Key], rows: pl.DataFrame, place: Place, id_style: IdStyle, seed: int
) -> list[pl.Series]:
    """The ids of some rows of a base network, at their place and in a style. Each copy has its own things."""
    known, found = {key.name: (number, key) for number, key in enumerate(keys, 1)}, []
    for key in keys:
        number, speller = known[key.spelt_as or key.name]
        things = known[key.renames][1] if key.renames else key
        if key.role == "row id" and place.copies > 1:
            numbers = pl.int_range(place.first, place.first + len(rows), eager=True)
        elif things.follows == "time" or (things.sharing.spread == 0 and not things.follows):
            numbers = speller.numbers(rows[key.name])  # a block holds the events of all copies
        else:
            ends = {"source": place.of_source, "moment": place.of_source, "target": place.of_target}
            copy = np.broadcast_to(ends.get(things.follows or "", place.copy), len(rows))
            numbers = speller.numbers(rows[key.name]) * place.copies + pl.Series(copy)
        ids = speller.spell(numbers, id_style, seed + number).alias(key.name)
        found.append(key.with_real(ids, rows[key.name]))
    return found


def _groups(owner: Owner | None, owners: Owners | None, rows: int) -> Ints:
    return owners[owner].codes if owner and owners else np.arange(rows)


def _show(key: Key, numbers: Ints, events: Rows) -> None:
    """A row that is named may differ from the others, as a payment that is refunded is often a large one."""
    events.keys[f"{key.role}:{key.name}"] = numbers
    if key.role == "reference":
        named = Classes(np.isin(np.arange(len(events)), numbers).view(np.uint8), 2)
        events.add(f"named by {key.name}", Feature(lambda: named, is_category=True))


def _classes(columns: list[pl.Series], rows: int) -> Ints:
    return codes_of(pl.DataFrame(columns).to_struct()) if columns else np.zeros(rows, np.int64)


def _codes(key: Key, columns: Columns) -> Ints:
    column = columns[key.name]
    return codes_of(column.set(column.is_in(key.placeholders).fill_null(False), None))
