"""The options of a report, and of the outside file that it or an evaluation is given."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from tempoloom.models.errors import BadOption
from tempoloom.models.options.base import Options
from tempoloom.models.options.reading import ReadOptions

MOST_CHECKS, CHECKS_BYTES = 50, 1 << 20


class CompareOptions(Options):
    """How to compare a network with a log."""

    same_ids: bool = Field(default=False, description="An id means the same node in both logs.")
    audit: bool = Field(
        default=False, description="Fit again with some nodes and ties held out, to measure leaks."
    )


def _share(given: Any) -> Any:
    percent = re.fullmatch(r"(\d+\.?\d*) ?%", given) if isinstance(given, str) else None
    return float(percent[1]) / 100 if percent else given


class Check(Options):
    """A query whose answers must agree between a log and its network."""

    name: str = Field(min_length=1, max_length=100, description="The report holds it, but not the query.")
    sql: str = Field(min_length=1, max_length=10_000, description="A SELECT in SQLite, on events and nodes.")
    tolerance: Annotated[float, BeforeValidator(_share)] = Field(
        ge=0, description="How far each answer may be off, as a share of the real one: 0.05, or 5%."
    )
    margin: float = Field(default=0, ge=0, description="A difference that passes whatever the tolerance.")


class CheckOptions(Options):
    """The user's own queries."""

    checks: tuple[Check, ...] = Field(
        default=(),
        description="SQL queries to run on both logs: TOML with a [[checks]] table for each, or a JSON list.",
    )

    @classmethod
    def of(cls, given: Any) -> Self:
        """From the path of a file, its bytes, or a list of checks."""
        if isinstance(given, str | os.PathLike):
            with Path(given).expanduser().open("rb") as stream:
                given = stream.read(CHECKS_BYTES + 1)
        if given is None:
            return cls()
        listed = _listed(given) if isinstance(given, bytes) else given
        if not isinstance(listed, list | tuple) or len(listed) > MOST_CHECKS:
            raise _refused(f"it must be a list of up to {MOST_CHECKS} checks. {EXAMPLE}")
        return cls(checks=tuple(_check(place, each) for place, each in enumerate(listed, 1)))


EXAMPLE = "Each is a [[checks]] table with a name, sql and a tolerance."


def _listed(data: bytes) -> Any:
    if len(data) > CHECKS_BYTES:
        raise _refused(f"it may have at most {CHECKS_BYTES:,} bytes.")
    try:
        text = data.decode("utf-8-sig").strip()
        if text.startswith("[") and text[1:].lstrip().startswith(("{", "]")):
            return json.loads(text)
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _refused(f"it is not TOML in UTF-8. {error}. {EXAMPLE}") from None
    if list(document) != ["checks"]:
        raise _refused(f"it must hold checks and nothing else. {EXAMPLE}")
    return document["checks"]


def _check(place: int, given: Any) -> Check:
    if isinstance(given, Check):
        return given
    if not isinstance(given, Mapping):
        raise _refused(f"number {place} is no table. {EXAMPLE}")
    try:
        return Check.parse(**{str(name): value for name, value in given.items()})
    except BadOption as error:
        raise _refused(f"in number {place}, {error}") from None


def _refused(reason: str) -> BadOption:
    return BadOption(f"checks: {reason}", field="checks")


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
