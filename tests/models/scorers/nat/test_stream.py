"""The batched model against the paper's steps, taken one event and one vector at a time."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from tempoloom.models.device import seeded
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.nat.model import NAT, SELF_WIDTH, VALUE_WIDTH
from tempoloom.models.scorers.nat.negatives import true_pairs
from tempoloom.models.scorers.nat.stream import NEVER, Stream
from tempoloom.models.scorers.nat.timeline import Encoding
from tests.models.scorers.logs import with_columns


class Paper:
    """For logs too small for keys to collide. A cache maps a key to (event, previous event, value)."""

    def __init__(self, model, encoding, timeline):
        self.model, self.encoding, self.timeline = model, encoding, timeline
        self.source, self.target, self.time = timeline.events
        self.selves = defaultdict(lambda: torch.zeros(SELF_WIDTH))
        nothing = None, None, torch.zeros(VALUE_WIDTH)
        self.caches = [[{node: nothing}, {}, {}] for node in range(timeline.node_count)]

    def phi(self, encoder, later, earlier):
        scaled = NEVER
        if earlier is not None:
            moment, span = self.encoding.moment, self.encoding.span
            scaled = np.log1p((self.time[later] - self.time[earlier]) / moment) / np.log1p(span / moment)
        return torch.cos(encoder.frequency * scaled + encoder.phase).flatten()

    def update(self, part, key, other, event, previous, stored):
        if event is None:
            return torch.zeros_like(stored)
        features = torch.tensor(
            [*self.timeline.event_features[event], 1 if self.source[event] == key else -1]
        )
        inputs = [self.selves[other], features.float(), self.phi(part.time, event, previous)]
        return part.cell(part.message(torch.cat(inputs)), stored)

    def own(self, node):
        event, previous, _ = self.caches[node][0][node]
        partner = node if event is None else self.source[event] + self.target[event] - node
        return self.update(self.model.selves, node, partner, event, previous, self.selves[node])

    def read(self, node):
        return [
            {
                key: (entry[0], entry[1], self.update(self.model.values, key, key, *entry))
                for key, entry in hop.items()
            }
            for hop in self.caches[node]
        ]

    def describe(self, key, six, now):
        code = sum(1 << bit for bit, cache in enumerate(six) if key in cache)
        inputs = [
            torch.tensor(self.timeline.node_features[key]),
            sum(hop[key][2] for hop in six if key in hop),
        ]
        for side in (six[:3], six[3:]):
            nearest = next((hop[key][0] for hop in side if key in hop), None)
            inputs.append(self.phi(self.model.time, now, nearest))
        return torch.relu(self.model.key(torch.cat(inputs)) + self.model.codes[code])

    def step(self, event):
        u, v = self.source[event], self.target[event]
        read, own = {u: self.read(u), v: self.read(v)}, {u: self.own(u), v: self.own(v)}
        six = read[u] + read[v]
        keys = {key: self.describe(key, six, event) for key in set().union(*six)}
        stacked = torch.stack(list(keys.values()))
        pooled = self.model.attention(stacked).flatten().softmax(0) @ stacked
        logit = self.model.head(torch.cat([pooled, keys[u], keys[v], own[u], own[v]]))
        for node, partner in ((u, v), (v, u)):
            self.selves[node] = own[node]
            self.caches[node][2] |= read[partner][1]
            for hop, key in ((1, partner), (0, node)):
                previous, _, value = read[node][hop].get(key, (None, None, torch.zeros(VALUE_WIDTH)))
                self.caches[node][hop][key] = event, previous, value
        return logit.item()


@pytest.mark.parametrize("seed", range(2))
@torch.no_grad()
def test_batches_of_one_follow_the_paper(seed):
    rng = np.random.default_rng(seed)
    time = 1_700_000_000_000_000_000 + rng.integers(1, 50, 40).cumsum()  # nanoseconds, beyond any float
    log = with_columns(EdgeLog.of(*rng.integers(8, size=(2, 40)), time), size=rng.random(40))
    log = replace(log, nodes=pl.DataFrame({"age": rng.random(log.node_count)}))
    encoding = Encoding.fit(log)
    timeline = encoding.timeline(log)
    with seeded(seed):
        model = NAT(1, 1, sees_event=False).eval()
    for parameter in model.parameters():
        parameter *= 2  # so that every part moves the logit
    answers = Stream(model, encoding, timeline, rng).answers(true_pairs(timeline, np.arange(40)), 1)
    paper = Paper(model, encoding, timeline)
    expected = [paper.step(event) for event in range(40)]
    assert np.std(expected) > 0.1
    assert [logits.item() for logits, _ in answers] == pytest.approx(expected, abs=1e-3)
