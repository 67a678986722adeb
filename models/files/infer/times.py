"""From a column of text to whole ticks and their clock."""

import math
import re
from contextlib import suppress
from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption, Choice
from tempoloom.models.files.infer import hours, numbers
from tempoloom.models.files.infer.dates import (
    DECIMALS,
    Parsed,
    are_times_of_day,
    order_of,
    parse_dates,
    spelling_of,
)
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.spelling import as_text as as_text
from tempoloom.models.files.table import Table, applied, examples, spread
from tempoloom.models.layout import Clock
from tempoloom.models.log import Dates

Look = Literal["date", "epoch", "number", "time of day", "other"]

EPOCHS = {"epoch-s": 1, "epoch-ms": 10**3, "epoch-us": 10**6, "epoch-ns": 10**9}
EPOCH_SECONDS = (315_532_800, 4_102_444_800)
"""1980 to 2100. Numbers that fall here, in one of the four units, are taken to count from 1970."""
DAY_NUMBERS = (29_221, 73_051)
"""The same years, as a spreadsheet counts them."""
YEAR = 31_557_600
INTERVAL = (
    r"""^(?:<?[\[(]\s*"?([^,"\])]+)"?\s*(?:,[^\])]*[\])]|\])>?|(\d{4}-\d\d-\d\d[^/]*)/(?:\d{4}-|P).*)$"""
)
"""[2000, 2004), <[2000, 2004]> and 2024-01-01/2024-02-01. One of its two groups is the start."""
ZONE_COMMENT = r"([-+]\d\d:?\d\d|Z|UTC|GMT)\s*(?:\([^()]*\)|\[[^\[\]]*\]|[A-Z]{1,4}T)$"
ZONES = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
}
"""The names that RFC 5322 gives for mail, and those of Central Europe."""
MOST_TICKS = 2**62
"""Below this, the difference of any two times fits 64 bits."""


def look_of(column: pl.Series) -> Look:
    """What most of a column's values are."""
    values = numbers.without_float_point(bare(examples(column, 200)))
    if values.is_empty():
        return "other"
    numeric = numbers.share_of_numbers(values) >= 0.5
    spelt = [value for value in values if spelling_of(value, "day-first")]
    if numeric and len(spelt) > 0.8 * len(values):  # 20240131 is a date, and 20241399 is not
        valid = parse_dates(pl.Series(spelt), "day-first").ticks.count()
        if valid > 0.8 * len(values):
            return "date"
    if numeric:
        return "epoch" if _epoch_unit(numbers.plain(values, False)[1]) else "number"
    if 2 * len(spelt) >= len(values):
        return "date"
    return "time of day" if are_times_of_day(values) else "other"


def bare(text: pl.Series) -> pl.Series:
    """Times without what is written around them: an interval's start, and a zone as an offset alone."""
    if (
        text.dtype != pl.String
        or not applied(pl.first().str.contains(r"[\])>]|[A-Z]T\b|/(P|\d{4}-)"), text).any()
    ):
        return text
    time = pl.first().str.strip_chars().str.replace(ZONE_COMMENT, "${1}").str.replace(INTERVAL, "${1}${2}")
    return applied(
        time.str.replace_many({f" {zone}": f" {ahead:+03}00" for zone, ahead in ZONES.items()}), text
    )


def parse_times(text: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, Clock]:
    """Ticks, with nulls for the values that are no time."""
    given = recipe.time_format
    if given not in (None, "number", "day-first", "month-first", *EPOCHS) and "%" not in str(given):
        raise BadOption(
            f"time_format must be number, {', '.join(EPOCHS)}, day-first, month-first or a strftime pattern "
            f"such as %d/%m/%Y, not {given!r}.",
            field="time_format",
        )
    if (
        given == "number"
        or given in EPOCHS
        or (given is None and look_of(text) not in ("date", "time of day"))
    ):
        ticks, clock = _parse_numbers(text, table, recipe)
        units = {unit * 10**clock.decimals: name for name, unit in EPOCHS.items()}
        guess: str | None = units.get(clock.ticks_per_second or 0, "number")
    else:
        dates = parse_dates(numbers.without_float_point(text, recipe.by_row), given)
        (ticks, clock), guess = _as_ticks(dates), dates.order
    if given is None:
        table.guess(time_format=guess)
    return hours.settle(ticks.alias(text.name), clock, table, recipe), clock


def _as_ticks(dates: Parsed) -> tuple[pl.Series, Clock]:
    ticks, decimals = _coarsest(dates.ticks, DECIMALS[dates.unit])
    return ticks, Clock(decimals=decimals, ticks_per_second=10**decimals, **dates.spelling._asdict())


def find_dates(attributes: pl.DataFrame | None, clock: Clock) -> dict[str, Dates]:
    """The attribute columns that hold dates. Where day and month could be swapped, `clock` decides."""
    found = {}
    for text in [] if attributes is None or not clock.ticks_per_second else attributes:
        if text.dtype == pl.String and look_of(text) == "date":
            for order in dict.fromkeys([None, order_of(clock)]):
                with suppress(BadFile):
                    ticks, own = _as_ticks(parse_dates(bare(text), order))
                    first = text.is_first_distinct()
                    found[text.name] = Dates(text.filter(first), ticks.filter(first), own)
                    break
    return found


def _parse_numbers(text: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, Clock]:
    ticks = values = applied(pl.first().cast(pl.Int64, strict=False), text)
    digits = 0
    if ticks.null_count() > text.null_count():
        spelt, values = numbers.plain(text, numbers.uses_decimal_comma(text, table, recipe))
        largest = np.nanmax(values.abs().filter(values.abs() < MOST_TICKS).to_numpy(), initial=1)
        digits = numbers.most_decimals(spelt)
        room = int(math.log10(MOST_TICKS / largest))
        if digits > (room := _fixed_room(values, recipe) if recipe.by_row else room):
            table.notes.append(f"Times are rounded to {room} decimals, the most that 64 bits hold for them.")
            digits = room
        ticks = spelt.cast(pl.Decimal(38, digits), strict=False).to_physical().cast(pl.Int64, strict=False)
    most = MOST_TICKS // 10 ** (_fixed_room(values, recipe) - digits) if recipe.by_row else MOST_TICKS
    if not (fits := ticks.is_between(-most, most)).all():
        ticks = ticks.set(~fits.fill_null(False), None)
    ticks, decimals = _coarsest(ticks, digits)
    if recipe.time_format is None and _could_be_day_numbers(text.name, values, decimals):
        table.warn(
            f"Column {text.name!r} is read as plain numbers. If they are a spreadsheet's day numbers, "
            "format them as dates and save the file again."
        )
    if recipe.time_format is None and decimals == 0 and _could_be_months(ticks):
        table.warn(
            f"Column {text.name!r} is read as plain numbers, so 202312 and 202401 would be 89 apart. "
            "If they are years and months, set time_format to %Y%m."
        )
    unit = EPOCHS.get(recipe.time_format) if recipe.time_format else _epoch_unit(values)
    if recipe.time_format is None:
        _check_epochs(values.alias(text.name), unit, table)
    return ticks, Clock(decimals=decimals, digits=digits, ticks_per_second=unit and unit * 10**decimals)


def _fixed_room(values: pl.Series, recipe: Recipe) -> int:
    """The decimals of a microsecond, or six for plain numbers. No one time decides them."""
    unit = EPOCHS.get(recipe.time_format) if recipe.time_format else _epoch_unit(values)
    return max(6 - round(math.log10(unit or 1)), 0)


def _could_be_day_numbers(name: str, values: pl.Series, decimals: int) -> bool:
    """A spreadsheet gives the time of day as a fraction."""
    likely = decimals > 0 or re.search("date|time", name.casefold()) is not None
    return likely and all(part.is_between(*DAY_NUMBERS).all() for part in (values.head(100), values))


def _could_be_months(ticks: pl.Series) -> bool:
    """Only a note can follow from this: steps, weeks, quarters and YYMMDD may all look like YYYYMM."""
    some = spread(ticks.to_frame(), 1000).to_series().drop_nulls()
    return (some.is_between(190_001, 210_012) & (some % 100).is_between(1, 12)).sum() > 0.9 * len(some)


def _in_epoch(values: pl.Series, unit: int) -> pl.Series:
    return values.is_between(EPOCH_SECONDS[0] * unit, EPOCH_SECONDS[1] * unit)


def _epoch_unit(values: pl.Series) -> int | None:
    some = spread(values.drop_nulls().to_frame(), 1000).to_series()
    return next((unit for unit in EPOCHS.values() if _in_epoch(some, unit).sum() > 0.9 * len(some)), None)


def _check_epochs(values: pl.Series, unit: int | None, table: Table) -> None:
    """Exports that were joined may count in two units, and a 0 often stands for a missing time."""
    if values.count() == 0 or (unit and _in_epoch(values, unit).all()):
        return
    found = {each: rows for each in EPOCHS.values() if len(rows := values.filter(_in_epoch(values, each)))}
    seconds = [rows[0] / each for each, rows in found.items()]
    if seconds[1:] and np.ptp(seconds) < 20 * YEAR and sum(map(len, found.values())) > 0.99 * values.count():
        first, second, *_ = (rows[0] for rows in found.values())
        raise BadFile(
            f"Column {values.name!r} mixes units of time since 1970, as in {first} and {second}. "
            "Convert them to one, or set time_format to number.",
            field="time_format",
            choices=[Choice(label="They are plain numbers", options={"time_format": "number"})],
        )
    if unit:
        strays = values.filter(~_in_epoch(values, unit))
        table.notes.append(
            f"Times outside 1980 to 2100, such as {strays.min()!s}, are kept as they are: {len(strays):,}."
        )


def _coarsest(ticks: pl.Series, decimals: int) -> tuple[pl.Series, int]:
    """Drop the trailing zeros that all times share, so that 36.0 and 36 are the same time."""
    for spare in range(decimals, 0, -1):
        if all((part % 10**spare == 0).all() for part in (ticks.head(1000), ticks)):
            return ticks // 10**spare, decimals - spare
    return ticks, decimals
