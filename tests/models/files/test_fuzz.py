"""Damaged files are refused with a message, or read in a way that their recipe repeats.

For a longer search: FUZZ_CASES=1000 FUZZ_SEED=1 pytest tests/models/files/test_fuzz.py
"""

import gzip
import io
import os
import random
import zipfile

import polars as pl
import pytest

from tempoloom.models.errors import TempoloomError
from tempoloom.models.files.read import read, read_in_full
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, parquet, workbook, zipped

CASES, SEED = int(os.environ.get("FUZZ_CASES", 8)), os.environ.get("FUZZ_SEED", "0")
ROWS = [("ann", "bo;cy", "2024-01-13 09:30", 1.5), ("bo", "ann", "2024-02-01 17:00", -2.0)] * 3
FRAME = pl.DataFrame(ROWS, schema=["from", "to", "time", "sum"], orient="row")
SAMPLES = {
    "csv": FRAME.write_csv(quote_style="non_numeric").encode(),
    "spaces": b"% a log\n1 2 1/13/2024 9:30 PM 7\n2 3 1/14/2024 10:00 AM 8\n3 1 2/1/2024 1:00 PM 9\n",
    "labelled": b"#path\tlog\n#fields\tts\tid.orig_h\tid.resp_h\tn\n" + b"1700000000.25\ta\tb\t1,5\n" * 3,
    "intervals": b'Source;Target;timeset;Type\n1;2;"<[1.0, 4.0]; [5, 6]>";Undirected\n2;1;[2,3);Undirected\n',
    "hours": b"date|time|src|dst|due\n"
    + b"31.01.24|08:00:01.5|a|b|Fri, 01 Mar 2024 08:29:31 -0700 (PDT)\n" * 2,
    "json": b'{"ts": "08:00", "source": {"ip": "a"}, "to": ["b", "c"], "ok": true}\n' * 3,
    "cascades": b"r x 5,y 5,z 9,\ny 1,r 2\n",
    "parquet": parquet(FRAME.with_columns(pl.col("time").str.to_datetime())),
    "sheet": workbook(Log=[FRAME.columns, *ROWS]),
    "zip": zipped(log=gzip.compress(FRAME.write_csv().encode(), mtime=0)),
}
TOKENS = [
    *"\"',;|\t \n\r\0\\#%[]{}<>():/.-+eE09TZ\u0663\u00b2\ufeff", "", '""', '\\"', "\\ud800", "9" * 20,
    "1e999", "1e-400", "nan", "null", "%f", "*", "^a$", "0000-00-00", "9999-12-31", "24:60", " PM", "+99:99",
    "[" * 2000, "column_1",
]  # fmt: skip


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, size = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 3, 10])
        token, old = rng.choice(TOKENS).encode(), data[at : at + size]
        data = rng.choice(
            [
                data[:at] + token + data[at + size :],
                data.replace(old, token) if old and len(token) < 100 else data[:at],
                data[:at] + rng.randbytes(size) + data[at + size :],
                data[:at] + old * 3 + data[at:],
            ]
        )
    return data


def with_damaged_sheet(data, rng):
    book = zipfile.ZipFile(io.BytesIO(data))
    members = {name: book.read(name) for name in book.namelist()}
    name = rng.choice(["xl/worksheets/sheet1.xml"] * 3 + ["xl/workbook.xml", "xl/sharedStrings.xml"])
    return zipped(**members | {name: damaged(members[name], rng)})


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_is_read_or_refused(saved, sample):
    assert len(read(saved(SAMPLES[sample]))) >= 3 - (sample == "hours")
    for case in range(CASES):
        rng = random.Random(f"{SEED} {sample} {case}")
        data = (with_damaged_sheet if sample == "sheet" else damaged)(SAMPLES[sample], rng)
        try:
            check(saved(data), rng.choice(["csv", "jsonl", "parquet"]))
        except BaseException as error:  # a panic in Rust is no Exception
            error.add_note(f"Case {case}: {data[:1000]!r}")
            raise


def check(path, format):
    try:
        reading = read_in_full(path, ReadOptions(), None)
    except TempoloomError:
        return
    again = read(path, recipe=reading.recipe.model_validate_json(reading.recipe.model_dump_json()))
    assert (events(again), again.layout) == (events(reading.log), reading.log.layout)
    again.write(io.BytesIO(), format)
