"""The definition of a table that is missing from a destination, with the source's types and constraints."""

import inspect
import logging
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.types import TypeEngine

from tempoloom.app.stores.sql import checks
from tempoloom.app.stores.sql.reading import quoted
from tempoloom.models.relations import Relation, SqlColumn

TYPES = {
    pl.Int64: SqlColumn(name="", type="BigInteger"),
    pl.Int128: SqlColumn(name="", type="Numeric"),
    pl.Decimal: SqlColumn(name="", type="Numeric"),
    pl.Float64: SqlColumn(name="", type="Double"),
    pl.Boolean: SqlColumn(name="", type="Boolean"),
    pl.Date: SqlColumn(name="", type="Date"),
    pl.Datetime: SqlColumn(name="", type="DateTime"),
}
"""For the columns of which the source names no type. All others are text."""


EXTENSIONS = {"CITEXT", "HSTORE"}
"""Types that an empty database lacks. They become text."""


def with_columns_of(relation: Relation, rows: pl.DataFrame) -> Relation:
    """The table with the columns that a network has, and the constraints that need no others."""
    known, names = {column.name: column for column in relation.columns}, set(rows.columns)

    def column(values: pl.Series) -> SqlColumn:
        own = known.get(values.name, SqlColumn(name=values.name))
        own = own.model_copy(update={"type": "Text"}) if own.type in EXTENSIONS else own
        usual = TYPES.get(values.dtype.base_type(), SqlColumn(name="", type="Text"))
        zone = {"timezone": 1} if getattr(values.dtype, "time_zone", None) else {}
        typed = own if own.type else own.model_copy(update={"type": usual.type, "arguments": zone})
        return typed.model_copy(update={"automatic": None}) if own.automatic == "computed" else typed

    kept = {
        "columns": tuple(map(column, rows)),
        "primary_key": relation.primary_key * (set(relation.primary_key) <= names),
        "unique": tuple(each for each in relation.unique if set(each) <= names),
        "indexes": tuple(each for each in relation.indexes if set(each) <= names),
        "foreign_keys": tuple(each for each in relation.foreign_keys if set(each.columns) <= names),
    }
    return relation.model_copy(update=kept)


def type_of(column: SqlColumn, dialect: str, wanted: str) -> TypeEngine[Any]:
    """A type of one dialect, or the nearest in the `wanted` one. Its name is looked up, and never run."""
    module = import_module(f"sqlalchemy.dialects.{dialect}") if dialect in sa.dialects.__all__ else sa.types
    kind = getattr(module, column.type, None) or getattr(sa.types, column.type, None)
    found: TypeEngine[Any] = sa.Text()
    if column.type == "Enum":
        found = sa.Enum(*column.values, name=column.enum or column.name, create_constraint=True)
    elif isinstance(kind, type) and issubclass(kind, TypeEngine) and kind is not sa.types.NullType:
        taken = inspect.signature(kind).parameters
        try:
            found = kind(**{name: value for name, value in column.arguments.items() if name in taken})
            found = found if dialect == wanted else _generic(found, dialect)
        except (NotImplementedError, TypeError):
            found = sa.Text()
    return found if not column.array else sa.ARRAY(found) if wanted == "postgresql" else sa.Text()


def _generic(kind: TypeEngine[Any], dialect: str) -> TypeEngine[Any]:
    if dialect == "sqlite" and isinstance(
        kind, sa.Integer | sa.Float
    ):  # whatever it calls them, they have 64 bits
        return sa.BigInteger() if isinstance(kind, sa.Integer) else sa.Double()
    return sa.Text() if isinstance(generic := kind.as_generic(), sa.Interval) else generic


class Definitions:
    """Where the database allows it, keys are added after the rows, which is many times quicker."""

    def __init__(self, connection: sa.Connection, dialect: str, relations: Mapping[str, Relation]) -> None:
        self.connection, self.dialect, self.relations = connection, dialect, relations
        self.deferred = connection.dialect.name == "postgresql"
        self.metadata = sa.MetaData()
        self._later: list[tuple[sa.Table, Relation]] = []

    def create(self, relation: Relation) -> None:
        wanted = self.connection.dialect.name
        columns = [
            sa.Column(
                column.name,
                type_of(column, self.dialect, wanted),
                *([sa.Identity()] if column.automatic and self.deferred else []),
                nullable=column.nullable,
                autoincrement=bool(column.automatic and self.deferred),
                quote=True,
            )
            for column in relation.columns
        ]
        table = sa.Table(
            relation.name,
            self.metadata,
            *columns,
            schema=relation.namespace,
            quote=True,
            extend_existing=True,
        )
        for sql in self._checks(relation):
            table.append_constraint(sa.CheckConstraint(sa.literal_column(sql)))
        if not self.deferred:
            self._keys(table, relation)
            self._foreign_keys(table, relation)
        if relation.namespace and relation.namespace not in sa.inspect(self.connection).get_schema_names():
            self.connection.execute(sa.schema.CreateSchema(relation.namespace))
        table.create(self.connection, checkfirst=True)
        self._later.append((table, relation))

    def finish(self) -> None:
        for add in (self._keys, self._foreign_keys) * self.deferred:
            for table, relation in self._later:
                for constraint in add(table, relation):
                    self.connection.execute(sa.schema.AddConstraint(constraint))
        for table, relation in self._later:
            for number, names in enumerate(relation.indexes, 1):
                name = f"{relation.name[:25]}_{names[0][:25]}_{number}_idx"
                sa.Index(name, *(table.c[each] for each in names)).create(self.connection)

    def _keys(self, table: sa.Table, relation: Relation) -> list[sa.Constraint]:
        keys: list[sa.Constraint] = (
            [sa.PrimaryKeyConstraint(*relation.primary_key)] if relation.primary_key else []
        )
        keys += [sa.UniqueConstraint(*names) for names in relation.unique]
        for key in keys:
            table.append_constraint(key)
        return keys

    def _foreign_keys(self, table: sa.Table, relation: Relation) -> list[sa.Constraint]:
        keys: list[sa.Constraint] = []
        for key in relation.foreign_keys:
            if key.table not in self.relations or len(key.columns) > 1:
                _left_out(relation, f"its foreign key from {', '.join(key.columns)} to {key.table}")
                continue
            named = self.relations[key.table]
            parent = sa.Table(
                named.name, self.metadata, schema=named.namespace, quote=True, keep_existing=True
            )
            if key.to[0] not in parent.c:
                parent.append_column(sa.Column(key.to[0], quote=True))
            keys.append(sa.ForeignKeyConstraint(key.columns, [parent.c[key.to[0]]]))
            table.append_constraint(keys[-1])
        return keys

    def _checks(self, relation: Relation) -> list[str]:
        found, same = [], self.dialect == self.connection.dialect.name
        for text in relation.checks:
            check = checks.parsed(text, [column.name for column in relation.columns])
            if sql := check and check.sql(lambda name: quoted(self.connection, name), same_dialect=same):
                found.append(sql)
            else:
                _left_out(relation, f"the check {text}")
        return found


def _left_out(relation: Relation, what: str) -> None:
    logging.getLogger("tempoloom").warning(f"Table {relation.title!r} is created without {what}.")
