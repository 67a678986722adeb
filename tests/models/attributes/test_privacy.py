"""Nothing of one node or row reaches a network or the stored model."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.attributes.screen import OTHER
from tempoloom.models.log import EdgeLog
from tests.models.attributes.logs import graph, redraw, stored, with_columns

LOG = graph()
N = len(LOG)


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def numbers_in(text):
    return {abs(float(number)) for number in re.findall(r"\d+(?:\.\d+)?(?:e-?\d+)?", text)}


@pytest.mark.parametrize("events", [8, 40, N])
def test_an_outlier_shapes_neither_the_network_nor_the_model(rng, events):
    amounts = rng.uniform(10, 500, events).round(2)
    amounts[3] = 987_654.32
    real = with_columns(graph(events, 20), amount=amounts)
    assert redraw(real, LOG).attributes["amount"].max() < 500
    assert max(numbers_in(stored(real))) < 50_000  # in cents


@given(st.integers(1, 60), st.integers(0, 99))
def test_no_amount_of_a_small_log_comes_back(events, seed):
    amounts = np.random.default_rng(seed).lognormal(6, 1, events).round(2)
    network = redraw(with_columns(graph(events, 12), amount=amounts), LOG)
    assert not set(network.attributes["amount"]) & set(amounts)


def test_sparse_whole_numbers_are_missed_however_many_are_drawn(rng):
    counts = rng.integers(1, 6, N)
    unusual = [57, 61, 70, 88, 93, 104, 131, 140, 177, 203, 260, 333]
    counts[: len(unusual)] = unusual
    drawn = redraw(with_columns(LOG, items=counts), graph(20 * N)).attributes["items"]
    assert (drawn > 50).sum() == pytest.approx(20 * len(unusual), abs=10)
    assert not set(drawn) & set(unusual)


def test_round_outliers_are_missed_too(rng):
    amounts = rng.integers(1, 50, N)
    amounts[::400] = 10**6 * np.arange(1, 11)
    assert not set(redraw(with_columns(LOG, x=amounts), graph(5 * N)).attributes["x"]) & set(amounts[::400])


def test_one_senders_frequent_amount_is_still_unusual(rng):
    real = with_columns(LOG, amount=np.where(LOG.source == 7, 4321.77, rng.uniform(1, 9000, N).round(2)))
    assert len(set(LOG.target[LOG.source == 7])) >= 5
    assert 4321.77 not in redraw(real, graph(10 * N)).attributes["amount"]
    assert 432177 not in numbers_in(stored(real))


def test_a_rare_category_is_neither_drawn_nor_stored(rng):
    kinds = np.where(LOG.source < 3, "oncology", rng.choice(["emergency", "elective"], N))
    real = with_columns(LOG, nodes={"role": ["director"] * 4 + ["staff"] * 196}, priority=kinds)
    network = redraw(real)
    assert set(network.attributes["priority"]) == {"emergency", "elective", OTHER}
    assert set(network.nodes["role"]) == {"staff", OTHER}
    assert not re.search("oncology|director", stored(real))


def test_on_the_real_graph_no_node_gets_its_own_values_back(rng):
    typical, team = rng.normal(size=200), rng.choice(list("abcde"), 200)
    real = with_columns(
        LOG, nodes={"team": team, "pay": typical}, x=typical[LOG.source] + rng.normal(0, 0.1, N)
    )
    network = redraw(real, LOG)
    assert abs(np.corrcoef(network.attributes["x"], real.attributes["x"])[0, 1]) < 0.2
    assert (network.nodes["team"] == pl.Series(team)).mean() < 0.3
    assert not set(network.nodes["pay"]) & set(typical)


@pytest.mark.parametrize("burst", [False, True], ids=["throughout", "in one period"])
def test_a_hubs_typical_amount_does_not_follow_it(rng, burst):
    from_hub = np.arange(N) < N / 4 if burst else rng.random(N) < 0.25
    log = EdgeLog.of(np.where(from_hub, 200, LOG.source), LOG.target, np.arange(N))
    real = with_columns(log, x=rng.random(N) + 100 * from_hub)
    large = [(redraw(real, log, seed).attributes["x"].to_numpy()[from_hub] > 50).mean() for seed in range(8)]
    assert np.mean(large) < 0.6


def test_the_model_does_not_grow_with_the_log(rng):
    small, large = (with_columns(graph(n, n // 20), x=rng.random(n)) for n in (N, 20 * N))
    assert len(stored(large)) < 1.5 * len(stored(small))
