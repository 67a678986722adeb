"""Exchanges whole rows of values between nodes until like meets like as often as it should.

Only nodes of one group and of similar activity exchange, so all that was drawn before still holds.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from tempoloom.models.compiled import inline, kernel
from tempoloom.models.log import EdgeLog, Floats, Ints

TOLERANCE = 0.002
"""Of each assortativity coefficient."""
WORK = 10**8
"""Sweeps times neighbours. Small networks get many sweeps from it, and large ones the fewest."""
FEWEST_SWEEPS, MOST_SWEEPS = 40, 4000
HOT, COLD = 0.3, 0.01
"""Temperatures, as a share of the exchanging nodes' events."""
PEER_RATIO = 1.6


class Graph(NamedTuple):
    starts: Ints
    neighbour: Ints
    weight: Floats
    strength: Floats


class Peers(NamedTuple):
    """A node may exchange with ranked[low[node]:high[node]]."""

    ranked: Ints
    low: Ints
    high: Ints


class State(NamedTuple):
    row: Ints
    classes: Ints
    """[node, column]"""
    scores: Floats
    """[column, class, class]"""
    errors: Floats
    """Per column, the sum of scores over events, less its target."""


def anneal(
    network: EdgeLog, group: Ints, classes: Ints, scores: Floats, errors: Floats, rng: np.random.Generator
) -> Ints:
    """Bring `errors` to nearly 0, or as near as the network allows. Gives each node's new row."""
    graph = _graph(network)
    peers = _peers(graph.strength, group)
    state = State(np.arange(network.node_count), classes, scores, errors)
    tolerance = TOLERANCE * graph.strength.sum() / 2
    sweeps = int(np.clip(WORK // (len(graph.neighbour) * len(errors) + 1), FEWEST_SWEEPS, MOST_SWEEPS))
    for temperature in np.geomspace(HOT, COLD, sweeps):
        if np.abs(errors).max() <= tolerance:
            break
        _sweep(graph, peers, state, temperature, tolerance, rng.random((network.node_count, 2)))
    return state.row


def _graph(network: EdgeLog) -> Graph:
    apart = network.source != network.target
    ends = network.source[apart], network.target[apart]
    arcs = scipy.sparse.csr_array((np.ones(len(ends[0])), ends), shape=(network.node_count,) * 2)
    ties = (arcs + arcs.T).tocsr()
    return Graph(ties.indptr.astype(np.int64), ties.indices.astype(np.int64), ties.data, ties.sum(axis=1))


def _peers(strength: Floats, group: Ints) -> Peers:
    key = 100 * group + np.log(strength + 2)
    ranked = np.argsort(key, kind="stable")
    reach = np.log(PEER_RATIO)
    return Peers(ranked, np.searchsorted(key[ranked], key - reach), np.searchsorted(key[ranked], key + reach))


@inline
def _add_change(graph: Graph, state: State, node: int, other: int, change: Floats) -> None:
    """What the ties of `node` gain if it takes the classes of `other`, apart from one between the two."""
    for column in range(len(change)):
        old, new = state.classes[node, column], state.classes[other, column]
        if old == new:
            continue
        for slot in range(graph.starts[node], graph.starts[node + 1]):
            if graph.neighbour[slot] != other:
                met = state.classes[graph.neighbour[slot], column]
                change[column] += graph.weight[slot] * (
                    state.scores[column, new, met] - state.scores[column, old, met]
                )


@kernel
def _sweep(
    graph: Graph, peers: Peers, state: State, temperature: float, tolerance: float, chance: Floats
) -> None:
    """Offer every node one exchange, and accept it by Metropolis's rule on the sum of absolute errors."""
    errors = state.errors
    change = np.zeros(len(errors))
    for node in range(len(state.row)):
        other = peers.ranked[peers.low[node] + int(chance[node, 0] * (peers.high[node] - peers.low[node]))]
        change[:] = 0
        _add_change(graph, state, node, other, change)
        _add_change(graph, state, other, node, change)
        rise = 0.0
        for column in range(len(errors)):
            rise += abs(errors[column] + change[column]) - abs(errors[column])
        if rise >= -temperature * graph.strength[node] * np.log(chance[node, 1]):
            continue
        state.row[node], state.row[other] = state.row[other], state.row[node]
        worst = 0.0
        for column in range(len(errors)):
            held = state.classes[node, column]
            state.classes[node, column] = state.classes[other, column]
            state.classes[other, column] = held
            errors[column] += change[column]
            worst = max(worst, abs(errors[column]))
        if worst <= tolerance:
            return
