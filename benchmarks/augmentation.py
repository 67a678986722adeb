"""Whether each generator's output helps, with all the training data and with a tenth of it.

python -m benchmarks.augmentation [--scorer NAME] [--method NAME] [--share F] [--runs N] [--jobs N]
"""

import argparse
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context
from typing import get_args

from benchmarks.common import CASCADES, LOGS, table
from tempoloom.models.files.nodes import read_friends
from tempoloom.models.files.read import read
from tempoloom.models.options.evaluating import EvaluateOptions, Scorer
from tempoloom.models.options.generating import Method
from tempoloom.models.scorers.evaluation import ARMS, metric_title
from tempoloom.models.scorers.study import Part, Study, parts, synthesize


def prepare(options: EvaluateOptions) -> Study:
    """Cascades are predicted on Christianity, and links on CollegeMsg."""
    if options.scorer == "ms-hgat":
        log = read(CASCADES / "christianity" / "cascades.txt")
        friends = read_friends(CASCADES / "christianity" / "edges.txt", log)
    else:
        log, friends = read(LOGS / "CollegeMsg.txt.gz"), None
    return Study(log, options, synthesize(log, options), friends)


def identity(study: Study, part: Part) -> tuple[object, ...]:
    """What a run depends on. Those that see no synthetic event serve both generators."""
    network = {"real": None, "resampled": len(study.synthetic)}.get(part.arm, study.options.augment)
    return study.options.scorer, study.options.train_share, part, network


def rows(pool: Executor, cases: list[EvaluateOptions]) -> Iterator[list[object]]:
    studies, outcomes = [], {}
    for study in pool.map(prepare, cases):
        studies.append(study)
        for part in parts(study.options, True):
            if identity(study, part) not in outcomes:
                outcomes[identity(study, part)] = pool.submit(study.run, part)
    for study in studies:
        done = [(part, outcomes[identity(study, part)].result()) for part in parts(study.options, True)]
        result = study.summarise(done)
        options, arms = result.options, {arm: scores[result.metric] for arm, scores in result.arms.items()}
        yield [
            f"{options.scorer}, {metric_title(result.metric)}",
            options.augment,
            f"{options.train_share:.0%}",
            *arms.values(),
            f"{arms['synthetic'].mean / arms['real'].mean:.1%}",
            result.verdict.against_real,
            result.verdict.answer,
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scorer", nargs="+", choices=get_args(Scorer), default=["nat"])
    parser.add_argument("--method", nargs="+", choices=get_args(Method), default=get_args(Method))
    parser.add_argument("--share", nargs="+", type=float, default=[1, 0.1])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes, of one thread each")
    given = parser.parse_args()
    cases = [
        EvaluateOptions(scorer=scorer, augment=method, train_share=share, runs=given.runs, seed=0)
        for scorer in given.scorer
        for method in given.method
        for share in given.share
    ]
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        header = ["Scorer", "Generator", "Data", *ARMS.values(), "Synthetic / real", "Gain", "Verdict"]
        table(header, rows(pool, cases))


if __name__ == "__main__":
    main()
