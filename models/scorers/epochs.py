"""Training until the validation score stops rising."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import nn

from tempoloom.models import progress

DECAY = 0.97
"""Per step, of a moving average of the weights. Higher is steadier, and lags more."""


class MovingAverage:
    """Of the weights that an optimiser changes, after each of its steps."""

    def __init__(self, optimiser: torch.optim.Optimizer) -> None:
        self.weights = [weight.detach() for group in optimiser.param_groups for weight in group["params"]]
        self.averages, self.steps = [weight.clone() for weight in self.weights], 0
        optimiser.register_step_post_hook(lambda *_: self.update())

    def update(self) -> None:
        self.steps += 1
        for average, weight in zip(self.averages, self.weights, strict=True):
            average.lerp_(weight, max(1 - DECAY, 4 / (self.steps + 3)))  # the first steps are soon forgotten

    def swap(self) -> None:
        for average, weight in zip(self.averages, self.weights, strict=True):
            held = weight.clone()
            weight.copy_(average)
            average.copy_(held)


def train_to_best(
    model: nn.Module,
    epoch: Callable[[], None],
    validate: Callable[[], float],
    limit: int,
    patience: int,
    min_gain: float = 0,
    average: MovingAverage | None = None,
) -> None:
    """Leave the model in evaluation mode, with the weights of the epoch that validated best.

    Training stops after `patience` epochs in which the score did not rise by the share `min_gain`. With an
    `average`, it is the averaged weights that are validated and kept.
    """
    best, last_gain, weights = -torch.inf, 0, deepcopy(model.state_dict())
    swap = average.swap if average else lambda: None
    for number in range(limit):
        progress.report("training", number / limit)
        model.train()
        epoch()
        model.eval()
        swap()
        with torch.no_grad():
            score = validate()
        if score > best:
            if score - best > min_gain * abs(score):
                last_gain = number
            best, weights = score, deepcopy(model.state_dict())
        swap()
        if number - last_gain >= patience:
            break
    model.load_state_dict(weights)
