"""Training until the validation score stops rising."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import nn

from tempoloom.models import progress


def train_to_best(
    model: nn.Module, epoch: Callable[[], None], validate: Callable[[], float], limit: int, patience: int
) -> None:
    """Leave the model in evaluation mode, with the weights of the epoch that validated best."""
    best, best_epoch, weights = -torch.inf, 0, deepcopy(model.state_dict())
    for number in range(limit):
        progress.report("training", number / limit)
        model.train()
        epoch()
        model.eval()
        with torch.no_grad():
            score = validate()
        if score > best:
            best, best_epoch, weights = score, number, deepcopy(model.state_dict())
        if number - best_epoch >= patience:
            break
    model.load_state_dict(weights)
