import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.columns.lags import find_lags
from tempoloom.models.errors import BadFile
from tempoloom.models.files.infer import compact
from tempoloom.models.files.read import read, read_in_full
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.write import write_csv
from tempoloom.models.options.reading import ReadOptions

from .support import with_times, written


def moments(year, step, count=120):
    first = datetime(year, 1, 5, tzinfo=UTC)
    return [first + timedelta(**step) * k for k in range(count)]


@pytest.mark.parametrize("year", [1993, 2005, 2024])
@pytest.mark.parametrize(
    ("pattern", "step"),
    [(pattern, {"days": 2}) for pattern in ("%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y")]
    + [("%y%m%d%H", {"hours": 17}), ("%Y%m%d%H", {"hours": 17}), ("%y%m%d%H%M", {"minutes": 1013})]
    + [("%y%m%d%H%M%S", {"seconds": 60_013})],
)
def test_compact_dates_are_dates_and_keep_their_spelling(saved, year, pattern, step):
    times = moments(year, step)
    reading = read_in_full(saved(with_times(*(int(f"{t:{pattern}}") for t in times))), ReadOptions(), None)
    assert reading.log.time.tolist() == [t.timestamp() for t in times]
    assert reading.recipe.time_format == pattern
    assert written(write_csv, reading.log).decode() == with_times(*(f"{t:{pattern}}" for t in times))


@pytest.mark.parametrize("day", ["%y%m%d", "%Y%m%d"])
@pytest.mark.parametrize("hours", ["%H%M%S", "%H:%M:%S"])
def test_hours_may_stand_in_a_column_beside_them(saved, day, hours):
    times = moments(2005, {"seconds": 60_013})
    text = "from,to,date,time\n" + "".join(f"a,b,{t:{day}},{t:{hours}}\n" for t in times)
    for content in (text, re.sub(r",0+(?=[0-9]+[,\n])", ",", text)):
        log = read(saved(content))
        assert log.time.tolist() == [t.timestamp() for t in times]
        assert written(write_csv, log).decode() == text


def test_a_spreadsheets_day_numbers_are_no_days_of_april():
    assert compact.pattern_of(pl.Series("date", range(41_001, 41_300))) is None


def test_steps_and_epochs_are_never_dates():
    rng = np.random.default_rng(0)
    starts = [100_101, 201_201, 930_101, *10 ** rng.uniform(4, 12, 40), *rng.uniform(1.5e9, 1.8e9, 10)]
    for start in map(int, starts):
        for span in (25, 400, 50_000):
            assert compact.pattern_of(pl.Series("time", start + rng.integers(span, size=200))) is None


@pytest.mark.parametrize(
    ("values", "ways"),
    [
        ([930105, 930228, 930301], ["%y%m%d"]),
        ([202303, 202304, 202401, 202402, 202403], ["%Y%m"]),
        (
            [100 * year + month for year in range(2001, 2013) for month in range(1, 13)],
            ["%y%m%d", "%d%m%y", "%Y%m"],
        ),
    ],
)
def test_a_doubt_is_a_question(saved, values, ways):
    with pytest.raises(BadFile) as refusal:
        read(saved(with_times(*values)))
    assert [choice["options"]["time_format"] for choice in refusal.value.choices] == [*ways, "number"]


def test_the_name_settles_a_short_run(saved):
    assert np.diff(read(saved("src,dst,date\na,b,930131\nb,a,930201\n")).time).tolist() == [86_400]


def test_a_stored_dataset_keeps_its_numbers(saved):
    path = saved(with_times(*(f"{t:%y%m%d}" for t in moments(1993, {"days": 2}))))
    assert read(path, recipe=Recipe(edition=1)).time[0] == 930105


@pytest.mark.parametrize("pattern", ["%y%m%d", "%Y%m%d"])
def test_a_second_compact_date_is_a_lag_in_days(saved, pattern):
    times = moments(1993, {"days": 2})
    rows = [f"u{k % 7},v{k},{t:{pattern}},{t + timedelta(k % 9):{pattern}}\n" for k, t in enumerate(times)]
    log = read(saved("source,target,time,due\n" + "".join(rows)))
    lag = find_lags(log)["due"]
    [steps] = lag.measure(log.attributes["due"], log)
    assert steps.to_list() == [k % 9 for k in range(len(times))]
    assert lag.write(steps, None, log).to_list() == log.attributes["due"].to_list()


def test_yymmdd(shared):
    log = read(shared / "data/cases/yymmdd.csv", ReadOptions(source="account_id", target="account"))
    assert log.time[0] == datetime(1993, 1, 5, tzinfo=UTC).timestamp()
