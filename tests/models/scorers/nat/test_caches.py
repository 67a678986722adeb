"""The compiled pass against dictionaries that are updated one timestamp at a time."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.graph.events import Events
from tempoloom.models.scorers.nat import caches
from tempoloom.models.scorers.nat.caches import EVICTION, NONE, PRIME
from tempoloom.models.scorers.nat.timeline import Queries, batches


class Dictionaries:
    def __init__(self, nodes, slots, rng):
        self.sizes, self.rng = (1, *slots), rng
        self.caches = [[{0: (node, NONE)}, {}, {}] for node in range(nodes)]

    def put(self, node, hop, key, event):
        cache, slot = self.caches[node][hop], PRIME * key % self.sizes[hop]
        if slot not in cache or cache[slot][0] == key or self.rng.random() < EVICTION:
            cache[slot] = key, event

    def write(self, event, u, v):
        directions = dict.fromkeys([(u, v), (v, u)])
        for node, partner in directions if self.sizes[2] else ():
            for _, (key, theirs) in sorted(self.caches[partner][1].items()):
                self.put(node, 2, key, theirs)
        for node, partner in directions:
            self.put(node, 1, partner, event)
            self.put(node, 0, node, event)

    def join(self, u, v):
        """For each key, the event of each of the six caches that holds it."""
        found = defaultdict(dict)
        for bit, cache in enumerate(self.caches[u] + self.caches[v]):
            for key, event in cache.values():
                found[key][bit] = event
        return found


def expected_key(held, time, now):
    ages = [
        [now - time[held[bit]] for bit in bits if held.get(bit, NONE) != NONE]
        for bits in ((0, 1, 2), (3, 4, 5))
    ]
    return sum(1 << bit for bit in held), [side[0] if side else NONE for side in ages], list(held.values())


def joined(batch, pair):
    found = {}
    for index in np.flatnonzero(batch.keys["pair"] == pair):
        key, entries = batch.keys[index], batch.entries[batch.members["entry"][batch.members["key"] == index]]
        assert key["node"] not in found
        assert (entries["key"] == key["node"]).all()
        found[key["node"]] = key["code"], key["age"].tolist(), entries["event"].tolist()
    return found


def advance(state, events, start, stop, rng):
    rows = np.arange(start, stop)
    queries = Queries(rows, events.source[rows], events.target[rows], np.ones(len(rows)))
    return caches.advance(state, events, start, stop, queries, rng)


@given(
    st.integers(0, 1000), st.integers(1, 12), st.integers(1, 30), st.sampled_from([(4, 2), (32, 16), (2, 0)])
)
def test_joins_match_dictionaries_whatever_the_batch_size(seed, nodes, size, slots):
    rng = np.random.default_rng(seed)
    events = Events(*rng.integers(nodes, size=(2, 60)), np.sort(rng.integers(30, size=60)))
    state, draws = caches.empty(nodes, slots), np.random.default_rng(seed)
    twin, written = Dictionaries(nodes, slots, np.random.default_rng(seed)), 0
    for start, stop in pairwise(batches(events.time, size).tolist()):
        batch = advance(state, events, start, stop, draws)
        for pair, event in enumerate(range(start, stop)):
            u, v, now = (column[event] for column in events)
            while events.time[written] < now:
                twin.write(written, events.source[written], events.target[written])
                written += 1
            expected = {key: expected_key(held, events.time, now) for key, held in twin.join(u, v).items()}
            assert joined(batch, pair) == expected
            assert batch.keys["node"][batch.ends["key"][pair]].tolist() == [u, v]


def test_the_hash_reaches_every_slot():
    events = Events(np.zeros(32, int), np.arange(1, 33), np.arange(32))
    state = caches.empty(33, (32, 16))
    advance(state, events, 0, 32, np.random.default_rng(0))
    assert sorted(state.slots["key"][1:33]) == list(range(1, 33))


def test_a_collision_evicts_nine_times_in_ten():
    hubs = np.repeat(np.arange(2, 2002), 2)
    events = Events(hubs, np.tile([0, 1], 2000), np.arange(4000))
    state = caches.empty(2002, (1, 0))
    advance(state, events, 0, 4000, np.random.default_rng(0))
    assert 0.88 < state.slots["key"].reshape(-1, 2)[2:, 1].mean() < 0.92
