"""Whole networks: close, not copied, repeatable, and at other scales."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from scipy.stats import ks_2samp, spearmanr
from threadpoolctl import threadpool_limits

from tempoloom.models import parallel
from tempoloom.models.files.read import read
from tempoloom.models.generators import fitting
from tempoloom.models.generators.weave import clock
from tempoloom.models.generators.weave.refinement import descent
from tempoloom.models.generators.weave.summary import ties
from tempoloom.models.generators.weave.wiring import annealing
from tempoloom.models.options.generating import FitOptions
from tests.models.generators.weave.logs import chats, degrees, log_of, pairs, woven


def graph_of(log):
    return nx.Graph(zip(log.source.tolist(), log.target.tolist(), strict=True))


def activity(log):
    return np.bincount(np.concatenate([log.source, log.target]))


def node_gaps(log):
    ends, time = np.column_stack([log.source, log.target]).ravel(), log.time.repeat(2)
    order = np.argsort(ends, kind="stable")
    return np.diff(time[order])[np.diff(ends[order]) == 0]


def weights(log):
    return np.unique(log.tie, return_counts=True)[1]


def distance(measure, a, b):
    return ks_2samp(measure(a), measure(b), method="asymp").statistic


@pytest.fixture(scope="module")
def college(shared):
    return log_of(*np.loadtxt(shared / "data/logs/CollegeMsg.txt.gz", dtype=np.int64).T)


def test_a_real_log_is_matched_without_its_ties_being_told(college):
    held = np.isin(college.tie, np.random.default_rng(0).choice(np.unique(college.tie), 1400, replace=False))
    seen, unseen = college.take(~held), college.take(held)
    real_node, train = np.unique([seen.source, seen.target]), log_of(seen.source, seen.target, seen.time)
    network = woven(train)
    made = {frozenset(real_node[list(pair)]) for pair in pairs(network)}
    found = [len(set(pairs(part)) & made) / len(set(pairs(part))) for part in (seen, unseen)]
    assert abs(found[0] - found[1]) < 0.03
    assert distance(degrees, network, train) < 0.02
    assert spearmanr(activity(network), activity(train)).statistic > 0.8
    assert distance(node_gaps, network, train) < 0.03
    assert nx.transitivity(graph_of(network)) == pytest.approx(nx.transitivity(graph_of(train)), rel=0.05)


def test_heavy_ties_fall_inside_communities():
    def share_inside(log):
        parts = nx.community.louvain_communities(graph_of(log), seed=0)
        label = {node: k for k, part in enumerate(parts) for node in part}
        return np.mean([label[a] == label[b] for a, b in zip(log.source, log.target, strict=True)])

    log = chats(talks=1000)
    assert share_inside(woven(log)) == pytest.approx(share_inside(log), abs=0.05)


def test_ties_between_hubs_do_not_flood_a_graph_with_triangles(shared):
    def triangles(log):
        return sum(nx.triangles(graph_of(log)).values())

    real = read(shared / "data/logs/ethereum-transactions.csv.gz")
    log = log_of(real.source, real.target, real.time)
    assert triangles(woven(log)) < 3 * triangles(log)  # a random wiring has about 60 times as many


@pytest.mark.parametrize("shard", [100, 10**6])
def test_large_components_stay_apart(hasty, monkeypatch, shard):
    monkeypatch.setattr(ties, "_SHARD_ENDS", shard)
    one = chats()
    log = log_of(
        *(np.concatenate([ends, ends + 1000]) for ends in (one.source, one.target)), np.tile(one.time, 2)
    )
    network = woven(log)
    assert ((network.source < one.node_count) == (network.target < one.node_count)).all()


@pytest.mark.parametrize("scale", [2.5, 6])
def test_a_larger_network_is_one_network_of_the_same_kind(scale, monkeypatch):
    monkeypatch.setattr(annealing, "_WORK", 5e7)
    monkeypatch.setattr(descent, "_WORK", 5e7)
    log = chats(nodes=300, talks=1500)
    network = woven(log, scale)
    graph = graph_of(network)
    assert len(network) == pytest.approx(scale * len(log), abs=3)
    assert len(graph) == pytest.approx(scale * log.node_count, rel=0.02)
    assert max(map(len, nx.connected_components(graph))) > 0.98 * len(graph)
    assert np.mean(network.source // log.node_count != network.target // log.node_count) > 0.02
    assert nx.average_clustering(graph) == pytest.approx(nx.average_clustering(graph_of(log)), rel=0.15)
    for measure in (weights, node_gaps, lambda log: degrees(log)[degrees(log) > 0]):
        assert distance(measure, network, log) < 0.05


def test_a_tenth_has_a_tenth_of_the_nodes_and_events(college, hasty):
    network = woven(college, 0.1)
    assert len(network) == pytest.approx(len(college) / 10, abs=1)
    assert len(graph_of(network)) == pytest.approx(college.node_count / 10, rel=0.1)
    assert distance(weights, network, college) < 0.05
    assert distance(lambda log: log.time, network, college) < 0.05


@pytest.mark.parametrize("scale", [1, 3])
def test_the_seed_alone_decides_the_network(hasty, monkeypatch, scale):
    def rows(threads, seed):
        monkeypatch.setattr(parallel, "_THREADS", threads)
        network = woven(chats(), scale, seed)
        return np.array([network.source, network.target, network.time]).tolist()

    monkeypatch.setattr(clock, "_BLOCK_EVENTS", 500)
    assert rows(1, 1) == rows(2, 1) != rows(2, 2)


def test_the_threads_of_blas_do_not_change_a_generator(hasty):
    def fitted(threads):
        with threadpool_limits(threads, "blas"):
            return fitting.fit(chats(), FitOptions()).dumps()

    assert len({fitted(1), fitted(2)}) == 1


def test_weave_does_not_import_torch():
    code = "import sys, tempoloom.models.generators.weave; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
