from collections import defaultdict

import numpy as np
from hypothesis import given

from tempoloom.models.generators.taggen.occurrences import EPOCHS, epochs_of, events_of
from tests.models.generators.taggen.logs import log_of, real_of, rows, triples


def test_epochs_are_even_and_never_split_a_timestamp():
    assert np.bincount(epochs_of(np.arange(50 * EPOCHS) ** 3)).tolist() == [50] * EPOCHS
    assert epochs_of(np.array([1] * 900 + [2] * 100)).tolist() == [0] * 900 + [1] * 100
    assert set(epochs_of(np.arange(10))) == {0}


@given(rows)
def test_a_burst_is_one_tie_in_one_epoch(events):
    log = log_of(events)
    expected = defaultdict(list)
    for (u, v, t), epoch in zip(triples(log), epochs_of(log.time), strict=True):
        if u != v:
            expected[min(u, v), max(u, v), epoch].append((u, v, t))
    bursts = real_of(log).bursts
    found = triples(events_of(bursts, bursts.ends))
    assert [(*ends, epoch) for ends, epoch in zip(bursts.ends, bursts.epoch, strict=True)] == list(expected)
    assert [found[a:b] for a, b in zip(bursts.offsets, bursts.offsets[1:], strict=False)] == list(
        expected.values()
    )


@given(rows)
def test_an_occurrence_is_one_node_in_one_epoch(events):
    graph = real_of(log_of(events)).graph
    keys = list(zip(graph.node, graph.epoch, strict=True))
    assert graph.occurrence.tolist() == [sorted(set(keys)).index(key) for key in keys]
    for occurrence, visits in enumerate(np.split(graph.timeline, graph.offsets[1:-1])):
        assert visits.tolist() == np.flatnonzero(graph.occurrence == occurrence).tolist()
