"""Hours that do not say all: those of a 12-hour clock with no AM or PM, and those with no date."""

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table
from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock

AFTERNOON = (1, 6)
"""The hours that are PM by a daytime clock."""
FEWEST_TIMES = 10
"""Fewer may keep to one half of the day by chance."""
AS_WRITTEN = Choice(label="Take the hours as they are written", options={"hours": "24-hour"})
DAYTIME = Choice(label="1 to 6 are in the afternoon", options={"hours": "daytime"})


def settle(ticks: pl.Series, clock: Clock, table: Table, recipe: Recipe) -> pl.Series:
    """The ticks, with any afternoon in its place. The order of the rows is what raises a doubt."""
    pattern = (clock.pattern or "").replace("%-", "%")
    if "%H" not in pattern or recipe.hours == "24-hour":
        return ticks
    hour: int = 3600 * 10**clock.decimals
    hours = pl.Series(local(ticks.fill_null(0).to_numpy(), clock) // hour % 24).set(ticks.is_null(), None)
    if recipe.hours == "daytime":
        return ticks.zip_with(~hours.is_between(*AFTERNOON).fill_null(False), ticks + 12 * hour)
    steps = np.diff(ticks.drop_nulls().to_numpy())
    in_order = (steps >= 0).all() or (steps <= 0).all()
    if not clock.zone and "T%H" not in pattern and _could_be_twelve_hours(hours):
        doubt = f"In column {ticks.name!r} the hours run from 1 to 12, with no AM or PM"
        if not in_order:
            raise BadFile(
                f"{doubt}, so the afternoon may be taken for the night. Export the times again, or set hours "
                "to daytime (1 to 6 are PM) or 24-hour.",
                field="hours",
                choices=[DAYTIME, AS_WRITTEN],
            )
        table.warn(f"{doubt}. They are taken as they are written (see hours).")
    if pattern.startswith("%H") and "%d" not in pattern:
        if _passes_midnight(steps, 12 * hour):
            raise BadFile(
                f"Column {ticks.name!r} has no dates, and its times seem to run past midnight. "
                "Add a column of dates, or set hours to 24-hour to put them all in one day.",
                field="hours",
                choices=[AS_WRITTEN],
            )
        table.warn(f"Column {ticks.name!r} has no dates, so its times are taken to fall in one day.")
    table.guess(hours="24-hour")
    return ticks


def _could_be_twelve_hours(hours: pl.Series) -> bool:
    if hours.count() < FEWEST_TIMES or not hours.is_between(1, 12).all():
        return False
    return (hours <= AFTERNOON[1]).any() and (hours >= 10).any()


def _passes_midnight(steps: Ints, half_day: int) -> bool:
    """Whether times rise from row to row but for a few long falls, or the other way round."""
    against = min(steps[steps < 0], steps[steps > 0], key=len)
    return 0 < len(against) <= len(steps) / 5 and bool((np.abs(against) > half_day).all())
