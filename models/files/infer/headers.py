"""Catching a first row of data that passes for a header. As column names, its values would be published."""

import re

import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files.formats.registry import Source, load
from tempoloom.models.files.infer.names import names_a_role
from tempoloom.models.files.table import Table, listed
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.privacy.identifiers import resemblance

LIKE_BLANKS = ["NULL", "null", "\\N", "NA", "N/A", "#N/A", "NaN", "nan", "None"]
A_MOMENT = re.compile(r"\d{9,}(\.\d+)?|\d+[-/.]\d+[-/.]\d+([ T]\d.*)?")
"""No column of such values is named for one of them, whatever the other names are."""


def load_checked(source: Source, options: ReadOptions, fields: int, option: str = "header") -> Table:
    """`load`, with a second look at the header, unless `option` or a column's name vouches for it."""
    table = load(source, options, fields)
    named = any(name in table.names for name in (options.source, options.target, options.time))
    if options.header is not None or named or not table.header or not _is_data(table):
        return table
    if not (again := load(source, options.model_copy(update={"header": False}), fields)).header:
        return again
    raise BadFile(
        f"The column names {listed(table.names)} look like a row of data, as when pandas reads a file "
        f"without header=None. If they are names, set {option} to true.",
        field=option,
    )


def _is_data(table: Table) -> bool:
    if any(A_MOMENT.fullmatch(name) and _like_its_values(name, table) for name in table.names):
        return True
    if any(names_a_role(name) and not _like_its_values(name, table) for name in table.names):
        return False
    return any(_like_its_values(name, table) for name in table.names)


def _like_its_values(name: str, table: Table) -> bool:
    if re.fullmatch(r"\d\d?", name):  # a column's number
        return False
    rows = table.sample
    if (rows[name] == name).any():  # unless the whole header is repeated, as in files that were joined
        return rows.filter(pl.col(each).fill_null(each) == each for each in rows.columns).is_empty()
    if name.replace("_", "").isalpha() or name in LIKE_BLANKS:
        return name in LIKE_BLANKS
    shapes = rows[name].str.replace_all("[0-9]+", "0")
    return bool((shapes == re.sub("[0-9]+", "0", name)).any() or resemblance(pl.Series([name])).count())
