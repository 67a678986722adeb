"""Finding a log's episodes: the groups of labelled events that belong together."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import Screen
from tempoloom.models.episodes.labels import Label, commonest, rare_label, table_of
from tempoloom.models.graph.arrays import Bools, Ints, grouped, run_starts
from tempoloom.models.graph.components import components
from tempoloom.models.log import EdgeLog

NEARBY = 4000
"""The nodes of this many consecutive events count as active at the same time."""
ODDS = 16
"""Links must be this many times chance: more splits episodes, less merges them."""
PURITY, LEAF = 0.8, 20
"""A kind of tie is the labelled nodes' own if this share of at least LEAF ties join two of them."""


@dataclass(frozen=True)
class Episodes:
    label: Label
    group: str | None
    """The column that numbers the episodes, if there is one."""
    episode: Ints
    """Per event, its episode's number from 0, or -1."""
    cohesive: bool
    """If not, labelled events lie as if by chance, and each is an episode by itself."""

    def rows(self) -> list[Ints]:
        """Each episode's events, in time order."""
        rows = np.flatnonzero(self.episode >= 0)
        rows = rows[grouped(self.episode[rows])]
        return np.split(rows, run_starts(self.episode[rows])[1:-1]) if len(rows) else []


def find_episodes(log: EdgeLog, label: Label | None = None) -> Episodes | None:
    """The episodes of a label, by default the log's rare one. None if it has none."""
    if (label := label or rare_label(log)) is None:
        return None
    marks = label.marks(log)
    rows = np.flatnonzero(marks if label.table == "events" else _own_events(log, marks))
    episode = np.full(len(log), -1)
    if len(rows) == 0:
        return Episodes(label, None, episode, cohesive=False)
    if label.table == "events" and (group := _group_column(log, marks)):
        episode[rows] = _numbered(table_of(log, "events")[group].gather(rows))
        return Episodes(label, group, episode, cohesive=True)
    window = _window(log, rows)
    linked = _link(log, rows, window)
    control = np.sort(np.random.default_rng(0).choice(len(log), len(rows), replace=False))
    cohesive = label.table == "nodes" or 2 * _alone(linked) < _alone(_link(log, control, window))
    episode[rows] = linked if cohesive else np.arange(len(rows))
    return Episodes(label, None, episode, cohesive)


def masked(log: EdgeLog, found: Episodes, keep_values: Collection[str]) -> tuple[EdgeLog, Episodes]:
    """Both with the label as it may come out: a text label can name a client, and then has stand-ins."""
    label = found.label
    if label.name == found.group or label.column(log).dtype != pl.String:
        return log, found
    named = replace(log, layout=log.layout.model_copy(update={"label": label.name}))
    column = Screen(named, label.table, keep_values).masked(label.name)
    frame = table_of(log, label.table).with_columns(column)
    log = replace(log, attributes=frame) if label.table == "events" else replace(log, nodes=frame)
    return log, replace(found, label=label.model_copy(update={"normal": commonest(column)}))


def _own_events(log: EdgeLog, marks: Bools) -> Bools:
    """The events between labelled nodes on ties of a kind, by size and amounts, that others hardly have.

    Labelled nodes also deal with each other as anyone does, and those events are no part of an episode.
    """
    from sklearn.tree import DecisionTreeClassifier

    _, first, tie, weight = np.unique(log.tie, return_index=True, return_inverse=True, return_counts=True)
    inside = (marks[log.source] & marks[log.target])[first]
    features = [weight.astype(np.float64)]
    for column in table_of(log, "events"):
        if column.dtype.is_numeric():
            features.append(np.bincount(tie, column.rank().fill_null(0).to_numpy()) / weight)
    table = np.column_stack(features)
    tree = DecisionTreeClassifier(max_depth=4, min_samples_leaf=LEAF, random_state=0).fit(table, inside)
    leaf = tree.apply(table)
    purity = np.bincount(leaf, inside)[leaf] / np.bincount(leaf)[leaf]
    return np.asarray((inside & (purity >= PURITY))[tie])


def _group_column(log: EdgeLog, marks: Bools) -> str | None:
    """A column that is filled in for just the labelled events, and whose groups hang together."""
    rows = np.flatnonzero(marks)
    for column in table_of(log, "events"):
        if column.dtype.is_float() or marks.all() or column.gather(rows).n_unique() < 2:
            continue
        filled = Label(table="events", name=column.name, normal=commonest(column)).marks(log)
        if not filled[rows].all() or filled.sum() > 1.05 * len(rows):
            continue
        group = _numbered(column.gather(rows))
        ends = np.tile(group, 2) * log.node_count + np.concatenate([log.source[rows], log.target[rows]])
        parts = _components(len(rows), np.tile(np.arange(len(rows)), 2), ends, log.time[rows], None).max() + 1
        if parts <= 1.5 * (group.max() + 1) <= len(rows):
            return column.name
    return None


def _window(log: EdgeLog, rows: Ints) -> int:
    """The longest wait between two labelled events of a node that still links them."""
    node = np.column_stack([log.source[rows], log.target[rows]]).ravel()
    order = grouped(node)
    time, tie = (np.repeat(column[rows], 2)[order] for column in (log.time, log.tie))
    follows, waits = np.diff(node[order]) == 0, np.diff(time)
    links = np.sort(waits[follows & (np.diff(tie) != 0)])
    if len(links) == 0:
        return 0
    around = [slice(max(row - NEARBY // 2, 0), row + NEARBY // 2) for row in rows[:: len(rows) // 16 + 1]]
    active = np.mean([len(np.union1d(log.source[near], log.target[near])) for near in around])

    def gain(window: int) -> float:
        arrivals = np.sort(time[np.append(True, ~follows | (waits > window))])
        # The rate of chance meetings is read off a wider window, in which an episode's own count for little.
        wide = max(min(20 * window, int(arrivals[-1] - arrivals[0]) // 2), window, 1)
        pairs = np.arange(len(arrivals)) - np.searchsorted(arrivals, arrivals - wide)
        by_chance = pairs.sum() * (window + 1) / (wide + 1) / active
        return float(np.searchsorted(links, window, side="right") - ODDS * by_chance)

    return int(max(np.unique(np.quantile(links, np.linspace(0, 1, 101), method="lower")), key=gain))


def _link(log: EdgeLog, rows: Ints, window: int) -> Ints:
    """Per row, its group: rows are linked by a shared tie, or by a shared node within the window."""
    each, time = np.arange(len(rows)), log.time[rows]
    ends = np.column_stack([log.source[rows], log.target[rows]]).ravel()
    by_node = _components(len(rows), np.repeat(each, 2), ends, time, window)
    keys = np.concatenate([log.tie[rows], -1 - by_node])
    return _components(len(rows), np.tile(each, 2), keys, time, None)


def _components(count: int, item: Ints, key: Ints, time: Ints, window: int | None) -> Ints:
    """Per item, its connected component, where consecutive items of a key are joined if within the window."""
    order = np.argsort(key, kind="stable")
    before, after = item[order[:-1]], item[order[1:]]
    joined = np.diff(key[order]) == 0
    if window is not None:
        joined &= time[after] - time[before] <= window
    return components(before[joined], after[joined], count)


def _alone(group: Ints) -> int:
    return int((np.bincount(group) == 1).sum())


def _numbered(values: pl.Series) -> Ints:
    return values.rank("dense").to_numpy().astype(np.int64) - 1
