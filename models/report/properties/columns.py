"""The extra columns: each one's distribution, and what it depends on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.report.metrics.distribution import Distribution
from tempoloom.models.report.metrics.kinds import Histogram, Measurement, Strengths
from tempoloom.models.report.views.arrays import gather, spaced
from tempoloom.models.report.views.binning import Amounts, Binning, Categories, Reuse, Withheld, numbers
from tempoloom.models.report.views.view import View

PAIRED_COLUMNS = 20
"""Dependence is measured among the first so many columns of each table."""
ROWS = 200_000
LEVELS = 24
PERIODS = 10

DEPENDENCE = Strengths(
    "dependence",
    "Dependence",
    "The strongest links, by Cramér's V: 0 is independent, and 1 is fully determined.",
)

Pairs = Iterator[tuple[str, Ints, Ints]]


def measure(log: View, real: View) -> Iterator[Measurement]:
    if not real.binnings:
        yield DEPENDENCE.skip("The real log has no other columns.")
        return
    for binning in real.binnings:
        yield _distribution(log, binning)

    shown = [binning for binning in real.binnings if not isinstance(binning, Withheld)]
    if all(log.column(binning.note) is None for binning in shown):
        yield DEPENDENCE.skip("The two logs have no column to compare.")
        return
    labels, strengths, sampled = [], [], False
    for table, pairs in (("events", _event_pairs), ("nodes", _node_pairs)):
        chosen = [binning for binning in shown if binning.note.table == table][:PAIRED_COLUMNS]
        codes = {binning.note.name: _codes(log, binning) for binning in chosen}
        for label, a, b in pairs(log, codes) if codes else ():
            rows = spaced(len(a), ROWS)
            labels.append(label)
            strengths.append(cramers_v(a[rows], b[rows]))
            sampled |= len(rows) < len(a)
    yield replace(DEPENDENCE, labels=tuple(labels)).of(np.array(strengths), estimate=sampled)


def cramers_v(a: Ints, b: Ints) -> float:
    """From what exceeds χ²'s mean by two standard errors, so that chance gives 0 however few the rows."""
    table = np.bincount(a * LEVELS + b, minlength=LEVELS**2).reshape(LEVELS, LEVELS)
    table = table[table.any(1)][:, table.any(0)]
    if min(table.shape) < 2:
        return 0.0
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    chi_squared = len(a) * ((table**2 / np.outer(table.sum(1), table.sum(0))).sum() - 1)
    excess = max(chi_squared - freedom - 2 * math.sqrt(2 * freedom), 0)
    return math.sqrt(excess / len(a) / (min(table.shape) - 1))


def _distribution(log: View, binning: Binning) -> Measurement:
    note = binning.note
    name = f"{note.table}.{note.name}"
    title = note.name if note.table == "events" else f"{note.name} (nodes)"
    which = "whose id is in so many rows" if isinstance(binning, Reuse) else "with each value"
    histogram = Histogram(name, title, f"The share of {note.table} {which}.")
    if isinstance(binning, Withheld):
        return histogram.skip(binning.why)
    column = _column(log, note)
    if column is None:
        return histogram.skip("The synthetic log has no such column.")
    if isinstance(binning, Categories | Reuse):
        counts = np.bincount(binning.codes(column), minlength=len(binning.labels))
        return replace(histogram, labels=binning.labels).of(counts.astype(np.float64))
    reading = f"The share of {note.table} with at most this value, or with none."
    return Distribution(name, title, reading, limits=binning.limits).of_sample(numbers(column))


def _column(log: View, note: ColumnNote) -> pl.Series | None:
    """In the view's order."""
    column = log.column(note)
    return None if column is None else column.gather(log.rows if note.table == "events" else log.nodes)


def _codes(log: View, binning: Categories | Amounts | Reuse) -> Ints:
    column = _column(log, binning.note)
    if column is None:
        return np.zeros(len(log.rows if binning.note.table == "events" else log.nodes), np.int64)
    codes = binning.codes(column).clip(max=LEVELS - 1)
    rng = np.random.default_rng(list(binning.note.name.encode()))
    return rng.permutation(codes) if log.is_shuffle else codes


def _event_pairs(log: View, codes: dict[str, Ints]) -> Pairs:
    source, target, time = log.whole
    period = np.searchsorted(time, time) * PERIODS // len(time)
    joins = np.flatnonzero(source != target)
    sequences = {"on the tie": (joins[log.by_tie.order], log.by_tie.continues())}
    if log.setting.directed:
        by_sender = gather(source, log.node_count)
        sequences["from the sender"] = by_sender.order, by_sender.continues()
    for a, b in combinations(codes, 2):
        yield f"{a} and {b}", codes[a], codes[b]
    for name, code in codes.items():
        yield f"{name} and time", code, period
        for where, (order, continues) in sequences.items():
            ordered = code[order]
            yield f"{name} and its last value {where}", ordered[:-1][continues], ordered[1:][continues]


def _node_pairs(log: View, codes: dict[str, Ints]) -> Pairs:
    graph = log.graph
    size = np.log2(1 + graph.degree).astype(np.int64).clip(max=LEVELS - 1)
    for a, b in combinations(codes, 2):
        yield f"{a} and {b}", codes[a], codes[b]
    for name, code in codes.items():
        yield f"{name} and degree", code, size
        ends = code[graph.low], code[graph.high]
        yield f"{name} at a tie's two ends", np.concatenate(ends), np.concatenate(ends[::-1])
