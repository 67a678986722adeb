from dataclasses import replace

import numpy as np
import pytest

from tempoloom.models.scorers.trees import score as trees
from tempoloom.models.scorers.trial import TEST
from tests.models.scorers.logs import forwarded, noise, partners, scrambled, trial_of, with_columns


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(trees, "ROUNDS", 20)


@pytest.mark.parametrize("task", ["anomaly", "edge"])
def test_a_pattern_in_the_recent_past_is_found(task):
    trial = trial_of(forwarded(), scorer="trees", task=task)
    found, baseline = trees.score(trial), trees.baseline(trial)
    assert found.metrics["ap"] > 0.9
    assert list(found.metrics) == list(baseline.metrics)
    assert baseline.metrics["ap"] == pytest.approx(1 / 11, abs=0.03)
    assert len(found.jackknife) == 20


def test_injected_anomalies_are_found_as_edgebank_finds_them():
    trial = trial_of(partners(), scorer="trees")
    assert min(each(trial).metrics["auc"] for each in (trees.score, trees.baseline)) > 0.9


def test_several_classes_are_told_apart_and_a_network_may_lack_one():
    kind = np.random.default_rng(0).integers(3, size=900)
    log = with_columns(noise(900), label=kind, size=kind + np.random.default_rng(1).normal(0, 0.3, 900))
    trial = trial_of(log, scorer="trees", task="edge")
    whole, without, single = (
        trees.score(replace(trial, training=(log.take(np.flatnonzero(np.isin(kind[:600], kept))),))).metrics[
            "f1"
        ]
        for kept in ([0, 1, 2], [0, 2], [1])
    )
    assert whole > 0.85 > without > 0.45 > single


def test_altering_later_events_changes_no_earlier_prediction():
    log = forwarded(600)

    def predictions(log):
        problem = trees.Problem(trial_of(log, scorer="trees"))
        return trees.Model(problem).logits(problem.test_set(TEST).features)

    before, after = predictions(log), predictions(scrambled(log, len(log) - 20))
    assert np.array_equal(before[:-20], after[:-20])
    assert not np.array_equal(before, after)
