from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.read import read
from tempoloom.models.files.write import write_csv
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, with_times, written

MOMENTS = [datetime(2023, 12, 25, 18, 30, 15, 250_000), datetime(2024, 2, 3, 9, 5, 1, 125_000)]
PATTERNS = [
    "%Y-%m-%d", "%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%SZ", "%Y/%m/%d %H:%M", "%Y-%m", "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S,%f", "%Y-%m-%d %H:%M:%S UTC", "%d/%m/%Y %H:%M", "%d.%m.%Y",
    "%d-%m-%y", "%m/%d/%Y %I:%M:%S %p", "%-m/%-d/%y %-H:%M", "%d %b %Y", "%d-%b-%y", "%B %-d, %Y",
    "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S +0000 %Y", "%d/%b/%Y:%H:%M:%S +0000",
]  # fmt: skip


def times(path, **options):
    return [event[2] for event in events(read(path, ReadOptions(**options)))]


def seconds(moment):
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return Fraction(since // timedelta(microseconds=1), 10**6)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_dates_are_read_as_python_reads_them_and_written_as_they_came(saved, pattern):
    spelt = [moment.strftime(pattern) for moment in MOMENTS]
    text = with_times(*(f'"{time}"' if "," in time else time for time in spelt))
    path = saved(text)
    assert times(path) == [seconds(datetime.strptime(time, pattern.replace("%-", "%"))) for time in spelt]
    assert written(write_csv, read(path)).decode() == text


@given(
    st.lists(
        st.tuples(st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)), st.integers(-24, 24)), min_size=1
    )
)
def test_iso_times_in_any_mix_of_zones_and_precisions(saved, drawn):
    moments = [moment.replace(tzinfo=timezone(timedelta(minutes=30 * halves))) for moment, halves in drawn]
    path = saved(with_times(*(moment.isoformat() for moment in moments)))
    assert times(path) == sorted(map(seconds, moments))
    assert times(saved(written(write_csv, read(path)))) == times(path)


@pytest.mark.parametrize(
    ("spelt", "per_second"),
    [
        (["1", "15"], None),
        (["-2.5", "-0.25", "1e3"], None),
        (["1700000000", "1700000001"], 1),
        (["1700000000.5", "1700000001.25"], 100),
        (["1700000000001"], 10**3),
        (["1700000000000001"], 10**6),
        (["1700000000000000001"], 10**9),
        (["1700000000.000000001"], 10**9),
        (["20240131", "20240188", "20241300"], None),
    ],
)
def test_numbers_keep_every_digit(saved, spelt, per_second):
    log = read(saved(with_times(*spelt)))
    assert [event[2] for event in events(log)] == list(map(Fraction, spelt))
    assert log.layout.clock.ticks_per_second == per_second
    assert events(read(saved(written(write_csv, log)))) == events(log)


def test_one_time_in_thousands_has_nanoseconds(saved):
    log = read(saved(with_times(*["1970-01-02 00:00:00.5"] * 5000, "1970-01-02 00:00:01.000000001")))
    assert log.time[-1] == 86_401_000_000_001


def test_trailing_zeros_change_the_spelling_only(saved):
    log = read(saved(text := with_times("1.0", "36.0")))
    assert log.time.tolist() == [1, 36]
    assert written(write_csv, log).decode() == text


def test_float_noise_past_64_bits_is_rounded_with_a_note(saved):
    seen = inspect(saved(with_times(0.1 + 0.2, 5000.5)))
    assert seen.span == 5000.2
    assert any("rounded to 14 decimals" in note for note in seen.notes)


def test_decimal_commas(saved):
    assert times(saved(with_times("1,5", "1.000,25", separator=";"))) == [1.5, 1000.25]


@pytest.mark.parametrize("spelt", [("01/02/2024", "03/04/2024"), ("13/02/2024", "02/14/2024")])
def test_an_unclear_order_of_day_and_month_is_refused(saved, spelt):
    with pytest.raises(BadFile, match=f"{spelt[0]}.*time_format") as refusal:
        read(saved(with_times(*spelt)))
    assert refusal.value.field == "time_format"


def test_one_date_in_thousands_settles_the_order(saved):
    assert times(saved(with_times(*["02/01/1970"] * 5000, "13/01/1970")))[0] == 86_400
    assert times(saved(with_times(*["01/02/1970"] * 5000, "01/13/1970")))[0] == 86_400


@pytest.mark.parametrize(
    ("spelt", "time_format", "time"),
    [
        ("01/02/1970", "day-first", 31 * 86_400),
        ("01/02/1970", "month-first", 86_400),
        ("70|002 00.00.01.5", "%y|%j %H.%M.%S.%f", 86_401.5),
        ("1970 01 01 02:00 +0100", "%Y %m %d %H:%M %z", 3600),
        ("20240131", "number", 20_240_131),
    ],
)
def test_the_format_can_be_given(saved, spelt, time_format, time):
    log = read(saved(with_times(spelt)), ReadOptions(time_format=time_format))
    assert events(log)[0][2] == time
    if time_format != "number":
        assert times(saved(written(write_csv, log))) == [time]


def test_the_epoch_can_be_given_or_denied(saved):
    assert (
        read(saved(with_times(5)), ReadOptions(time_format="epoch-ms")).layout.clock.ticks_per_second == 1000
    )
    assert (
        read(saved(with_times(2 * 10**9)), ReadOptions(time_format="number")).layout.clock.ticks_per_second
        is None
    )


@pytest.mark.parametrize("time_format", ["iso", "%Q", "%H"])
def test_a_bad_format_is_refused(saved, time_format):
    with pytest.raises((BadOption, BadFile)) as refusal:
        read(saved(with_times("2024-01-01")), ReadOptions(time_format=time_format))
    assert refusal.value.field == "time_format"


def test_dates_and_hours_in_two_columns(saved):
    text = "Date,From,To,Time\n13/01/1970,a,b,00:01:00\n14/01/1970,b,a,23:00:05\n"
    log = read(saved(text))
    assert events(log) == [("a", "b", 12 * 86_400 + 60), ("b", "a", 14 * 86_400 - 3595)]
    assert written(write_csv, log).decode() == text
    assert times(saved("1 2 1970-01-01 00:00:07\n2 1 1970-01-01 00:00:09\n")) == [7, 9]


def test_a_second_column_of_dates_is_parsed_in_the_order_of_the_first(saved):
    rows = "a,b,13/01/1970,02/01/1970\n" * 2 + "a,b,14/01/1970,pending\na,b,15/01/1970,\n"
    log = read(saved("source,target,time,due\n" + rows))
    assert log.dates["due"].of(log.attributes["due"]).to_list() == [86_400, 86_400, None, None]
    assert log.dates["due"].of(log.take(slice(1, 3)).attributes["due"]).to_list() == [86_400, None]
