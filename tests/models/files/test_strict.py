"""On a regular file, the strict reader gives what the ordinary one does."""

import gzip
import json
import re
from datetime import datetime, timedelta

import polars as pl
import pytest

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.read import read
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import workbook

NAMES = ["sender", "receiver", "time", "amount"]
TIMES = [datetime(2024, 3, 20) + timedelta(minutes=337 * k) for k in range(120)]
FRAME = pl.DataFrame(
    [(f"Müller{k % 17}", f"Müller{k * k % 23}", time, 1000 + k * 1.25) for k, time in enumerate(TIMES)],
    NAMES,
    orient="row",
)


def text(pattern="%Y-%m-%d %H:%M", frame=FRAME, **style):
    return frame.write_csv(datetime_format=pattern, **style)


def in_berlin():
    return FRAME.with_columns(
        pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")
    )


def with_last(column):
    return "".join(f"{line},{column if k else 'memo'}\n" for k, line in enumerate(text().splitlines()))


FILES = {
    "plain": text(),
    "no header": text(include_header=False),
    "titles": "Payments\nExported today\n\n" + text(),
    "German Excel": text("%d.%m.%Y %H:%M", separator=";", decimal_comma=True, line_terminator="\r\n").encode(
        "cp1252"
    ),
    "UTF-16": text(separator="\t").encode("utf-16"),
    "old Mac": text(line_terminator="\r"),
    "gzip": gzip.compress(text(quote_style="always").encode()),
    "spaces": text("%m/%d/%Y %I:%M %p", separator=" ", quote_style="never"),
    "a last separator": text().replace("\n", ",\n"),
    "an optional column": re.sub(r",[0-9]+\.25\n", "\n", text()),
    "memos of several lines": with_last('"Hi,\nsee ""this"""'),
    "backslashes": with_last(r'"a \"b\", c"'),
    "offsets": text("%Y-%m-%dT%H:%M:%S%:z", in_berlin()),
    "zone names": text("%Y-%m-%d %H:%M %Z", in_berlin()),
    "regions": text("%Y-%m-%d %H:%M Europe/Berlin", in_berlin()),
    "compact": text("%Y%m%d%H%M"),
    "blank ends": text().replace(",Müller3,", ",,").replace("\nMüller1,", "\nNULL,"),
    "xlsx": workbook(Log=[NAMES, *FRAME.rows()]),
    "JSON": json.dumps({"data": FRAME.to_dicts()}, default=str, indent=1),
}


def events(log):
    frame = log.to_frame()
    return log.layout.clock.time_zone, log.layout.directed, frame.columns, sorted(frame.rows(), key=str)


@pytest.mark.parametrize("name", FILES)
def test_a_regular_file_is_read_as_ever(name, tmp_path):
    (path := tmp_path / "log").write_bytes(
        FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    )
    reading = read_strictly(path, ReadOptions())
    assert len(reading.log) == len(FRAME)
    assert events(reading.log) == events(read(path))


def test_parquet_keeps_its_zone_and_a_node_table_its_rows(tmp_path):
    in_berlin().write_parquet(path := tmp_path / "log.parquet")
    nodes = pl.DataFrame({"id": [f"Müller{k}" for k in range(30)], "age": range(30, 60)})
    ours, theirs = read_strictly(path, ReadOptions(), nodes).log, read(path, nodes=nodes)
    assert events(ours) == events(theirs)
    assert sorted(ours.node_frame().rows()) == sorted(theirs.node_frame().rows())
    assert "Field 1 is id, 2 is age." in ours.form[-1]


def test_the_options_hold():
    options = ReadOptions(columns={"amount": {"role": "key"}}, source="receiver", target="sender")
    log = read_strictly(FRAME.with_columns(pl.col("amount") // 1), options).log
    assert (log.layout.name_of("source"), log.schema.of("events")["amount"].role) == ("receiver", "key")
    with pytest.raises((BadFile, BadOption), match="sender"):
        read_strictly(FRAME, options.model_copy(update={"exact_columns": True}))


def test_a_dropped_column_goes_unnamed():
    log = read_strictly(FRAME.with_columns(diagnosis=1), ReadOptions(drop=["diagnosis"])).log
    assert "diagnosis" not in str((log.form, log.layout, log.schema))
