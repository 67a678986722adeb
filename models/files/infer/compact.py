"""Dates that are written as bare digits, such as 930105. Steps and ids may look the same."""

import re
from math import log
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.infer.dates import moments_of
from tempoloom.models.files.infer.names import words
from tempoloom.models.files.table import examples, trimmed

PATTERNS = {
    6: ("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m"),
    7: ("%Y%j", "1%y%m%d"),
    8: ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%y%m%d%H"),
    10: ("%Y%m%d%H", "%y%m%d%H%M"),
    12: ("%Y%m%d%H%M", "%y%m%d%H%M%S"),
    14: ("%Y%m%d%H%M%S",),
    17: ("%Y%m%d%H%M%S%3f",),
}
"""By their number of digits. IBM's systems count centuries from 1900."""
WIDTHS = {pattern: width for width, patterns in PATTERNS.items() for pattern in patterns}
WITH_HOURS = r"^(?P<day>[0-9]{5,8})(?P<mark>[ T_-])(?P<hours>[0-9]{1,6}|[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)$"
HOURS = re.compile(r"[ T_-]%H(%M%S|:%M|:%M:%S)$")
CALLED_A_DATE = {"date", "datetime", "datum", "fecha", "month", "yymmdd", "ddmmyy", "mmddyy", "yyyymm"}
CALLED_A_TIME = {"time", "zeit", "uhrzeit", "hhmmss"}
FEWEST_MINUTES = 12
"""Other numbers pass for minutes and seconds one time in three, so fewer could all do so by chance."""
NEARLY_ALL = 0.9
"""The share of the values that must be dates."""
CHANCE = 1e-3
"""That other numbers of their range would be dates as often. A higher one would take more steps for dates."""
LONG_YEARS = 15
"""Days that are taken for years span more. Less would take a long log of months for a short one."""
YEAR = 31_557_600 * 10**6
"""In microseconds."""


class Reading(NamedTuple):
    pattern: str
    span: float
    """Without the first and last few values."""
    evident: bool
    """Whether chance cannot explain it."""
    matters: bool
    """Whether many of the numbers between the values are no dates."""


def readings(column: pl.Series) -> list[Reading]:
    """The patterns that most values fit, without those that would scatter them over many more years."""
    values = examples(column, 1000).str.strip_suffix(".0")
    digits = values.filter(values.str.contains("^[0-9]{5,17}$"))
    if len(digits) <= NEARLY_ALL * len(values):
        return []
    lengths = digits.str.len_bytes().to_numpy()
    found = [
        reading
        for pattern, width in WIDTHS.items()
        if np.isin(lengths, (width - 1, width)).sum() > NEARLY_ALL * len(values)
        and (reading := _reading(digits, pattern, len(values)))
    ]
    shortest = min((reading.span for reading in found), default=0)
    return [reading for reading in found if reading.span <= max(4 * shortest, LONG_YEARS * YEAR)]


def _reading(digits: pl.Series, pattern: str, count: int) -> Reading | None:
    ticks = _ticks(digits, pattern)
    if ticks.count() <= NEARLY_ALL * count:
        return None
    dates = np.unique(digits.filter(ticks.is_not_null()).cast(pl.Int64).to_numpy())
    step = int(np.gcd.reduce(np.diff(dates))) or 1
    between = dates[0] + step * np.random.default_rng(0).integers(
        (dates[-1] - dates[0]) // step + 1, size=500
    )
    usual = (_ticks(pl.Series(between).cast(pl.String), pattern).count() + 1) / 501
    distinct = digits.n_unique()
    share = len(dates) / distinct
    # Chernoff's bound, by the divergence of the two shares.
    surprise = sum(p * log(p / q) for p, q in ((share, usual), (1 - share, 1 - usual)) if p and share > usual)
    span = np.ptp(np.quantile(ticks.drop_nulls().to_numpy(), [0.02, 0.98]))
    quarters = pattern == "%Y%m" and (dates % 100).max() <= 4
    return Reading(
        pattern, span, distinct * surprise > -log(CHANCE) and not quarters, usual < NEARLY_ALL <= share
    )


def _ticks(digits: pl.Series, pattern: str) -> pl.Series:
    """Null where there is no date from 1900 to 2100."""
    ticks = moments_of(padded(digits, pattern), pattern, "us")
    return ticks.set(~ticks.is_between(-70 * YEAR, 130 * YEAR).fill_null(False), None)


def is_compact(pattern: str) -> bool:
    return HOURS.sub("", pattern) in WIDTHS


def padded(text: pl.Series, pattern: str) -> pl.Series:
    """With the zeros that numbers have lost, as in 50105 for 5 January 2005. Any other length is no date."""
    text = trimmed(text).str.strip_suffix(".0")
    if HOURS.search(pattern):
        day, mark, hours = text.str.extract_groups(WITH_HOURS).struct.unnest()
        hours = hours.str.zfill(6) if pattern.endswith("%H%M%S") else hours
        return (padded(day, HOURS.sub("", pattern)) + mark + hours).alias(text.name)
    width = WIDTHS[pattern]
    fits = text.str.contains(f"^[0-9]{{{width - 1},{width}}}$")
    return text.str.zfill(width).set(~fits.fill_null(False), None)


def _apart(column: pl.Series) -> tuple[pl.Series, str]:
    """Some values without their hours, as in 930105 09:30, and the pattern of those if most have any."""
    values = examples(column, 1000).str.strip_suffix(".0")
    day, mark, hours = values.str.extract_groups(WITH_HOURS).struct.unnest()
    colons = hours.str.count_matches(":").drop_nulls()
    if hours.count() <= NEARLY_ALL * len(values) or not (colons.sum() or _could_be_hours(hours.drop_nulls())):
        return values, ""
    pattern = ("%H%M%S", "%H:%M", "%H:%M:%S")[np.bincount(colons).argmax()]
    return day.drop_nulls(), mark.drop_nulls().mode().sort()[0] + pattern


def _could_be_hours(values: pl.Series) -> bool:
    hours = values.str.zfill(6).str.contains("^([01][0-9]|2[0-3])([0-5][0-9]){2}$").sum()
    return hours > NEARLY_ALL * len(values) and 2 * (values.str.len_bytes() > 4).sum() > len(values)


def are_hours(column: pl.Series) -> bool:
    """Whether a column that is called a time holds hours, minutes and seconds, such as 93005."""
    if CALLED_A_TIME.isdisjoint(words(column.name)) or not _could_be_hours(
        values := examples(column).unique()
    ):
        return False
    return values.str.head(-2).n_unique() >= FEWEST_MINUTES


def likely(column: pl.Series) -> list[str]:
    """The patterns that the column is in, by its values or else by its name. Several are a doubt."""
    days, hours = _apart(column)
    found = readings(days)
    # A spreadsheet's day numbers have five digits, and a short run of seconds since 1970 may fit ten.
    short = 2 * days.str.len_bytes().is_between(6, 8).sum() > len(days)
    named = ":" in hours or (short and not CALLED_A_DATE.isdisjoint(words(column.name)))
    if named or any(
        each.evident and each.pattern != "%Y%j" for each in found
    ):  # ids may be a year and a count
        return [reading.pattern + hours for reading in found]
    return []


def pattern_of(column: pl.Series) -> str | None:
    """The pattern of a log's times, or None for numbers. Raises BadFile where the values leave a doubt."""
    if len(patterns := likely(column)) == 1:
        return patterns[0]
    values, hours = _apart(column)
    doubts = patterns or [each.pattern + hours for each in readings(values) if each.matters or hours]
    if not doubts:
        return None
    values = examples(column, 1000)
    example = values.filter(_ticks(values, doubts[0]).is_not_null()).append(values)[:1]
    days = {
        each: _ticks(example, each).cast(pl.Datetime("us")).dt.to_string("%-d %B %Y")[0] for each in doubts
    }
    choices = [
        Choice(label=f"{_in_words(each)}: {day or 'no date'}", options={"time_format": each})
        for each, day in days.items()
    ]
    raise BadFile(
        f"Column {column.name!r} is ambiguous: values such as {example[0]!r} could be dates or numbers. "
        f"Set time_format to {', '.join(doubts)} or number.",
        field="time_format",
        choices=[*choices, Choice(label="They are plain numbers", options={"time_format": "number"})],
    )


def _in_words(pattern: str) -> str:
    fields = {"Y": "year", "y": "year", "m": "month", "d": "day", "j": "day of the year", "H": "time"}
    return ", ".join(fields[field] for field in re.findall("%([YymdjH])", pattern)).capitalize()
