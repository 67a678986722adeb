"""What a scorer is given and what it returns. Nothing here imports torch."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Scorer, Task

TRAIN, VALIDATION, TEST = FOLDS = range(3)


class Split(NamedTuple):
    """Rows of the real log, each part in time order."""

    train: Ints
    validation: Ints
    test: Ints
    description: str

    def rows(self, fold: int) -> Ints:
        return (self.train, self.validation, self.test)[fold]


@dataclass(frozen=True)
class Trial:
    """One training run.

    Weights are learned from `training` alone. Validation and test always use the real log, with its
    earlier events as history, so that arms differ in nothing but what the weights were learned from.
    """

    scorer: Scorer
    task: Task
    real: EdgeLog
    split: Split
    training: tuple[EdgeLog, ...]
    """Logs of the training period, each a timeline of its own, numbered as `real` numbers its nodes.

    Labels that are held out for validation and test are blank in them.
    """
    friends: Ints | None
    """[friendships, 2] node numbers."""
    seed: int
    paper_only: bool = False
    """Leave out the inputs that the scorer adds to its paper's model."""
    resampled: Ints | None = None
    """If the last training log was drawn from the first: the rows that were drawn."""


class Outcome(BaseModel):
    metrics: dict[str, float]
    """As fractions. The first is the one that a verdict rests on."""
    protocol: dict[str, str] = {}
    """What a reader needs to interpret them: negatives, batch size, a baseline's name."""
    jackknife: list[float] = []
    """The first metric, with each block of the test examples left out in turn."""


class Implementation(Protocol):
    """A module that trains and tests one model."""

    def score(self, trial: Trial) -> Outcome: ...

    def baseline(self, trial: Trial) -> Outcome:
        """The same metrics, on the same targets, from a rule that learns nothing."""
