"""The statistics of an order, against enumeration, and refinement's account of them."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement import descent, habits, motifs, statistics
from tempoloom.models.generators.weave.refinement.event_index import new_event_index
from tempoloom.models.generators.weave.refinement.proposals import new_bandit
from tempoloom.models.generators.weave.residuals import new_residuals
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.random import new_random_state

SPANS, DAY, PERIOD = np.array([4, 15]), 24, 7


def random_block(rng, nodes, events):
    node = np.array(list(combinations(range(nodes), 2)), np.int32).ravel()
    arcs = rng.integers(len(node), size=events).astype(np.int32)
    return Block(
        arcs, np.sort(rng.integers(events, size=events)), node, np.array([0, events]), rng.random(nodes)
    )


def setting_of(directed=True):
    return statistics.Setting(SPANS, directed, True, int(Once.NOTHING), DAY, PERIOD, 1.5)


def count(block, index, directed=True):
    """Of the events where the index has them."""
    return statistics.count(block._replace(arcs=index.arcs[index.event]), index, setting_of(directed), 10**9)[
        1
    ]


def events_of(block, index):
    arcs = index.arcs[index.event]
    return list(
        zip(block.node[arcs].tolist(), block.node[arcs ^ 1].tolist(), block.time.tolist(), strict=True)
    )


def enumerate_motifs(events, span):
    """Per family, the counts of its patterns, with nodes named by first appearance."""
    found = {"star": Counter(), "pair": Counter(), "triangle": Counter()}
    for three in combinations(events, 3):
        names = {}
        summary = tuple(names.setdefault(node, len(names)) for event in three for node in event[:2])
        ties = len({frozenset(event[:2]) for event in three})
        if three[2][2] - three[0][2] <= span and len(names) <= 3:
            found[("pair", "star", "triangle")[ties - 1]][summary] += 1
    return {family: sorted(counts.values()) for family, counts in found.items()}


@given(st.integers(0, 1000), st.integers(2, 5))
def test_motifs_match_enumeration(seed, nodes):
    rng = np.random.default_rng(seed)
    block = random_block(rng, nodes, 40)
    index = new_event_index(block, True, rng)
    totals = count(block, index)
    for span, start in zip(SPANS, (statistics.SHORT_MOTIFS, statistics.LONG_MOTIFS), strict=True):
        stars, twice, triangles = np.split(
            totals[start:][: motifs.INSTANT_TRIANGLES], [motifs.PAIRS, motifs.TRIANGLES]
        )
        ours = {"star": stars, "pair": twice / 2, "triangle": triangles}
        expected = enumerate_motifs(events_of(block, index), span)
        assert {family: sorted(counts[counts > 0]) for family, counts in ours.items()} == expected


def test_turns_and_gaps_match_a_walk_along_each_node():
    rng = np.random.default_rng(0)
    block = random_block(rng, 6, 200)
    index = new_event_index(block, True, rng)
    turns, simultaneous = np.zeros(8), 0
    for node in range(6):
        own = [(b == node, a + b - node, time) for a, b, time in events_of(block, index) if node in (a, b)]
        for (role, partner, time), (next_role, next_partner, later) in pairwise(own):
            turns[4 * (partner != next_partner) + 2 * role + next_role] += later - time <= SPANS[0]
            simultaneous += later == time
    totals = count(block, index)
    assert totals[statistics.SHORT_TURNS : statistics.LONG_TURNS].tolist() == turns.tolist()
    assert totals[statistics.NODE_GAPS] == simultaneous


def test_stretches_match_a_walk_along_each_node():
    rng = np.random.default_rng(0)
    block = random_block(rng, 5, 200)
    index = new_event_index(block, True, rng)
    own = [[time for a, b, time in events_of(block, index) if node in (a, b)] for node in range(5)]
    stretches = np.concatenate([np.subtract(times[8:], times[:-8]) for times in own])
    histogram = count(block, index)[statistics.NODE_STRETCHES :][: statistics.BINS]
    assert histogram.sum() == len(stretches)
    middles = 2 ** ((np.arange(statistics.BINS) - 0.5) / 2) * SPANS[0] / statistics.SHORT_UNITS
    assert histogram @ middles == pytest.approx(stretches.sum(), rel=0.1)


@given(st.integers(0, 1000), st.integers(3, 12), st.booleans())
def test_the_residuals_of_refinement_match_a_fresh_count(seed, nodes, directed):
    rng = np.random.default_rng(seed)
    other, block = random_block(rng, nodes, 120), random_block(rng, nodes, 120)
    target, index = (
        count(other, new_event_index(other, directed, rng), directed),
        new_event_index(block, directed, rng),
    )
    meter, totals = statistics.count(block, index, setting_of(directed), 10**9)
    residuals = new_residuals(totals, target)
    residuals.weight[:], before = 1, np.sum(residuals.residual**2)
    early, window, bandit = set(index.event[:60]), np.arange(120) // 60, new_bandit(120, rng)
    descent._sweep(index, meter, residuals, window, int(Once.NOTHING), bandit, 200_000, new_random_state(rng))
    assert residuals.residual == pytest.approx(count(block, index, directed) - target, abs=1e-4)
    assert np.sum(residuals.residual**2) < before
    assert set(index.event[:60]) == early


@given(st.integers(0, 1000))
def test_habits_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    block = random_block(rng, 4, 60)
    index = new_event_index(block, True, rng)
    events, totals = events_of(block, index), count(block, index)
    trains = periodic = 0
    for tie in combinations(range(4), 2):
        gaps = np.diff([time for a, b, time in events if {a, b} == set(tie)])
        trains += sum(all(gaps[i:j] <= SPANS[0]) for i, j in combinations(range(len(gaps) + 1), 2))
        periodic += np.sum(gaps == PERIOD)
    ours = totals[statistics.OWN_HABITS :]
    assert (ours[habits.TRAIN_PAIRS], ours[habits.PERIODIC]) == (trains, periodic)
    assert ours[habits.BATCH_PAIRS] == sum(e[::2] == f[::2] for e, f in combinations(events, 2))
    instant = [three for three in combinations(events, 3) if three[0][2] == three[2][2]]
    closed = sum(
        len({frozenset(e[:2]) for e in three}) == len({n for e in three for n in e[:2]}) == 3
        for three in instant
    )
    assert totals[statistics.SHORT_MOTIFS + motifs.INSTANT_TRIANGLES] == closed


def test_a_hub_in_one_timestamp_is_measured_without_motifs():
    events = 5000
    node = np.column_stack([np.zeros(events), 1 + np.arange(events)]).astype(np.int32).ravel()
    block = Block(
        2 * np.arange(events, dtype=np.int32), np.zeros(events, np.int64), node, np.array([0, events])
    )
    spans, totals = statistics.measure(block, setting_of()._replace(closed=False), np.random.default_rng(0))
    assert spans.tolist() == [-1, -1]
    assert totals[statistics.NODE_GAPS] == events - 1
