from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.errors import Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers import tasks
from tempoloom.models.scorers.evolvegcn.split import Grid, split
from tests.models.scorers.evolvegcn.logs import communities


def log_at(times):
    return EdgeLog.of(np.zeros(len(times)), np.ones(len(times)), times)


@given(st.sets(st.integers(-(10**15), 10**15), min_size=5, max_size=60), st.integers(1, 40))
def test_no_timestamp_straddles_a_snapshot_or_the_split(moments, repeats):
    log = log_at(np.repeat(sorted(moments), repeats))
    train, validation, test, _ = split(log, "link")
    step = Grid.of(log).steps(log.time)
    assert np.array_equal(np.concatenate([train, validation, test]), np.arange(len(log)))
    assert not np.diff(step)[np.diff(log.time) == 0].any()
    assert 0 < step[train[-1]] < step[validation[0]] <= step[validation[-1]] < step[test[0]]


def test_an_even_log_gets_a_hundred_snapshots_split_70_10_20():
    assert [len(rows) for rows in split(log_at(np.arange(20_000)), "link")[:3]] == [14_000, 2_000, 4_000]


def test_a_stray_timestamp_does_not_squeeze_the_log_into_one_snapshot():
    log = log_at(np.append(0, 1_700_000_000 + np.arange(20_000)))
    assert 50 <= Grid.of(log).steps(log.time)[-1] + 1 <= 100


def test_too_few_times_are_refused():
    with pytest.raises(Unsuitable, match="5 or more different times, and the log has 1"):
        split(log_at(np.zeros(1000)), "link")


@pytest.mark.parametrize(
    ("task", "change", "reason"),
    [
        ("edge", {"attributes": None}, "needs labelled events"),
        ("edge", {"attributes": pl.DataFrame({"label": [1] * 1200})}, "only the class"),
        ("edge", {"attributes": pl.DataFrame({"label": [1] * 50 + [0] * 1150})}, "validation period"),
        ("node", {"nodes": None, "attributes": None}, "needs labelled nodes"),
        ("node", {"nodes": None}, "belongs to events"),
        ("node", {"nodes": pl.DataFrame({"team": ["a"] * 120})}, "only the class"),
    ],
)
def test_a_task_without_two_classes_is_refused(task, change, reason):
    with pytest.raises(Unsuitable, match=reason):
        tasks.split(replace(communities(), **change), EvaluateOptions(scorer="evolvegcn-o", task=task))
