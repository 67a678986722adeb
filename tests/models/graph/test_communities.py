import networkx as nx
import numpy as np
import pytest

from tempoloom.models.graph.communities import louvain


def parts(community):
    return [set(np.flatnonzero(community == label).tolist()) for label in range(community.max() + 1)]


@pytest.mark.parametrize("seed", [None, 1])
def test_weighted_communities_are_as_good_as_those_of_networkx(seed):
    graph = nx.planted_partition_graph(8, 25, 0.3, 0.03, seed=0)
    weight = np.random.default_rng(0).lognormal(size=len(graph.edges))
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weight, strict=True)), "weight")
    ours = louvain(*np.array(graph.edges).T, len(graph), weight, seed and np.random.default_rng(seed))
    theirs = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert nx.community.modularity(graph, parts(ours)) == pytest.approx(theirs, abs=0.02)


def test_repeats_weigh_and_loops_do_not():
    a, b = np.array([*nx.complete_graph(6).edges, *[(0, 1), (3, 2), (4, 5)] * 20, *[(0, 0)] * 999]).T
    assert parts(louvain(a, b, 7)) == [{0, 1}, {2, 3}, {4, 5}, {6}]


def test_nodes_without_ties_stand_alone():
    none = np.zeros(0, np.int64)
    assert louvain(none, none, 3).tolist() == [0, 1, 2]
