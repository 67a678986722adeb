"""Dates: the pattern of each spelling is read off an example, and polars parses the column with it."""

import re
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, BadOption, Choice
from tempoloom.models.files.table import applied, examples, trimmed
from tempoloom.models.files.wall_clock import from_local
from tempoloom.models.layout import Clock, is_zone

Order = Literal["day-first", "month-first"]
Unit = Literal["us", "ns"]

MONTHS = "january february march april may june july august september october november december"
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
WORDS = {
    spelt: directive
    for names, long, short in ((MONTHS, "%B", "%b"), (WEEKDAYS, "%A", "%a"))
    for name in names.split()
    for spelt, directive in ((name, long), (name[:3], short))
}
REGION = r"[A-Z][A-Za-z]+(?:/[A-Z][A-Za-z0-9_+-]+){1,2}"
TIME_OF_DAY = re.compile(
    r"(?:(?<!\d)(?P<hour>\d{1,2}):\d\d(?P<second>:\d\d)?|(?<=\dT)(?P<compact>\d{6}))(?P<fraction>[.,]\d+)?"
    r"(?P<half>\s?[AaPp][Mm](?![a-z]))?"
    r"(?P<zone> ?(?:(?:UTC|GMT)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: UTC)?"
    rf"|(?P<region>{REGION})|Z|z|UTC|GMT))?"
)
NANOSECONDS = r"[.,][0-9]{7}"
COMPACT = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
DECIMALS: dict[Unit, int] = {"us": 6, "ns": 9}
MOST_SPELLINGS = 100
LEAST_AGREEMENT = 20
"""The dates that fit one order alone must outnumber those that fit the other alone by this factor."""


class Spelling(NamedTuple):
    pattern: str
    zone: str = ""
    offset: int = 0
    digits: int = 0
    """After the seconds' point."""
    time_zone: str = ""


class Parsed(NamedTuple):
    ticks: pl.Series
    """Microseconds or nanoseconds since 1970 in UTC, and null where a value is not a date."""
    spelling: Spelling
    """The one to write in."""
    unit: Unit
    order: Order | None = None
    offsets: pl.Series | None = None
    """In seconds, as each date gives it, and null where it has no zone."""


def spelling_of(text: str, order: Order) -> Spelling | None:
    """How this one date is written, if it is a date."""
    if len(text) > 80 or "%" in text or "\0" in text:
        return None
    clock = TIME_OF_DAY.search(text)
    if clock and clock["region"] and not is_zone(clock["region"]):
        return None
    pattern = _date_pattern(text.replace(clock[0], "\0", 1) if clock else text, order)
    if pattern is None or clock is None:
        return Spelling(pattern) if pattern else None

    hour = ("%-" if len(clock["hour"] or "") == 1 else "%") + ("I" if clock["half"] else "H")
    time = "%H%M%S" if clock["compact"] else hour + ":%M" + (":%S" if clock["second"] else "")
    digits = len(clock["fraction"] or ".") - 1
    if digits:
        time += f",%{digits}f" if clock["fraction"][0] == "," and digits in (3, 6, 9) else "%.f"
    if clock["half"]:
        time += clock["half"][:-2] + ("%P" if clock["half"].islower() else "%p")
    zone = clock["zone"] or ""
    offset = (int(clock["hours"] or 0) * 60 + int(clock["minutes"] or 0)) * (
        -60 if clock["sign"] == "-" else 60
    )
    return Spelling(
        pattern.replace("\0", time + zone), zone.strip(), offset, min(digits, 9), clock["region"] or ""
    )


def order_of(clock: Clock) -> Order | None:
    """Which of day and month comes first, if its dates start with one of them."""
    orders: dict[str, Order] = {"%d": "day-first", "%m": "month-first"}
    return orders.get((clock.pattern or "").replace("%-", "%")[:2])


def _date_pattern(text: str, order: Order) -> str | None:
    parts: list[str] = re.findall(r"[0-9]+|[A-Za-z]+|[^0-9A-Za-z]+", text)
    numbers = [at for at, part in enumerate(parts) if part.isascii() and part.isdigit()]
    sizes = [len(parts[at]) for at in numbers]
    for at, part in enumerate(parts):
        if part.lower() in WORDS:
            parts[at] = WORDS[part.lower()]
        elif at not in numbers and part not in ("T", "t", "at") and part.strip("\0 ,./-_:"):
            return None
    if "%b" in parts or "%B" in parts:
        fields = {1: "Y", 2: "Yd" if sizes[:1] == [4] else "dY"}.get(len(sizes))
    elif len(sizes) == 1 and sizes[0] in COMPACT and parts[numbers[0]].startswith(("19", "20")):
        parts[numbers[0]] = COMPACT[sizes[0]]
        return "".join(parts)
    elif len(sizes) == 3:
        fields = "Ymd" if sizes[0] == 4 else "dmY" if order == "day-first" else "mdY"
    else:
        fields = "Ym" if sizes == [4, 2] and parts[1] in "-/" else None
    if fields is None:
        return None
    for at, size, field in zip(numbers, sizes, fields, strict=True):
        directive = ({4: "%Y", 2: "%y"} if field == "Y" else {2: f"%{field}", 1: f"%-{field}"}).get(size)
        if directive is None:
            return None
        parts[at] = directive
    return "".join(parts)


def parse_dates(text: pl.Series, time_format: str | None) -> Parsed:
    """Parse a column of dates, which may mix spellings but not the order of day and month."""
    text = text.cast(pl.String)
    if time_format and "%" in time_format:
        undated = not re.search("%[^-HIMSTRXpPfzZ.:0-9]|%-[dm]", time_format)
    else:
        undated = are_times_of_day(examples(text, 200))
    if undated:
        return _on_one_day(text, time_format)
    if time_format in ("day-first", "month-first"):
        return _parse(text, "day-first" if time_format == "day-first" else "month-first")
    if time_format is not None:
        return _parse_as(text, time_format)
    dates = _in_either_order(text)
    _refuse_if_year_first(text, dates)
    return dates


def are_times_of_day(values: pl.Series) -> bool:
    return 2 * sum(map(bool, map(TIME_OF_DAY.fullmatch, values))) > len(values)


def _on_one_day(text: pl.Series, time_format: str | None) -> Parsed:
    """Times with no date, as those of the first day of 1970."""
    day = "%Y-%m-%d "
    pattern = day + time_format if time_format and "%" in time_format else "day-first"
    parsed = parse_dates(("1970-01-01 " + trimmed(text)).alias(text.name), pattern)
    return parsed._replace(
        spelling=parsed.spelling._replace(pattern=parsed.spelling.pattern.removeprefix(day))
    )


def _refuse_if_year_first(text: pl.Series, dates: Parsed) -> None:
    """24-01-31 also reads as a day of 2031, but a month of such dates then spreads over decades."""
    pattern = re.sub(r"%[dm](.)%[dm](.)%y", r"%y\1%m\2%d", dates.spelling.pattern)
    if pattern == dates.spelling.pattern:
        return
    some = examples(text)
    ours, theirs = (moments_of(some, each, "us").drop_nulls() for each in (dates.spelling.pattern, pattern))
    if len(theirs) >= len(ours) > 0 and np.ptp(ours.to_numpy()) > 2 * np.ptp(theirs.to_numpy()):
        raise BadFile(
            f"Column {text.name!r} is ambiguous: dates such as {some[0]!r} could start or end with the year. "
            f"Set time_format to day-first, month-first or {pattern}.",
            field="time_format",
            choices=_choices(some[0], pattern),
        )


def _in_either_order(text: pl.Series) -> Parsed:
    day_first = _parse(text, "day-first")
    if not re.search(r"%-?d.%-?m.%[Yy]", day_first.spelling.pattern) and not day_first.ticks.has_nulls():
        return day_first
    month_first = _parse(text, "month-first")
    day, month = day_first.ticks, month_first.ticks
    if day.equals(month):
        return day_first
    only_day = text.filter(day.is_not_null() & month.is_null())
    only_month = text.filter(month.is_not_null() & day.is_null())
    if len(only_day) > LEAST_AGREEMENT * len(only_month):
        return day_first
    if len(only_month) > LEAST_AGREEMENT * len(only_day):
        return month_first
    if len(only_day):
        example = only_day[0]
        cause = f"mixes day-first dates, such as {example!r}, with month-first, such as {only_month[0]!r}"
    else:
        example = text.filter(day != month)[0]
        cause = f"is ambiguous: every date, such as {example!r}, fits both day-first and month-first"
    raise BadFile(
        f"Column {text.name!r} {cause}. Set time_format to day-first or month-first.",
        field="time_format",
        choices=_choices(example),
    )


def _choices(example: str, *patterns: str) -> list[Choice]:
    """The ways to read a date, each with the day that it gives."""
    ways = {"day-first": "Day first", "month-first": "Month first"} | dict.fromkeys(patterns, "Year first")
    found = []
    for way, label in ways.items():
        parsed = parse_dates(pl.Series([example]), way)
        day = parsed.ticks.cast(pl.Datetime(parsed.unit)).dt.to_string("%-d %B %Y")[0]
        found.append(Choice(label=f"{label}: {day}" if day else label, options={"time_format": way}))
    return found


def _parse(text: pl.Series, order: Order, unit: Unit = "us") -> Parsed:
    """Try the commonest spelling of the values still unread, until none is left to try."""
    ticks = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    offsets = ticks.cast(pl.Int32)
    rows, left = None, text
    tried: dict[tuple[str, int], int] = {}
    seen: set[Spelling] = set()
    while len(tried) < MOST_SPELLINGS:
        found = Counter(filter(None, (spelling_of(value, order) for value in examples(left, 200))))
        if (
            unit == "us"
            and any(spelling.digits for spelling in found)
            and left.str.contains(NANOSECONDS).any()
        ):
            return _parse(text, order, "ns")
        seen.update(found)
        untried = (spelling for spelling, _ in found.most_common() if _family(spelling) not in tried)
        if (spelling := next(untried, None)) is None:
            break
        pattern = _family(spelling)[0]
        parsed = moments_of(left, pattern, unit)
        if rows is None and parsed.null_count() > text.null_count():  # trimming is slow, and seldom needed
            text = text.str.strip_chars()
            parsed = moments_of(text, pattern, unit)
        if spelling.zone:
            second, shown = 10 ** DECIMALS[unit], parsed
            parsed = in_zone(shown, spelling.time_zone, second) - spelling.offset * second
            ahead = ((shown - parsed) // second).cast(pl.Int32)
            offsets = ahead if rows is None else offsets.scatter(rows, ahead)
        tried[_family(spelling)] = parsed.count()
        ticks = parsed if rows is None else ticks.scatter(rows, parsed)
        rows = (ticks.is_null() & text.is_not_null()).arg_true()
        left = text.gather(rows)

    def merit(spelling: Spelling) -> tuple[bool, int, int, int, Spelling]:
        """The finest spelling can write every value. 12/25 does not show that 1/5 goes unpadded."""
        count, pattern = tried.get(_family(spelling), 0), spelling.pattern
        fineness = sum(mark in pattern for mark in ("%M", "%S", "f"))
        return count > 0, fineness, count, pattern.count("%-") + spelling.digits, spelling

    return Parsed(ticks, max(seen, key=merit, default=Spelling("")), unit, order, offsets)


def in_zone(shown: pl.Series, time_zone: str, second: int) -> pl.Series:
    """The ticks at which a zone's clocks show these times. With no zone they are UTC already."""
    if not time_zone:
        return shown
    ticks = from_local(shown.fill_null(0).to_numpy(), time_zone, second)
    return pl.Series(shown.name, ticks).set(shown.is_null(), None)


def _family(spelling: Spelling) -> tuple[str, int]:
    """Spellings that differ only in padding are parsed by one pattern."""
    return spelling.pattern.replace("%-", "%"), spelling.offset


def moments_of(text: pl.Series, pattern: str, unit: Unit) -> pl.Series:
    """Ticks of this unit, and null where a value does not fit the pattern."""
    if pattern.endswith("%H"):  # polars takes no hour without its minute
        text, pattern = text + "00", pattern + "%M"
    moments = pl.first().str.to_datetime(pattern, time_unit=unit, strict=False, cache=False)
    ticks = applied(moments, text).to_physical()
    # %Y also takes a year of two digits, as one of the first century. Nanoseconds wrap outside 1677 to 2262.
    years = ticks if unit == "us" else moments_of(text, pattern, "us")
    low, high = (-3 * 10**16, 25 * 10**16) if unit == "us" else (-(2**62) // 1000, 2**62 // 1000)
    fits = years.is_between(low, high)
    return ticks if fits.all() else ticks.set(~fits.fill_null(False), None)


def _parse_as(text: pl.Series, pattern: str) -> Parsed:
    pattern = pattern.replace(".%f", "%.f")  # Python's %f is a fraction, where polars counts nanoseconds
    unit: Unit = "ns" if text.str.contains(NANOSECONDS).any() else "us"
    try:
        ticks = moments_of(text.str.strip_chars(), pattern, unit)
    except pl.exceptions.PolarsError as error:
        raise BadOption(f"time_format: {str(error).splitlines()[0]}", field="time_format") from None
    written = re.sub(r"%[:#]*z", "+00:00", pattern)
    if written == pattern:
        return Parsed(ticks, Spelling(pattern), unit)
    in_utc = text.str.strip_chars().str.replace(r"^(.*)[-+]\d\d(:?)\d\d", "${1}+00${2}00")
    offsets = (moments_of(in_utc, pattern, unit) - ticks) // 10 ** DECIMALS[unit]
    return Parsed(ticks, Spelling(written, "+00:00"), unit, None, offsets)
