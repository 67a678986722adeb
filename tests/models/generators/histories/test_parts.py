"""The parts of a table's histories, against slow and obvious twins."""

from collections import Counter
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from dateutil.rrule import DAILY, FR, MO, MONTHLY, TH, TU, WE, WEEKLY, rrule
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.attributes.kinds import find_kinds
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.errors import BadFile
from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.dealing import resized
from tempoloom.models.generators.histories.moments import Moments
from tempoloom.models.generators.histories.months import levelled
from tempoloom.models.generators.histories.partners import choices_of, openers_of
from tempoloom.models.generators.histories.rows import Calendar, Rows, codes
from tempoloom.models.generators.histories.series import find_series, recombined, unfolded
from tempoloom.models.generators.storage import pack, unpack
from tests.models.generators.histories.tables import ENDS, bank
from tests.models.generators.weave.test_constraints import habits, odd_logs

DAY, EPOCH, WORKING = 86_400, date(1970, 1, 1), (MO, TU, WE, TH, FR)
RULES = {
    "daily": {"freq": DAILY},
    "working days": {"freq": DAILY, "byweekday": WORKING},
    "weekly": {"freq": WEEKLY, "byweekday": TU},
    "fortnightly": {"freq": WEEKLY, "interval": 2},
    "the 12th": {"freq": MONTHLY, "bymonthday": 12},
    "the last day": {"freq": MONTHLY, "bymonthday": -1},
    "the last working day": {"freq": MONTHLY, "byweekday": WORKING, "bysetpos": -1},
    "the first working day": {"freq": MONTHLY, "byweekday": WORKING, "bysetpos": 1},
    "quarterly": {"freq": MONTHLY, "interval": 3, "bymonthday": 15},
}


@pytest.mark.parametrize("rule", RULES)
def test_a_series_folds_and_unfolds_into_the_dates_of_dateutil(rule):
    days = [(each.date() - EPOCH).days for each in rrule(dtstart=date(2023, 1, 2), count=16, **RULES[rule])]
    time, source = np.tile(days, 8) * DAY + 3600, np.arange(8).repeat(len(days))
    rows, rng = Rows(source, source + 8, time, 0 * time).in_time_order(), np.random.default_rng(0)
    calendar = Calendar(60, DAY, int(time.min()), int(time.max()))
    series, inside = find_series(rows, calendar, rng)
    assert (inside.all(), len(series.kind)) == (True, 8)
    again = unfolded(series, np.zeros((1, peers.QUANTILES + 1), int), calendar, rng)
    assert sorted(zip(*again, strict=True)) == sorted(zip(*rows, strict=True))


def test_a_series_keeps_its_share_of_misses():
    rng, first = np.random.default_rng(0), (date(2024, 1, 1) - EPOCH) // timedelta(1)
    source, week = np.nonzero(rng.random((100, 40)) > 0.1)
    rows = Rows(source, source + 100, (first + 7 * week) * DAY, 0 * week).in_time_order()
    series, _ = find_series(rows, Calendar(DAY, DAY, int(rows.time[0]), int(rows.time[-1])), rng)
    assert series.misses.mean() == pytest.approx(0.1, abs=0.02)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 6)), min_size=1, max_size=200)
)
def test_a_history_that_is_not_recombined_gets_its_own_ties_back(rows):
    source, time, target = np.array(sorted(rows)).T
    moment = codes(source, time)
    opener = openers_of(source, moment, choices_of(source, moment, target), np.random.default_rng(0))
    assert Counter(Counter(opener.tolist()).values()) == Counter(
        Counter(zip(source, target, strict=True)).values()
    )
    assert (target[opener] == target).all()


@given(st.integers(0, 300), st.integers(1, 20), st.integers(0, 99))
def test_cells_are_large_enough_and_exchanges_stay_in_their_strata(count, least, seed):
    rng = np.random.default_rng(seed)
    traits, stratum = rng.random((count, 3)), rng.integers(3, size=count)
    cell = peers.cells(traits, stratum, rng, least)
    size, whole = np.bincount(cell)[cell], np.bincount(stratum)[stratum]
    assert ((size >= np.minimum(least, whole)) & (size < 2 * least)).all()
    passed = peers.passed_round(cell, rng)
    assert ((passed != np.arange(count)) == (size > 1)).all()
    for permutation in (passed, peers.matched(traits, rng.random((count, 3)), stratum, rng, least)):
        assert sorted(permutation) == list(range(count))
        assert (stratum[permutation] == stratum).all()


def test_blurring_keeps_a_distribution_and_loses_its_values_and_extremes():
    rng = np.random.default_rng(0)
    values = np.append(rng.integers(10**9, size=2000), 10**12)
    blurred = peers.blurred(values, 0 * values, rng)
    assert np.quantile(blurred, [0.1, 0.5, 0.9]) == pytest.approx(
        np.quantile(values, [0.1, 0.5, 0.9]), rel=0.05
    )
    assert blurred.max() < 10**9
    assert np.isin(blurred, values).mean() < 0.01


@given(st.integers(6, 1500), st.integers(0, 99))
def test_no_blurred_value_of_a_sparse_stratum_is_a_real_one_or_as_far_out_as_its_extremes(count, seed):
    values = (rng := np.random.default_rng(seed)).integers(10**14, size=count)
    blurred = peers.blurred(values, 0 * values, rng)
    assert not np.isin(blurred, values).any()
    assert np.sort(values)[2] < blurred.min() <= blurred.max() < np.sort(values)[-3]


def test_dense_times_of_day_come_out_on_real_seconds_only_by_chance_and_a_timetable_stays():
    rng = np.random.default_rng(0)
    members, others = rng.integers(8 * 3600, 20 * 3600, (2, 20_000))
    values = np.append(members, np.full(500, 3 * 3600))
    blurred = peers.blurred(values, 0 * values, rng)
    assert np.isin(members, blurred).mean() == pytest.approx(np.isin(others, blurred).mean(), abs=0.03)
    assert np.mean(blurred == 3 * 3600) == pytest.approx(np.mean(values == 3 * 3600), rel=0.1)
    assert ((blurred > 3 * 3600) & (blurred < 8 * 3600 - 60)).sum() < 5


def test_sessions_move_by_weeks_until_each_month_has_its_rows_and_none_to_a_closed_day():
    rng, first = np.random.default_rng(0), (date(2024, 3, 1) - EPOCH).days
    days = np.setdiff1d(first + np.arange(92), first + np.array([28, 29, 30, 31]))
    time, size = rng.choice(days, 3000) * DAY + 40_000, rng.integers(1, 30, 3000)
    session, calendar = np.arange(3000), Calendar(1, DAY, int(time.min()), int(time.max()))
    drifted = time + 14 * DAY * ((time // DAY - first) // 7 == 3)
    moments = Moments(session, time, size, 1.0 * size, *np.zeros((3, 3000), np.int64), session)
    level = levelled(moments, session, drifted, calendar, rng)

    def by_month(times):
        return np.bincount([(EPOCH + timedelta(int(each // DAY))).month for each in times], size)[3:]

    assert by_month(drifted)[1] > 1.15 * by_month(time)[1]
    assert by_month(level) == pytest.approx(by_month(time), rel=0.021)
    assert ((level - drifted) % (7 * DAY) == 0).all()
    assert np.isin(level // DAY, days).all()
    assert np.mean(level != drifted) < 0.15


@pytest.mark.parametrize("seed", range(10))
def test_what_the_largest_of_a_few_targets_lose_makes_no_other_one_larger_than_they_were(seed):
    degree = [40, 50, 70, 75, 100, 105, 120, 170, 220, 330]
    node = np.repeat(np.arange(10), degree)
    assert np.bincount(resized(node, 0 * node, np.random.default_rng(seed))).max() < 1.15 * max(degree)


def test_a_kind_is_a_category_that_tells_of_times_or_ends():
    frame, rng = bank(), np.random.default_rng(0)
    frame = frame.with_columns(status=rng.choice(["open", "closed"], len(frame)))
    assert find_kinds(Screen(tempoloom.read(frame, **ENDS), "events")) == ["type"]


@pytest.mark.usefixtures("hasty")
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    odd_logs(),
    st.sampled_from([1, 3600, 7 * DAY]),
    st.sampled_from([{}, {"scale": 0.3}, {"scale": 2, "duration": "2x"}]),
)
def test_any_table_can_be_sampled_and_keeps_its_hard_rules(log, unit, options):
    at = pl.from_epoch(pl.Series(1_700_000_000 + log.time % 5000 * unit))
    frame = pl.DataFrame(
        {"payer": log.source, "payee": log.target, "at": at, "type": np.where(log.time % 3, "sale", "rent")}
    )
    real = tempoloom.read(frame, **ENDS, bipartite=False)
    network = tempoloom.Generator.loads(tempoloom.fit(real).dumps()).sample(seed=1, **options)
    assert habits(real) <= habits(network)
    assert options or (real.time[0] <= network.time[0] and network.time[-1] <= real.time[-1])


@pytest.mark.usefixtures("hasty")
def test_a_damaged_array_is_refused_or_harmless():
    generator = tempoloom.fit(bank(40), **ENDS)
    _, _, arrays = unpack(generator.dumps())
    for name in (name for name in arrays if ".histories." in name):
        sound = arrays[name]
        for damaged in (
            np.full_like(sound, -(2**62) if sound.dtype != bool else True),
            sound.ravel()[:-1],
            None,
        ):
            edited = {key: each for key, each in (arrays | {name: damaged}).items() if each is not None}
            try:
                loaded = tempoloom.Generator.loads(pack(generator.description, edited))
            except BadFile:
                continue
            assert 0 < len(loaded.sample(seed=1, scale=0.3)) < generator.description.events, name


def test_a_tie_keeps_its_odd_events_and_both_halves_of_a_series_that_changed_its_day():
    rng, source = np.random.default_rng(0), np.arange(40).repeat(42)
    day = 20_000 + np.tile(np.r_[0:140:7, 142:282:7, 31, 200], 40)
    rows = Rows(source, source + 40, day * DAY, 0 * day).in_time_order()
    calendar = Calendar(DAY, DAY, int(rows.time[0]), int(rows.time[-1]))
    series, inside = find_series(rows, calendar, rng)
    made = unfolded(
        recombined(series, np.zeros((1, 2), bool), rng),
        np.zeros((1, peers.QUANTILES + 1), int),
        calendar,
        rng,
    )
    assert inside.all()
    assert made.count == pytest.approx(rows.count, rel=0.02)
    assert len(set(zip(made.source, made.target, strict=True))) == 40


def test_a_value_that_is_alone_in_its_stratum_is_blurred_too():
    values, stratum = np.append(np.arange(0, 1000, 10), 555_555), np.append(np.zeros(100, np.int64), 1)
    assert peers.blurred(values, stratum, np.random.default_rng(0)).max() < 1000
