"""Downloads, each of one stored file or of several that were written by the parts of a job.

Joining those by copying would take one worker about as long as all the others took to write them.
"""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from tempoloom.workers import database, files
from tempoloom.workers.errors import Document
from tempoloom.workers.tables import File, Resource

DIGEST = "sha256 of "
"""How the keys begin, among a resource's details, that say that a file in parts is complete."""


class Download(NamedTuple):
    parts: list[File]
    sha256: str

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def read(self, start: int, stop: int) -> Iterator[bytes]:
        for part in self.parts:
            if start < part.size and stop > 0:
                yield from files.read(part, max(start, 0), min(stop, part.size))
            start, stop = start - part.size, stop - part.size


def downloads(row: Resource) -> dict[str, Download]:
    """The complete files of a resource, by name."""
    found = {file.name: Download([file], file.sha256) for file in row.files}
    for key, digest in row.details.items():
        if (name := key.removeprefix(DIGEST)) != key:
            parts = [file for file in row.files if file.name.startswith(f"{name}/")]
            found[name] = Download(sorted(parts, key=lambda part: part.name), digest)
    return found


def part_name(name: str, part: int) -> str:
    return f"{name}/{part:04}"


def parts(resource_id: str, name: str) -> list[File]:
    stored = select(File).filter_by(resource_id=resource_id, holder=None).order_by(File.name)
    with database.session() as db:
        return list(db.scalars(stored.where(File.name.startswith(f"{name}/"))))


def drop(db: Session, row: Resource) -> None:
    """Give up all of a resource's files, and with them the downloads that were sealed."""
    files.release(db, File.resource_id == row.id)
    row.details = {key: each for key, each in row.details.items() if not key.startswith((DIGEST, "preview"))}


def seal(name: str, parts: list[File], ending: bytes) -> Document:
    """The details that make one download of a file's parts, and of a last one that is still a draft."""
    digest = hashlib.sha256()
    for part in parts:
        for data in files.read(part, 0, part.size):
            digest.update(data)
    digest.update(ending)
    return {DIGEST + name: digest.hexdigest()}
