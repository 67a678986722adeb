"""The tables around the events, joined into one table of events and one of nodes.

The table that both ends refer to is the node table. Any other adds its columns to the one that names it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from tempoloom.models.column_names import names_in
from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.infer.numbers import without_float_point
from tempoloom.models.files.infer.roles import ROLES, Roles, find_roles
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, distinct_names, listed, shorten, trimmed
from tempoloom.models.layout import Table as Into
from tempoloom.models.options.reading import ColumnOptions, ReadOptions
from tempoloom.models.privacy.categories import WORDS
from tempoloom.models.profiling.profile import NEARLY_ALL
from tempoloom.models.relations import Database, Join, Relation
from tempoloom.models.schema import Entry, Role, Schema

MOST_JOINS = 40
"""Into one table. Where every table names every other, there is no end of paths."""
DECLARED = "the keys of its table say so"


@dataclass(eq=False)
class Link:
    """One table, at one place among the joins."""

    relation: Relation
    table: Table
    by: str | None = None
    """Its column that equals the column `to` of the `earlier` one."""
    to: str = ""
    earlier: "Link | None" = None
    extends: bool = False
    closed: set[str] = field(default_factory=set)
    """Its foreign keys that lead back to a table on the way to it."""
    names: dict[str, str] = field(default_factory=dict)
    key: str | None = None
    rows: pl.Series | None = None
    """Per row of the joined table, its own."""
    aliases: dict[str, "Link"] = field(default_factory=dict)
    """Its foreign keys that name the rows of another link, as a subscription does its invoices' customer."""

    @property
    def path(self) -> list["Link"]:
        return [*self.earlier.path, self] if self.earlier else [self]

    def column(self, name: str) -> pl.Series:
        """As its description spells it, in the rows of the joined table."""
        column = self.table.cells[self.spelt(name)]
        return column if self.rows is None else column.gather(self.rows)

    def spelt(self, name: str) -> str:
        own = [column.name for column in self.relation.columns]
        if name in own and len(own) == len(self.table.names):
            return self.table.names[own.index(name)]
        if (found := self.table.find(name)) is None:
            raise BadFile(
                f"tables: {self.relation.title} has no column {shorten(name)!r}. "
                f"Its columns are {listed(self.table.names)}.",
                field="tables",
            )
        return found

    @property
    def own_names(self) -> list[str]:
        """Its columns, as its description spells those that it names."""
        relation = self.relation
        named = [*relation.keys, *(key.columns[0] for key in relation.links), *filter(None, [self.by])]
        spelling = {self.spelt(name): name for name in [*named, *(each.name for each in relation.columns)]}
        return [spelling.get(name, name) for name in self.table.names]


@dataclass
class Joined:
    """What the tables make of a log."""

    nodes: Table | None = None
    given: dict[Into, dict[str, ColumnOptions]] = field(default_factory=lambda: {"events": {}, "nodes": {}})
    """The roles and owners that the keys give the columns, so that no id passes for a number."""
    defaults: dict[str, str | bool] = field(default_factory=dict)

    def leave_out(self, roles: Iterable[str | None]) -> None:
        """The keys have no say about the ends and the time."""
        for name in roles:
            self.given["events"].pop(name or "", None)

    def under(self, options: ReadOptions) -> ReadOptions:
        """The options, with what the tables say wherever they leave room."""
        update: dict[str, object] = {
            name: value for name, value in self.defaults.items() if getattr(options, name) is None
        }
        for option, own in zip(("columns", "node_columns"), self.given.values(), strict=True):
            update[option] = own | {
                name: own.get(name, stated).model_copy(update=stated.model_dump(exclude_none=True))
                for name, stated in getattr(options, option).items()
            }
        return options.model_copy(update=update)

    def explained(self, schema: Schema, database: Database | None) -> Schema:
        """An enum or a check that lists a category's values shows them to be kinds, so common words pass."""
        relations = {relation.title: relation for relation in database.tables} if database else {}
        lists = {
            (join.into, join.names.get(column.name))
            for join in (database.joins if database else ())
            for column in relations[join.table].columns
            if column.values
        }

        def explain(entry: Entry) -> Entry:
            if entry.role == "category" and (entry.table, entry.name) in lists:
                return entry.model_copy(update={"vocabulary": entry.vocabulary or WORDS})
            declared = self.given[entry.table].get(entry.name, ColumnOptions()).role == entry.role
            return entry.model_copy(update={"reason": DECLARED}) if declared else entry

        return Schema(entries=tuple(map(explain, schema.entries)))


def find_and_join(
    table: Table, recipe: Recipe, options: ReadOptions, *, has_nodes: bool
) -> tuple[Roles, Joined]:
    """An end or the time may be named that only another table has, as an order has its lines' customer."""
    named = (getattr(recipe, role) for role in ROLES)
    if not table.others or all(name is None or table.find(name) for name in named):
        return (roles := find_roles(table, recipe)), join(table, roles, options, has_nodes=has_nodes)
    found = join(table, None, options, has_nodes=has_nodes)
    found.leave_out(roles := find_roles(table, recipe))
    parents = {each.key: each.table for each in table.database.joins if each.by} if table.database else {}
    if len({parents[end] for end in roles[:2] if end in parents}) == 2:
        found.defaults["bipartite"] = True
    return roles, found


def join(table: Table, roles: Roles | None, options: ReadOptions, *, has_nodes: bool) -> Joined:
    """Give the events' `table` the columns of those that came with it, and a description of that.

    If the log `has_nodes` of its own, the table that both ends refer to is left out.
    """
    found = Joined()
    if (database := table.database) is None:
        return found
    events = Link(database.tables[0], table)
    others = {
        relation.title: Link(relation, each)
        for relation, each in zip(database.tables[1:], table.others, strict=False)
    }
    ends = [
        next((key for key in events.relation.links if events.spelt(key.columns[0]) == end), None)
        for end in (roles[:2] if roles else (None, None))
    ]
    source, target = (key and (key.table, key.to[0]) for key in ends)
    walks: dict[Into, list[Link]] = {}
    if roles and source and source == target and source[0] in others:
        first, second = (_ids(table.cells[end]) for end in roles[:2])
        found.defaults = {"bipartite": not first.is_in(second.unique().implode()).any()}
        walks["events"] = _walk(events, events, others, {key.columns[0] for key in ends if key})
        if not has_nodes:
            nodes = replace(others[source[0]], by=source[1])
            walks["nodes"] = _walk(nodes, events, others)
            found.defaults["node_id"] = nodes.spelt(source[1])
    else:
        found.defaults = {"bipartite": True} if source and target and source != target else {}
        walks["events"] = _walk(events, events, others)
    _name(walks)
    joins = []
    for into, links in walks.items():
        cells = _cells(links, into, options, found.given[into])
        joins += [
            Join(table=link.relation.title, into=into, names=link.names, key=link.key, by=link.by)
            for link in links
        ]
        if into == "nodes":
            found.nodes = replace(links[0].table, cells=cells)
        elif links[1:]:
            table.cells = cells
            vars(table).pop("sample", None)
    found.leave_out(roles or ())
    taken = {each.table for each in joins}
    left_out = (*(each.title for each in database.tables if each.title not in taken), *database.left_out)
    tables = tuple(each for each in database.tables if each.title in taken)
    table.database = database.model_copy(update={"tables": tables, "joins": tuple(joins), "left_out": ()})
    if tables[1:]:
        table.notes.append(f"These tables are taken along: {listed([each.title for each in tables[1:]])}.")
    if left_out:
        table.warn(f"These tables are left out: {listed(left_out)}.")
    return found


def _walk(first: Link, events: Link, others: dict[str, Link], skipped: Collection[str] = ()) -> list[Link]:
    """Each table after the one that it is joined to. The foreign keys from `skipped` are not followed."""
    relations = [events.relation, *(each.relation for each in others.values())]
    parents = {key.table for each in relations for key in each.links if key.columns[0] not in each.keys}

    def from_(link: Link, path: set[str]) -> Iterator[Link]:
        yield link
        path, is_events = path | {link.relation.title}, link is events
        for key in link.relation.links:
            [own], [to] = key.columns, key.to
            if (own == link.by and link.extends) or (is_events and own in skipped):
                continue
            if key.table in path:
                link.closed |= set() if is_events else {own}
            elif key.table in others:
                other = others[key.table]
                yield from from_(Link(other.relation, other.table, to, own, link), path)
        for title, other in others.items() if not is_events else ():
            if title not in path | parents and (back := other.relation.extending(link.relation.title)):
                further = Link(other.relation, other.table, back.columns[0], back.to[0], link, extends=True)
                yield from from_(further, path)

    links = []
    for link in from_(first, {events.relation.title}):
        links.append(link)
        if len(links) > MOST_JOINS:
            raise BadOption(
                f"The tables around the events need over {MOST_JOINS} joins. Leave some out with skip_table.",
                field="skip_table",
            )
        if link.earlier and link.by:
            ids = _ids(link.earlier.column(link.to))
            link.rows = ids.replace_strict(*_index(link, link.by), default=None)
    return _without_detours(links)


def _without_detours(links: list[Link]) -> list[Link]:
    """Where two paths to a table lead to the same rows, it is joined only by the shorter."""
    kept = links[:1]
    for link in sorted(links[1:], key=lambda each: len(each.path)):
        if link.earlier is None or link.earlier not in kept:
            continue
        is_detour = link.earlier.earlier and not link.extends
        if same := is_detour and next((each for each in kept if _agree(each, link)), None):
            link.earlier.aliases[link.to] = same
        else:
            kept.append(link)
    return [link for link in links if link in kept]


def _agree(shorter: Link, longer: Link) -> bool:
    if shorter.rows is None or shorter.rows.has_nulls() or shorter.extends or longer.rows is None:
        return False
    alike = (shorter.relation.title, shorter.by) == (longer.relation.title, longer.by)
    return alike and shorter.rows.eq(longer.rows).sum() > NEARLY_ALL * max(longer.rows.count(), 1)


def _name(walks: dict[Into, list[Link]]) -> None:
    """A column keeps its name unless another has it too. Then it gets its table's in front."""
    for links in walks.values():
        first, *joined = links
        first.names = dict(zip(first.own_names, first.table.names, strict=True))
        added = [(link, own) for link in joined for own in link.own_names if own != link.by or _marks(link)]
        added = [(link, own) for link, own in added if own not in link.aliases]
        uses = Counter(name.casefold() for name in [*first.table.names, *(own for _, own in added)])
        wanted = (f"{link.relation.name}_{own}" if uses[own.casefold()] > 1 else own for link, own in added)
        names = distinct_names([*first.table.names, *wanted])[len(first.table.names) :]
        for (link, own), name in zip(added, names, strict=True):
            link.names[own] = name
        for link in joined:
            assert link.earlier is not None
            assert link.by is not None
            theirs = next(
                own for own in link.earlier.names if link.earlier.spelt(own) == link.earlier.spelt(link.to)
            )
            through = link.earlier.names[theirs]
            own_key = link.by if _marks(link) else link.relation.primary_key[0] if link.extends else None
            link.key = link.names[own_key] if own_key else through
            link.names[link.by] = through
        for link in joined:
            names_of = link.names | {own: str(same.key) for own, same in link.aliases.items()}
            link.names = {own: names_of[own] for own in link.own_names}


def _marks(link: Link) -> bool:
    """Whether it is an extension without an id of its own, and so needs a column to mark its rows."""
    primary = link.relation.primary_key
    return link.extends and (len(primary) != 1 or primary[0] == link.by)


def _cells(
    links: list[Link], into: Into, options: ReadOptions, given: dict[str, ColumnOptions]
) -> pl.DataFrame:
    """The joined table. What the keys say of its columns is added to `given`."""
    columns = links[0].table.cells.to_dict()
    for link in links:
        if link.earlier and link.by and link.key and link.extends:
            columns[link.key] = link.column(link.by)
            given[link.key] = ColumnOptions(role="key", owner=_owner(link.earlier))
        roles = _roles(link)
        for own, name in link.names.items():
            if own != link.by and name != link.key and own not in link.aliases:
                column = link.column(own)
                columns[name] = column.clear(len(column)) if own in link.closed else column
                if own in roles or link.earlier:
                    given[name] = ColumnOptions(role=roles.get(own), owner=_owner(link) or None)
        if link.closed:
            links[0].table.warn(
                f"In {link.relation.title}, {listed(sorted(link.closed))} comes out blank, "
                "as it leads back to a table that leads to it."
            )
        if link.earlier and str(link.key).casefold() in map(str.casefold, names_in(into, options.drop)):
            raise BadOption(
                f"drop: column {link.key!r} joins the table {link.relation.title}. "
                "Leave that out with skip_table.",
                field="drop",
            )
    return pl.DataFrame(columns)


def _owner(link: Link) -> tuple[str, ...]:
    return (link.key,) if link.key else ()


def _roles(link: Link) -> dict[str, Role]:
    relation, is_events = link.relation, link.by is None
    found: dict[str, Role] = {
        each.name: "free text" for each in relation.columns if each.type.endswith("RANGE")
    }
    found |= {} if is_events else dict.fromkeys(relation.keys, "key")
    for key in relation.foreign_keys:
        itself = is_events and key.table == relation.title and len(key.columns) == 1
        found |= dict.fromkeys(key.columns, "reference" if itself else "key")
    if is_events and len(relation.primary_key) == 1:
        found.setdefault(relation.primary_key[0], "row id")
    return {name: role for name, role in found.items() if name not in link.closed}


def _index(link: Link, by: str) -> tuple[pl.Series, pl.Series]:
    """The values of a key, and the row of each."""
    title, ids = link.relation.title, _ids(link.table.cells[link.spelt(by)])
    for reason, broken in link.table.broken.items():
        for line in link.table.lines(broken[:1]):
            raise BadFile(f"tables: line {line:,} of {title} cannot be read: {reason}.", field="tables")
    rows = ids.is_not_null().arg_true()
    for twice in ids[rows].filter(ids[rows].is_duplicated())[:1]:
        raise BadFile(f"tables: {title} has several rows whose {by} is {shorten(twice)!r}.", field="tables")
    return ids[rows], rows


def _ids(column: pl.Series) -> pl.Series:
    return trimmed(without_float_point(column))
