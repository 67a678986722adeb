"""Handing a network over: to a file, a store or stdout, and only as far as its report allows."""

import os
import sys
from dataclasses import dataclass
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, cast

import typer

from tempoloom.app.cli.backend import Backend, Network
from tempoloom.app.cli.parameters import input_option
from tempoloom.app.terminal import say
from tempoloom.models.errors import BadOption
from tempoloom.models.options.stores import DestinationOptions

if TYPE_CHECKING:
    from tempoloom.app.stores import rows
    from tempoloom.app.stores.destinations import Store
    from tempoloom.models.report.report import Report

FALLS_SHORT = 3
"""The exit status when a report does not meet what was required of it."""


class FormatName(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"


Format = Annotated[
    FormatName | None, typer.Option(help="The format of stdout or of a folder's files.", show_default="csv")
]
Pace = Annotated[
    float | None, typer.Option(metavar="X", help="Write to stdout at X times the speed of the events' times.")
]
MaxError = Annotated[
    float | None,
    typer.Option(
        metavar="E", help="Exit with 3 if the report's error, or that of the sums, is above E (0 to 1)."
    ),
]
Checks = Annotated[
    Path | None,
    input_option("SQL queries with tolerances, in TOML. Exit with 3 if the logs' answers differ."),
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
    """To a plain file, to a store or, with neither, to stdout."""

    file: Path | None
    store: "Store | None" = None
    format: str | None = None
    pace: float | None = None

    @classmethod
    def to(cls, output: str, options: dict[str, Any], format: str | None, pace: float | None) -> Self:
        """It takes the options of the destination out of `options`."""
        from tempoloom.app.stores.destinations import Store, check_file

        given = {name: options.pop(name) for name in DestinationOptions.model_fields}
        writing = DestinationOptions.among(options["config"].under(given, given))
        if output == "-":
            if format == "parquet":
                raise BadOption("stdout takes csv or jsonl. For Parquet, name a file or a folder.")
            return cls(None, None, format, pace)
        if store := Store.at(output, writing, format):
            return cls(None, store, format, pace)
        check_file(output, writing, format)
        return cls(Path(output), None, format, pace)

    def check(self, backend: Backend) -> None:
        if self.pace is None:
            return
        if not (isfinite(self.pace) and self.pace > 0):
            raise BadOption("--pace must be above 0.")
        if self.file or self.store:
            raise BadOption("--pace is for a program that reads along. Write to stdout, with -o -.")
        backend.check_pace()

    def deliver(self, network: Network) -> bool:
        """Whether all of it was taken. A reader of stdout may stop early, which is no error."""
        if self.store:
            written = " and ".join(self.store.write(cast("rows.Network", network)))
        elif self.file:
            written = " and ".join(map(str, network.save(self.file)))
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
    checks: bool = False

    def __post_init__(self) -> None:
        if self.max_error is not None and not 0 <= self.max_error <= 1:
            raise BadOption("--max-error must be from 0 to 1.")

    def __bool__(self) -> bool:
        return self.shareable or self.checks or self.max_error is not None

    def check_private(self) -> None:
        if self.max_error is not None or self.checks:
            raise BadOption(
                f"{'--checks' if self.checks else '--max-error'} cannot go with differential privacy: "
                "whether a network passes depends on the real log, so handing over only those that do would "
                "void the guarantee."
            )

    def unmet(self, report: "Report") -> list[str]:
        found = []
        if self.max_error is not None and not report.error <= self.max_error:
            found.append(f"The error is {report.error:.4g}, above --max-error {self.max_error:g}.")
        sums = report.answers.sums_error if report.answers else 0
        if self.max_error is not None and sums > self.max_error:
            found.append(
                f"The sums are off by {sums:g} of their total, above --max-error {self.max_error:g}."
            )
        found += [f"The check {each.name!r} failed. {each.detail}" for each in report.failed_checks()]
        if report.checks and report.doubts:
            found.append("The synthetic file may have been misread, so the checks prove nothing.")
        if self.max_error is not None and report.doubts:
            found.append("The synthetic file may have been misread, so --max-error cannot be checked.")
        if self.shareable and report.sharing.advice != "share":
            found.append(f"The advice is {report.sharing.advice!r}, and --require-shareable needs 'share'.")
        return found

    def enforce(self, report: "Report") -> None:
        if unmet := self.unmet(report):
            say(*unmet)
            raise typer.Exit(FALLS_SHORT)
