import numpy as np

from tempoloom.models.generators.taggen.embeddings import node_vectors
from tests.models.generators.taggen.logs import GROUP, NODES, communities, fitted_communities, real_of


def test_a_node_lies_nearest_to_its_own_community():
    vectors = node_vectors(real_of(communities()).graph, fitted_communities()["embedding"], NODES)
    nearest = (vectors @ vectors.T - 2 * np.eye(NODES)).argmax(1)
    assert np.mean(nearest // GROUP == np.arange(NODES) // GROUP) > 0.95
