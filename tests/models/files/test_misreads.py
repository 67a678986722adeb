"""Files that can be read in a wrong way with no error: each is read rightly, refused, or remarked on."""

from datetime import UTC, datetime

import numpy as np
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.files.write import write_csv
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, with_times, written

EVENING = int(datetime(2024, 1, 31, 21, 30, tzinfo=UTC).timestamp())


@pytest.mark.parametrize("header", ["", "source target time weight\n"])
@pytest.mark.parametrize(
    "time", ["2024-01-31 21:30", "1/31/2024 9:30 PM", "2024-01-31 22:30:00 +0100", "20240131 9:30 pm UTC"]
)
def test_spaces_inside_a_time_part_no_columns(saved, header, time):
    log = read(saved(f"{header}a b {time} 7\nb a {time} 7\n"))
    assert log.time.tolist() == [EVENING] * 2
    assert log.attributes.rows() == [(7,), (7,)]


def test_a_narrow_space_may_stand_before_pm(saved):
    assert read(saved(with_times("1/31/2024 9:30\u202fPM"))).time.tolist() == [EVENING]


def test_compact_dates_that_pandas_made_floats_are_dates(saved):
    assert inspect(saved(with_times("20240131.0", "20240201.0"))).span == 86_400


@pytest.mark.parametrize("suffix", ["", ".0"])
def test_years_and_months_are_dates_or_else_pointed_out(saved, suffix):
    path = saved(with_times(*(f"{month}{suffix}" for month in (202311, 202312, 202401))))
    log = read(path)
    assert np.diff(log.time).tolist() == [30 * 86_400, 31 * 86_400]
    assert events(read(saved(written(write_csv, log)))) == events(log)
    assert "set time_format to %Y%m" in " ".join(inspect(saved(with_times(202311, 202312))).notes)


def test_steps_that_run_past_twelve_are_no_months(saved):
    assert "%Y%m" not in " ".join(inspect(saved(with_times(*range(202301, 202340)))).notes)


def test_a_short_year_in_front_is_not_taken_for_the_day(saved):
    path = saved(with_times(*(f"24-01-{day:02}" for day in range(1, 29))))
    with pytest.raises(BadFile, match="%y-%m-%d"):
        read(path)
    assert inspect(path, ReadOptions(time_format="%y-%m-%d")).span == 27 * 86_400
    assert inspect(saved(with_times(*(f"{day:02}-01-24" for day in range(1, 29))))).span == 27 * 86_400


@pytest.mark.parametrize("strays", [1, 50])
def test_seconds_among_milliseconds_are_refused(saved, strays):
    path = saved(with_times(*[EVENING] * strays, *[EVENING * 1000] * 50))
    with pytest.raises(BadFile, match="mixes units"):
        read(path)
    assert len(read(path, ReadOptions(time_format="number"))) == 50 + strays


def test_a_time_split_over_columns_is_refused(saved):
    with pytest.raises(BadFile, match="split over year, month, day"):
        read(saved("source,target,year,month,day\na,b,2024,1,30\nb,a,2024,1,31\na,b,2024,2,1\n"))


def test_a_short_row_between_spaces_is_not_shifted(saved):
    seen = inspect(saved("source target time weight\n" + "1 2 100 5\n" * 30 + "1 100 5\n\n"))
    assert (seen.events, seen.nodes) == (30, 2)
    assert [(skip.reason, skip.lines) for skip in seen.skips] == [("too few fields", [32])]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("source,target,time\n1,2,1\n2,NULL,2\n", "Read as ids: NULL."),
        (with_times(0, *[EVENING] * 30), "such as 0, are kept as they are: 1."),
        ('source,target,time,memo\n1,2,1,x\n2,1,2,"\n1,2,3,x\n2,1,4,"\n', "lines: 1, the first on line 3."),
    ],
)
def test_what_may_be_a_fault_of_the_export_is_pointed_out(saved, text, note):
    assert note in " ".join(inspect(saved(text)).notes)


@pytest.mark.parametrize("spelling", ["{}%", "{} %", "USD {}", "{} EUR"])
def test_a_number_with_a_unit_is_a_number(tmp_path, spelling):
    (path := tmp_path / "log.csv").write_text(
        "src,dst,time,x\n" + "".join(f"a,b,{n},{spelling.format(n + 0.5)}\n" for n in range(3))
    )
    assert read(path).attributes["x"].to_list() == [0.5, 1.5, 2.5]


def test_an_amount_past_64_bits_reaches_pandas_whole(tmp_path):
    (path := tmp_path / "log.csv").write_text(f"src,dst,time,wei\na,b,1,{10**25 + 1}\nb,c,2,7\n")
    frame = read(path).to_frame()
    assert frame.to_pandas()["wei"].tolist() == read(frame).attributes["wei"].to_list() == [10**25 + 1, 7]


def test_a_duration_is_not_taken_for_the_time_beside_dates(saved):
    rows = "".join(f"a,b,2024-01-{day} 09:00,{day * 7}\n" for day in range(13, 20))
    with pytest.raises(BadFile, match="any of scheduled, air_time"):
        inspect(saved("origin,dest,scheduled,air_time\n" + rows))


@pytest.mark.parametrize("mark", ".,")
def test_ids_with_thousands_separators_are_no_amounts(saved, mark):
    rows = "".join(f"{n};C{n % 11};1{mark}{n % 13 + 1:03};{n % 2}\n" for n in range(90))
    assert inspect(saved("time;customer;product;x\n" + rows)).roles["target"] == "product"
