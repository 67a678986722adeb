"""The options of an evaluation."""

from typing import Literal

from pydantic import Field

from tempoloom.models.options.base import Options, Seed, draw_seed
from tempoloom.models.options.generating import Method

Scorer = Literal["nat", "evolvegcn-h", "evolvegcn-o", "ms-hgat", "trees"]
Task = Literal["link", "edge", "node", "anomaly", "cascade"]


class EvaluateOptions(Options):
    """Which downstream model to score, and on what training data."""

    scorer: Scorer = Field(default="nat", description="The downstream model.")
    task: Task | None = Field(
        default=None, description="What it predicts. By default, the scorer's main task."
    )
    augment: Method | None = Field(default=None, description="Study whether this generator's output helps.")
    train_share: float = Field(
        default=1.0, gt=0, le=1, description="Train on this share of the training period."
    )
    runs: int = Field(default=3, ge=1, le=20, description="Seeds per arm.")
    seed: Seed = Field(default_factory=draw_seed, description="The first seed. Drawn if left out.")
