from collections import Counter

import networkx as nx
import numpy as np
import pytest

from tempoloom.models.generators.streaming.chunks import Chunk
from tempoloom.models.generators.streaming.lift import Lift
from tempoloom.models.log import EdgeLog

COPIES = 12
GRAPH = nx.powerlaw_cluster_graph(200, 4, 0.6, seed=0)


def base_log(gaps):
    rng = np.random.default_rng(0)
    ties = np.array(GRAPH.edges)
    ends = rng.permutation(np.concatenate([ties, ties[rng.integers(len(ties), size=1200)]]))
    return EdgeLog.of(*ends.T, 7 + 20 * np.cumsum(rng.choice(gaps, len(ends))))


def lifted(base, hub_growth=0, in_step=False, pinned=False):
    pinned = np.full(len(base), pinned)
    lift = Lift(
        Chunk(base, np.arange(base.node_count)),
        COPIES,
        np.random.default_rng(0),
        hub_growth=hub_growth,
        in_step=in_step,
        pinned=pinned,
    )
    return lift.events(np.arange(len(base)))


def graph_of(events):
    return nx.Graph(zip(events.source.tolist(), events.target.tolist(), strict=True))


def test_a_lift_is_one_network_with_the_degrees_and_clustering_of_its_base():
    graph = graph_of(lifted(base_log([1])).events)
    assert nx.is_connected(graph)
    assert all(degree == GRAPH.degree[node // COPIES] for node, degree in graph.degree)
    assert nx.average_clustering(graph) == pytest.approx(nx.average_clustering(GRAPH), rel=0.05)


def test_pinned_ties_stay_inside_their_copy():
    source, target, _ = lifted(base_log([1]), pinned=True).events
    assert (source % COPIES == target % COPIES).all()


@pytest.mark.parametrize("gaps", [[0, 0, 1], [0, 1, 2, 30], [0] * 999 + [1], [3] * 999 + [10**6]])
def test_every_copy_keeps_the_order_the_grid_the_silences_and_what_is_simultaneous(gaps):
    base = base_log(gaps)
    (_, _, time), row, copy = lifted(base)
    assert (np.diff(time) >= 0).all()
    assert (time % 20 == 7).all()
    assert (time[0], time[-1]) == (base.time[0], base.time[-1])
    assert np.abs(time - base.time[row]).max() <= 20 * 600
    for each in range(COPIES):
        assert row[copy == each].tolist() == list(range(len(base)))
        assert (np.sign(np.diff(time[copy == each])) == np.sign(np.diff(base.time))).all()


@pytest.mark.parametrize("gaps", [[5, 30], [0] * 999 + [1]])
def test_copies_act_in_step_only_if_asked(gaps):
    assert np.mean(np.diff(lifted(base_log(gaps)).row) == 0) < 0.1
    assert (np.diff(lifted(base_log(gaps), in_step=True).row) >= 0).all()


@pytest.mark.parametrize(("growth", "factor"), [(0, 1), (0.5, 3), (1, COPIES)])
def test_the_largest_hub_grows_by_a_power_of_the_copies(growth, factor):
    base = base_log([1])
    source, target, _ = lifted(base, hub_growth=growth).events
    assert np.bincount([*source, *target]).max() == factor * np.bincount([*base.source, *base.target]).max()
    weights = Counter(zip(source.tolist(), target.tolist(), strict=True))
    assert max(weights.values()) == max(Counter(base.tie).values())


@pytest.mark.parametrize("hub_growth", [0, 0.5])
@pytest.mark.parametrize("gaps", [[0, 0, 1], [5, 30]])
def test_few_events_give_the_order_in_which_nodes_arrive(gaps, hub_growth):
    base = base_log(gaps)
    free = np.zeros(len(base), bool)
    lift = Lift(
        Chunk(base, np.arange(base.node_count)),
        COPIES,
        np.random.default_rng(0),
        hub_growth=hub_growth,
        in_step=False,
        pinned=free,
    )
    of_all, of_few = (
        list(dict.fromkeys(np.column_stack(lift.events(rows).events[:2]).ravel().tolist()))
        for rows in (np.arange(len(base)), lift.arrivals)
    )
    assert of_few == of_all
    assert len(lift.arrivals) < 1.5 * base.node_count
