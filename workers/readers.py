"""The API's children that read uploads, so that its own memory stays small whatever arrives."""

import logging
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import BinaryIO

from sqlalchemy.exc import SQLAlchemyError

from tempoloom.models.errors import BadFile, TempoloomError
from tempoloom.workers import database, files, logs, quota
from tempoloom.workers.child import Child, Died, Limits
from tempoloom.workers.errors import OutOfMemory, Unavailable
from tempoloom.workers.findings import Findings, Intake
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import File
from tempoloom.workers.turns import Turns


class Readers:
    """A few children, started on first use. Keys take turns for them."""

    def __init__(self) -> None:
        self.all: list[Child] = []
        self.idle: list[Child] = []
        self.turns = Turns(settings().readers)
        self.closed = False

    @contextmanager
    def borrow(self, owner: str) -> Iterator[Child]:
        with self.turns.take(owner):
            self.check_open()
            try:
                child = self.idle.pop()
            except IndexError:
                self.all.append(child := Child("tempoloom.workers.intake", keep_below=400 << 20))
            try:
                yield child
            finally:
                if not self.closed:
                    child.warm()
                self.idle.append(child)

    def check_open(self) -> None:
        if self.closed:
            raise Unavailable("The service is stopping. Send the upload again.")

    def close(self) -> None:
        self.closed = True
        for child in self.all:
            child.process.kill()
            child.process.wait()


@cache
def readers() -> Readers:
    return Readers()


@contextmanager
def taken_in(intake: Intake, uploads: Mapping[str, BinaryIO], owner: str) -> Iterator[Findings]:
    """Check and store uploads. What the block does not adopt is removed."""

    def watch(step: str, done: float) -> None:
        readers().check_open()
        files.touch(intake.holder)

    request = intake.model_dump(mode="json") | {"names": list(uploads)}
    for stream in uploads.values():
        stream.fileno()  # moves a small upload from memory to a file
        stream.flush()
    if size := sum(os.fstat(stream.fileno()).st_size for stream in uploads.values()):
        with database.session() as db:  # to spare the reading; the transaction that accepts it checks again
            quota.check(db, owner, size)
    try:
        with readers().borrow(owner) as child:
            findings = Findings(**child.call(request, list(uploads.values()), watch, _limits(len(uploads))))
        yield findings
    except Died as death:
        readers().check_open()
        raise _cause_of_death(death.args[0]) from None
    finally:
        with suppress(SQLAlchemyError):  # a sweep would do it later
            with database.session() as db:
                files.abandon(db, File.holder == intake.holder)
            files.purge()


def _limits(uploads: int) -> Limits:
    """A reader watches the time itself, but cannot while it is inside a library's compiled code."""
    given = settings()
    memory = min(
        (given.max_read_memory, "TEMPOLOOM_MAX_READ_MEMORY"),
        (given.max_job_memory, "TEMPOLOOM_MAX_JOB_MEMORY"),
    )
    return Limits(
        *memory, given.max_read_seconds * max(uploads, 1), "TEMPOLOOM_MAX_READ_SECONDS for each file"
    )


def _cause_of_death(status: int) -> TempoloomError:
    logs.event("a reader died", logging.WARNING, status=status)
    if status in (-signal.SIGKILL, -signal.SIGABRT):  # the second is how Rust takes a refused allocation
        return OutOfMemory("The reading of this file was ended, most likely for want of memory.")
    return BadFile(f"Reading this file crashed the reader, with status {status}. It may be damaged.")
