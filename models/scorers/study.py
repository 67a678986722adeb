"""The study: train a scorer on each arm with several seeds, and test every run on the same real events.

Its parts are independent, so a service can run each as a job of its own. Importing this loads no torch.
"""

from typing import get_args

import numpy as np

from tempoloom.models import progress
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.scorers import tasks
from tempoloom.models.scorers.evaluation import Arm, Evaluation, SplitSizes, Spread
from tempoloom.models.scorers.labels import Level, giveaways, label_column
from tempoloom.models.scorers.matching import match
from tempoloom.models.scorers.trial import Outcome, Trial

SYNTHESIS_SHARE = 0.1
"""Of the progress of a study that makes its own network."""


class Part(Frozen):
    """One training run of a study."""

    arm: Arm
    run: int


def parts(options: EvaluateOptions, has_synthetic: bool) -> list[Part]:
    arms = get_args(Arm) if has_synthetic else ("real",)
    return [Part(arm=arm, run=run) for arm in arms for run in range(options.runs)]


def synthesize(log: EdgeLog, options: EvaluateOptions) -> EdgeLog:
    """A network with the real ids, from a generator that saw the training events and no others."""
    from tempoloom.models.generators.generator import fit

    training = log.take(tasks.split(log, options).train)
    with progress.span(0, 0.7):
        generator = fit(training, FitOptions.parse(method=options.augment))
    with progress.span(0.7, 1):
        return generator.sample(seed=options.seed, keep_ids=True)


class Study:
    """Building one checks the inputs and trains nothing."""

    def __init__(
        self,
        log: EdgeLog,
        options: EvaluateOptions,
        synthetic: EdgeLog | None = None,
        friends: Ints | None = None,
    ) -> None:
        self.log, self.options, self.friends = log, options, friends
        self.task = tasks.task_of(options)
        self.split = tasks.split(log, options)
        self.training = log.take(self.split.train)
        self.synthetic: EdgeLog | None = None
        self.warnings: list[str] = []
        if friends is not None and self.task != "cascade":
            raise BadOption("Friendships are used by the scorer ms-hgat only.", field="friends")
        if synthetic is not None:
            end, needs_ids = int(self.training.time[-1]), self.task == "cascade" or log.nodes is not None
            self.synthetic, self.warnings = match(synthetic, log, end, needs_ids=needs_ids)
            self._require_label(self.synthetic)

    def run(self, part: Part) -> Outcome:
        return tasks.implementation(self.options.scorer).score(self.trial(part))

    def trial(self, part: Part) -> Trial:
        """Runs with the same number share a seed, whatever their arm."""
        seed = (self.options.seed + part.run) % 2**32
        timelines = self._timelines(part.arm, np.random.default_rng(seed))
        return Trial(self.options.scorer, self.task, self.log, self.split, timelines, self.friends, seed)

    def summarise(self, outcomes: list[tuple[Part, Outcome]]) -> Evaluation:
        """Gather the outcomes, in any order, and set them beside the baseline."""
        from tempoloom.models.scorers.verdict import judge  # scipy.stats is slow to import

        progress.report("scoring the baseline", 0)
        baseline = tasks.implementation(self.options.scorer).baseline(self.trial(Part(arm="real", run=0)))
        ordered = sorted(outcomes, key=lambda pair: pair[0].run)
        runs = {arm: [each for part, each in ordered if part.arm == arm] for arm in get_args(Arm)}
        metrics = list(baseline.metrics)
        arms = {
            arm: {name: Spread.of([each.metrics[name] for each in found]) for name in metrics}
            for arm, found in runs.items()
            if found
        }
        levels: tuple[Level, ...] = get_args(Level)
        return Evaluation(
            options=self.options.model_copy(update={"task": self.task}),
            metric=metrics[0],
            verdict=judge({arm: scores[metrics[0]] for arm, scores in arms.items()}, metrics[0]),
            arms=arms,
            baseline=baseline,
            split=SplitSizes(
                train=len(self.split.train),
                validation=len(self.split.validation),
                test=len(self.split.test),
                synthetic=None if self.synthetic is None else len(self.synthetic),
                description=self.split.description,
            ),
            protocol=runs["real"][0].protocol,
            giveaways=[name for level in levels for name in giveaways(self.training, level)],
            warnings=self.warnings,
        )

    def _timelines(self, arm: Arm, rng: np.random.Generator) -> tuple[EdgeLog, ...]:
        if arm == "real":
            return (self.training,)
        if self.synthetic is None:
            raise ValueError(f"the {arm} arm needs a synthetic log")
        if arm == "synthetic":
            return (self.synthetic,)
        if arm == "augmented":
            return self.training, self.synthetic
        # As many events as the network has, so that this arm trains exactly as long as the augmented one.
        drawn = np.sort(rng.integers(len(self.training), size=len(self.synthetic)))
        return self.training, self.training.take(drawn)

    def _require_label(self, synthetic: EdgeLog) -> None:
        column = label_column(self.log, "events")
        needed = column is not None and self.task in ("edge", "anomaly")
        if needed and label_column(synthetic, "events") != column:
            raise Unsuitable(f"The synthetic log needs the label column {column!r} too.", field="synthetic")


def evaluate(
    log: EdgeLog, options: EvaluateOptions, synthetic: EdgeLog | None = None, friends: Ints | None = None
) -> Evaluation:
    """Run a whole study in this process."""
    if options.augment is not None and synthetic is not None:
        raise BadOption("Give either augment or synthetic, not both.", field="synthetic")
    study = Study(log, options, synthetic, friends)
    start = 0.0
    if options.augment is not None:
        start = SYNTHESIS_SHARE
        with progress.span(0, start):
            study = Study(log, options, synthesize(log, options), friends)
    todo = parts(options, study.synthetic is not None)
    marks = np.linspace(start, 0.99, len(todo) + 1)
    outcomes = []
    for index, part in enumerate(todo):
        with progress.span(marks[index], marks[index + 1]):
            outcomes.append((part, study.run(part)))
    with progress.span(0.99, 1):
        return study.summarise(outcomes)
