"""Parquet."""

import io
from collections.abc import Iterable
from typing import IO

import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.formats.typed import from_frame
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table

MAGIC = b"PAR1"
GROUP_ROWS = 250_000


def recognise(data: bytes, recipe: Recipe) -> bool:
    return data.startswith(MAGIC)


def write(frames: Iterable[pl.DataFrame], stream: IO[bytes]) -> None:
    pl.concat(frames).write_parquet(stream, row_group_size=GROUP_ROWS)


def read(data: bytes, recipe: Recipe) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_scan(scan)
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise BadFile(f"The Parquet file is damaged or cut short: {str(error).splitlines()[0]}") from None
    return from_frame(frame.drop("__index_level_0__", strict=False), "Parquet")
