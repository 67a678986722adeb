"""Guess which node is which from the exact moments at which each acts.

This sees through a renamed part of a log, where a node's counts have changed but its times have not.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from tempoloom.models.graph.arrays import Ints, run_starts
from tempoloom.models.graph.events import Events
from tempoloom.models.report.views.arrays import Hashes, mix
from tempoloom.models.report.views.view import View

MOST_EVENTS, BLOCK = 200_000, 20_000
"""A longer log is sampled in blocks of consecutive events, which keep a node's bursts whole."""
MOST_VOTES = 10**7


class Ends(NamedTuple):
    node: Ints
    partner: Ints
    moment: Hashes
    """The time, and whether the node sends or receives."""

    @classmethod
    def of(cls, events: Events, directed: bool) -> Self:
        source, target, time = events
        role = np.repeat([0, int(directed)], len(time))
        return cls(np.append(source, target), np.append(target, source), mix(np.tile(time, 2), role))


def match(real: View, other: View) -> tuple[Events, Ints]:
    """Some or all of the other log's events, and each node's likeliest real node or -1."""
    count = len(other.events.time)
    sampled = np.arange(count) // BLOCK % -(-count // MOST_EVENTS) == 0
    events = Events(*(column[sampled] for column in other.events))
    time = real.events.time
    shared = np.searchsorted(events.time, time) < np.searchsorted(events.time, time, "right")
    ours = Ends.of(Events(*(column[shared] for column in real.events)), real.setting.directed)
    theirs = Ends.of(events, real.setting.directed)

    twin = np.full(other.node_count, -1)
    _elect(twin, theirs.node, theirs.moment, ours.node, ours.moment)
    # A quiet node has too few moments to tell it by, but its busier partner's twin narrows the choice.
    rank = other.by_node.sizes * other.node_count + np.arange(other.node_count)
    quiet = rank[theirs.node] < rank[theirs.partner]
    clues = mix(theirs.moment[quiet], twin[theirs.partner[quiet]])
    _elect(twin, theirs.node[quiet], clues, ours.node, mix(ours.moment, ours.partner))
    return events, twin


def _elect(twin: Ints, voters: Ints, clues: Hashes, candidates: Ints, marks: Hashes) -> None:
    """Give each voter the candidate whose set of marks is most like its clues, by cosine similarity."""
    if len(voters) == 0 or len(candidates) == 0:
        return
    keys, key = np.unique(np.append(clues, marks), return_inverse=True)
    asks = csr_array((np.ones(len(voters), np.bool_), (voters, key[: len(voters)])), (len(twin), len(keys)))
    shape = len(keys), candidates.max() + 1
    holds = csr_array((np.ones(len(candidates), np.bool_), (key[len(voters) :], candidates)), shape)

    cost = np.bincount(asks.indices, minlength=len(keys)) * np.diff(holds.indptr)
    cheapest = np.argsort(cost, kind="stable")  # crowded moments cost the most, and tell the least
    kept = cheapest[cost[cheapest].cumsum() <= MOST_VOTES]
    asks, holds = asks[:, kept].astype(np.float64), holds[kept].astype(np.float64)
    votes = (asks @ holds).tocoo()
    if votes.nnz:
        score = votes.data / np.sqrt(holds.sum(0)[votes.col])
        starts = run_starts(votes.row)[:-1]
        best = score == np.repeat(np.maximum.reduceat(score, starts), np.diff(starts, append=votes.nnz))
        twin[votes.row[starts]] = np.maximum.reduceat(np.where(best, votes.col, -1), starts)
