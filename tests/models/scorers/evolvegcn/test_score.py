from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from tempoloom.models.errors import Unsuitable
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.evolvegcn import score as evolvegcn
from tempoloom.models.scorers.evolvegcn.links import negatives
from tempoloom.models.scorers.evolvegcn.model import Hyperparameters
from tempoloom.models.scorers.evolvegcn.score import MODELS, baseline, score, train
from tempoloom.models.scorers.targets import node_folds
from tempoloom.models.scorers.trial import TEST
from tests.models.scorers.evolvegcn.logs import NODES, communities, rising_stars, trial_of

QUICK = Hyperparameters(width=8, window=3, epochs=2)
PATIENT = Hyperparameters(width=16, window=2, rate=0.02, epochs=12, patience=12)
every_scorer = pytest.mark.parametrize("scorer", ["evolvegcn-h", "evolvegcn-o"])
every_task = pytest.mark.parametrize("task", ["link", "edge", "node"])
every_device = pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", "cpu")


def altered(log, start):
    """Other nodes, attributes and labels from row `start` on."""
    other = communities(seed=1)
    return replace(
        log,
        source=np.append(log.source[:start], other.source[start:]),
        target=np.append(log.target[:start], other.target[start:]),
        attributes=pl.concat([log.attributes[:start], other.attributes[start:]]),
    )


def predictions(model, task):
    """For each test snapshot, all that the model says about it."""
    with torch.no_grad():
        if task != "link":
            return [each.logits.numpy() for each in model.predictions(TEST)]
        matrices = []
        for forecast in model.forecasts(model.real.steps_of(model.split.test)):
            matrices.append(forecast.grid(forecast.kind, forecast.kind))
            matrices[-1][forecast.source, forecast.target] = forecast.score
        return matrices


@every_device
@every_scorer
@every_task
def test_altering_the_test_changes_no_trained_weight(task, scorer, where, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", where)
    trial = trial_of(communities(), task, scorer)
    teams = np.where(
        node_folds(trial.real) == TEST, np.roll(trial.real.nodes["team"], 1), trial.real.nodes["team"]
    )
    other = replace(altered(trial.real, trial.split.test[0]), nodes=pl.DataFrame({"team": teams.tolist()}))
    first, second = (train(each, QUICK).state_dict() for each in (trial, trial_of(other, task, scorer)))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert all(weight.device.type == where for weight in first.values())


def test_a_drift_of_all_embeddings_moves_no_event_across_the_threshold():
    model = train(trial_of(communities(), "edge", "evolvegcn-h"), QUICK)
    before = np.concatenate(predictions(model, "edge"))
    model.encoder.register_forward_hook(lambda _, __, embedding: embedding + 3)
    np.testing.assert_allclose(np.concatenate(predictions(model, "edge")), before, atol=1e-4)


@every_scorer
@every_task
def test_altering_later_events_changes_no_earlier_prediction(task, scorer):
    trial = trial_of(communities(), task, scorer)
    model = train(trial, replace(QUICK, epochs=1))
    other = MODELS[task](trial_of(altered(trial.real, model.real.events[-1].start), task, scorer), QUICK)
    other.load_state_dict(model.state_dict())
    before, after = predictions(model, task), predictions(other, task)
    np.testing.assert_array_equal(before[0], after[0])
    if task == "link":  # the altered snapshot is itself forecast from the earlier ones
        np.testing.assert_allclose(before[-1], after[-1], atol=2e-4)
    else:
        assert not np.array_equal(before[-1], after[-1])


def test_an_event_is_classified_without_the_labels_of_its_snapshot():
    trial = trial_of(communities(), "edge")
    model = train(trial, QUICK)
    late = pl.int_range(pl.len()) >= model.real.events[-1].start
    flipped = replace(trial.real, attributes=trial.real.attributes.with_columns(pl.col("label") ^ late))
    other = MODELS["edge"](trial_of(flipped, "edge"), QUICK)
    other.load_state_dict(model.state_dict())
    np.testing.assert_array_equal(predictions(model, "edge")[-1], predictions(other, "edge")[-1])


@every_scorer
@every_task
def test_every_parameter_gets_a_gradient(task, scorer):
    model = MODELS[task](trial_of(communities(), task, scorer), QUICK)
    sum(model.losses(model.timelines[0])).backward()
    for name, parameter in model.named_parameters():
        cell = model.get_submodule(name.rpartition(".")[0])
        gates = parameter.grad.split(len(cell.initial)) if name.startswith("encoder") else [parameter.grad]
        assert all(gate.any() for gate in gates), name


def test_a_constant_scorer_gets_chance():
    link, edge = (MODELS[task](trial_of(communities(), task), QUICK) for task in ("link", "edge"))
    with torch.no_grad():
        link.head.output.weight.zero_()
        edge.head.output.weight.zero_()
        links, edges = link.test().metrics, edge.test().metrics
    pairs = [len(link.real.ties.at(step)) for step in link.real.steps_of(link.split.test)]
    assert links == pytest.approx(
        {"map": np.mean(pairs) / NODES**2, "mrr": np.mean(1 / np.arange(1, NODES + 1))}
    )
    assert edges["auc"] == 0.5
    assert edges["ap"] == pytest.approx(edge.labels.encode(edge.real.log)[edge.split.test].mean())


@every_scorer
def test_it_learns_that_hubs_meet_next_which_no_past_tie_foretells(scorer):
    trial = trial_of(rising_stars(), "link", scorer)
    assert score(replace(trial, paper_only=True), PATIENT).metrics["map"] > 4 * baseline(trial).metrics["map"]


@every_device
@every_scorer
def test_it_learns_labels_from_attributes_and_teams_from_neighbours(scorer, where, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", where)
    edges, nodes = (trial_of(communities(), task, scorer) for task in ("edge", "node"))
    assert score(edges, replace(PATIENT, epochs=6)).metrics["auc"] > 0.65
    assert score(nodes, PATIENT).metrics["f1"] > 0.75


def test_the_papers_model_is_blind_to_a_pairs_past_and_trains_as_published(monkeypatch):
    monkeypatch.setattr(
        evolvegcn, "AS_PUBLISHED", replace(evolvegcn.AS_PUBLISHED, width=8, passes=1, epochs=2)
    )
    row = np.arange(1000)
    trial = trial_of(EdgeLog.of(row % 50, 50 + row % 50, row // 100), "link")  # all nodes look alike
    assert score(replace(trial, paper_only=True)).metrics["map"] == pytest.approx(0.01)
    assert score(trial, replace(PATIENT, epochs=4)).metrics["map"] == 1


def test_the_baselines():
    steps = np.arange(1000) // 100
    repeats = EdgeLog.of(np.arange(1000) % 50, 50 + np.arange(1000) % 50, steps)
    assert baseline(trial_of(repeats, "link")).metrics == pytest.approx({"map": 1, "mrr": 1})
    assert baseline(trial_of(communities(), "edge")).metrics["f1"] == 0
    assert baseline(trial_of(communities(), "node")).metrics["f1"] == pytest.approx(1 / 6, abs=0.06)


def test_negatives_are_distinct_false_pairs_whose_weights_add_up_to_all_of_them():
    model = MODELS["link"](trial_of(communities(), "link"), QUICK)
    real = model.real
    [(step, window)] = model.windows(real, model.table(real), range(5, 6))
    keys, weight = negatives(real, step, window, 6000, np.random.default_rng(0))
    true = real.ties.at(step + 1)
    assert len(set(keys) - set(true)) == len(keys)
    assert (keys // NODES != keys % NODES).all()
    assert weight.sum() == pytest.approx(NODES * (NODES - 1) - len(true), rel=0.05)


@every_task
def test_it_trains_on_two_logs_of_which_one_lies_within_a_snapshot(task):
    trial = trial_of(communities(), task, "evolvegcn-h")
    trial = replace(
        trial, training=(trial.real.take(trial.split.train[-60:]), communities(seed=2, events=300))
    )
    assert score(trial, QUICK).metrics.keys() == baseline(trial).metrics.keys()


def test_training_data_with_nothing_to_predict_is_refused():
    trial = trial_of(communities(), "link")
    with pytest.raises(Unsuitable, match="nothing to predict"):
        score(replace(trial, training=(trial.real.take(slice(1)),)), QUICK)


def test_a_bipartite_log_ranks_sources_against_targets_only():
    row = np.arange(1000)
    log = EdgeLog.of(row % 2, 2 + row % 3, row // 100, Layout(bipartite=True))  # every pair, in every step
    assert score(trial_of(log, "link"), QUICK).metrics["map"] == 1
