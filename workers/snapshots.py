"""Networks as they were sampled. Their downloads lack the provenance, and reading one renumbers it.

A snapshot is a zip archive with a folder of Parquet tables for each chunk. The first chunk's is its root.
"""

import io
import os
import weakref
import zipfile
from collections.abc import Iterable
from functools import lru_cache
from typing import BinaryIO

import numpy as np
import polars as pl
from pydantic import BaseModel

from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.streaming.chunks import Base, Chunk
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Layout
from tempoloom.models.log import ALL_TIME, EdgeLog, Provenance
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.workers import stored


class Header(BaseModel):
    """What a snapshot holds besides its tables."""

    layout: Layout
    method: str
    options: SampleOptions
    fingerprint: str
    fitting: FitOptions | None = None
    period: tuple[int, int, int] | None = None
    guarantee: Guarantee | None = None
    window: tuple[int, int] = ALL_TIME


PROVENANCE = Header.model_fields.keys() - {"layout"}


def write(chunks: Iterable[Chunk], stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for count, (log, number, entry) in enumerate(chunks):
            made = log.provenance
            assert made is not None
            if not count:
                header = Header(layout=log.layout, **{name: getattr(made, name) for name in PROVENANCE})
                archive.writestr("header", header.model_dump_json())
            tables = {
                "events": pl.DataFrame({"source": log.source, "target": log.target, "time": log.time}),
                "ids": pl.DataFrame({"id": log.ids, "origin": made.origin}),
                "numbers": pl.DataFrame({"number": number}) if count else None,
                "entries": None if entry is None else pl.DataFrame({"entry": entry}),
                "attributes": log.attributes,
                "nodes": log.nodes,
                "blank ends": None if log.blank_end is None else pl.DataFrame({"end": log.blank_end}),
            }
            for name, table in tables.items():
                if table is not None:
                    table.write_parquet(packed := io.BytesIO())
                    archive.writestr(_folder(count) + name, packed.getbuffer())


def read(stream: BinaryIO) -> Base:
    """The chunks. It keeps the file open for the later ones."""
    archive = zipfile.ZipFile(own := os.fdopen(os.dup(stream.fileno()), "rb"))
    header, names = Header.model_validate_json(archive.read("header")), set(archive.namelist())

    def chunk(count: int) -> Chunk:
        def table(name: str) -> pl.DataFrame | None:
            name = _folder(count) + name
            return pl.read_parquet(archive.read(name)) if name in names else None

        events, nodes, numbers, entries = map(table, ("events", "ids", "numbers", "entries"))
        blank = table("blank ends")
        assert events is not None
        assert nodes is not None
        source, target, time = (column.to_numpy(writable=True) for column in events)
        ids, origin = nodes
        made = Provenance(
            origin=origin.to_numpy(writable=True), **{name: getattr(header, name) for name in PROVENANCE}
        )
        log = ExportableLog(
            source,
            target,
            time,
            ids,
            header.layout,
            table("attributes"),
            table("nodes"),
            made,
            blank_end=None if blank is None else blank.to_series().to_numpy(),
        )
        number = np.arange(len(ids)) if numbers is None else numbers.to_series().to_numpy()
        return Chunk(log, number, None if entries is None else entries.to_series().to_numpy())

    later = range(1, sum(name.endswith("events") for name in names))
    base = Base(chunk(0), (lambda: map(chunk, later)) if later else None)
    weakref.finalize(base, own.close)
    return base


def base_of(resource_id: str) -> Base:
    with stored.opened(resource_id, "snapshot") as stream:
        return read(stream)


@lru_cache(maxsize=1)
def stream(network_id: str) -> Stream:
    """A stored network. A worker keeps it for the next part."""
    row = stored.resource(network_id)
    about = stored.generator(str(row.generator_id)).description
    return Stream(base_of(network_id), row.details.get("copies", 1), row.details["events"], about)


def measured(network_id: str) -> tuple[EdgeLog, float]:
    """What a report measures of a network, and its share of the whole."""
    if stored.resource(network_id).details.get("copies", 1) == 1 and not (base := base_of(network_id)).later:
        return base.opening, 1
    return stream(network_id).measured()


def _folder(chunk: int) -> str:
    return f"{chunk}/" if chunk else ""
