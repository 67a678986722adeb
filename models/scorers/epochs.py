"""Training until the validation score stops rising."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import nn

from tempoloom.models import progress


def train_to_best(
    model: nn.Module,
    epoch: Callable[[], None],
    validate: Callable[[], float],
    limit: int,
    patience: int,
    min_gain: float = 0,
) -> None:
    """Leave the model in evaluation mode, with the weights of the epoch that validated best.

    Training stops after `patience` epochs in which the score did not rise by the share `min_gain`.
    """
    best, last_gain, weights = -torch.inf, 0, deepcopy(model.state_dict())
    for number in range(limit):
        progress.report("training", number / limit)
        model.train()
        epoch()
        model.eval()
        with torch.no_grad():
            score = validate()
        if score > best:
            if score - best > min_gain * abs(score):
                last_gain = number
            best, weights = score, deepcopy(model.state_dict())
        if number - last_gain >= patience:
            break
    model.load_state_dict(weights)
