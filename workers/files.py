"""Files in the database, as rows of 1 MiB, so that workers share no disk and nothing is held in memory whole.

Large downloads may be kept `outside` instead. A file is written as a draft under the name of a holder, and
becomes visible in the transaction that accepts the upload or finishes the job. The drafts of a holder that is
gone are removed.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from sqlalchemy import ColumnElement, delete, exists, func, insert, select, update
from sqlalchemy.orm import Session

from tempoloom.workers import database, outside, quota
from tempoloom.workers.errors import Deleted, DiskFull, Unavailable
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Chunk, File, Now, Resource, new_id

CHUNK = 1 << 20
RESERVE = 16 * CHUNK
"""Kept free beside SQLite, which needs room even to record a failure or to delete."""
BULK = 6
"""How many times longer than usual to wait for the database while storing, which may keep its disk busy."""
_ORPHAN = File.resource_id.is_(None) & File.holder.is_(None)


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


def store_download(stream: BinaryIO, name: str, holder: str, resource_id: str) -> None:
    """Like `store`, but a large one goes to the operator's folder or bucket, if there is one."""
    place, size, file_id = settings().downloads, stream.seek(0, os.SEEK_END), new_id("file")
    if place is None or size < settings().large_download_bytes:
        store(stream, name, holder, resource_id)
        return
    stream.seek(0)
    digest = hashlib.file_digest(cast(BufferedReader, stream), "sha256").hexdigest()
    draft = {"name": name, "holder": holder, "resource_id": resource_id, "size": size, "sha256": digest}
    with database.session() as db:  # first, so that a sweep finds what a killed writer leaves
        db.execute(insert(File).values(id=file_id, place=place, **draft))
    stream.seek(0)
    outside.write(place, file_id, stream)
    with database.session() as db:
        is_wanted = db.scalar(select(File.holder).filter_by(id=file_id))
    if not is_wanted:  # a sweep has been here before the bytes
        outside.remove(place, file_id)
        raise Deleted


def touch(holder: str) -> None:
    """Show that an upload is still going on."""
    with database.session() as db:
        db.execute(update(File).filter_by(holder=holder).values(touched_at=Now()))


def publish(db: Session, holder: str, resource: Resource) -> None:
    """Make a job's drafts whole, if they fit in the quota."""
    made = db.scalar(select(func.sum(File.size)).filter_by(resource_id=resource.id, holder=None)) or 0
    expected = int(made), resource.details.get("expected_bytes", 0)
    _publish(db, resource.owner, File.holder == holder, expected)


def adopt(db: Session, holder: str, names: Collection[str], resource_id: str) -> None:
    """Publish some of an upload's drafts as the files of a new resource."""
    owner, drafts = db.get_one(Resource, resource_id).owner, (File.holder == holder) & File.name.in_(names)
    if _publish(db, owner, drafts, resource_id=resource_id) != len(names):
        raise Unavailable("The upload stalled for too long and was dropped. Send it again.")


def _publish(
    db: Session, owner: str, drafts: ColumnElement[bool], expected: tuple[int, int] = (0, 0), **values: str
) -> int:
    if size := db.scalar(select(func.sum(File.size)).where(drafts)):
        quota.check(db, owner, int(size), *expected)
    return database.changed(db, update(File).where(drafts).values(holder=None, **values))


def abandon(db: Session, which: ColumnElement[bool]) -> None:
    """Give up drafts. `purge` then removes them."""
    db.execute(update(File).where(File.holder.is_not(None), which).values(holder=None, resource_id=None))


def release(db: Session, which: ColumnElement[bool]) -> None:
    """The same for whole files."""
    db.execute(update(File).where(File.holder.is_(None), which).values(resource_id=None))


def has_orphans_outside() -> bool:
    with database.session() as db:
        return bool(db.scalar(select(exists().where(_ORPHAN, File.place.is_not(None)))))


def purge_outside() -> None:
    """Remove the files outside that belong to nothing. While their store is away, their rows stay."""
    with database.session() as db:
        orphans = db.scalars(select(File).where(_ORPHAN, File.place.is_not(None))).all()
    away = dict[str, Unavailable]()
    for file_id, place in ((each.id, str(each.place)) for each in orphans):
        try:
            if place not in away:
                outside.remove(place, file_id)
                with database.session() as db:
                    db.execute(delete(File).filter_by(id=file_id))
        except Unavailable as error:
            away[place] = error
    if away:
        raise away.popitem()[1]


def purge() -> None:
    """The same in the database, a few rows at a time so that other writers get their turn."""
    with database.session() as db:
        orphans = db.scalars(select(File.id).where(_ORPHAN, File.place.is_(None))).all()
        for file_id in orphans:
            last = db.scalar(select(func.max(Chunk.number)).filter_by(file_id=file_id)) or 0
            for number in range(last, 0, -4):
                db.execute(delete(Chunk).where(Chunk.file_id == file_id, Chunk.number >= number))
            db.execute(delete(File).filter_by(id=file_id))
    if orphans:
        database.scrub()


def find(resource_id: str, name: str, holder: str | None = None) -> File | None:
    """A whole file or, given a `holder`, its draft."""
    with database.session() as db:
        return db.scalar(select(File).filter_by(resource_id=resource_id, name=name, holder=holder))


def read(file: File, start: int, stop: int) -> Iterator[bytes]:
    """A range of a file. No connection is held between chunks, however slow the download."""
    if file.place is not None:
        yield from outside.read(file.place, file.id, start, stop)
        return
    for offset in range(start - start % CHUNK, stop, CHUNK):
        with database.session() as db:
            data = db.scalar(select(Chunk.data).filter_by(file_id=file.id, number=offset // CHUNK))
        if data is None:
            raise Deleted
        yield data[max(start - offset, 0) : stop - offset]


@contextmanager
def fetched(resource_id: str, name: str, holder: str | None = None) -> Iterator[BinaryIO | None]:
    """A local copy, if there is such a file. It has no name on disk, so not even SIGKILL leaves it behind."""
    if (file := find(resource_id, name, holder)) is None:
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
