"""Times as a file or a frame shows them: from ticks and their clock to text or typed values."""

import math
import re
from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files.infer import compact
from tempoloom.models.files.infer.dates import DECIMALS, parse_dates
from tempoloom.models.files.table import applied
from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock

DAY = 86_400
PLAIN = re.compile(r"%Y%m%d(%H%M(%S)?|.%H:.*|T.*)?")
"""The compact dates of which each value shows what it is."""
SWAPPABLE = re.compile(r"%-?[dm].%-?[dm].%[Yy]")
HOURS = re.compile("%-?[HI]")


def describe(clock: Clock) -> str:
    zone = f", in {clock.time_zone}" if clock.time_zone else ""
    if clock.pattern:
        return f"dates as {clock.pattern}{zone}"
    units = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
    unit = units.get((clock.ticks_per_second or 0) // 10**clock.decimals)
    return f"{unit} since 1970{zone}" if unit else "plain numbers"


def as_values(ticks: Ints, clock: Clock) -> pl.Series:
    """Times in the type that a frame would give them, with every digit."""
    if clock.pattern:
        moments = _moments(ticks, clock)
        if clock.zone or clock.time_zone:
            return _in_zone(moments, clock)
        days = not HOURS.search(clock.pattern) and (moments.dt.truncate("1d") == moments).all()
        return moments.dt.date() if days else moments
    if clock.decimals == 0:
        return pl.Series(ticks)
    if np.abs(ticks).max(initial=0) < 10**15:
        return pl.Series(ticks / 10**clock.decimals)
    return as_text(ticks, clock).cast(pl.Decimal(38, clock.decimals))


def as_text(ticks: Ints, clock: Clock) -> pl.Series:
    digits = max(clock.decimals, clock.digits)
    if clock.pattern:
        pattern = clock.pattern.replace("%.f", f"%.{3 * math.ceil(digits / 3)}f" if digits else "")
        if clock.shows_local_time:
            return _formatted(_in_zone(_moments(ticks, clock), clock), pattern)
        return _formatted(_moments(ticks + clock.offset * 10**clock.decimals, clock), pattern)
    if digits == 0:
        return pl.Series(ticks).cast(pl.String)
    whole, fraction = map(pl.Series, np.divmod(np.abs(ticks), 10**clock.decimals))
    decimals = (fraction * 10 ** (digits - clock.decimals)).cast(pl.String).str.zfill(digits)
    sign = pl.Series(["", "-"]).gather((ticks < 0).astype(np.uint32))
    return pl.select(pl.concat_str(sign, whole, pl.lit("."), decimals)).to_series()


def _formatted(moments: pl.Series, pattern: str) -> pl.Series:
    """Formatting is the slowest step of writing, so a run of equal times is formatted once."""
    runs = moments.rle_id()
    return applied(pl.first().dt.to_string(pattern), moments.filter(runs.diff().fill_null(1) > 0))[runs]


def _moments(ticks: Ints, clock: Clock) -> pl.Series:
    unit: Literal["us", "ns"] = "us" if clock.decimals <= 6 else "ns"
    return pl.Series(ticks * 10 ** (DECIMALS[unit] - clock.decimals)).cast(pl.Datetime(unit))


def _in_zone(moments: pl.Series, clock: Clock) -> pl.Series:
    return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(clock.time_zone or "UTC")


def faithful_clock(ticks: Ints, clock: Clock) -> Clock:
    """The clock itself if these times would read back from it with no options, or else ISO 8601."""
    if not clock.pattern:
        return clock
    second = 10**clock.decimals
    shown = local(ticks, clock) if clock.shows_local_time else ticks + clock.offset * second
    plain = Clock(
        decimals=clock.decimals,
        digits=clock.digits,
        pattern=clock.pattern.replace(clock.zone, "Z") if clock.zone else clock.pattern,
    )
    # If any time is too fine for the pattern or out of its range, one of these witnesses is.
    signs = [shown % (second * span) for span in (1, 60, 3600, DAY)]
    signs += [shown, -shown, _moments(shown, clock).dt.day().to_numpy()]
    witnesses = shown[[int(sign.argmax()) for sign in signs]]
    if compact.is_compact(clock.pattern) and not PLAIN.fullmatch(clock.pattern):
        some = as_text(shown[:: len(shown) // 1000 + 1], plain).alias("")
        evident, time_format = compact.likely(some) == [clock.pattern], clock.pattern
    else:
        evident, time_format = signs[-1].max() > 12 or not SWAPPABLE.search(clock.pattern), None
    if evident and _reads_back(witnesses, plain, time_format):
        return clock
    timed = clock.zone or signs[3].any() or HOURS.search(clock.pattern)
    zone = clock.zone if re.fullmatch(r"([-+Zz]|%:*z|UTC|GMT).*|", clock.zone) else f" {clock.zone}"  # a name
    return clock.model_copy(update={"pattern": "%Y-%m-%d" + (f"T%H:%M:%S%.f{zone}" if timed else "")})


def _reads_back(shown: Ints, clock: Clock, time_format: str | None) -> bool:
    try:
        dates = parse_dates(as_text(shown, clock), time_format)
    except (BadFile, pl.exceptions.PolarsError):
        return False
    return dates.ticks.to_list() == [
        int(tick) * 10 ** DECIMALS[dates.unit] // 10**clock.decimals for tick in shown
    ]
