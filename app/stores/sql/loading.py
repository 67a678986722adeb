"""Loading a network into a database, in one transaction."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl
import polars.selectors as cs
import sqlalchemy as sa

from tempoloom.app.addresses import shown
from tempoloom.app.stores.destinations import repeated, taken
from tempoloom.app.stores.rows import Network, Tables, frames
from tempoloom.app.stores.sql.conforming import Conformer
from tempoloom.app.stores.sql.connecting import file_of, origin, transaction, url_of
from tempoloom.app.stores.sql.definitions import Definitions, with_columns_of
from tempoloom.app.stores.sql.reading import quoted, rows_of, select
from tempoloom.app.stores.sql.reflection import Catalogue, title_of
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.files.table import listed
from tempoloom.models.options.stores import DestinationOptions
from tempoloom.models.relations import Relation

COPY_ROWS = 20_000
"""Rows that are spelt and sent at a time, so that the server loads some while the next are spelt."""
TELLING_ROWS = 5
"""A table that has so many of a network's first events has them from an earlier run, and not by chance."""
FROM_CSV = " FROM STDIN (FORMAT csv, ENCODING 'UTF8')"


@dataclass(frozen=True, repr=False)
class Loader:
    place: str
    options: DestinationOptions

    def check(self, tables: Tables, sources: list[str]) -> None:
        file = file_of(url_of(self.place))
        if file and not file.parent.is_dir():
            raise BadOption(f"The folder {file.parent} does not exist. Make it, or choose another.")
        if not file or file.exists():
            with transaction(self.place, writes=False, doing="written") as connection:
                self._existing(connection, tables)

    def write(self, network: Network, tables: Tables) -> list[str]:
        with self._transaction() as connection:
            existing, wanted, dialect = (
                self._existing(connection, tables),
                connection.dialect.name,
                tables.source.dialect,
            )
            if self.options.if_exists == "replace":
                _empty(connection, list(existing.values()), self.place)
            for title, relation in existing.items():
                if key := tables.key(title):
                    tables.exclude(
                        title, rows_of(connection, select(connection, relation, [key])).to_series()
                    )
            targets = {title: _in(connection, each) for title, each in tables.relations.items()} | existing
            definitions = Definitions(connection, dialect, targets)
            conformers = {title: Conformer(each, wanted, wanted) for title, each in existing.items()}
            is_typed = any(column.type for column in tables.source.tables[0].columns)
            unchecked = {tables.main} & existing.keys()
            for table, frame in frames(network, as_spelt=is_typed):
                for title, rows in tables.split(table, frame):
                    if title not in conformers:
                        definitions.create(relation := with_columns_of(targets[title], rows))
                        conformers[title] = Conformer(relation, dialect, wanted)
                    rows = conformers[title](_named_as(rows, conformers[title].relation))
                    if title in unchecked and rows.height:
                        unchecked.remove(title)
                        if _holds(connection, targets[title], rows.head(TELLING_ROWS)):
                            raise repeated(f"{targets[title].title} in {shown(self.place)}")
                    _insert(connection, targets[title], tables.absent(title, rows))
            definitions.finish()
            for each in conformers.values():
                _settle(connection, each.relation)
        return [f"{', '.join(each.title for each in targets.values())} in {shown(self.place)}"]

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        file = file_of(url_of(self.place))
        is_new = file is not None and not file.exists()
        try:
            with transaction(self.place, writes=True, doing="written, and is as it was") as connection:
                yield connection
        except BaseException:
            if file and is_new:
                file.unlink(missing_ok=True)
            raise

    def _existing(self, connection: sa.Connection, tables: Tables) -> dict[str, Relation]:
        """The destination's own description of the tables that it has, unless they may not be written."""
        if origin(connection, self.place) == tables.source.origin:
            raise BadOption(
                f"{shown(self.place)} is the source, which is never written to. Choose another database."
            )
        catalogue = Catalogue(connection)
        names = {
            title: catalogue.find(_in(connection, each).title) for title, each in tables.relations.items()
        }
        found = {title: catalogue.relation(name) for title, name in names.items() if name}
        full = [
            each.title
            for each in found.values()
            if self.options.if_exists == "fail" and _has_rows(connection, each)
        ]
        if full:
            raise taken(f"{shown(self.place)} has rows in {listed(full)} already.")
        return found


def _in(connection: sa.Connection, relation: Relation) -> Relation:
    return (
        relation.model_copy(update={"namespace": None}) if connection.dialect.name == "sqlite" else relation
    )


def _table(relation: Relation, *columns: str) -> sa.TableClause:
    name = sa.quoted_name(relation.name, quote=True)
    return sa.table(
        name, *(sa.column(sa.quoted_name(each, quote=True)) for each in columns), schema=relation.namespace
    )


def _has_rows(connection: sa.Connection, relation: Relation) -> bool:
    return connection.execute(sa.select(1).select_from(_table(relation)).limit(1)).first() is not None


def _holds(connection: sa.Connection, relation: Relation, rows: pl.DataFrame) -> bool:
    """Whether the table has each of these rows, by the columns whose types can be compared."""
    opaque = () if connection.dialect.name == "sqlite" else ("JSON", "CLOB", "NullType")
    rows = rows.drop((each.name for each in relation.columns if each.type in opaque), strict=False)
    table, untyped = _table(relation, *rows.columns), sa.types.NullType()
    as_loaded = rows.cast(pl.String) if connection.dialect.driver == "psycopg" else _plain(rows)
    for row in as_loaded.rows():
        cells = (None if cell is None else sa.literal(cell, untyped) for cell in row)
        same = (column == cell for column, cell in zip(table.c, cells, strict=True))
        if connection.execute(sa.select(1).select_from(table).where(*same).limit(1)).first() is None:
            return False
    return True


def _named_as(rows: pl.DataFrame, relation: Relation) -> pl.DataFrame:
    """With the table's own letter case."""
    names = [column.name for column in relation.columns]
    folded = {name.casefold(): name for name in names}
    if lacking := [name for name in rows.columns if name.casefold() not in folded]:
        raise Unsuitable(
            f"The destination's table {relation.title} has no column {listed(lacking)}. Add it, or "
            "leave it out of the fit with drop."
        )
    return rows.rename({name: folded[name.casefold()] for name in rows.columns if name not in names})


def _empty(connection: sa.Connection, relations: list[Relation], place: str) -> None:
    """No other table loses a row, whatever its foreign keys say should happen on a delete."""
    catalogue, titles = Catalogue(connection), {each.title for each in relations}
    names = [
        name for space in {None, *(each.namespace for each in relations)} for name in catalogue.names(space)
    ]
    while children := [
        Relation(name=name[1], namespace=name[0])
        for name in names
        if title_of(name) not in titles and any(key.table in titles for key, _ in catalogue.parents(name))
    ]:
        if full := [each.title for each in children if _has_rows(connection, each)]:
            raise Unsuitable(
                f"In {shown(place)}, rows of {listed(full)} refer to what would be replaced. "
                "Remove them first."
            )
        relations, titles = relations + children, titles | {each.title for each in children}
    if connection.dialect.name == "postgresql" and relations:
        _run(
            connection,
            "TRUNCATE " + ", ".join(quoted(connection, each.namespace, each.name) for each in relations),
        )
    else:
        for relation in reversed(relations):
            connection.execute(sa.delete(_table(relation)))


def _run(connection: sa.Connection, statement: str) -> sa.CursorResult[Any]:
    return connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def _insert(connection: sa.Connection, relation: Relation, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        return
    if connection.dialect.driver != "psycopg":
        for part in _plain(rows).iter_slices(COPY_ROWS):
            connection.execute(sa.insert(_table(relation, *rows.columns)), part.to_dicts())
        return
    driver: Any = connection.connection.driver_connection
    names = ", ".join(quoted(connection, name) for name in rows.columns)
    statement = f"COPY {quoted(connection, relation.namespace, relation.name)} ({names})"
    with driver.cursor().copy(statement + FROM_CSV) as copy, ThreadPoolExecutor(1) as pool:
        for text in pool.map(_as_csv, rows.iter_slices(COPY_ROWS)):
            copy.write(text)


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    """With text for the values that not every driver takes."""
    return rows.with_columns(
        cs.datetime().dt.to_string("iso").str.replace(r"\.0+($|[-+])", "${1}"),
        cs.by_dtype(pl.Date, pl.Decimal, pl.Int128).cast(pl.String),
    )


def _as_csv(rows: pl.DataFrame) -> bytes:
    rows.write_csv(text := io.BytesIO(), include_header=False)
    return text.getvalue()


def _settle(connection: sa.Connection, relation: Relation) -> None:
    """SQLite's foreign keys are checked at the end, and PostgreSQL's counters go on after the last id."""
    table = quoted(connection, relation.namespace, relation.name)
    if connection.dialect.name == "sqlite":
        for stray in _run(connection, f"PRAGMA foreign_key_check({table})").fetchmany(1):
            raise Unsuitable(
                f"A row of {relation.title} names none of {stray.parent}, so nothing was written."
            )
    for column in relation.columns if connection.dialect.name == "postgresql" else ():
        if column.automatic == "serial":
            counter = sa.func.pg_get_serial_sequence(table, column.name)
            last = sa.func.greatest(sa.func.max(_table(relation, column.name).c[column.name]), 1)
            connection.execute(sa.select(sa.func.setval(counter, last)))
