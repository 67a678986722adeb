"""What is always true of a log is true of its networks."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.constraints import separate
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.sides import second_side
from tests.models.generators.weave.logs import chats, fitted, log_of, pairs, woven

pytestmark = pytest.mark.usefixtures("hasty")


def habits(log):
    arcs = list(zip(log.source.tolist(), log.target.tolist(), strict=True))
    ties, times = pairs(log), log.time.tolist()
    tied = [(a, b) for a, b in arcs if a != b]
    found = {
        "no loops": len(tied) == len(log),
        "only loops": not tied,
        "each pair once": len(set(ties)) == len(log),
        "no tie twice at once": len(set(zip(ties, times, strict=True))) == len(log),
        "two sides": nx.is_bipartite(nx.Graph(tied)),
        "sources never receive": not {a for a, _ in tied} & {b for _, b in tied},
    }
    if log.layout.directed:
        found["each arc once"] = len(set(arcs)) == len(log)
        found["no arc twice at once"] = len(set(zip(arcs, times, strict=True))) == len(log)
    return {name for name, holds in found.items() if holds}


@st.composite
def odd_logs(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    nodes, events = draw(st.sampled_from([1, 2, 3, 8, 40])), draw(st.sampled_from([1, 2, 10, 60, 400]))
    source, target = (nodes * rng.random((2, events)) ** draw(st.sampled_from([1, 3]))).astype(int)
    time = 7 + 20 * rng.integers(draw(st.sampled_from([1, 5, 50, 10**6])), size=events)
    shape = draw(st.sampled_from(["any", "no loops", "sides", "sides, both ways", "star"]))
    if shape != "any":
        target = target + (source == target if shape == "no loops" else nodes)
    if shape == "star":
        source = 0 * source
    if shape == "sides, both ways":
        source, target = np.where(rng.random(events) < 0.5, [source, target], [target, source])
    low, high = np.minimum(source, target), np.maximum(source, target)
    keys = [[np.arange(events)], [low, high], [source, target], [low, high, time], [source, target, time]]
    rows = np.unique(draw(st.sampled_from(keys)), axis=1, return_index=True)[1]
    return log_of(source[rows], target[rows], time[rows], draw(st.booleans()))


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(odd_logs(), st.sampled_from([0.1, 0.5, 1, 1, 1.3, 3]))
def test_any_log_keeps_its_habits_at_any_scale(log, scale):
    network = woven(log, scale)
    assert habits(log) <= habits(network)
    assert log.time[0] <= network.time[0] <= network.time[-1] <= log.time[-1]
    assert (network.time % 20 == 7).all()
    if "sources never receive" in habits(log):
        tied = network.source != network.target
        assert set(network.source[tied] % log.node_count) <= set(log.source)
    if scale in (1, 3):
        assert scale * min(len(log), 500) <= len(network) <= scale * len(log)  # outliers may be left out


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    odd_logs(),
    st.sampled_from([0.5, 1, 2]),
    st.integers(1, 3),
    st.integers(-9, 9),
    st.floats(0, 1),
)
def test_any_log_keeps_its_habits_over_any_period(log, scale, cycles, later, hub_growth):
    network = woven(
        log,
        scale,
        cycles=cycles,
        later=later * 20 * max(np.gcd.reduce(np.diff(log.time)), 1),
        hub_growth=hub_growth,
    )
    # Over more time, a pair may well meet again.
    assert not len(network) or habits(log) - {"each pair once", "each arc once"} <= habits(network)
    assert len(set(log.time)) == 1 or (network.time % 20 == 7).all()


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(odd_logs(), st.sampled_from([0.1, 0.2, 0.5, 0.9]), st.integers(0, 9))
def test_a_small_scale_keeps_its_share_of_the_events(log, scale, seed):
    network = woven(log, scale, seed)
    assert len(network) == pytest.approx(scale * len(fitted(log, seed)["time"]), abs=1)
    assert habits(log) <= habits(network)


@pytest.mark.parametrize(
    ("ties", "laps"),
    [
        (nx.cycle_graph(14), 10),
        (nx.cycle_graph(15), 10),
        (nx.complete_graph(20), 1),
        (nx.complete_bipartite_graph(10, 20), 1),
        (nx.star_graph(100), 1),
    ],
    ids=["even ring", "odd ring", "complete", "complete with two sides", "star"],
)
@pytest.mark.parametrize("at_once", [1, 5])
def test_a_tenth_of_a_small_log_has_enough_nodes_and_pairs(ties, laps, at_once):
    source, target = np.tile(np.array(ties.edges).T, laps)
    log = log_of(source, target, np.arange(len(source)) // at_once)
    for seed in range(3):
        network = woven(log, 0.1, seed)
        assert len(network) == round(len(log) / 10)
        assert habits(log) <= habits(network)


@pytest.mark.parametrize("seed", range(3))
def test_recombined_ties_repeat_no_arc_where_the_log_repeats_none(seed):
    source, target = np.array(nx.gnm_random_graph(16, 90, seed, directed=True).edges).T
    log = log_of(source, target, np.random.default_rng(seed).integers(5, size=90))
    assert np.bincount(fitted(log, seed)["arcs"]).max() == 1


def test_self_loops_keep_their_share():
    rng = np.random.default_rng(0)
    source, target = (200 * rng.random((2, 4000)) ** 2).astype(int)
    target = np.where(rng.random(4000) < 0.77, source, 200 + target)
    network = woven(log_of(source, target, rng.integers(10**7, size=4000)))
    assert np.mean(network.source == network.target) == pytest.approx(np.mean(source == target), abs=0.002)


def test_self_loops_stay_on_their_side():
    rng = np.random.default_rng(0)
    source, target, coin = rng.integers(300, size=4000), 300 + rng.integers(60, size=4000), rng.random(4000)
    source, target = np.where(coin < 0.25, target, source), np.where(coin > 0.98, source, target)
    network = woven(log_of(source, target, rng.integers(10**7, size=4000)))
    tied = network.source != network.target
    on_senders = np.isin(network.source[~tied], network.source[tied])
    assert on_senders.sum() == pytest.approx(np.sum(coin > 0.98), abs=20)


def test_a_complete_graph_stays_complete():
    source, target = np.triu_indices(30, 1)
    network = woven(log_of(source, target, np.random.default_rng(0).permutation(len(source))))
    assert Counter(pairs(network)) == Counter(map(frozenset, zip(source, target, strict=True)))


@pytest.mark.parametrize("scale", [0.3, 1, 4])
def test_nights_stay_silent(scale):
    log = chats()
    assert (woven(log, scale).time % 100_000).max() <= (log.time % 100_000).max()


def test_a_calendar_of_working_days_is_kept():
    rng = np.random.default_rng(0)
    days = np.array([day for day in range(200) if day % 7 < 5])
    log = log_of(rng.integers(30, size=300), 30 + rng.integers(30, size=300), rng.choice(days, 300))
    assert set(woven(log).time) <= set(days)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda e: e[0] != e[1]), min_size=1))
def test_sides_are_found_where_networkx_finds_them(edges):
    source, target = np.array(edges).T
    second = second_side(source, target, 8)
    assert (second is not None) == nx.is_bipartite(nx.Graph(edges))
    assert second is None or (second[source] != second[target]).all()


def test_clashing_events_move_to_the_nearest_free_timestamps():
    arcs, time = np.array([0, 1, 2, 2, 2], np.int32), np.array([0, 0, 5, 9, 9])
    block = separate(Block(arcs, time, np.arange(4, dtype=np.int32), np.array([0, 5])), Once.TIE)
    assert sorted(zip(block.arcs, block.time, strict=True)) == [(0, 0), (1, 5), (2, 0), (2, 5), (2, 9)]
