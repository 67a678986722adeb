import numpy as np
import pytest
import torch

from tempoloom.models.generators.weave.ordering import choice_model
from tempoloom.models.generators.weave.ordering.features import FEATURES
from tempoloom.models.generators.weave.refinement import descent
from tests.models.generators.weave.logs import chats, woven


def test_the_gradient_matches_autograd():
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 6, size=30)
    features = rng.standard_normal((sizes.sum(), FEATURES), np.float32)
    batch = choice_model.Choices(features, rng.standard_normal(sizes.sum(), np.float32), sizes)
    weights = torch.tensor(
        rng.standard_normal((FEATURES + 2, choice_model.HIDDEN), np.float32) / 5, requires_grad=True
    )
    hidden = torch.relu(torch.tensor(features) @ weights[:FEATURES] + weights[choice_model.BIAS])
    scores = hidden @ weights[choice_model.OUTPUT] + torch.tensor(batch.priors)
    torch.stack([-choice.log_softmax(0)[0] for choice in scores.split(sizes.tolist())]).mean().backward()
    assert choice_model.gradient(weights.detach().numpy(), batch) == pytest.approx(
        weights.grad.numpy(), abs=1e-5
    )


def test_the_choice_model_alone_learns_that_messages_are_answered_soon(hasty, monkeypatch):
    def answered(log):
        order = np.argsort(log.tie, kind="stable")
        turned = (np.diff(log.tie[order]) == 0) & (np.diff(log.source[order]) != 0)
        return np.mean(turned & (np.diff(log.time[order]) < 300))

    monkeypatch.setattr(descent, "_ROUNDS", 1)
    monkeypatch.setattr(descent, "_FINE", np.inf)
    log = chats(talks=1500)
    assert answered(log) > 0.5
    learned = answered(woven(log))
    monkeypatch.setattr(choice_model, "train", lambda *_: np.zeros((FEATURES + 2, choice_model.HIDDEN), "f"))
    untaught = answered(woven(log))
    assert abs(learned - answered(log)) < abs(untaught - answered(log)) / 2
