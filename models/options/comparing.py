"""The options of a report."""

from pydantic import Field

from tempoloom.models.options.base import Options


class CompareOptions(Options):
    """How to compare a network with a log."""

    same_ids: bool = Field(default=False, description="An id means the same node in both logs.")
    audit: bool = Field(
        default=False, description="Fit again with some nodes and ties held out, to measure leaks."
    )
