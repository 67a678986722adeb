"""Choosing the tables around the events, by the keys that a database or a config gives them."""

from collections.abc import Callable, Iterable, Mapping

from tempoloom.models.errors import BadOption
from tempoloom.models.files.table import listed
from tempoloom.models.options.base import suggestion
from tempoloom.models.options.stores import SourceOptions, TableOptions
from tempoloom.models.relations import Database, ForeignKey, Relation


def gathered(
    events: str,
    parents: Mapping[str, Iterable[str]],
    describe: Callable[[str], Relation],
    options: SourceOptions,
) -> Database:
    """The events' table, its parents, theirs, and the tables that extend any but the first row by row.

    `parents` has the title of every table, with those that it refers to.
    """
    named = {name: _references(each).values() for name, each in options.tables.items()}
    stated = [*named, *(title for titles in named.values() for title in titles)]
    for option, titles in {"tables": stated, "skip_table": options.skip_table}.items():
        for title in (title for title in titles if title not in parents):
            raise BadOption(
                f"{option}: there is no table {title!r}.{suggestion(title, parents)} "
                f"The tables are {listed(list(parents))}.",
                field=option,
            )

    def relation(title: str) -> Relation:
        return _with_keys(describe(title), options.tables, describe)

    found = {events: relation(events)}
    for own in (waiting := [found[events]]):
        above = [key.table for key in own.links if key.table in parents]
        below = [title for title in parents if own.title in (*parents[title], *named.get(title, ()))]
        for title in [*above, *below * (own.title != events)]:
            if title not in (*found, *options.skip_table):
                other = relation(title)
                if title in above or other.extending(own.title):
                    waiting.append(found.setdefault(title, other))
    return Database(tables=tuple(waiting), left_out=tuple(title for title in parents if title not in found))


def _references(stated: TableOptions) -> dict[str, str]:
    return stated.references | stated.extends


def _with_keys(
    relation: Relation, tables: Mapping[str, TableOptions], describe: Callable[[str], Relation]
) -> Relation:
    """What is stated of a table goes before what it says of itself."""
    if (stated := tables.get(relation.title)) is None:
        return relation
    keys = [key for key in relation.foreign_keys if key.columns[0] not in _references(stated)]
    for column, title in _references(stated).items():
        own = tables.get(title, TableOptions())
        to = (own.key,) if own.key else describe(title).primary_key
        if len(to) != 1:
            raise BadOption(f"tables: {title} needs a key, as {relation.title} refers to it.", field="tables")
        keys.append(ForeignKey(columns=(column,), table=title, to=to))
    update = {
        "primary_key": (stated.key,) if stated.key else relation.primary_key,
        "unique": (
            *relation.unique,
            *((column,) for column in stated.extends if column not in relation.keys),
        ),
        "foreign_keys": tuple(keys),
    }
    return relation.model_copy(update=update)
