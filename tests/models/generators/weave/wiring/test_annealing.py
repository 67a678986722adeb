"""The statistics of a wiring, against networkx, and annealing's account of them."""

import networkx as nx
import numpy as np
import pytest

from tempoloom.models.generators.weave.fitting import summarise
from tempoloom.models.generators.weave.residuals import new_residuals
from tempoloom.models.generators.weave.wiring import calibration, statistics
from tempoloom.models.generators.weave.wiring.graph import new_graph
from tempoloom.models.generators.weave.wiring.metropolis import Chain, try_swaps
from tempoloom.models.generators.weave.wiring.shards import Earlier, cut_shards
from tempoloom.models.generators.weave.wiring.wire import _start, wire
from tempoloom.models.graph.random import new_random_state
from tests.models.generators.weave.logs import chats


def count(graph, tables):
    totals = statistics.count(graph, tables)
    totals[statistics.TRIANGLES :] = statistics.count_triangles(graph, tables)
    return totals


def recount(summary, node, earlier=None):
    (shard,) = cut_shards(summary, node, earlier)
    graph = new_graph(shard.node)
    return count(graph, statistics.new_tables(shard, graph))


def test_the_statistics_match_networkx(hasty):
    rng = np.random.default_rng(0)
    summary = summarise(chats(), rng)
    node = wire(summary, 1, rng)
    totals, part = recount(summary, node), summary.part(statistics.WINDOWS)
    events = np.column_stack([node[summary.arcs], node[summary.arcs ^ 1]])
    whole = nx.Graph(events.tolist())
    (shard,) = cut_shards(summary, node)
    wired = new_graph(shard.node)
    components = calibration.components(wired, statistics.new_tables(shard, wired))
    modularity = nx.community.modularity(whole, nx.community.louvain_communities(whole, seed=0))
    assert calibration.modularity(wired) / whole.number_of_edges() == pytest.approx(modularity, abs=0.02)
    assert totals[statistics.TRIANGLES] == pytest.approx(sum(nx.triangles(whole).values()) / 3)
    assert totals[statistics.CLUSTERING] == pytest.approx(sum(nx.clustering(whole).values()))
    assert totals[statistics.DEGREE_PRODUCTS] == sum(
        whole.degree[a] * whole.degree[b] for a, b in whole.edges
    )
    assert totals[statistics.EVENTS_INSIDE] == np.sum(np.equal(*summary.community[events.T]))
    phases = [set(summary.part(statistics.PHASES)[(events == each).any(axis=1)]) for each in whole]
    assert totals[statistics.BUSY] == sum(map(len, phases))
    lives = np.array([max(own) - min(own) for own in phases])
    outliving = [np.clip((lives - age) / 4, 0, 1).sum() for age in range(0, statistics.PHASES, 4)]
    assert totals[statistics.LIFETIMES : statistics.RETURNING_TIES] == pytest.approx(outliving)
    for k in range(statistics.WINDOWS):
        window, so_far = (nx.Graph(events[rows].tolist()) for rows in (part == k, part <= k))
        for snapshot, graph in ((k, window), (statistics.WINDOWS + k, so_far)):
            sizes = [len(part) for part in nx.connected_components(graph)]
            assert totals[statistics.NODES + snapshot] == len(graph)
            assert totals[statistics.WEDGES + snapshot] == sum(d * (d - 1) / 2 for _, d in graph.degree)
            assert totals[statistics.COMPONENTS + snapshot] == sizes.count(2)
            assert components[snapshot] == len(sizes)
        assert totals[statistics.ACTIVE_TRIANGLES + k] == pytest.approx(
            sum(nx.triangles(window).values()) / 3
        )
        closed = totals[statistics.CLOSED_TRIANGLES :][: k + 1].sum()
        assert closed == pytest.approx(sum(nx.triangles(so_far).values()) / 3)


@pytest.mark.parametrize(("nodes", "directed"), [(20, True), (120, False), (600, True)])
def test_the_residuals_of_annealing_match_a_fresh_count(hasty, nodes, directed):
    rng = np.random.default_rng(1)
    summary = summarise(chats(nodes, directed=directed), rng)
    start = wire(summary, 1, rng)
    earlier = Earlier(start.reshape(-1, 2).astype(np.int64), np.bincount(summary.arcs >> 1))
    (shard,) = cut_shards(summary, start, earlier)
    graph, groups = _start(shard, rng)
    tables = statistics.new_tables(shard, graph)
    residuals = new_residuals(count(graph, tables), 0)
    residuals.weight[statistics.WEDGES : statistics.CLAWS] = 0.01  # so some swaps leave their group
    chain = Chain(graph, tables, groups, residuals, new_random_state(rng))
    try_swaps(chain, np.tile(groups.ends, 5), np.zeros((0, 0)), True)
    assert np.mean(graph.node != start) > 0.4
    assert residuals.residual == pytest.approx(recount(summary, graph.node, earlier), rel=1e-5, abs=1e-3)
    assert nx.Graph(graph.node.reshape(-1, 2).tolist()).number_of_edges() == len(start) // 2
    assert np.array_equal(np.sort(graph.node), np.sort(start))
    assert np.array_equal(groups.of_end[graph.end], groups.of_seat)
    assert np.array_equal(groups.of_end[groups.ends], np.sort(groups.of_end))
