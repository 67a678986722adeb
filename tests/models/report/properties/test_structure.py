from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.properties import cores, degrees, distances, mixing, size, triangles
from tests.models.report.logs import chatter, graph_of, measured, rows_of, sample_of, small_logs, view_of


def check_structure(log):
    view, graph = view_of(log), graph_of(log)
    got = {}
    for module in (size, degrees, triangles, cores, mixing, distances):
        got |= measured(module, view)
    pairs = [(u, v) for u, v, _ in rows_of(log) if u != v]
    sent, received = Counter(u for u, _ in pairs), Counter(v for _, v in pairs)

    assert (got["events"], got["nodes"], got["ties"]) == (len(log), len(graph), graph.number_of_edges())
    assert got["self_loops"] == pytest.approx(np.mean(log.source == log.target))
    assert got["largest_component"] == max(map(len, nx.connected_components(graph)))
    assert sample_of(got["degree"]) == sorted(degree for _, degree in graph.degree)
    assert sample_of(got["strength"]) == sorted(sent[node] + received[node] for node in graph)
    assert sample_of(got["tie_weight"]) == sorted(Counter(map(frozenset, pairs)).values())
    assert got["triangles"] == sum(nx.triangles(graph).values()) / 3
    assert got["clustering"] == pytest.approx(nx.average_clustering(graph))
    assert sample_of(got["cores"]) == sorted(nx.core_number(graph).values())
    assert got["max_core"] == max(nx.core_number(graph).values())
    if not pairs:
        return
    if log.layout.directed:
        assert sample_of(got["sent"]) == sorted(sent[node] for node in graph)
        assert sample_of(got["received"]) == sorted(received[node] for node in graph)
        assert got["reciprocity"] == pytest.approx(nx.overall_reciprocity(nx.DiGraph(pairs)))

    twin = igraph.Graph.from_networkx(graph)
    assortativity = twin.assortativity_degree()
    assert got["assortativity"] == (
        None if np.isnan(assortativity) else pytest.approx(assortativity, abs=1e-9)
    )
    parts = nx.utils.groups(dict(zip(view.nodes.tolist(), view.graph.communities.tolist(), strict=True)))
    assert got["modularity"] == pytest.approx(nx.community.modularity(graph, parts.values()), abs=1e-9)

    counts = [count for _, _, count in twin.path_length_hist(directed=False).bins()]
    within = np.cumsum(counts) / sum(counts)
    hops = int((within < 0.9).sum())
    assert got["effective_diameter"] == pytest.approx(
        hops + 1 - (within[hops] - 0.9) * sum(counts) / counts[hops]
    )


@given(small_logs())
def test_small_logs_agree_with_networkx_and_igraph(log):
    check_structure(log)


def test_larger_logs_agree_with_networkx_and_igraph(log):
    check_structure(log)


def test_communities_are_as_good_as_those_of_networkx(log):
    graph = graph_of(log)
    theirs = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert measured(mixing, view_of(log))["modularity"] == pytest.approx(theirs, abs=0.02)


def test_planted_communities_are_found():
    source, target = np.array(nx.ring_of_cliques(8, 6).edges).T
    view = view_of(EdgeLog.of(source, target, np.arange(len(source))))
    assert len(set(zip(view.nodes // 6, view.graph.communities, strict=True))) == 8
    assert view.graph.communities.max() == 7


@pytest.mark.parametrize(("module", "steps"), [(triangles, 20_000), (distances, 1)])
def test_past_its_budget_a_figure_is_a_close_estimate(monkeypatch, module, steps):
    view = view_of(chatter(nodes=200, ties=8000, events=20_000))
    exact = list(module.measure(view, view))
    monkeypatch.setattr(module, "STEPS", steps)
    for whole, sampled in zip(exact, module.measure(view, view), strict=True):
        assert (whole.estimate, sampled.estimate) == (False, True)
        assert sampled.value == pytest.approx(whole.value, rel=0.08)
