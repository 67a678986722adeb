"""Networks as they were sampled. Their downloads lack the provenance, and reading one renumbers it.

Each chunk is a stored file of its own: a zip archive of Parquet tables.
"""

import io
import zipfile
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import count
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
from tempoloom.workers import files, stored
from tempoloom.workers.errors import Deleted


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
    is_continued: bool = False
    """Whether the network is made in several chunks."""


PROVENANCE = Header.model_fields.keys() - {"layout", "is_continued"}


def name_of(place: int) -> str:
    return f"snapshot {place}" if place else "snapshot"


def write(chunk: Chunk, stream: BinaryIO, *, is_continued: bool = False) -> None:
    log, number, entry = chunk
    made = log.provenance
    assert made is not None
    provenance = {name: getattr(made, name) for name in PROVENANCE}
    tables = {
        "events": pl.DataFrame({"source": log.source, "target": log.target, "time": log.time}),
        "ids": pl.DataFrame({"id": log.ids, "origin": made.origin}),
        "numbers": pl.DataFrame({"number": number}) if is_continued else None,
        "entries": None if entry is None else pl.DataFrame({"entry": entry}),
        "attributes": log.attributes,
        "nodes": log.nodes,
        "blank ends": None if log.blank_end is None else pl.DataFrame({"end": log.blank_end}),
    }
    with zipfile.ZipFile(stream, "w") as archive:
        header = Header(layout=log.layout, is_continued=is_continued, **provenance)
        archive.writestr("header", header.model_dump_json())
        for name, table in tables.items():
            if table is not None:
                table.write_parquet(packed := io.BytesIO())
                archive.writestr(name, packed.getbuffer())


def read(resource_id: str, place: int, holder: str | None = None) -> tuple[Chunk, Header] | None:
    """A chunk, if there is one: a published one or, given a `holder`, its draft."""
    with files.fetched(resource_id, name_of(place), holder) as stream:
        if stream is None:
            return None
        archive = zipfile.ZipFile(stream)
        header = Header.model_validate_json(archive.read("header"))
        tables = {
            name: pl.read_parquet(archive.read(name)) for name in archive.namelist() if name != "header"
        }
    source, target, time = (column.to_numpy(writable=True) for column in tables["events"])
    ids, origin = tables["ids"]
    blank, number, entry = (
        tables[name].to_series().to_numpy() if name in tables else None
        for name in ("blank ends", "numbers", "entries")
    )
    made = Provenance(
        origin=origin.to_numpy(writable=True), **{name: getattr(header, name) for name in PROVENANCE}
    )
    columns = tables.get("attributes"), tables.get("nodes")
    log = ExportableLog(source, target, time, ids, header.layout, *columns, made, blank_end=blank)
    return Chunk(log, np.arange(len(ids)) if number is None else number, entry), header


def base_of(resource_id: str) -> Base:
    """The chunks. Each later one is read when a pass reaches it, so it need not be there yet."""
    if (first := read(resource_id, 0)) is None:
        raise Deleted
    return Base(first[0], partial(later, resource_id) if first[1].is_continued else None)


def later(resource_id: str, holder: str | None = None) -> Iterator[Chunk]:
    """The chunks after the first."""
    for place in count(1):
        if (found := read(resource_id, place, holder)) is None:
            stored.resource(resource_id)  # it has ended, unless it was deleted
            return
        yield found[0]


def stream(network_id: str) -> Stream:
    """A stored network. A worker keeps it for the next part of the same job, as a retry makes it anew."""
    return _stream(network_id, stored.resource(network_id).job_id)


@lru_cache(maxsize=1)
def _stream(network_id: str, _job_id: str | None) -> Stream:
    row = stored.resource(network_id)
    about = stored.generator(str(row.generator_id)).description
    planned = row.details.get("planned") or row.details["events"]
    return Stream(base_of(network_id), row.details.get("copies", 1), planned, about)


def measured(network_id: str) -> tuple[EdgeLog, float]:
    """What a report measures of a network, and its share of the whole."""
    if stored.resource(network_id).details.get("copies", 1) == 1 and not (base := base_of(network_id)).later:
        return base.opening, 1
    return stream(network_id).measured()
