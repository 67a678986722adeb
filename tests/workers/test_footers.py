"""Joined Parquet files, as two readers that share no code see them."""

import io
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pyarrow.parquet as pq
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.workers.footers import TRAILER, joined_footer


def rows(start, stop):
    number = pl.int_range(start, stop, eager=True)
    return pl.DataFrame({"id": number}).with_columns(
        kind=pl.format("kind {}", pl.col("id") % 3),
        amount=pl.when(pl.col("id") % 5 > 0).then(pl.col("id") / 7),
        flag=pl.col("id") % 2 == 0,
        price=pl.lit(Decimal("1.25")),
        at=pl.lit(datetime(2027, 1, 1, tzinfo=UTC)).dt.convert_time_zone("Europe/Paris"),
    )


@given(st.lists(st.integers(0, 900), min_size=1, max_size=20))
def test_files_with_a_joined_footer_are_one_file(sizes):
    parts, total = [], 0
    for size in sizes:
        rows(total, total := total + size).write_parquet(stream := io.BytesIO(), row_group_size=200)
        parts.append(stream.getvalue())
    footers = [each[-8 - TRAILER.unpack(each[-8:])[0] : -8] for each in parts]
    whole = b"".join(parts) + joined_footer(zip(map(len, parts), footers, strict=True))
    expected, late = rows(0, total), pl.col("id") > total / 2
    assert pl.read_parquet(whole).equals(expected)
    assert pl.scan_parquet(io.BytesIO(whole)).filter(late).collect().equals(expected.filter(late))
    assert pl.from_arrow(pq.read_table(io.BytesIO(whole))).equals(expected)
