"""What everyday exports do to their times, names and numbers."""

import json
import re
from datetime import UTC, datetime

import polars as pl
import pytest

import tempoloom
from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.files.write import write_csv
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, parquet, with_times, workbook, written

NOON = int(datetime(2024, 3, 1, 12, tzinfo=UTC).timestamp())
WORKING_DAY = [f"14/3/2024 {hour}:{minute}" for hour in (9, 11, 12, 1, 4) for minute in (10, 40)]


def times(source, **options):
    return [event[2] for event in events(read(source, ReadOptions(**options)))]


@pytest.mark.parametrize(
    ("spelt", "ticks"),
    [
        ("Fri, 01 Mar 2024 05:00:00 -0700 (PDT)", [NOON]),
        ("Fri, 01 Mar 2024 07:00:00 EST", [NOON]),
        ("Fri Mar 01 2024 13:00:00 GMT+0100 (Central European Standard Time)", [NOON]),
        ("2024-03-01T13:00:00+01:00[Europe/Paris]", [NOON]),
        ("2024-03-01 21:00:00 +0900 JST", [NOON]),
        ("[01/Mar/2024:12:00:00 +0000]", [NOON]),
        ("2024-03-01T12:00:00Z/2024-03-02T00:00:00Z", [NOON]),
        ('["2024-03-01 12:00:00+00","2024-03-02 12:00:00+00")', [NOON]),
        ("<[2000.5, 2004.0]>", [2000.5]),
        ("<[2000, 2002]; [2005, Infinity]>", [2000, 2005]),
        ("08:00:01.25", [28_801.25]),
        ("1:30 PM", [48_600]),
    ],
)
def test_times_with_a_comment_an_end_or_no_date(saved, spelt, ticks):
    log = read(saved(pl.DataFrame({"source": "a", "target": "b", "time": spelt}).write_csv()))
    assert [event[2] for event in events(log)] == times(saved(written(write_csv, log))) == ticks


def test_hours_alone_come_back_alone_and_take_a_pattern(saved):
    text = with_times("08:00:01", "17:30:00")
    assert written(write_csv, read(saved(text))).decode() == text
    assert times(saved(with_times("8h05")), time_format="%Hh%M") == [29_100]
    assert times(saved("a b 00:00:07\nb a 00:00:09\n")) == [7, 9]


def test_hours_that_are_named_as_the_time_still_get_their_date(saved):
    assert times(saved("date,time,from,to\n1970-01-02,00:00:05,a,b\n"), time="time") == [86_405]


def test_hours_alone_that_pass_midnight_are_not_put_in_one_day_unasked(saved):
    path = saved(with_times(*(f"{hour % 24:02}:00" for hour in range(19, 28))))
    with pytest.raises(BadFile, match="past midnight"):
        read(path)
    assert times(path, hours="24-hour")[0] == 0


def test_a_twelve_hour_clock_without_am_and_pm_is_settled_by_a_choice(saved):
    with pytest.raises(BadFile, match="no AM or PM") as refusal:
        read(path := saved(with_times(*WORKING_DAY)))
    daytime, as_written = (times(path, **choice["options"])[::2] for choice in refusal.value.choices)
    assert [time // 3600 % 24 for time in daytime] == [9, 11, 12, 13, 16]
    assert [time // 3600 % 24 for time in as_written] == [1, 4, 9, 11, 12]
    download = saved(written(write_csv, read(path, ReadOptions(hours="24-hour"))))
    assert "no AM or PM" in " ".join(inspect(download).notes)


@pytest.mark.parametrize("spelt", [WORKING_DAY[:6] * 2, [*WORKING_DAY, "14/3/2024 13:00"]])
def test_a_morning_or_one_late_hour_leaves_no_doubt(saved, spelt):
    assert "AM" not in " ".join(inspect(saved(with_times(*spelt))).notes)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (with_times("01/02/2024"), ["Day first: 1 February 2024", "Month first: 2 January 2024"]),
        ("src,dst,paid_at,due_at\na,b,2024-01-01,2024-01-02", ["The time is paid_at", "The time is due_at"]),
        ("src\tdst\ttime\tsum\na\tb\t1\t1,234", ["1,234 is over a thousand", "1.234 is over a thousand"]),
    ],
)
def test_a_doubt_comes_with_the_choices_that_settle_it(saved, text, labels):
    with pytest.raises(BadFile) as refusal:
        read(path := saved(text))
    assert [choice["label"] for choice in refusal.value.choices] == labels
    first, second = (events(read(path, ReadOptions(**choice["options"]))) for choice in refusal.value.choices)
    assert first != second


@pytest.mark.parametrize(
    "text",
    [with_times("soon"), with_times(1, ""), "source,target,time\na,b,1\na,b,2,3,4\na,b,1\n", "a,b\n1,2\n"],
)
def test_no_message_asks_for_an_option_that_was_given(saved, text):
    given = {"time_format": "number", "separator": ","} | ({"time": "time"} if "time" in text else {})
    with pytest.raises(BadFile, match=r"set (time|separator)"):
        read(saved(text))
    with pytest.raises(BadFile) as refusal:
        read(saved(text), ReadOptions(**given))
    assert not re.search(r"[Ss]et ", str(refusal.value))


@pytest.mark.parametrize(
    "above",
    [
        "#separator \\x09\n#open\t2024-03-01\n#fields\tts\tsrc\tdst\n#types\ttime\taddr\taddr\n",
        "#Version: 1.0\n#Fields: ts\tsrc\tdst\n#Date: 2024-03-01 08:00:00\n",
        "# Columns: ts\tsrc\tdst\n# made by a script\n",
        "% ts\tsrc\tdst\n% ----\n",
    ],
)
@pytest.mark.parametrize("header", [None, True])
def test_column_names_in_a_comment(saved, above, header):
    seen = inspect(saved(above + "5\ta\tb\n6\tb\ta\n#close\t2024\n"), ReadOptions(header=header))
    assert (seen.file_columns, seen.events, seen.skipped) == (["ts", "src", "dst"], 2, 0)


def test_nested_objects_give_dotted_names(saved):
    rows = [
        {"@timestamp": n, "source": {"ip": "a", "geo": {"km": n}}, "destination": {"ip": "b"}} for n in (1, 2)
    ]
    for path in (saved("\n".join(map(json.dumps, rows))), saved(parquet(pl.DataFrame(rows)))):
        log = read(path)
        assert (events(log), log.attributes.columns) == (
            [("a", "b", 1, 1), ("a", "b", 2, 2)],
            ["source.geo.km"],
        )


@pytest.mark.parametrize(("keys", "drop"), [("abcdef", []), (["U0F2A7C4F1"] * 2, []), ("aa", ["votes"])])
def test_an_object_stays_whole_if_its_keys_are_data_or_an_option_names_it(saved, keys, drop):
    rows = [json.dumps({"from": 1, "to": 2, "ts": 3, "votes": {key: 1}}) for key in keys]
    assert inspect(saved("\n".join(rows)), ReadOptions(drop=drop)).file_columns == [
        "from",
        "to",
        "ts",
        "votes",
    ]


def test_a_workbook_keeps_every_digit_of_a_number_and_of_text(saved):
    numbers = [3e-12, 1.0000000001, 0.123456789012345, 1e22, 0.1 + 0.2, 7]
    rows = [["007", "1.50", 1_700_000_000.1 + at, number] for at, number in enumerate(numbers)]
    rows[0][0] = 12
    log = read(saved(workbook(Log=[["from", "to", "time", "x"], *rows])), ReadOptions(bipartite=False))
    assert log.attributes["x"].to_list() == [3e-12, 1.0000000001, 0.123456789012345, 1e22, 0.3, 7]
    assert (set(log.ids), log.time[0], log.layout.clock.decimals) == (
        {"12", "007", "1.50"},
        17_000_000_001,
        1,
    )


@pytest.mark.parametrize("cell", ["#DIV/0!", "inf"])
def test_a_failed_calculation_leaves_a_short_column_one_of_numbers(saved, cell):
    log = read(saved(f"source,target,time,x\na,b,1,1.5\na,b,2,{cell}\n"))
    assert log.attributes["x"].to_list() == [1.5, None]


@pytest.mark.parametrize(
    "text",
    [
        "```csv\nsource,target,time\na,b,1\n```\n",
        '```json\n// a log\n{"source": "a", "target": "b", "time": 1}\n```\n',
        "source,target,time,sum\n,,,EUR\na,b,1,\n",
    ],
)
def test_fences_comments_and_a_row_of_units_spoil_no_short_file(saved, text):
    assert [event[:3] for event in events(read(saved(text)))] == [("a", "b", 1)]


@pytest.mark.parametrize("typed", ["Ann\u00a0O'Neil", "Ann O’Neil", "Ａｎｎ O'Neil", "Ann O'Neil\0"])
def test_an_id_is_one_node_however_it_was_typed(saved, typed):
    rows = [(typed, "D’Arcy"), ("bo", "Ann O'Neil"), ("D’Arcy", "bo")]
    text = "\n".join(json.dumps({"from": a, "to": b, "time": at}) for at, (a, b) in enumerate(rows))
    assert [event[:2] for event in events(read(saved(text)))] == [("Ann O'Neil", "D’Arcy"), *rows[1:]]


@pytest.mark.parametrize("form", ["```json\n[\n%s\n]\n```", "// A log\n[\n%s\n]", "[\n%s,\n]\n"])
def test_a_json_array_may_have_a_fence_a_comment_or_a_last_comma(saved, form):
    rows = '{"from": "a", "to": "b", "time": 1},\n{"from": "b", "to": "#,]", "time": 2}'
    assert events(read(saved(form % rows))) == [("a", "b", 1), ("b", "#,]", 2)]
    with pytest.raises(BadFile, match="not valid JSON") as refusal:
        read(saved(broken := form % rows.replace("2}", "2 3}")))
    assert "2 3}" in broken.splitlines()[refusal.value.line - 1]


def test_doubts_are_told_to_someone_who_asked_for_no_inspection(saved, caplog):
    tempoloom.read(saved("from,to,time\nAnn,bo,1\nbo,ann,2\nNULL,bo,3\n"))
    assert [message[:20] for message in caplog.messages] == ["Read as ids: NULL. I", "Ids that differ only"]


CASES = {
    "ibm_aml.csv": (100, 71, "Account Account_5"),
    "icews_text.txt": (150, 104, "column_1 column_3"),
    "bike.csv": (26, 28, "start_station_id end_station_id"),
    "lanl_auth_header.csv": (300, 108, "src_user dst_user"),
    "mail_several_recipients.csv": (140, 56, "From To"),
    "mail_zone_comment.csv": (28, 29, "From To"),
    "zeek_conn.log": (40, 36, "id.orig_h id.resp_h"),
    "clock_only.csv": (10, 19, "source target"),
    "gephi_timeset.csv": (10, 16, "Source Target"),
    "gephi_undirected.csv": (40, 41, "Source Target"),
}


@pytest.mark.parametrize("name", CASES)
def test_files_in_the_shapes_of_common_exports(shared, name):
    seen = inspect(shared / "data" / "cases" / name)
    assert (seen.events, seen.nodes, f"{seen.roles['source']} {seen.roles['target']}") == CASES[name]
    assert seen.directed == (name != "gephi_undirected.csv")
    assert len(seen.alternatives) == name.startswith(("ibm", "lanl"))
