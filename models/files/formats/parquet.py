"""Parquet."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from queue import Empty, Full, Queue
from threading import Event
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from tempoloom.models.errors import BadFile
from tempoloom.models.files import limits
from tempoloom.models.files.formats.typed import from_frame
from tempoloom.models.files.frames import CHUNK_ROWS, Chunk
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table

MAGIC = b"PAR1"


def recognise(data: bytes, recipe: Recipe) -> bool:
    return data.startswith(MAGIC)


def write(chunks: Iterable[Chunk], stream: IO[bytes], header: bool) -> None:
    """Write typed columns. polars pulls rows on a thread of its own, so they reach it through a queue."""
    frames = (chunk.typed() for chunk in chunks)
    first = next(frames)
    queue, ended = Queue[pl.DataFrame](1), Event()

    def source(*wishes: object) -> Iterator[pl.DataFrame]:
        while not ended.is_set() or not queue.empty():
            with suppress(Empty):
                yield queue.get(timeout=0.01)

    def send(frame: pl.DataFrame) -> bool:
        """Whether polars was still there to take it."""
        while not sink.done():
            with suppress(Full):
                queue.put(frame, timeout=0.1)
                return True
        return False

    with ThreadPoolExecutor(1) as pool:
        rows = register_io_source(source, schema=first.schema)
        sink = pool.submit(lambda: rows.sink_parquet(stream, row_group_size=CHUNK_ROWS))
        try:
            all(send(frame.cast(first.schema)) for frame in chain([first], frames))
        finally:
            ended.set()
    if error := sink.exception():
        raise OSError(f"Parquet cannot be written: {error}") from error


def read(data: bytes, recipe: Recipe) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_scan(scan)
        return from_frame(scan.collect().drop("__index_level_0__", strict=False), "Parquet", recipe)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OverflowError, ValueError) as error:
        raise BadFile(f"The Parquet file is damaged or cut short: {str(error).splitlines()[0]}") from None
