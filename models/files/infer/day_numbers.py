"""A spreadsheet's dates that have lost their format: 45123.5 is noon on 16 July 2023."""

import re

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.infer.compact import CALLED_A_DATE, NEARLY_ALL, readings
from tempoloom.models.files.infer.names import words
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, examples, spread, trimmed
from tempoloom.models.privacy.headings import hint_of

FORMAT = "spreadsheet"
"""Their `time_format`."""
POSSIBLE, LIKELY = (29_221, 73_051), (36_526, 51_136)
"""1980 to 2100, and 2000 to 2040. The seconds of a working day fit the first, but seldom the second."""
FIRST_OF_1970, DAY = 25_569, 86_400
FINE = 8
"""So many decimals of a day tell milliseconds apart."""
NEAR = 1000
"""Days from its event, within which a number may be a second time. More would take in more amounts."""
FEWEST = 10
"""Fine fractions that are not all whole seconds by chance."""
_NUMBER = r"^(?P<day>[0-9]{5})(?:[.,](?P<fraction>[0-9]*))?$"


def are_evident(column: pl.Series) -> bool:
    """Whether numbers are days, as their column is called a date or their fractions are whole seconds."""
    day, fraction = _parts(examples(column))
    if not _mostly_within(day, POSSIBLE) or _could_be_compact(column):
        return False
    seconds = ("0." + fraction.filter(fraction.str.len_bytes() >= FINE).unique()).cast(pl.Float64) * DAY
    timed = len(seconds) >= FEWEST and ((seconds - seconds.round()).abs() < 0.001).all()
    return timed or not CALLED_A_DATE.isdisjoint(words(column.name))


def settle(table: Table, time: str, recipe: Recipe) -> Recipe:
    """Spell the times as dates if they are day numbers, and return how to read them.

    Raises BadFile where they could as well be steps or seconds.
    """
    if recipe.time_format is None and recipe.edition > 2:
        if not are_evident(table.cells[time]):
            _refuse_doubt(table.cells[time])
            return recipe
        note = f"The numbers in column {time!r} are read as a spreadsheet's dates (see time_format)."
        table.guess(note, time_format=FORMAT)
    elif recipe.time_format != FORMAT:
        return recipe
    table.cells = table.cells.with_columns(as_dates(table.cells[time]))
    return recipe.model_copy(update={"time_format": "day-first", "hours": "24-hour"})


def with_second_times(cells: pl.DataFrame, days: pl.Series, recipe: Recipe) -> pl.DataFrame:
    """The other columns of a dated log, with dates in place of day numbers. `days` are the events' own."""

    def are_days(column: pl.Series) -> bool:
        hint = hint_of(column.name)
        if hint not in (None, "calendar") or recipe.names(column.name):
            return False
        some = spread(pl.DataFrame({"own": column, "event": days}), 500).drop_nulls()
        day, event = _parts(trimmed(some["own"]))[0], some["event"] + FIRST_OF_1970
        if not _mostly_within(day, POSSIBLE) or _could_be_compact(column):
            return False
        near = ((day - event).abs() < NEAR).sum() > NEARLY_ALL * len(day)
        follows = np.nanstd((day - event).to_numpy()) < np.std(event.to_numpy()) / 2
        return are_evident(column) or (near and (hint == "calendar" or bool(follows)))

    return cells.with_columns(map(as_dates, filter(are_days, cells)))


def as_dates(text: pl.Series) -> pl.Series:
    """Each day number in ISO 8601, and any other text as it is. No value bears on the moment of another."""
    text = trimmed(text)
    day, fraction = _parts(text)
    seconds = ("0." + fraction.fill_null("") + "0").cast(pl.Float64) * DAY
    fine = (fraction.str.len_bytes() >= FINE).fill_null(False)
    milliseconds = (1000 * seconds).round().zip_with(fine, 1000 * seconds.round()).cast(pl.Int64)
    moments = ((day - FIRST_OF_1970) * DAY * 1000 + milliseconds).cast(pl.Datetime("ms"))
    spelt = moments.dt.to_string("%Y-%m-%d %H:%M:%S%.f" if (milliseconds > 0).any() else "%Y-%m-%d")
    return spelt.fill_null(text).alias(text.name)


def _parts(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The day, and the digits of its fraction."""
    day, fraction = text.str.extract_groups(_NUMBER).struct.unnest()
    return day.cast(pl.Int64), fraction


def _mostly_within(day: pl.Series, bounds: tuple[int, int]) -> bool:
    return day.is_between(*bounds).sum() > NEARLY_ALL * len(day)


def _could_be_compact(column: pl.Series) -> bool:
    """As 50105 is, for 5 January 2005."""
    return any(each.evident or each.matters for each in readings(column))


def _refuse_doubt(column: pl.Series) -> None:
    values = examples(column)
    day, fraction = _parts(values)
    signs = fraction.str.contains("[1-9]").any() or re.search("time|stamp", column.name.casefold())
    if signs and _mostly_within(day, LIKELY) and not _could_be_compact(column):
        example = values.filter(day.is_between(*LIKELY).fill_null(False))[:1]
        raise BadFile(
            f"Column {column.name!r} is ambiguous: values such as {example[0]!r} could be a spreadsheet's "
            f"day numbers or plain numbers. Set time_format to {FORMAT} or number.",
            field="time_format",
            choices=[
                Choice(label=f"They are dates: {as_dates(example)[0]}", options={"time_format": FORMAT}),
                Choice(label="They are plain numbers", options={"time_format": "number"}),
            ],
        )
