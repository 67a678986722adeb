"""The options of a report, and of the outside file that it or an evaluation is given."""

from typing import Literal

from pydantic import Field

from tempoloom.models.options.base import Options
from tempoloom.models.options.reading import ReadOptions


class CompareOptions(Options):
    """How to compare a network with a log."""

    same_ids: bool = Field(default=False, description="An id means the same node in both logs.")
    audit: bool = Field(
        default=False, description="Fit again with some nodes and ties held out, to measure leaks."
    )


class SyntheticOptions(Options):
    """How to read a synthetic file that is not in the form of the log."""

    synthetic_source: str | None = Field(default=None, description="Its source column: a name or a number.")
    synthetic_target: str | None = Field(default=None, description="Its target column.")
    synthetic_time: str | None = Field(default=None, description="Its time column.")
    synthetic_time_format: str | None = Field(default=None, description="How its times are written.")
    synthetic_hours: Literal["24-hour", "daytime"] | None = Field(
        default=None, description="Its hours with no AM or PM."
    )
    synthetic_list_separator: str | None = Field(default=None, description="What parts its several targets.")
    synthetic_header: bool | None = Field(default=None, description="Its first row names the columns.")
    synthetic_skip_lines: int | None = Field(
        default=None, ge=0, le=10**6, description="How many lines stand above its table."
    )
    synthetic_separator: str | None = Field(default=None, description="What parts its fields.")
    synthetic_decimal_comma: bool | None = Field(default=None, description="In it, 1,5 is one and a half.")
    synthetic_encoding: str | None = Field(default=None, description="Its text encoding.")
    synthetic_sheet: str | None = Field(default=None, description="Its sheet, if it is a workbook.")

    def reading(self) -> ReadOptions:
        return ReadOptions.parse(**{name: getattr(self, f"synthetic_{name}") for name in SYNTHETIC_OPTIONS})


SYNTHETIC_OPTIONS = tuple(name.removeprefix("synthetic_") for name in SyntheticOptions.model_fields)
"""The reading options that a synthetic file can have of its own."""
