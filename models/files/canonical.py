"""Node numbers and an order of events that depend on what a file says, and not on the order of its rows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models.files.columns import as_array, blocks, each
from tempoloom.models.files.infer.numbers import all_whole
from tempoloom.models.files.table import examples, trimmed
from tempoloom.models.graph.arrays import Bools, Ints

Numbers = NDArray[np.int32]
"""Half the size of a log's own, which makes every pass over them faster."""

BLANK = -1
BLOCK = 1 << 15
"""Rows worked on at a time, so that intermediate arrays stay in the cache."""
PART = 1 << 20
"""Rows given to a thread at a time."""
FIRST_SLOTS = 1 << 20
"""A hash table of this size stays in the cache too, and has room for the nodes of most logs."""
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
    return values.cast(pl.Int64).cast(pl.String) if all_whole(values) else ids


def _from_small_integers(source: pl.Series, target: pl.Series) -> Ends | None:
    """The usual case, where an id can serve as its own number and nothing needs hashing."""
    first, second = each(_small_integers, (source, target))
    if first is None or second is None:
        return None
    return Ends(first, second, pl.int_range(max(first.max(), second.max()) + 1, eager=True))


def _small_integers(ids: pl.Series) -> Numbers | None:
    if ids.dtype == pl.String and any(part.str.contains(NOT_SMALL).any() for part in (ids.head(100), ids)):
        return None
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.null_count() > ids.null_count() or not numbers.is_between(0, 2 * len(ids) + 1000).all():
        return None
    return as_array(numbers.fill_null(BLANK), np.int32)


def _from_text(source: pl.Series, target: pl.Series) -> Ends:
    if source.dtype != target.dtype:
        source, target = trimmed(source), trimmed(target)
    (senders, source_codes), (receivers, target_codes) = each(_factorise, (source, target))
    spellings, codes = _factorise(pl.concat([senders, receivers]))
    found = trimmed(spellings).to_frame("id").with_row_index("code").drop_nulls()
    found = found.sort(pl.struct(pl.col("id").str.len_bytes().alias("length"), "id"))
    runs = found["id"].rle_id()
    number = np.full(len(spellings), BLANK, np.int32)
    number[found["code"].to_numpy()] = runs.to_numpy()
    by_sender, by_receiver = np.split(number[codes], [len(senders)])
    ids = found["id"].filter(runs.is_first_distinct())
    return _renumbered(Ends(source_codes, target_codes, ids), by_sender, by_receiver)


def _renumbered(ends: Ends, sources: Numbers, targets: Numbers) -> Ends:
    source, target = each(lambda pair: pair[0][pair[1]], [(sources, ends.source), (targets, ends.target)])
    return Ends(source, target, ends.ids)


def _factorise(values: pl.Series, attempt: int = 0) -> tuple[pl.Series, Numbers]:
    """The distinct values, and each row's place among them. A join or a categorical is slower.

    Rows go to slots by a hash, and one row stands for each slot. Those that differ from it try again.
    """
    size = min(1 << len(values).bit_length(), FIRST_SLOTS << 3 * attempt)
    codes = as_array(values.hash(attempt), np.int32)
    codes &= size - 1
    slots = np.full(size, -1, np.int32)
    for rows in blocks(len(values), BLOCK):
        slots[codes[rows].astype(np.intp)] = np.arange(*rows.indices(len(values)), dtype=np.int32)
    taken = np.flatnonzero(slots >= 0)
    distinct = values.gather(slots[taken]).rechunk()
    slots[taken] = np.arange(len(taken))
    differs = np.empty(len(values), bool)
    for rows in blocks(len(values), 4 * BLOCK):
        codes[rows] = slots.take(codes[rows])
        differs[rows] = distinct.gather(codes[rows].view(np.uint32)).ne_missing(values[rows]).to_numpy()
    ousted = np.flatnonzero(differs)
    if len(ousted) == 0:
        return distinct, codes
    others, their_codes = _factorise(values.gather(ousted), attempt + 1)
    codes[ousted] = their_codes + len(distinct)
    return pl.concat([distinct, others]), codes


def sides(ends: Ends) -> tuple[Bools, Bools]:
    """Which ids are ever a source, and which a target."""

    def used(end: Numbers) -> Bools:
        found = np.zeros(len(ends.ids), bool)
        for rows in blocks(len(end), BLOCK):
            found[end[rows].astype(np.intp)] = True  # twice as fast as indexing with 32 bits
        return found

    sends, receives = each(used, (ends.source, ends.target))
    return sends, receives


def compact(ends: Ends, sends: Bools, receives: Bools, *, apart: bool) -> Ends:
    """Keep the ids in use. If the sides are kept `apart`, sources come first and no number serves both."""
    if apart:
        ids = pl.concat([ends.ids.filter(sends), ends.ids.filter(receives)], rechunk=True)
        sources, targets = np.split(np.append(sends, receives).cumsum(dtype=np.int32) - 1, 2)
    else:
        ids = ends.ids.filter(sends | receives)
        sources = targets = (sends | receives).cumsum(dtype=np.int32) - 1
    unchanged = not apart and len(ids) == len(ends.ids)
    ends = ends._replace(ids=ids.cast(pl.String).alias(""))
    return ends if unchanged else _renumbered(ends, sources, targets)


class Events(NamedTuple):
    source: Numbers
    target: Numbers
    time: Ints
    attributes: pl.DataFrame | None
    leaders: Bools | None
    """The rows that come before any other of the same time."""


def in_order(events: Events) -> tuple[Ints, Ints, Ints, pl.DataFrame | None]:
    """By time, then by a hash of the ends, so that low ids are not always first, then by attributes."""
    # Most files are sorted by time already. Then times stay put, and each stretch is a task of its own.
    rising = (events.time[1:] >= events.time[:-1]).all()
    cuts = np.unique(np.searchsorted(events.time, events.time[::PART])) if rising else [0]
    source, target = np.empty_like(events.time), np.empty_like(events.time)
    time = events.time if rising else np.empty_like(events.time)

    def arrange(rows: slice) -> pl.DataFrame | None:
        part = Events._make(None if column is None else column[rows] for column in events)
        order = _order(part)

        def gather(block: slice) -> None:
            source[rows][block] = part.source.take(order[block])
            target[rows][block] = part.target.take(order[block])
            if not rising:
                time[rows][block] = part.time.take(order[block])

        each(gather, blocks(len(order), 4 * BLOCK))
        return None if part.attributes is None else part.attributes.rechunk()[order]

    found = each(arrange, (slice(*bounds) for bounds in pairwise([*cuts, len(time)])))
    attributes = [part for part in found if part is not None]
    return source, target, time, pl.concat(attributes) if attributes else None


def _order(events: Events) -> Ints:
    """Sorting plain integers is several times faster than sorting rows.

    So each row becomes one integer, made of its time, as much of the hash as there is room for, and its own
    number. Few are left undecided.
    """
    source, target, time, attributes, leaders = events
    row_bits = len(time).bit_length()
    start = int(time.min())
    room = 64 - row_bits - (int(time.max()) - start).bit_length()

    def shuffle(rows: Ints | slice) -> NDArray[np.uint64]:
        mixed = _hash(source[rows], target[rows])
        return mixed if leaders is None else np.where(leaders[rows], np.uint64(0), mixed)

    key = np.arange(len(time), dtype=np.uint64)
    for block in blocks(len(time), BLOCK):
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
    by = [pl.Series(column) for column in (time[rows], shuffle(rows), source[rows], target[rows])]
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
