"""Exchanges whole rows of values between nodes until like meets like as often as it should."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from tempoloom.models.attributes.nodes.mixing import Goal
from tempoloom.models.compiled import inline, kernel
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.graph.communities import louvain
from tempoloom.models.log import EdgeLog

TOLERANCE = 0.002
"""Of each mean score."""
WORK = 10**8
"""In looks at a neighbour. Small networks get many sweeps from it, and large ones the fewest."""
OFFER_WORK = 10
FEWEST_SWEEPS, MOST_SWEEPS = 30, 5000
COLD = 0.01
"""The last temperature. Temperatures are shares of the exchanging nodes' events."""
BENCH_CHANCE = 0.3
GROUP_GAP = 1000
"""Keeps groups apart on a scale of log activity."""


class Graph(NamedTuple):
    starts: Ints
    neighbour: Ints
    weight: Floats
    strength: Floats


class Peers(NamedTuple):
    """The row that was drawn for a node may go to the nodes ranked[low[node]:high[node]]."""

    key: Floats
    ranked: Ints
    rank: Ints
    low: Ints
    high: Ints


class State(NamedTuple):
    row: Ints
    """Per node, and then per seat on the bench, where spare rows wait."""
    classes: Ints
    """[node or seat, goal]"""
    scores: Floats
    """[goal, class, class]"""
    errors: Floats
    """Per goal, the sum of scores over events, less its target."""
    drawn: Floats
    """[goal, class]: the nodes that were first drawn into it."""
    surplus: Floats
    """[goal, class]: the nodes that it has gained since."""


class Annealer:
    """Places rows on nodes. Row k was drawn for node k, and a spare row n + k for the same node.

    A row stays in its node's `group`, and within a factor `reach` of that node's activity.
    """

    def __init__(self, network: EdgeLog, rows: int, group: Ints, reach: float) -> None:
        self.network = network
        self.graph = _graph(network)
        self.peers = _peers(self.graph.strength, group, reach)
        self.row: Ints = np.arange(rows)
        self.bucket = self.peers.key // min(np.log(reach), GROUP_GAP / 10)
        """The nodes of one bucket are all peers."""
        work = len(self.graph.neighbour) + OFFER_WORK * network.node_count
        self.sweeps = int(np.clip(WORK // work, FEWEST_SWEEPS, MOST_SWEEPS))

    def follow_communities(self, class_of_row: Ints, rng: np.random.Generator) -> None:
        """Start with the classes laid along communities, which few sweeps would not find."""
        nodes = self.network.node_count
        community = louvain(self.network.source, self.network.target, nodes, rng=rng)
        place = rng.permutation(nodes)[community] + rng.random(nodes)
        self.row[np.lexsort((place, self.bucket))] = np.lexsort((class_of_row[:nodes], self.bucket))

    def run(self, goals: list[Goal], temperature: float, slack: float, rng: np.random.Generator) -> float:
        """Bring each goal's mean score to its target, or as near as it gets. Gives the largest miss.

        With `slack`, spare rows may come in, and the sizes of classes stray by that chi-square per class.
        """
        nodes, events = self.network.node_count, max(self.graph.strength.sum() / 2, 1)
        state = self._state(goals, events)
        for now in np.geomspace(temperature, COLD, max(self.sweeps // len(goals), FEWEST_SWEEPS)):
            if np.abs(state.errors).max() <= TOLERANCE * events:
                break
            _sweep(self.graph, self.peers, state, now, slack, TOLERANCE * events, rng.random((nodes, 3)))
        return float(np.abs(state.errors).max() / events)

    def _state(self, goals: list[Goal], events: float) -> State:
        nodes = self.network.node_count
        first = [similarity for similarity, _ in goals]
        now = [each._replace(class_of_row=each.class_of_row[self.row]) for each in first]
        size = max(len(each.scores) for each in first)
        drawn, held = (
            np.array([np.bincount(each.class_of_row[:nodes], minlength=size) for each in stage], np.float64)
            for stage in (first, now)
        )
        sums = np.array([each.per_event(self.network).sum() for each in now])
        return State(
            row=self.row,
            classes=np.column_stack([each.class_of_row for each in now]),
            scores=np.array([np.pad(each.scores, (0, size - len(each.scores))) for each in now]),
            errors=sums - [events * target for _, target in goals],
            drawn=drawn,
            surplus=held - drawn,
        )


def _graph(network: EdgeLog) -> Graph:
    apart = network.source != network.target
    ends = network.source[apart], network.target[apart]
    arcs = scipy.sparse.csr_array((np.ones(len(ends[0])), ends), shape=(network.node_count,) * 2)
    ties = (arcs + arcs.T).tocsr()
    return Graph(ties.indptr.astype(np.int64), ties.indices.astype(np.int64), ties.data, ties.sum(axis=1))


def _peers(strength: Floats, group: Ints, reach: float) -> Peers:
    key: Floats = np.log(strength + 2) + GROUP_GAP * group
    ranked = np.argsort(key, kind="stable")
    margin = min(np.log(reach), GROUP_GAP / 10)
    return Peers(key, ranked, np.argsort(ranked), *np.searchsorted(key[ranked], [key - margin, key + margin]))


@inline
def _add_change(graph: Graph, state: State, node: int, other: int, change: Floats) -> None:
    """What the ties of `node` gain if it takes the classes of `other`, apart from one between the two."""
    for goal in range(len(change)):
        old, new = state.classes[node, goal], state.classes[other, goal]
        if old == new:
            continue
        for slot in range(graph.starts[node], graph.starts[node + 1]):
            if graph.neighbour[slot] != other:
                met = state.classes[graph.neighbour[slot], goal]
                gain = state.scores[goal, new, met] - state.scores[goal, old, met]
                change[goal] += graph.weight[slot] * gain


@inline
def _resize(state: State, leaving: int, coming: int) -> float:
    """Count a row in and a row out. Gives the largest chi-square per class that results."""
    worst = 0.0
    for goal in range(len(state.errors)):
        surplus, drawn = state.surplus[goal], state.drawn[goal]
        surplus[state.classes[leaving, goal]] -= 1
        surplus[state.classes[coming, goal]] += 1
        worst = max(worst, (surplus**2 / np.maximum(drawn, 1)).sum() / np.count_nonzero(drawn))
    return worst


@inline
def _rise(errors: Floats, change: Floats) -> float:
    rise = 0.0
    for goal in range(len(errors)):
        rise += abs(errors[goal] + change[goal]) - abs(errors[goal])
    return rise


@kernel
def _sweep(
    graph: Graph,
    peers: Peers,
    state: State,
    temperature: float,
    slack: float,
    tolerance: float,
    uniforms: Floats,
) -> None:
    """Offer every node one exchange, and accept it by Metropolis's rule on the sum of absolute errors."""
    nodes, change = len(uniforms), np.zeros(len(state.errors))
    for node in range(nodes):
        for_peer, for_bench, for_acceptance = uniforms[node]
        ours = state.row[node] % nodes
        peer = peers.ranked[peers.low[ours] + int(for_peer * (peers.high[ours] - peers.low[ours]))]
        benched = slack > 0 and for_bench < BENCH_CHANCE
        other = peer + nodes * benched
        theirs = state.row[other] % nodes
        if not peers.low[theirs] <= peers.rank[node] < peers.high[theirs]:
            continue
        change[:] = 0
        _add_change(graph, state, node, other, change)
        if not benched:
            _add_change(graph, state, other, node, change)
        scale = np.sqrt(graph.strength[node] * graph.strength[peer])
        if _rise(state.errors, change) >= -temperature * scale * np.log(for_acceptance):
            continue
        if benched and _resize(state, node, other) > slack:
            _resize(state, other, node)
            continue
        pair = np.array([node, other])
        state.row[pair], state.classes[pair] = state.row[pair[::-1]], state.classes[pair[::-1]]
        state.errors[:] += change
        if np.abs(state.errors).max() <= tolerance:
            return
