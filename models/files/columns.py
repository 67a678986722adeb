"""Working through long columns quickly."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")
Number = TypeVar("Number", bound=np.generic)

PART = 1 << 18
"""Rows of text given to a thread at a time."""


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map`, on as many threads as polars has. numpy and polars let go of the interpreter as they work."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, items))


def in_parts(work: Callable[[pl.Series], pl.Series], column: pl.Series) -> pl.Series:
    """polars gives a method of a series one thread, however long the series is."""
    if len(column) <= PART:
        return work(column)
    return pl.concat(each(work, (column[rows] for rows in blocks(len(column), PART))))


def blocks(count: int, size: int) -> Iterator[slice]:
    """Slices that cover `count` rows. There is always one."""
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


def as_array(column: pl.Series, dtype: type[Number]) -> NDArray[Number]:
    """A column with no nulls. A parsed one comes in pieces, which numpy joins faster than polars does."""
    pieces = [piece.to_numpy() for piece in column.get_chunks()]
    return np.concatenate(pieces, dtype=dtype, casting="unsafe")
