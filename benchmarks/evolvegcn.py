"""EvolveGCN's scores and speed: python -m benchmarks.evolvegcn [scores] [published] [speed]"""

import sys
import time
from collections.abc import Callable, Iterator
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.common import LOGS, table
from tempoloom.models.device import seeded
from tempoloom.models.files.read import read
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions, Scorer, Task
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.scorers.evolvegcn.links import Links
from tempoloom.models.scorers.evolvegcn.model import Hyperparameters
from tempoloom.models.scorers.evolvegcn.score import AS_PUBLISHED, score
from tempoloom.models.scorers.evolvegcn.split import Grid
from tempoloom.models.scorers.study import Part, Study, evaluate
from tempoloom.models.scorers.trial import Split, Trial

SCORERS: tuple[Scorer, ...] = ("evolvegcn-o", "evolvegcn-h")
AUTHORS_WIDTH, AUTHORS_CUTS = 190_080, (63, 72)
"""Seconds in a snapshot of CollegeMsg, and the snapshots at which validation and test begin."""
SIZES = {
    "default": Hyperparameters(),
    "the authors' sizes": Hyperparameters(width=100, window=10, positives=sys.maxsize, negatives=50),
}
AUTHORS_EPOCH, AUTHORS_SNAPSHOT = 14, 12
"""Seconds on CollegeMsg, with one thread."""

Rows = Iterator[list[object]]


def problems() -> dict[str, tuple[EdgeLog, Task]]:
    workplace = LOGS / "workplace_InVS15_tij.dat.gz", ReadOptions(undirected=True)
    return {
        "CollegeMsg, links": (read(LOGS / "CollegeMsg.txt.gz"), "link"),
        "Bitcoin Alpha, signs": (read(LOGS / "soc-sign-bitcoinalpha.csv.gz", ReadOptions(label="3")), "edge"),
        "Workplace, departments": (read(*workplace, LOGS / "workplace_InVS15_metadata.txt"), "node"),
    }


def trials(log: EdgeLog, scorer: Scorer, task: Task) -> list[Trial]:
    study = Study(log, EvaluateOptions(scorer=scorer, task=task, seed=0))
    return [study.trial(Part(arm="real", run=run)) for run in range(study.options.runs)]


def scores() -> Rows:
    for name, (log, task) in problems().items():
        for scorer in SCORERS:
            evaluation = evaluate(log, EvaluateOptions(scorer=scorer, task=task, seed=0))
            for metric, spread in evaluation.arms["real"].items():
                yield [
                    name,
                    scorer,
                    metric,
                    spread,
                    evaluation.paper_only[metric],
                    evaluation.baseline.metrics[metric],
                ]


def published() -> Rows:
    """The paper's -O on the authors' snapshots of CollegeMsg, trained in our usual way and in theirs."""
    log = read(LOGS / "CollegeMsg.txt.gz")
    grid = Grid(int(log.time[0]), AUTHORS_WIDTH)
    split = Split(*np.split(np.arange(len(log)), np.searchsorted(grid.steps(log.time), AUTHORS_CUTS)), "")
    for name, settings in (("as published", AS_PUBLISHED), ("usual", Hyperparameters())):
        for seed in range(3):
            trial = Trial(
                "evolvegcn-o", "link", log, split, (log.take(split.train),), None, seed, paper_only=True
            )
            with patch.object(Grid, "of", return_value=grid):
                found = score(trial, settings)
            error = np.std(found.jackknife) * (len(found.jackknife) - 1) ** 0.5
            yield [name, seed, f"{found.metrics['map']:.4f}", error, found.metrics["mrr"]]


def speed() -> Rows:
    torch.set_num_threads(1)
    log = read(LOGS / "CollegeMsg.txt.gz")
    for name, settings in SIZES.items():
        for scorer in SCORERS:
            epoch, snapshot = timings(trials(log, scorer, "link")[0], settings)
            gains = f"{AUTHORS_EPOCH / epoch:.0f}×", f"{AUTHORS_SNAPSHOT / snapshot:.0f}×"
            yield [name, scorer, epoch, gains[0], snapshot, gains[1]]


def timings(trial: Trial, settings: Hyperparameters) -> tuple[float, float]:
    """Seconds for an epoch, and to score and rank all pairs of one test snapshot."""
    with seeded(0):
        model = Links(trial, settings)
        optimiser = torch.optim.Adam(model.to(model.device).parameters(), settings.rate, fused=True)
        epoch = fastest(lambda: model.epoch(optimiser))
        with torch.no_grad():
            return epoch, fastest(model.test) / len(model.real.steps_of(trial.split.test))


def fastest(work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


TABLES = {
    "scores": (["Data", "Scorer", "Metric", "Ours", "The paper's model", "Baseline"], scores),
    "published": (["Training", "Seed", "MAP", "Its standard error", "MRR"], published),
    "speed": (["Settings", "Scorer", "Epoch, s", "Gain", "Snapshot, s", "Gain"], speed),
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        header, rows = TABLES[wanted]
        table(header, rows())
        print()
