"""The paper's MAP and MRR, which rank all pairs of nodes, without visiting all pairs.

Nodes that are absent from a snapshot share one embedding. So apart from the pairs with a past, a forecast
has only one score for each two kinds of node, and that score is counted as often as it occurs.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from sklearn.metrics import average_precision_score

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.scorers.metrics import Ranks

PANEL = 512
"""With more kinds than this, a weighted sample stands for all. Time grows with its square."""
OUTSIDE = -1


class Forecast(NamedTuple):
    """Scores for one snapshot. Listed one by one are the pairs that meet in it or have met before."""

    source: Ints
    target: Ints
    score: Floats
    true: Bools
    kind: Ints
    """Per node. Nodes of a kind are scored alike in all pairs that are not listed."""
    grid: Callable[[Ints, Ints], Floats]
    """Scores those pairs: [source kinds, target kinds]."""


class Panel(NamedTuple):
    """The rows, or the columns, of a grid."""

    kinds: Ints
    size: Ints
    """The nodes that each holds."""
    scale: Floats
    """1 / its chance to be in the panel."""
    place: Ints
    """Per node: its row or column, or OUTSIDE."""

    @classmethod
    def of(cls, nodes: Ints, group: Ints, kind: Ints, rng: np.random.Generator) -> Self:
        """A place for each `group` of the nodes. A sample always keeps the largest: the absent nodes."""
        _, member, which, size = np.unique(group, return_index=True, return_inverse=True, return_counts=True)
        kept, scale = np.arange(len(size)), np.ones(len(size))
        if len(size) > PANEL:
            others = rng.choice(np.delete(kept, size.argmax()), PANEL - 1, replace=False)
            scale[others] = (len(size) - 1) / (PANEL - 1)
            kept = np.append(others, size.argmax())
        slot, place = np.full(len(size), OUTSIDE), np.full(len(kind), OUTSIDE)
        slot[kept] = np.arange(len(kept))
        place[nodes] = slot[which]
        return cls(kind[nodes[member[kept]]], size[kept], scale[kept], place)


def average_precision(forecast: Forecast, sources: Ints, targets: Ints) -> float:
    """Over all pairs of a source and a target."""
    rng, kind = np.random.default_rng(0), forecast.kind
    rows, columns = (Panel.of(nodes, kind[nodes], kind, rng) for nodes in (sources, targets))
    score = np.concatenate([forecast.score, forecast.grid(rows.kinds, columns.kinds).ravel()])
    unlisted = _unlisted(forecast, rows, columns) * rows.scale[:, None]
    weight = np.concatenate([np.ones(len(forecast.score)), unlisted.ravel()])
    true = np.pad(forecast.true, (0, unlisted.size))
    return float(average_precision_score(true, score, sample_weight=weight))


def mean_reciprocal_rank(forecast: Forecast, targets: Ints) -> float:
    """For each source with a true pair, the mean 1 / rank of all its true targets; then the mean of those."""
    rng, kind = np.random.default_rng(0), forecast.kind
    askers = np.unique(forecast.source[forecast.true])
    rows, columns = Panel.of(askers, askers, kind, rng), Panel.of(targets, kind[targets], kind, rng)
    listed = rows.place[forecast.source] != OUTSIDE
    row, true = rows.place[forecast.source[listed]], np.flatnonzero(forecast.true[listed])
    ranks = _ranks(
        np.concatenate([row, np.arange(len(rows.kinds)).repeat(len(columns.kinds))]),
        np.concatenate([forecast.score[listed], forecast.grid(rows.kinds, columns.kinds).ravel()]),
        np.concatenate([np.ones(len(row)), _unlisted(forecast, rows, columns).ravel()]),
        true,
    )
    per_source = np.bincount(row[true], ranks.reciprocal()) / np.bincount(row[true])
    return float(np.average(per_source, weights=rows.scale))


def _unlisted(forecast: Forecast, rows: Panel, columns: Panel) -> Floats:
    """[rows, columns] the pairs that each cell's score stands for."""
    row, column = rows.place[forecast.source], columns.place[forecast.target]
    pairs = np.outer(rows.size, columns.size)
    cell = (row * len(columns.size) + column)[(row != OUTSIDE) & (column != OUTSIDE)]
    return np.asarray((pairs - np.bincount(cell, minlength=pairs.size).reshape(pairs.shape)) * columns.scale)


def _ranks(row: Ints, score: Floats, weight: Floats, wanted: Ints) -> Ranks:
    """Where the wanted entries stand among the weighted entries of their own rows."""
    _, level = np.unique(-score, return_inverse=True)
    keys, key = np.unique(row * len(score) + level, return_inverse=True)
    tied = np.asarray(np.bincount(key, weight), dtype=np.float64)
    before = tied.cumsum() - tied
    row_start = np.searchsorted(keys, row[wanted] * len(score))
    return Ranks(before[key[wanted]] - before[row_start], tied[key[wanted]])
