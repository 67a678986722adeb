"""Node numbers and an order of events that depend on what a file says, and not on the order of its rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.files.infer.numbers import without_float_point
from tempoloom.models.files.table import applied, trimmed
from tempoloom.models.graph import splitmix
from tempoloom.models.graph.arrays import Bools, Ints, grouped
from tempoloom.models.graph.events import Events

BLANK = -1


class Ends(NamedTuple):
    source: Ints
    target: Ints
    ids: pl.Series
    """Shortest first, then alphabetical, which puts numbers in their own order. Some may be unused."""


def number_ends(source: pl.Series, target: pl.Series) -> Ends:
    """Each row's two ids, once trimmed, as places in the sorted list of ids. A blank one is BLANK."""
    ends = (without_float_point(end).to_frame("id") for end in (source, target))
    both = pl.concat(ends, how="vertical_relaxed").to_series()
    places, ids = _own_numbers(both) or _sorted_places(both)
    return Ends(places[: len(source)], places[len(source) :], ids.alias(""))


def _sorted_places(ids: pl.Series) -> tuple[Ints, pl.Series]:
    spellings, places = _factorise(ids)
    found = trimmed(spellings).to_frame().with_row_index("code").drop_nulls().sort("id")
    found = found[grouped(found["id"].str.len_bytes().to_numpy())]
    runs = found["id"].rle_id()
    number = np.full(len(spellings), BLANK)
    number[found["code"].to_numpy()] = runs.to_numpy()
    return number[places], found["id"].filter(runs.is_first_distinct())


def _own_numbers(ids: pl.Series) -> tuple[Ints, pl.Series] | None:
    """The usual case, where each id is a small whole number, plainly spelt, and so is its own place."""
    whole = pl.first().cast(pl.Int64, strict=False)
    for part in (ids.head(100), ids):
        numbers = applied(whole, part)
        if numbers.null_count() > part.null_count() or not numbers.is_between(0, len(ids) + 1000).all():
            return None
    places = numbers.fill_null(BLANK).to_numpy()
    counts = np.bincount(places - BLANK)[1:]
    spellings = pl.int_range(len(counts), eager=True).cast(pl.String)
    # Any other spelling, such as 007 or +7, is longer.
    plain = (
        ids.dtype.is_integer() or ids.str.len_bytes().sum() == counts @ spellings.str.len_bytes().to_numpy()
    )
    return (places, spellings) if plain else None


def _factorise(column: pl.Series, seed: int = 0) -> tuple[pl.Series, Ints]:
    """The distinct values, and each row's place among them. Joining on hashes is twice as fast as on text."""
    hashes = column.hash(seed)
    first = hashes.arg_unique()
    places = hashes.replace_strict(hashes[first], pl.int_range(len(first), eager=True))
    distinct = column[first]
    return (distinct, places.to_numpy()) if distinct[places].equals(column) else _factorise(column, seed + 1)


def sides(ends: Ends) -> tuple[Bools, Bools]:
    """Which ids are ever a source, and which a target."""
    sends, receives = (np.bincount(end - BLANK, minlength=len(ends.ids) + 1)[1:] > 0 for end in ends[:2])
    return sends, receives


def compact(ends: Ends, sends: Bools, receives: Bools, *, apart: bool) -> Ends:
    """The ends over only the ids in use. If the sides are kept `apart`, sources are numbered first."""
    if apart:
        ids = pl.concat([ends.ids.filter(sends), ends.ids.filter(receives)], rechunk=True)
        sources, targets = np.split(np.append(sends, receives).cumsum() - 1, 2)
    else:
        ids = ends.ids.filter(sends | receives)
        sources = targets = (sends | receives).cumsum() - 1
    return Ends(np.append(sources, BLANK)[ends.source], np.append(targets, BLANK)[ends.target], ids)


def event_order(events: Events, attributes: pl.DataFrame | None, leaders: Bools | None) -> Ints:
    """The rows by time, then `leaders` first, then by a hash of the ends, then by attributes.

    The hash keeps low ids from always coming first. Seeds and fingerprints rest on this order.
    """
    # Sorting by one key is several times faster, and settles most rows.
    order, ticks = np.arange(len(events.time)), events.time
    if (ticks[1:] < ticks[:-1]).any():
        ticks = ticks[order := np.argsort(ticks)]
    same = ticks[1:] == ticks[:-1]
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[tied]
    source, target, time = (column[rows] for column in events)
    mixed = source.astype(np.uint64) << 32 | target.astype(np.uint32)
    mixed = (mixed + splitmix.INCREMENT) * splitmix.MULTIPLIERS[0]
    mixed = (mixed ^ mixed >> 31) * splitmix.MULTIPLIERS[1]  # no two pairs have the same hash
    keys = [time, mixed] if leaders is None else [time, mixed * ~leaders[rows], source, target]
    columns = [*map(pl.Series, keys), *([] if attributes is None else attributes[rows])]
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    order[tied] = rows[frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy()]
    return order
