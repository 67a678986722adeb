"""The kind of an event: the categories that tell when it happens, and between whom."""

import numpy as np
import polars as pl

from tempoloom.models.attributes.rows import DAY, HOUR, at_most, local_seconds, roles
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.profiling.profile import codes_of

TELLING = 0.1
"""The share of a column's entropy that one sign must explain. Less makes more kinds, with fewer peers."""
MOST_KINDS = 200
MOST_ROWS = 100_000
"""That are looked at. More would find rarer kinds."""
GAPS = np.array([0, 60, HOUR, DAY, 3 * DAY, 6 * DAY, 8 * DAY, 27 * DAY, 32 * DAY])
"""In seconds: where the classes of a tie's gaps end. A week and a month have their own."""


def find_kinds(screen: Screen) -> list[str]:
    """The columns, the most telling first. Each tells something that those before it do not."""
    log = screen.log
    names = [
        name
        for name in screen.kept.columns
        if (entry := screen.entries.get(name))
        and entry.role == "category"
        and name != log.layout.label
        and entry.owner != (log.layout.name_of("source"),)
    ]
    if not names or not log.layout.clock.ticks_per_second:
        return []
    rows = at_most(np.arange(len(log)), MOST_ROWS)
    signs = [sign[rows] for sign in _signs(screen)]
    columns = {name: codes_of(screen.kept[name].gather(rows)) + 1 for name in names}
    kind, found = np.zeros(len(rows), np.int64), []
    while columns:
        told = {
            name: max(_explained(column, sign, kind) for sign in signs) for name, column in columns.items()
        }
        best = max(told, key=told.__getitem__)
        if told[best] < TELLING:
            break
        if (finer := _joint(kind, columns.pop(best))).max() < MOST_KINDS:
            found.append(best)
            kind = finer
    return found


def _signs(screen: Screen) -> list[Ints]:
    """Classes of each event's time, ends and place in its source's history."""
    log, seconds = screen.log, local_seconds(screen.log)
    frame = pl.DataFrame({"source": log.source, "tie": log.tie, "seconds": seconds})
    place, count = pl.int_range(pl.len()).over("source"), pl.len().over("source")
    gap, progress, day = frame.select(
        gap=pl.col("seconds").diff().over("tie").fill_null(-1),
        progress=pl.when(place == 0)
        .then(0)
        .when(place == count - 1)
        .then(1)
        .otherwise(2 + 4 * place // count),
        day=pl.from_epoch("seconds").dt.day(),
    )
    role = roles(log.take(log.source != log.target))
    return [
        seconds // (2 * HOUR) % 12,
        seconds // DAY % 7,
        day.to_numpy().astype(np.int64),
        np.searchsorted(GAPS, gap.to_numpy()) + (gap.to_numpy() >= 0),
        progress.to_numpy().astype(np.int64),
        4 * role[log.source] + role[log.target],
        (log.source == log.target) * (1 + log.has("source") + 2 * log.has("target")),
    ]


def _explained(column: Ints, sign: Ints, given: Ints) -> float:
    """The share of the column's entropy within `given` that a sign explains, beyond chance (a G-test)."""
    groups = [given, _joint(given, column), _joint(given, sign), _joint(_joint(given, sign), column)]
    counts = [np.bincount(group) for group in groups]
    base, own, other, both = (
        -(each[each > 0] * np.log(each[each > 0] / len(given))).sum() for each in counts
    )
    freedom = np.count_nonzero(counts[3]) - np.count_nonzero(counts[2])
    return float((own + other - both - base - freedom) / max(own - base, 0.02 * len(given)))


def _joint(a: Ints, b: Ints) -> Ints:
    return codes_of(pl.Series(a * (b.max() + 1) + b))
