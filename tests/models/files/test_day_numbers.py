"""A sheet whose dates have lost their format reads as the one that has kept it."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, with_times

SECONDS = np.random.default_rng(0).integers(300 * 86_400, size=60).tolist()
MOMENTS = [datetime(2023, 7, 16) + timedelta(seconds=each) for each in SECONDS]


def serial(moment, decimals=10):
    return f"{(moment - datetime(1899, 12, 30)) / timedelta(days=1):.{decimals}f}"


def sheet(header, *columns):
    rows = (
        ";".join([f"a{n % 7}", f"a{n % 5}", *cells]) for n, cells in enumerate(zip(*columns, strict=True))
    )
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    ("header", "decimals"),
    [("from;to;InvoiceDate", 5), ("from;to;time", 10), ("from;to;booked", 10), ("", 10)],
)
def test_day_numbers_are_the_dates_that_they_stand_for(saved, header, decimals, mark):
    clean = read(saved(sheet(header, map(str, MOMENTS))))
    path = saved(sheet(header, [serial(each, decimals).replace(".", mark) for each in MOMENTS]))
    assert (events(read(path)), read(path).layout) == (events(clean), clean.layout)
    assert events(read(path, recipe=inspect(path).recipe)) == events(clean)
    assert events(read_strictly(path, ReadOptions()).log) == events(clean)


def test_whole_days_join_their_hours_and_second_times_follow(saved):
    days = [each.replace(hour=0, minute=0, second=0) for each in MOMENTS]
    hours, due = [f"{each:%H:%M:%S}" for each in MOMENTS], [each + timedelta(days=30) for each in days]
    clean, lost = (
        read(saved(sheet("from;to;date;time;due_date", map(spell, days), hours, map(spell, due))))
        for spell in (lambda day: f"{day:%Y-%m-%d}", lambda day: serial(day, 0))
    )
    assert (events(lost), lost.layout) == (events(clean), clean.layout)


@pytest.mark.parametrize(("times", "first"), [((45123, 45131), 0), ((45123.5, 45131.5), 43_200)])
def test_numbers_that_could_be_either_are_a_question(saved, times, first):
    path = saved(with_times(*times))
    with pytest.raises(BadFile, match="day numbers or plain numbers") as refusal:
        read(path)
    dates, numbers = (inspect(path, ReadOptions(**each["options"])) for each in refusal.value.choices)
    assert (dates.span, numbers.span) == (8 * 86_400, 8)
    assert read(path, ReadOptions(time_format="spreadsheet")).time[0] == 1_689_465_600 + first
    assert read(path, recipe=Recipe(edition=2)).layout.clock.pattern is None


def test_the_seconds_of_a_working_day_stay_numbers(saved):
    seconds = np.random.default_rng(0).uniform(34_200, 57_600, 50).round(9)
    assert inspect(saved(with_times(*seconds))).time_format == "plain numbers"


def test_beside_dates_only_numbers_that_follow_them_are_second_times(saved):
    shipped = [each.replace(microsecond=0) + timedelta(days=2) for each in MOMENTS]
    unrelated = [serial(each, 0) for each in reversed(MOMENTS)]
    text = sheet(
        "from;to;time;shipped;x", map(str, MOMENTS), [serial(each, 5) for each in shipped], unrelated
    )
    found = read(saved(text)).attributes
    assert found["shipped"].to_list() == sorted(map(str, shipped))
    assert found["x"].dtype.is_integer()
