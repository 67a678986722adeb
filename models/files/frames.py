"""A log as polars frames, with the columns of the file that it came from."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models.files.formats.formulas import escape
from tempoloom.models.files.spelling import as_text, as_values, faithful_clock
from tempoloom.models.files.table import each
from tempoloom.models.layout import Clock, Column
from tempoloom.models.log import ENDS, BlankEnd, EdgeLog, End

CHUNK_ROWS = 250_000
"""Rows turned into text at a time. More take more memory, and fewer cost more calls."""
EXACT_DIGITS = 15
"""A float holds any decimal number of this many digits."""


class Style(NamedTuple):
    """How all the pieces of one log are written. No single piece can tell."""

    clock: Clock
    text_ids: bool

    @classmethod
    def of(cls, log: EdgeLog) -> Self:
        clock = faithful_clock(log.time, log.layout.clock) if len(log) else log.layout.clock
        return cls(clock, typed_ids(log).dtype == pl.String)


class Chunk(NamedTuple):
    """Some events of a log, which a format takes as one of three kinds of frame."""

    log: EdgeLog
    rows: slice
    ids: pl.Series
    clock: Clock

    def typed(self) -> pl.DataFrame:
        """With dates as datetimes, in one column."""
        frame = self._with({"time": as_values(self.log.time[self.rows], self.log.layout.clock)})
        return frame.cast({pl.Int128: pl.Decimal(38, 0)})  # neither Arrow nor Parquet has 128-bit integers

    def with_text_dates(self) -> pl.DataFrame:
        """With dates as the log spells them, and numbers as numbers."""
        ticks = self.log.time[self.rows]
        return self._with(self._times() if self.clock.pattern else {"time": as_values(ticks, self.clock)})

    def spelt(self, *, escaped: bool) -> pl.DataFrame:
        """With every value as the log spells it. If `escaped`, no text is a spreadsheet's formula."""
        return spelt(self._with(self._times()), self.log.layout.columns, escaped=escaped)

    def _times(self) -> dict[str, pl.Series]:
        patterns = {"time": self.clock.pattern}
        if any(column.role == "time_of_day" for column in self.log.layout.columns):
            day, *hours = re.split(r"[ T](?=%-?[HI])", self.clock.pattern or "", maxsplit=1)
            patterns = {"time": day, "time_of_day": hours[0] if hours else "%H:%M"}
        return {
            role: as_text(self.log.time[self.rows], self.clock.model_copy(update={"pattern": pattern}))
            for role, pattern in patterns.items()
        }

    def _with(self, times: dict[str, pl.Series]) -> pl.DataFrame:
        log, rows = self.log, self.rows
        by_role = {"source": self.ids[log.source[rows]], "target": self.ids[log.target[rows]], **times}
        if log.blank_end is not None:
            for end in ENDS:
                by_role[end] = by_role[end].set(pl.Series(log.blank_end[rows] == BlankEnd[end.upper()]), None)
        found = []
        for column in log.layout.columns:
            if column.role in by_role:
                found.append(by_role[column.role].alias(column.name))
            elif log.attributes is not None and column.role == "attribute" and column.name in log.attributes:
                found.append(log.attributes[column.name][rows])
        return pl.DataFrame(found)


def chunks(pieces: Iterable[EdgeLog], style: Style) -> Iterator[Chunk]:
    """The events of a log's pieces. A log with no events has one empty chunk, for its columns."""
    last: Chunk | None = None
    for piece in pieces:
        if last and len(piece) == 0:
            continue
        known = last.ids if last and piece.ids is last.log.ids else None
        ids = known if known is not None else piece.ids if style.text_ids else typed_ids(piece)
        for start in range(0, max(len(piece), 1), CHUNK_ROWS):
            yield (last := Chunk(piece, slice(start, start + CHUNK_ROWS), ids, style.clock))


def to_frame(log: EdgeLog) -> pl.DataFrame:
    """A row for each event. Dates are datetimes, and ids are integers if all of them read back as such."""
    return Chunk(log, slice(None), typed_ids(log), log.layout.clock).typed()


def node_frame(log: EdgeLog) -> pl.DataFrame:
    """A row for each node: its id, and its labels and features if the log has any."""
    columns = log.layout.node_columns or (Column(name="id", role="source"),)
    nodes = pl.DataFrame() if log.nodes is None else log.nodes
    ids = typed_ids(log)
    key = next(column.name for column in columns if column.role == "source")
    frame = nodes.with_columns(ids.alias(key)) if nodes.width else ids.to_frame(key)
    frame = frame.select(column.name for column in columns if column.name in frame)
    side = described_side(log, key) if nodes.width else None
    is_new = np.arange(log.node_count) >= (log.provenance.known if log.provenance else 0)
    return frame.filter(is_new & log.nodes_at(side) if side else is_new)


def described_side(log: EdgeLog, key: str) -> End | None:
    """Where sources and targets share ids, a node table describes one side, which its id column names."""
    if not log.layout.bipartite or log.ids.n_unique() == log.node_count:
        return None
    return "target" if key.casefold() == log.layout.name_of("target").casefold() else "source"


def typed_ids(log: EdgeLog) -> pl.Series:
    numbers = log.ids.cast(pl.Int64, strict=False)
    return numbers if log.ids.dtype.is_integer() or numbers.cast(pl.String).equals(log.ids) else log.ids


def spelt(frame: pl.DataFrame, columns: tuple[Column, ...], *, escaped: bool) -> pl.DataFrame:
    """The frame with booleans and decimals as text, in the spelling of these columns."""
    described = {column.name: column for column in columns}

    def spell(values: pl.Series) -> pl.Series:
        column = described.get(values.name, Column(name=values.name))
        if values.dtype == pl.Boolean:
            return pl.Series(values.name, column.spelling).gather(values.cast(pl.UInt32))
        if values.dtype.is_float():
            return _spelt_decimals(values, column.decimals)
        return escape(values) if escaped and values.dtype == pl.String and column.role != "time" else values

    return pl.DataFrame(each(spell, frame))


def _spelt_decimals(values: pl.Series, decimals: int | None) -> pl.Series:
    """With the column's own number of decimals, wherever that changes no value."""
    if decimals is None or decimals > EXACT_DIGITS:
        return values.cast(pl.String)
    units = (values * 10**decimals).round()
    if ((units.abs() < 10**EXACT_DIGITS) & (units / 10**decimals == values)).all():  # much the quicker way
        return values.cast(pl.Decimal(38, decimals))
    shortest = values.cast(pl.String)
    fixed = shortest.cast(pl.Decimal(38, decimals), strict=False).cast(pl.String)
    return fixed.zip_with((fixed.cast(pl.Float64) == values).fill_null(False), shortest)
