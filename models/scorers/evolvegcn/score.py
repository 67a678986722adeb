"""EvolveGCN as a scorer."""

import torch

from tempoloom.models.device import seeded
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.evolvegcn.classes import Edges, Nodes, majority
from tempoloom.models.scorers.evolvegcn.links import Links, recency
from tempoloom.models.scorers.evolvegcn.model import Model, Recipe
from tempoloom.models.scorers.trial import Outcome, Trial

MODELS: dict[Task, type[Links | Edges | Nodes]] = {"link": Links, "edge": Edges, "node": Nodes}
DEFAULT = Recipe()


def train(trial: Trial, recipe: Recipe = DEFAULT) -> Model:
    with seeded(trial.seed):
        model = MODELS[trial.task](trial, recipe)
        model.fit()
    return model


def score(trial: Trial, recipe: Recipe = DEFAULT) -> Outcome:
    model = train(trial, recipe)
    with torch.no_grad():
        return model.test()


def baseline(trial: Trial) -> Outcome:
    return recency(trial) if trial.task == "link" else majority(trial)
