"""Helpers on keyed items, and components, against plain loops and networkx."""

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.graph.arrays import extremes, firsts, split_by
from tempoloom.models.graph.components import components

PAIRS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1)


@given(PAIRS)
def test_items_are_grouped_by_their_keys(pairs):
    keys, values = np.array(pairs).T
    keys = np.unique(keys, return_inverse=True)[1]
    groups = [[k for k, own in enumerate(keys) if own == key] for key in range(keys.max() + 1)]
    assert [each.tolist() for each in split_by(keys, len(groups) + 1)] == [*groups, []]
    assert np.flatnonzero(firsts(keys)).tolist() == sorted(each[0] for each in groups)
    assert np.transpose(extremes(keys, values)).tolist() == [[min(values[g]), max(values[g])] for g in groups]


@given(PAIRS)
def test_components_are_those_of_networkx(pairs):
    graph = nx.Graph(pairs)
    graph.add_nodes_from(range(10))
    ours = split_by(components(*np.array(pairs).T, 10))
    assert set(map(frozenset, ours)) == set(map(frozenset, nx.connected_components(graph)))
