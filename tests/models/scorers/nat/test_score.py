from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

from tempoloom.models.device import seeded
from tempoloom.models.files.read import read
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.nat import score as nat
from tempoloom.models.scorers.nat import timeline
from tempoloom.models.scorers.nat.negatives import true_pairs
from tempoloom.models.scorers.nat.tasks import Examples, problem_of
from tempoloom.models.scorers.study import Part, Study
from tempoloom.models.scorers.trial import TEST
from tests.models.scorers.logs import named, noise, partners, rows_of, scrambled, trial_of, with_columns

RNG = np.random.default_rng(0)
PLAIN = with_columns(partners(600), amount=RNG.random(600), kind=RNG.choice(["a", "b"], 600))
LABELLED = replace(PLAIN, attributes=PLAIN.attributes.with_columns(label=RNG.random(600) < 0.2))
CASES = pytest.mark.parametrize(
    ("log", "task"),
    [(PLAIN, "link"), (PLAIN, "anomaly"), (LABELLED, "anomaly")],
    ids=["link", "injected", "labelled"],
)


@pytest.fixture(autouse=True)
def epochs(monkeypatch):
    def limit(count):
        monkeypatch.setattr(nat, "MAX_EPOCHS", count)

    limit(2)
    return limit


def trained(log, task):
    with seeded(0):
        return nat.train(problem_of(trial_of(log, task=task)))


def same_weights(first, second):
    return all(torch.equal(a, b) for a, b in zip(first.parameters(), second.parameters(), strict=True))


def predictions(model, encoding, log):
    line = encoding.timeline(log)
    return nat.predict(model, encoding, Examples(line, true_pairs(line, np.arange(len(log)))))


@CASES
def test_altering_test_events_changes_no_trained_weight(log, task):
    parts = trial_of(log, task=task).split
    altered = scrambled(log, parts.test[0])
    altered = replace(altered, time=np.where(np.arange(len(log)) < parts.test[0], log.time, log.time * 50))
    model = trained(log, task)
    assert same_weights(trained(altered, task), model)
    assert not same_weights(trained(scrambled(log, parts.train[-20]), task), model)


def test_how_the_reader_numbers_nodes_changes_nothing():
    log = partners(600)
    assert nat.score(trial_of(named(rows_of(log)))) == nat.score(trial_of(log))


@pytest.mark.parametrize("per_timestamp", [3, 250], ids=["within a batch", "crowded timestamps"])
@pytest.mark.parametrize("task", ["link", "anomaly"])
def test_altering_later_or_simultaneous_events_changes_no_prediction(task, per_timestamp):
    log = with_columns(noise(1000, per_timestamp=per_timestamp), amount=np.random.default_rng(0).random(1000))
    problem = problem_of(trial_of(log, task=task))
    with seeded(0):
        model = nat.Trainer(problem).model
    start = np.flatnonzero(np.diff(log.time)[:430] == 0)[-1] + 1  # inside a timestamp
    before = predictions(model, problem.encoding, log)
    assert predictions(model, problem.encoding, scrambled(log, start))[:start] == pytest.approx(
        before[:start], abs=1e-6
    )

    # Nor do the earlier rows of the same timestamp count, though they do from the next one on.
    group = np.flatnonzero(log.time == log.time[start])
    target = log.target.copy()
    target[group[0] : start] = log.source[start]
    after = predictions(model, problem.encoding, replace(log, target=target))
    assert after[start : group[-1] + 1] == pytest.approx(before[start : group[-1] + 1], abs=1e-6)
    assert np.abs(after - before)[group[-1] + 1 :].max() > 1e-3


def test_a_link_is_predicted_without_its_own_attributes():
    problem = problem_of(trial_of(PLAIN))
    with seeded(0):
        model = nat.Trainer(problem).model
    altered = replace(PLAIN, attributes=PLAIN.attributes.clone())
    altered.attributes[500, "amount"] = 9.0
    changed = predictions(model, problem.encoding, altered) != predictions(model, problem.encoding, PLAIN)
    assert changed.any()
    assert PLAIN.time[changed].min() > PLAIN.time[500]


@CASES
def test_a_constant_scorer_gets_chance(log, task):
    trial = trial_of(log, task=task)
    test_set = problem_of(trial).test_set(TEST)
    marks = test_set.measure(np.zeros(len(test_set.queries.event)))
    if task == "anomaly":
        assert marks.pop("ap") == pytest.approx(test_set.queries.truth.mean())
    assert set(marks.values()) == {0.5}


@pytest.mark.parametrize("task", ["link", "anomaly"])
def test_every_parameter_gets_a_gradient(task):
    log = replace(PLAIN, nodes=pl.DataFrame({"age": np.linspace(0, 1, PLAIN.node_count)}))
    with seeded(0):
        trainer = nat.Trainer(problem_of(trial_of(log, task=task)))
        trainer.epoch()
    assert [name for name, weight in trainer.model.named_parameters() if not weight.grad.any()] == []
    for layer in (trainer.model.selves.message, trainer.model.values.message, trainer.model.key):
        assert layer.weight.grad.any(dim=0).all()  # every input counts, edge and node features among them


def test_repeated_ties_are_learned_for_held_out_nodes_too(epochs):
    epochs(4)
    metrics = nat.score(trial_of(partners())).metrics
    assert min(metrics["auc"], metrics["auc_inductive"]) > 0.95


def test_closing_triangles_is_learned_though_no_pair_repeats(epochs):
    """Each test event joins the ends of an earlier path, so only a common neighbour tells it."""
    epochs(6)
    rng = np.random.default_rng(0)
    a, b, c = np.arange(1500).reshape(3, -1)
    time = np.concatenate([rng.integers(1000, size=1000), rng.integers(1000, 2000, size=500)])
    log = EdgeLog.of(np.concatenate([a, b, a]), np.concatenate([b, c, c]), time, Layout(directed=False))
    trial = trial_of(log)
    assert nat.score(trial).metrics["auc"] > 0.9
    assert nat.baseline(trial).metrics["auc"] < 0.51


def test_injected_anomalies_are_found(epochs):
    epochs(4)
    assert nat.score(trial_of(partners(), task="anomaly")).metrics["auc"] > 0.9


def test_labelled_anomalies_are_found_from_edge_features_but_not_from_a_giveaway(epochs):
    epochs(4)
    rng = np.random.default_rng(0)
    label = rng.random(1500) < 0.15
    hinted = with_columns(noise(1500), label=label, amount=rng.normal(size=1500) + 1.8 * label)
    told = with_columns(noise(1500), label=label, alert_id=np.where(label, np.arange(1500), -1))
    assert nat.score(trial_of(hinted, task="anomaly")).metrics["auc"] > 0.8
    assert nat.score(trial_of(told, task="anomaly")).metrics["auc"] < 0.65


@pytest.mark.parametrize(
    "log",
    [
        EdgeLog.of([0] * 150, [0] * 150, range(150)),
        EdgeLog.of([0] * 150, range(1, 151), range(150)),
        EdgeLog.of(range(0, 300, 2), range(1, 300, 2), range(-75, 75)),
        replace(noise(), time=np.repeat([0, 1, 2], [598, 1, 1])),
        replace(noise(), time=np.repeat([0, 1, 2], [1, 1, 598])),
    ],
    ids=["one node", "star", "no node returns", "crowded start", "crowded end"],
)
@pytest.mark.parametrize("task", ["link", "anomaly"])
def test_odd_shapes_give_scores_like_the_baselines(log, task, epochs):
    epochs(1)
    trial = trial_of(log, task=task)
    metrics = nat.score(trial).metrics
    assert list(metrics) == list(nat.baseline(trial).metrics)
    assert all(0 <= value <= 1 for value in metrics.values())


def test_a_network_with_no_anomaly_trains_finite_weights():
    trial = trial_of(LABELLED, task="anomaly")
    calm = LABELLED.take(~LABELLED.attributes["label"].to_numpy())
    with seeded(0):
        model = nat.train(problem_of(replace(trial, training=(calm,))))
    assert all(weight.isfinite().all() for weight in model.parameters())


def test_a_very_large_graph_gets_one_small_hop(monkeypatch, epochs):
    epochs(4)
    monkeypatch.setattr(timeline, "LARGE", 10)
    trial = trial_of(partners())
    assert problem_of(trial).encoding.slots == (16, 0)
    assert nat.score(trial).metrics["auc"] > 0.95


def test_on_collegemsg_the_leading_metric_tells_real_data_from_its_shuffle(shared, epochs):
    epochs(1)
    log = read(shared / "data" / "logs" / "CollegeMsg.txt.gz").take(slice(10_000))
    study = Study(log, EvaluateOptions(seed=0))
    real, shuffled = (study.run(Part(arm=arm, run=0)).metrics for arm in ("real", "shuffled"))
    leading = next(iter(real))
    assert real["ap"] > 0.9
    assert real[leading] - shuffled[leading] > max(0.1, 2 * (real["ap"] - shuffled["ap"]))


@pytest.mark.gpu
@CASES
def test_the_gpu_repeats_itself_and_agrees_with_the_cpu(log, task, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", "cuda")
    model, encoding = trained(log, task), problem_of(trial_of(log, task=task)).encoding
    assert model.codes.is_cuda
    assert same_weights(trained(log, task), model)
    on_gpu = predictions(model, encoding, log)
    assert on_gpu == pytest.approx(predictions(model.cpu(), encoding, log), abs=1e-3)
