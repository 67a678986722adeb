"""A log as polars frames, with the columns of the file that it came from."""

import numpy as np
import polars as pl

from tempoloom.models.files.infer.times import as_values
from tempoloom.models.layout import Column
from tempoloom.models.log import EdgeLog


def to_frame(log: EdgeLog) -> pl.DataFrame:
    """A row for each event. Dates are datetimes, and ids are integers if all of them read back as such."""
    frame = event_frame(log, slice(None), typed_ids(log), {"time": as_values(log.time, log.layout.clock)})
    return frame.cast({pl.Int128: pl.Decimal(38, 0)})  # neither Arrow nor Parquet has 128-bit integers


def event_frame(log: EdgeLog, rows: slice, ids: pl.Series, times: dict[str, pl.Series]) -> pl.DataFrame:
    """Some events, given each node's id and these events' time columns by role."""
    by_role = {"source": ids.gather(log.source[rows]), "target": ids.gather(log.target[rows]), **times}
    found = []
    for column in log.layout.columns:
        if column.role in by_role:
            found.append(by_role[column.role].alias(column.name))
        elif log.attributes is not None and column.role == "attribute" and column.name in log.attributes:
            found.append(log.attributes[column.name][rows])
    return pl.DataFrame(found)


def node_frame(log: EdgeLog) -> pl.DataFrame:
    """A row for each node: its id, and its labels and features if the log has any."""
    columns = log.layout.node_columns or (Column(name="id", role="source"),)
    nodes = pl.DataFrame() if log.nodes is None else log.nodes
    ids = typed_ids(log)
    key = next(column.name for column in columns if column.role == "source")
    frame = nodes.with_columns(ids.alias(key)) if nodes.width else ids.to_frame(key)
    frame = frame.select(column.name for column in columns if column.name in frame)
    side = described_side(log, key) if nodes.width else None
    return frame[np.unique(getattr(log, side))] if side else frame


def described_side(log: EdgeLog, key: str) -> str | None:
    """Where sources and targets share ids, a node table describes one side, which its id column names."""
    if not log.layout.bipartite or log.ids.n_unique() == log.node_count:
        return None
    return "target" if key.casefold() == log.layout.name_of("target").casefold() else "source"


def typed_ids(log: EdgeLog) -> pl.Series:
    numbers = log.ids.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).equals(log.ids) else log.ids
