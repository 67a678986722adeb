import numpy as np
import pytest

from tempoloom.models.generators.taggen.assembly import assemble, proposals_of
from tests.models.generators.taggen.logs import log_of, real_of

# The last tie is heavy, so that no limit on a tie or a node is in the way.
EVENTS = [(0, 1, 0), (2, 3, 0), (4, 5, 0), *[(6, 7, 1), (7, 6, 1)] * 100]


def assembled(events, hops, seed=0):
    bursts, _, graph, _ = real_of(log_of(events))
    proposals = proposals_of(graph, bursts, np.array(hops), np.ones(len(bursts.ends), bool))
    return assemble(graph, bursts, proposals, np.random.default_rng(seed)).tolist()


def test_a_hop_gives_the_burst_that_it_arrives_by_to_its_two_nodes():
    assert assembled(EVENTS, [[2, 1]]) == [[2, 1], [2, 3], [4, 5], [6, 7]]


def test_edges_are_drawn_in_proportion_to_their_counts():
    drawn = [assembled(EVENTS, [[2, 5]] * 3 + [[0, 5]], seed)[2] for seed in range(300)]
    assert drawn.count([2, 5]) / 300 == pytest.approx(0.75, abs=0.07)


def test_a_node_that_only_receives_is_never_made_to_send():
    assert assembled(EVENTS, [[3, 5]])[2] == [4, 5]


def test_a_burst_is_not_moved_onto_a_real_event():
    events = [(0, 1, 0), (2, 1, 0), (0, 3, 0), *EVENTS[4:]]
    assert assembled(events, [[0, 2], [3, 5]])[:3] == [[0, 1], [1, 2], [2, 3]]
