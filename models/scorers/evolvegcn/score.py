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
AS_PUBLISHED = Hyperparameters(
    width=100,
    window=2,
    carried=False,
    floors=range(64),
    slopes=(0.23, 0.23),
    positives=256,
    negatives=25,
    all_pairs=False,
    odds=5.5,
    rate=0.003,
    passes=10,
    epochs=16,
)
"""Close to the authors' training. Without a pair's history, -O needs it to come near its published MRR."""


def train(trial: Trial, settings: Hyperparameters | None = None) -> Model:
    published = trial.paper_only and (trial.scorer, trial.task) == ("evolvegcn-o", "link")
    settings = settings or (AS_PUBLISHED if published else Hyperparameters())
    with seeded(trial.seed, len(trial.real)):
        model = MODELS[trial.task](trial, replace(settings, history=not trial.paper_only))
        model.fit()
    return model


def score(trial: Trial, settings: Hyperparameters | None = None) -> Outcome:
    model = train(trial, settings)
    with seeded(trial.seed, len(trial.real)), torch.no_grad():
        return model.test()


def baseline(trial: Trial) -> Outcome:
    return recency(trial) if trial.task == "link" else majority(trial)
