"""Node numbers and an order of events that depend on what a file says, and not on the order of its rows."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models.files.table import examples, trimmed
from tempoloom.models.log import Bools, Ints

BLANK = -1
WHOLE_FLOAT = r"^-?[0-9]+\.0$"


class Ends(NamedTuple):
    source: Ints
    target: Ints
    ids: pl.Series
    """Shortest first, then alphabetical, which puts numbers in their own order. Some may be unused."""


def number_ends(source: pl.Series, target: pl.Series) -> Ends:
    """Give each trimmed id a number, and a blank one BLANK."""
    source, target = without_float_point(source), without_float_point(target)
    return _from_small_integers(source, target) or _from_text(source, target)


def without_float_point(ids: pl.Series) -> pl.Series:
    """pandas turns a whole column of 7s into 7.0s as soon as one id is missing."""
    if examples(ids, 20).str.contains(WHOLE_FLOAT).all() and trimmed(ids).str.contains(WHOLE_FLOAT).all():
        return trimmed(ids).str.strip_suffix(".0")
    return ids


def _from_small_integers(source: pl.Series, target: pl.Series) -> Ends | None:
    """The usual case, where an id can serve as its own number and nothing needs hashing."""
    text, number = pl.first(), pl.first().cast(pl.Int64, strict=False)
    if pl.concat([source.head(100), target.head(100)]).str.contains("[^0-9]").any():
        return None
    ends = []
    for column in (source, target):
        disguised = text.str.starts_with("+") | text.str.starts_with("-")
        disguised |= text.str.starts_with("0") & (text.str.len_bytes() > 1)
        found = column.to_frame().select(number=number, disguised=disguised.any())
        if found["disguised"][0] or found["number"].null_count() > column.null_count():
            return None
        ends.append(found["number"].fill_null(BLANK).to_numpy())
    count = max(int(end.max()) for end in ends) + 1
    if count > 2 * len(source) + 1000:
        return None
    return Ends(ends[0], ends[1], pl.int_range(count, eager=True))


def _from_text(source: pl.Series, target: pl.Series) -> Ends:
    coded = pl.concat([source, target]).cast(pl.Categorical(pl.Categories.random()))
    spellings = coded.drop_nulls().unique()
    found = pl.DataFrame({"code": spellings.to_physical(), "id": trimmed(spellings.cast(pl.String))})
    found = found.drop_nulls().sort(pl.col("id").str.len_bytes(), "id")
    runs = found["id"].rle_id()
    number = np.full(len(spellings) + 1, BLANK)
    number[found["code"].to_numpy()] = runs.to_numpy()
    ends = number[coded.to_physical().fill_null(len(spellings)).to_numpy()]
    return Ends(ends[: len(source)], ends[len(source) :], found["id"].filter(runs.is_first_distinct()))


def sides(ends: Ends) -> tuple[Bools, Bools]:
    """Which ids are ever a source, and which a target."""
    sends, receives = np.zeros((2, len(ends.ids)), bool)
    sends[ends.source] = receives[ends.target] = True
    return sends, receives


def compact(ends: Ends, sends: Bools, receives: Bools, *, apart: bool) -> Ends:
    """Keep the ids in use. If the sides are kept `apart`, sources come first and no number serves both."""
    if apart:
        ids = pl.concat([ends.ids.filter(sends), ends.ids.filter(receives)])
        source, target = np.cumsum(sends) - 1, np.cumsum(receives) - 1 + sends.sum()
        return Ends(source[ends.source], target[ends.target], ids.cast(pl.String).rechunk().alias(""))
    used = sends | receives
    ids = ends.ids.filter(used).cast(pl.String).alias("")
    if used.all():
        return ends._replace(ids=ids)
    number = np.cumsum(used) - 1
    return Ends(number[ends.source], number[ends.target], ids)


def event_order(ends: Ends, time: Ints, attributes: pl.DataFrame | None, leaders: Bools | None) -> Ints:
    """Rows by time, then by a hash of their ends, so that low ids are not always first, then by attributes.

    Sorting plain integers is several times faster than sorting rows. So each row becomes one integer, made
    of its time, as much of the hash as there is room for, and its own number. Few are left undecided.
    """
    mixed = _hash(ends.source, ends.target)
    if leaders is not None:
        mixed[leaders] = 0
    row_bits = len(time).bit_length()
    key = (time - time.min()).view(np.uint64)
    room = 64 - row_bits - int(key.max()).bit_length()
    if room > 0:
        key <<= room
        key |= mixed >> (64 - room)
    else:
        key >>= -room
    key <<= row_bits
    key |= np.arange(len(time), dtype=np.uint64)
    key.sort()
    order = (key & (2**row_bits - 1)).view(np.int64)

    key >>= row_bits
    same = key[1:] == key[:-1]
    undecided = np.flatnonzero(np.append(same, False) | np.append(False, same))
    rows = order[undecided]
    by = [pl.Series(column[rows]) for column in (time, mixed, ends.source, ends.target)]
    by += [] if attributes is None else attributes[rows].get_columns()
    ties = pl.DataFrame({str(at): column for at, column in enumerate(by)})
    order[undecided] = ties.with_columns(row=rows).sort(ties.columns)["row"].to_numpy()
    return order


def _hash(source: Ints, target: Ints) -> NDArray[np.uint64]:
    """Two rounds of multiply and shift, with the constants of SplitMix64."""
    mixed = (source << 32).view(np.uint64)
    mixed += target.view(np.uint64)
    mixed += 0x9E3779B97F4A7C15
    mixed *= 0xBF58476D1CE4E5B9
    mixed ^= mixed >> 31
    mixed *= 0x94D049BB133111EB
    return mixed
