"""Each statistic of a wiring, from its definition, with networkx and plain loops."""

from collections import Counter, defaultdict
from itertools import combinations, permutations
from math import comb, log, prod

import networkx as nx
import numpy as np

EPOCHS, WINDOWS = 60, 20


def straight_log2(value):
    return np.interp(value, 2.0 ** np.arange(-20, 60), np.arange(-20, 60))


class Wired:
    """A shard's events as a graph. A tie has its `events`, and the epochs and windows that they are in."""

    def __init__(self, shard, untraded=None):
        self.shard, self.graph, self.sent = shard, nx.Graph(), Counter()
        ends = shard.node[shard.arcs].tolist(), shard.node[shard.arcs ^ 1].tolist()
        for a, b, epoch, window in zip(*ends, shard.epoch.tolist(), shard.window.tolist(), strict=True):
            if not self.graph.has_edge(a, b):
                self.graph.add_edge(a, b, events=0, epochs=Counter(), windows=set(), born=epoch)
            tie = self.graph[a][b]
            tie["events"] += 1
            tie["epochs"][epoch % EPOCHS] += 1
            tie["windows"].add(window)
            tie["born"] = min(tie["born"], epoch)
            self.sent[a, b, epoch % EPOCHS] += 1 if shard.directed else 0.5
            self.sent[b, a, epoch % EPOCHS] += 0 if shard.directed else 0.5
        weights = np.bincount((untraded or shard).arcs >> 1)
        for (a, b), weight in zip(shard.node.reshape(-1, 2).tolist(), weights, strict=True):
            self.graph[a][b]["among_heaviest"] = np.mean(weights >= weight)
        self.ties, self.degree = list(self.graph.edges(data="events")), self.graph.degree
        spans = [{k} for k in range(WINDOWS)] + [set(range(k + 1)) for k in range(WINDOWS)]
        self.snapshots = [
            nx.Graph([(a, b) for a, b, windows in self.graph.edges(data="windows") if windows & span])
            for span in spans
        ]
        self.triangles = [
            [self.graph[a][b], self.graph[b][c], self.graph[a][c]]
            for a, b, c in combinations(self.graph, 3)
            if b in self.graph[a] and c in self.graph[b] and c in self.graph[a]
        ]
        pairs = map(frozenset, shard.earlier.pairs.tolist())
        self.earlier = dict(zip(pairs, shard.earlier.events.tolist(), strict=True))

    def over_degrees(self, function):
        return [sum(function(degree) for _, degree in graph.degree) for graph in self.snapshots]

    def weights(self, node):
        return [tie["events"] for tie in self.graph[node].values()]

    def epochs(self, node):
        return {epoch for tie in self.graph[node].values() for epoch in tie["epochs"]}

    def strong(self):
        """The graphs of the heaviest half of the ties, of the heaviest quarter, and so on."""
        ties = self.graph.edges(data="among_heaviest")
        return [nx.Graph([(a, b) for a, b, share in ties if share <= 2**-k]) for k in (1, 2, 3, 4)]

    def tie_epochs(self):
        return [set(epochs) for *_, epochs in self.graph.edges(data="epochs")]

    def inside(self):
        return [events for a, b, events in self.ties if self.shard.community[a] == self.shard.community[b]]

    def flows(self, direction):
        """Per node and epoch, the events that it sends (0) or receives (1) on each tie."""
        found = defaultdict(list)
        for (*ends, epoch), events in self.sent.items():
            found[ends[direction], epoch].append(events)
        return found.values()


def count_triangles(graph):
    return sum(nx.triangles(graph).values()) / 3


def weighted_stars(wired):
    totals = np.zeros(WINDOWS)
    for node in wired.graph:
        for first, second in permutations(wired.graph[node].values(), 2):
            for epoch, events in first["epochs"].items():
                totals[epoch // 3] += events * (events - 1) * second["epochs"][epoch]
    return totals


def weighted_triangles(wired):
    totals = np.zeros(WINDOWS)
    for ties in wired.triangles:
        for epoch in ties[0]["epochs"]:
            totals[epoch // 3] += prod(tie["epochs"][epoch] for tie in ties)
    return totals


def rank_errors(wired):
    ranks = {node: np.sum(sum(wired.weights(node)) > wired.shard.thresholds) for node in wired.graph}
    return sum((rank - wired.shard.rank[node]) ** 2 for node, rank in ranks.items())


def disparity(wired):
    totals = np.zeros(8)
    for weights in (np.array(wired.weights(node)) for node in wired.graph if wired.degree[node] >= 4):
        level = min(2 * straight_log2(len(weights) * np.sum((weights / weights.sum()) ** 2)), 6.999)
        totals += np.maximum(1 - np.abs(np.arange(8) - level), 0)
    return totals


def lifetimes(wired):
    lives = np.array([max(wired.epochs(node)) - min(wired.epochs(node)) for node in wired.graph])
    return [np.mean([np.sum(lives > age + k) for k in range(4)]) for age in range(0, EPOCHS, 4)]


def closure_delays(wired):
    births = [sorted(tie["born"] for tie in ties) for ties in wired.triangles]
    return np.bincount([min((last - second).bit_length(), 6) for _, second, last in births], minlength=7)


def modularity(wired):
    communities = nx.community.louvain_communities(wired.graph, seed=0)
    return len(wired.ties) * nx.community.modularity(wired.graph, communities)


def lone_pairs(wired):
    """What a swap sees of the components."""
    return [sum(len(part) == 2 for part in nx.connected_components(graph)) for graph in wired.snapshots]


def core_crossings(wired):
    """What a swap sees of the largest component, if community 0 is the core."""
    core = np.flatnonzero(wired.shard.community == 0).tolist()
    return [nx.cut_size(graph, core) for graph in wired.snapshots]


def tie_spans(wired):
    spans = [max(epochs) - min(epochs) for epochs in wired.tie_epochs()]
    return np.bincount([int(2 * straight_log2(span)) for span in spans if span], minlength=12)


def returns(owners):
    gaps = np.concatenate([np.diff(sorted(epochs)) for epochs in owners])
    return [np.sum(gaps <= lag) for lag in (1, 2, 4, 8)]


ORACLES = {
    "ties": lambda w: [graph.number_of_edges() for graph in w.snapshots],
    "largest_component": lambda w: [
        max(map(len, nx.connected_components(graph)), default=0) for graph in w.snapshots
    ],
    "strong_wedges": lambda w: [sum(comb(degree, 2) for _, degree in graph.degree) for graph in w.strong()],
    "strong_triangles": lambda w: [count_triangles(graph) for graph in w.strong()],
    "tie_spans": tie_spans,
    "tie_returns": lambda w: returns(w.tie_epochs()),
    "node_returns": lambda w: returns(map(w.epochs, w.graph)),
    "nodes": lambda w: [len(graph) for graph in w.snapshots],
    "log_degrees": lambda w: w.over_degrees(log),
    "wedges": lambda w: w.over_degrees(lambda degree: comb(degree, 2)),
    "claws": lambda w: w.over_degrees(lambda degree: comb(degree, 3)),
    "components": lambda w: [nx.number_connected_components(graph) for graph in w.snapshots],
    "weighted_stars": weighted_stars,
    "degree_products": lambda w: sum(w.degree[a] * w.degree[b] for a, b, _ in w.ties),
    "ties_inside": lambda w: len(w.inside()),
    "events_inside": lambda w: sum(w.inside()),
    "rank_errors": rank_errors,
    "active_nodes": lambda w: sum(len(w.epochs(node)) for node in w.graph),
    "sending_nodes": lambda w: sum(any(each) for each in w.flows(0)),
    "out_stars": lambda w: sum(x * y for each in w.flows(0) for x, y in combinations(each, 2)),
    "in_stars": lambda w: sum(x * y for each in w.flows(1) for x, y in combinations(each, 2)),
    "strength_squares": lambda w: sum(sum(w.weights(node)) ** 2 for node in w.graph),
    "disparity": disparity,
    "lifetimes": lifetimes,
    "returning_ties": lambda w: sum(frozenset((a, b)) in w.earlier for a, b, _ in w.ties),
    "returning_events": lambda w: sum(min(n, w.earlier.get(frozenset((a, b)), 0)) for a, b, n in w.ties),
    "weighted_degree_sums": lambda w: sum(
        straight_log2(n) * (w.degree[a] + w.degree[b]) for a, b, n in w.ties
    ),
    "weighted_degree_products": lambda w: sum(
        straight_log2(n) * w.degree[a] * w.degree[b] for a, b, n in w.ties
    ),
    "modularity": modularity,
    "triangles": lambda w: count_triangles(w.graph),
    "clustering": lambda w: sum(nx.clustering(w.graph).values()),
    "triangle_rounds": lambda w: sum(
        min(tie["epochs"][epoch] for tie in ties) for ties in w.triangles for epoch in ties[0]["epochs"]
    ),
    "active_triangles": lambda w: [count_triangles(graph) for graph in w.snapshots[:WINDOWS]],
    "closed_triangles": lambda w: np.diff([0, *map(count_triangles, w.snapshots[WINDOWS:])]),
    "weighted_triangles": weighted_triangles,
    "closure_delays": closure_delays,
}
