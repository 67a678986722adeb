"""Which extra columns may pass into a network or a report, and which of their values."""

from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog

Table = Literal["events", "nodes"]
Action = Literal["kept", "replaced", "left out"]

CROWD = 5
"""A value may pass only if it is seen at this many nodes."""
OTHER = "(other)"
"""Stands for every category that may not pass."""


class ColumnNote(Frozen):
    """What becomes of one extra column, and why. It quotes no value."""

    name: str
    table: Table
    action: Action
    reason: str = ""


def screen(log: EdgeLog) -> list[ColumnNote]:
    """A note for each extra column: those of the events, then those of the node table."""
    tables: dict[Table, pl.DataFrame | None] = {"events": log.attributes, "nodes": log.nodes}
    return [
        ColumnNote(name=column.name, table=table, action="left out", reason="identifiers or free text")
        if column.dtype == pl.String and column.n_unique() > 100
        else ColumnNote(name=column.name, table=table, action="kept")
        for table, frame in tables.items()
        if frame is not None
        for column in frame
    ]


def masked(log: EdgeLog, table: Table, name: str) -> pl.Series:
    """A kept column, with `OTHER` for each category that may not pass. Numbers come back as they are."""
    frame = log.attributes if table == "events" else log.nodes
    assert frame is not None
    column = frame[name]
    if column.dtype != pl.String:
        return column
    rows = pl.DataFrame(
        {"value": column, "node": log.source if table == "events" else np.arange(len(column))}
    )
    passes = (pl.col("node").n_unique().over("value") >= CROWD) | pl.col("value").is_null()
    return rows.select(pl.when(passes).then("value").otherwise(pl.lit(OTHER)).alias(name)).to_series()
