"""The table of formats. A file's format is recognised by its content, and an output's by its name."""

from collections.abc import Callable, Iterable
from typing import IO, NamedTuple

import polars as pl

from tempoloom.models.files.formats import cascades, delimited, json_lines, parquet, workbook
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table


class Format(NamedTuple):
    recognise: Callable[[bytes, Recipe], bool]
    read: Callable[[bytes, Recipe], Table]
    write: Callable[[Iterable[pl.DataFrame], IO[bytes]], None] | None = None
    binary: bool = False
    """Otherwise the file is text, and `recognise` and `read` get it as UTF-8."""


FORMATS = {
    "parquet": Format(parquet.recognise, parquet.read, parquet.write, binary=True),
    "xlsx": Format(workbook.recognise, workbook.read, binary=True),
    "jsonl": Format(json_lines.recognise, json_lines.read),
    "cascades": Format(cascades.recognise, cascades.read),
    "csv": Format(lambda data, recipe: True, delimited.read, delimited.write),
}
"""The first that recognises a file reads it."""
