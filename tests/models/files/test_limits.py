import bz2
import gzip
import io
import re
import subprocess
import sys
import tracemalloc
import zipfile

import polars as pl
import pytest

from tempoloom.models.errors import BadFile, TooLarge
from tempoloom.models.files import limits, unpack
from tempoloom.models.files.read import read
from tests.models.files.support import parquet, workbook, zipped

FRAME = pl.DataFrame({"source": ["a" * 30] * 2000, "target": "b", "time": 1, "x": 2})
CSV = FRAME.write_csv().encode()
FILES = {
    "csv": CSV,
    "gzip": gzip.compress(CSV),
    "zip": zipped(log=CSV),
    "parquet": parquet(FRAME),
    "json": FRAME.write_ndjson(),
    "xlsx": workbook(Log=[FRAME.columns, *FRAME.rows()]),
}


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize(
    ("limit", "value"), [("BYTES", 50_000), ("ROWS", 1999), ("COLUMNS", 3), ("FIELD_LENGTH", 29)]
)
def test_each_limit_holds_for_each_format(saved, monkeypatch, form, limit, value):
    monkeypatch.setenv(f"TEMPOLOOM_MAX_{limit}", str(value))
    with pytest.raises(TooLarge, match=f"{value:,} .*TEMPOLOOM_MAX_{limit}"):
        read(saved(FILES[form]))


@pytest.mark.parametrize("form", FILES)
def test_a_file_just_at_the_limits_is_read(saved, monkeypatch, form):
    for limit, value in {"ROWS": 2000, "COLUMNS": 4, "FIELD_LENGTH": 30}.items():
        monkeypatch.setenv(f"TEMPOLOOM_MAX_{limit}", str(value))
    monkeypatch.setattr(limits, "TRUSTED_BYTES", 1000)
    assert len(read(saved(FILES[form]))) == 2000


@pytest.mark.parametrize(
    ("filler", "limit"),
    [(b"x", "FIELD_LENGTH"), (b"x,", "FIELD_LENGTH"), (b"\n", "ROWS"), (b"x,\n", "BYTES")],
)
def test_a_file_that_unpacks_to_gigabytes_is_refused_in_little_memory(saved, monkeypatch, filler, limit):
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", str(60 << 20))
    monkeypatch.setattr(limits, "TRUSTED_BYTES", 1 << 20)
    path = saved(gzip.compress(filler * (1 << 20)) * 5000)
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match=limit):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", ["parquet", "xlsx"])
def test_a_value_that_is_stored_once_counts_each_time(saved, monkeypatch, form):
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", "1000000")
    frame = FRAME.with_columns(x=pl.lit("long" * 1000))
    with pytest.raises(TooLarge, match="MAX_BYTES"):
        read(saved(parquet(frame) if form == "parquet" else workbook(Log=[frame.columns, *frame.rows()])))


PEAK_GROWTH = """
import sys
from tempoloom.models.errors import TooLarge
from tempoloom.models.files.read import read

def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10

before = peak()
try:
    read(sys.argv[1])
except TooLarge:
    print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("kind", ["text", "bytes", "lists", "categories"])
def test_parquet_that_unpacks_to_far_more_is_refused_in_little_memory(saved, monkeypatch, kind):
    """Each file stands for 200 MB. polars allocates where tracemalloc does not look, hence the process."""
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", "5000000")
    text = pl.int_range(pl.len()).cast(pl.String) + "x" * 100_000
    column = {
        "text": text,
        "bytes": text.cast(pl.Binary),
        "lists": pl.concat_list(text),
        "categories": pl.lit("x" * 100_000, pl.Categorical),
    }[kind]
    path = saved(parquet(FRAME.with_columns(x=column)))
    growth = subprocess.check_output([sys.executable, "-c", PEAK_GROWTH, path])
    assert int(growth) < 100 << 20


def test_json_with_ever_new_keys_is_not_spread_into_a_huge_table(saved, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", "1000000")
    with pytest.raises(TooLarge, match="MAX_BYTES"):
        read(saved("".join(f'{{"k{row % 900}":1}}\n' for row in range(5000))))


def test_a_wide_header_over_short_lines_is_not_spread_into_a_huge_table(saved):
    header = "source,target,time," + ",".join(f"c{at}" for at in range(900))
    with pytest.raises(BadFile, match="far fewer"):
        read(saved(header + "\n" + "1,2,3\n" * 100_000))


@pytest.mark.parametrize("pack", [bytes, bz2.compress, lambda data: zipped(log=data)])
def test_padding_is_refused_at_any_layer(saved, monkeypatch, pack):
    monkeypatch.setattr(unpack, "SPARE_BYTES", 20_000)
    assert len(read(saved(pack(gzip.compress(CSV) + bytes(10_000))))) == 2000
    with pytest.raises(BadFile, match="mostly padding"):
        read(saved(pack(gzip.compress(CSV) + bytes(1_000_000))))


def test_the_bytes_of_an_inner_layer_count_too(saved, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", "100000")
    with pytest.raises(TooLarge, match="MAX_BYTES"):
        read(saved(bz2.compress(gzip.compress(b"a,b,1\n") + gzip.compress(b"") * 10_000)))


def with_claimed_sizes(content, size):
    return re.sub(rb"(?s)(PK\x01\x02.{20}).{4}", lambda found: found[1] + size.to_bytes(4, "little"), content)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_each_way_of_zipping_is_read(saved, method):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        archive.writestr("log", CSV)
    assert len(read(saved(stream.getvalue()))) == 2000


@pytest.mark.parametrize("form", ["zip", "xlsx"])
def test_an_archive_is_measured_whatever_it_claims(saved, monkeypatch, form):
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", "70000")
    with pytest.raises(TooLarge, match="MAX_BYTES"):
        read(saved(with_claimed_sizes(FILES[form], 10)))


@pytest.mark.parametrize("form", FILES)
def test_reading_has_a_deadline(saved, monkeypatch, form):
    monkeypatch.setenv("TEMPOLOOM_MAX_READ_SECONDS", "1e-9")
    with pytest.raises(TooLarge, match="MAX_READ_SECONDS"):
        read(saved(FILES[form]))


def with_rows(xml):
    book = zipfile.ZipFile(io.BytesIO(workbook(Log=[["from", "to", "time"], ["a", "b", 1]])))
    members = {
        name: book.read(name).replace(b"</sheetData>", xml + b"</sheetData>") for name in book.namelist()
    }
    return zipped(**members)


@pytest.mark.parametrize(
    "xml",
    [
        b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>',
        b"<row r='900000'>" + b"<c><v>1</v></c>" * 900 + b"</row>",
        b"<row/>" * 20_000 + b"<row>" + b"<c/>" * 900 + b"<c><v>1</v></c></row>",
    ],
    ids=["placed", "cells in turn", "rows in turn"],
)
def test_a_stray_cell_far_out_in_a_sheet_is_refused_before_it_is_loaded(saved, xml):
    with pytest.raises(BadFile, match="stray cells"):
        read(saved(with_rows(xml)))


def test_a_cell_far_out_that_only_has_a_colour_does_no_harm(saved):
    assert len(read(saved(with_rows(b'<row r="1048576"><c r="XFD1048576" s="0"/></row>')))) == 1


@pytest.mark.parametrize("form", [pl.DataFrame.write_csv, pl.DataFrame.write_ndjson, parquet])
def test_a_very_long_column_name_is_refused(saved, form):
    with pytest.raises(BadFile, match="column 4 has over 1,000"):
        read(saved(form(FRAME.head(3).rename({"x": "x" * 1001}))))


@pytest.mark.parametrize("dtype", [pl.Datetime("us"), pl.Datetime("ms", "Asia/Tokyo"), pl.Date])
def test_a_time_beyond_any_calendar_is_an_open_end(saved, dtype):
    far = 2**31 - 1 if dtype == pl.Date else 2**63 - 1
    frame = FRAME.head(3).with_columns(time=pl.Series([1, 2, 3]), x=pl.Series([far, -far, None]).cast(dtype))
    assert read(saved(parquet(frame))).attributes["x"].to_list() == ["infinity", "-infinity", None]
