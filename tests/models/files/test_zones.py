"""Named zones, against Python's own zoneinfo."""

import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tempoloom.models.attributes.columns.lags import find_lags
from tempoloom.models.attributes.rules.search import find_rules
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import wall_clock
from tempoloom.models.files.read import read, read_in_full
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.write import write_csv
from tempoloom.models.layout import Clock
from tempoloom.models.options.reading import ReadOptions

from .support import parquet, with_times, write_parquet, written

ZONES = ["Europe/Berlin", "America/New_York", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kolkata"]
YEAR = np.arange(1_483_228_800, 1_514_764_800, 1200)
"""2017, in steps of 20 minutes."""


def moments(zone, days=range(0, 360, 5)):
    return [datetime(2024, 1, 13, 9, 30, tzinfo=ZoneInfo(zone)) + timedelta(day) for day in days]


def seconds(times):
    return [time.timestamp() for time in times]


@pytest.mark.parametrize("zone", ZONES)
def test_local_time_both_ways(zone):
    rules, clock = ZoneInfo(zone), Clock(ticks_per_second=1000, time_zone=zone)
    shown = [datetime.fromtimestamp(t, rules).replace(tzinfo=UTC) for t in YEAR.tolist()]
    assert (wall_clock.local(YEAR * 1000, clock) // 1000).tolist() == seconds(shown)
    meant = [datetime.fromtimestamp(t, UTC).replace(tzinfo=rules) for t in YEAR.tolist()]
    assert wall_clock.from_local(YEAR, zone, 1).tolist() == seconds(meant)


@pytest.mark.parametrize("zone", ZONES[:3])
def test_wall_ticks_are_local_but_for_a_few_hours_and_keep_order_and_grid(zone):
    clock = Clock(ticks_per_second=1, time_zone=zone, offset=3600)
    wall = wall_clock.to_wall(YEAR, clock)
    assert set(np.diff(wall)) == {0, 1200, 2400}
    assert np.count_nonzero(wall + 3600 != wall_clock.local(YEAR, clock)) <= 9
    back = wall_clock.from_wall(wall, clock)
    assert abs(back - YEAR).max() <= 1200
    assert np.count_nonzero(back != YEAR) <= 3


@pytest.mark.parametrize(
    ("zone", "spell"),
    [
        ("Europe/Berlin", datetime.isoformat),
        ("America/Chicago", "{:%d/%b/%Y:%H:%M:%S %z}".format),
        ("Australia/Sydney", lambda t: str(t).removesuffix(":00")),
        ("America/Los_Angeles", "{:%m/%d/%Y %I:%M %p %Z}".format),
        ("America/New_York", "{:%a %b %d %H:%M:%S %Z %Y}".format),
        ("Europe/London", "{:%Y-%m-%d %H:%M %Z}".format),
        ("Europe/Athens", "{:%Y-%m-%d %H:%M:%S %z %Z}".format),
        ("America/Denver", "{:%a %d %b %Y %H:%M:%S %z (%Z)}".format),
        ("Europe/Paris", lambda t: f"{t.isoformat()}[{t.tzinfo}]"),
        ("America/Toronto", lambda t: f"{t:%Y-%m-%d %H:%M:%S} {t.tzinfo}"),
    ],
)
def test_a_zone_is_found_and_written_as_it_came(saved, zone, spell):
    text = with_times(*map(spell, moments(zone)))
    reading = read_in_full(path := saved(text), ReadOptions(), None)
    for log in (reading.log, read(path, recipe=reading.recipe)):
        assert log.time.tolist() == seconds(moments(zone))
        assert log.layout.clock.time_zone == zone
        assert written(write_csv, log).decode() == text
    assert pl.read_parquet(io.BytesIO(written(write_parquet, log)))["time"].dtype.time_zone == zone


def test_a_pattern_with_an_offset_finds_the_zone_too(saved):
    path = saved(with_times(*(f"{t:%Y|%j %H.%M %z}" for t in moments("Europe/Berlin"))))
    assert read(path, ReadOptions(time_format="%Y|%j %H.%M %z")).layout.clock.time_zone == "Europe/Berlin"


@pytest.mark.parametrize(
    ("times", "zone"),
    [
        ([t.isoformat() for t in moments("Europe/Berlin", range(9))], ""),
        ([f"{t:%Y-%m-%d %H:%M %Z}" for t in moments("Europe/Berlin", range(9))], "Europe/Berlin"),
        ([f"{t:%Y-%m-%d %H:%M} EST" for t in moments("UTC")], ""),
        ([f"{t:%Y-%m-%dT%H:%M}+0{k % 3}:00" for k, t in enumerate(moments("UTC"))], ""),
    ],
    ids=["one offset", "one season by name", "one name all year", "senders in several zones"],
)
def test_a_zone_needs_evidence(saved, times, zone):
    assert read(saved(with_times(*times))).layout.clock.time_zone == zone


def test_a_typed_column_names_its_zone(saved):
    times = moments("America/Toronto", range(3))
    columns = {"source": ["a"] * 3, "target": ["b"] * 3, "time": times}
    frame = pl.DataFrame(columns, schema_overrides={"time": pl.Datetime("us", "America/Toronto")})
    for source in (frame, pd.DataFrame(columns), saved(parquet(frame))):
        assert read(source).to_frame().equals(frame)
        assert read(source).to_frame().schema == frame.schema


@pytest.mark.parametrize(
    ("zone", "spell"),
    [
        ("Europe/Madrid", datetime.isoformat),
        ("Europe/Madrid", "{:%Y-%m-%d %H:%M}".format),
        ("Europe/London", lambda t: f"{t.astimezone(UTC):%Y-%m-%dT%H:%M}Z"),
        ("Europe/Madrid", lambda t: int(t.timestamp())),
        ("Asia/Shanghai", "{:%Y-%m-%d %H:%M %Z}".format),
        ("Asia/Kolkata", "{:%Y-%m-%d %H:%M %Z}".format),
    ],
)
def test_the_option_names_the_zone_and_the_spelling_stays(saved, zone, spell):
    text = with_times(*map(spell, moments(zone)))
    log = read(saved(text), ReadOptions(time_zone=zone))
    assert log.time.tolist() == seconds(moments(zone))
    assert set(wall_clock.local(log.time, log.layout.clock) % 86_400) == {9.5 * 3600}
    assert written(write_csv, log).decode() == text


def test_an_unknown_zone_or_an_ambiguous_name_is_refused(saved):
    with pytest.raises(BadOption, match="Europe/Berlin"):
        read(saved(with_times("2024-01-01 09:30")), ReadOptions(time_zone="Berlin"))
    with pytest.raises(BadFile) as refusal:
        read(saved(with_times("2024-01-01 09:30 IST")))
    assert refusal.value.field == "time_zone"


def test_a_stored_dataset_keeps_its_one_offset_and_its_skipped_rows(saved):
    times = [*map(datetime.isoformat, moments("Europe/Berlin")), "2024-05-01 09:30 BST"]
    log = read(saved(with_times(*times)), recipe=Recipe(edition=2))
    assert (len(log), log.layout.clock.zone, log.layout.clock.time_zone) == (len(times) - 1, "+02:00", "")


def test_a_column_of_abbreviations_follows_the_date(saved):
    rows = "".join(f"u{k},v{k},{t:%Y-%m-%d %H:%M,%Z}\n" for k, t in enumerate(moments("America/Los_Angeles")))
    [found] = find_rules(Screen(read(saved("source,target,time,zone\n" + rows)), "events"))
    later = read(saved(with_times("2031-03-09 01:59", "2031-03-09 03:00")))
    drawn = found.rule.apply(pl.DataFrame({"zone": ["", ""]}), later, np.random.default_rng(0))
    assert drawn["zone"].to_list() == ["PST", "PDT"]


def test_eastern_time_is_either_of_its_two(saved):
    times = moments("America/New_York")
    assert read(saved(with_times(*(f"{t:%Y-%m-%d %H:%M} ET" for t in times)))).time.tolist() == seconds(times)


def test_second_times_follow_the_zone(saved):
    times = moments("Europe/Berlin")
    columns = {
        "time": [t.isoformat() for t in times],
        "ended": [(t.astimezone(UTC) + timedelta(hours=130)).astimezone(t.tzinfo).isoformat() for t in times],
        "due": [(t.replace(hour=0, minute=0) + timedelta(30)).isoformat() for t in times],
        "day": [f"{t + timedelta(2):%Y-%m-%d}" for t in times],
    }
    log = read(pl.DataFrame({"source": range(len(times)), "target": "b", **columns}))
    lags = find_lags(log)
    for name, hours in {"ended": 130, "due": 30 * 24, "day": 48}.items():
        [steps] = lags[name].measure(log.attributes[name], log)
        assert set(steps * lags[name].size) == {hours * 3600}
        assert lags[name].write(steps, None, log).to_list() == columns[name]
