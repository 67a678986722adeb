"""The statistics of an order, against enumeration, and refinement's account of them."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement import changes, descent
from tempoloom.models.generators.weave.refinement.event_index import new_event_index
from tempoloom.models.generators.weave.refinement.proposals import new_bandit
from tempoloom.models.generators.weave.refinement.setting import Setting
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.random import new_random_state
from tests.models.generators.weave.refinement.oracles import (
    DAY,
    LONG,
    MEAN_GAP,
    ORACLES,
    PERIOD,
    SHORT,
    Ordered,
)

SHAPES = [(2, 40, True), (3, 90, True), (5, 150, False), (5, 150, True), (12, 100, True)]
"""Nodes, events, and whether those have a direction."""


def random_block(rng, nodes, events):
    node = np.array(list(combinations(range(nodes), 2)), np.int32).ravel()
    arcs = rng.integers(len(node), size=events).astype(np.int32)
    time = np.sort(rng.integers(events, size=events))
    return Block(arcs, time, node, np.array([0, events]), rng.random(nodes))


def setting_of(directed=True):
    return Setting(SHORT, LONG, directed, True, int(Once.NOTHING), DAY, PERIOD, MEAN_GAP)


def count(block, index, directed):
    """Of the events where the index has them."""
    return changes.count(block._replace(arcs=index.arcs[index.event]), index, setting_of(directed), 10**9)[1]


@cache
def measured(nodes, events, directed):
    rng = np.random.default_rng(0)
    block = random_block(rng, nodes, events)
    index = new_event_index(block, directed, rng)
    arcs = index.arcs[index.event]
    rows = np.column_stack([block.node[arcs], block.node[arcs ^ 1], block.time]).tolist()
    return Ordered(list(map(tuple, rows)), directed, block.hour), TARGETS.named(count(block, index, directed))


@pytest.mark.parametrize("name", TARGETS.cells)
def test_a_statistic_is_as_defined(name):
    seen = 0
    for log, ours in (measured(*shape) for shape in SHAPES):
        expected = ORACLES[name](log)
        assert ours[name] == pytest.approx(expected, rel=1e-5, abs=1e-6)
        seen += np.any(expected)
    assert seen


@given(st.integers(0, 1000), st.integers(3, 12), st.booleans())
def test_the_residuals_of_refinement_match_a_fresh_count(seed, nodes, directed):
    rng = np.random.default_rng(seed)
    other, block = random_block(rng, nodes, 120), random_block(rng, nodes, 120)
    target = count(other, new_event_index(other, directed, rng), directed)
    index = new_event_index(block, directed, rng)
    meter, totals = changes.count(block, index, setting_of(directed), 10**9)
    residuals = TARGETS.residuals(totals, target)
    residuals.weight[:], before = 1, np.sum(residuals.residual**2)
    early, window, bandit = set(index.event[:60]), np.arange(120) // 60, new_bandit(120, rng)
    descent._sweep(index, meter, residuals, window, bandit, 200_000, new_random_state(rng))
    assert residuals.residual == pytest.approx(count(block, index, directed) - target, abs=1e-4)
    assert np.sum(residuals.residual**2) < before
    assert set(index.event[:60]) == early


def test_a_hub_in_one_timestamp_is_measured_without_motifs():
    events = 5000
    node = np.column_stack([np.zeros(events), 1 + np.arange(events)]).astype(np.int32).ravel()
    block = Block(
        2 * np.arange(events, dtype=np.int32), np.zeros(events, np.int64), node, np.array([0, events])
    )
    spans, totals = changes.measure(block, setting_of()._replace(closed=False), np.random.default_rng(0))
    assert spans.tolist() == [-1, -1]
    assert TARGETS.named(totals)["node_gaps"][0] == events - 1
