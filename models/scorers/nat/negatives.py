"""Events that did not happen: the negatives of link prediction."""

import numpy as np

from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.scorers.nat.timeline import Queries, Timeline

REDRAWS = 8
RECENT = 200
"""Events whose targets count as active. Fewer make harder negatives, and more that are in truth partners."""


def true_pairs(timeline: Timeline, rows: Ints) -> Queries:
    return Queries(rows, timeline.events.source[rows], timeline.events.target[rows], np.ones(len(rows)))


def random_pairs(timeline: Timeline, rows: Ints, rng: np.random.Generator) -> Queries:
    """Each event's source with one of the timeline's distinct targets. Accidental positives stay."""
    targets = rng.choice(np.flatnonzero(np.bincount(timeline.events.target)), len(rows))
    return Queries(rows, timeline.events.source[rows], targets, np.zeros(len(rows)))


def active_pairs(timeline: Timeline, rows: Ints, rng: np.random.Generator) -> Queries:
    """Each event's source with the target of a recent event: another than its own, if one is found.

    Activity and popularity do not tell these from true pairs, so a model must know who goes with whom.
    """
    events, pairs = timeline.events, random_pairs(timeline, rows, rng)
    stop, todo = np.searchsorted(events.time, events.time[rows], side="right"), np.arange(len(rows))
    for _ in range(REDRAWS):
        drawn = events.target[rng.integers(np.maximum(stop[todo] - RECENT, 0), stop[todo])]
        other = drawn != events.target[rows[todo]]
        pairs.target[todo[other]] = drawn[other]
        todo = todo[~other]
    return pairs


def historical_pairs(timeline: Timeline, rows: Ints, bounds: Ints, rng: np.random.Generator) -> Queries:
    """Pairs seen before each event's batch and absent from it, or random ones where none is found."""
    events = timeline.events
    keys = _pair_keys(timeline, events.source, events.target)
    _, first, pair = np.unique(keys, return_index=True, return_inverse=True)
    debuts = np.sort(first)  # a pair is known by its first event
    batch = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    present = batch * len(keys) + first[pair]
    earlier = np.searchsorted(debuts, bounds[batch[rows]])

    pairs = random_pairs(timeline, rows, rng)
    todo = np.flatnonzero(earlier)
    for _ in range(REDRAWS):
        drawn = debuts[rng.integers(earlier[todo])]
        absent = ~np.isin(batch[rows[todo]] * len(keys) + drawn, present)
        pairs.source[todo[absent]] = events.source[drawn[absent]]
        pairs.target[todo[absent]] = events.target[drawn[absent]]
        todo = todo[~absent]
    return pairs


def seen_before(timeline: Timeline, queries: Queries) -> Bools:
    """EdgeBank's score: whether the pair has an event at an earlier time."""
    events = timeline.events
    keys, first = np.unique(_pair_keys(timeline, events.source, events.target), return_index=True)
    asked = _pair_keys(timeline, queries.source, queries.target)
    place = np.searchsorted(keys, asked).clip(max=len(keys) - 1)
    seen: Bools = (keys[place] == asked) & (events.time[first[place]] < events.time[queries.event])
    return seen


def _pair_keys(timeline: Timeline, source: Ints, target: Ints) -> Ints:
    return source * timeline.node_count + target if timeline.directed else tie_keys(source, target)
