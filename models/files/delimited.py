"""Text with one row a line and a separator between fields."""

import io
import re

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.dialect import Dialect, sniff
from tempoloom.models.files.formulas import unescape
from tempoloom.models.files.table import Table, distinct_names, trimmed, unnamed
from tempoloom.models.options import ReadOptions

HEAD_BYTES = 1 << 18


def read_delimited(data: bytes, options: ReadOptions, fields: int) -> Table:
    """Split UTF-8 text into a table."""
    lines = _head(data, options.skip_lines or 0)
    dialect = sniff([line.decode() for line in lines], options, fields)
    limits.check("max_columns", dialect.width)
    if dialect.width == 0:
        raise BadFile("The file has no rows.")
    quoted = b'"' in data
    cells = _cells(data, dialect, quoted)
    overflow = cells.drop_in_place(cells.columns[-1])
    if b"'" in data:
        cells = pl.DataFrame([unescape(column) for column in cells])

    names = unescape(pl.Series(dialect.names or [], dtype=pl.String)).to_list()
    if len(names) == dialect.width - 1 and _counts_rows(cells.to_series()):
        names.insert(0, "")  # R gives its row names no header
    names += [""] * (dialect.width - len(names))
    cells.columns = distinct_names(names)
    # A separator at the end of each line makes no column.
    while cells.width > 1 and not names[cells.width - 1] and cells[:, -1].null_count() == cells.height:
        cells = cells[:, :-1]

    table = Table(cells, "text", dialect.names is not None, dialect.start + 1, quoted)
    table.separator = dialect.separator
    if overflow.null_count() < len(overflow):
        table.broken["too many fields"] = np.flatnonzero(trimmed(overflow).is_not_null())
    if dialect.ignored:
        table.notes.append(f"Lines above the table, taken for titles or comments: {dialect.ignored:,}.")
    return table


def _head(data: bytes, skipped: int) -> list[bytes]:
    """Enough whole lines to see past any comments."""
    stream = io.BytesIO(data)
    lines: list[bytes] = []
    while len(lines) < skipped + 5 and (more := stream.readlines(HEAD_BYTES)):
        lines += more
    return lines


def _cells(data: bytes, dialect: Dialect, quoted: bool) -> pl.DataFrame:
    """The rows below the header, with one more column to catch the fields of a row that is too long."""
    if dialect.width > 16 and data.count(b"\n") * dialect.width > 8 * len(data) + 1_000_000:
        raise BadFile(f"The table has {dialect.width:,} columns, but most of its lines have far fewer.")
    if dialect.separator == " ":
        data = _single_spaced(data)

    def parse(text: bytes) -> pl.DataFrame:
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

    padded = quoted and f'{dialect.separator} "'.encode() in data[:HEAD_BYTES]
    try:
        return parse(_well_quoted(data, dialect.separator) if padded else data)
    except pl.exceptions.ComputeError:
        return parse(_well_quoted(data, dialect.separator))


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")


def _well_quoted(data: bytes, separator: str) -> bytes:
    """Take the padding off quoted fields, and make every other quote (as in 5" disk) part of its text."""
    mark = re.escape(separator)
    pad = "" if separator == " " else " *+"
    field = (
        rf'(?<![^{mark}\n])(?:{pad}("(?:[^"]++|"")*+"){pad}(?![^{mark}\r\n])|[^{mark}\n"]*+"[^{mark}\r\n]*+)'
    )
    return re.sub(field.encode(), lambda found: found[1] or b'"%s"' % found[0].replace(b'"', b'""'), data)


def _counts_rows(column: pl.Series) -> bool:
    return column.head(100).to_list() == [str(row + 1) for row in range(min(100, len(column)))]
