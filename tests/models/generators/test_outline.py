import polars as pl
import pytest

import tempoloom
from tempoloom.models.errors import BadOption
from tempoloom.models.generators.outline import DAY, Outline

MONDAY = 1_740_960_000
DATES = ["2025-03-03T09:00:00+02:00", "2025-03-03T09:00:20+02:00", "2025-03-05T17:00:00+02:00"]
DAYS = ["2025-03-03", "2025-03-04", "2025-03-16"]
MILLISECONDS = [1000 * MONDAY, 1000 * MONDAY + 1, 1000 * MONDAY + 5000]
NUMBERS = [0.5, 1.0, 10.0]


def outline(times):
    return Outline.of(
        tempoloom.read(pl.DataFrame({"source": list("abc"), "target": list("bca"), "time": times}))
    )


@pytest.mark.parametrize(
    ("times", "duration", "start", "begins", "length"),
    [
        (DATES, "2x", None, MONDAY + 7 * 3600, 6 * DAY),
        (DATES, "36H", "2025-03-10", MONDAY + 7 * DAY - 2 * 3600, 36 * 3600),
        (DATES, "90", "2025-03-03T00:00:01Z", MONDAY + 20, 90),
        (DATES, "1 year", None, MONDAY + 7 * 3600, 365 * DAY),
        (DATES, "52 Weeks", None, MONDAY + 7 * 3600, 364 * DAY),
        (DATES, "12 months", None, MONDAY + 7 * 3600, 365 * DAY),
        (DAYS, None, "2025-03-04 10:30", MONDAY + 2 * DAY, 14 * DAY),
        (MILLISECONDS, "1.5 d", "2025-03-04", 1000 * (MONDAY + DAY), 1500 * DAY),
        (MILLISECONDS, "250", str(1000 * MONDAY + 7), 1000 * MONDAY + 7, 250),
        (NUMBERS, "3x", None, 5, 300),
        (NUMBERS, "2.5", "-1", -10, 25),
    ],
)
def test_a_period_is_read_on_the_clock_of_the_log(times, duration, start, begins, length):
    assert outline(times).resolve(duration, start)[:2] == (begins, begins + length)


@pytest.mark.parametrize(
    ("times", "duration", "start", "cause"),
    [
        (DATES, "3m", None, "90 minutes"),
        (DATES, "0x", None, "multiple"),
        (DATES, "9000y", None, "duration: the period goes beyond"),
        (DATES, None, "03/04/2025", "such as 2026-01-31"),
        (DAYS, "6h", None, "shorter than one step"),
        (NUMBERS, "28d", None, "unknown unit"),
        (NUMBERS, None, "2025-03-04", "plain numbers"),
        (NUMBERS, None, "9" * 20, "start: the period goes beyond"),
    ],
)
def test_a_period_that_cannot_be_filled_is_refused_with_its_cause(times, duration, start, cause):
    with pytest.raises(BadOption, match=cause):
        outline(times).resolve(duration, start)
