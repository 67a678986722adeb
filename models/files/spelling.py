"""Times as a file or a frame shows them: from ticks and their clock to text or typed values."""

import math
import re
from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files.infer.dates import DECIMALS, parse_dates
from tempoloom.models.files.table import applied
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock

DAY = 86_400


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
    if np.abs(ticks).max(initial=0) < 10**15:
        return pl.Series(ticks / 10**clock.decimals)
    return as_text(ticks, clock).cast(pl.Decimal(38, clock.decimals))


def as_text(ticks: Ints, clock: Clock) -> pl.Series:
    digits = max(clock.decimals, clock.digits)
    if clock.pattern:
        local = ticks + clock.offset * 10**clock.decimals
        pattern = clock.pattern.replace("%.f", f"%.{3 * math.ceil(digits / 3)}f" if digits else "")
        return _formatted(_moments(local, clock), pattern)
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


def faithful_clock(ticks: Ints, clock: Clock) -> Clock:
    """The clock itself if these times would read back from it with no options, or else ISO 8601."""
    if not clock.pattern:
        return clock
    second = 10**clock.decimals
    local = ticks + clock.offset * second
    # If any time is too fine for the pattern or out of its range, one of these witnesses is.
    signs = [local % (second * span) for span in (1, 60, 3600, DAY)]
    signs += [local, -local, _moments(local, clock).dt.day().to_numpy()]
    witnesses = ticks[[int(sign.argmax()) for sign in signs]]
    swappable = re.search(r"%-?[dm].%-?[dm].%[Yy]", clock.pattern)
    if (not swappable or signs[-1].max() > 12) and _reads_back(witnesses, clock):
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
