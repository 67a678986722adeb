"""Ids, times and values, each read by itself. One that does not fit the form is missing."""

import math
from collections import defaultdict

import polars as pl

from tempoloom.models.errors import BadOption
from tempoloom.models.files.infer import dates, hours, numbers, times, values
from tempoloom.models.files.strict.form import Form
from tempoloom.models.files.table import trimmed
from tempoloom.models.layout import Clock, Column

DECIMALS = 6
"""Of a second, or of plain numbers. The finest time of a file would be one record's choice."""
ISO = "%Y-%m-%dT%H:%M:%S%.f"
_HOUR = 3600 * 10**DECIMALS
_YEARS = (-3 * 10**16, 25 * 10**16)
"""About 1020 to 9890, in microseconds. %Y also takes a year of two digits, as one of the first century."""
_ZONE = (
    r"^(?P<before>.*(?:\d:\d\d|\dT\d{6})(?:[.,]\d+)?(?:\s?[AaPp][Mm])?)"
    r" ?(?:(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: UTC)?|Z|z|UTC|GMT)(?P<after>.*)$"
)


def ids(text: pl.Series) -> pl.Series:
    """With 7 for 7.0, which pandas makes of every integer as soon as one is missing."""
    return trimmed(text).str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def typed(text: pl.Series, column: Column, decimal_comma: bool) -> pl.Series:
    text = trimmed(text).alias(column.name)
    if column.kind == "boolean":
        no, yes = (text.str.to_lowercase().is_in(words) for words in zip(*values.BOOLEANS, strict=True))
        return yes.set(~(no | yes).fill_null(False), None)
    return text if column.kind == "text" else numbers.plain(text, decimal_comma)[1].alias(column.name)


def ticks(text: pl.Series, form: Form, decimal_comma: bool) -> tuple[pl.Series, Clock]:
    """Ticks, with nulls for the values that are no time."""
    text, unit = trimmed(text), times.EPOCHS.get(form.time_format)
    if "%" not in form.time_format:
        text = times.bare(text.extend_constant("[]", 1)).head(-1)  # which looks first whether any needs it
    if unit or form.time_format == "number":
        decimals = max(DECIMALS - round(math.log10(unit or 1)), 0)
        spelt = numbers.plain(text, decimal_comma)[0].cast(pl.Decimal(38, decimals), strict=False)
        found = _within(spelt.to_physical().cast(pl.Int64, strict=False), -times.MOST_TICKS, times.MOST_TICKS)
        pattern = None
    else:
        found, decimals, unit, pattern = _dates(ids(text), form), DECIMALS, 1, ISO
    # The curator puts times back into seconds, so it does not see how long a tick is.
    spare = next(spare for spare in range(decimals, -1, -1) if (found % 10**spare == 0).all())
    decimals -= spare
    clock = Clock(decimals=decimals, pattern=pattern, ticks_per_second=unit and unit * 10**decimals)
    return found // 10**spare, clock


def _dates(text: pl.Series, form: Form) -> pl.Series:
    """Microseconds since 1970. Without a given pattern, each value's own shape says how it is spelt."""
    day = "" if form.dated else "1970-01-01 "
    if "%" in form.time_format:
        day = day if ":" in form.time_format and "%d" not in form.time_format.replace("%-", "%") else ""
        pattern = "%Y-%m-%d " * bool(day) + form.time_format.replace(".%f", "%.f")
        return _parsed(day + text, pattern, form.daytime)
    parts = (day + text).str.extract_groups(_ZONE).struct.unnest()
    local = (parts["before"] + parts["after"]).fill_null(day + text)
    minutes = 60 * parts["hours"].cast(pl.Int64, strict=False).fill_null(0)
    minutes += parts["minutes"].cast(pl.Int64, strict=False).fill_null(0)
    ahead: pl.Series = minutes.zip_with(parts["sign"].ne_missing("-"), -minutes) * _HOUR // 60

    shapes = local.str.replace_many(list("0123456789"), ["0"]).str.replace(r"^00(0{6})", "20${1}")
    order: dates.Order = "month-first" if form.time_format == "month-first" else "day-first"
    patterns = defaultdict(list)
    for shape in shapes.drop_nulls().unique():
        if spelling := dates.spelling_of(shape, order):
            patterns[spelling.pattern.replace("%-", "%")].append(shape)
    found = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for pattern, own in patterns.items():
        rows = shapes.is_in(own).arg_true()
        found = found.scatter(rows, _parsed(local.gather(rows), pattern, form.daytime))
    return found - ahead


def _parsed(text: pl.Series, pattern: str, daytime: bool) -> pl.Series:
    try:
        moments = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    except pl.exceptions.PolarsError as error:
        raise BadOption(f"time_format: {str(error).splitlines()[0]}", field="time_format") from None
    found = _within(moments.to_physical(), *_YEARS)
    if daytime and "%H" in pattern.replace("%-", "%"):
        found += 12 * _HOUR * (found // _HOUR % 24).is_between(*hours.AFTERNOON).cast(pl.Int64)
    return found


def _within(found: pl.Series, low: int, high: int) -> pl.Series:
    return found.set(~found.is_between(low, high).fill_null(False), None)
