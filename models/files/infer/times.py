"""From a column of text to whole ticks and their clock."""

import math
import re
from contextlib import suppress
from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption, Choice
from tempoloom.models.files.infer import compact, day_numbers, hours, numbers, zones
from tempoloom.models.files.infer.dates import (
    DECIMALS,
    REGION,
    Parsed,
    are_times_of_day,
    in_zone,
    order_of,
    parse_dates,
    spelling_of,
)
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.spelling import as_text as as_text
from tempoloom.models.files.table import Table, applied, examples, shorten, spread, trimmed
from tempoloom.models.layout import Clock, is_zone
from tempoloom.models.log import Dates

Look = Literal["date", "epoch", "number", "time of day", "other"]

EPOCHS = {"epoch-s": 1, "epoch-ms": 10**3, "epoch-us": 10**6, "epoch-ns": 10**9}
EPOCH_SECONDS = (315_532_800, 4_102_444_800)
"""1980 to 2100. Numbers that fall here, in one of the four units, are taken to count from 1970."""
YEAR = 31_557_600
INTERVAL = (
    r"""^(?:<?[\[(]\s*"?([^,"\])]+)"?\s*(?:,[^\])]*[\])]|\])>?|(\d{4}-\d\d-\d\d[^/]*)/(?:\d{4}-|P).*)$"""
)
"""[2000, 2004), <[2000, 2004]> and 2024-01-01/2024-02-01. One of its two groups is the start."""
DOT_NET = r"^/Date\((-?[0-9]+)([-+][0-9]{4})?\)/$"
WRAPPED = rf"[\])>]|[A-Z]T\b|MSK|WIB|MES?Z|/(P|\d{{4}}-)|\d {REGION}"
"""A sign that `bare` may have something to take off."""
MOST_TICKS = 2**62
"""Below this, the difference of any two times fits 64 bits."""


def look_of(column: pl.Series) -> Look:
    """What most of a column's values are."""
    look = _spelt_look(column)
    if look in ("date", "time of day"):
        return look
    if look == "number" and day_numbers.are_evident(column):
        return "date"
    return "date" if compact.likely(column) else "time of day" if compact.are_hours(column) else look


def _spelt_look(column: pl.Series) -> Look:
    """The same, but that bare digits are dates only if they start with a full year."""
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


def bare(text: pl.Series, time_zone: str = "") -> pl.Series:
    """Times without what is written around them: an interval's start, and a zone as an offset alone."""
    if text.dtype != pl.String or not applied(pl.first().str.contains(WRAPPED), text).any():
        return text
    time = pl.first().str.replace(INTERVAL, "${1}${2}").str.replace(DOT_NET, "${1}")
    return applied(time, zones.as_offsets(trimmed(text), time_zone))


def parse_times(text: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, Clock]:
    """Ticks, with nulls for the values that are no time."""
    given = recipe.time_format
    if given not in (None, "number", "day-first", "month-first", *EPOCHS) and "%" not in str(given):
        raise BadOption(
            f"time_format must be number, {', '.join(EPOCHS)}, {day_numbers.FORMAT}, day-first, month-first "
            f"or a strftime pattern such as %d/%m/%Y, not {given!r}.",
            field="time_format",
        )
    if recipe.time_zone and not is_zone(recipe.time_zone):
        message = f"time_zone must be a name such as Europe/Berlin or UTC, not {shorten(recipe.time_zone)!r}."
        raise BadOption(message, field="time_zone")
    zone = recipe.time_zone or (table.time_zones.get(text.name, "") if recipe.edition > 2 else "")
    spelt, text = text, _unwrapped(text, recipe, zone)
    look = _spelt_look(text) if given is None else None
    if recipe.edition > 2 and "%" not in (given or ""):
        zones.refuse_unknown_names(text)
    if look in ("number", "epoch", "other") and recipe.edition > 2 and (given := compact.pattern_of(text)):
        table.guess(f"The numbers in column {text.name!r} are read as dates, {given} (see time_format).")
    if given == "number" or given in EPOCHS or (given is None and look not in ("date", "time of day")):
        ticks, clock = _parse_numbers(text, table, recipe)
        units = {unit * 10**clock.decimals: name for name, unit in EPOCHS.items()}
        guess: str | None = units.get(clock.ticks_per_second or 0, "number")
        clock = clock.model_copy(update={"time_zone": zone if clock.ticks_per_second else ""})
    else:
        if given and compact.is_compact(given) and recipe.edition > 2:
            text = compact.padded(text, given)
        dates = parse_dates(numbers.without_float_point(text), given)
        (ticks, clock), guess = _as_ticks(dates), given or dates.order
        ticks = hours.settle(ticks.alias(text.name), clock, table, recipe)
        if recipe.edition > 2:
            ticks, clock = _in_their_zone(ticks, clock, dates.offsets, spelt, zone, guess=not zone)
            if (
                not clock.time_zone
                and dates.offsets is not None
                and dates.offsets.min() != dates.offsets.max()
            ):
                table.notes.append(
                    f"The offsets in column {text.name!r} fit no one zone, so hours are "
                    f"those of {clock.zone} all year (see time_zone)."
                )
    if recipe.time_format is None:
        table.guess(time_format=guess)
    if clock.time_zone and not zone:
        note = f"Hours and clock changes are those of {clock.time_zone}, which the times fit (see time_zone)."
        table.guess(note, time_zone=clock.time_zone)
    elif zone and not clock.time_zone:
        table.notes.append(f"Column {text.name!r} has no dates with hours, so time_zone changes nothing.")
    return ticks.alias(text.name), clock


def _unwrapped(text: pl.Series, recipe: Recipe, zone: str) -> pl.Series:
    if recipe.edition < 3 and text.dtype == pl.String:  # these rows could not be read
        name = text.str.extract(rf"{zones.AFTER_HOURS}({zones.NAME})\b")
        new = ~name.str.contains(f"^({zones.FIRST_NAMES})$").fill_null(True)
        text = text.set(new & ("%" not in (recipe.time_format or "")), None)
    whole = recipe.edition == 1 or "%" in (recipe.time_format or "")  # a pattern spells the whole cell
    return text if whole or examples(text).str.contains("^[0-9.]+$").all() else bare(text, zone)


def _as_ticks(dates: Parsed) -> tuple[pl.Series, Clock]:
    ticks, decimals = _coarsest(dates.ticks, DECIMALS[dates.unit])
    return ticks, Clock(decimals=decimals, ticks_per_second=10**decimals, **dates.spelling._asdict())


def _in_their_zone(
    ticks: pl.Series, clock: Clock, offsets: pl.Series | None, spelt: pl.Series, zone: str, *, guess: bool
) -> tuple[pl.Series, Clock]:
    """The dates in this zone or, with `guess`, in one that they fit. Those that name none are local times."""
    pattern, second = clock.pattern or "", 10**clock.decimals
    if not (re.search("%-?[HITRX]", pattern) and re.search("%[YyFDx]", pattern)):
        return ticks, clock
    if clock.time_zone:  # the dates name it in full
        zone = zone or clock.time_zone
        clock = clock.model_copy(update={"zone": zone, "pattern": pattern.replace(clock.zone, zone)})
    elif clock.zone and offsets is not None:
        name = zones.written(spelt, zone)
        fitting = zones.fitting(ticks // second, offsets, zone or name.zone, others=guess)
        follows = bool(fitting) and not (clock.zone.isalpha() and offsets.min() == offsets.max())
        zone = fitting if guess else zone
        clock = zones.respelt(clock.model_copy(update={"time_zone": zone}), name, follows=follows)
    if zone and (offsets is None or offsets.null_count() > ticks.null_count()):
        placed = in_zone(ticks, zone, second)
        ticks = placed if offsets is None else placed.zip_with(offsets.is_null(), ticks)
    return ticks, clock.model_copy(update={"time_zone": zone})


def find_dates(attributes: pl.DataFrame | None, clock: Clock) -> dict[str, Dates]:
    """The attribute columns that hold dates. Where they leave a doubt, `clock` decides."""
    found = {}
    for column in [] if attributes is None or not clock.ticks_per_second else attributes:
        for time_format in _formats_of(column, clock):
            with suppress(BadFile):
                found[column.name] = _dates(column, time_format, clock.time_zone)
                break
    return found


def _formats_of(column: pl.Series, clock: Clock) -> list[str | None]:
    """Those to try on a column, which are none unless it holds dates."""
    if column.dtype == pl.String and _spelt_look(column) == "date":
        return list(dict.fromkeys([None, order_of(clock)]))
    if column.dtype not in (pl.String, pl.Int64):
        return []
    likely = compact.likely(column)
    if clock.pattern in compact.WIDTHS and clock.pattern in [
        each.pattern for each in compact.readings(column)
    ]:
        return [clock.pattern]
    return [*likely[:1]]


def _dates(column: pl.Series, time_format: str | None, zone: str) -> Dates:
    text = compact.padded(column, time_format) if time_format and "%" in time_format else bare(column, zone)
    dates = parse_dates(text, time_format)
    ticks, clock = _in_their_zone(*_as_ticks(dates), dates.offsets, column, zone, guess=not zone)
    first = column.is_first_distinct()
    return Dates(column.filter(first), ticks.filter(first), clock)


def _parse_numbers(text: pl.Series, table: Table, recipe: Recipe) -> tuple[pl.Series, Clock]:
    ticks = values = applied(pl.first().cast(pl.Int64, strict=False), text)
    digits = 0
    if ticks.null_count() > text.null_count():
        spelt, values = numbers.plain(text, numbers.uses_decimal_comma(text, table, recipe))
        largest = np.nanmax(values.abs().filter(values.abs() < MOST_TICKS).to_numpy(), initial=1)
        digits = numbers.most_decimals(spelt)
        room = int(math.log10(MOST_TICKS / largest))
        if digits > room:
            table.notes.append(f"Times are rounded to {room} decimals, the most that 64 bits hold for them.")
            digits = room
        ticks = spelt.cast(pl.Decimal(38, digits), strict=False).to_physical().cast(pl.Int64, strict=False)
    if not (fits := ticks.is_between(-MOST_TICKS, MOST_TICKS)).all():
        ticks = ticks.set(~fits.fill_null(False), None)
    ticks, decimals = _coarsest(ticks, digits)
    if recipe.time_format is None and decimals == 0 and _could_be_months(ticks):
        table.warn(
            f"Column {text.name!r} is read as plain numbers, so 202312 and 202401 would be 89 apart. "
            "If they are years and months, set time_format to %Y%m."
        )
    unit = EPOCHS.get(recipe.time_format) if recipe.time_format else _epoch_unit(values)
    if recipe.time_format is None:
        _check_epochs(values.alias(text.name), unit, table)
    return ticks, Clock(decimals=decimals, digits=digits, ticks_per_second=unit and unit * 10**decimals)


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
