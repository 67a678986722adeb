"""Files in the folder or the bucket that the operator names. The database says which there are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from tempoloom.workers.errors import DiskFull, Unavailable, explain
from tempoloom.workers.tables import new_id

BLOCK = 8 << 20
"""The bytes of one request. More are quicker from a bucket, and take more memory for each download."""


def check(place: str) -> None:
    """Refuse to start if files cannot be written and removed there."""
    try:
        with _opened(place) as (system, folder):
            if not _is_bucket(place):
                Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
            system.pipe_file(trial := f"{folder}/{new_id('trial')}", b"")
            system.rm_file(trial)
    except Unavailable as error:
        raise Unavailable(f"TEMPOLOOM_DOWNLOADS: cannot write to {place}: {error.__context__}") from None


def write(place: str, name: str, stream: BinaryIO) -> None:
    with _opened(place) as (system, folder), system.open(f"{folder}/{name}", "wb") as file:
        while data := stream.read(BLOCK):
            file.write(data)
        if not _is_bucket(place):  # the database is about to say that it is whole
            file.flush()
            os.fsync(file.fileno())


def read(place: str, name: str, start: int, stop: int) -> Iterator[bytes]:
    for offset in range(start, stop, BLOCK):
        with _opened(place) as (system, folder):
            data = system.cat_file(f"{folder}/{name}", start=offset, end=min(offset + BLOCK, stop))
        yield data


def remove(place: str, name: str) -> None:
    """A file that is gone is no error, but a folder that is not mounted is."""
    with _opened(place) as (system, folder):
        if not _is_bucket(place):
            system.info(folder)
        with suppress(FileNotFoundError):
            system.rm_file(f"{folder}/{name}")


def _is_bucket(place: str) -> bool:
    return not place.startswith("/")


@contextmanager
def _opened(place: str) -> Iterator[tuple[Any, str]]:
    """Each driver has errors of its own, so any in the block is taken for an outage."""
    import fsspec

    try:
        yield fsspec.url_to_fs(place.rstrip("/"), use_listings_cache=False)
    except Exception as error:
        if isinstance(explain(error), DiskFull):
            raise DiskFull from None
        raise Unavailable("The store of large downloads cannot be reached. Try again shortly.") from None
