"""Fetching a log from a database, in one snapshot that cannot write."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from tempoloom.app.addresses import shown
from tempoloom.app.stores.gathering import gathered
from tempoloom.app.stores.sql.connecting import origin, transaction
from tempoloom.app.stores.sql.reflection import Catalogue, Name, title_of
from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.parts import Part, zipped
from tempoloom.models.files.table import distinct_names, listed
from tempoloom.models.options.base import suggestion
from tempoloom.models.options.stores import SourceOptions
from tempoloom.models.relations import UNNAMED, Database, Relation

BATCH = 50_000


def fetch(place: str, options: SourceOptions) -> MemoryFile:
    if options.table and options.query:
        raise BadOption("query takes the place of table. Give one of them.", field="query")
    with transaction(place, writes=False, doing="read") as connection, limits.timed():
        database = _tables(Catalogue(connection), options, place).model_copy(
            update={"dialect": connection.dialect.name, "origin": origin(connection, place)}
        )
        relations = database.tables
        queries = [select(connection, each, [column.name for column in each.columns]) for each in relations]
        if options.query:  # as a subquery, it can be nothing but one SELECT
            queries[0] = f"SELECT * FROM (\n{options.query.strip().rstrip(';')}\n) given"
        files = [rows_of(connection, query, limited=True) for query in queries]
    if files[0].is_empty():
        raise BadFile(f"{'The query' if options.query else f'The table {relations[0].title}'} has no rows.")
    return MemoryFile(relations[0].title, zipped([[_packed(each)] for each in files], database), database)


def _tables(catalogue: Catalogue, options: SourceOptions, place: str) -> Database:
    if options.query and not options.tables:
        return UNNAMED
    events = (None, UNNAMED.tables[0].name) if options.query else _events(catalogue, options.table, place)
    stated = [name for title in options.tables if (name := catalogue.find(title))]
    parents = catalogue.parents_of_all([events, *stated])
    names = {title_of(name): name for name in (*parents, *stated, events)}

    def describe(title: str) -> Relation:
        return (
            UNNAMED.tables[0]
            if options.query and names[title] == events
            else catalogue.relation(names[title])
        )

    if any(each.file for each in options.tables.values()):
        raise BadOption("tables: a database's log cannot be joined with files.", field="tables")
    titles = {title: list(map(title_of, parents.get(name, ()))) for title, name in names.items()}
    return gathered(title_of(events), titles, describe, options)


def _events(catalogue: Catalogue, wanted: str | None, place: str) -> Name:
    names = catalogue.names(views=True)
    if found := catalogue.find(wanted) if wanted else names[0] if len(names) == 1 else None:
        return found
    titles = list(map(title_of, names))
    problem = (
        f"has no table {wanted!r}.{suggestion(wanted, titles)}" if wanted else "needs a table or a query."
    )
    raise BadOption(f"{shown(place)} {problem} Its tables are {listed(titles) or 'none'}.", field="table")


def select(connection: sa.Connection, relation: Relation, names: Sequence[str]) -> str:
    columns = ", ".join(quoted(connection, name) for name in names)
    return f"SELECT {columns} FROM {quoted(connection, relation.namespace, relation.name)}"


def quoted(connection: sa.Connection, *names: str | None) -> str:
    """A dotted name, for a statement that is sent without parameters."""
    preparer = connection.dialect.identifier_preparer
    closing = preparer.final_quote
    return ".".join(
        preparer.initial_quote + name.replace(closing, 2 * closing) + closing for name in names if name
    )


def rows_of(connection: sa.Connection, query: str, *, limited: bool = False) -> pl.DataFrame:
    """Every value as text."""
    frames, rows, size = [], 0, 0
    for names, batch in _batches(connection, query):
        columns = list(zip(*batch, strict=True)) or [()] * len(names)
        frames.append(pl.DataFrame(list(map(_as_text, distinct_names(names), columns))))
        if limited:
            limits.check("max_rows", rows := rows + len(batch))
            limits.check("max_bytes", size := size + int(frames[-1].estimated_size()))
            limits.check_time()
    return pl.concat(frames)


def _batches(connection: sa.Connection, query: str) -> Iterator[tuple[list[str], Sequence[Any]]]:
    """The last is empty."""
    driver: Any = connection.connection.driver_connection
    if connection.dialect.driver == "psycopg":
        from psycopg.postgres import types
        from psycopg.types.string import TextLoader

        driver.execute("SET LOCAL DateStyle = ISO")
        cursor = driver.cursor("tempoloom")  # a named cursor streams, and takes only one statement
        for each in types:  # the server's own spelling is exact, and far quicker than Python's objects
            for oid in (each.oid, each.array_oid) if each.name != "bool" else ():
                cursor.adapters.register_loader(oid, TextLoader)
    else:
        cursor = driver.cursor()
    try:
        cursor.execute(query)
        while True:
            batch = cursor.fetchmany(BATCH)
            yield [column[0] for column in cursor.description], batch
            if not batch:
                return
    finally:
        cursor.close()


def _as_text(name: str, values: Sequence[Any]) -> pl.Series:
    if not set(map(type, values)) <= {str, type(None)}:
        values = [
            None if each is None else each.hex() if isinstance(each, bytes) else str(each) for each in values
        ]
    return pl.Series(name, values, pl.String)


def _packed(rows: pl.DataFrame) -> Part:
    rows.write_parquet(stream := io.BytesIO(), statistics=False)
    return Part("rows.parquet", stream.getvalue())
