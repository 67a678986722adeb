"""Networks keep local hours on both sides of a clock change."""

import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.rules.search import find_rules
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.files.read import read
from tempoloom.models.generators.fitting import fit
from tempoloom.models.generators.generator import Generator
from tempoloom.models.generators.outline import Outline
from tempoloom.models.options.generating import FitOptions

pytestmark = pytest.mark.usefixtures("hasty")

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture(scope="module")
def office():
    """Weekdays from 9 to 17, for four weeks on either side of 31 March 2024."""
    rng = np.random.default_rng(0)
    days = [day for day in rng.integers(56, size=900).tolist() if day % 7 < 5]
    first = datetime(2024, 3, 4, 9, tzinfo=BERLIN)
    times = [first + timedelta(day, int(rng.integers(8 * 3600))) for day in days]
    columns = {
        "source": rng.integers(40, size=len(times)),
        "target": rng.integers(40, size=len(times)),
        "time": [time.isoformat() for time in times],
        "ended": [(time + timedelta(minutes=int(rng.integers(1, 30)))).isoformat() for time in times],
        "hour": [time.hour for time in times],
        "shift": ["early" if time.hour < 13 else "late" for time in times],
    }
    return read(pl.DataFrame(columns))


@pytest.fixture(scope="module")
def generator(office):
    return Generator.loads(fit(office, FitOptions()).dumps())


@pytest.mark.parametrize("options", [{}, {"start": "2027-10-04"}, {"start": "2027-01-04", "duration": "26w"}])
def test_hours_offsets_and_columns_follow_the_date(generator, options):
    generator.sample(seed=1, **options).write(text := io.BytesIO())
    rows = pl.read_csv(text.getvalue())
    times, ends = ([*map(datetime.fromisoformat, rows[name])] for name in ("time", "ended"))
    assert all(time.utcoffset() == time.astimezone(BERLIN).utcoffset() for time in times + ends)
    assert len({time.utcoffset() for time in times}) == 2
    assert np.mean([9 <= time.hour < 17 and time.weekday() < 5 for time in times]) > 0.99
    assert all(
        timedelta(0) < end - time < timedelta(minutes=31) for time, end in zip(times, ends, strict=True)
    )
    assert rows["hour"].to_list() == [time.hour for time in times]
    assert (rows["shift"] == pl.Series(["early" if t.hour < 13 else "late" for t in times])).mean() > 0.99


def test_the_hour_is_found_to_be_local(office):
    assert "hour is the hour of time" in [rule.text for rule in find_rules(Screen(office, "events"))]


@pytest.mark.parametrize(
    ("start", "duration", "first", "hours"),
    [
        ("2027-01-04T09:00", "1d", "2027-01-04T08:00", 24),
        ("2027-07-05T09:00", "1d", "2027-07-05T07:00", 24),
        ("2027-07-05T09:00Z", "1d", "2027-07-05T09:00", 24),
        ("2027-03-27T09:00", "1d", "2027-03-27T08:00", 23),
        ("2027-03-27T09:00", "24h", "2027-03-27T08:00", 24),
        ("2027-10-30T09:00", "1d", "2027-10-30T07:00", 25),
        ("2027-03-28T03:00", "2h", "2027-03-28T01:00", 2),
    ],
)
def test_a_start_is_local_and_a_day_is_the_calendars(office, start, duration, first, hours):
    outline = Outline.of(office)
    period = outline.in_utc(outline.resolve(duration, start))
    assert period.start == datetime.fromisoformat(first).replace(tzinfo=UTC).timestamp()
    assert period.stop - period.start == hours * 3600
