"""JSON: a row for each record, and a column for each key."""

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
from tempoloom.models.files.formats import json_records
from tempoloom.models.files.frames import Chunk
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import HEAD, Table, distinct_names, listed
from tempoloom.models.privacy.identifiers import resemblance

FIELD = re.compile(r"[A-Za-z_@$][A-Za-z_ .-]*[0-9]{0,2}[A-Za-z_]*")
STANDARD = re.compile(r"@(timestamp|version|id|type|odata\..*)")
"""Keys that only look like someone's handle."""
DEEPEST = 5
"""Objects nested deeper than this stay JSON text."""


def recognise(data: bytes, recipe: Recipe) -> bool:
    """Whether an object comes first, after any comments and one other line, such as a code fence."""
    return re.match(rb'(.*\n)?((#|//).*\n)*\s*(\[\s*)?\{\s*"', data[:HEAD].lstrip()) is not None


def write(chunks: Iterable[Chunk], stream: IO[bytes], header: bool) -> None:
    for chunk in chunks:
        chunk.with_text_dates().write_ndjson(text := io.BytesIO())
        stream.write(text.getvalue())


def read(data: bytes, recipe: Recipe) -> Table:
    """A column for each key, and a dotted one for each key of a nested object. Numbers keep every digit."""
    found = json_records.find(data, recipe)
    columns: dict[str, list[Any]] = {}
    lines = data.count(b"\n") if found.by_line else 0
    broken = []
    row = -1
    for row, record in enumerate(found.records):
        limits.check_time()
        if not isinstance(record, dict):
            broken.append(row)
            continue
        for key, value in record.items():
            if (column := columns.get(key)) is None:
                column = columns[key] = []
                limits.check_shape(max(lines, row), len(columns))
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
        cells = pl.DataFrame([as_text(name, values) for name, (_, values) in zip(names, flat, strict=True)])
    except RecursionError:
        raise BadFile(json_records.TOO_DEEP) from None
    except UnicodeError:
        raise BadFile("The file has a \\u escape that stands for half a character.") from None
    table = Table(cells, "JSON", broken={"not a JSON object": np.array(broken, np.int64)})
    if found.key and recipe.sheet is None:
        table.guess(f"The rows are the records under {found.key!r} (see sheet).", sheet=found.key)
    if found.rivals:
        table.warn(f"The records under {listed(found.rivals)} have times too, but are not read (see sheet).")
    return table


def _flat(name: str, values: list[Any], recipe: Recipe, depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """The columns that one key gives. An object stays whole if an option names it."""
    objects = [value for value in values if value is not None]
    if (
        recipe.edition == 1
        or depth == DEEPEST
        or recipe.names(name)
        or not (keys := fields_of(objects, recipe.edition))
    ):
        yield name, values
        keys = _named_fields(name, objects, recipe) if recipe.edition > 2 and depth < DEEPEST else []
    limits.check_names([name] if keys else [])
    for key in keys:
        inner = [value.get(key) if isinstance(value, dict) else None for value in values]
        yield from _flat(f"{name}.{key}", inner, recipe, depth + 1)


def _named_fields(name: str, objects: list[Any], recipe: Recipe) -> list[str]:
    """The keys that the source, the target or the time is said to lie under."""
    options = (option or "" for option in (recipe.source, recipe.target, recipe.time))
    paths = (option[len(name) + 1 :] for option in options if option.startswith(f"{name}."))
    keys = dict.fromkeys(path.partition(".")[0] for path in paths)
    return [key for key in keys if any(isinstance(each, dict) and key in each for each in objects)]


def fields_of(objects: list[Any], edition: int = 3) -> list[str]:
    """The keys that these objects share. There are none if the keys are data, which names would publish."""
    if not all(isinstance(each, dict) for each in objects):
        return []
    keys = Counter(key for each in objects for key in each)
    steady = 2 * keys.total() > len(keys) * len(objects) and all(FIELD.fullmatch(key) for key in keys)
    doubtful = pl.Series([key for key in keys if edition < 3 or not STANDARD.fullmatch(key)], dtype=pl.String)
    return list(keys) if steady and not resemblance(doubtful).count() else []


def as_text(name: str, values: list[Any]) -> pl.Series:
    limits.check_time()
    return pl.Series(
        name, [v if v is None or isinstance(v, str) else json.dumps(v) for v in values], pl.String
    )
