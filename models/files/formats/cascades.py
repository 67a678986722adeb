"""Cascades as MS-HGAT's authors write them: one a line, as `user time,user time,...`.

A line may open with `root user time`, where the root has no time of its own and takes that one.
"""

import re

import numpy as np
import polars as pl

from tempoloom.models.files import limits
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import HEAD, Table

ENTRY = rb"[^\s,]+ [0-9.]+"
LINE = re.compile(rb"(?:[^\s,]+ )?%s(?:, ?%s)*,?" % (ENTRY, ENTRY))


def recognise(data: bytes, recipe: Recipe) -> bool:
    if recipe.cascades is not None:
        return recipe.cascades
    lines = [line.strip() for line in data[:HEAD].splitlines()[:50] if line.strip()]
    fitting = [line for line in lines if LINE.fullmatch(line)]
    return 2 * len(fitting) >= len(lines) and any(b"," in line.rstrip(b",") for line in fitting)


def read(data: bytes, recipe: Recipe) -> Table:
    """A row for each user of each cascade. Cascades are numbered by their start, not by their line."""
    limits.check("max_rows", data.count(b",") - data.count(b"\n"))
    text, part = pl.col("text"), pl.col("parts").list
    entries = (
        pl.DataFrame({"text": data.decode().split("\n")})
        .with_row_index("line", 1)
        .with_columns(text.str.strip_chars().str.strip_chars_end(","))
        .filter(text != "")
        .with_columns(start=text.str.extract(r"^[^,]*\s([0-9.]+)").cast(pl.Float64, strict=False))
        .sort("start", "text")
        .with_row_index("cascade")
        .sort("line")
        .with_columns(text.str.replace(r"^([^\s,]+)\s+([^\s,]+)\s+([^\s,]+)", "$1 $3,$2 $3").str.split(","))
        .explode("text")
        .with_columns(parts=text.str.extract_all(r"\S+"))
    )
    cells = entries.select(
        user=part.get(0, null_on_oob=True),
        cascade=pl.col("cascade").cast(pl.String),
        time=part.get(1, null_on_oob=True),
    )
    table = Table(cells, "cascades", row_lines=entries["line"].cast(pl.Int64).to_numpy())
    table.leaders = np.flatnonzero(entries["line"].is_first_distinct())
    table.broken["too many fields"] = np.flatnonzero(entries["parts"].list.len() > 2)
    return table
