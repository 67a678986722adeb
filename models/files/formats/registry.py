"""The table of formats. A file's format is recognised by its content, and an output's by its name."""

from collections.abc import Callable, Iterable
from typing import IO, NamedTuple

from tempoloom.models.files.formats import cascades, delimited, json_lines, parquet, workbook
from tempoloom.models.files.frames import Chunk
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table


class Format(NamedTuple):
    recognise: Callable[[bytes, Recipe], bool]
    read: Callable[[bytes, Recipe], Table]
    write: Callable[[Iterable[Chunk], IO[bytes], bool], None] | None = None
    """Takes the events, a stream, and whether to start with a header if the format has one."""
    endings: tuple[str, ...] = ()
    """Of the file names that ask for it to be written."""
    binary: bool = False
    """Otherwise the file is text, and `recognise` and `read` get it as UTF-8."""


FORMATS = {
    "parquet": Format(parquet.recognise, parquet.read, parquet.write, (".parquet",), binary=True),
    "xlsx": Format(workbook.recognise, workbook.read, binary=True),
    "jsonl": Format(json_lines.recognise, json_lines.read, json_lines.write, (".jsonl", ".ndjson")),
    "cascades": Format(cascades.recognise, cascades.read),
    "csv": Format(lambda data, recipe: True, delimited.read, delimited.write, (".csv", ".txt", "")),
}
"""The first that recognises a file reads it."""
