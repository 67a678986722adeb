"""JSON Lines, or one array of objects."""

import io
import json
import re
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.frames import Chunk
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import HEAD, Table, distinct_names


def recognise(data: bytes, recipe: Recipe) -> bool:
    """An object opens the first or the second line: a comment or a code fence may stand above it."""
    return re.match(rb'(.*\n)?\s*(\[\s*)?\{\s*"', data[:HEAD].lstrip()) is not None


def write(chunks: Iterable[Chunk], stream: IO[bytes], header: bool) -> None:
    for chunk in chunks:
        chunk.with_text_dates().write_ndjson(text := io.BytesIO())
        stream.write(text.getvalue())


def read(data: bytes, recipe: Recipe) -> Table:
    """A column for each key. Numbers stay text, so that no digit is lost."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)

    def parse(text: str) -> Any:
        try:
            return decoder.decode(text.strip().removesuffix(",") or "{}")
        except (ValueError, RecursionError):
            return None

    records = (
        parse(data.decode()) if re.match(rb"\s*\[", data) else map(parse, data.decode().rstrip().split("\n"))
    )
    if records is None:
        raise BadFile("The file starts like a JSON array, but is not valid JSON.")
    columns: dict[str, list[str | None]] = {}
    lines = data.count(b"\n")
    broken = []
    row = -1
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            broken.append(row)
            continue
        for key, value in record.items():
            if (column := columns.get(key)) is None:
                column = columns[key] = []
                limits.check_shape(lines, len(columns))
            column += [None] * (row - len(column))
            column.append(value if value is None or isinstance(value, str) else json.dumps(value))
    if not columns:
        raise BadFile("No line of the file is a JSON object. JSON Lines has one object on each line.", line=1)
    padded = (column + [None] * (row + 1 - len(column)) for column in columns.values())
    try:
        named = zip(distinct_names(columns), padded, strict=True)
        cells = pl.DataFrame([pl.Series(name, column, pl.String) for name, column in named])
    except UnicodeError:
        raise BadFile("The file has a \\u escape that stands for half a character.") from None
    return Table(cells, "JSON", broken={"not a JSON object": np.array(broken, np.int64)})
