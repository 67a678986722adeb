"""How an outside file was read, as a report or an evaluation tells it. It loads nothing heavy."""

from pydantic import Field

from tempoloom.models.layout import Frozen


class Account(Frozen):
    """It quotes no value."""

    source: str
    target: str
    time: str
    time_format: str
    events: int
    one_ended: int = Field(description="Rows with one blank end, which are not `events`.")
    skipped: dict[str, int] = Field(description="The rows that were skipped, by reason.")
    warnings: list[str]
    doubts: list[str] = Field(description="Why the scores may be wrong, and how to settle it.")

    def lines(self) -> list[str]:
        """All but the doubts, in sentences."""
        skipped = ", ".join(f"{rows:,} ({reason})" for reason, rows in self.skipped.items())
        return [
            f"The synthetic file was read as {self.events:,} events from {self.source} to {self.target}, "
            f"at the times in {self.time} ({self.time_format})."
            + f" Rows with one blank end: {self.one_ended:,}." * bool(self.one_ended)
            + f" Rows that were skipped: {skipped}." * bool(skipped),
            *(f"In the synthetic file: {warning}" for warning in self.warnings),
        ]
