"""Holds a file to what the options say of its columns, so that a pipeline notices when an export changes."""

from collections.abc import Mapping

import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.infer.numbers import share_of_numbers
from tempoloom.models.files.infer.times import look_of
from tempoloom.models.files.table import Table, examples, listed, shorten
from tempoloom.models.options.reading import ColumnOptions
from tempoloom.models.privacy.identifiers import READING
from tempoloom.models.schema import Entry

Declared = Mapping[str, ColumnOptions]


def check_names(table: Table, declared: Declared, option: str, *, exact: bool) -> None:
    """Refuse a table that lacks a listed column or, if the list is `exact`, has another."""
    for name, column in declared.items():
        for wanted in (name, *(column.owner or ())):
            if wanted not in table.names:
                raise BadFile(
                    f"The file no longer fits its config: it has no column {shorten(wanted)!r}. "
                    f"Its columns are {listed(table.names)}.",
                    field=option,
                )
    for name in table.names if exact else ():
        if name not in declared:
            raise BadFile(
                f"The file no longer fits its config: column {shorten(name)!r} is new. "
                f"Add it to {option}, with its role.",
                field=option,
            )


def check_values(
    frame: pl.DataFrame | None, entries: Mapping[str, Entry], declared: Declared, option: str
) -> None:
    """Refuse an extra column whose values cannot have the role that it is given, or whose owner is no key."""
    for column in () if frame is None else frame:
        given = declared.get(column.name, ColumnOptions())
        if column.count() and (fault := _misfit(column, given)):
            raise BadFile(
                f"The file no longer fits its config: column {shorten(column.name)!r} should be a "
                f"{given.role}, but {fault}.",
                field=option,
            )
        for name in given.owner or ():
            if name in entries and entries[name].role not in ("key", "time", "second time"):
                message = f"{option}: {name!r} is no key, so it cannot own {column.name!r}."
                raise BadOption(message, field=option)


def _misfit(column: pl.Series, given: ColumnOptions) -> str | None:
    is_text = column.dtype == pl.String
    if given.role == "number" and is_text:
        some = share_of_numbers(examples(column)) > 0.5
        return "some of its values are not numbers" if some else "it holds text"
    if given.role == "second time" and is_text and look_of(column) not in ("date", "time of day"):
        return None if examples(column).str.contains(READING).any() else "it holds no dates"
    if given.role == "row id" and column.n_unique() < 0.9 * len(column):
        return "its values repeat"
    return None
