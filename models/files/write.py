"""Writing a log in the form of the file that it came from, so that it reads back the same."""

import re
from collections.abc import Iterator
from typing import IO

import polars as pl

from tempoloom.models.files.formats import delimited, parquet
from tempoloom.models.files.formats.formulas import escape
from tempoloom.models.files.frames import event_frame, node_frame, to_frame, typed_ids
from tempoloom.models.files.infer.times import as_text, faithful_clock
from tempoloom.models.layout import Clock, Column
from tempoloom.models.log import EdgeLog

CHUNK_ROWS = 250_000
EXACT_DIGITS = 15
"""A float holds any decimal number of this many digits."""


def write_csv(log: EdgeLog, stream: IO[bytes]) -> None:
    """The events, as UTF-8 with commas and a header."""
    delimited.write(spelt_events(log, CHUNK_ROWS, escaped=True), stream)


def write_nodes(log: EdgeLog, stream: IO[bytes]) -> None:
    """The node table, as CSV."""
    chunks = node_frame(log).iter_slices(CHUNK_ROWS)
    delimited.write((_spelt(chunk, log.layout.node_columns, escaped=True) for chunk in chunks), stream)


def write_parquet(log: EdgeLog, stream: IO[bytes]) -> None:
    """The events, typed and unescaped."""
    parquet.write([to_frame(log)], stream)


def spelt_events(log: EdgeLog, size: int, *, escaped: bool) -> Iterator[pl.DataFrame]:
    """The events as a CSV shows them, `size` rows at a time."""
    clocks = _clocks(log)
    ids = typed_ids(log)
    for rows in (slice(start, start + size) for start in range(0, max(len(log), 1), size)):
        times = {role: as_text(log.time[rows], clock) for role, clock in clocks.items()}
        yield _spelt(event_frame(log, rows, ids, times), log.layout.columns, escaped=escaped)


def _clocks(log: EdgeLog) -> dict[str, Clock]:
    """The clock of each time column, by role."""
    clock = faithful_clock(log.time, log.layout.clock)
    if not any(column.role == "time_of_day" for column in log.layout.columns):
        return {"time": clock}
    day, *hours = re.split(r"[ T](?=%-?[HI])", clock.pattern or "", maxsplit=1)
    patterns = {"time": day, "time_of_day": hours[0] if hours else "%H:%M"}
    return {role: clock.model_copy(update={"pattern": pattern}) for role, pattern in patterns.items()}


def _spelt(frame: pl.DataFrame, columns: tuple[Column, ...], *, escaped: bool) -> pl.DataFrame:
    described = {column.name: column for column in columns}
    spelt = []
    for values in frame:
        column = described.get(values.name, Column(name=values.name))
        if values.dtype == pl.Boolean:
            values = pl.Series(values.name, column.spelling).gather(values.cast(pl.UInt32))
        elif values.dtype.is_float():
            values = _spelt_decimals(values, column.decimals)
        elif escaped and values.dtype == pl.String and column.role != "time":
            values = escape(values)
        spelt.append(values)
    return pl.DataFrame(spelt)


def _spelt_decimals(values: pl.Series, decimals: int | None) -> pl.Series:
    """With the column's own number of decimals, wherever that changes no value."""
    shortest = values.cast(pl.String)
    if decimals is None or decimals > EXACT_DIGITS:
        return shortest
    fixed = shortest.cast(pl.Decimal(38, decimals), strict=False).cast(pl.String)
    return fixed.zip_with((fixed.cast(pl.Float64) == values).fill_null(False), shortest)
