"""Other scales: shares of the nodes, and several replicas that are joined into one network."""

import numpy as np

from tempoloom.models.generators.histories.rows import BLANK, Rows, codes
from tempoloom.models.generators.histories.state import Histories
from tempoloom.models.generators.joining import crossing_ties, growing_hubs
from tempoloom.models.graph.arrays import Bools, Ints, run_numbers, run_starts
from tempoloom.models.graph.ties import tie_keys, tie_nodes


def substitutes(histories: Histories, share: float, rng: np.random.Generator) -> Ints:
    """Per node and for `BLANK`, the one that stands for it once a `share` of each sort of node is left."""
    rows, series, count = histories.rows, histories.series, histories.node_count
    facts, into = histories.facts, np.append(np.arange(count), BLANK)
    if share == 1:
        return into
    weight = np.append(np.ones(rows.count), series.last - series.first + 1)
    source, target, kind = (
        np.append(rows[k], each) for k, each in ((0, series.source), (1, series.target), (3, series.kind))
    )
    sent, received = (np.bincount(end + 1, weight, count + 1)[1:] for end in (source, target))
    main = np.full(count + 1, -1)
    main[target], main[source] = 2 * kind, 2 * kind + 1
    free = np.setdiff1d(
        np.flatnonzero(sent + received), np.append(target[facts.fixed[kind]], facts.catalogue)
    )
    sort = codes(np.where(np.isin(free, rows.source), -1, main[free]))  # an employer is no customer
    order = np.lexsort((rng.random(len(free)), np.where(sent > 0, sent, received)[free], sort))
    sorts = run_starts(sort[order])
    rank = np.arange(len(free)) - sorts[run_numbers(sorts)]
    groups = run_starts(codes(sort[order], (rank * share + rng.random() * (1 - share)).astype(np.int64)))
    chosen = rng.integers(groups[:-1], groups[1:])
    into[free[order]] = free[order][chosen[run_numbers(groups)]]
    return into


def shrunk(histories: Histories, into: Ints, share: float) -> Histories:
    """The histories among the nodes that stand for themselves, and that `share` of the guests' moments.

    A session goes or stays with its source, and a series with its hidden or less busy end, as a salary does.
    """
    rows, series = histories.rows, histories.series
    of_guests = codes(rows.time * (rows.source == BLANK)) * share % 1 < share
    rows = rows.take(np.where(rows.source == BLANK, of_guests, into[rows.source] == rows.source))
    person = np.where(_belongs_to_target(histories), series.target, series.source)
    target = np.where(to_dependants(histories), series.target, into[series.target])
    return histories._replace(
        rows=rows._replace(target=into[rows.target]),
        series=series._replace(source=into[series.source], target=target).take(into[person] == person),
    )


def to_dependants(histories: Histories) -> Bools:
    """Per series, whether its target exists only for its source, as a savings account does."""
    rows, series = histories.rows, histories.series
    payees = np.unique([series.source, series.target], axis=1)[1]
    is_shared = np.bincount(payees + 1)[series.target + 1] > 1
    others = np.concatenate([*rows[:2], series.source, histories.facts.catalogue, [BLANK]])
    return np.asarray(~is_shared & ~np.isin(series.target, others) & ~_belongs_to_target(histories))


def _belongs_to_target(histories: Histories) -> Bools:
    """Per series."""
    series = histories.series
    sends, receives = (np.bincount(each)[each] for each in (codes(end, series.kind) for end in series[:2]))
    of_source, of_target = histories.facts.public[series.kind].T
    return np.asarray(((receives < sends) | of_source) & ~of_target & (series.target != BLANK))


def partner_replicas(rows: Rows, replica: int, count: int, sharing: int, seed: int) -> Ints:
    """Per row of one of `count` replicas, the one that its target is in. Runs of them share their hubs."""
    home, tied = np.full(rows.count, replica), np.flatnonzero((rows.source != BLANK) & (rows.target != BLANK))
    if count == 1 or not len(tied):
        return home
    source, target = rows.source[tied], rows.target[tied]
    keys, tie, weight = np.unique(tie_keys(source, target), return_inverse=True, return_counts=True)
    a, b = tie_nodes(keys)
    rng, away = np.random.default_rng([seed, replica]), np.full(len(keys), replica)
    degree = np.bincount(np.append(a, b))
    to_hubs = np.bincount(tie, degree[target] < degree[source]) == 0  # or a person might get two salaries
    crossing = crossing_ties(a, b, weight, to_hubs, rng)
    away[crossing] = (replica + rng.integers(1, count, len(crossing))) % count
    shared = np.isin(target, growing_hubs(a, b, weight)) & (sharing > 1)
    home[tied] = np.where(shared, replica // sharing * sharing, away[tie])
    return home
