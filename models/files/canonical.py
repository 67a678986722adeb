"""Node numbers and an order of events that depend on what a file says, and not on the order of its rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.files.infer.numbers import without_float_point
from tempoloom.models.files.table import each, trimmed
from tempoloom.models.graph import splitmix
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.events import Events

BLANK = -1


class Ends(NamedTuple):
    source: Ints
    target: Ints
    ids: pl.Series
    """Shortest first, then alphabetical, which puts numbers in their own order. Some may be unused."""


def number_ends(source: pl.Series, target: pl.Series) -> Ends:
    """Each row's two ids, once trimmed, as places in the sorted list of ids. A blank one is BLANK."""
    (senders, sent), (receivers, received) = each(_factorise, map(without_float_point, (source, target)))
    spellings = pl.concat([trimmed(senders), trimmed(receivers)])
    found = spellings.to_frame("id").with_row_index("code").drop_nulls()
    found = found.sort(pl.col("id").str.len_bytes(), "id")
    runs = found["id"].rle_id()
    number = np.full(len(spellings), BLANK)
    number[found["code"].to_numpy()] = runs.to_numpy()
    ids = found["id"].filter(runs.is_first_distinct()).alias("")
    return Ends(number[sent], number[len(senders) :][received], ids)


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
    return Ends(sources[ends.source], targets[ends.target], ids)


def event_order(events: Events, attributes: pl.DataFrame | None, leaders: Bools | None) -> Ints:
    """The rows by time, then `leaders` first, then by a hash of the ends, then by attributes.

    The hash keeps low ids from always coming first. Seeds and fingerprints rest on this order.
    """
    mixed = events.source.astype(np.uint64) << 32 | events.target.astype(np.uint64)
    mixed = (mixed + splitmix.INCREMENT) * splitmix.MULTIPLIERS[0]
    mixed = (mixed ^ mixed >> 31) * splitmix.MULTIPLIERS[1]  # no two pairs have the same hash
    keys = [events.time, mixed] if leaders is None else [events.time, mixed * ~leaders, *events[:2]]
    columns = [*map(pl.Series, keys), *([] if attributes is None else attributes)]
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    return frame.select(pl.arg_sort_by(frame.columns)).to_series().cast(pl.Int64).to_numpy()
