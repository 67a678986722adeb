"""Text with one row a line and a separator between fields."""

import io
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import IO, cast

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.columns import each
from tempoloom.models.files.formats.dialect import COMMENT, HEAD_LINES, Dialect, sniff
from tempoloom.models.files.formats.formulas import unescape
from tempoloom.models.files.formats.quotes import well_quoted, without_backslashes
from tempoloom.models.files.infer.dates import spelling_of
from tempoloom.models.files.skips import MOST_UNREADABLE, TOO_FEW
from tempoloom.models.files.table import Table, distinct_names, trimmed, unnamed
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.options.reading import ReadOptions

HEAD_BYTES = 1 << 16
MOST_COMMENTS = 250_000
REST_OF_TIME = re.compile(r"\d\d?:\d\d.*|[AaPp][Mm]|[-+]\d\d:?\d\d|Z|UTC|GMT")
PLAIN_INTEGER = re.compile(rb"0|-?[1-9][0-9]{0,17}|1[0-9]{18}")


def read_delimited(text: bytes | Path, options: ReadOptions, fields: int) -> Table:
    """Split UTF-8 text into a table. A file given by its path has no quote, apostrophe or carriage return."""
    dialect = _dialect(text, options, fields)
    mended = without_backslashes(text, dialect.separator) if isinstance(text, bytes) else None
    if mended:
        text, dialect = mended, _dialect(mended, options, fields)
    limits.check("max_columns", dialect.width)
    if dialect.width == 0:
        raise BadFile("The file has no rows.")
    quoted = isinstance(text, bytes) and b'"' in text
    cells, too_long = _cells(text, dialect, quoted)
    if isinstance(text, bytes) and b"'" in text:
        cells = pl.DataFrame([unescape(column) if column.dtype == pl.String else column for column in cells])

    names = unescape(pl.Series(dialect.names or [], dtype=pl.String)).to_list()
    if len(names) == dialect.width - 1 and _counts_rows(cells.to_series()):
        names.insert(0, "")  # R gives its row names no header
    if dialect.separator == " ":
        cells = _with_whole_times(cells, len(names))
    names += [""] * (cells.width - len(names))
    cells.columns = distinct_names(names)
    # A separator at the end of each line makes no column.
    while cells.width > 1 and not names[cells.width - 1] and cells[:, -1].null_count() == cells.height:
        cells = cells[:, :-1]

    table = Table(cells, "text", dialect.names is not None, dialect.start + 1, quoted)
    table.separator = dialect.separator
    table.broken["too many fields"] = too_long
    if dialect.separator == " " and cells.width > 3:
        table.broken[TOO_FEW] = _stray_short_rows(cells)
    if quoted and len(rows := _rows_with_line_breaks(cells)):
        table.notes.append(
            f"Rows with a quoted field that runs over several lines: {len(rows):,}, the first on line "
            f"{table.lines(rows[:1])[0]:,}. If a quote there is a stray one, it hides the rows below it."
        )
    if mended:
        table.notes.append('In quoted fields, \\" is read as a quote and \\\\ as one backslash.')
    if dialect.ignored:
        table.notes.append(f"Lines above the table, taken for titles or comments: {dialect.ignored:,}.")
    return table


def _dialect(text: bytes | Path, options: ReadOptions, fields: int) -> Dialect:
    with _opened(text) as stream:
        return sniff(_head(stream, options.skip_lines or 0), options, fields)


def _opened(text: bytes | Path) -> IO[bytes]:
    return io.BytesIO(text) if isinstance(text, bytes) else text.open("rb")


def _head(stream: IO[bytes], skipped: int) -> str:
    """Whole lines from the start: those that are skipped, any comments, and the first few of the table."""
    lines = [line.decode() for line in islice(stream, skipped)]
    rows = size = 0
    for line in islice(stream, MOST_COMMENTS):
        lines.append(line.decode())
        if line.strip() and not COMMENT.match(lines[-1]):
            rows, size = rows + 1, size + len(line)
        if rows >= 2 * HEAD_LINES or (rows >= 5 and size >= HEAD_BYTES):
            break
    return "".join(lines)


def _cells(text: bytes | Path, dialect: Dialect, quoted: bool) -> tuple[pl.DataFrame, Ints]:
    """The rows below the header, and which of them have too many fields."""
    if dialect.width > 16:
        text = _whole(text)
        if text.count(b"\n") * dialect.width > 8 * len(text) + 1_000_000:
            raise BadFile(f"The table has {dialect.width:,} columns, but most of its lines have far fewer.")
    if not quoted and (cells := _regular(text, dialect)) is not None:
        return cells, np.empty(0, np.int64)
    data = _whole(text)
    if dialect.separator == " ":
        data = _single_spaced(data)
    spare = unnamed(dialect.width)
    schema = dict.fromkeys(map(unnamed, range(dialect.width + 1)), pl.String)
    padded = quoted and f'{dialect.separator} "'.encode() in data[:HEAD_BYTES]
    try:
        cells = _parse(well_quoted(data, dialect.separator) if padded else data, dialect, schema)
    except pl.exceptions.ComputeError:
        cells = _parse(well_quoted(data, dialect.separator), dialect, schema)
    return cells.drop(spare), np.flatnonzero(trimmed(cells[spare]).is_not_null())


def _whole(text: bytes | Path) -> bytes:
    return text if isinstance(text, bytes) else text.read_bytes()


def _parse(text: bytes | Path, dialect: Dialect, schema: Mapping[str, type[pl.DataType]]) -> pl.DataFrame:
    return pl.read_csv(
        text,
        glob=False,
        has_header=False,
        separator=dialect.separator,
        skip_lines=dialect.start,
        schema=schema,
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    )


def _regular(text: bytes | Path, dialect: Dialect) -> pl.DataFrame | None:
    """Parse whole numbers as such, which halves the time, if that provably loses nothing.

    The proof is a count of bytes. If each row reaches its last field, then whatever parsing dropped (the
    zeros of 007, padding, a field too many) makes the file longer than the plain spelling of its cells.
    """
    with _opened(text) as stream:
        above = sum(len(stream.readline()) for _ in range(dialect.start))
        rows = [line.rstrip(b"\r\n").split(dialect.separator.encode()) for line in islice(stream, 50)]
        size = stream.seek(-1, io.SEEK_END) + 1
        unended = stream.read() != b"\n"
    if not rows or any(len(row) != dialect.width or not row[-1] for row in rows):
        return None
    whole = [all(map(PLAIN_INTEGER.fullmatch, column)) for column in zip(*rows, strict=True)]
    if not any(whole):
        return None
    try:
        cells = _parse(
            text, dialect, {unnamed(at): pl.Int64 if yes else pl.String for at, yes in enumerate(whole)}
        )
    except pl.exceptions.ComputeError:
        return None
    marks = cells.height * dialect.width - unended
    returns = text.count(b"\r\n", above) if isinstance(text, bytes) and b"\r" in text else 0
    if cells[:, -1].has_nulls() or above + marks + returns + sum(each(_length, cells)) != size:
        return None
    # Between spaces, an empty field is really a run of them, and a tab is one more separator.
    uneven = dialect.separator == " " and any(
        column.has_nulls() or (column.dtype == pl.String and column.str.contains("\t").any())
        for column in cells
    )
    return None if uneven else cells


def _length(column: pl.Series) -> int:
    """Of all its values, plainly spelt."""
    if column.dtype == pl.String:
        return int(column.str.len_bytes().sum())
    low, high = (cast(int, bound) for bound in (column.min(), column.max()))
    sizes = column.abs() if low < 0 else column
    powers = [10**digits for digits in range(1, len(str(max(-low, high))))]
    longer = sum(column.count() if power <= low else (sizes >= power).sum() for power in powers)
    return int(column.count() + longer + ((column < 0).sum() if low < 0 else 0))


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
    if second.dtype != pl.String:
        return False
    pairs = zip(trimmed(first.head(20)), trimmed(second.head(20)), strict=True)
    joined = [f"{start} {rest}" for start, rest in pairs if start and rest and REST_OF_TIME.fullmatch(rest)]
    return 2 * sum(bool(spelling_of(text, "day-first")) for text in joined) > min(len(first), 20)


def _stray_short_rows(cells: pl.DataFrame) -> Ints:
    """Spaces do not show which field a row lacks. If many rows are short, the last column is optional."""
    short = np.flatnonzero(cells[:, -1].is_null() & cells[:, 2].is_not_null())
    return short if len(short) <= MOST_UNREADABLE * cells.height else short[:0]


def _rows_with_line_breaks(cells: pl.DataFrame) -> Ints:
    breaks = pl.any_horizontal(False, pl.col(pl.String).str.contains("\n", literal=True))
    return np.flatnonzero(cells.select(breaks.fill_null(False)).to_series())


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")


def _counts_rows(column: pl.Series) -> bool:
    return column.head(100).cast(pl.String).to_list() == [
        str(row + 1) for row in range(min(100, len(column)))
    ]
