"""Fitting what stands in for real values to a column's type: a fresh id to a UUID, or a blank to NOT NULL."""

import hashlib
import json
import logging
from dataclasses import dataclass, field
from string import ascii_uppercase, digits

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.ranges import AbstractSingleRange

from tempoloom.app.stores.sql.definitions import type_of
from tempoloom.models.errors import Unsuitable
from tempoloom.models.privacy.categories import WORDS, harmless
from tempoloom.models.relations import Relation, SqlColumn

MADE_UP = r"^(\(other\)|(category|id|row)-[0-9]+)$"
COUNTED = r"^(?:(?:category|id|row)-)?([0-9]+)$"
UUID = r"^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$"
FILLERS = {
    sa.Boolean: "false",
    sa.DateTime: "1970-01-01 00:00:00",
    sa.Date: "1970-01-01",
    sa.Time: "00:00:00",
    sa.JSON: "{}",
    sa.ARRAY: "{}",
    sa.String: "",
    sa.LargeBinary: "",
    AbstractSingleRange: "empty",
    sa.Uuid: "00000000-0000-0000-0000-000000000000",
}
"""For a blank that a column does not allow. Any other type gets 0."""


@dataclass
class Conformer:
    """The same value always becomes the same, so keys still match, from table to table and night to night."""

    relation: Relation
    dialect: str
    """Of the table's description."""
    wanted: str
    _told: set[str] = field(default_factory=set)

    def __call__(self, rows: pl.DataFrame) -> pl.DataFrame:
        known = {column.name: column for column in self.relation.columns if column.automatic != "computed"}
        rows = pl.DataFrame([self._typed(each, known[each.name]) for each in rows if each.name in known])
        return pl.DataFrame([self._filled(each, known[each.name], rows) for each in rows])

    def _typed(self, values: pl.Series, column: SqlColumn) -> pl.Series:
        kind, made_up = type_of(column, self.dialect, self.dialect), pl.first().str.contains(MADE_UP)
        if isinstance(kind, sa.Boolean) and self.wanted != "postgresql":
            return (
                values.cast(pl.String).str.to_lowercase().is_in(["true", "t", "1", "yes", "y"]).cast(pl.Int8)
            )
        if isinstance(kind, sa.Uuid):
            return _as_uuids(values.cast(pl.String))
        if column.values and not column.array:
            return self._among(values.cast(pl.String), column)
        if (
            values.dtype != pl.String or self.dialect == "sqlite" == self.wanted
        ):  # any column there takes text
            return values
        if isinstance(kind, sa.String):
            return self._shortened(values, column, kind.length) if kind.length else values
        if not (strays := values.to_frame().select(made_up).to_series().fill_null(False)).any():
            return values
        if isinstance(kind, sa.JSON):
            return values.replace({text: json.dumps(text) for text in values.filter(strays).unique()})
        if column.type in ("INET", "CIDR") and not column.array:
            number = values.str.extract("([0-9]+)$").cast(pl.Int64, strict=False).fill_null(0)
            address = pl.format("10.{}.{}.{}", number // 65536 % 256, number // 256 % 256, number % 256)
            return pl.select(address.alias(values.name)).to_series().zip_with(strays, values)
        self._tell(column, "cannot hold stand-ins, so they are left blank")
        return values.set(strays, None)

    def _shortened(self, values: pl.Series, column: SqlColumn, length: int) -> pl.Series:
        """A counted id that is too long becomes its number or, if that is too, a code. No two become one."""
        long = values.filter(values.str.len_chars() > length).unique()
        numbers = long.str.extract(COUNTED).cast(pl.Int64, strict=False)
        keys = {*self.relation.keys, *(name for key in self.relation.foreign_keys for name in key.columns)}
        if column.name in keys and length < 12 and (numbers >= _codes_in(length)).any():
            raise Unsuitable(
                f"Column {column.name!r} of {self.relation.title} is too short for the network's ids. "
                "Widen it in the destination, lower the scale, or set id_style to like."
            )
        short = numbers.cast(pl.String).fill_null(long.str.tail(length))  # an id's end tells it apart
        coded = (short.str.len_chars() > length).arg_true()
        return values.replace(long, short.scatter(coded, [_code(each, length) for each in numbers[coded]]))

    def _among(self, values: pl.Series, column: SqlColumn) -> pl.Series:
        """A stand-in takes an allowed value by its number, which says nothing of the real one."""
        strays = values.filter(~values.is_in(column.values).fill_null(True)).unique()
        if strays.is_empty():
            return values
        self._tell(column, "has a list of values, which its stand-ins take in no meaningful order")
        passing = harmless(column.values, column.name, WORDS)
        free = pl.Series([each for each in column.values if each not in passing] or column.values)
        number = strays.str.extract("([0-9]{1,18})$").cast(pl.Int64).fill_null(0)
        return values.replace(strays, free.gather((number - 1) % len(free)))

    def _filled(self, values: pl.Series, column: SqlColumn, rows: pl.DataFrame) -> pl.Series:
        relation = self.relation
        keys = {*relation.primary_key, *(name for key in relation.foreign_keys for name in key.columns)}
        if column.nullable or not values.has_nulls():
            return values
        for key in relation.links:
            if key.columns == (column.name,) and key.table == relation.title and key.to[0] in rows:
                self._tell(column, "must name a row of its table, so its blanks name their own")
                return values.cast(pl.String).fill_null(rows[key.to[0]].cast(pl.String))
        if column.name in keys:
            return values
        kind = type_of(column, self.dialect, self.dialect)
        own = next((name for name in relation.primary_key if name in rows), None)
        if own and column.name in relation.keys:
            self._tell(column, "must be filled and unique, so its blanks take the row's key")
            return values.cast(pl.String).fill_null(
                self._typed(rows[own].cast(pl.String).alias(column.name), column)
            )
        filler = next((text for each, text in FILLERS.items() if isinstance(kind, each)), "0")
        filler = (
            "0"
            if values.dtype == pl.Int8
            else column.values[0]
            if column.values and not column.array
            else filler
        )
        self._tell(column, f"must be filled, so its blanks become {filler!r}")
        return values.cast(pl.String).fill_null(filler)

    def _tell(self, column: SqlColumn, fact: str) -> None:
        if (message := f"Column {column.name!r} of {self.relation.title} {fact}.") not in self._told:
            logging.getLogger("tempoloom").warning(message)
            self._told.add(message)


def _codes_in(length: int) -> int:
    return int(len(ascii_uppercase) * len(digits + ascii_uppercase) ** (length - 1))


def _code(number: int, length: int) -> str:
    """It begins with a letter, and so differs from any number."""
    code = ""
    for alphabet in (ascii_uppercase, *[digits + ascii_uppercase] * (length - 1)):
        number, place = divmod(number, len(alphabet))
        code += alphabet[place]
    return code


def _as_uuids(values: pl.Series) -> pl.Series:
    ids = values.filter(~values.str.contains(UUID).fill_null(True)).unique()
    digests = pl.Series(
        [hashlib.blake2s(each.encode(), digest_size=15).hexdigest() for each in ids], dtype=pl.String
    )
    return values.replace(ids, digests.str.replace("(.{8})(.{4})(.{3})(.{3})", "${1}-${2}-4${3}-8${4}-"))
