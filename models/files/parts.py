"""A table in several files, such as daily exports or Spark's parts, and several tables in one zip.

What is fetched from a folder or a database is such a zip, so a service reads it as the library does.
"""

import io
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl
from pydantic import ValidationError

from tempoloom.models.errors import BadFile, TempoloomError
from tempoloom.models.files import limits
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, distinct_names, listed, shorten
from tempoloom.models.relations import Database

MANIFEST = "tempoloom-tables.json"
"""Describes a zip of several tables, whose files are in the folders 0, 1 and so on."""
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
MOST_NOTES = 10


class Part(NamedTuple):
    name: str
    """Its path in the archive."""
    data: bytes
    packings: tuple[str, ...] = ()
    """Those that were taken off, from the inside out."""


def data_files(paths: Iterable[str]) -> list[str]:
    """In order, and without hidden files and markers such as _SUCCESS."""
    folders = {path: PurePosixPath(path).parts for path in sorted(paths)}
    if any("_delta_log" in names for names in folders.values()):
        raise BadFile("The folder is a Delta table, whose files also hold deleted rows. Export it first.")
    shown = [
        path for path in folders if not any(name.startswith((".", "__MACOSX")) for name in folders[path])
    ]
    plain = [path for path in shown if not any(name[0] == "_" and "=" not in name for name in folders[path])]
    return plain or shown


def zipped(tables: Sequence[Iterable[Part]], database: Database | None = None) -> bytes:
    """The files of each table. There is only one, unless a `database` describes them."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        if database:
            archive.writestr(zipfile.ZipInfo(MANIFEST), database.model_dump_json())
        for number, parts in enumerate(tables):
            for part in parts:
                archive.writestr(zipfile.ZipInfo(f"{number}/" * bool(database) + part.name), part.data)
    return stream.getvalue()


def unzipped(parts: list[Part]) -> tuple[list[list[Part]], Database | None]:
    """The inverse of `zipped`."""
    manifest = next((part for part in parts if part.name == MANIFEST), None)
    if manifest is None:
        return [parts], None
    try:
        database = Database.model_validate_json(manifest.data)
    except ValidationError:
        raise BadFile(f"The archive's {MANIFEST} is damaged.") from None
    tables: dict[str, list[Part]] = {str(number): [] for number in range(len(database.tables))}
    for part in parts:
        folder, _, name = part.name.partition("/")
        tables.get(folder, []).append(Part(name, part.data, part.packings[:-1]))
    if not all(tables.values()):
        raise BadFile(f"The archive lacks a table that its {MANIFEST} names.")
    return list(tables.values()), database


def joined(parts: list[Part], recipe: Recipe, read: Callable[[Part, Recipe], Table]) -> Table:
    """The rows of all files, with columns matched by name. The largest decides whether they have a header."""
    filled = [part for part in parts if part.data and not part.data.isspace()] or parts[:1]
    if len(filled) == 1:
        return _with_partitions(read(filled[0], recipe), filled[0])
    tables, size = dict[str, Table](), 0
    for part in sorted(filled, key=lambda part: -len(part.data)):
        try:
            table = _with_partitions(read(part, recipe), part)
        except TempoloomError as error:
            about = {"field": error.field, "line": error.line, "choices": error.choices}
            raise type(error)(f"{shorten(part.name)}: {error}", **about) from None  # type: ignore[arg-type]
        if table.leaders is not None:
            raise BadFile("Cascades are numbered by their file, so they must all be in one.")
        limits.check("max_bytes", size := size + int(table.cells.estimated_size()))
        limits.check_time()
        if not tables:
            recipe = recipe.model_copy(update={"header": table.header})
        if table.cells.height or not tables:
            tables[part.name] = table
    return _stacked(dict(sorted(tables.items())))


def _with_partitions(table: Table, part: Part) -> Table:
    """A folder such as region=north gives its rows a column."""
    pairs = [folder.split("=", 1) for folder in PurePosixPath(part.name).parts[:-1] if "=" in folder[1:]]
    for name, (_, value) in zip(distinct_names(unquote(name) for name, _ in pairs), pairs, strict=True):
        if table.header and name not in table.names:
            cell = pl.lit(None if value == NO_PARTITION else unquote(value), pl.String)
            table.cells = table.cells.with_columns(cell.alias(name))
    return table


def _stacked(tables: dict[str, Table]) -> Table:
    widest, first = max(tables.items(), key=lambda item: item[1].cells.width)
    lacking = [name for name, table in tables.items() if set(table.names) != set(first.names)]
    for name in lacking:
        own = tables[name].names
        fits = first.header and (set(own) < set(first.names) or first.format.startswith("JSON"))
        if not fits or 2 * len(set(own) & set(first.names)) <= len(first.names):
            raise BadFile(
                f"The files are not parts of one table: {shorten(widest)} has the columns "
                f"{listed(first.names)}, and {shorten(name)} has {listed(own)}. "
                "Name the ones to read, as in 'FOLDER/*.csv'."
            )
    frames = [first.cells.clear(), *(table.cells for table in tables.values())]
    limits.check_shape(sum(map(len, frames)), len({name for frame in frames for name in frame.columns}))
    whole = Table(
        pl.concat(frames, how="diagonal_relaxed", rechunk=True), f"{len(tables):,} files of {first.format}"
    )
    whole.header, whole.separator, whole.commented = first.header, first.separator, first.commented
    whole.encoding = first.encoding if len({table.encoding for table in tables.values()}) == 1 else "utf-8"
    whole.notes.append("Lines are counted through all the files, in the order of their names.")
    if lacking:
        whole.warn(f"Columns are blank for the files that lack them: {listed(lacking)}.")
    lines, start, line, told = [], 0, 0, set[str]()
    for name, table in tables.items():
        lines.append(line + table.lines_of(np.arange(table.cells.height)))
        for reason, rows in table.broken.items():
            whole.broken[reason] = np.append(whole.broken.get(reason, rows[:0]), start + rows)
        for note in table.notes:
            if note not in told and (len(told) < MOST_NOTES or note in table.warnings):
                (whole.warn if note in table.warnings else whole.notes.append)(f"{shorten(name)}: {note}")
                told.add(note)
        whole.time_zones |= table.time_zones
        start, line = start + table.cells.height, int(lines[-1].max(initial=line))
    whole.row_lines = np.concatenate(lines)
    return whole
