"""Whatever one record is added to a file, under the same statement at most one tie differs."""

import json
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import polars as pl
import pytest

from tempoloom.models.differential.curator import Curator
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions

ROWS = range(150)
HEADER = "source,target,time,x"


def moment(k, pattern="%Y-%m-%d %H:%M"):
    return (datetime(2024, 1, 13) + timedelta(minutes=97 * k)).strftime(pattern)


def seen(file, nodes=None, **options):
    """The statement, and the events of each tie with their values and those of their nodes."""
    log = read_strictly(file, ReadOptions(**options), nodes).log
    second = log.layout.clock.ticks_per_second or 10**log.layout.clock.decimals
    values = [()] * len(log) if log.attributes is None else log.attributes.rows()
    traits = [()] * log.node_count if log.nodes is None else log.nodes.rows()
    ties = defaultdict(Counter)
    for u, v, time, row in zip(
        log.source.tolist(), log.target.tolist(), log.time.tolist(), values, strict=True
    ):
        ties[frozenset((log.ids[u], log.ids[v]))][log.ids[u], time * 10**9 // second, row] += 1
    return Curator(log, FitOptions(epsilon=1)).guarantee, ties, dict(zip(log.ids, traits, strict=True))


def differing(ours, theirs):
    return {key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key)}


def saved(path, lines):
    path.write_bytes(b"".join((line if isinstance(line, bytes) else line.encode()) + b"\n" for line in lines))
    return path


def rare_spelling(k):
    return f"a{k},b{k},{moment(k, '%d %b %Y %H:%M' if k % 25 == 0 else '%Y-%m-%d %H:%M')},1"


def as_json(k, **more):
    return json.dumps({"source": f"a{k}", "target": {"id": f"b{k}"}, "time": k} | more)


CASES = {
    "a guest among floats": (lambda k: f"{k}.0,{k + 1},{k},1", "guest,5,5,1", {}),
    "PM by a daytime clock": (
        lambda k: f"a{k},b{k},{moment(k)},1",
        "p,q,2024-01-20 3:00:05 PM,1",
        {"hours": "daytime"},
    ),
    "a zone by a daytime clock": (
        lambda k: f"a{k},b{k},{moment(k)},1",
        "p,q,2024-01-20 10:00:05+09:00,1",
        {"hours": "daytime"},
    ),
    "a stray quote": (lambda k: f"a{k},b{k},{k},{k % 50 * 'w' or '5' + chr(34)}", 'p,q,5,"sic', {}),
    "a stray quote among long memos": (
        lambda k: f'a{k},b{k},{k},"Hi,\nthere, ""you""\nbye"',
        'p,q,5,"sic',
        {},
    ),
    "an unreadable time": (rare_spelling, "p,q,soon,1", {}),
    "a month first": (lambda k: f"a{k},b{k},{moment(9 * k, '%d/%m/%Y')},1", "p,q,01/25/2024,1", {}),
    "a finer time": (lambda k: f"a{k},b{k},1700000{k:03},1", "p,q,1700000000.125,1", {}),
    "a huge time": (lambda k: f"a{k},b{k},1700000{k:03}.123,1", "p,q,999999999999999999,1", {}),
    "a time in another unit": (lambda k: f"a{k},b{k},1700000{k:03},1", "p,q,1700000000125,1", {}),
    "a code": (lambda k: f"a{k},b{k},{k},{k % 40}", "p,q,5,007", {}),
    "a second word": (lambda k: f"a{k},b{k},{k},{k % 4 if k else 'many'}", "p,q,5,few", {}),
    "a second NA": (lambda k: f"a{k},{f'b{k}' if k else 'NA'},{k},1", "NA,q,5,1", {}),
    "a word": (lambda k: f"a{k},b{k},{k},yes", "p,q,5,maybe", {}),
    "an apostrophe": (lambda k: f"a{k},b{k},{k},Men’s", "p,q,5,Men's", {}),
    "a byte that is no UTF-8": (lambda k: f"é{k},b{k},{k},1", b"\xe9,q,5,1", {}),
    "a decimal comma": (lambda k: f'a{k},b{k},{k},"1,250"', 'p,q,5,"0,5"', {}),
    "a list": (lambda k: f"a{k},b{k},{k},1", "p,b1;b2,5,1", {}),
    "a direction": (lambda k: f"a{k},b{k},{k},undirected", "p,q,5,directed", {}),
    "the name of a column": (lambda k: f"a{k},b{k},{k},1", "source,q,5,x", {}),
    "a source that is a target": (lambda k: f"a{k},b{k},{k},7", "b0,a1,5,7", {}),
    "a JSON key": (as_json, as_json(999, diagnosis="flu"), {}),
    "a nested JSON key": (as_json, as_json(999, target={"id": "q", "ann@example.org": 1}), {}),
    "JSON keys in another order": (as_json, '{"time": 5, "target": "q", "source": "p"}', {}),
}


@pytest.mark.parametrize("name", CASES)
def test_a_record_that_tips_the_ordinary_reader_changes_neither_the_statement_nor_another_tie(name, tmp_path):
    row, extra, options = CASES[name]
    header, rows = [] if row is as_json else [HEADER], [row(k) for k in ROWS]
    statement, ties, _ = seen(saved(tmp_path / "log", header + rows), **options)
    other, with_it, _ = seen(saved(tmp_path / "log", [*header, *rows[:3], extra, *rows[3:]]), **options)
    assert len(ties) == len(ROWS)
    assert other == statement
    assert len(differing(ties, with_it)) <= 1


ODD = [
    *("", " ", "-", "NA", "7", "7.0", "1e+5", "007", "-0.0", "1,5", "1e400", "9" * 40, "true", "n3"),
    *('"', '""', '"x', 'x"', '"x,y"', '"x\\"y"', '"x\ny"', "\\", "\0", "\r", "#", "# x", "'=1", "{"),
    *("2024-01-20", "20/01/24", "10:30", "2024-01-20 3:00 PM", "2024-01-20T10:00:00.123456789Z", "20240120"),
    *("0001-01-01", "2024-01-20 10:00 EST", "<[1, 2]; [3, 4]>", "1700000000", "source", "time", "n1;n2", "é"),
]  # fmt: skip
TIMES = [lambda k: f"{1_700_000_000 + k}", moment, lambda k: moment(9 * k, "%m/%d/%Y %I:%M %p")]


@pytest.mark.parametrize("format", ["commas", "semicolons", "spaces", "json", "frame", "node table"])
def test_whatever_record_is_added_at_most_one_tie_differs(format, tmp_path):
    rng = random.Random(format)
    time, names = rng.choice(TIMES), HEADER.split(",")

    def record(k):
        return [f"n{rng.randrange(30)}", f"n{rng.randrange(30)}", time(k), rng.choice(["1.5", "20", "3.25"])]

    def spoilt(cells, share):
        return [rng.choice(ODD) if rng.random() < share else cell for cell in cells]

    def read(rows, nodes):
        table = saved(tmp_path / "nodes", map(",".join, [["id", "size"], *nodes])) if nodes else None
        if format == "frame":
            return seen(pl.DataFrame(rows, names, orient="row"))
        if format == "json":
            return seen(saved(tmp_path / "log", (json.dumps(dict(zip(names, r, strict=True))) for r in rows)))
        separator = {"semicolons": ";", "spaces": " "}.get(format, ",")
        return seen(saved(tmp_path / "log", map(separator.join, [names, *rows])), table)

    rows = [spoilt(record(k), 0.005) for k in range(300)]
    nodes = [[f"n{k}", f"{k % 4}"] for k in range(30)] if format == "node table" else []
    statement, ties, traits = read(rows, nodes)
    assert len(ties) > 150
    for _ in range(5):
        more = [list(rows), list(nodes)]
        extra = spoilt(["n3", "9"] if nodes else record(7), 0.5)
        more[bool(nodes)].insert(rng.randrange(len(nodes or rows) + 1), extra)
        other, with_it, their_traits = read(*more)
        assert other == statement, extra
        assert len(differing(ties, with_it)) <= 1, extra
        assert len(differing(traits, their_traits) & traits.keys()) <= 1, extra
