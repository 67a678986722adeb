"""The tables that a log was read from: their types, keys and constraints, and how they were joined.

It holds no row. It travels with the log's layout, so that a network can be written as the same tables.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Names = Annotated[tuple[str, ...], Field(min_length=1)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class SqlColumn(_Frozen):
    name: str
    type: str = Field(default="", description="SQLAlchemy's name for it. Without one, the values decide.")
    arguments: dict[Literal["length", "precision", "scale", "timezone"], int] = Field(default_factory=dict)
    array: bool = False
    nullable: bool = True
    automatic: Literal["serial", "computed"] | None = None
    values: tuple[str, ...] = Field(default=(), description="All that an enum or a check allows.")
    enum: str | None = Field(default=None, description="The name of its enum.")


class ForeignKey(_Frozen):
    columns: Names
    table: str = Field(description="The title of the parent.")
    to: Names


class Relation(_Frozen):
    """One table."""

    name: str
    namespace: str | None = None
    columns: tuple[SqlColumn, ...] = ()
    primary_key: tuple[str, ...] = ()
    unique: tuple[Names, ...] = ()
    indexes: tuple[Names, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    checks: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.namespace}.{self.name}" if self.namespace else self.name

    @property
    def keys(self) -> list[str]:
        """The columns that each tell the rows apart."""
        return list(dict.fromkeys(key[0] for key in (self.primary_key, *self.unique) if len(key) == 1))

    @property
    def links(self) -> list[ForeignKey]:
        """The foreign keys that can be followed: those of one column."""
        return [key for key in self.foreign_keys if len(key.columns) == 1]

    def extending(self, title: str) -> ForeignKey | None:
        """The key by which it has at most one row for each of that table."""
        return next((key for key in self.links if key.table == title and key.columns[0] in self.keys), None)


class Join(_Frozen):
    """Where the rows of a table stand in a log."""

    table: str
    into: Literal["events", "nodes"] = "events"
    names: dict[str, str] = Field(description="For each of the table's columns, the log's.")
    key: str | None = Field(
        default=None, description="The log's column that names the table's row, or is blank without one."
    )
    by: str | None = Field(default=None, description="The table's column by which it was joined.")


class Database(_Frozen):
    dialect: str = Field(default="", description="Empty where the tables are files.")
    origin: str = Field(
        default="", description="A digest by which the source is never taken for a destination."
    )
    tables: tuple[Relation, ...] = Field(min_length=1, description="That of the events comes first.")
    joins: tuple[Join, ...] = ()
    left_out: tuple[str, ...] = Field(default=(), description="The titles of its other tables.")

    @property
    def unique_keys(self) -> list[set[str]]:
        """Those of the events' table, whose columns keep their names in the log."""
        return [set(key) for key in (self.tables[0].primary_key, *self.tables[0].unique) if key]

    def key_behind(self, into: str, name: str) -> str | None:
        """Of a log's column that was joined in: the one that names the row that it came from."""
        joined = (join for join in self.joins if join.into == into and join.key not in (None, name))
        return next(
            (
                join.key
                for join in joined
                if any(new == name and own != join.by for own, new in join.names.items())
            ),
            None,
        )

    def turn(self, into: Literal["events", "nodes"], name: str) -> tuple[int, int]:
        """Of the log's columns that hold the same unique column of a table: its place, and their number."""
        for table in self.tables:
            joins = [join for join in self.joins if join.table == table.title and join.by]
            for own in set(table.keys) - {join.by for join in joins}:
                if (into, name) in (holding := [(join.into, join.names.get(own)) for join in joins]):
                    return holding.index((into, name)), len(holding)
        return 0, 1


UNNAMED = Database(tables=(Relation(name="events"),))
"""Of a log that came from a file or a query."""
