"""The rows that are not events: each is counted under one reason, and too many are a refusal."""

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, listed, shorten
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Frozen

BLANK_END = "blank source or target"
"""A row with one end and a time is no such row, from edition 3 on."""
TOO_FEW = "too few fields"
MOST_UNREADABLE = 0.05
LINES_SHOWN = 5


class Skip(Frozen):
    reason: str
    rows: int
    lines: list[int]
    """The first few."""


def sift(table: Table, recipe: Recipe, time: str, no_end: Bools, no_time: Bools) -> tuple[Bools, list[Skip]]:
    """Which rows are events, and why the others are not. Empty lines and comments are not rows."""
    faulty = no_end | no_time
    for rows in table.broken.values():
        faulty[rows] = True
    rows = np.flatnonzero(faulty if table.repeats is None else faulty & ~table.repeats)
    if len(rows) == 0:
        return ~faulty, []
    tests = _tests(table, rows, time, no_end[rows], no_time[rows])
    first = np.argmax(list(tests.values()), axis=0)
    found = {reason: rows[first == at] for at, reason in enumerate(tests) if (first == at).any()}
    found.pop("empty", None)
    if (comments := found.pop("comment", None)) is not None:
        table.notes.append(f"Comment lines among the rows: {len(comments):,}.")
    _refuse_if_hopeless(table, recipe, time, found, int((~faulty).sum()))
    return ~faulty, [
        Skip(reason=reason, rows=len(rows), lines=table.lines(rows[:LINES_SHOWN]))
        for reason, rows in found.items()
    ]


def _tests(table: Table, rows: Ints, time: str, no_end: Bools, no_time: Bools) -> dict[str, Bools]:
    """Which of these faulty rows each reason fits. The first that fits is the row's reason."""
    cells = table.cells[rows].select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
    filled = cells.select(pl.sum_horizontal(pl.all() != "")).to_series().to_numpy()
    broken = {reason: np.isin(rows, found) for reason, found in table.broken.items()}
    # A row such as "#python,#java,soon" is an event gone wrong. With spaces, any comment has many fields.
    marked = cells.to_series().str.contains("^(#|%|//|```)").to_numpy() & no_time
    return {
        "empty": (filled == 0) & (sum(broken.values()) == 0),
        "comment": marked & ((filled < 3) | (table.separator == " " or table.commented)),
        "repeated header": (cells[time] == time).to_numpy(),
        **broken,
        TOO_FEW: broken.get(TOO_FEW, False)
        | ((filled == 1) & (cells.to_series() != "").to_numpy() & no_time),
        BLANK_END: no_end,
        "blank time": (cells[time] == "").to_numpy(),
        "unreadable time": no_time,
    }


def _refuse_if_hopeless(table: Table, recipe: Recipe, time: str, found: dict[str, Ints], events: int) -> None:
    total = events + sum(map(len, found.values()))
    unreadable = {
        reason: rows for reason, rows in found.items() if reason not in (BLANK_END, "repeated header")
    }
    count = sum(map(len, unreadable.values()))
    if count > MOST_UNREADABLE * total:
        reason, rows = max(unreadable.items(), key=lambda item: len(item[1]))
        [line] = table.lines(rows[:1])
        options = ["separator"] if table.separator else []
        if reason == "unreadable time":
            options = ["time_format", "time"]
            reason += f" {shorten(str(table.cells[time][int(rows[0])]))!r} in column {time!r}"
            reason += f", which is not written as {recipe.time_format}" if recipe.time_format else ""
        elif reason == "blank time":
            options = ["time"]
            reason += f" in column {time!r}"
        raise BadFile(
            f"{count:,} of {total:,} rows cannot be read, which is over {MOST_UNREADABLE:.0%}. "
            f"Line {line:,}: {reason}. Mend those rows{recipe.advice(*options)}. "
            f"The columns are {listed(table.names)}.",
            field=next(iter(options), None),
            line=line,
        )
    if events == 0:
        cause = "every row has a blank source or target" if BLANK_END in found else "it has no rows of data"
        raise BadFile(f"The file has no events: {cause}. The columns are {listed(table.names)}.")
