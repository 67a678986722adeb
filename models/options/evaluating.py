"""The options of an evaluation."""

from typing import Any, Literal

from pydantic import Field, model_validator

from tempoloom.models.options.base import Options, Seed, draw_seed
from tempoloom.models.options.generating import SampleOptions
from tempoloom.models.options.methods import DEFAULT, MethodName

Scorer = Literal["nat", "evolvegcn-h", "evolvegcn-o", "ms-hgat", "trees"]
Task = Literal["link", "edge", "node", "anomaly", "cascade"]


class EvaluateOptions(Options):
    """Which downstream model to score, and on what training data."""

    scorer: Scorer = Field(default="nat", description="The downstream model.")
    task: Task | None = Field(
        default=None, description="What it predicts. By default, the scorer's main task."
    )
    inject: bool = Field(
        default=False, description="For the task anomaly: detect injected anomalies, and not a label."
    )
    augment: MethodName | None = Field(
        default=None, description="Study whether this generator's output helps."
    )
    oversample: float | None = Field(
        default=None, ge=1, le=100, description="Give the network this many times the rare label's episodes."
    )
    duration: str | None = Field(
        default=None,
        max_length=80,
        description="Let the network run this long: 4x the training period, or 28d.",
    )
    train_share: float = Field(
        default=1.0,
        gt=0,
        le=1,
        title="Share of training data",
        description="Train on this share of the training period.",
    )
    runs: int = Field(default=3, ge=1, le=20, description="Seeds per arm.")
    seed: Seed = Field(default_factory=draw_seed, description="The first seed. Drawn if left out.")

    @model_validator(mode="before")
    @classmethod
    def _shaping_a_network_asks_for_one(cls, given: Any) -> Any:
        if (
            isinstance(given, dict)
            and not given.get("augment")
            and (given.get("oversample") or given.get("duration"))
        ):
            return given | {"augment": DEFAULT.name}
        return given

    def sampling(self) -> SampleOptions:
        """How the study's own network is sampled."""
        return SampleOptions.parse(
            seed=self.seed, keep_ids=True, oversample=self.oversample, duration=self.duration
        )
