"""The statistics of a wiring, against networkx, and annealing's account of them."""

import networkx as nx
import numpy as np
import pytest

from tempoloom.models.generators.weave.fitting import learn
from tempoloom.models.generators.weave.residuals import new_ledger
from tempoloom.models.generators.weave.wiring import annealing, statistics
from tempoloom.models.generators.weave.wiring.graph import new_graph
from tempoloom.models.generators.weave.wiring.shards import cut_provinces
from tempoloom.models.graph.random import new_dice
from tests.models.generators.weave.logs import chats


def recount(pattern, node):
    (province,) = cut_provinces(pattern, node)
    graph = new_graph(province.node)
    return statistics.count(graph, statistics.new_census(province, graph))


def test_the_census_matches_networkx(hasty):
    rng = np.random.default_rng(0)
    pattern = learn(chats(), rng)
    node = annealing.wire(pattern, 1, rng)
    totals, period = recount(pattern, node), pattern.part(statistics.PERIODS)
    events = np.column_stack([node[pattern.arcs], node[pattern.arcs ^ 1]])
    whole = nx.Graph(events.tolist())
    assert totals[statistics.TRIANGLES] == pytest.approx(sum(nx.triangles(whole).values()) / 3)
    assert totals[statistics.CLUSTERING] == pytest.approx(sum(nx.clustering(whole).values()))
    assert totals[statistics.DEGREE_PRODUCTS] == sum(
        whole.degree[a] * whole.degree[b] for a, b in whole.edges
    )
    assert totals[statistics.EVENTS_INSIDE] == np.sum(np.equal(*pattern.community[events.T]))
    for k in range(statistics.PERIODS):
        window, so_far = (nx.Graph(events[rows].tolist()) for rows in (period == k, period <= k))
        for snapshot, graph in ((k, window), (statistics.PERIODS + k, so_far)):
            sizes = [len(part) for part in nx.connected_components(graph)]
            assert totals[statistics.NODES + snapshot] == len(graph)
            assert totals[statistics.WEDGES + snapshot] == sum(d * (d - 1) / 2 for _, d in graph.degree)
            assert totals[statistics.LONE_PAIRS + snapshot] == sizes.count(2)
        assert totals[statistics.ACTIVE_TRIANGLES + k] == pytest.approx(
            sum(nx.triangles(window).values()) / 3
        )
        closed = totals[statistics.CLOSED_TRIANGLES :][: k + 1].sum()
        assert closed == pytest.approx(sum(nx.triangles(so_far).values()) / 3)


@pytest.mark.parametrize(("nodes", "directed"), [(20, True), (120, False), (600, True)])
def test_the_ledger_of_annealing_matches_a_fresh_count(hasty, nodes, directed):
    rng = np.random.default_rng(1)
    pattern = learn(chats(nodes, directed=directed), rng)
    start = annealing.wire(pattern, 1, rng)
    (province,) = cut_provinces(pattern, start)
    graph, crowds = annealing._start(province, rng)
    tables = statistics.new_census(province, graph)
    ledger = new_ledger(statistics.count(graph, tables))  # without weights, every swap is made
    annealing._try(graph, tables, crowds, ledger, np.tile(crowds.ends, 5), np.zeros((0, 0)), new_dice(rng))
    assert np.mean(graph.node != start) > 0.5
    assert ledger.excess == pytest.approx(recount(pattern, graph.node), rel=1e-5, abs=1e-3)
    assert nx.Graph(graph.node.reshape(-1, 2).tolist()).number_of_edges() == len(start) // 2
    assert sorted(zip(pattern.crowd, graph.node, strict=True)) == sorted(
        zip(pattern.crowd, start, strict=True)
    )
