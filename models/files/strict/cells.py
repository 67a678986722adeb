"""Ids, times and values, each read by itself. One that does not fit the form is missing."""

import math
import re
from collections import defaultdict

import polars as pl

from tempoloom.models.errors import BadOption
from tempoloom.models.files.infer import compact, dates, hours, numbers, times, values
from tempoloom.models.files.strict.form import Form
from tempoloom.models.files.table import trimmed
from tempoloom.models.guarantee import iso_clock
from tempoloom.models.layout import Clock, Column, is_zone
from tempoloom.models.profiling.profile import MARKS

DECIMALS = 6
"""Of a second, or of plain numbers. The finest time of a file would be one record's choice."""
_SECOND = 10**DECIMALS
_HOUR = 3600 * _SECOND
_ZONE = (
    r"^(?P<before>.*?(?:\d:\d\d(?::\d\d)?|\dT\d{6})(?:[.,]\d+)?(?:\s?[AaPp][Mm])?) ?"
    r"(?:(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: UTC)?"
    rf"|(?P<region>{dates.REGION})|Z|z|UTC|GMT)(?P<after>.*)$"
)
"""A date with a zone, as `dates.TIME_OF_DAY` finds it."""


def ids(text: pl.Series) -> pl.Series:
    """With 7 for 7.0, which pandas makes of every integer as soon as one is missing."""
    return trimmed(text).str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def ends(text: pl.Series, form: Form) -> pl.Series:
    found = ids(text)
    return found.set(found.is_in([*MARKS, *form.blanks]).fill_null(False), None)


def typed(text: pl.Series, column: Column, decimal_comma: bool) -> pl.Series:
    text = trimmed(text).alias(column.name)
    if column.kind == "boolean":
        no, yes = (text.str.to_lowercase().is_in(words) for words in zip(*values.BOOLEANS, strict=True))
        return yes.set(~(no | yes).fill_null(False), None)
    if column.kind == "text":
        return text
    found = numbers.plain(text, decimal_comma)[1].alias(column.name)
    # For the report. The curator takes all numbers as floats, and these convert exactly.
    return found.cast(pl.Int64) if numbers.all_whole(found) else found


def ticks(text: pl.Series, form: Form, decimal_comma: bool) -> tuple[pl.Series, Clock]:
    """Ticks, with nulls for the values that are no time."""
    text, unit = trimmed(text), times.EPOCHS.get(form.time_format)
    if "%" not in form.time_format:
        # `bare` does nothing unless some value needs it, so it gets one that does.
        text = times.bare(text.extend_constant("[]", 1), form.time_zone).head(-1)
    if unit or form.time_format == "number":
        decimals = max(DECIMALS - round(math.log10(unit or 1)), 0)
        spelt = numbers.plain(text, decimal_comma)[0].cast(pl.Decimal(38, decimals), strict=False)
        found = spelt.to_physical().cast(pl.Int64, strict=False)
        found = found.set(~found.is_between(-times.MOST_TICKS, times.MOST_TICKS).fill_null(False), None)
        clock = Clock(time_zone=form.time_zone)
    else:
        found, decimals, unit = _dates(ids(text), form), DECIMALS, 1
        clock = iso_clock(form.time_zone)
    # The curator puts times back into seconds, so it does not see how long a tick is.
    spare = next(spare for spare in range(decimals, -1, -1) if (found % 10**spare == 0).all())
    decimals -= spare
    tick = {"decimals": decimals, "ticks_per_second": unit and unit * 10**decimals}
    return found // 10**spare, clock.model_copy(update=tick)


def _dates(text: pl.Series, form: Form) -> pl.Series:
    """Microseconds since 1970. Without a given pattern, each value's own shape says how it is spelt."""
    if compact.is_compact(given := form.time_format):
        return dates.in_zone(_parsed(compact.padded(text, given), given, form), form.time_zone, _SECOND)
    if form.undated:
        text, given = "1970-01-01 " + text, "%Y-%m-%d " * ("%" in given) + given
    if "%" in given:
        zone = "" if re.search("%[:#]*z", given) else form.time_zone
        return dates.in_zone(_parsed(text, given.replace(".%f", "%.f"), form), zone, _SECOND)

    parts = text.str.extract_groups(_ZONE).struct.unnest()
    shown = _by_shape((parts["before"] + parts["after"]).fill_null(text), form)
    minutes = 60 * parts["hours"].cast(pl.Int64, strict=False).fill_null(0)
    minutes += parts["minutes"].cast(pl.Int64, strict=False).fill_null(0)
    found: pl.Series = shown - minutes.zip_with(parts["sign"].ne_missing("-"), -minutes) * 60 * _SECOND
    zones = parts["region"].zip_with(parts["before"].is_not_null(), pl.Series([form.time_zone]))
    for zone in filter(None, zones.unique()):
        rows = (zones == zone).arg_true()
        found = found.scatter(rows, dates.in_zone(shown[rows], zone, _SECOND) if is_zone(zone) else None)
    return found


def _by_shape(text: pl.Series, form: Form) -> pl.Series:
    shapes = text.str.replace_many(list("0123456789"), ["0"]).str.replace(r"^00(0{6})", "20${1}")
    order: dates.Order = "month-first" if form.time_format == "month-first" else "day-first"
    patterns = defaultdict(list)
    for shape in shapes.drop_nulls().unique():
        if spelling := dates.spelling_of(shape, order):
            patterns[spelling.pattern.replace("%-", "%")].append(shape)
    found = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    for pattern, own in patterns.items():
        rows = shapes.is_in(own).arg_true()
        found = found.scatter(rows, _parsed(text[rows], pattern, form))
    return found


def _parsed(text: pl.Series, pattern: str, form: Form) -> pl.Series:
    try:
        found = dates.moments_of(text, pattern, "us")
    except pl.exceptions.PolarsError as error:
        if "%" not in form.time_format:  # one record's odd shape
            return pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
        raise BadOption(f"time_format: {str(error).splitlines()[0]}", field="time_format") from None
    if form.daytime and "%H" in pattern.replace("%-", "%"):
        found += 12 * _HOUR * (found // _HOUR % 24).is_between(*hours.AFTERNOON).cast(pl.Int64)
    return found
