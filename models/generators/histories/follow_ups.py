"""Follow-ups: events that answer an earlier one of another kind on the reversed tie, as a refund does."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.rows import BLANK, Calendar, Rows, distinct
from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES

MOSTLY = 0.6
"""The share of a kind's events that must answer others. A part of a table has lost some of those."""


class FollowUps(NamedTuple):
    rates: Doubles
    """[kind, answered kind]: the answers per event."""
    waits: Ints
    """[kind, quantile]"""
    nodes: Ints
    """Those that answer at all."""


def find_follow_ups(
    rows: Rows, numbers: pl.DataFrame, kinds: int, rng: np.random.Generator
) -> tuple[FollowUps, Bools]:
    """The follow-ups, and which rows they are.

    Each answers the latest event on the reversed tie or, if most can, the latest with one of its `numbers`.
    """
    answered = _latest(rows, np.zeros(rows.count))
    for column in numbers:
        equal = _latest(rows, column.cast(pl.Float64).abs().to_numpy())
        telling = np.bincount(rows.kind, equal >= 0, kinds) >= MOSTLY * np.bincount(
            rows.kind, answered >= 0, kinds
        )
        answered = np.where((equal >= 0) & telling[rows.kind], equal, answered)
    found = np.flatnonzero((answered >= 0) & (rows.kind[answered] != rows.kind))
    pair, totals = (
        rows.kind[found] * kinds + rows.kind[answered[found]],
        np.bincount(rows.kind, minlength=kinds),
    )
    found = found[distinct(pair, rows.target[found])[pair] >= MIN_NODES]
    counts = np.zeros((kinds, kinds))
    np.add.at(counts, (rows.kind[found], rows.kind[answered[found]]), 1)
    follows = counts.sum(axis=1) >= MOSTLY * totals.clip(1)
    counts[:, follows] = 0  # where kinds answer each other, it is a conversation
    follows &= counts.sum(axis=1) >= MOSTLY * totals.clip(1)
    rates = counts * (follows * totals / counts.sum(axis=1).clip(1))[:, None] / totals.clip(1)
    found = found[follows[rows.kind[found]]]
    waits = peers.quantiles(rows.time[found] - rows.time[answered[found]], rows.kind[found], kinds, rng)
    return FollowUps(rates, waits, np.unique(rows.source[follows[rows.kind]])), follows[rows.kind]


def _latest(rows: Rows, value: Doubles) -> Ints:
    """Per row, the latest earlier one on the reversed tie that has its value, or -1."""
    frame = pl.DataFrame(rows._asdict() | {"value": value}, nan_to_null=True).with_row_index("row")
    frame = frame.filter((rows.source != BLANK) & (rows.target != BLANK) & (rows.source != rows.target))
    earlier = frame.select("row", "value", source="target", target="source", answered="row")
    pairs = frame.join_asof(earlier, on="row", by=["source", "target", "value"], check_sortedness=False)
    latest = np.full(rows.count, -1)
    latest[pairs["row"].to_numpy()] = pairs["answered"].cast(pl.Int64).fill_null(-1).to_numpy()
    return latest


def answers(
    rows: Rows, follow_ups: FollowUps, hours: Ints, nodes: int, calendar: Calendar, rng: np.random.Generator
) -> Rows:
    """The follow-ups of these rows. One that waits over a day comes at an hour of its own kind.

    Node v answers if the stored node v % `nodes` does.
    """
    parts = []
    for kind, answered in np.argwhere(follow_ups.rates):
        candidates = np.flatnonzero(
            (rows.kind == answered)
            & (rows.source != BLANK)
            & (rows.target != BLANK)
            & np.isin(rows.target % nodes, follow_ups.nodes)
        )
        count = round(follow_ups.rates[kind, answered] * np.sum(rows.kind == answered))
        if not len(candidates):
            continue
        own, candidates = (
            np.full(len(candidates) + count, kind),
            np.resize(rng.permutation(candidates), len(candidates) + count),
        )
        wait = peers.drawn(follow_ups.waits, own, rng)
        time = rows.time[candidates] + wait
        time = np.where(
            wait > calendar.day, time // calendar.day * calendar.day + peers.drawn(hours, own, rng), time
        )
        made = Rows(rows.target[candidates], rows.source[candidates], calendar.on_grid(time), own)
        parts.append(made.take(np.flatnonzero(made.time <= calendar.last)[:count]))
    return Rows.joined(parts)
