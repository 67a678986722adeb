"""Tie keys and triangles, against enumeration and networkx."""

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.graph.ties import tie_keys, tie_nodes
from tempoloom.models.graph.triangles import count_triangles, triangles_by_side

NODES = st.sampled_from([0, 1, 2, 2**16, 2**31 - 1])


@given(st.lists(st.tuples(NODES, NODES), min_size=1), st.sampled_from([np.int32, np.int64]))
def test_keys_sort_as_their_pairs_do_and_give_them_back(pairs, kind):
    low, high = tie_nodes(np.unique(tie_keys(*np.array(pairs, kind).T)))
    assert list(zip(low, high, strict=True)) == sorted({tuple(sorted(pair)) for pair in pairs})


@given(st.integers(0, 1000), st.integers(0, 25), st.floats(0, 1))
def test_triangles_are_those_of_networkx(seed, nodes, density):
    graph = nx.gnp_random_graph(nodes, density, seed)
    ties = np.random.default_rng(seed).permuted(np.array(graph.edges, np.int64).reshape(-1, 2), axis=1)
    assert count_triangles(*ties.T).tolist() == [len(list(nx.common_neighbors(graph, *tie))) for tie in ties]
    sides = np.zeros((3, len(ties)))
    for k, tie in enumerate(ties):
        for third in nx.common_neighbors(graph, *tie):
            below = sum((graph.degree[node], node) < (graph.degree[third], third) for node in tie)
            sides[(1, 2, 0)[below], k] += 1
    assert np.array_equal(triangles_by_side(*ties.T), sides)
