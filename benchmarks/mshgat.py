"""MS-HGAT's scores and speed: python -m benchmarks.mshgat [scores] [published] [speed]"""

import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.common import CASCADES, table
from benchmarks.evolvegcn import Rows, fastest
from tempoloom.models.device import seeded
from tempoloom.models.files.nodes import read_friends
from tempoloom.models.files.read import read
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.evaluation import Spread
from tempoloom.models.scorers.mshgat.score import (
    Hyperparameters,
    Model,
    measure,
    rank,
    real_timeline,
    score,
    wanted,
)
from tempoloom.models.scorers.study import Part, Study, evaluate
from tempoloom.models.scorers.trial import Split, Trial

OPTIONS = EvaluateOptions(scorer="ms-hgat", seed=0)
AUTHORS_EPOCH = 31
"""Seconds on Christianity, with one thread."""


def load(name: str) -> tuple[EdgeLog, Ints]:
    log = read(CASCADES / name / "cascades.txt")
    return log, read_friends(CASCADES / name / "edges.txt", log)


def first_trial(name: str) -> Trial:
    log, friends = load(name)
    return Study(log, OPTIONS, friends=friends).trial(Part(arm="real", run=0))


def by_cascade(trial: Trial) -> Trial:
    """The authors' split: whole cascades in order of their start, so training overlaps the test in time."""
    log = trial.real
    _, first, cascade = np.unique(log.target, return_index=True, return_inverse=True)
    part = np.searchsorted(len(first) * np.array([8, 9]) // 10, first.argsort().argsort()[cascade], "right")
    train, validation, test = (np.flatnonzero(part == number) for number in range(3))
    return replace(trial, split=Split(train, validation, test, ""), training=(log.take(train),))


def training_popularity(trial: Trial) -> list[float]:
    real = real_timeline(trial, torch.device("cpu"))
    targets = np.flatnonzero(wanted(real, trial.split.test))
    counts = torch.tensor(np.bincount(trial.training[0].source, minlength=trial.real.node_count))
    scores = counts[real.candidates].float().expand(len(targets), -1)
    return list(measure(rank(real, [(targets, scores)])).values())


def scores() -> Rows:
    for name in ("christianity", "android"):
        log, friends = load(name)
        evaluation, trial = evaluate(log, OPTIONS, friends=friends), first_trial(name)
        yield [name, "MS-HGAT", *evaluation.arms["real"].values()]
        yield [name, "the paper's model", *evaluation.paper_only.values()]
        yield [name, "recent popularity", *evaluation.baseline.metrics.values()]
        yield [name, "training popularity", *training_popularity(trial)]


def by_epoch(trial: Trial) -> tuple[float, float, float]:
    """Test Hits@10 and MAP@10 of the epoch that validates best, and the best test Hits@10 of any epoch."""
    validate, seen = Model.validate, []

    def also_test(model: Model) -> float:
        batches = model.real.batches(wanted(model.real, trial.split.test))
        seen.append(measure(rank(model.real, model.predict(batches)))["hits@10"])
        return validate(model)

    with patch.object(Model, "validate", also_test):
        return *score(trial).metrics.values(), max(seen)


def published() -> Rows:
    """The paper's model on the authors' split. Their code reports the epoch that tests best."""
    trial = replace(by_cascade(first_trial("christianity")), paper_only=True)
    runs = [by_epoch(replace(trial, seed=seed)) for seed in range(OPTIONS.runs)]
    yield ["MS-HGAT", *(Spread.of(list(column)) for column in zip(*runs, strict=True))]
    yield ["training popularity", *training_popularity(trial), ""]


def speed() -> Rows:
    torch.set_num_threads(1)
    with seeded(0):
        model = Model(by_cascade(first_trial("christianity")), Hyperparameters())
        schedule = model.schedule()
        epoch = fastest(lambda: model.epoch(schedule))
    yield ["christianity", epoch, f"{AUTHORS_EPOCH / epoch:.0f}×"]


TABLES = {
    "scores": (["Data", "Scorer", "Hits@10", "MAP@10"], scores),
    "published": (["Scorer", "Hits@10", "MAP@10", "Hits@10, epoch chosen on the test"], published),
    "speed": (["Data", "Epoch, s", "Gain"], speed),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        header, rows = TABLES[name]
        table(header, rows())
        print()
