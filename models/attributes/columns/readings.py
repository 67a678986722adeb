"""Readings of a clock or a stopwatch, such as 6:03 PM or 00:12:49. They are learned as numbers."""

from typing import Self

import polars as pl
from pydantic import Field

from tempoloom.models.attributes.rows import DAY, HOUR
from tempoloom.models.layout import Frozen
from tempoloom.models.privacy.identifiers import READING


class Reading(Frozen):
    """How a column spells its times of day or durations, which are counted in its last digit."""

    has_days: bool
    has_seconds: bool
    decimals: int = Field(ge=0, le=9)
    hour_digits: int = Field(ge=1, le=2)
    halves: tuple[str, str] | None = None
    """What follows a time before noon, and one after it."""
    within_a_day: bool

    @classmethod
    def find(cls, column: pl.Series) -> Self | None:
        if column.dtype != pl.String or 2 * (parts := _parts(column))["hours"].count() <= column.count():
            return None
        half = next(iter(parts["half"].drop_nulls()), None)
        has_days = bool(parts["days"].count())
        return cls(
            has_days=has_days,
            has_seconds=bool(parts["seconds"].count()),
            decimals=parts.select(pl.col("fraction").str.len_chars().max()).item() or 0,
            hour_digits=1 + bool(parts["hours"].str.contains("^0[0-9]").any()),
            halves=half
            and tuple(half.translate(str.maketrans(*each)) for each in (("Pp", "Aa"), ("Aa", "Pp"))),
            within_a_day=not (has_days or parts["sign"].count() or (parts["hours"].cast(int) >= 24).any()),
        )

    @property
    def size(self) -> float:
        """Of the last digit, in seconds."""
        return 10.0**-self.decimals if self.has_seconds else 60

    def measure(self, column: pl.Series) -> pl.Series:
        days, hours, minutes, seconds = (
            pl.col(each).cast(pl.Int64).fill_null(0) for each in ("days", "hours", "minutes", "seconds")
        )
        half = pl.col("half")
        hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * half.str.contains("[Pp]"))
        fraction = ("0" + pl.col("fraction").fill_null("").str.pad_end(9, "0")).str.head(1 + self.decimals)
        whole = days * DAY + hours * HOUR + minutes * 60 + seconds
        count = whole * 10**self.decimals + fraction.cast(pl.Int64) if self.has_seconds else whole // 60
        signed = pl.when(pl.col("sign").is_null()).then(count).otherwise(-count)
        read = pl.when(pl.col("hours").is_not_null() | pl.col("days").is_not_null()).then(signed)
        return _parts(column.cast(pl.String)).select(read.alias(column.name)).to_series()

    def write(self, counts: pl.Series) -> pl.Series:
        per_minute = 60 * 10**self.decimals if self.has_seconds else 1
        count = pl.first().clip(0, 24 * 60 * per_minute - 1) if self.within_a_day else pl.first()
        minutes, rest = count.abs() // per_minute, count.abs() % per_minute
        hours = minutes // 60 % 24 if self.has_days else minutes // 60
        parts = [
            pl.when(count < 0).then(pl.lit("-")).otherwise(pl.lit("")),
            *[pl.format("{} days ", minutes // (24 * 60))] * self.has_days,
            _padded((hours + 11) % 12 + 1 if self.halves else hours, self.hour_digits),
            ":" + _padded(minutes % 60, 2),
            *[":" + _padded(rest // 10**self.decimals, 2)] * self.has_seconds,
            *["." + _padded(rest % 10**self.decimals, self.decimals)] * bool(self.decimals),
        ]
        if self.halves:
            parts.append(pl.when(hours < 12).then(pl.lit(self.halves[0])).otherwise(pl.lit(self.halves[1])))
        return counts.to_frame().select(pl.concat_str(parts).alias(counts.name)).to_series()


def _parts(column: pl.Series) -> pl.DataFrame:
    return column.str.strip_chars().str.extract_groups(READING).struct.unnest()


def _padded(number: pl.Expr, digits: int) -> pl.Expr:
    return number.cast(pl.String).str.zfill(digits)
