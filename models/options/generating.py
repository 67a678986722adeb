"""The options of fitting and sampling."""

from datetime import date, timedelta
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from tempoloom.models.errors import BadOption
from tempoloom.models.options.base import Options, Seed

Method = Literal["weave", "taggen"]


class FitOptions(Options):
    """How to fit a generator. Fitting is repeatable: its randomness comes from the log itself."""

    method: Method = Field(default="weave", description="The generator to fit.")
    seed: Seed | None = Field(default=None, description="The seed for samples that name none.")
    keep_values: list[str] = Field(
        default=[], description="A column whose real categories come out, in place of stand-ins."
    )


class SampleOptions(Options):
    """How to sample a network from a generator."""

    seed: Seed | None = Field(
        default=None, description="The same seed gives the same network. Drawn if left out."
    )
    scale: float = Field(default=1.0, ge=0.1, le=1000, description="Multiplies nodes and events.")
    duration: str | None = Field(
        default=None,
        max_length=80,
        description="The period to fill: 4x the log's, 28d, 36h, or a number in the unit of its times.",
    )
    start: str | None = Field(
        default=None,
        max_length=80,
        description="When the period starts: a date and time, or a number like the log's times.",
    )
    hub_growth: float = Field(
        default=0.0, ge=0, le=1, description="The largest hubs grow by the scale to this power."
    )
    keep_ids: bool = Field(default=False, description="Keep the real node ids instead of renumbering.")
    id_style: Literal["number", "like"] = Field(
        default="number",
        description="Ids and keys as numbers from 0, or made up in the shape of the real ones.",
    )
    oversample: float = Field(
        default=1.0, ge=1, le=100, description="Multiplies the episodes of a rare label, such as fraud."
    )
    novelty: float | None = Field(
        default=None, ge=0, le=1, description="TagGen: how much of each walk is edited."
    )

    @field_validator("start", mode="before")
    @classmethod
    def _date_as_text(cls, start: object) -> object:
        return start.isoformat() if isinstance(start, date) else start

    @field_validator("duration", mode="before")
    @classmethod
    def _length_as_text(cls, duration: object) -> object:
        return f"{duration.total_seconds():f}s" if isinstance(duration, timedelta) else duration

    @model_validator(mode="after")
    def _ids_suffice(self) -> Self:
        if self.keep_ids and self.scale > 1:
            raise BadOption(
                "keep_ids needs a scale of at most 1: new nodes have no real id.", field="keep_ids"
            )
        if self.keep_ids and self.id_style == "like":
            raise BadOption(
                "id_style like makes ids up, so it cannot go with keeping them.", field="id_style"
            )
        return self
