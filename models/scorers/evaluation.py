"""The result of a study. Importing it loads no torch, numba or matplotlib."""

from collections.abc import Mapping
from statistics import fmean, stdev
from typing import Literal, Self

from jinja2 import PackageLoader
from pydantic import BaseModel

from tempoloom.models import VERSION
from tempoloom.models.files.account import Account
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.report.render.page import TEMPLATES, stylesheet
from tempoloom.models.report.result import Result
from tempoloom.models.scorers.axis import Axis
from tempoloom.models.scorers.tasks import SCORERS, TASKS, addition, task_of
from tempoloom.models.scorers.trial import Outcome

Arm = Literal["real", "synthetic", "augmented", "resampled", "shuffled"]
Answer = Literal["helped", "hurt", "no measurable change", "cannot tell", "withheld"]

ARMS: dict[Arm, str] = {
    "real": "Real",
    "synthetic": "Synthetic only",
    "augmented": "Real + synthetic",
    "resampled": "Real + resampled",
    "shuffled": "Shuffled only",
}
ACRONYMS = {"ap": "AP", "auc": "AUC", "map": "MAP", "mrr": "MRR", "f1": "F1", "hits": "Hits"}
PAGES = TEMPLATES.overlay(loader=PackageLoader("tempoloom.models.scorers"))


def metric_title(name: str) -> str:
    """ap_historical is "AP historical", and hits@10 is "Hits@10"."""
    words = (word.partition("@") for word in name.split("_"))
    return " ".join(ACRONYMS.get(stem, stem) + at + cutoff for stem, at, cutoff in words)


class Spread(BaseModel):
    """One metric of one arm, over the seeds."""

    mean: float
    std: float | None
    """The sample standard deviation, which one run does not have."""
    runs: list[float]

    @classmethod
    def of(cls, runs: list[float]) -> Self:
        return cls(mean=fmean(runs), std=stdev(runs) if len(runs) > 1 else None, runs=runs)

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.std is None else f" ± {self.std:.3f}")


class Difference(BaseModel):
    mean: float
    margin: float | None
    """Half the width of the 95% confidence interval."""

    def __str__(self) -> str:
        return f"{self.mean:+z.3f}" + ("" if self.margin is None else f" ± {self.margin:.3f}")


class Verdict(BaseModel):
    answer: Answer
    explanation: str
    against_real: Difference
    """The augmented arm less the real one."""
    against_resampled: Difference


class Retention(BaseModel):
    """What the network alone teaches beyond a shuffle of the real events, by the leading metric."""

    share: float | None
    """`synthetic` over `real`. None unless real data clearly beats the shuffle."""
    real: Difference
    """The real arm less the shuffled one."""
    synthetic: Difference

    def __str__(self) -> str:
        if self.share is None:
            return (
                f"Real data is not clearly better than its shuffle ({self.real}), so this study cannot say "
                "what the network keeps."
            )
        return (
            f"The network keeps {self.share:z.0%} of what real data gains over its shuffle "
            f"({self.synthetic} of {self.real})."
        )


class SplitSizes(BaseModel):
    """In events."""

    train: int
    validation: int
    test: int
    synthetic: int | None
    description: str


class Evaluation(Result):
    version: str = VERSION
    options: EvaluateOptions
    label: str | None = None
    """The column that is predicted, if one is."""
    synthetic_reading: Account | None = None
    """How the synthetic log was read, if it came as a file."""
    metric: str
    """The one that the verdict rests on."""
    verdict: Verdict | None
    """None without synthetic data."""
    arms: dict[Arm, dict[str, Spread]]
    kept: Retention | None = None
    """None without synthetic data, and if the verdict is withheld."""
    paper_only: dict[str, Spread] | None = None
    """The real arm without the inputs that the scorer adds to its paper's model, if it adds any."""
    baseline: Outcome
    split: SplitSizes
    protocol: dict[str, str]
    giveaways: list[str]
    """Columns that predict the label by themselves. No scorer saw them."""
    warnings: list[str]

    @property
    def injected(self) -> bool:
        """Whether the anomalies were made up, so that the scores say nothing of real ones."""
        return self.protocol.get("anomalies", "").startswith("Injected")

    @property
    def title(self) -> str:
        task = "detection of injected anomalies" if self.injected else TASKS[task_of(self.options)]
        return f"{SCORERS[self.options.scorer].title}, {task}" + f" ({self.label})" * bool(self.label)

    @property
    def baseline_name(self) -> str:
        return self.baseline.protocol.get("baseline", "no learning")

    @property
    def addition(self) -> str | None:
        return addition(self.options)

    @property
    def leading(self) -> list[str]:
        """The metric of the verdict, and AP and AUC: either alone misleads where a label is rare."""
        return [name for name in dict.fromkeys([self.metric, "ap", "auc"]) if name in self.baseline.metrics]

    def brief(self, scores: Mapping[str, Spread] | Mapping[str, float]) -> str:
        shown = {name: each if isinstance(each, Spread) else f"{each:.3f}" for name, each in scores.items()}
        return ", ".join(f"{metric_title(name)} {shown[name]}" for name in self.leading)

    @property
    def cautions(self) -> list[str]:
        flags = [f"The column {name!r} gives the label away, so no scorer saw it." for name in self.giveaways]
        if self.injected:
            flags.append("The anomalies are made up, so the scores say nothing of real ones, such as fraud.")
        if self.arms["real"][self.metric].mean <= self.baseline.metrics[self.metric]:
            flags.append("Trained on real data, the scorer does not beat the baseline, which learns nothing.")
        reading = self.synthetic_reading
        return flags + self.warnings + ([*reading.doubts, *reading.lines()] if reading else [])

    def headlines(self) -> list[str]:
        """The result in a few lines of text."""
        runs = self.options.runs
        lines = [f"{self.title}: {runs} run{'s' * (runs > 1)}, {self.split.test:,} real test events."]
        lines += [f"{ARMS[arm]}: {self.brief(scores)}" for arm, scores in self.arms.items()]
        if self.paper_only is not None:
            lines.append(f"The paper's model, not seeing {self.addition}: {self.brief(self.paper_only)}")
        lines.append(f"Baseline ({self.baseline_name}): {self.brief(self.baseline.metrics)}")
        if self.verdict is not None:
            lines.append(f"Verdict: {self.verdict.answer}. {self.verdict.explanation}")
        if self.kept is not None:
            lines.append(str(self.kept))
        return lines + self.cautions

    def html(self) -> str:
        """With a dot chart for each metric."""
        axes = {
            metric: Axis.around([run for arm in self.arms.values() for run in arm[metric].runs], baseline)
            for metric, baseline in self.baseline.metrics.items()
        }
        return PAGES.get_template("evaluation.html").render(
            result=self, axes=axes, arm_titles=ARMS, metric_title=metric_title, stylesheet=stylesheet()
        )
