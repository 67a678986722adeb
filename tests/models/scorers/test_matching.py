from dataclasses import replace

import polars as pl
import pytest

from tempoloom.models.errors import Unsuitable
from tempoloom.models.layout import Clock
from tempoloom.models.scorers.matching import on_clock, renumber
from tests.models.scorers.logs import named, rows_of, with_columns

REAL = named([("a", "b", 10), ("b", "c", 20), ("c", "d", 30)])


def match(network, real, *, needs_ids=True, own_nodes=False):
    return renumber(network, real, needs_ids=needs_ids, own_nodes=own_nodes)


def test_nodes_are_matched_by_id_and_not_by_number():
    rows = [("d", "a", 11), ("c", "d", 12)]
    matched, warnings = match(named(rows), REAL)
    assert rows_of(matched) == rows
    assert (matched.source.tolist(), matched.node_count, warnings) == ([3, 2], 4, [])


def test_the_sides_of_a_bipartite_log_stay_apart():
    real = named([("1", "2", 0), ("2", "1", 1)], bipartite=True)
    matched, _ = match(named([("2", "2", 0), ("1", "1", 1)], bipartite=True), real)
    assert (matched.source.tolist(), matched.target.tolist()) == ([2, 0], [1, 3])


def test_unknown_ids_are_left_out_with_their_attributes():
    network = with_columns(named([("a", "x", 5), ("a", "b", 15), ("b", "a", 20)]), n=range(3))
    matched, warnings = match(network, REAL)
    assert rows_of(matched) == [("a", "b", 15), ("b", "a", 20)]
    assert matched.attributes["n"].to_list() == [1, 2]
    assert "ids that the log lacks were left out (1)" in warnings[0]


def test_renumbered_nodes_keep_their_structure_where_ids_do_not_matter():
    network = named([("x", "a", 1), ("y", "x", 2), ("z", "y", 3)])
    matched, warnings = match(network, REAL, needs_ids=False)
    assert (rows_of(matched), warnings) == ([("b", "a", 1), ("c", "b", 2), ("d", "c", 3)], [])
    with pytest.raises(Unsuitable, match="real ids"):
        match(network, REAL)


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        (Clock(decimals=2), Clock(), 15),
        (Clock(), Clock(decimals=1), 15000),
        (Clock(ticks_per_second=1000), Clock(pattern="%F %T", ticks_per_second=1), 1),
    ],
)
def test_times_are_put_on_the_clock_of_the_log(theirs, ours, expected):
    network, real = named([("a", "b", 1500)], clock=theirs), named([("a", "b", 0)], clock=ours)
    assert on_clock(network, real).time.tolist() == [expected]


def test_a_networks_own_node_table_follows_its_nodes():
    network = replace(named([("d", "a", 11)]), nodes=pl.DataFrame({"age": [40, 10]}))
    assert match(network, REAL, own_nodes=True)[0].nodes["age"].to_list() == [10, None, None, 40]
