"""The limits on one file, each refused with the name of the setting that raises it."""

import io
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

import numpy as np
import polars as pl
import polars.selectors as cs

from tempoloom.models.errors import BadFile, TooLarge
from tempoloom.models.settings import Settings

Limit = Literal["max_bytes", "max_rows", "max_columns", "max_field_length"]

UNITS: dict[Limit, str] = {
    "max_bytes": "bytes once unpacked",
    "max_rows": "rows",
    "max_columns": "columns",
    "max_field_length": "bytes in one field",
}
BLOCK = 1 << 18
TRUSTED_BYTES = 192 << 20
"""No more than this is held in memory until the whole file is known to be within the limits."""
SPARE_LINES = 1_000
"""For titles and comments. Rows are counted exactly once they are parsed."""
BYTES_PER_CELL = 8
"""What a packed cell counts for against the limit on bytes."""
FIELDS_PER_LINE = 16
"""A line may be as long as this many of the longest fields."""
FIRST_SLICE, LONGEST_SLICE = 16, 1 << 16
"""Rows of Parquet unpacked at a time while it is measured."""
SLICE_BYTES = 32 << 20
LONGEST_NAME = 1_000
"""Of a column. Names are stored and shown many times over."""

_reading: ContextVar[tuple[Settings, float] | None] = ContextVar("reading", default=None)


@contextmanager
def timed() -> Iterator[None]:
    """Start the clock on the reading of one file."""
    given = Settings()
    token = _reading.set((given, time.monotonic() + given.max_read_seconds))
    try:
        yield
    finally:
        _reading.reset(token)


def settings() -> Settings:
    """The limits. They are taken from the environment once for each file, as that is slow."""
    return reading[0] if (reading := _reading.get()) else Settings()


def check_time() -> None:
    if (reading := _reading.get()) and time.monotonic() > reading[1]:
        raise TooLarge(
            f"Reading the file took more than {settings().max_read_seconds:g} seconds. "
            "Use a smaller file, or raise TEMPOLOOM_MAX_READ_SECONDS."
        )


def check_names(names: Iterable[str]) -> None:
    for number, name in enumerate(names, 1):
        if len(name) > LONGEST_NAME:
            raise BadFile(f"The name of column {number} has over {LONGEST_NAME:,} characters. Shorten it.")


def check(limit: Limit, amount: int) -> None:
    allowed = getattr(settings(), limit)
    if amount > allowed:
        raise TooLarge(
            f"The file has more than {allowed:,} {UNITS[limit]}. "
            f"Use a smaller file, or raise TEMPOLOOM_{limit.upper()}."
        )


def check_shape(rows: int, columns: int) -> None:
    check("max_rows", rows - SPARE_LINES)
    check("max_columns", columns)
    check("max_bytes", rows * columns * BYTES_PER_CELL)


def check_text(cells: pl.DataFrame) -> None:
    """Parquet and xlsx store a repeated value once, so their text may be far longer than the file."""

    lengths = [column.str.len_bytes().fill_null(0).to_numpy() for column in cells.select(cs.string())]
    check("max_field_length", max((int(column.max(initial=0)) for column in lengths), default=0))
    check("max_bytes", sum(int(column.sum()) for column in lengths))


def check_scan(scan: pl.LazyFrame) -> None:
    """Measure Parquet in slices, each sized by the last. The streaming engine unpacks whole row groups."""
    rows = scan.select(pl.len()).collect().item()
    check_shape(rows, len(scan.collect_schema()))
    varying = scan.select(~(cs.numeric() | cs.temporal() | cs.boolean()))
    start, count, size = 0, FIRST_SLICE, 0
    while start < rows and varying.collect_schema():
        added = sum(map(_unpacked_size, varying.slice(start, count).collect()))
        check_time()
        start, size = start + count, size + added
        check("max_bytes", size)
        count = min(4 * count, LONGEST_SLICE, 1 + count * SLICE_BYTES // (added + 1))


def _unpacked_size(column: pl.Series) -> int:
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    return int(column.estimated_size())


def read_within_limits(stream: io.RawIOBase, *, text: bool) -> bytes:
    """All of a stream, which may be unpacking a file that is far larger than it looks."""
    kept = io.BytesIO()
    size = lines = unbroken = 0
    while block := stream.read(BLOCK):
        if size == 0:
            json = re.match(rb'\W*(\[\s*\{|\{\s*")', block)  # may well be one line
        size += len(block)
        if text:
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            check("max_rows", lines - SPARE_LINES)
            unbroken = 0 if json or b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken > (longest := FIELDS_PER_LINE * settings().max_field_length):
                raise TooLarge(
                    f"The file has a line of more than {longest:,} bytes. "
                    "Check its line ends, or raise TEMPOLOOM_MAX_FIELD_LENGTH."
                )
        if kept.tell() < TRUSTED_BYTES:
            kept.write(block)
    if kept.tell() == size:
        return kept.getvalue()
    stream.seek(0)
    kept.seek(0)
    shutil.copyfileobj(stream, kept, BLOCK)
    return kept.getvalue()
