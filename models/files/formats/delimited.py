"""Text with one row a line and a separator between fields."""

import io
import re
from collections.abc import Iterable
from itertools import islice
from typing import IO

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, NoRows
from tempoloom.models.files import limits
from tempoloom.models.files.formats import margins
from tempoloom.models.files.formats.dialect import COMMENT, HEAD_LINES, sniff
from tempoloom.models.files.formats.formulas import escape, unescape
from tempoloom.models.files.formats.quotes import well_quoted, without_backslashes
from tempoloom.models.files.frames import Chunk
from tempoloom.models.files.infer.dates import spelling_of
from tempoloom.models.files.recipe import Dialect, Recipe
from tempoloom.models.files.skips import MOST_UNREADABLE, TOO_FEW
from tempoloom.models.files.table import HEAD, Table, distinct_names, listed, trimmed, unnamed
from tempoloom.models.graph.arrays import Ints

MOST_COMMENTS = 250_000
REST_OF_TIME = re.compile(r"\d\d?:\d\d.*|[AaPp][Mm]|[-+]\d\d:?\d\d|Z|UTC|GMT")


def write(chunks: Iterable[Chunk], stream: IO[bytes], header: bool) -> None:
    write_rows((chunk.spelt(escaped=True) for chunk in chunks), stream, header)


def write_rows(frames: Iterable[pl.DataFrame], stream: IO[bytes], header: bool) -> None:
    """Write UTF-8 with commas."""
    for number, frame in enumerate(frames):
        text = io.BytesIO()  # polars would turn the stream's own errors, such as a closed pipe, into others
        if header and number == 0:
            escape(pl.Series(frame.columns)).to_frame().transpose().write_csv(text, include_header=False)
        frame.write_csv(text, include_header=False)
        stream.write(text.getvalue())


def read(text: bytes, recipe: Recipe) -> Table:
    dialect = dialect_of(text, recipe)
    mended = without_backslashes(text, dialect.separator)
    if mended:
        text, dialect = mended, dialect_of(mended, recipe)
    limits.check("max_columns", dialect.width)
    if dialect.width == 0:
        raise NoRows("The file has no rows.")
    quoted = b'"' in text
    cells, too_long = _cells(text, dialect, quoted)
    if b"'" in text:
        cells = pl.DataFrame([unescape(column) for column in cells])

    names = unescape(pl.Series(dialect.names or [], dtype=pl.String)).to_list()
    if len(names) == dialect.width - 1 and all(
        cell == str(row) for row, cell in enumerate(cells[:100, 0], 1)
    ):
        names.insert(0, "")  # R gives its row names no header
    if dialect.separator == " ":
        cells = _with_whole_times(cells, len(names))
    names += [""] * (cells.width - len(names))
    cells.columns = distinct_names(names)
    # A separator at the end of each line makes no column.
    while cells.width > 1 and not names[cells.width - 1] and cells[:, -1].null_count() == cells.height:
        cells = cells[:, :-1]

    table = Table(cells, "text", dialect.names is not None, dialect.start + 1, quoted)
    table.separator, table.commented = dialect.separator, recipe.edition > 1 and text.startswith(b"#")
    table.guess(dialect=dialect)
    table.broken["too many fields"] = too_long
    if dialect.separator == " " and cells.width > 3:
        table.broken[TOO_FEW] = _stray_short_rows(cells)
    breaks = np.flatnonzero(table.line_breaks) if quoted else np.arange(0)
    if recipe.edition > 2 and recipe.fields > 2 and dialect.separator != " ":
        breaks = np.setdiff1d(breaks, _clear_margins(table))
    if len(breaks):
        table.warn(
            f"Rows with a quoted field that runs over several lines: {len(breaks):,}, the first on line "
            f"{table.lines(breaks[:1])[0]:,}. If a quote there is a stray one, it hides the rows below it."
        )
    if mended:
        table.notes.append('In quoted fields, \\" is read as a quote and \\\\ as one backslash.')
    if dialect.ignored:
        table.notes.append(f"Lines above the table, taken for titles or comments: {dialect.ignored:,}.")
    return table


def _clear_margins(table: Table) -> Ints:
    """Empty the rows around the table, and return them."""
    rows = np.array(margins.around(table.cells), np.int64)
    if len(rows):
        lines = listed([f"{line:,}" for line in table.lines(rows)])
        table.notes.append(f"Lines around the table, taken for totals or remarks: {lines}.")
        table.cells = pl.DataFrame([column.scatter(rows, None) for column in table.cells])
        table.broken = {reason: np.setdiff1d(found, rows) for reason, found in table.broken.items()}
    return rows


def dialect_of(text: bytes, recipe: Recipe) -> Dialect:
    """The dialect, judged by the lines that are skipped, any comments, and the first few of the table."""
    if recipe.dialect:
        return recipe.dialect
    stream = io.BytesIO(text)
    lines = [line.decode() for line in islice(stream, recipe.skip_lines or 0)]
    rows = size = 0
    for line in islice(stream, MOST_COMMENTS):
        lines.append(line.decode())
        if line.strip() and not COMMENT.match(lines[-1]):
            rows, size = rows + 1, size + len(line)
        if rows >= 2 * HEAD_LINES or (rows >= 5 and size >= HEAD):
            break
    return sniff("".join(lines), recipe)


def _cells(text: bytes, dialect: Dialect, quoted: bool) -> tuple[pl.DataFrame, Ints]:
    """The rows below the header, and which of them have too many fields."""
    if dialect.width > 16 and text.count(b"\n") * dialect.width > 8 * len(text) + 1_000_000:
        raise BadFile(f"The table has {dialect.width:,} columns, but most of its lines have far fewer.")
    if dialect.separator == " ":
        text = _single_spaced(text)
    padded = quoted and f'{dialect.separator} "'.encode() in text[:HEAD]
    try:
        cells = _parse(well_quoted(text, dialect.separator) if padded else text, dialect)
    except pl.exceptions.ComputeError:
        cells = _parse(well_quoted(text, dialect.separator), dialect)
    return cells[:, :-1], np.flatnonzero(trimmed(cells[:, -1]).is_not_null())


def _parse(text: bytes, dialect: Dialect) -> pl.DataFrame:
    """Every field as text, with a spare column for the rows that have too many."""
    return pl.read_csv(
        text,
        has_header=False,
        separator=dialect.separator,
        skip_lines=dialect.start,
        schema=dict.fromkeys(map(unnamed, range(dialect.width + 1)), pl.String),
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    )


def _with_whole_times(cells: pl.DataFrame, named: int) -> pl.DataFrame:
    """Put together what spaces have parted, as in 1/31/2024 9:30 PM, unless the header names each piece."""
    columns = cells.get_columns()[:1]
    for at in range(1, cells.width):
        first, second = columns[-1], cells[:, at]
        if len(columns) + cells.width - at > named and _continues(first, second):
            joined = pl.concat_str(trimmed(first), trimmed(second), separator=" ", ignore_nulls=True)
            columns[-1] = pl.select(joined).to_series()
        else:
            columns.append(second)
    return pl.DataFrame(columns)


def _continues(first: pl.Series, second: pl.Series) -> bool:
    """Whether the second column holds the hours, the half of the day or the zone of the first."""
    pairs = zip(trimmed(first.head(20)), trimmed(second.head(20)), strict=True)
    joined = [f"{start} {rest}" for start, rest in pairs if start and rest and REST_OF_TIME.fullmatch(rest)]
    return 2 * sum(bool(spelling_of(text, "day-first")) for text in joined) > min(len(first), 20)


def _stray_short_rows(cells: pl.DataFrame) -> Ints:
    """Spaces do not show which field a row lacks. If many rows are short, the last column is optional."""
    short = np.flatnonzero(cells[:, -1].is_null() & cells[:, 2].is_not_null())
    return short if len(short) <= MOST_UNREADABLE * cells.height else short[:0]


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")
