"""A log that comes in pieces is written as it comes, and as if it had come whole."""

import gzip
import io
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import BadOption
from tempoloom.models.files.frames import Style
from tempoloom.models.files.read import read
from tempoloom.models.files.write import format_of, save, write, write_node_table
from tempoloom.models.log import EdgeLog
from tests.models.files.support import events, with_times, write_jsonl, written

NAMES = ["out.csv", "out.csv.gz", "out.jsonl", "out.jsonl.gz", "out.parquet"]
DAY = 86_400


@pytest.fixture(scope="module")
def log(saved):
    rows = [
        f"n{n % 5},={n % 3},2024-01-{n + 1:02}T10:00:00.5Z,{n}.50,{n % 2 > 0},{10**20 + n}" for n in range(30)
    ]
    return read(saved("\n".join(["from,to,at,sum,ok,wei", *rows])))


def cut(log, size=7):
    return (log.take(slice(start, start + size)) for start in range(0, len(log) + size, size))


@pytest.mark.parametrize("name", NAMES)
def test_pieces_give_the_file_of_the_whole_which_reads_back(log, tmp_path, name):
    [path] = save(cut(log), Style.of(log), tmp_path / name)
    assert events(read(path)) == events(log)
    assert path.read_bytes() == log.save(tmp_path / f"whole-{name}")[0].read_bytes()


def test_json_lines_are_typed_and_unescaped_for_other_programs(log, tmp_path):
    first = gzip.decompress(log.save(tmp_path / "out.jsonl.gz")[0].read_bytes()).splitlines()[0]
    assert json.loads(first) == {
        "from": "n0", "to": "=0", "at": "2024-01-01T10:00:00.500Z", "sum": 0.5, "ok": False, "wei": 10**20
    }  # fmt: skip


@pytest.mark.parametrize("time", ["-3", "0.25", "1700000000.123456789", "1700000000000000001", "31/01/2024"])
def test_times_survive_json_lines(saved, time):
    log = read(saved(with_times(time)))
    assert events(read(saved(written(write_jsonl, log)))) == events(log)


@pytest.mark.parametrize(("format", "header"), [("csv", 1), ("jsonl", 0)])
def test_a_piece_is_out_before_the_next_is_asked_for(log, format, header):
    seen, raw = [], io.BytesIO()

    def pieces():
        for piece in cut(log, 10):
            seen.append(raw.getvalue().count(b"\n"))
            yield piece

    write(pieces(), Style.of(log), stream := io.BufferedWriter(raw), format)
    assert seen == [0, 10 + header, 20 + header, 30 + header]
    for number, piece in enumerate(cut(log)):
        write([piece], Style.of(log), stream, format, header=number == 0)
    assert raw.getvalue() == 2 * raw.getvalue()[: raw.tell() // 2]


@pytest.mark.parametrize("name", NAMES)
def test_a_failure_half_way_leaves_no_file(log, tmp_path, name):
    def pieces():
        yield from cut(replace(log, nodes=pl.DataFrame({"x": range(log.node_count)})))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save(pieces(), Style.of(log), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_an_error_of_the_stream_reaches_the_caller(log, format):
    class Closed(io.BytesIO):
        def write(self, data):
            raise BrokenPipeError

    with pytest.raises(OSError if format == "parquet" else BrokenPipeError):
        write(cut(log), Style.of(log), Closed(), format)


@pytest.mark.parametrize(
    ("days", "spelt"),
    [
        ([19, 32], ["20/01/1970", "02/02/1970"]),
        ([1, 19], ["02/01/1970", "20/01/1970"]),
        ([1, 3], ["1970-01-02", "1970-01-04"]),
        ([19, 19.5], ["1970-01-20T00:00:00", "1970-01-20T12:00:00"]),
    ],
)
def test_dates_in_pieces_read_back_with_no_option(saved, days, spelt):
    ticks = [int(day * DAY) for day in days]
    network = EdgeLog.of([0, 0], [1, 1], ticks, read(saved(with_times("13/01/1970"))).layout)
    write(cut(network, 1), Style.of(network), stream := io.BytesIO())
    assert stream.getvalue().decode().split()[1:] == [f"0,1,{time}" for time in spelt]
    assert read(saved(stream.getvalue())).time.tolist() == ticks


def test_ids_are_text_in_every_piece_if_they_are_in_one(saved):
    log = read(saved("src,dst,time\n17,28,5\n17,08,6\n"))
    pieces = [read(saved(f"src,dst,time\n{row}\n")) for row in ("17,28,5", "17,08,6")]
    write(pieces, Style.of(log), stream := io.BytesIO(), "jsonl")
    assert [json.loads(line)["dst"] for line in stream.getvalue().splitlines()] == ["28", "08"]
    write(pieces, Style.of(log), stream := io.BytesIO(), "parquet")
    assert pl.read_parquet(stream.getvalue())["dst"].to_list() == ["28", "08"]


def test_a_node_table_may_follow_in_pieces_without_events(saved, tmp_path):
    log = read(saved("src,dst,time\n1,2,5\n2,3,6\n"), nodes=saved("id,team\n1,a\n2,b\n3,=c\n"))
    nodes = [replace(log.take(slice(0)), ids=log.ids[at], nodes=log.nodes[at]) for at in ([0, 1], [2])]
    edges, table = save([replace(log, nodes=None), *nodes], Style.of(log), tmp_path / "out.csv")
    assert edges.read_text() == "src,dst,time\n1,2,5\n2,3,6\n"
    assert table.read_bytes() == written(write_node_table, nodes) == b"id,team\n1,a\n2,b\n3,'=c\n"
    assert save(cut(log, 1), Style.of(log), edges)[1].read_bytes() == b"id,team\n1,a\n2,b\n3,'=c\n"


@pytest.mark.parametrize("decimals", [2, 7, 15])
def test_decimals_are_written_as_python_writes_them(saved, decimals):
    log = read(saved("src,dst,time,x\n" + f"1,2,5,{0.25:.{decimals}f}\n" * 2000))
    units = np.random.default_rng(0).integers(-(10**15) + 1, 10**15, 2000) // 10 ** (np.arange(2000) % 14)
    values = units / 10**decimals
    replace(log, attributes=pl.DataFrame({"x": values})).write(stream := io.BytesIO())
    assert stream.getvalue().decode().split()[1:] == [f"1,2,5,{x:.{decimals}f}" for x in values]


def test_a_name_asks_for_a_format():
    assert [format_of(name) for name in ("a", "a.TXT.gz", "a.ndjson", "a.b.parquet")] == [
        "csv", "csv", "jsonl", "parquet"
    ]  # fmt: skip
    for name in ("a.xlsx", "a.parquet.gz"):
        with pytest.raises(BadOption, match="will not do"):
            format_of(name)
