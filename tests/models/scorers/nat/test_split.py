from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.labels import Labels
from tempoloom.models.scorers.nat.split import held_out, split, touches
from tempoloom.models.scorers.nat.tasks import problem_of
from tempoloom.models.scorers.nat.timeline import batches
from tempoloom.models.scorers.targets import Target
from tempoloom.models.scorers.trial import TEST
from tests.models.scorers.logs import noise, trial_of

CROWDS = st.lists(st.integers(1, 120), min_size=3, max_size=30).filter(lambda sizes: sum(sizes) >= 100)


def crowded(sizes):
    time = np.repeat(np.arange(len(sizes)), sizes)
    return EdgeLog.of(*np.random.default_rng(0).integers(50, size=(2, len(time))), time)


@given(CROWDS, st.sampled_from(["link", "anomaly"]))
def test_no_timestamp_straddles_a_split(sizes, task):
    log = crowded(sizes)
    train, validation, test, _ = split(log, task)
    assert log.time[train].max() < log.time[validation].min()
    assert log.time[validation].max() < log.time[test].min()
    assert test[-1] == len(log) - 1


@given(CROWDS, st.integers(1, 300))
def test_no_timestamp_straddles_a_batch(sizes, size):
    time = crowded(sizes).time
    bounds = batches(time, size)
    assert (bounds[0], bounds[-1]) == (0, len(time))
    assert (time[bounds[1:-1] - 1] < time[bounds[1:-1]]).all()
    assert all(stop - start <= size or time[start] == time[stop - 1] for start, stop in pairwise(bounds))


def test_the_cuts_fall_at_70_and_85_percent():
    parts = split(crowded([1] * 1000), "anomaly")
    assert [len(rows) for rows in parts[:3]] == [700, 150, 150]


def test_held_out_nodes_are_tested_but_never_trained_on_even_in_a_network():
    log = noise(3000, 500)
    trial, held = trial_of(log), held_out(log, 2100)
    touched = touches(log, held)
    assert 0.07 < held.mean() < 0.13
    assert not touched[np.concatenate([trial.split.train, trial.split.validation])].any()
    problem = problem_of(replace(trial, training=(log.take(slice(2000)),)))
    assert len(problem.timelines[0].events.time) == (~touched[:2000]).sum()
    test_set = problem.test_set(TEST)
    inductive = test_set.queries.event[test_set.metrics["ap_inductive"][1]]
    assert set(inductive) == {row for row in trial.split.test if touched[row]}


def test_a_hub_is_not_held_out():
    hub = np.flatnonzero(held_out(noise(), 400))[0]
    star = replace(noise(), source=np.full(600, hub))
    assert len(split(star, "link").train) > 400


def test_a_label_in_the_node_table_marks_the_events_that_its_nodes_send():
    log = replace(noise(label="fraud"), nodes=pl.DataFrame({"fraud": np.arange(40) < 4}))
    target = Target.of(log, split(log, "anomaly"), "anomaly")
    assert target.labels == Labels("nodes", "fraud", False, ("false", "true"))
    assert np.array_equal(target.classes(log), log.source < 4)
