"""One log, saved in every way that people save one."""

import bz2
import gzip
import json
import lzma
import unicodedata
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.read import read
from tempoloom.models.inspection import inspect, understand
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, parquet, workbook, zipped

NAMES = ["source", "target", "time", "amount"]
ROWS = [
    ("José", "007", 10, 1.5),
    ("7", "NA", 20, 2.25),
    ("#python", "7", 30, -3.0),
    ("NA", "José", 40, 1234.5),
]
FRAME = pl.DataFrame(ROWS, schema=NAMES, orient="row")
CSV = FRAME.write_csv()


FORMS = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "decimal commas": CSV.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "runs of spaces": "".join(f"  {line} \n" for line in CSV.replace(",", " \t  ").splitlines()),
    "padding": CSV.replace(",", " , "),
    "all quoted": FRAME.write_csv(quote_style="always"),
    "padded quotes": FRAME.write_csv(quote_style="always").replace(",", ", "),
    "windows": b"\xef\xbb\xbf" + CSV.replace("\n", "\r\n").encode(),
    "old mac": CSV.replace("\n", "\r"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 with no mark": CSV.encode("utf-16-le"),
    "cp1252": CSV.encode("cp1252"),
    "one decomposed accent": CSV.replace("José", unicodedata.normalize("NFD", "José"), 1),
    "NUL padding": CSV.replace("007", "007\0\0"),
    "titles": "sep=,\nPayments of the year, by day\nExported,2024-01-05,,\n,,,\n\n" + CSV,
    "comments": "# made by a script\n% 4 5\n" + CSV.replace("\n7", "\n# half way\n7"),
    "many comments": "# a line of a licence\n\n" * 5000 + CSV,
    "commented header": "# a log\n# " + CSV,
    "no header": CSV.split("\n", 1)[1],
    "no header below a title": "Payments\n" + CSV.split("\n", 1)[1],
    "empty rows": CSV.replace("\n", "\n\n,,,\n  \n"),
    "separator at line ends": CSV.replace("\n", ",\n"),
    "no final newline": CSV.strip(),
    "synonyms in any order": FRAME.select(
        When="time", TO="target", amount="amount", From="source"
    ).write_csv(),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip from a Mac": zipped(**{"logs/": "", "logs/a.csv": CSV, "__MACOSX/logs/._a.csv": "x"}),
    "parquet": parquet(FRAME),
    "json lines": FRAME.write_ndjson(),
    "json array": json.dumps(FRAME.to_dicts(), indent=2),
    "workbook": workbook(Notes=[["Read me"]], Log=[["Payments"], [], NAMES, *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(saved, form):
    assert events(read(saved(FORMS[form]))) == ROWS


@pytest.mark.parametrize("frame", [FRAME, FRAME.lazy(), FRAME.to_pandas(), pd.DataFrame(ROWS)])
def test_frames(frame):
    assert events(read(frame)) == ROWS


def test_a_pandas_frame_with_float_ids_and_a_time_index():
    times = pd.to_datetime(["2024-01-01 01:00:00.000000001"] * 3).tz_localize("Europe/Paris")
    log = read(pd.DataFrame({"src": [1, 2, 1], "dst": [2, 1, None]}, index=times))
    assert log.ids.to_list() == ["1", "2"]
    assert log.time.tolist() == [1_704_067_200_000_000_001] * 3


@pytest.mark.parametrize("time", [datetime(2024, 1, 2), datetime(2024, 1, 2, tzinfo=UTC), date(2024, 1, 2)])
def test_typed_times(saved, time):
    assert read(saved(parquet(pl.DataFrame({"u": [1], "v": [2], "t": [time]})))).time.tolist() == [
        1_704_153_600
    ]


def test_json_keeps_every_digit(saved):
    log = read(saved('{"from": 12345678901234567890123, "to": 1, "ts": 1700000000.123456789}\n'))
    assert log.ids.to_list() == ["1", "12345678901234567890123"]
    assert log.time.tolist() == [1_700_000_000_123_456_789]


def test_a_workbook_has_sheets_dates_and_row_numbers(saved):
    rows = [[1, 2, datetime(2024, 1, 2, 3, 4)]] * 2
    path = saved(workbook(Long=[[], [], ["from", "to", "date"], *rows, [3, None, 5]], Short=[[5, 6, 7]]))
    seen = inspect(path)
    assert (seen.events, seen.first, seen.skips[0].lines) == (2, "2024-01-02 03:04:00", [6])
    assert events(read(path, ReadOptions(sheet="short"))) == [("5", "6", 7)]
    with pytest.raises(BadOption, match="Long, Short"):
        read(path, ReadOptions(sheet="Wide"))


def test_stray_quotes_swallow_no_rows(saved):
    log = read(
        saved('source,target,time,note\na,b,1,5" disk\nb,c,2,"open\nc,d,3,"x, ""y"""\nd,a,4,3" nail\n')
    )
    assert log.attributes["note"].to_list() == ['5" disk', '"open', 'x, "y"', '3" nail']


def test_line_breaks_in_names_and_fields(saved):
    text = (
        'source,target,time,"long\nnote"\n'
        + 'a,b,1,"one two three\nfour five six\nand so on"\n' * 2
        + ",,3,\n"
    )
    seen = inspect(saved(text))
    assert (seen.events, seen.columns[3].name, seen.skips[0].lines) == (2, "long note", [9])


def test_rows_wider_than_the_header(saved):
    jodie = read(saved("user_id,item_id,timestamp,features\n0,0,0.0,0.1,0.2\n1,0,36.0,0.3,0.4\n"))
    assert events(jodie) == [("0", "0", 0, 0.1, 0.2), ("1", "0", 36, 0.3, 0.4)]
    from_r = read(saved('"from" "to" "time"\n"1" "a" "b" 5\n"2" "b" "a" 6\n'))
    assert [event[:3] for event in events(from_r)] == [("a", "b", 5), ("b", "a", 6)]


def test_repeated_and_odd_names(saved):
    log = read(saved("source,target,time,x,x,,*,^a$\na,b,1,2,3,4,5,6\n"))
    assert log.attributes.rows() == [(2, 3, 4, 5, 6)]


def test_the_dialect_can_be_given(saved):
    path = saved("1:2:3\nж:b:4\nb:ж:5\n".encode("koi8-r"))
    options = ReadOptions(separator=":", encoding="koi8-r", skip_lines=1, header=False)
    assert events(read(path, options)) == [("ж", "b", 4), ("b", "ж", 5)]
    numbered = ReadOptions(header=True, source="0", target="1", time="2")
    assert events(read(saved("0,1,2\n5,6,7\n"), numbered)) == [("5", "6", 7)]


def test_cascades_with_and_without_a_root(saved):
    lines = ["r x 5,y 5,z 9,", "y 1,r 2"]
    log = read(saved("\n".join(lines)))
    assert events(log)[:3] == [("y", "0", 1), ("r", "0", 2), ("r", "1", 5)]
    assert sorted(events(log)[3:]) == [("x", "1", 5), ("y", "1", 5), ("z", "1", 9)]
    assert events(read(saved("\n".join(lines[::-1])))) == events(log)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b"\n \n", "no rows"),
        (b"source,target,time\n", "no rows"),
        (gzip.compress(CSV.encode())[:-20], "cut short"),
        (parquet(FRAME)[:-20], "cut short"),
        (zipped(a=CSV)[:-30], "cut short"),
        (zipped(a=CSV)[:40] + zipped(a=CSV)[42:], "damaged"),
        (zipped(a=CSV, b="x,y\n1,2\n"), "not parts of one table"),
        (zipped(**{"xl/workbook.xml": "x"}), "workbook"),
        (workbook(Empty=[]), "no rows"),
        (b"%PDF-1.7", "a PDF"),
        (b"<!DOCTYPE html><p>Sign in", "web page"),
        (b'[{"a": 1}', "not valid JSON"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=range(14),
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(BadFile, match=cause):
        read(saved(content))


def test_a_missing_file(tmp_path):
    with pytest.raises(BadFile, match="No such file"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("names", "encoding"), [(["Françoise", "Søren"], "cp1252"), (["Иван", "Мария"], "cp1251")]
)
def test_windows_code_pages(saved, names, encoding):
    log, seen = understand(saved(("source,target,time\n" + "{},{},1\n".format(*names) * 9).encode(encoding)))
    assert sorted(log.ids) == names
    assert any(encoding in note for note in seen.notes)
