"""The study: train a scorer on each arm with several seeds, and test every run on the same real events.

Its parts are independent, so a service can run each as a job of its own. Importing this loads no torch.
"""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np

from tempoloom.models import progress
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.synthetic import account_of
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.plan import GeneratorFacts, plan_sample
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.scorers import anomalies, controls, matching, tasks
from tempoloom.models.scorers.contamination import holds_later_events
from tempoloom.models.scorers.evaluation import Arm, Evaluation, SplitSizes, Spread
from tempoloom.models.scorers.labels import categorical, giveaways
from tempoloom.models.scorers.targets import Target, training_nodes
from tempoloom.models.scorers.trial import TEST, Outcome, Trial
from tempoloom.models.scorers.verdict import judge, retention

SYNTHESIS_SHARE = 0.1
"""Of the progress of a study that makes its own network."""
FEW_EXAMPLES = 30
"""With fewer of the rarer classes in the test, one example moves a score by several points."""


class Part(Frozen):
    """One training run of a study."""

    arm: Arm | Literal["paper_only"]
    run: int


def parts(options: EvaluateOptions, has_synthetic: bool) -> list[Part]:
    arms = get_args(Arm) if has_synthetic else ("real",)
    arms += ("paper_only",) * (tasks.addition(options) is not None)
    return [Part(arm=arm, run=run) for arm in arms for run in range(options.runs)]


def synthesize(log: EdgeLog, options: EvaluateOptions) -> ExportableLog:
    """A network with the real ids, from a generator that saw the training events and labels only."""
    from tempoloom.models.generators.fitting import fit

    training = Study(log, options).training
    with progress.span(0, 0.7):  # a stand-in for a category would mean nothing in the real test events
        generator = fit(training, FitOptions.parse(method=options.augment, keep_values=categorical(training)))
    with progress.span(0.7, 1):
        return generator.sample(**options.sampling().model_dump(exclude_unset=True))


class Study:
    """Building one checks the inputs and trains nothing.

    With `options.augment`, `synthetic` is the network from `synthesize`. Otherwise it is a user's file.
    """

    def __init__(
        self,
        log: EdgeLog,
        options: EvaluateOptions,
        synthetic: EdgeLog | None = None,
        friends: Ints | None = None,
    ) -> None:
        self.task = tasks.task_of(options)
        log, self.warnings = anomalies.settle_label(log.with_both_ends(), self.task, inject=options.inject)
        self.log, self.options, self.friends, self.account = log, options, friends, account_of(synthetic)
        self.split = tasks.split(log, options)
        self.target = Target.of(log, self.split, self.task)
        self.training = self._hide(log.take(self.split.train))
        self.synthetic: EdgeLog | None = None
        self.objection: str | None = None
        """Why no verdict can be given."""
        if friends is not None and self.task != "cascade":
            raise BadOption("Friendships are used by the scorer ms-hgat only.", field="friends")
        if synthetic is not None:
            self.synthetic = self._admit(matching.on_clock(synthetic.with_both_ends(), log))
        elif options.augment is not None:
            facts = GeneratorFacts(
                FitOptions(method=options.augment), len(self.training), Outline.of(self.training)
            )
            plan_sample(facts, options.sampling())

    def run(self, part: Part) -> Outcome:
        return tasks.implementation(self.options.scorer).score(self.trial(part))

    def trial(self, part: Part) -> Trial:
        """Runs with the same number share a seed, whatever their arm."""
        seed, real = (self.options.seed + part.run) % 2**32, self.training
        trial = Trial(self.options.scorer, self.task, self.log, self.split, (real,), self.friends, seed)
        if part.arm in ("real", "paper_only"):
            return replace(trial, paper_only=part.arm == "paper_only")
        rng = np.random.default_rng(seed)
        if part.arm == "shuffled":
            return replace(trial, training=(controls.shuffled(real, rng),))
        if self.synthetic is None:
            raise ValueError(f"the {part.arm} arm needs a synthetic log")
        if part.arm == "resampled":
            drawn = controls.resampled_rows(real, self.synthetic, self.target, rng)
            return replace(trial, training=(real, real.take(drawn)), resampled=drawn)
        return replace(
            trial, training=(real, self.synthetic) if part.arm == "augmented" else (self.synthetic,)
        )

    def summarise(self, outcomes: list[tuple[Part, Outcome]]) -> Evaluation:
        """Gather the outcomes, in any order, and set them beside the baseline."""
        progress.report("scoring the baseline", 0)
        baseline = tasks.implementation(self.options.scorer).baseline(self.trial(Part(arm="real", run=0)))
        ordered, metric = sorted(outcomes, key=lambda pair: pair[0].run), next(iter(baseline.metrics))

        def runs_of(arm: str) -> list[Outcome]:
            return [outcome for part, outcome in ordered if part.arm == arm]

        def spreads(runs: list[Outcome]) -> dict[str, Spread]:
            return {name: Spread.of([run.metrics[name] for run in runs]) for name in baseline.metrics}

        arms = {arm: runs for arm in get_args(Arm) if (runs := runs_of(arm))}
        return Evaluation(
            options=self.options.model_copy(update={"task": self.task}),
            label=self.target.labels.column if self.target else None,
            synthetic_reading=self.account,
            metric=metric,
            verdict=judge(arms, metric, self.objection),
            arms={arm: spreads(runs) for arm, runs in arms.items()},
            kept=None if self.objection else retention(arms, metric),
            paper_only=spreads(runs) if (runs := runs_of("paper_only")) else None,
            baseline=baseline,
            split=SplitSizes(
                train=len(self.split.train),
                validation=len(self.split.validation),
                test=len(self.split.test),
                synthetic=None if self.synthetic is None else len(self.synthetic),
                description=self.split.description,
            ),
            protocol=arms["real"][0].protocol,
            giveaways=giveaways(self.training, "events") + giveaways(training_nodes(self.log), "nodes"),
            warnings=self.warnings + self._few_examples(),
        )

    def _hide(self, log: EdgeLog) -> EdgeLog:
        return log if self.target is None else self.target.hide(log)

    def _admit(self, network: EdgeLog) -> EdgeLog:
        """The network as training data. The study's own generator saw nothing that is held out."""
        target, own = self.target, self.options.augment is not None
        if (
            target
            and target.labels.level == "events"
            and target.labels.column not in table_of(network, "events")
        ):
            message = f"The synthetic log needs the label column {target.labels.column!r} too."
            raise Unsuitable(message, field="synthetic")
        needs_ids = self.task == "cascade" or self.log.nodes is not None or bool(target and target.owner)
        network = network if own else self._screen(network)
        network, warnings = matching.renumber(network, self.log, needs_ids=needs_ids, own_nodes=own)
        self.warnings += warnings
        return network if own else self._hide(network)

    def _screen(self, file: EdgeLog) -> EdgeLog:
        """The file's events up to the end of training. Notes any sign that its maker saw more than those."""
        time, stop = self.log.time, self.split.validation[0]
        start, end = int(self.training.time[0]), int(time[stop]) - 1
        matching.require_period(file, int(time[0]), start, int(self.training.time[-1]))
        advice = f"Fit its generator on the log's first {stop:,} events only."
        if self.account and self.account.doubts:
            self.objection = "The synthetic file may have been misread, so its scores may be wrong."
        if late := np.count_nonzero(file.time > end):
            self.warnings.append(f"Synthetic events after the training period were left out ({late:,}).")
            self.objection = (
                "The synthetic log goes on past the training period, so its generator may have seen the "
                f"test events, and its scores may be too high. {advice}"
            )
        if holds_later_events(file, self.log, self.split):
            self.objection = (
                "The synthetic log holds real events from after the training period, so its scores may be "
                f"too high. {advice}"
            )
        if self.options.train_share < 1 and np.mean(file.time < start) > matching.MIN_OVERLAP:
            self.warnings.append(
                "The synthetic log begins before the share that is trained on. If its generator saw those "
                "real events, a gain may come from them."
            )
        return file.take(file.time <= end)

    def _few_examples(self) -> list[str]:
        if self.target is None:
            return []
        if self.task == "node":
            count, what = int(np.count_nonzero(self.target.examples(self.log, self.split, TEST))), "nodes"
        else:
            rare = self.split.test[self.target.classes_in(self.log, TEST)[self.split.test] > 0]
            owned = len(np.unique(self.target.units(self.log)[rare]))
            count, what = (owned, "nodes") if self.target.owner else (len(rare), "events")
        warning = f"The test has only {count} {what} outside the commonest class, so its scores are rough."
        return [warning] if count < FEW_EXAMPLES else []


def evaluate(
    log: EdgeLog, options: EvaluateOptions, synthetic: EdgeLog | None = None, friends: Ints | None = None
) -> Evaluation:
    """Run a whole study in this process."""
    if options.augment is not None and synthetic is not None:
        raise BadOption(
            "Give either augment or synthetic, not both. oversample and duration imply augment.",
            field="synthetic",
        )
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
