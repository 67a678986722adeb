"""NAT's scores and speed: python -m benchmarks.nat [scores] [speed] [study]"""

import json
import sys
import time
from collections.abc import Iterator

import torch

from benchmarks.common import LOGS, TEMPOLOOM, run, table
from tempoloom.models.device import device, seeded
from tempoloom.models.files.read import read
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.evaluation import metric_title
from tempoloom.models.scorers.nat.score import Trainer, predict
from tempoloom.models.scorers.nat.tasks import problem_of
from tempoloom.models.scorers.study import Part, Study, evaluate
from tempoloom.models.scorers.trial import VALIDATION

COLLEGEMSG, WIKIPEDIA = LOGS / "CollegeMsg.txt.gz", LOGS / "wikipedia.csv"
AUTHORS_EPOCH = 90
"""Seconds on CollegeMsg, with one thread."""

Rows = Iterator[list[object]]


def scores() -> Rows:
    """With the default three seeds. CollegeMsg has no labels, so its anomalies are injected."""
    for path in (COLLEGEMSG, WIKIPEDIA):
        log = read(path)
        for task in ("link", "anomaly"):
            result = evaluate(log, EvaluateOptions(task=task, seed=0))
            for metric, spread in result.arms["real"].items():
                baseline = f"{result.baseline.metrics[metric]:.3f} ({result.baseline_name})"
                yield [path.name, task, metric_title(metric), spread, baseline]


def speed() -> Rows:
    """The second epoch on CollegeMsg, with one thread: the first may compile."""
    torch.set_num_threads(1)
    trial = Study(read(COLLEGEMSG), EvaluateOptions(seed=0)).trial(Part(arm="real", run=0))
    problem = problem_of(trial)
    test_set = problem.test_set(VALIDATION)
    with seeded(0):
        trainer = Trainer(problem)
        trainer.epoch()
        start, cpu_start = time.perf_counter(), time.process_time()
        trainer.epoch()
        predict(trainer.model, problem.encoding, test_set)
    seconds = time.perf_counter() - start
    yield [device(), seconds, time.process_time() - cpu_start, f"{AUTHORS_EPOCH / seconds:.0f}"]


def study() -> Rows:
    """The whole command with default options: Weave, five arms, three seeds."""
    done = run(TEMPOLOOM, "evaluate", COLLEGEMSG, "--augment", "weave", "--seed", 0, "--json")
    verdict = json.loads(done.output)["verdict"]["answer"]
    yield [round(done.seconds), round(done.cpu_seconds), round(done.peak_mb), verdict]


TABLES = {
    scores: ["Log", "Task", "Metric", "NAT", "Baseline"],
    speed: ["Device", "Epoch with validation, s", "CPU s", "Times faster than the authors' code"],
    study: ["Study on CollegeMsg, s", "CPU s", "Peak MB", "Verdict"],
}

if __name__ == "__main__":
    for rows, header in TABLES.items():
        if rows.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table(header, rows())
            print()
