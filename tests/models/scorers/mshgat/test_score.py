from dataclasses import replace

import numpy as np
import pytest
import torch

from tempoloom.models.errors import Unsuitable
from tempoloom.models.scorers.mshgat.score import (
    Hyperparameters,
    Model,
    baseline,
    measure,
    rank,
    score,
    train,
    wanted,
)
from tests.models.scorers.mshgat.logs import USERS, cascades, random_log, relays, trial_of

QUICK = Hyperparameters(epochs=2)
every_device = pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])


@pytest.fixture(autouse=True)
def _on_the_cpu(monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", "cpu")


def altered(log, start):
    """Other users, cascades and times from row `start` on."""
    other = random_log(seed=1)
    columns = {
        name: np.append(getattr(log, name)[:start], getattr(other, name)[start:])
        for name in ("source", "target")
    }
    return replace(log, **columns, time=log.time + 50 * (np.arange(len(log)) > start))


def chances(model, rows):
    """By row of the log."""
    with torch.no_grad():
        predictions = model.eval().predict(model.real.batches(wanted(model.real, rows)))
        return {
            row: chance
            for joins, each in predictions
            for row, chance in zip(model.real.rows[joins], each, strict=True)
        }


@every_device
def test_altering_the_test_changes_no_trained_weight(where, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", where)
    trial = trial_of(random_log())
    other = trial_of(altered(trial.real, trial.split.test[0]), trial.split)
    first, second = (train(each, QUICK).state_dict() for each in (trial, other))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert all(weight.device.type == where for weight in first.values())


@pytest.mark.parametrize("part", ["validation", "test"])
def test_altering_later_events_changes_no_earlier_prediction(part):
    trial = trial_of(random_log())
    rows = getattr(trial.split, part)
    start = rows[len(rows) // 2]
    model, other = Model(trial, QUICK), Model(trial_of(altered(trial.real, start), trial.split), QUICK)
    other.load_state_dict(model.state_dict())
    before, after = chances(model, rows), chances(other, rows)
    earlier = [row for row in before if row < start]
    assert len(earlier) > 10
    torch.testing.assert_close([before[row] for row in earlier], [after[row] for row in earlier])


def test_a_prediction_does_not_depend_on_its_own_answer():
    trial = trial_of(random_log())
    model, log = Model(trial, QUICK), trial.real
    before = chances(model, trial.split.test)
    row = sorted(before)[10]
    outsider = np.setdiff1d(np.arange(USERS), log.source[log.target == log.target[row]])[0]
    swapped = replace(log, source=np.where(np.arange(len(log)) == row, outsider, log.source))
    other = Model(trial_of(swapped, trial.split), QUICK)
    other.load_state_dict(model.state_dict())
    torch.testing.assert_close(before[row], chances(other, trial.split.test)[row])


def test_the_loss_is_the_surprise_of_the_mixture_plus_that_of_the_network_alone():
    model = Model(trial_of(random_log()), QUICK).eval()
    batch = model.validation[0]

    def surprise():
        [(joins, chance)] = model.predict([batch])
        return -chance[np.arange(len(joins)), model.real.choice[joins]].log().sum()

    loss, mixed = model.loss(model.real, batch), surprise()
    model.mixture = None
    torch.testing.assert_close(loss, mixed + surprise())


def test_every_parameter_gets_a_gradient():
    model = Model(trial_of(random_log()), QUICK)
    model.loss(model.timelines[0], model.training_sets[0][0]).backward()
    assert [name for name, parameter in model.named_parameters() if parameter.grad.abs().max() < 1e-4] == []


def test_a_constant_scorer_gets_chance():
    trial = trial_of(random_log())
    real = Model(trial, QUICK).real
    joins = np.flatnonzero(wanted(real, trial.split.test))
    outsiders = np.array([USERS - np.sum(real.cascade[:join] == real.cascade[join]) for join in joins])
    found = measure(rank(real, [(joins, torch.zeros(len(joins), USERS))]))
    expected = {
        "hits@10": np.mean(10 / outsiders),
        "map@10": np.mean(np.sum(1 / np.arange(1, 11)) / outsiders),
    }
    assert found == pytest.approx(expected)


@every_device
def test_it_learns_who_hands_on_to_whom(where, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", where)
    trial = trial_of(relays())
    assert score(trial, Hyperparameters(rate=0.01, warm_up=5, epochs=8)).metrics["map@10"] > 0.8
    assert baseline(trial).metrics["map@10"] < 0.2


def test_popularity_finds_the_users_who_join_everything():
    cascade = np.arange(100).repeat(2)
    user = np.where(np.arange(200) % 2, 0, 1 + cascade % 50)
    assert baseline(trial_of(cascades(user, cascade, np.arange(200)))).metrics == pytest.approx(
        {"hits@10": 1, "map@10": 1}
    )


def test_it_trains_without_friends_on_two_logs_of_which_one_has_a_single_time():
    trial = trial_of(random_log())
    instant = cascades([1, 2, 1, 3], [0, 0, 0, 0], [5, 5, 5, 5])
    trial = replace(trial, friends=None, training=(trial.real.take(trial.split.train[-30:]), instant))
    assert 0 < score(trial, QUICK).metrics["hits@10"] < 0.5


def test_training_data_without_a_follower_is_refused():
    trial = trial_of(random_log())
    with pytest.raises(Unsuitable, match="no cascade with a second user"):
        score(replace(trial, training=(trial.real.take(slice(1)),)), QUICK)
