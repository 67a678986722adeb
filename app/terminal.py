"""Messages and progress, on stderr: a bar on a terminal, and plain lines elsewhere."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from tempoloom.models import progress

if TYPE_CHECKING:
    from tempoloom.models.attributes.screen import ColumnNote
    from tempoloom.models.files.skips import Skip


def printable(text: str) -> str:
    """Text from a file, with what a terminal would obey spelled out instead."""
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def say(*lines: str) -> None:
    print(printable("\n".join(lines)), file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)


def skipped(skip: "Skip") -> str:
    lines = ", ".join(map(str, skip.lines)) + ", ..." * (skip.rows > len(skip.lines))
    s = "s" * (skip.rows > 1)
    return f"Skipped {skip.rows:,} row{s}: {skip.reason} (line{s} {lines})."


def warn_of(skips: list["Skip"], warnings: list[str]) -> None:
    """Tell of the rows that the reader skipped, and of its doubts."""
    for message in [*warnings, *map(skipped, skips)]:
        logging.getLogger("tempoloom").warning(message)


def warn_of_columns(notes: Iterable["ColumnNote"]) -> None:
    """Name each column that will not come out as it went in."""
    for note in notes:
        if not note.public and (note.action != "kept" or note.stand_ins or note.screened_kept):
            column = "Column" if note.table == "events" else "Node column"
            message = f"{column} {note.name!r} is {note.action}: {note.reason}."
            logging.getLogger("tempoloom").warning(message)


@contextmanager
def showing_progress(wanted: bool = True) -> Iterator[None]:
    with nullcontext() if not wanted else _bar() if sys.stderr.isatty() else _lines():
        yield


@contextmanager
def _lines() -> Iterator[None]:
    seen: set[str] = set()

    def listener(step: str, done: float) -> None:
        if step not in seen:
            seen.add(step)
            say(f"{done:4.0%} {step}")

    with progress.watch(listener):
        yield


@contextmanager
def _bar() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=1)
        with progress.watch(lambda step, done: bar.update(task, description=step, completed=done)):
            yield
