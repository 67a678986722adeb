"""Exchanges whole rows of values between nodes until their classes meet as often as they should."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from tempoloom.models.attributes.nodes.goals import Goal
from tempoloom.models.compiled import inline, kernel
from tempoloom.models.graph.arrays import Doubles, Ints, offsets
from tempoloom.models.graph.communities import louvain

TOLERANCE = 0.002
"""Of the weighted miss of each goal."""
WORK = 10**8
"""In looks at a neighbour. Small networks get many sweeps from it, and large ones the fewest."""
OFFER_WORK = 10
FEWEST_SWEEPS, MOST_SWEEPS = 30, 5000
COLD = 0.005
"""The last temperature. Temperatures are shares of the exchanging nodes' events."""
GROUP_GAP = 1000
"""Keeps groups apart on a scale of log activity."""


class Graph(NamedTuple):
    """Each node's ties, without loops. Weights are shares of all events, or of all ties."""

    starts: Ints
    neighbour: Ints
    weight: Doubles
    """[by events or by ties, slot, out or in]"""
    strength: Doubles


class Peers(NamedTuple):
    """The row that was drawn for a node may go to the nodes ranked[low[node]:high[node]]."""

    key: Doubles
    ranked: Ints
    rank: Ints
    low: Ints
    high: Ints


class State(NamedTuple):
    """The goals side by side, with their cells numbered through."""

    row: Ints
    classes: Ints
    """[node, goal]"""
    of_ties: Ints
    cell: Ints
    """[goal, class, class]"""
    score: Doubles
    weight: Doubles
    error: Doubles
    """Per cell, its mean less its target."""


class Annealer:
    """Places rows on nodes. Row k was drawn for node k.

    A row stays in its node's `group`, and within a factor `reach` of that node's activity.
    """

    def __init__(self, source: Ints, target: Ints, group: Ints, reach: float, effort: float) -> None:
        apart = source != target
        self.ends = source[apart], target[apart]
        self.graph = _graph(*self.ends, len(group))
        self.peers = _peers(self.graph.strength * apart.sum(), group, reach)
        self.row: Ints = np.arange(len(group))
        self.bucket = self.peers.key // min(np.log(reach), GROUP_GAP / 10)
        """The nodes of one bucket are all peers."""
        work = len(self.graph.neighbour) + OFFER_WORK * len(group)
        self.sweeps = int(np.clip(effort * WORK // work, FEWEST_SWEEPS, MOST_SWEEPS))

    def follow_communities(self, class_of_row: Ints, rng: np.random.Generator) -> None:
        """Start with the classes laid along communities, which few sweeps would not find."""
        nodes = len(self.row)
        community = louvain(*self.ends, nodes, rng=rng)
        place = rng.permutation(nodes)[community] + rng.random(nodes)
        self.row[np.lexsort((place, self.bucket))] = np.lexsort((class_of_row, self.bucket))

    def run(self, goals: list[Goal], temperature: float, rng: np.random.Generator) -> None:
        """Bring each cell of each goal to its target, or as near as it gets."""
        state, tolerance = self._state(goals), TOLERANCE * len(goals)
        for now in np.geomspace(temperature, COLD, max(self.sweeps // len(goals), FEWEST_SWEEPS)):
            if (excess := float(state.weight @ abs(state.error)) - tolerance) <= 0:
                break
            _sweep(self.graph, self.peers, state, now, excess, rng.random((len(self.row), 2)))

    def _state(self, goals: list[Goal]) -> State:
        size, firsts = (
            max(len(goal.cell) for goal in goals),
            offsets(np.array([len(g.target) for g in goals])),
        )
        node = np.repeat(np.arange(len(self.row)), np.diff(self.graph.starts))
        errors = []
        for goal in goals:
            pair = tuple(goal.class_of_row[self.row][end] for end in (node, self.graph.neighbour))
            shares = self.graph.weight[int(goal.of_ties), :, 0] * goal.score[pair]
            errors.append(np.bincount(goal.cell[pair], shares, len(goal.target)) - goal.target)
        cells = [np.pad(goal.cell, (0, size - len(goal.cell))) for goal in goals]
        return State(
            row=self.row,
            classes=np.column_stack([goal.class_of_row[self.row] for goal in goals]),
            of_ties=np.array([goal.of_ties for goal in goals], np.int64),
            cell=np.array(cells) + firsts[:-1, None, None],
            score=np.array([np.pad(goal.score, (0, size - len(goal.score))) for goal in goals]),
            weight=np.concatenate([goal.weight for goal in goals]),
            error=np.concatenate(errors),
        )


def _graph(source: Ints, target: Ints, nodes: int) -> Graph:
    arcs = scipy.sparse.csr_array((np.ones(len(source)), (source, target)), shape=(nodes, nodes))
    ties = (arcs + 1j * arcs.T).tocsr()  # a complex weight carries both directions
    by_events = np.column_stack([ties.data.real, ties.data.imag]) / max(len(source), 1)
    weight = np.array([by_events, np.full_like(by_events, 1 / max(ties.nnz, 1))])
    strength = np.bincount(np.append(source, target), minlength=nodes) / max(len(source), 1)
    return Graph(ties.indptr.astype(np.int64), ties.indices.astype(np.int64), weight, strength)


def _peers(events: Doubles, group: Ints, reach: float) -> Peers:
    key = np.asarray(np.log(events + 2) + GROUP_GAP * group, np.float64)
    ranked = np.argsort(key, kind="stable")
    margin = min(np.log(reach), GROUP_GAP / 10)
    return Peers(key, ranked, np.argsort(ranked), *np.searchsorted(key[ranked], [key - margin, key + margin]))


@inline
def _add(state: State, goal: int, source: int, target: int, share: float) -> float:
    """Count a share of the events in for a pair of classes. Gives the rise in the weighted miss."""
    cell = state.cell[goal, source, target]
    before = abs(state.error[cell])
    state.error[cell] += share * state.score[goal, source, target]
    return float(state.weight[cell] * (abs(state.error[cell]) - before))


@inline
def _reclassify(state: State, goal: int, node: int, new: int, met: Doubles) -> float:
    """Give a node another class. `met` has its shares of events with each class, out and in."""
    old, rise = state.classes[node, goal], 0.0
    for other in range(len(met)):
        sent, received = met[other, 0], met[other, 1]
        if sent:
            rise += _add(state, goal, old, other, -sent) + _add(state, goal, new, other, sent)
        if received:
            rise += _add(state, goal, other, old, -received) + _add(state, goal, other, new, received)
    state.classes[node, goal] = new
    return rise


@inline
def _tally(graph: Graph, state: State, goal: int, node: int, met: Doubles) -> None:
    met[:] = 0
    measure = state.of_ties[goal]
    for slot in range(graph.starts[node], graph.starts[node + 1]):
        other = state.classes[graph.neighbour[slot], goal]
        met[other, 0] += graph.weight[measure, slot, 0]
        met[other, 1] += graph.weight[measure, slot, 1]


@kernel
def _sweep(
    graph: Graph, peers: Peers, state: State, temperature: float, excess: float, uniforms: Doubles
) -> None:
    """Offer every node one exchange, and accept it by Metropolis's rule, until the miss falls by `excess`."""
    goals, size, _ = state.cell.shape
    met = np.zeros((goals, 2, size, 2))
    for node in range(len(uniforms)):
        ours = state.row[node]
        peer = peers.ranked[peers.low[ours] + int(uniforms[node, 0] * (peers.high[ours] - peers.low[ours]))]
        theirs = state.row[peer]
        if not peers.low[theirs] <= peers.rank[node] < peers.high[theirs]:
            continue
        rise = 0.0
        for goal in range(goals):
            first, second = state.classes[node, goal], state.classes[peer, goal]
            if first != second:
                _tally(graph, state, goal, node, met[goal, 0])
                rise += _reclassify(state, goal, node, second, met[goal, 0])
                _tally(graph, state, goal, peer, met[goal, 1])
                rise += _reclassify(state, goal, peer, first, met[goal, 1])
        if rise < -temperature * np.sqrt(graph.strength[node] * graph.strength[peer]) * np.log(
            uniforms[node, 1]
        ):
            state.row[node], state.row[peer] = theirs, ours
            excess += rise
            if excess <= 0:
                return
            continue
        for goal in range(goals):
            second, first = state.classes[node, goal], state.classes[peer, goal]
            if first != second:
                _reclassify(state, goal, peer, second, met[goal, 1])
                _reclassify(state, goal, node, first, met[goal, 0])
