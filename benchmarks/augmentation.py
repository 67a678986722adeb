"""Where synthetic data helps, and what it keeps: python -m benchmarks.augmentation [rare] [links]"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.common import LOGS, REFEREE, table
from tempoloom.models.files.read import read
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.scorers import controls, tasks
from tempoloom.models.scorers.evaluation import ARMS, Spread, metric_title
from tempoloom.models.scorers.labels import label_column
from tempoloom.models.scorers.study import Part, Study, evaluate, parts, synthesize
from tempoloom.models.scorers.trial import Outcome
from tempoloom.models.scorers.verdict import difference

OVERSAMPLES = (3, 10, 40)

Rows = Iterator[list[object]]


def with_schemes(name: str, count: int) -> EdgeLog:
    """A log of the referee's suite as payments, with the referee's schemes planted among its nodes."""
    sys.path.append(str(REFEREE))
    uses = import_module("uses")
    return read(uses.planted(REFEREE / "suite" / f"{name}.train.csv.gz", uses.SHAPES, count))


def validated(log: EdgeLog, options: EvaluateOptions) -> float:
    """AP of real plus synthetic data on the validation events."""
    trial = Study(log, options, synthesize(log, options)).trial(Part(arm="augmented", run=0))
    trial = replace(trial, split=trial.split._replace(test=trial.split.validation))
    return tasks.implementation(options.scorer).score(trial).metrics["ap"]


def study_with_shuffle(log: EdgeLog, options: EvaluateOptions) -> list[object]:
    """A study, and one more control: the real events plus a shuffle of the network."""
    study = Study(log, options, synthesize(log, options))
    outcomes = [(part, study.run(part)) for part in parts(options, True)]
    result = study.summarise(outcomes)

    def with_shuffle(run: int) -> Outcome:
        trial = study.trial(Part(arm="augmented", run=run))
        shuffled = controls.shuffled(trial.training[1], np.random.default_rng(run))
        return tasks.implementation(options.scorer).score(
            replace(trial, training=(trial.training[0], shuffled))
        )

    control = [with_shuffle(run) for run in range(options.runs)]
    augmented, verdict = [each for part, each in outcomes if part.arm == "augmented"], result.verdict
    return [
        *(scores[result.metric] for scores in result.arms.values()),
        Spread.of([each.metrics[result.metric] for each in control]),
        *(verdict.against_real, verdict.against_resampled, difference(augmented, control, result.metric)),
        verdict.answer,
    ]


def rare() -> Rows:
    """AP of the trees. Where labels are few, the validation events choose how far to oversample."""
    college = with_schemes("collegemsg", 200)
    amlsim = read(LOGS / "amlsim-transactions.csv.gz", ReadOptions(label="is_sar"))
    for name, log, share, choices in (
        ("CollegeMsg", college, 0.05, OVERSAMPLES),
        ("SMS", with_schemes("sms", 150), 0.07, OVERSAMPLES),
        ("AMLSim", amlsim, 0.1, OVERSAMPLES),
        ("CollegeMsg", college, 1, OVERSAMPLES[:1]),
    ):
        tried = [EvaluateOptions(scorer="trees", train_share=share, oversample=k, seed=0) for k in choices]
        best = max(tried, key=partial(validated, log)) if tried[1:] else tried[0]
        labelled = Study(log, best).training.attributes[label_column(log, "events")].sum()
        yield [name, f"{share:.0%}", labelled, round(best.oversample), *study_with_shuffle(log, best)]


def links() -> Rows:
    """A default study: NAT on CollegeMsg."""
    result = evaluate(read(LOGS / "CollegeMsg.txt.gz"), EvaluateOptions(augment="weave", seed=0))
    for metric, baseline in result.baseline.metrics.items():
        scores = {arm: each[metric] for arm, each in result.arms.items()}
        said = f"{result.verdict.answer}. {result.verdict.explanation} {result.kept}"
        yield [metric_title(metric), *scores.values(), baseline, said * (metric == result.metric)]


TABLES = {
    rare: [
        "Log",
        "Training data",
        "Labelled events",
        "Oversample",
        *ARMS.values(),
        "Real + shuffled",
        "Over real",
        "Over resampled",
        "Over shuffled",
        "Verdict",
    ],
    links: ["Metric", *ARMS.values(), "Baseline", "Verdict"],
}

if __name__ == "__main__":
    for rows, header in TABLES.items():
        if rows.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table(header, rows())
            print()
