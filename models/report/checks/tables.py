"""A log as the tables `events` and `nodes`, in the real log's names, values and form of time."""

from collections.abc import Iterator

import polars as pl

from tempoloom.models.files.frames import node_frame, to_frame
from tempoloom.models.files.wall_clock import local
from tempoloom.models.layout import Clock, Table
from tempoloom.models.log import ENDS, EdgeLog
from tempoloom.models.report.checks.sandbox import Step
from tempoloom.models.report.checks.statements import create, names_of
from tempoloom.models.report.views.columns import Columns

BATCH = 50_000
"""Rows that are sent at a time."""


def frames_of(log: EdgeLog, columns: Columns) -> dict[Table, pl.DataFrame]:
    """A stand-in is turned back into the real value, so that one query suits both logs."""
    layout, frame = columns.real.layout, to_frame(log)
    own = {layout.name_of(end): frame[log.layout.name_of(end)] for end in ENDS}
    own[layout.name_of("time")] = _times(log, layout.clock, frame[log.layout.name_of("time")])
    own = ({} if log.attributes is None else log.attributes.to_dict()) | own
    frames: dict[Table, pl.DataFrame] = {
        "events": pl.DataFrame({each.name: own[each.name] for each in layout.columns if each.name in own})
    }
    if log.has_node_table:
        frames["nodes"] = node_frame(log)
    for table, screen in columns.screens.items():
        for name in frames[table].select(pl.col(pl.String)).columns if table in frames else ():
            real = {label: text for text, label in screen.labels.get(name, {}).items() if label != text}
            if real and log.attributes is not columns.real.attributes and name not in screen.keys:
                frames[table] = frames[table].with_columns(pl.col(name).replace(real))
    return frames


def loading(frames: dict[Table, pl.DataFrame]) -> Iterator[Step]:
    for table, frame in frames.items():
        frame = frame.with_columns(pl.col(pl.Int128, pl.UInt64, pl.Decimal).cast(pl.Float64))
        yield create(table, frame.columns, [_type(dtype) for dtype in frame.dtypes])
        for part in frame.iter_slices(BATCH):
            yield f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", part.rows()


def doubling(frames: dict[Table, pl.DataFrame], columns: Columns) -> Iterator[Step]:
    """Add a twin of every row, with other ids: the same log at scale 2."""
    for table, frame in frames.items():
        entries = columns.screens[table].entries
        is_id = [
            name in entries and entries[name].role in ("key", "row id", "reference") for name in frame.columns
        ]
        twins = (
            f"{name} || '~'" if fresh else name
            for name, fresh in zip(names_of(frame.columns), is_id, strict=True)
        )
        yield f"INSERT INTO {table} SELECT {', '.join(twins)} FROM {table}", None


def _times(log: EdgeLog, real: Clock, typed: pl.Series) -> pl.Series:
    """Dates are local and in ISO's order, as SQLite's functions take them. Numbers stay numbers."""
    clock = log.layout.clock
    if not (clock.ticks_per_second and real.ticks_per_second):
        return typed if typed.dtype.is_numeric() else typed.cast(pl.String)
    if not real.pattern:
        alike = not clock.pattern and (clock.ticks_per_second, clock.decimals) == (
            real.ticks_per_second,
            real.decimals,
        )
        return (
            typed
            if alike
            else pl.Series(log.time / clock.ticks_per_second * real.ticks_per_second / 10**real.decimals)
        )
    seconds, rest = divmod(local(log.time, clock), clock.ticks_per_second)
    moments = pl.Series(seconds * 1000 + rest * 1000 // clock.ticks_per_second).cast(pl.Datetime("ms"))
    return moments.dt.to_string("%F" if typed.dtype == pl.Date else "%F %T%.f")


def _type(dtype: pl.DataType) -> str:
    return "REAL" if dtype.is_float() else "TEXT" if dtype == pl.String else "INTEGER"
