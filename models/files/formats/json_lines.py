"""JSON Lines, or one array of objects."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.frames import Chunk
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import HEAD, Table, distinct_names
from tempoloom.models.privacy.identifiers import resemblance

FIELD = re.compile(r"[A-Za-z_@$][A-Za-z_ .-]*[0-9]{0,2}[A-Za-z_]*")
DEEPEST = 5
"""Objects nested deeper than this stay JSON text."""
TOO_DEEP = "The file has a value that is nested too deeply."
COMMENT = re.compile(r"^[ \t]*(#|//|```).*", re.MULTILINE)
"""A line of comment, or a code fence. JSON's strings hold no line breaks, so it is never inside one."""


def recognise(data: bytes, recipe: Recipe) -> bool:
    """Whether an object comes first, after any comments and one other line, such as a code fence."""
    return re.match(rb'(.*\n)?((#|//).*\n)*\s*(\[\s*)?\{\s*"', data[:HEAD].lstrip()) is not None


def write(chunks: Iterable[Chunk], stream: IO[bytes], header: bool) -> None:
    for chunk in chunks:
        chunk.with_text_dates().write_ndjson(text := io.BytesIO())
        stream.write(text.getvalue())


def read(data: bytes, recipe: Recipe) -> Table:
    """A column for each key, and a dotted one for each key of a nested object. Numbers keep every digit."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)

    def parse(line: str) -> Any:
        try:
            return decoder.decode(line.strip().removesuffix(",") or "{}")
        except (ValueError, RecursionError):
            return None

    text = COMMENT.sub("", data.decode()).rstrip()
    records = _array(text, decoder) if re.match(r"\s*\[", text) else map(parse, text.split("\n"))
    columns: dict[str, list[Any]] = {}
    lines = data.count(b"\n")
    broken = []
    row = -1
    for row, record in enumerate(records):
        limits.check_time()
        if not isinstance(record, dict):
            broken.append(row)
            continue
        for key, value in record.items():
            if (column := columns.get(key)) is None:
                column = columns[key] = []
                limits.check_shape(lines, len(columns))
            column += [None] * (row - len(column))
            column.append(value)
    if not columns:
        raise BadFile("No line of the file is a JSON object. JSON Lines has one object on each line.", line=1)
    flat: list[tuple[str, list[Any]]] = []
    for key, column in columns.items():
        for part in _flat(key, column + [None] * (row + 1 - len(column)), recipe):
            flat.append(part)
            limits.check_shape(row, len(flat))
    try:
        names = distinct_names(name for name, _ in flat)
        cells = pl.DataFrame([_as_text(name, values) for name, (_, values) in zip(names, flat, strict=True)])
    except RecursionError:
        raise BadFile(TOO_DEEP) from None
    except UnicodeError:
        raise BadFile("The file has a \\u escape that stands for half a character.") from None
    return Table(cells, "JSON", broken={"not a JSON object": np.array(broken, np.int64)})


def _array(text: str, decoder: json.JSONDecoder) -> Iterable[Any]:
    try:
        return list(decoder.decode(re.sub(r"\}\s*,(?=\s*\]\Z)", "}", text)))  # spares a comma after the last
    except json.JSONDecodeError as error:
        raise BadFile(
            f"The file starts like a JSON array, but line {error.lineno} is not valid JSON: {error.msg}.",
            line=error.lineno,
        ) from None
    except RecursionError:
        raise BadFile(TOO_DEEP) from None


def _flat(name: str, values: list[Any], recipe: Recipe, depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """The columns that one key gives. An object stays whole if an option names it."""
    objects = [value for value in values if value is not None]
    if recipe.edition == 1 or depth == DEEPEST or recipe.names(name) or not (keys := _fields(objects)):
        yield name, values
        return
    limits.check_names([name])
    for key in keys:
        yield from _flat(f"{name}.{key}", [(value or {}).get(key) for value in values], recipe, depth + 1)


def _fields(objects: list[Any]) -> list[str]:
    """The keys that these objects share. There are none if the keys are data, which names would publish."""
    if not all(isinstance(each, dict) for each in objects):
        return []
    keys = Counter(key for each in objects for key in each)
    steady = 2 * keys.total() > len(keys) * len(objects) and all(FIELD.fullmatch(key) for key in keys)
    return list(keys) if steady and not resemblance(pl.Series(list(keys))).count() else []


def _as_text(name: str, values: list[Any]) -> pl.Series:
    limits.check_time()
    return pl.Series(
        name, [v if v is None or isinstance(v, str) else json.dumps(v) for v in values], pl.String
    )
