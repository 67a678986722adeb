"""The API's children that read uploads, so that its own memory stays small whatever arrives."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from queue import LifoQueue
from typing import BinaryIO

from pydantic import BaseModel, Field
from sqlalchemy.exc import SQLAlchemyError

from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.workers import database, files
from tempoloom.workers.child import Child, Died
from tempoloom.workers.errors import Document, OutOfMemory, Unavailable
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import File, new_id


class Intake(BaseModel):
    """What a reader is asked to check."""

    holder: str = Field(default_factory=lambda: new_id("upload"))
    names: list[str] = []
    """Of the uploads: generator, or some of log, nodes, synthetic and friends."""
    log_field: str = "file"
    dataset_id: str = ""
    """Supplies the log and nodes that were not uploaded."""
    makes_dataset: bool = False
    reading: ReadOptions = ReadOptions()
    evaluation: EvaluateOptions | None = None


class Findings(BaseModel):
    drafts: list[str] = []
    """The files that were stored, and now wait to be adopted."""
    options: Document = {}
    details: Document = {}
    parts: list[Document] = []


class Readers:
    """A few children, started on first use. An upload waits its turn for one."""

    def __init__(self) -> None:
        self.all: list[Child] = []
        self.closed = False
        self.idle = LifoQueue[Child | None]()
        for _ in range(settings().readers):
            self.idle.put(None)

    @contextmanager
    def borrow(self) -> Iterator[Child]:
        child = self.idle.get()
        try:
            self.check_open()
            if child is None:
                self.all.append(child := Child("tempoloom.workers.intake", keep_below=400 << 20))
            yield child
        finally:
            if child and not self.closed:
                child.warm()
            self.idle.put(child)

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
def taken_in(intake: Intake, uploads: Mapping[str, BinaryIO]) -> Iterator[Findings]:
    """Check and store uploads. What the block does not adopt is removed."""

    def watch(step: str, done: float) -> None:
        readers().check_open()
        files.touch(intake.holder)

    request = intake.model_dump(mode="json") | {"names": list(uploads)}
    for stream in uploads.values():
        stream.fileno()  # moves a small upload from memory to a file
        stream.flush()
    try:
        with readers().borrow() as child:
            findings = Findings(**child.call(request, list(uploads.values()), watch))
        yield findings
    except Died as death:
        readers().check_open()
        if death.args[0] == -signal.SIGKILL:
            raise OutOfMemory(
                "The system killed the reading of this file, most likely for want of memory."
            ) from None
        raise
    finally:
        with suppress(SQLAlchemyError):  # a sweep would do it later
            with database.session() as db:
                files.abandon(db, File.holder == intake.holder)
            files.purge()
