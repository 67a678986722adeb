from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.controls import resampled_rows, shuffled
from tempoloom.models.scorers.study import Study
from tests.models.scorers.logs import noise, partners, with_columns


def test_a_shuffle_keeps_who_is_active_when_and_nothing_of_what_goes_together():
    log = with_columns(partners(), first=range(1000), second=range(1000))
    log = replace(log, nodes=pl.DataFrame({"first": range(60), "second": range(60)}))
    made = shuffled(log, np.random.default_rng(0))
    assert np.array_equal([made.source, made.time], [log.source, log.time])
    assert np.array_equal(np.sort(made.target.reshape(5, 200)), np.sort(log.target.reshape(5, 200)))
    assert (made.target == log.target).mean() < 0.05
    for table in (made.attributes, made.nodes):
        assert table["first"].sort().equals(table["second"].sort())
        assert (table["first"] == table["second"]).mean() < 0.1


def test_resampling_repeats_a_rare_label_as_often_as_the_network_does():
    log = with_columns(noise(1000), label=np.arange(1000) % 50 == 0)
    network = with_columns(noise(3000), label=np.arange(3000) % 5 == 0)
    target = Study(log, EvaluateOptions(task="anomaly")).target
    rows = resampled_rows(log, network, target, np.random.default_rng(0))
    assert (len(rows), np.mean(rows % 50 == 0)) == (3000, pytest.approx(0.2, abs=0.03))
