"""Files in the database, as rows of 1 MiB, so that workers share no disk and nothing is held in memory whole.

A file is written as a draft under the name of a holder, and becomes visible in the transaction that accepts
the upload or finishes the job. The drafts of a holder that is gone are removed.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.orm import Session

from tempoloom.workers import database, quota
from tempoloom.workers.errors import Deleted, DiskFull, Unavailable
from tempoloom.workers.tables import Chunk, File, Now, Resource, new_id

CHUNK = 1 << 20
RESERVE = 16 * CHUNK
"""Kept free beside SQLite, which needs room even to record a failure or to delete."""
BULK = 6
"""How many times longer than usual to wait for the database while storing, which may keep its disk busy."""


def store(stream: BinaryIO, name: str, holder: str, resource_id: str | None = None) -> None:
    """Write the whole of a stream as a draft."""
    file_id, digest, number = new_id("file"), hashlib.sha256(), 0
    stream.seek(0)
    with database.patient(BULK), database.session() as db:
        db.execute(insert(File).values(id=file_id, name=name, holder=holder, resource_id=resource_id))
        while data := stream.read(CHUNK):
            if (path := database.sqlite_path()) and shutil.disk_usage(path).free < RESERVE:
                raise DiskFull
            db.execute(insert(Chunk), {"file_id": file_id, "number": number, "data": data})
            digest.update(data)
            number += 1
        db.execute(update(File).filter_by(id=file_id).values(size=stream.tell(), sha256=digest.hexdigest()))


def touch(holder: str) -> None:
    """Show that an upload is still going on."""
    with database.session() as db:
        db.execute(update(File).filter_by(holder=holder).values(touched_at=Now()))


def publish(db: Session, holder: str, owner: str) -> None:
    """Make a job's drafts whole, if they fit in the quota."""
    _publish(db, owner, File.holder == holder)


def adopt(db: Session, holder: str, names: Collection[str], resource_id: str) -> None:
    """Publish some of an upload's drafts as the files of a new resource."""
    owner, drafts = db.get_one(Resource, resource_id).owner, (File.holder == holder) & File.name.in_(names)
    if _publish(db, owner, drafts, resource_id=resource_id) != len(names):
        raise Unavailable("The upload stalled for too long and was dropped. Send it again.")


def _publish(db: Session, owner: str, drafts: ColumnElement[bool], **values: str) -> int:
    if size := db.scalar(select(func.sum(File.size)).where(drafts)):
        quota.check(db, owner, int(size))
    return database.changed(db, update(File).where(drafts).values(holder=None, **values))


def abandon(db: Session, which: ColumnElement[bool]) -> None:
    """Give up drafts. `purge` then removes them."""
    db.execute(update(File).where(File.holder.is_not(None), which).values(holder=None, resource_id=None))


def purge() -> None:
    """Remove the files that belong to nothing, a few rows at a time so that other writers get their turn."""
    with database.session() as db:
        orphans = db.scalars(select(File.id).filter_by(resource_id=None, holder=None)).all()
        for file_id in orphans:
            last = db.scalar(select(func.max(Chunk.number)).filter_by(file_id=file_id)) or 0
            for number in range(last, 0, -4):
                db.execute(delete(Chunk).where(Chunk.file_id == file_id, Chunk.number >= number))
            db.execute(delete(File).filter_by(id=file_id))
    if orphans:
        database.scrub()


def find(resource_id: str, name: str) -> File | None:
    with database.session() as db:
        return db.scalar(select(File).filter_by(resource_id=resource_id, name=name, holder=None))


def read(file: File, start: int, stop: int) -> Iterator[bytes]:
    """A range of a file. No connection is held between chunks, however slow the download."""
    for offset in range(start - start % CHUNK, stop, CHUNK):
        with database.session() as db:
            data = db.scalar(select(Chunk.data).filter_by(file_id=file.id, number=offset // CHUNK))
        if data is None:
            raise Deleted
        yield data[max(start - offset, 0) : stop - offset]


@contextmanager
def fetched(resource_id: str, name: str) -> Iterator[BinaryIO | None]:
    """A local copy, if there is such a file. It has no name on disk, so not even SIGKILL leaves it behind."""
    if (file := find(resource_id, name)) is None:
        yield None
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(read(file, 0, file.size))
        copy.seek(0)
        yield copy


def path_of(stream: BinaryIO) -> Path:
    """A path to the start of an open file that has no name."""
    stream.seek(0)
    return Path(f"/dev/fd/{stream.fileno()}")
