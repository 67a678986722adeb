"""From a column of text to whole ticks and their clock, and back."""

import math
import re
from contextlib import suppress
from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.infer import numbers
from tempoloom.models.files.infer.dates import DECIMALS, TIME_OF_DAY, Order, parse_dates, spelling_of
from tempoloom.models.files.table import Table, examples, spread
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock
from tempoloom.models.log import Dates
from tempoloom.models.options.reading import ReadOptions

Look = Literal["date", "epoch", "number", "time of day", "other"]

EPOCHS = {"epoch-s": 1, "epoch-ms": 10**3, "epoch-us": 10**6, "epoch-ns": 10**9}
EPOCH_SECONDS = (315_532_800, 4_102_444_800)
"""1980 to 2100. Numbers that fall here, in one of the four units, are taken to count from 1970."""
DAY_NUMBERS = (29_221, 73_051)
"""The same years, as a spreadsheet counts them."""
YEAR = 31_557_600
MOST_TICKS = 2**62
"""Below this, the difference of any two times fits 64 bits."""


def look_of(column: pl.Series) -> Look:
    """What most of a column's values are."""
    values = numbers.without_float_point(examples(column, 200))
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
    return "time of day" if 2 * sum(map(bool, map(TIME_OF_DAY.fullmatch, values))) > len(values) else "other"


def parse_times(text: pl.Series, table: Table, options: ReadOptions) -> tuple[pl.Series, Clock]:
    """Ticks, with nulls for the values that are no time."""
    given = options.time_format
    if given not in (None, "number", "day-first", "month-first", *EPOCHS) and "%" not in str(given):
        raise BadOption(
            f"time_format must be number, {', '.join(EPOCHS)}, day-first, month-first or a strftime pattern "
            f"such as %d/%m/%Y, not {given!r}.",
            field="time_format",
        )
    if given == "number" or given in EPOCHS or (given is None and look_of(text) != "date"):
        return _parse_numbers(text, table, options)
    return parse_date_ticks(numbers.without_float_point(text), given)


def parse_date_ticks(text: pl.Series, time_format: str | None) -> tuple[pl.Series, Clock]:
    dates = parse_dates(text, time_format)
    ticks, decimals = _coarsest(dates.ticks, DECIMALS[dates.unit])
    return ticks, Clock(decimals=decimals, ticks_per_second=10**decimals, **dates.spelling._asdict())


def find_dates(attributes: pl.DataFrame | None, clock: Clock) -> dict[str, Dates]:
    """The attribute columns that hold dates. Where day and month could be swapped, `clock` decides."""
    found = {}
    for text in [] if attributes is None or not clock.ticks_per_second else attributes:
        if text.dtype == pl.String and look_of(text) == "date":
            for order in dict.fromkeys([None, order_of(clock)]):
                with suppress(BadFile):
                    ticks, own = parse_date_ticks(text, order)
                    first = text.is_first_distinct()
                    found[text.name] = Dates(text.filter(first), ticks.filter(first), own)
                    break
    return found


def _parse_numbers(text: pl.Series, table: Table, options: ReadOptions) -> tuple[pl.Series, Clock]:
    ticks = values = text.cast(pl.Int64, strict=False)
    digits = 0
    if ticks.null_count() > text.null_count():
        spelt, values = numbers.plain(text, numbers.uses_decimal_comma(text, table, options))
        largest = np.nanmax(values.abs().filter(values.abs() < MOST_TICKS).to_numpy(), initial=1)
        digits = numbers.most_decimals(spelt)
        if digits > (room := int(math.log10(MOST_TICKS / largest))):
            table.notes.append(f"Times are rounded to {room} decimals, the most that 64 bits hold for them.")
            digits = room
        ticks = spelt.cast(pl.Decimal(38, digits), strict=False).to_physical().cast(pl.Int64, strict=False)
    if not (fits := ticks.is_between(-MOST_TICKS, MOST_TICKS)).all():
        ticks = ticks.set(~fits.fill_null(False), None)
    ticks, decimals = _coarsest(ticks, digits)
    if options.time_format is None and _could_be_day_numbers(text.name, values, decimals):
        table.notes.append(
            f"Column {text.name!r} is read as plain numbers. If they are a spreadsheet's day numbers, "
            "format them as dates and save the file again."
        )
    if options.time_format is None and decimals == 0 and _could_be_months(ticks):
        table.notes.append(
            f"Column {text.name!r} is read as plain numbers, so 202312 and 202401 would be 89 apart. "
            "If they are years and months, set time_format to %Y%m."
        )
    unit = EPOCHS.get(options.time_format) if options.time_format else _epoch_unit(values)
    if options.time_format is None:
        _check_epochs(values.alias(text.name), unit, table)
    return ticks, Clock(decimals=decimals, digits=digits, ticks_per_second=unit and unit * 10**decimals)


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


def order_of(clock: Clock) -> Order | None:
    """Which of day and month comes first, if its dates start with one of them."""
    orders: dict[str, Order] = {"%d": "day-first", "%m": "month-first"}
    return orders.get((clock.pattern or "").replace("%-", "%")[:2])


def describe(clock: Clock) -> str:
    if clock.pattern:
        return f"dates as {clock.pattern}"
    units = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
    unit = units.get((clock.ticks_per_second or 0) // 10**clock.decimals)
    return f"{unit} since 1970" if unit else "plain numbers"


def as_values(ticks: Ints, clock: Clock) -> pl.Series:
    """Times in the type that a frame would give them, with every digit."""
    if clock.pattern:
        moments = _moments(ticks, clock)
        if clock.zone:
            return moments.dt.replace_time_zone("UTC")
        days = "%M" not in clock.pattern and (moments.dt.truncate("1d") == moments).all()
        return moments.dt.date() if days else moments
    if clock.decimals == 0:
        return pl.Series(ticks)
    exact = as_text(ticks, clock)
    return exact.cast(pl.Float64 if np.abs(ticks).max(initial=0) < 10**15 else pl.Decimal(38, clock.decimals))


def as_text(ticks: Ints, clock: Clock) -> pl.Series:
    digits = max(clock.decimals, clock.digits)
    if clock.pattern:
        local = ticks + clock.offset * 10**clock.decimals
        pattern = clock.pattern.replace("%.f", f"%.{3 * math.ceil(digits / 3)}f" if digits else "")
        return _moments(local, clock).dt.to_string(pattern)
    if digits == 0:
        return pl.Series(ticks).cast(pl.String)
    whole, fraction = map(pl.Series, np.divmod(np.abs(ticks), 10**clock.decimals))
    decimals = (fraction * 10 ** (digits - clock.decimals)).cast(pl.String).str.zfill(digits)
    sign = pl.Series(["", "-"]).gather((ticks < 0).astype(np.uint32))
    return pl.select(pl.concat_str(sign, whole, pl.lit("."), decimals)).to_series()


def _moments(ticks: Ints, clock: Clock) -> pl.Series:
    unit: Literal["us", "ns"] = "us" if clock.decimals <= 6 else "ns"
    return pl.Series(ticks * 10 ** (DECIMALS[unit] - clock.decimals)).cast(pl.Datetime(unit))


def faithful_clock(ticks: Ints, clock: Clock) -> Clock:
    """The clock itself if these times would read back from it with no options, or else ISO 8601."""
    if not clock.pattern or len(ticks) == 0:
        return clock
    second = 10**clock.decimals
    local = ticks + clock.offset * second
    # If any time is too fine for the pattern or out of its range, one of these witnesses is.
    signs = [local % (second * span) for span in (1, 60, 3600, 86_400)]
    signs += [local, -local, _moments(local, clock).dt.day().to_numpy()]
    witnesses = ticks[[int(sign.argmax()) for sign in signs]]
    ambiguous = re.search(r"%-?[dm].%-?[dm].%[Yy]", clock.pattern) and signs[-1].max() <= 12
    if not ambiguous and _reads_back(witnesses, clock):
        return clock
    timed = clock.zone or signs[3].any() or "%M" in clock.pattern
    return clock.model_copy(update={"pattern": "%Y-%m-%d" + (f"T%H:%M:%S%.f{clock.zone}" if timed else "")})


def _reads_back(ticks: Ints, clock: Clock) -> bool:
    try:
        dates = parse_dates(as_text(ticks, clock), None)
    except (BadFile, pl.exceptions.PolarsError):
        return False
    return dates.ticks.to_list() == [
        int(tick) * 10 ** DECIMALS[dates.unit] // 10**clock.decimals for tick in ticks
    ]
