"""The options of fitting and sampling."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tempoloom.models.errors import BadOption
from tempoloom.models.options.base import Options, Seed

Method = Literal["weave", "taggen"]


class FitOptions(Options):
    """How to fit a generator. Fitting is repeatable: its randomness comes from the log itself."""

    method: Method = Field(default="weave", description="The generator to fit.")
    seed: Seed | None = Field(default=None, description="The seed for samples that name none.")


class SampleOptions(Options):
    """How to sample a network from a generator."""

    seed: Seed | None = Field(
        default=None, description="The same seed gives the same network. Drawn if left out."
    )
    scale: float = Field(default=1.0, ge=0.1, le=1000, description="Multiplies nodes and events.")
    keep_ids: bool = Field(default=False, description="Keep the real node ids instead of renumbering.")
    novelty: float | None = Field(
        default=None, ge=0, le=1, description="TagGen: how much of each walk is edited."
    )

    @model_validator(mode="after")
    def _ids_suffice(self) -> Self:
        if self.keep_ids and self.scale > 1:
            raise BadOption(
                "keep_ids needs a scale of at most 1: new nodes have no real id.", field="keep_ids"
            )
        return self
