"""A method from another package. This half is its declaration, which every process imports."""

from pydantic import Field

from tempoloom.models.options.base import Options
from tempoloom.models.options.methods import Method


class ToyOptions(Options):
    moved: float = Field(default=0.5, ge=0, le=1, description="The share of events that trade their targets.")


METHOD = Method(
    name="toy",
    title="Toy shuffle",
    summary="The toy deals real targets out again.",
    module="toy_method.shuffle",
    holds_log=True,
    own_options=ToyOptions,
)
