"""Node numbers and an order of events that depend on what a file says, and not on the order of its rows."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models.files.table import examples, trimmed
from tempoloom.models.log import Bools, Ints

Numbers = NDArray[np.int32]
"""Half the size of a log's own, which makes every pass over them faster."""

BLANK = -1
BLOCK = 1 << 15
"""Rows worked on at a time, so that intermediate arrays stay in the cache."""
NOT_SMALL = r"[^0-9]|^0.|^$"
FLOAT = r"^-?[0-9]+(\.0+|(\.[0-9]+)?[eE]\+[0-9]+)$"


class Ends(NamedTuple):
    source: Numbers
    target: Numbers
    ids: pl.Series
    """Shortest first, then alphabetical, which puts numbers in their own order. Some may be unused."""


def number_ends(source: pl.Series, target: pl.Series) -> Ends:
    """Give each trimmed id a number, and a blank one BLANK."""
    source, target = without_float_point(source), without_float_point(target)
    return _from_small_integers(source, target) or _from_text(source, target)


def without_float_point(ids: pl.Series) -> pl.Series:
    """pandas turns a whole column of 7s into 7.0s as soon as one id is missing."""
    if not (examples(ids, 20).str.contains(FLOAT).all() and trimmed(ids).str.contains(FLOAT).all()):
        return ids
    values = trimmed(ids).cast(pl.Float64)
    exact = ((values == values.round()) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64).cast(pl.String) if exact else ids


def _from_small_integers(source: pl.Series, target: pl.Series) -> Ends | None:
    """The usual case, where an id can serve as its own number and nothing needs hashing."""
    first, second = (_small_integers(column, 2 * len(source) + 1000) for column in (source, target))
    if first is None or second is None:
        return None
    return Ends(first, second, pl.int_range(max(first.max(), second.max()) + 1, eager=True))


def _small_integers(ids: pl.Series, limit: int) -> Numbers | None:
    if ids.dtype == pl.String and any(part.str.contains(NOT_SMALL).any() for part in (ids.head(100), ids)):
        return None
    numbers = ids.cast(pl.Int32, strict=False)
    if numbers.null_count() > ids.null_count() or not numbers.is_between(0, limit).all():
        return None
    return numbers.fill_null(BLANK).to_numpy()


def _from_text(source: pl.Series, target: pl.Series) -> Ends:
    if source.dtype != target.dtype:
        source, target = trimmed(source), trimmed(target)
    spellings, codes = _factorise(pl.concat([source, target], rechunk=True))
    found = trimmed(spellings).to_frame("id").with_row_index("code").drop_nulls()
    found = found.sort(pl.col("id").str.len_bytes(), "id")
    runs = found["id"].rle_id()
    number = np.full(len(spellings), BLANK, np.int32)
    number[found["code"].to_numpy()] = runs.to_numpy()
    ends = number[codes]
    return Ends(ends[: len(source)], ends[len(source) :], found["id"].filter(runs.is_first_distinct()))


def _factorise(values: pl.Series, seed: int = 0) -> tuple[pl.Series, Numbers]:
    """The distinct values, and each row's place among them. A join or a categorical is slower.

    Rows go to slots by a hash, and one row stands for each slot. Those that differ from it try again.
    """
    size = 1 << (len(values) // 2).bit_length()
    slots = (values.hash(seed) % size).cast(pl.Int32).to_numpy()
    owners = np.full(size, -1, np.int32)
    owners[slots] = np.arange(len(values), dtype=np.int32)
    taken = owners >= 0
    distinct = values.gather(owners[taken])
    codes = (taken.cumsum(dtype=np.int32) - 1)[slots]
    ousted = distinct.gather(codes).ne_missing(values).arg_true()
    if ousted.is_empty():
        return distinct, codes
    others, their_codes = _factorise(values.gather(ousted), seed + 1)
    codes[ousted.to_numpy()] = their_codes + len(distinct)
    return pl.concat([distinct, others]), codes


def sides(ends: Ends) -> tuple[Bools, Bools]:
    """Which ids are ever a source, and which a target."""
    sends, receives = np.zeros((2, len(ends.ids)), bool)
    sends[ends.source] = receives[ends.target] = True
    return sends, receives


def compact(ends: Ends, sends: Bools, receives: Bools, *, apart: bool) -> Ends:
    """Keep the ids in use. If the sides are kept `apart`, sources come first and no number serves both."""
    if apart:
        ids = pl.concat([ends.ids.filter(sends), ends.ids.filter(receives)])
        source, target = (
            sends.cumsum(dtype=np.int32) - 1,
            receives.cumsum(dtype=np.int32) - 1 + int(sends.sum()),
        )
        return Ends(source[ends.source], target[ends.target], ids.cast(pl.String).rechunk().alias(""))
    used = sends | receives
    ids = ends.ids.filter(used).cast(pl.String).alias("")
    if used.all():
        return ends._replace(ids=ids)
    number = used.cumsum(dtype=np.int32) - 1
    return Ends(number[ends.source], number[ends.target], ids)


def event_order(ends: Ends, time: Ints, attributes: pl.DataFrame | None, leaders: Bools | None) -> Ints:
    """Rows by time, then by a hash of their ends, so that low ids are not always first, then by attributes.

    Sorting plain integers is several times faster than sorting rows. So each row becomes one integer, made
    of its time, as much of the hash as there is room for, and its own number. Few are left undecided.
    """
    row_bits = len(time).bit_length()
    start = int(time.min())
    room = 64 - row_bits - (int(time.max()) - start).bit_length()

    def shuffle(rows: Ints | slice) -> NDArray[np.uint64]:
        mixed = _hash(ends.source[rows], ends.target[rows])
        return mixed if leaders is None else np.where(leaders[rows], np.uint64(0), mixed)

    key = np.arange(len(time), dtype=np.uint64)
    for first in range(0, len(time), BLOCK):
        block = slice(first, first + BLOCK)
        ticks = (time[block] - start).view(np.uint64)
        key[block] |= (
            ticks << room | shuffle(block) >> (64 - room) if room > 0 else ticks >> -room
        ) << row_bits
    key.sort()
    same = key[1:] ^ key[:-1] < 2**row_bits
    key &= 2**row_bits - 1
    order = key.view(np.int64)

    undecided = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[undecided]
    by = [pl.Series(column) for column in (time[rows], shuffle(rows), ends.source[rows], ends.target[rows])]
    by += [] if attributes is None else attributes[rows].get_columns()
    ties = pl.DataFrame({str(at): column for at, column in enumerate(by)})
    order[undecided] = ties.with_columns(row=rows).sort(ties.columns)["row"].to_numpy()
    return order


def _hash(source: Numbers, target: Numbers) -> NDArray[np.uint64]:
    """Two rounds of multiply and shift, with the constants of SplitMix64."""
    mixed: NDArray[np.uint64] = source.astype(np.uint64) << 32 | target.astype(np.uint64)
    mixed += 0x9E3779B97F4A7C15
    mixed *= 0xBF58476D1CE4E5B9
    mixed ^= mixed >> 31
    mixed *= 0x94D049BB133111EB
    return mixed
