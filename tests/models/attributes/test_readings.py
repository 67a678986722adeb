"""Times of day and durations are numbers, and no ids."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import tempoloom
from tempoloom.models.attributes.columns.readings import Reading

MIDNIGHT = datetime(2025, 1, 1)
TICKS = {"%H:%M": 60e6, "%H:%M:%S": 1e6, "%H:%M:%S.%f": 1, "%I:%M %p": 60e6, "%I:%M:%S%p": 1e6}
"""Microseconds, for each spelling."""


@given(st.lists(st.integers(0, 86_400 * 10**6 - 1)), st.sampled_from(list(TICKS)))
def test_a_time_of_day_is_counted_and_spelt_as_strftime_has_it(microseconds, pattern):
    microseconds = [3600 * 10**6, *microseconds]
    column = pl.Series([f"{MIDNIGHT + timedelta(microseconds=each):{pattern}}" for each in microseconds])
    reading = Reading.find(column := column.append(pl.Series([None], dtype=pl.String)))
    counts = reading.measure(column)
    assert counts.to_list() == [*(each // int(TICKS[pattern]) for each in microseconds), None]
    assert reading.write(counts).equals(column)


@pytest.mark.parametrize(
    ("texts", "counts", "written"),
    [
        (["100:00:01", "-00:00:30"], [360_001, -30], None),
        (
            ["2 days 00:00:01", "00:01:00", "1 day"],
            [172_801, 60, 86_400],
            ["2 days 00:00:01", "0 days 00:01:00", "1 days 00:00:00"],
        ),
        (["0:00:01.5", "0:00:02.25", "n/a"], [150, 225, None], ["0:00:01.50", "0:00:02.25", None]),
    ],
)
def test_a_duration_may_be_long_or_negative(texts, counts, written):
    reading = Reading.find(column := pl.Series(texts))
    assert reading.measure(column).to_list() == counts
    assert reading.write(pl.Series(counts)).to_list() == (written or texts)


@pytest.mark.usefixtures("hasty")
def test_the_lengths_of_calls_keep_their_distribution_also_under_their_own_config():
    rng, count = np.random.default_rng(0), 2000
    seconds = rng.exponential(600, count).astype(int)
    calls = pl.DataFrame(
        {
            "source": rng.integers(200, size=count),
            "target": rng.integers(200, 260, count),
            "time": pl.from_epoch(pl.Series(1_735_689_600 + rng.integers(9_000_000, size=count))),
            "length": [f"0 days {MIDNIGHT + timedelta(seconds=int(each)):%H:%M:%S}" for each in seconds],
        }
    )
    for columns in ({}, {"length": {"role": "second time"}}):
        made = tempoloom.fit(calls, columns=columns).sample(seed=1).to_frame()["length"]
        drawn = made.str.to_time("0 days %H:%M:%S").cast(pl.Int64) // 10**9
        assert ks_2samp(drawn, seconds).statistic < 0.03
