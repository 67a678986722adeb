"""Small logs with known patterns, for the tests of NAT and the study."""

from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.files.read import read
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.study import Part, Study


def noise(events=600, nodes=40, seed=0, per_timestamp=3, **layout):
    """Nothing to learn."""
    rng = np.random.default_rng(seed)
    source, target = rng.integers(nodes, size=(2, events))
    return EdgeLog.of(source, target, rng.integers(events // per_timestamp, size=events), Layout(**layout))


def partners(events=1000, nodes=60, seed=0):
    """Every node writes to one fixed partner."""
    log = noise(events, nodes, seed)
    return replace(log, target=np.random.default_rng(1).permutation(nodes)[log.source])


def with_columns(log, **columns):
    return replace(log, attributes=pl.DataFrame(columns))


def forwarded(events=2000, every=10):
    """Some payments are passed on at once, less 2%. Neither their amounts nor their nodes are unusual."""
    rng, log = np.random.default_rng(0), noise(events, per_timestamp=1)
    amount, first = rng.lognormal(5, 1, events), np.arange(0, events, every)
    ends = np.append(log.source, log.target[first]), np.append(log.target, rng.integers(40, size=len(first)))
    time = np.append(10 * log.time, 10 * log.time[first] + rng.integers(1, 300, len(first)))
    table = pl.DataFrame(
        {"amount": np.append(amount, 0.98 * amount[first]), "label": np.arange(len(time)) >= events}
    )
    return read(table.with_columns(source=ends[0], target=ends[1], time=time))


def named(rows, **layout):
    """A log from (source id, target id, time) rows, with nodes numbered by first appearance."""
    sides = ("s", "t") if layout.get("bipartite") else ("", "")
    number = {}
    ends = [[number.setdefault(end, len(number)) for end in zip(sides, row, strict=False)] for row in rows]
    log = EdgeLog.of(*np.transpose(ends), [row[2] for row in rows], Layout(**layout))
    return replace(log, ids=pl.Series([name for _, name in number]))


def rows_of(log):
    return list(zip(log.ids.gather(log.source), log.ids.gather(log.target), log.time.tolist(), strict=True))


def trial_of(log, **options):
    return Study(log, EvaluateOptions(**{"seed": 0} | options)).trial(Part(arm="real", run=0))


def scrambled(log, start):
    """The same times, with other nodes (some of them new) and other attributes from row `start` on."""
    rng = np.random.default_rng(99)
    source, target = log.source.copy(), log.target.copy()
    source[start:], target[start:] = rng.integers(log.node_count + 5, size=(2, len(log) - start))
    ids = pl.concat([log.ids, pl.Series([f"new {number}" for number in range(5)])])
    attributes = log.attributes
    if attributes is not None:
        later = attributes[start:].reverse().with_columns(pl.col(pl.Float64) * 1000)
        attributes = pl.concat([attributes[:start], later])
    return replace(log, source=source, target=target, ids=ids, attributes=attributes)
