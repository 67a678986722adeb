"""The result of a study. Importing it loads no torch, numba or matplotlib."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Literal, Self

from pydantic import BaseModel

from tempoloom.models import VERSION
from tempoloom.models.errors import BadOption
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.outputs import atomic
from tempoloom.models.scorers.tasks import SCORERS, TASKS, task_of
from tempoloom.models.scorers.trial import Outcome

Arm = Literal["real", "synthetic", "augmented", "resampled"]
Answer = Literal["helped", "hurt", "no measurable change"]

ARMS: dict[Arm, str] = {
    "real": "Real",
    "synthetic": "Synthetic only",
    "augmented": "Real + synthetic",
    "resampled": "Real + resampled",
}
ACRONYMS = {"ap": "AP", "auc": "AUC", "map": "MAP", "mrr": "MRR", "f1": "F1", "hits": "Hits"}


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


class SplitSizes(BaseModel):
    """In events."""

    train: int
    validation: int
    test: int
    synthetic: int | None
    description: str


class Evaluation(BaseModel):
    version: str = VERSION
    options: EvaluateOptions
    metric: str
    """The one that the verdict rests on."""
    verdict: Verdict | None
    """None without synthetic data."""
    arms: dict[Arm, dict[str, Spread]]
    baseline: Outcome
    split: SplitSizes
    protocol: dict[str, str]
    giveaways: list[str]
    """Columns that predict the label by themselves. No scorer saw them."""
    warnings: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.headlines())

    __str__ = __repr__

    @property
    def title(self) -> str:
        return f"{SCORERS[self.options.scorer].title}, {TASKS[task_of(self.options)]}"

    @property
    def baseline_name(self) -> str:
        return self.baseline.protocol.get("baseline", "no learning")

    @property
    def cautions(self) -> list[str]:
        flags = [f"The column {name!r} gives the label away, so no scorer saw it." for name in self.giveaways]
        if self.arms["real"][self.metric].mean <= self.baseline.metrics[self.metric]:
            flags.append("Trained on real data, the scorer does not beat the baseline, which learns nothing.")
        return flags + self.warnings

    def headlines(self) -> list[str]:
        """The result in a few lines of text."""
        name, runs = metric_title(self.metric), self.options.runs
        lines = [f"{self.title}: {runs} run{'s' * (runs > 1)}, {self.split.test:,} real test events."]
        lines += [f"{ARMS[arm]}: {name} {scores[self.metric]}" for arm, scores in self.arms.items()]
        lines.append(f"Baseline ({self.baseline_name}): {name} {self.baseline.metrics[self.metric]:.3f}")
        if self.verdict is not None:
            lines.append(f"Verdict: {self.verdict.answer}. {self.verdict.explanation}")
        return lines + self.cautions

    def html(self) -> str:
        """A page that needs no other file and no network."""
        from tempoloom.models.scorers.page import render

        return render(self)

    def _repr_html_(self) -> str:
        from tempoloom.models.report.render.page import framed

        return framed(self.html())

    def save(self, path: str | Path) -> None:
        """Write the page or the data, as the file's ending says."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".htm", ".json"):
            raise BadOption(f"An evaluation is saved as .html or .json, and {Path(path).name} is neither.")
        text = self.model_dump_json(indent=2) + "\n" if ending == ".json" else self.html()
        with atomic(path) as stream:
            stream.write(text.encode())
