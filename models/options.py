"""Every option, declared once. The library, the command line, the API and the pages all use these."""

import secrets
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tempoloom.models.errors import BadOption

Method = Literal["weave", "taggen"]
Scorer = Literal["nat", "evolvegcn-h", "evolvegcn-o", "ms-hgat"]
Task = Literal["link", "edge", "node", "anomaly", "cascade"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def draw_seed() -> int:
    return secrets.randbits(31)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate what a user gave, where None means "not given"."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0])
            raise BadOption(f"{field}: {first['msg']}.", field=field) from None

    @classmethod
    def among(cls, values: dict[str, Any]) -> Self:
        """Validate this model's share of a larger set of options."""
        return cls.parse(**{name: values.get(name) for name in cls.model_fields})


class ReadOptions(Options):
    """How to read a log. What is left out is worked out from the file."""

    source: str | None = Field(default=None, description="The source column: a name or a 1-based number.")
    target: str | None = Field(default=None, description="The target column: a name or a 1-based number.")
    time: str | None = Field(default=None, description="The time column: a name or a 1-based number.")
    undirected: bool = Field(default=False, description="Events have no direction.")
    bipartite: bool | None = Field(
        default=None, description="Sources and targets are different kinds of node."
    )
    label: str | None = Field(
        default=None, description="The column, of the log or the node table, to predict."
    )
    drop: list[str] = Field(default=[], description="A column to leave out.")
    time_format: str | None = Field(
        default=None,
        description="How times are written: number, epoch-s, epoch-ms, epoch-us, epoch-ns, day-first, "
        "month-first or a strftime pattern.",
    )
    header: bool | None = Field(default=None, description="The first row names the columns.")
    skip_lines: int | None = Field(
        default=None, ge=0, le=10**6, description="How many lines stand above the table."
    )
    separator: str | None = Field(
        default=None, description="What parts the fields: one character, tab or space."
    )
    decimal_comma: bool | None = Field(default=None, description="1,5 means one and a half.")
    encoding: str | None = Field(default=None, description="The text encoding, such as cp1252.")
    sheet: str | None = Field(
        default=None, description="The sheet of a workbook: a name or a 1-based number."
    )
    cascades: bool | None = Field(default=None, description="Each line is a cascade: user time,user time,...")
    as_text: list[str] = Field(
        default=[], description="A column whose values are labels, even if they are numbers."
    )
    node_id: str | None = Field(
        default=None, description="The node table's id column: a name or a 1-based number."
    )
    node_header: bool | None = Field(
        default=None, description="The node table's first row names its columns."
    )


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


class CompareOptions(Options):
    """How to compare a network with a log."""

    same_ids: bool = Field(default=False, description="An id means the same node in both logs.")
    audit: bool = Field(
        default=False, description="Fit again with a tenth of the ties held out, to measure leaks."
    )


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
