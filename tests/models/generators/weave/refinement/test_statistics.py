"""The statistics of an order, against enumeration, and refinement's account of them."""

from collections import Counter
from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.generators.weave.block import Block
from tempoloom.models.generators.weave.refinement import descent, motifs, statistics
from tempoloom.models.generators.weave.refinement.event_index import new_event_index
from tempoloom.models.generators.weave.refinement.proposals import new_bandit
from tempoloom.models.generators.weave.residuals import new_residuals
from tempoloom.models.generators.weave.state import Once
from tempoloom.models.graph.random import new_random_state

SPANS = np.array([4, 15])


def random_block(rng, nodes, events):
    node = np.array(list(combinations(range(nodes), 2)), np.int32).ravel()
    arcs = rng.integers(len(node), size=events).astype(np.int32)
    return Block(arcs, np.sort(rng.integers(events, size=events)), node, np.array([0, events]))


def count(index, directed=True):
    totals = np.zeros(statistics.STATISTICS)
    assert statistics.count(index, statistics.new_meter(index, SPANS, directed, True), 10**9, totals)
    return totals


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
    totals = count(index)
    for span, start in zip(SPANS, (statistics.SHORT_MOTIFS, statistics.LONG_MOTIFS), strict=True):
        stars, twice, triangles = np.split(totals[start:][: motifs.MOTIFS], [motifs.PAIRS, motifs.TRIANGLES])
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
    totals = count(index)
    assert totals[statistics.SHORT_TURNS : statistics.LONG_TURNS].tolist() == turns.tolist()
    assert totals[statistics.NODE_GAPS] == simultaneous


@given(st.integers(0, 1000), st.integers(3, 12), st.booleans())
def test_the_residuals_of_refinement_matches_a_fresh_count(seed, nodes, directed):
    rng = np.random.default_rng(seed)
    target = count(new_event_index(random_block(rng, nodes, 120), directed, rng), directed)
    block = random_block(rng, nodes, 120)
    index = new_event_index(block, directed, rng)
    residuals = new_residuals(count(index, directed) - target)
    residuals.weight[:], before = 1, np.sum(residuals.residual**2)
    meter, window = statistics.new_meter(index, SPANS, directed, True), np.arange(120) // 60
    early = set(index.event[:60])
    descent._sweep(
        index,
        meter,
        residuals,
        window,
        int(Once.NOTHING),
        new_bandit(120, rng),
        200_000,
        new_random_state(rng),
    )
    assert residuals.residual.tolist() == (count(index, directed) - target).tolist()
    assert np.sum(residuals.residual**2) < before
    assert set(index.event[:60]) == early


def test_a_hub_in_one_timestamp_is_measured_without_motifs():
    events = 5000
    node = np.column_stack([np.zeros(events), 1 + np.arange(events)]).astype(np.int32).ravel()
    block = Block(
        2 * np.arange(events, dtype=np.int32), np.zeros(events, np.int64), node, np.array([0, events])
    )
    spans, totals = statistics.measure(block, SPANS, True, False, np.random.default_rng(0))
    assert spans.tolist() == [-1, -1]
    assert totals[statistics.NODE_GAPS] == events - 1
