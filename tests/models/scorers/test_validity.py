"""For every scorer and task: noise scores chance, and a planted signal is found.

The signals of links and cascades are planted in each scorer's own tests.
"""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers import tasks
from tempoloom.models.scorers.evolvegcn import score as evolvegcn
from tempoloom.models.scorers.labels import UNKNOWN
from tempoloom.models.scorers.mshgat import score as mshgat
from tempoloom.models.scorers.nat import score as nat
from tempoloom.models.scorers.study import Part, Study
from tempoloom.models.scorers.trees import score as trees
from tempoloom.models.scorers.trial import TEST
from tests.models.scorers.logs import noise, trial_of
from tests.models.scorers.mshgat.logs import USERS, random_log

NODES, EVENTS = 300, 2400
QUICK = evolvegcn.Hyperparameters(width=16, window=1, rate=0.02, epochs=3)
LABELLED = [
    (scorer, task, holder)
    for scorer, entry in tasks.SCORERS.items()
    for task, holders in {
        "anomaly": ("event", "node table", "source"),
        "edge": ("event", "source", "target"),
        "node": ("node table",),
    }.items()
    for holder in holders
    if task in entry.tasks
]


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    monkeypatch.setattr(nat, "MAX_EPOCHS", 1)
    monkeypatch.setattr(trees, "ROUNDS", 15)


def metrics(trial):
    settings = [QUICK] if "evolvegcn" in trial.scorer else []
    return tasks.implementation(trial.scorer).score(trial, *settings).metrics


def labelled(holder, signal):
    """Random events. The label is each event's own, or a node's: in the node table, or copied onto events."""
    rng, log = np.random.default_rng(1), noise(EVENTS, NODES, label="fraud")
    fraud = rng.random(EVENTS if holder == "event" else NODES) < 0.45
    features = pl.DataFrame(rng.normal(size=(len(fraud), 4)) + signal * fraud[:, None])
    if holder == "event":
        return replace(log, attributes=features.with_columns(fraud=fraud))
    if holder == "node table":
        return replace(log, nodes=features.with_columns(fraud=fraud))
    return replace(log, nodes=features, attributes=pl.DataFrame({"fraud": fraud[getattr(log, holder)]}))


@pytest.mark.parametrize(("scorer", "task", "holder"), LABELLED)
def test_noise_scores_chance_and_a_signal_is_found(scorer, task, holder):
    noisy, planted = (trial_of(labelled(holder, signal), scorer=scorer, task=task) for signal in (0, 1.5))
    assert metrics(noisy)["auc"] == pytest.approx(0.5, abs=0.18)
    assert metrics(planted)["auc"] > 0.7


@pytest.mark.parametrize("holder", ["node table", "source", "target"])
def test_no_arm_and_no_generator_sees_the_label_of_a_held_out_node(holder):
    log = labelled(holder, 0)
    task = "anomaly" if holder == "node table" else "edge"
    study = Study(log, EvaluateOptions(scorer="trees", task=task), log.take(slice(1600)))
    tested = study.target.units(log)[study.target.classes_in(log, TEST) >= 0]
    assert "60% of the nodes" in study.split.description
    for each in (study.training, *study.trial(Part(arm="augmented", run=0)).training):
        assert set(study.target.classes(each)[np.isin(study.target.units(each), tested)]) == {UNKNOWN}


def test_random_links_and_cascades_score_chance():
    log = noise(EVENTS, 60)
    for scorer, task in (("nat", "link"), ("nat", "anomaly"), ("trees", "anomaly")):
        assert metrics(trial_of(log, scorer=scorer, task=task))["auc"] == pytest.approx(0.5, abs=0.14)
    assert metrics(trial_of(log, scorer="nat"))["ap_active"] == pytest.approx(0.5, abs=0.06)
    for scorer in ("evolvegcn-h", "evolvegcn-o"):
        assert metrics(trial_of(log, scorer=scorer))["mrr"] == pytest.approx(
            np.mean(1 / np.arange(1, 61)), abs=0.02
        )
    found = mshgat.score(trial_of(random_log(), scorer="ms-hgat"), mshgat.Hyperparameters(epochs=2))
    assert found.metrics["hits@10"] == pytest.approx(10 / (USERS - 12), abs=0.15)
