"""The options of fitting and sampling."""

from datetime import date, timedelta
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from tempoloom.models.errors import BadOption
from tempoloom.models.options.base import Options, Seed, suggestion
from tempoloom.models.options.methods import (
    DEFAULT,
    OPTIONAL,
    Method,
    MethodName,
    find_method,
    installed,
    takers,
)

Unit = Literal["tie", "node"]
"""What differential privacy hides."""
EPSILONS = (0.001, 100)
"""Less would need more ties than a log can have, and more promises nothing."""


class FitOptions(Options):
    """How to fit a generator. Without `epsilon`, fitting is repeatable: its randomness comes from the log."""

    method: MethodName = Field(default=DEFAULT.name, description="The generator to fit.")
    seed: Seed | None = Field(default=None, description="The seed for samples that name none.")
    keep_values: list[str] = Field(
        default=[], description="A column whose real categories come out, in place of stand-ins."
    )
    public: list[str] = Field(
        default=[],
        description="A column whose things are no secret and keep their ids, such as the products. "
        "For some of the nodes, a class of the node table: kind=merchant.",
    )
    epsilon: float | None = Field(
        default=None,
        description="Make the generator differentially private, with this ε. Less hides more: 1 is strong.",
    )
    protect: Unit | None = Field(
        default=None,
        description="What ε hides: any one tie (the default) or any one node, with all its events.",
    )

    @model_validator(mode="after")
    def _can_be_proved(self) -> Self:
        if self.epsilon is None:
            if self.protect:
                raise BadOption("protect needs epsilon: without it nothing is guaranteed.", field="protect")
        elif self.public:
            raise BadOption(
                "public cannot go with differential privacy: whether a thing is in the network would tell "
                "of those who touch it. Leave out one of the two.",
                field="public",
            )
        elif not EPSILONS[0] <= self.epsilon <= EPSILONS[1]:
            raise BadOption(
                f"epsilon must be a positive number, from {EPSILONS[0]:g} to {EPSILONS[1]:g}.",
                field="epsilon",
            )
        elif (method := find_method(self.method)) and not method.can_be_private:
            able = " or ".join(each.title for each in installed().values() if each.can_be_private)
            why = "holds the log, which would void the guarantee" if method.holds_log else "does not take it"
            raise BadOption(f"epsilon needs the method {able}: {method.title} {why}.", field="epsilon")
        return self


class SampleOptions(Options):
    """How to sample a network from a generator."""

    seed: Seed | None = Field(
        default=None, description="With the same fit, a seed gives the same network. Drawn if left out."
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
    until: str | None = Field(
        default=None, max_length=80, description="When the period ends, in place of a duration."
    )
    after: str | None = Field(
        default=None,
        max_length=80,
        description="Only the rows from this time on, and the new nodes. It continues a shorter period.",
    )
    hub_growth: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="The largest hubs grow by the scale to this power: 0 keeps their size, 1 makes hot keys.",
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
        default=None, ge=0, le=1, description="How much of each real walk is edited."
    )
    effort: Literal["full", "quick"] = Field(
        default="full",
        exclude_if=lambda effort: effort == "full",
        description="A quick network is less close, with the same privacy, rules and columns.",
    )
    method_options: dict[str, bool | int | float | str] = Field(
        default={},
        exclude_if=lambda options: not options,
        description="By name, the options that a method from another package has of its own.",
    )

    @field_validator("start", "until", "after", mode="before")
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

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if self.until is not None and self.duration is not None:
            raise BadOption("until and duration both say when the period ends. Give one.", field="until")
        if self.after is not None and self.until is None and self.duration is None:
            raise BadOption("after needs an end: give until, or a duration from the start.", field="after")
        return self

    def check_for(self, method: Method) -> None:
        """Refuse the options that this method does not take."""
        for name in OPTIONAL:
            if name not in method.options and getattr(self, name) != SampleOptions.model_fields[name].default:
                able = takers(name)
                raise BadOption(
                    f"{name} needs the method {able}: {method.title} does not take it.", field=name
                )
        own = method.own_options.model_fields
        try:
            for name in sorted(self.method_options.keys() - own.keys()):
                raise BadOption(f"{method.title} has no option {name[:50]!r}.{suggestion(name, own)}")
            method.own_options.parse(**self.method_options)
        except BadOption as error:
            raise BadOption(f"method_options: {error}", field="method_options") from None


def check_with_ids(fitting: FitOptions, with_ids: bool) -> None:
    if with_ids and fitting.epsilon is not None:
        raise BadOption(
            "Saving the ids cannot go with differential privacy: "
            "a real id would show that its node is in the log.",
            field="with_ids",
        )
