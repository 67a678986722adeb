import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.files.read import read
from tests.models.files.support import events

IDS = st.text("ab1", min_size=1, max_size=3)


@given(st.lists(st.tuples(IDS, IDS, st.integers(0, 5), st.integers(0, 2)), min_size=1, max_size=40))
def test_ids_are_numbered_shortest_first_whatever_the_order_of_rows(rows):
    frame = pl.DataFrame(rows, schema=["source", "target", "time", "x"], orient="row")
    whole = read(frame)
    again = read(frame.sort("time"))
    assert sorted(events(whole)) == sorted(rows)
    assert events(again) == events(whole)
    assert again.ids.to_list() == sorted({id for row in rows for id in row[:2]}, key=lambda id: (len(id), id))


@pytest.mark.parametrize(("last", "decimals"), [("1.125", 3), ("1e-4", 4), ("", 1)])
def test_the_last_row_of_a_long_column_counts_too(saved, last, decimals):
    rows = "a,b,2024-01-30,1.5,card\n" * 1200 + f"b,a,2024-01-31,{last}, wire \n"
    log = read(saved("source,target,time,amount,type\n" + rows))
    assert events(log)[-1][2:] == (1_706_659_200, float(last) if last else None, "wire")
    assert log.layout.columns[3].decimals == decimals


@given(st.lists(st.tuples(IDS, IDS, st.sampled_from([-(2**61), 0, 1, 2**61]), st.integers(0, 2)), min_size=1))
def test_the_order_that_stored_seeds_rest_on(rows):
    ids = sorted({id for row in rows for id in row[:2]}, key=lambda id: (len(id), id))

    def key(row):
        mixed = (ids.index(row[0]) << 32 | ids.index(row[1])) + 0x9E3779B97F4A7C15
        mixed = mixed * 0xBF58476D1CE4E5B9 % 2**64
        return row[2], (mixed ^ mixed >> 31) * 0x94D049BB133111EB % 2**64, row[3]

    frame = pl.DataFrame(rows, schema=["source", "target", "time", "x"], orient="row")
    assert events(read(frame)) == sorted(rows, key=key)
