import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.files import canonical, columns
from tempoloom.models.files.read import read
from tests.models.files.support import events

IDS = st.text("ab1", min_size=1, max_size=3)


@given(st.lists(st.tuples(IDS, IDS, st.integers(0, 5), st.integers(0, 2)), min_size=1, max_size=40))
def test_parts_blocks_and_crowded_slots_change_nothing(rows):
    frame = pl.DataFrame(rows, schema=["source", "target", "time", "x"], orient="row")
    whole = read(frame)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PART", "BLOCK", "FIRST_SLOTS"):
            patch.setattr(canonical, name, 4)
        parted = read(frame.sort("time"))
    assert sorted(events(whole)) == sorted(rows)
    assert events(parted) == events(whole)
    assert parted.ids.to_list() == sorted(
        {id for row in rows for id in row[:2]}, key=lambda id: (len(id), id)
    )


@pytest.mark.parametrize(("last", "decimals"), [("1.125", 3), ("1e-4", 4), ("", 1)])
def test_the_last_part_of_a_long_column_counts_too(saved, monkeypatch, last, decimals):
    rows = "a,b,2024-01-30,1.5,card\n" * 1200 + f"b,a,2024-01-31,{last}, wire \n"
    path = saved("source,target,time,amount,type\n" + rows)
    whole = read(path)
    monkeypatch.setattr(columns, "PART", 100)
    parted = read(path)
    assert events(parted) == events(whole)
    assert events(parted)[-1][2:] == (1_706_659_200, float(last) if last else None, "wire")
    assert parted.layout.columns[3].decimals == decimals
