"""The statistics of a wiring, and annealing's account of them, against their definitions."""

from functools import cache

import networkx as nx
import numpy as np
import pytest

from tempoloom.models.generators.search.annealing import Chain, Round
from tempoloom.models.generators.search.graph import new_graph
from tempoloom.models.generators.search.targets import Cost
from tempoloom.models.generators.weave.wiring.changes import count
from tempoloom.models.generators.weave.wiring.contacts import Contacts
from tempoloom.models.generators.weave.wiring.shards import Earlier, Shard
from tempoloom.models.generators.weave.wiring.swaps import Wiring, try_swaps
from tempoloom.models.generators.weave.wiring.tables import new_tables
from tempoloom.models.generators.weave.wiring.targets.table import TARGETS
from tempoloom.models.generators.weave.wiring.trades import new_market, traded_arcs, try_trades
from tempoloom.models.generators.weave.wiring.wire import _start, measure
from tempoloom.models.graph.random import new_random_state
from tests.models.generators.weave.wiring.oracles import ORACLES, Wired, core_crossings, lone_pairs

SHAPES = {"dense": (2, 7, True, 1), "undirected": (4, 12, False, 1), "sparse and long": (6, 10, True, 3)}
"""Communities, their size, whether events have a direction, and how many node lifetimes the log lasts."""
AS_SEEN = ORACLES | {"components": lone_pairs, "largest_component": core_crossings}
"""By a swap or a trade, which does not see modularity."""
del AS_SEEN["modularity"]


def random_shard(communities, size, directed, lifetimes):
    rng = np.random.default_rng(size)
    graph = nx.planted_partition_graph(communities, size, min(6 / size, 0.9) / lifetimes**0.5, 0.02, seed=0)
    node = np.unique(np.array(graph.edges).ravel(), return_inverse=True)[1].astype(np.int32)
    ties, nodes = len(node) // 2, node.max() + 1
    plan = np.arange(ties).repeat(np.ceil(rng.lognormal(1.2, 1.3, ties)).astype(int))
    moment = (rng.random(ties)[plan] ** 3 + rng.exponential(0.04, len(plan))) % 1
    pairs = np.array(nx.gnm_random_graph(nodes, ties, seed=1).edges)
    return Shard(
        nodes=np.arange(nodes),
        rows=np.arange(len(plan)),
        node=node,
        side=np.zeros(2 * ties, np.int32),
        group=rng.integers(3, size=2 * ties).astype(np.int32),
        arcs=2 * plan + (rng.random(len(plan)) < 0.3) * directed,
        epoch=(moment * 60 * lifetimes).astype(np.int64),
        window=(moment * 20).astype(np.int64),
        community=rng.integers(3, size=nodes).astype(np.int32),
        rank=rng.integers(4, size=nodes).astype(np.int32),
        thresholds=np.array([5, 12, 30]),
        directed=directed,
        earlier=Earlier(pairs, rng.integers(1, 6, size=ties)),
    )


@cache
def measured(shape):
    shard = random_shard(*SHAPES[shape])
    return Wired(shard), TARGETS.named(measure(shard, closed=True))


def new_chain(shard, graph, rng):
    tables = new_tables(shard, graph)
    tables.nodes["core"][shard.community == 0] = -1
    residuals = TARGETS.residuals(totals := count(tables), totals)
    chain = Chain(graph, residuals, np.zeros((2, TARGETS.width)), new_random_state(rng))
    return tables, chain, TARGETS.named(totals)


@cache
def traded(shape):
    """A shard before and after trades toward random targets, and what the chain says that they changed."""
    shard, rng = random_shard(*SHAPES[shape]), np.random.default_rng(0)
    tables, chain, spare = new_chain(shard, new_graph(shard.node), rng)
    market, residuals, change = new_market(shard, tables, 0.3), chain.residuals, np.zeros(TARGETS.width)
    residuals.weight[:] = 1e-9
    for _ in range(20):
        residuals.residual[:] = start = rng.normal(0, 1e4, TARGETS.width)
        try_trades(tables, market, chain, 20_000 * market.share, True, spare)
        change += residuals.residual - start
    return Wired(shard), Wired(shard._replace(arcs=traded_arcs(shard, market)), shard), TARGETS.named(change)


@cache
def swapped(shape, deep=True):
    """A shard before and after many swaps, and what the chain says that they changed."""
    shard, rng = random_shard(*SHAPES[shape]), np.random.default_rng(0)
    before, (graph, groups) = Wired(shard), _start(shard._replace(node=shard.node.copy()), rng)
    tables, chain, spare = new_chain(shard, graph, rng)
    residuals = chain.residuals
    TARGETS.named(residuals.weight)["wedges"] = 0.05  # so that some swaps leave their group
    wiring = Wiring(tables, groups, Contacts(), spare)
    try_swaps(wiring, chain, Round(np.tile(groups.ends, 8), 1.0, deep, gauging=False))
    assert np.mean(graph.node != shard.node) > 0.4
    assert np.array_equal(groups.of_end[graph.end], groups.of_stub)
    assert np.array_equal(groups.of_end[groups.ends], np.sort(groups.of_end))
    return before, Wired(shard._replace(node=graph.node)), TARGETS.named(residuals.residual)


@pytest.mark.parametrize("name", TARGETS.cells)
def test_a_statistic_is_as_defined(name):
    assert np.any(ORACLES[name](measured("undirected")[0]))
    for wired, ours in map(measured, SHAPES):
        expected = ORACLES[name](wired)
        assert ours[name] == pytest.approx(expected, rel=0.03 if name == "modularity" else 1e-5, abs=1e-4)


@pytest.mark.parametrize("name", AS_SEEN)
@pytest.mark.parametrize("moved", [swapped, traded])
def test_the_change_statistics_of_many_moves_add_up_to_their_effect(moved, name):
    for before, after, change in map(moved, SHAPES):
        expected = np.subtract(AS_SEEN[name](after), AS_SEEN[name](before))
        assert change[name] == pytest.approx(expected, rel=1e-5, abs=1e-3)


@pytest.mark.parametrize("shape", ["dense", "undirected"])
def test_trades_move_events_between_ties_and_keep_about_what_each_end_sends(shape):
    before, after = (wired.shard.arcs for wired in traded(shape)[:2])
    assert np.mean(before >> 1 != after >> 1) > 0.1
    sent = np.bincount(before)
    assert np.all(np.abs(np.bincount(after, minlength=len(sent)) - sent) <= 0.3001 * sent)


@pytest.mark.parametrize("shape", SHAPES)
def test_swaps_keep_each_degree_and_make_no_loop_or_double_tie(shape):
    before, after, _ = swapped(shape)
    assert dict(after.degree) == dict(before.degree)
    assert len(after.ties) == len(before.ties)
    assert not nx.number_of_selfloops(after.graph)


def test_the_dear_targets_are_those_that_a_shallow_round_leaves_alone():
    change = swapped("undirected", deep=False)[2]
    unseen = {target.name for target in TARGETS.rows if not change[target.name].any()}
    assert unseen - {"modularity", "ties", "tie_spans", "tie_returns"} == {
        target.name for target in TARGETS.rows if target.cost == Cost.DEAR
    }
