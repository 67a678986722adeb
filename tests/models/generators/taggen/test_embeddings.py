import numpy as np

from tempoloom.models.generators.taggen.embeddings import node_vectors
from tests.models.generators.taggen.logs import GROUP, NODES, fitted_villages, real_of, villages


def test_a_node_lies_nearest_to_its_own_village():
    vectors = node_vectors(real_of(villages()).graph, fitted_villages()["embedding"], NODES)
    nearest = (vectors @ vectors.T - 2 * np.eye(NODES)).argmax(1)
    assert np.mean(nearest // GROUP == np.arange(NODES) // GROUP) > 0.95
