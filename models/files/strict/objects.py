"""JSON, an object at a time. A key is a column only if many objects have it, as its name is published."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median_low
from typing import Any

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.formats import json_lines, json_records
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, distinct_names

LEAST_SHARE, FEWEST = 0.01, 5
"""Of the objects that have a key. More would lose optional columns, and fewer publish stray keys."""


def read(data: bytes, recipe: Recipe) -> tuple[Table, str]:
    """The records, and in words where they were found."""
    place = json_records.find(data, recipe)
    records = list(place.records)
    objects = [record if isinstance(record, dict) else {} for record in records]
    least = max(LEAST_SHARE * len(objects), min(FEWEST, len(objects)))
    rare: list[str] = []
    given = [name for name in (recipe.source, recipe.target, recipe.time) if name]

    def columns(prefix: str, objects: list[dict[str, Any]], depth: int) -> Iterator[tuple[str, list[Any]]]:
        common, others = _keys(objects, least)
        rare.extend(prefix + key for key in others if not recipe.names(prefix + key))
        for key in [*common, *(key for key in others if recipe.names(prefix + key))]:
            limits.check_time()
            values = [each.get(key) for each in objects]
            inner = [value if isinstance(value, dict) else {} for value in values]
            if depth < json_lines.DEEPEST and not recipe.names(prefix + key) and _nests(values, least):
                yield from columns(f"{prefix}{key}.", inner, depth + 1)
            else:
                yield prefix + key, values
                if any(name.startswith(f"{prefix}{key}.") for name in given):
                    yield from (
                        each for each in columns(f"{prefix}{key}.", inner, depth + 1) if each[0] in given
                    )

    found = []
    for column in columns("", objects, 0):
        found.append(column)
        limits.check_shape(len(objects), len(found))
    if not found:
        raise BadFile("The file has no JSON objects with keys in common.", line=1)
    try:
        names = distinct_names(name for name, _ in found)
        cells = [json_lines.as_text(name, values) for name, (_, values) in zip(names, found, strict=True)]
    except (RecursionError, UnicodeError):
        raise BadFile("The file has a value that is nested too deeply, or half a character.") from None
    broken = np.flatnonzero([not isinstance(record, dict) for record in records])
    table = Table(pl.DataFrame(cells), "JSON", broken={"not a JSON object": broken})
    if rare:
        table.warn(f"Keys that few objects have are not read: {len(rare):,}, such as {min(rare)[:80]!r}.")
    where = f"under the key {place.key}" if place.key else "on each line" if place.by_line else "at the top"
    return table, f"a record is an object {where}"


def _keys(objects: list[dict[str, Any]], least: float) -> tuple[list[str], list[str]]:
    """The common keys, in their usual order, and the others."""
    places = defaultdict(list)
    for each in objects:
        for place, key in enumerate(each):
            places[key].append(place)
    keys = sorted(places, key=lambda key: (median_low(places[key]), key))
    return [key for key in keys if len(places[key]) >= least], [k for k in keys if len(places[k]) < least]


def _nests(values: list[Any], least: float) -> bool:
    """Whether most of the values are objects whose common keys are fields, and not data."""
    inner = [value for value in values if isinstance(value, dict)]
    if 2 * len(inner) <= sum(value is not None for value in values):
        return False
    common = set(_keys(inner, least)[0])
    return bool(common and json_lines.fields_of([dict.fromkeys(common & each.keys()) for each in inner]))
