import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.files import canonical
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
