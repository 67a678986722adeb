"""The two ends are chosen by what the columns hold as well as by what they are called."""

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import BadOption, TooLarge
from tempoloom.models.files.read import read
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events, parquet

RNG = np.random.default_rng(0)
U, V, X, Y = RNG.integers(0, 40, (4, 120))
COLUMNS = {
    "u": [f"p{n}" for n in U],
    "v": [f"p{n}" for n in V],
    "U": U + 100,
    "V": V + 100,
    "x": [f"pc{n}" for n in X],
    "y": [f"pc{n}" for n in Y],
    "g": U // 3,  # groups of the nodes
    "h": V // 3,
    "k": [["web", "app", "shop"][n % 3] for n in X],
    "l": [["web", "app", "shop"][n % 3] for n in Y],
    "n": X % 12,
    "m": Y % 12,
    "f": U / 8 + 0.01,
    "e": V / 8 + 0.01,
    "t": 1_700_000_000 + np.arange(120),
}


@pytest.mark.parametrize(
    ("header", "columns", "ends", "others"),
    [
        ("time,From Branch,Holder,To Branch,Holder", "tguhv", "uv", "gh"),
        ("time,To Branch,Holder,From Branch,Holder", "thvgu", "uv", "gh"),
        ("time,from_store,to_store,from_region,to_region", "tUVgh", "UV", "gh"),
        ("time,src_user,dst_user,src_machine,dst_machine", "tuvxy", "uv", "xy"),
        ("time,source,target,user_a,user_b", "tkluv", "uv", ""),
        (
            "time,start_stop_name,start_stop_id,end_stop_name,end_stop_id,start_lat,end_lat",
            "tuUvVfe",
            "UV",
            "",
        ),
        ("time,PULocationID,DOLocationID,fare", "tUVf", "UV", ""),
        ("ts,id.orig_h,id.orig_p,id.resp_h,id.resp_p,orig_pkts,resp_pkts", "tuUyngh", "uy", ""),
        ("time,amount_from,amount_to,who,whom", "tnmuv", "uv", ""),
        ("who,did,whom,time", "ukvt", "uv", ""),
        ("", "ukvt", "uv", ""),
        ("", "UnVt", "UV", ""),
        ("", "Ukt", "Uk", ""),
    ],
)
def test_the_ends_and_any_other_pair_that_fits(saved, header, columns, ends, others):
    rows = pl.DataFrame({key: COLUMNS[key] for key in columns}).write_csv(include_header=False)
    seen = inspect(path := saved(f"{header}\n{rows}"))
    key = dict(zip(seen.file_columns, columns, strict=True))
    assert key[seen.roles["source"]] + key[seen.roles["target"]] == ends
    assert "".join(key[name] for each in seen.alternatives for name in each["options"].values()) == others
    for choice in seen.alternatives:
        assert choice["label"] in " ".join(seen.notes)
        assert not inspect(path, ReadOptions(**choice["options"])).alternatives


def mails(*cells, people=("ann", "bo", "cy")):
    return pl.DataFrame(
        {"from": [*people, *people[:1] * len(cells)], "to": [*people[::-1], *cells]}
    ).with_columns(time=pl.int_range(pl.len()), size=pl.int_range(pl.len()) * 10)


@pytest.mark.parametrize(
    "cell",
    ["bo;cy", "bo; cy;", "bo, cy", "bo|cy", "bo cy", "bo\ncy", '["bo", "cy"]', "['bo','cy']", "{bo,cy}"],
)
def test_several_targets_in_a_cell_are_an_event_each(saved, cell):
    log = read(saved(mails(cell).write_csv()))
    assert sorted(events(log)[3:]) == [("ann", "bo", 3, 30), ("ann", "cy", 3, 30)]
    assert log.node_count == 3


def test_lists_of_typed_files_with_one_target_or_none(saved):
    frame = pl.DataFrame({"from": [1, 2, 3], "to": [[2, 3], [1], []], "time": [1, 2, 3]})
    for source in (frame, saved(parquet(frame)), saved(frame.write_ndjson())):
        assert sorted(events(read(source).with_both_ends())) == [("1", "2", 1), ("1", "3", 1), ("2", "1", 2)]


def test_addresses_are_known_as_such_and_quotes_keep_a_name_whole():
    log = read(mails('"Doe, J" <j@x.org>, k@x.org', "l@x.org; m@x.org"))
    assert set(log.ids) == {"ann", "bo", "cy", '"Doe, J" <j@x.org>', "k@x.org", "l@x.org", "m@x.org"}


def test_a_comma_in_every_name_parts_no_list():
    log = read(mails("Doe, Jo; Roe, Al", people=("Doe, Jo", "Roe, Al", "Poe, Ed")))
    assert (len(log), log.node_count) == (5, 3)


@pytest.mark.parametrize("cells", [["Acme, Inc", "Apex, Inc"], ["bo Prime"], ["1,234", "1", "234"], ["AT;T"]])
def test_a_mark_inside_a_name_parts_nothing(cells):
    assert [event[1] for event in events(read(mails(*cells)))[3:]] == cells


def test_the_option_decides_for_or_against_lists():
    assert len(read(mails("bo;cy"), ReadOptions(list_separator="none"))) == 4
    assert {"x", "y"} < set(read(mails("x/y"), ReadOptions(list_separator="/")).ids)
    with pytest.raises(BadOption, match="list_separator"):
        read(mails(), ReadOptions(list_separator="and"))


def test_a_faulty_row_with_a_list_is_skipped_once_by_its_own_line(saved):
    seen = inspect(saved("from,to,time\n" + "a,b;c,1\nb,c,2\n" * 20 + "c,a;b,soon\n,;,3\n"))
    assert (seen.events, [(skip.rows, skip.lines) for skip in seen.skips]) == (60, [(1, [43]), (1, [42])])


def test_the_events_of_lists_count_against_the_limit_on_rows(monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_MAX_ROWS", "50")
    with pytest.raises(TooLarge, match="MAX_ROWS"):
        read(mails("bo;cy;" * 30))


@pytest.mark.parametrize(
    ("name", "cells", "directed"),
    [
        ("Type", ["Undirected", "undirected"], False),
        ("is_directed", ["false", "FALSE"], False),
        ("Type", ["Undirected", "Directed"], True),
        ("paid", ["false", "false"], True),
    ],
)
def test_a_column_may_say_that_every_row_is_undirected(saved, name, cells, directed):
    path = saved(f"source,target,time,{name}\n" + "".join(f"a,b,1,{cell}\n" for cell in cells))
    seen = inspect(path)
    assert (seen.directed, "undirected" in " ".join(seen.notes)) == (directed, name != "paid")
    assert read(path, ReadOptions(undirected=False)).layout.directed
