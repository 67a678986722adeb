"""Handing a network over: to a file or to stdout, and only as far as its report allows."""

import os
import sys
from dataclasses import dataclass
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tempoloom.app.cli.backend import Backend, Network
from tempoloom.app.cli.destinations import STDOUT
from tempoloom.app.terminal import say
from tempoloom.models.errors import BadOption

if TYPE_CHECKING:
    from tempoloom.models.report.report import Report

FALLS_SHORT = 3
"""The exit status when a report does not meet what was required of it."""


class TextFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


Format = Annotated[TextFormat | None, typer.Option(help="The format of stdout.", show_default="csv")]
Pace = Annotated[
    float | None, typer.Option(metavar="X", help="Write to stdout at X times the speed of the events' times.")
]
MaxError = Annotated[
    float | None,
    typer.Option(metavar="E", help="Exit with 3 if the report's error, from 0 to 1, is above E."),
]
RequireShareable = Annotated[
    bool,
    typer.Option(
        "--require-shareable/--no-require-shareable",
        help="Audit, and exit with 3 unless the advice is to share.",
    ),
]


@dataclass(frozen=True)
class Delivery:
    output: Path
    format: str | None = None
    pace: float | None = None

    def check(self, backend: Backend) -> None:
        from tempoloom.models.files.write import format_of

        if self.format and self.output != STDOUT and format_of(self.output) != self.format:
            raise BadOption(
                f"A file's format follows its name, so name it .{self.format} or leave --format out."
            )
        if self.pace is None:
            return
        if not (isfinite(self.pace) and self.pace > 0):
            raise BadOption("--pace must be above 0.")
        if self.output != STDOUT:
            raise BadOption("--pace is for a program that reads along. Write to stdout, with -o -.")
        backend.check_pace()

    def deliver(self, network: Network) -> bool:
        """Whether all of it was taken. A reader of stdout may stop early, which is no error."""
        if self.output != STDOUT:
            written = " and ".join(map(str, network.save(self.output)))
        else:
            written = "the network"
            try:
                network.write(sys.stdout.buffer, self.format or "csv", pace=self.pace)
                sys.stdout.flush()
            except BrokenPipeError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
                return False
            if network.has_node_table:
                say(
                    "The node table is not written, as stdout holds one table. Name a file with -o to get it."
                )
        say(f"Wrote {written}: {len(network):,} events, seed {network.seed}.")
        return True


@dataclass(frozen=True)
class Requirements:
    max_error: float | None
    shareable: bool = False

    def __post_init__(self) -> None:
        if self.max_error is not None and not 0 <= self.max_error <= 1:
            raise BadOption("--max-error must be from 0 to 1.")

    def __bool__(self) -> bool:
        return self.shareable or self.max_error is not None

    def check_private(self) -> None:
        if self.max_error is not None:
            raise BadOption(
                "--max-error cannot go with differential privacy: whether a network passes depends on the "
                "real log, so handing over only those that do would void the guarantee."
            )

    def unmet(self, report: "Report") -> list[str]:
        found = []
        if self.max_error is not None and not report.error <= self.max_error:
            found.append(f"The error is {report.error:.4g}, above --max-error {self.max_error:g}.")
        if self.max_error is not None and report.doubts:
            found.append("The synthetic file may have been misread, so --max-error cannot be checked.")
        if self.shareable and report.sharing.advice != "share":
            found.append(f"The advice is {report.sharing.advice!r}, and --require-shareable needs 'share'.")
        return found

    def enforce(self, report: "Report") -> None:
        if unmet := self.unmet(report):
            say(*unmet)
            raise typer.Exit(FALLS_SHORT)
