"""Planted habits, which a network must have too."""

import numpy as np
import polars as pl
import pytest

from tempoloom.models.generators.weave.refinement import descent
from tempoloom.models.generators.weave.wiring import annealing
from tests.models.generators.weave.logs import log_of, woven

DAY = 86_400


@pytest.fixture(autouse=True)
def _brisk(monkeypatch):
    monkeypatch.setattr(annealing, "_WORK", 1e7)
    monkeypatch.setattr(descent, "_WORK", 3e7)


def frame(log):
    return pl.DataFrame({"source": log.source, "target": log.target, "time": log.time})


def test_a_message_to_many_stays_one_and_listeners_stay_silent():
    rng = np.random.default_rng(0)
    size = np.where(rng.random(3000) < 0.08, rng.integers(8, 20, 3000), 1)
    source, time = rng.integers(100, size=3000).repeat(size), rng.integers(10**7, size=3000).repeat(size)
    target = np.concatenate([100 + rng.choice(200, k, replace=False) for k in size])
    target = np.where(rng.random(len(time)) < 0.2, (source + rng.integers(1, 9, len(time))) % 100, target)

    def fan_out(log):
        return frame(log).select(pl.len().over("source", "time").mean()).item()

    log = log_of(source, target, time)
    network = woven(log)
    assert fan_out(network) == pytest.approx(fan_out(log), rel=0.2)
    assert len(set(network.source)) == pytest.approx(100, abs=5)


def test_nodes_keep_hours_of_their_own():
    rng = np.random.default_rng(0)
    source = rng.integers(80, size=6000)
    hour = np.where(source < 40, 9, 16) + rng.normal(0, 1.5, 6000)
    time = DAY * rng.integers(200, size=6000) + (3600 * hour).astype(int)

    def spread(log):
        hours = frame(log).group_by("source").agg((pl.col("time") % DAY / 3600).mean())
        return hours["time"].std()

    log = log_of(source, 80 + rng.integers(2000, size=6000), time)
    assert spread(woven(log)) > 0.7 * spread(log)  # a shuffle of the times has 0.12


def test_recurring_payments_keep_their_period():
    rng = np.random.default_rng(0)
    start = rng.integers(60, size=(300, 1))
    days = np.where(
        np.arange(300)[:, None] < 150, start + 7 * np.arange(20), rng.integers(200, size=(300, 20))
    )
    source, target = (rng.integers(150, size=300).repeat(20) + side for side in (0, 150))

    def weekly(log):
        return (frame(log).select(pl.col("time").diff().over("source", "target")).to_series() == 7).mean()

    log = log_of(source, target, days.ravel())
    assert weekly(woven(log)) == pytest.approx(weekly(log), abs=0.1)
