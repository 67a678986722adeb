"""From a file or a frame to a table with a row for each record, and in words how it was split."""

import os
import re

import polars as pl

from tempoloom.models.errors import BadFile, BadOption, Choice
from tempoloom.models.files import limits, load, parts
from tempoloom.models.files.formats import cascades, workbook
from tempoloom.models.files.formats.registry import FORMATS
from tempoloom.models.files.formats.typed import from_frame
from tempoloom.models.files.infer import headers, typography
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.strict import lines, objects, votes
from tempoloom.models.files.table import Table, listed


def records(source: load.Source, recipe: Recipe, ids: pl.Series | None = None) -> tuple[Table, str]:
    """The records of a log, or with `ids` those of a table of these nodes."""
    table, words = _split(source, recipe)
    if recipe.header is not None or table.database or any(map(recipe.names, table.names)):
        return table, words
    thirds = [part for part in votes.thirds(table) if table.header and part.cells.height] or [table]
    header = votes.majority(headers.has_header(part, ids) for part in thirds)
    if header != table.header:
        names, (table, words) = table.names, _split(source, recipe.model_copy(update={"header": header}))
        if table.header != header:
            option = "header" if ids is None else "node_header"
            raise BadFile(
                f"The column names {listed(names)} look like data. If they are names, set {option} to true.",
                field=option,
                choices=[Choice(label="They are names", options={option: True})],
            )
    return table, words


def _split(source: load.Source, recipe: Recipe) -> tuple[Table, str]:
    if isinstance(source, str | os.PathLike | MemoryFile):
        try:
            table, words = _from_parts(load.unpacked(source, recipe), recipe)
        except load.DAMAGE as error:
            raise BadFile(f"The file is damaged or cut short: {error}.") from None
    else:
        table, words = from_frame(source, recipe=recipe), "a frame"
    limits.check("max_rows", table.cells.height)
    limits.check_names(table.names)
    limits.check_text(table.cells)
    if table.cells.is_empty():
        raise BadFile(
            f"The file has no rows of data. Its columns are {listed(table.names) or 'missing too'}."
        )
    typography.normalise(table)
    return table, words


def _from_parts(files: list[parts.Part], recipe: Recipe) -> tuple[Table, str]:
    """Several files must be split alike, or a record in a small one could decide how others are read."""
    (own, *_), database = parts.unzipped(files)
    forms: dict[tuple[str, tuple[str, ...]], None] = {}

    def read(part: parts.Part, recipe: Recipe) -> Table:
        table, words = _from_bytes(part.data, recipe)
        if table.cells.height or not forms:
            forms[words, tuple(table.names)] = None
        if len(forms) > 1:
            raise BadFile(
                "A private fit needs all files in one form, with the same columns in the same order."
            )
        return table

    table = parts.joined(own, recipe, read)
    table.database = database
    return table, f"a table of {database.dialect}" if database and database.dialect else next(iter(forms))[0]


def _from_bytes(data: bytes, recipe: Recipe) -> tuple[Table, str]:
    if FORMATS["parquet"].recognise(data, recipe):
        return FORMATS["parquet"].read(data, recipe), "Parquet"
    if FORMATS["xlsx"].recognise(data, recipe):
        text, sheet, sheets = workbook.sheet_as_csv(data, recipe)
        table, words = lines.read(text, recipe.model_copy(update={"separator": ","}))
        table.separator = None
        return table, f"sheet {sheets.index(sheet) + 1} of a workbook. Saved as CSV, {words}"
    encoding = recipe.encoding or _encoding(data)
    try:
        text = data.decode(encoding, "backslashreplace").encode(errors="backslashreplace")
    except (LookupError, ValueError) as error:
        raise BadOption(f"encoding: {error}.", field="encoding") from None
    text = load.cleaned(text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    if FORMATS["jsonl"].recognise(text, recipe):
        table, words = objects.read(text, recipe)
        return table, f"JSON in {encoding}, in which {words}"
    if FORMATS["cascades"].recognise(text, recipe):
        table = cascades.read(text, recipe)
        # The number of a cascade depends on the others, so it must never be taken for a user's.
        table.cells = table.cells.with_columns(cascade="cascade " + pl.col("cascade"))
        return table, f"cascades in {encoding}"
    table, words = lines.read(text, recipe)
    return table, f"text in {encoding}, in which {words}"


def _encoding(data: bytes) -> str:
    """The vote of the file's thirds. They are cut where a character begins in any of the encodings."""
    boundary = re.compile(rb"(?s)(?:.{4})*?(?=[\0-/]|.{0,3}\Z)")
    marks = (boundary.match(data, len(data) * third // 12 * 4) for third in (1, 2))
    first, second = (mark.end() if mark else len(data) for mark in marks)
    parts = data[:first], data[first:second], data[second:]
    found = votes.guesses(load.encoding_of, filter(None, parts), lambda: data)
    return votes.majority("utf-8" if each == "ascii" else each for each in found)
