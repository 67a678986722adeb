"""What a database says of its tables."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn, ReflectedIndex

from tempoloom.app.stores.sql import checks
from tempoloom.models.relations import ForeignKey, Relation, SqlColumn

Name = tuple[str | None, str]
"""A table's namespace, unless that is the default one, and its name."""


def title_of(name: Name) -> str:
    return ".".join(filter(None, name))


class Catalogue:
    def __init__(self, connection: sa.Connection) -> None:
        self.inspector = sa.inspect(connection)
        self.is_sqlite = connection.dialect.name == "sqlite"

    def names(self, namespace: str | None = None, *, views: bool = False) -> list[Name]:
        found = self.inspector.get_table_names(namespace) + (
            self.inspector.get_view_names(namespace) if views else []
        )
        return [(namespace, name) for name in sorted(found)]

    def find(self, title: str) -> Name | None:
        """The table or view, whose name may have a dot of its own, or be in another letter case."""
        namespace, _, rest = title.partition(".")
        spaces = [None, namespace] if rest and namespace in self.inspector.get_schema_names() else [None]
        for space, name in zip(spaces, (title, rest), strict=False):
            alike = (each for _, each in self.names(space, views=True) if each.casefold() == name.casefold())
            found = (
                name if self.inspector.has_table(name, space) and not self.is_sqlite else next(alike, None)
            )
            if found:
                return self._own(space), found
        return None

    def parents(self, name: Name) -> list[tuple[ForeignKey, Name]]:
        found = []
        for key in self.inspector.get_foreign_keys(name[1], name[0]):
            parent = self._own(key["referred_schema"]), key["referred_table"]
            parent = (self.find(parent[1]) if self.is_sqlite else None) or parent
            to = key["referred_columns"]
            if self.is_sqlite and self.inspector.has_table(
                parent[1]
            ):  # it keeps them as they were typed, if at all
                spelt = {
                    each["name"].casefold(): each["name"] for each in self.inspector.get_columns(parent[1])
                }
                to = to or self.inspector.get_pk_constraint(parent[1])["constrained_columns"]
                to = [spelt.get(each.casefold(), each) for each in to]
            if len(to) == len(key["constrained_columns"]):
                columns = tuple(key["constrained_columns"])
                found.append((ForeignKey(columns=columns, table=title_of(parent), to=tuple(to)), parent))
        return found

    def parents_of_all(self, tables: Iterable[Name]) -> dict[Name, list[Name]]:
        """For each table in the namespaces of these, and in those that they lead to."""
        found: dict[Name, list[Name]] = {}
        for space in (spaces := list(dict.fromkeys(space for space, _ in tables))):
            for name in self.names(space):
                parents = (parent for _, parent in self.parents(name))
                found[name] = [each for each in parents if self.inspector.has_table(each[1], each[0])]
                spaces += {each for each, _ in found[name] if each not in spaces}
        return found

    def relation(self, name: Name) -> Relation:
        inspector, where = self.inspector, (name[1], name[0])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)  # of types and indexes that it does not know
            described = inspector.get_columns(*where)
            more: dict[str, Any] = {"include_auto_indexes": True} if self.is_sqlite else {}
            indexes = [
                (names, each["unique"])
                for each in inspector.get_indexes(*where, **more)
                if set(names := _indexed(each)) <= {column["name"] for column in described}
                and not any("where" in key for key in each.get("dialect_options", {}))
            ]
        primary = tuple(inspector.get_pk_constraint(*where)["constrained_columns"])
        try:
            conditions = tuple(each["sqltext"] for each in inspector.get_check_constraints(*where))
        except NotImplementedError:
            conditions = ()
        parsed = (checks.parsed(sql, [each["name"] for each in described]) for sql in conditions)
        lists = dict(each.listed for each in parsed if each and each.listed)

        def place(key: ForeignKey) -> int:
            return [each["name"].casefold() for each in described].index(key.columns[0].casefold())

        return Relation(
            name=name[1],
            namespace=name[0],
            columns=tuple(_column(each, lists.get(each["name"], [])) for each in described),
            primary_key=primary,
            unique=tuple(
                dict.fromkeys(columns for columns, unique in indexes if unique and columns != primary)
            ),
            indexes=tuple(dict.fromkeys(columns for columns, unique in indexes if not unique)),
            foreign_keys=tuple(sorted((key for key, _ in self.parents(name)), key=place)),
            checks=conditions,
        )

    def _own(self, namespace: str | None) -> str | None:
        return None if namespace == self.inspector.default_schema_name else namespace


def _indexed(index: ReflectedIndex) -> tuple[str, ...]:
    """Its columns. Where `lower(email)` is unique, so is `email`."""
    parts = map(str, index.get("expressions") or index["column_names"])
    return tuple(re.sub(r'^(?:lower|upper)\("?(\w+)"?(?:::text)?\)$', r"\1", each) for each in parts)


def _column(about: ReflectedColumn, listed: list[str]) -> SqlColumn:
    kind: Any = getattr(about["type"], "data_type", about["type"])  # of a domain
    is_array = isinstance(kind, sa.ARRAY)
    kind = kind.item_type if is_array else kind
    is_enum = isinstance(kind, sa.Enum)
    arguments: Any = {
        name: getattr(kind, name, None) for name in ("length", "precision", "scale", "timezone")
    }
    return SqlColumn(
        name=about["name"],
        type="Enum" if is_enum else type(kind).__name__,
        arguments={
            name: value for name, value in arguments.items() if isinstance(value, int) and not is_enum
        },
        array=is_array,
        nullable=about["nullable"],
        automatic="computed"
        if about.get("computed")
        else "serial"
        if about.get("autoincrement") is True
        else None,
        values=tuple(kind.enums if is_enum else listed),
        enum=kind.name if is_enum else None,
    )
