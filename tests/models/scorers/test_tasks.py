import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions, Scorer, Task
from tempoloom.models.scorers import tasks
from tests.models.scorers.logs import noise, with_columns


def test_the_tables_cover_the_options():
    assert tuple(tasks.SCORERS) == get_args(Scorer)
    assert set(tasks.TASKS) == {task for each in tasks.SCORERS.values() for task in each.tasks}
    assert set(tasks.TASKS) == set(get_args(Task))


def test_a_task_of_another_scorer_names_that_scorer():
    with pytest.raises(BadOption, match="Use the scorer ms-hgat"):
        tasks.split(noise(), EvaluateOptions(scorer="nat", task="cascade"))


@pytest.mark.parametrize(
    ("log", "options", "reason"),
    [
        (noise(20), {}, "at least 100 events"),
        (EdgeLog.of(range(200), range(200), [0, 1] * 100), {}, "3 different times"),
        (noise(), {"train_share": 0.001}, "events to train on"),
        (noise(), {"scorer": "evolvegcn-o", "task": "edge"}, "labelled events"),
        (noise(), {"scorer": "evolvegcn-h", "task": "node"}, "labelled nodes"),
        (with_columns(noise(), label=[0] * 600), {"task": "anomaly"}, "only the class"),
        (with_columns(noise(), label=[0, 1] * 250 + [0] * 100), {"task": "anomaly"}, "test period"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(log, options, reason):
    with pytest.raises(Unsuitable, match=reason):
        tasks.split(log, EvaluateOptions(**options))


@given(st.floats(0.05, 0.99), st.integers(1, 20))
def test_train_share_keeps_the_latest_whole_timestamps(share, per_timestamp):
    log = noise(per_timestamp=per_timestamp)
    whole, part = (tasks.split(log, EvaluateOptions(train_share=each)) for each in (1, share))
    first = log.time[part.train[0]]
    assert part.train.tolist() == [row for row in whole.train if log.time[row] >= first]
    assert (log.time[part.train] > first).sum() < round(share * len(whole.train)) <= len(part.train)
    assert np.array_equal(part.test, whole.test)


def test_checks_and_pages_load_nothing_heavy():
    modules = [f"{entry.package}.split" for entry in tasks.SCORERS.values()]
    modules += ["tempoloom.models.scorers.study"]
    code = f"import sys, {', '.join(modules)}; print(*{{'torch', 'numba'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
