import csv
import io
from dataclasses import replace
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.files import frames
from tempoloom.models.files.frames import node_frame, to_frame
from tempoloom.models.files.read import read
from tempoloom.models.files.write import write_csv, write_nodes
from tempoloom.models.inspection import understand
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.profiling.profile import MARKS
from tests.models.files.support import events, with_times, write_parquet, written

WHOLE = ReadOptions(list_separator="none")
TEXT = st.text("=+-@'\",;#% \t\nab1é", min_size=1, max_size=5).map(str.strip).filter(bool)
IDS = TEXT.filter(lambda text: text not in MARKS)


def test_a_clean_file_comes_back_byte_for_byte(saved, monkeypatch):
    monkeypatch.setattr(frames, "CHUNK_ROWS", 2)
    text = (
        "Paid,when,to,from,wei,ok\n"
        "1.50,2024-01-01T10:00:00.120+05:30,007,-5,100000000000000000000001,YES\n"
        ",2024-01-01T10:00:01.000+05:30,NA,#python,-1,NO\n"
        "-2.00,2024-01-02T00:00:00.000+05:30,-5,NA,,\n"
    )
    assert written(write_csv, read(saved(text))).decode() == text


def test_a_file_with_no_header_gets_one(saved):
    assert written(write_csv, read(saved("1 2 5\n2 1 6\n"))) == b"source,target,timestamp\n1,2,5\n2,1,6\n"


def test_with_no_header_source_target_and_time_come_first(saved):
    path = saved("".join(f"{1000 + 20 * row} {row % 5} {(row + 1) % 5} x\n" for row in range(30)))
    log, seen = understand(path)
    assert written(write_csv, log).startswith(b"source,target,timestamp,column_4\n0,1,1000,x\n")
    assert seen.roles == {"source": "column_2", "target": "column_3", "time": "column_1"}


@given(
    st.lists(st.tuples(IDS, IDS, st.integers(-9, 9), TEXT.map("{}x".format), st.floats(0.1, 0.9)), min_size=1)
)
def test_any_text_reads_back_and_none_is_a_formula(saved, rows):
    log = read(pl.DataFrame(rows, schema=["source", "target", "time", "=note", "x"], orient="row"), WHOLE)
    assert sorted(events(log)) == sorted(rows)
    text = written(write_csv, log)
    for row in csv.reader(io.StringIO(text.decode())):
        assert all(cell[0] not in "=+-@" or set(cell) <= set("+-0123456789.,:()%$ ") for cell in row)
    for content in (text, written(write_parquet, log)):
        again = read(saved(content), WHOLE)
        assert events(again) == events(log)
        assert again.attributes.columns == ["=note", "x"]


@pytest.mark.parametrize(
    ("value", "defused"),
    [(each, False) for each in ("+447700900123", "+1 (555) 010-9999", "- $20.00", "-5%", "+02:00", "-")]
    + [(each, True) for each in ("=1+1", "+1+1", "-2+3", "+A1", "@SUM(1)", "-1|cmd", "+44770090012\n=A1")],
)
def test_only_what_could_be_a_formula_gets_an_apostrophe(saved, value, defused):
    log = read(pl.DataFrame({"source": [f"x{value}"], "target": ["b"], "time": [1]}))
    log = replace(log, ids=log.ids.str.strip_prefix("x"))
    _, row = csv.reader(io.StringIO(written(write_csv, log).decode()))
    assert row[0] == "'" * defused + value


def test_a_phone_number_reads_back_with_or_without_its_apostrophe(saved):
    log = read(saved("source,target,time\n'+447700900123,+447700900124,1\n+447700900124,+447700900123,2\n"))
    assert log.ids.to_list() == ["+447700900123", "+447700900124"]


def test_parquet_is_raw_and_typed_for_other_programs(saved):
    log = read(saved(f"source,target,time,wei\n=1+1,b,2024-01-01 00:00:01,{10**30 + 1}\n"))
    content = written(write_parquet, log)
    assert pd.read_parquet(io.BytesIO(content)).iloc[0].tolist() == [
        "=1+1",
        "b",
        datetime(2024, 1, 1, 0, 0, 1),
        10**30 + 1,
    ]
    assert events(read(saved(content))) == events(log)


@pytest.mark.parametrize(
    "time", ["1700000000.123456789", "0.25", "20240131", "2024-01-01T00:00:00.000000001+02:00"]
)
def test_times_survive_parquet_and_frames(saved, time):
    log = read(saved(with_times(time)))
    assert events(read(saved(written(write_parquet, log)))) == events(read(to_frame(log))) == events(log)


@pytest.mark.parametrize(
    ("real", "ticks", "spelt"),
    [
        ("13/01/1970", [86_400, 2 * 86_400], "1970-01-02"),  # would fit month-first too
        ("13/01/1970", [86_400, 20 * 86_400], "02/01/1970"),
        ("13/01/1970 10:00", [20 * 86_400 + 1], "1970-01-21T00:00:01"),  # finer than the pattern
        ("13/01/70", [-7300 * 86_400, 20 * 86_400], "1950-01-06"),  # would be 2050
        ("1970-01", [0, 86_400], "1970-01-01"),
    ],
)
def test_dates_fall_back_to_iso_where_their_own_pattern_would_mislead(saved, real, ticks, spelt):
    network = EdgeLog.of([0] * len(ticks), [1] * len(ticks), ticks, read(saved(with_times(real))).layout)
    text = written(write_csv, network)
    assert text.decode().splitlines()[1] == f"0,1,{spelt}"
    assert read(saved(text)).time.tolist() == ticks


@pytest.mark.parametrize("renumbered", [False, True])
def test_a_bipartite_log_and_its_nodes_read_back(saved, renumbered):
    log = read(saved("userId,movieId,time\n1,1,1\n2,1,2\n"), nodes=saved("genre,movieId\n=drama,1\n"))
    if renumbered:
        log = replace(log, ids=pl.Series(["0", "1", "2"]))
    again = read(saved(written(write_csv, log)), nodes=saved(written(write_nodes, log)))
    assert again.layout == log.layout
    assert events(again) == events(log)
    assert again.nodes["genre"].to_list() == [None, None, "=drama"]


def test_a_log_with_no_node_table_or_no_events():
    log = EdgeLog.of([0], [1], [5])
    assert node_frame(log).to_dict(as_series=False) == {"id": [0, 1]}
    assert written(write_csv, log.take(slice(0))) == b"source,target,timestamp\n"


@pytest.mark.parametrize(
    "name",
    [
        "ethereum-transactions.csv.gz",
        "baboons_obs_data.txt.gz",
        "highschool_2011.txt.zip",
        "amlsim-transactions.csv.gz",
    ],
)
def test_real_files_read_back(shared, saved, name):
    log = read(shared / "data" / "logs" / name)
    for save in (write_csv, write_parquet):
        again = read(saved(written(save, log)))
        assert again.digest("") == log.digest("")
        assert to_frame(again).equals(to_frame(log))
