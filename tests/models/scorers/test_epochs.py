import pytest
import torch
from torch import nn

from tempoloom.models.scorers.epochs import MovingAverage, train_to_best


def test_training_stops_after_its_patience_and_returns_to_the_best_epoch():
    model, scores, modes = nn.Linear(1, 1), [0.1, 0.5, 0.4, 0.5, 0.9], []
    model.bias.data.zero_()

    def epoch():
        modes.append(model.training)
        model.bias.data += 1

    def validate():
        modes.append(model.training)
        return scores.pop(0)

    train_to_best(model, epoch, validate, limit=5, patience=2)
    assert model.bias.item() == 2
    assert modes == [True, False] * 4
    assert not model.training


def test_the_average_is_validated_and_kept_while_training_goes_on_from_the_latest_weights():
    model, validated = nn.Linear(1, 1), []
    model.bias.data.zero_()
    model.bias.grad, optimiser = -torch.ones(1), torch.optim.SGD([model.bias], lr=1)

    def validate():
        validated.append(model.bias.item())
        return validated[-1]

    train_to_best(model, optimiser.step, validate, limit=3, patience=2, average=MovingAverage(optimiser))
    assert validated == pytest.approx([1, 1.8, 2.6])
    assert model.bias.item() == validated[-1]
