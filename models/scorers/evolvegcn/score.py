"""EvolveGCN as a scorer."""

from dataclasses import replace

import torch

from tempoloom.models.device import seeded
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.evolvegcn.classes import Edges, Nodes, majority
from tempoloom.models.scorers.evolvegcn.links import Links, recency
from tempoloom.models.scorers.evolvegcn.model import Hyperparameters, Model
from tempoloom.models.scorers.trial import Outcome, Trial

MODELS: dict[Task, type[Links | Edges | Nodes]] = {"link": Links, "edge": Edges, "node": Nodes}
DEFAULT = Hyperparameters()


def train(trial: Trial, settings: Hyperparameters = DEFAULT) -> Model:
    with seeded(trial.seed):
        model = MODELS[trial.task](trial, replace(settings, history=False) if trial.paper_only else settings)
        model.fit()
    return model


def score(trial: Trial, settings: Hyperparameters = DEFAULT) -> Outcome:
    model = train(trial, settings)
    with torch.no_grad():
        return model.test()


def baseline(trial: Trial) -> Outcome:
    return recency(trial) if trial.task == "link" else majority(trial)
