"""The few facts of a log that settle whether a sample can be made from it, and over which period."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from tempoloom.models.episodes.finding import Episodes, find_episodes
from tempoloom.models.episodes.model import obstacle
from tempoloom.models.errors import BadOption
from tempoloom.models.files.spelling import as_text
from tempoloom.models.files.wall_clock import from_local, from_wall, to_wall
from tempoloom.models.generators.method import Period
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Clock, Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import SampleOptions

DAY = 86_400
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "mo": 365 * DAY // 12, "y": 365 * DAY}
WORDS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
SPELLINGS = {unit: unit for unit in (*SECONDS, "x", "")} | {
    word + plural: unit for unit, word in WORDS.items() for plural in ("", "s")
}
NUMBER = r"\d{1,30}(?:\.\d{0,30})?|\.\d{1,30}"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CALENDAR = (-62_135_510_400, 253_402_214_400)
"""The years 1 to 9999 in seconds, less a day at each end for zones."""
Ticks = Annotated[int, Field(gt=-(2**65), lt=2**65)]


class Outline(Frozen):
    """Times are wall ticks of the clock, as a method has them."""

    clock: Clock
    first: Ticks
    step: Ticks = Field(gt=0)
    """Every time of the log is a whole number of steps after the first."""
    cycle: Ticks = Field(gt=0)
    """The length of 1x: the span and one step, rounded up to whole days if the log has a calendar."""
    in_episodes: float = Field(default=0, ge=0, le=1)
    """The share of the events that are in labelled episodes."""
    no_episodes: str = Field(default="an earlier version fitted this generator", max_length=2000)
    """Why there are none to plant, or "" if there are."""

    @classmethod
    def of(cls, log: EdgeLog, found: Episodes | None = None) -> Self:
        """`found` spares the search for the log's episodes."""
        found = found or find_episodes(log)
        share = 0 if found is None else float((found.episode >= 0).mean())
        facts = {"in_episodes": share, "no_episodes": obstacle(found)[:2000]}
        return cls.of_times(to_wall(log.time, log.layout.clock), log.layout.clock).model_copy(update=facts)

    @classmethod
    def of_times(cls, time: Ints, clock: Clock) -> Self:
        first, step = int(time[0]), int(np.gcd.reduce(np.diff(time))) or 1
        unit = DAY * clock.ticks_per_second if clock.ticks_per_second else 1
        return cls(clock=clock, first=first, step=step, cycle=_round_up(int(time[-1]) - first + step, unit))

    def over(self, own: Period) -> Self:
        """With a method's own period in place of the log's, whose first time is someone's event."""
        return self.model_copy(update={"first": own.start, "cycle": own.cycle})

    def period(self, options: SampleOptions) -> Period | None:
        """None for the log's own."""
        if (options.duration, options.start, options.until) == (None, None, None):
            return None
        return self.resolve(options.duration, options.start, options.until)

    def resolve(self, duration: str | None, start: str | None, until: str | None = None) -> Period:
        """The period that the options of these names describe."""
        begins, field = self.first, "duration" if until is None else "until"
        if start is not None:
            begins += _round_up(self.moment(start, "start") - self.first, self.step)
        length = self.cycle if duration is None else self._length(duration)
        if until is not None and (length := self.moment(until, "until") - begins) <= 0:
            raise BadOption(f"until: the network only starts at {self.shown(begins)}.", field="until")
        if duration and SECONDS.get(split_duration(duration)[1], DAY) < DAY:  # days are the calendar's
            length = self._converted(self.utc(begins) + length, to_wall) - begins
        if duration and length < self.step:
            raise BadOption(
                f"duration: {duration} is shorter than one step of the log's times.", field="duration"
            )
        low, high = -(2**63), 2**63 - 1
        if second := self.clock.ticks_per_second:
            low, high = max(low, CALENDAR[0] * second), min(high, CALENDAR[1] * second)
        if not low <= begins <= high - length or length >= 2**63:
            field = field if low <= begins <= high - self.cycle else "start"
            raise BadOption(f"{field}: the period goes beyond the times that this log can hold.", field=field)
        return Period(begins, begins + length, self.cycle)

    def in_utc(self, period: Period | None) -> Period | None:
        """A period as the network's own times count it."""
        if period is None:
            return None
        return Period(self.utc(period.start), self.utc(period.stop), period.cycle)

    def utc(self, tick: int) -> int:
        return self._converted(tick, from_wall)

    def shown(self, tick: int) -> str:
        """As an option would give it."""
        clock = self.clock.model_copy(update={"pattern": self.clock.pattern and "%Y-%m-%dT%H:%M:%S"})
        return str(as_text(np.array([self.utc(tick)]), clock)[0])

    def _converted(self, tick: int, convert: Callable[[Ints, Clock], Ints]) -> int:
        """One tick, which may not fit 64 bits yet, to or from wall ticks."""
        second = self.clock.ticks_per_second or 1
        whole = min(max(tick // second, CALENDAR[0]), CALENDAR[1])
        moved = convert(np.array([whole]), self.clock.model_copy(update={"ticks_per_second": 1}))
        return tick + (int(moved[0]) - whole) * second

    def _length(self, duration: str) -> int:
        amount, unit = split_duration(duration)
        if unit in SECONDS and not self.clock.ticks_per_second:
            raise BadOption(
                "duration: the log's times are plain numbers in an unknown unit. "
                "Give a number in that unit, or a multiple of the log's span such as 4x.",
                field="duration",
            )
        units = {name: seconds * (self.clock.ticks_per_second or 0) for name, seconds in SECONDS.items()}
        return round(amount * (units | {"x": self.cycle, "": 10**self.clock.decimals})[unit])

    def moment(self, text: str, field: str) -> int:
        """The time that an option of this name gives."""
        text, second = text.strip(), self.clock.ticks_per_second
        if self.clock.pattern is None and re.fullmatch(f"[+-]?(?:{NUMBER})", text):
            return self._converted(round(Fraction(text) * int(10**self.clock.decimals)), to_wall)
        if not second:
            raise BadOption(f"{field}: the log's times are plain numbers, so give one.", field=field)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise BadOption(
                f"{field}: give a date such as 2026-01-31 or 2026-01-31T09:00.", field=field
            ) from None
        if moment.tzinfo is None:
            offset = self.clock.offset
            if self.clock.time_zone:
                shown = (moment.replace(tzinfo=UTC) - EPOCH) // timedelta(seconds=1)
                offset = shown - int(from_local(np.array([shown]), self.clock.time_zone, 1)[0])
            moment = moment.replace(tzinfo=timezone(timedelta(seconds=offset)))
        return self._converted((moment - EPOCH) // timedelta(microseconds=1) * second // 10**6, to_wall)


def split_duration(duration: str) -> tuple[Fraction, str]:
    """The amount and its unit: "x", one of `SECONDS`, or "" for the file's own."""
    match = re.fullmatch(rf"({NUMBER}) *([a-z]*)", duration.strip().lower().replace("×", "x"))
    if match is None or match[2] not in SPELLINGS or Fraction(match[1]) == 0:
        raise BadOption(
            "duration: give a number above 0 and its unit, such as 28 days, 1.5 years or 90 minutes, "
            "or a multiple of the log's span such as 4x.",
            field="duration",
        )
    return Fraction(match[1]), SPELLINGS[match[2]]


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit
