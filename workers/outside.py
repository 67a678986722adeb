"""Files in the folder or the bucket that the operator names. The database says which there are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import exists, select

from tempoloom.workers import database
from tempoloom.workers.errors import Deleted, DiskFull, Unavailable, explain
from tempoloom.workers.tables import File

BLOCK = 8 << 20
"""The bytes of one request. More are quicker from a bucket, and take more memory for each download."""
MARK = ".tempoloom"
"""A file in each place. Without it an empty mount point would pass for one whose files are all removed."""


def check(place: str) -> None:
    """Refuse to start if files cannot be written there, or if those that were are not there."""
    with database.session() as db:
        is_new = not db.scalar(select(exists().where(File.place == place)))
    try:
        with _opened(place, marked=not is_new) as (system, folder):
            if not _is_bucket(place):
                Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            system.pipe_file(f"{folder}/{MARK}", b"")
    except Unavailable as error:
        raise Unavailable(f"TEMPOLOOM_DOWNLOADS: cannot use {place}: {error.__context__}") from None


def write(place: str, name: str, stream: BinaryIO) -> None:
    with _opened(place) as (system, folder), system.open(f"{folder}/{name}", "wb") as file:
        if not _is_bucket(place):
            os.fchmod(file.fileno(), 0o600)
        while data := stream.read(BLOCK):
            file.write(data)
        if not _is_bucket(place):  # the database is about to say that it is whole
            file.flush()
            os.fsync(file.fileno())


def read(place: str, name: str, start: int, stop: int) -> Iterator[bytes]:
    for offset in range(start, stop, BLOCK):
        data = None
        with _opened(place, marked=offset == start) as (system, folder), suppress(FileNotFoundError):
            data = system.cat_file(f"{folder}/{name}", start=offset, end=min(offset + BLOCK, stop))
        if data is None:
            raise Deleted
        yield data


def remove(place: str, name: str) -> None:
    with _opened(place) as (system, folder), suppress(FileNotFoundError):
        system.rm_file(f"{folder}/{name}")


def _is_bucket(place: str) -> bool:
    return not place.startswith("/")


@contextmanager
def _opened(place: str, *, marked: bool = True) -> Iterator[tuple[Any, str]]:
    """Each driver has errors of its own, so any in the block is taken for an outage."""
    import fsspec

    try:
        system, folder = fsspec.url_to_fs(place.rstrip("/"), use_listings_cache=False)
        if marked:
            system.info(f"{folder}/{MARK}")
        yield system, folder
    except Exception as error:
        if isinstance(explain(error), DiskFull):
            raise DiskFull from None
        raise Unavailable("The store of large downloads cannot be reached. Try again shortly.") from None
