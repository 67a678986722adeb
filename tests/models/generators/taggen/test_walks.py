from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given

from tempoloom.models.generators.taggen.occurrences import EPOCHS, NONE, WINDOW
from tempoloom.models.generators.taggen.walks import candidates, context_importance, cover
from tests.models.generators.taggen.logs import communities, log_of, real_of, rows


@given(rows)
def test_walks_follow_real_edges_forward_in_time_and_cross_each_burst_once(events):
    bursts, _, graph, _ = real_of(log_of(events))
    crossed = []
    for walk in cover(graph, context_importance(bursts), np.random.default_rng(0)):
        for before, after in pairwise(walk[walk != NONE]):
            assert {graph.node[before], graph.node[after]} == set(bursts.ends[after // 2])
            assert bursts.time[bursts.offsets[before // 2]] <= bursts.time[bursts.offsets[after // 2]]
            crossed.append(after // 2)
    assert sorted(crossed) == list(range(len(bursts.ends)))


def test_context_importance_is_degree_times_a_gaussian_density_of_events():
    rng = np.random.default_rng(0)
    time = np.concatenate([[0, 10_000], rng.normal(4000, 600, 200), rng.normal(6500, 200, 50)]).astype(int)
    log = log_of([(*rng.choice(12, 2, replace=False), t) for t in time])
    bursts, _, graph, _ = real_of(log)
    began = np.repeat(bursts.time[bursts.offsets[:-1]], 2)
    density = np.exp(-0.5 * ((began[:, None] - time) / (10_000 * WINDOW / EPOCHS)) ** 2).sum(1)
    found, expected = (np.bincount(graph.occurrence, w) for w in (context_importance(bursts), density))
    assert found == pytest.approx(expected / expected.sum(), abs=2e-4)


def test_walks_start_at_the_important_end():
    graph = real_of(log_of([(2 * i, 2 * i + 1, i) for i in range(500)])).graph
    walks = cover(graph, np.tile([0.9, 0.1], 500), np.random.default_rng(0))
    assert np.mean(walks[:, 0] % 2 == 0) == pytest.approx(0.9, abs=0.04)


def test_a_candidate_is_a_new_partner_from_the_same_time():
    graph = real_of(communities()).graph
    after = np.arange(len(graph.node))
    found = candidates(graph, np.full(len(after), NONE), after, 4, np.random.default_rng(0))
    assert np.mean(found != NONE) > 0.8
    after, found = after[np.nonzero(found != NONE)[0]], found[found != NONE]
    assert (graph.node[found] != graph.node[after]).all()
    assert (graph.node[found] != graph.node[after ^ 1]).all()
    assert set(graph.epoch[after] - graph.epoch[found]) == set(range(WINDOW + 1))
