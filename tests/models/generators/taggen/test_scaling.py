import networkx as nx
import numpy as np
import pytest

from tempoloom.models.generators.taggen.scaling import jitter
from tests.models.generators.taggen.logs import NODES, communities, fit, fitted_communities, log_of, sample


@pytest.mark.parametrize("scale", [0.1, 0.5, 2.5])
def test_scale_multiplies_events_and_nodes_on_the_same_grid(scale):
    log, network = communities(), sample(fitted_communities(), scale=scale)
    assert len(network.time) == round(len(log) * scale)
    assert len(np.union1d(network.source, network.target)) == pytest.approx(NODES * scale, rel=0.25)
    assert (network.source != network.target).all()
    assert (network.time % 20 == 7).all()
    assert (np.diff(network.time) >= 0).all()
    assert log.time[0] <= network.time[0] <= network.time[-1] <= log.time[-1]


def test_a_thousand_parts_make_one_network():
    rng = np.random.default_rng(0)
    log = log_of([(*rng.choice(12, 2, replace=False), time) for time in range(60)])
    network = sample(fit(log), scale=1000)
    graph = nx.Graph(zip(network.source.tolist(), network.target.tolist(), strict=True))
    assert len(network.time) == 60_000
    assert max(map(len, nx.connected_components(graph))) > 0.99 * 12_000


def test_jitter_moves_times_but_keeps_order_simultaneity_and_silences():
    time = np.array([0, 1, 50, 50, 100, 150, 100_000, 100_050, 100_100])
    jittered = jitter(time, np.random.default_rng(0))
    assert (jittered != time).any()
    assert (np.sign(np.diff(jittered)) == np.sign(np.diff(time))).all()
    assert ((time <= jittered) & (jittered < time + 50)).all()
