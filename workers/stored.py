"""Logs, generators and networks, as the files that resources keep."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from typing import BinaryIO

import polars as pl
from pydantic import BaseModel

from tempoloom.models.files.read import read, read_friends
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.generators.generator import Generator
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.workers import database, files, readings
from tempoloom.workers.errors import Deleted, Document, blaming
from tempoloom.workers.files import path_of
from tempoloom.workers.findings import Facts
from tempoloom.workers.tables import Resource


class Header(BaseModel):
    """What a snapshot holds besides its tables."""

    layout: Layout
    method: str
    options: SampleOptions
    fingerprint: str
    fitting: FitOptions | None = None
    period: tuple[int, int, int] | None = None
    guarantee: Guarantee | None = None


PROVENANCE = Header.model_fields.keys() - {"layout"}


def resource(resource_id: str | None) -> Resource:
    with database.session() as db:
        if resource_id is None or (found := db.get(Resource, resource_id)) is None:
            raise Deleted
        return found


def log(result: Resource) -> EdgeLog:
    """The log that a result is made from, read as it was when the result was asked for."""
    dataset_id, reading = str(result.dataset_id), readings.of(result)
    node_table = opened(dataset_id, reading.node_file) if reading.node_file else nullcontext()
    with opened(dataset_id, "log") as events, node_table as nodes:
        given = path_of(events), reading.options, path_of(nodes) if nodes else None
        if result.options.get("epsilon") is not None:  # one record may have decided the recipe's guesses
            return read_strictly(*given).log
        return read(*given, reading.recipe)


def friends(stream: BinaryIO | None, real: EdgeLog) -> Ints | None:
    with blaming("friends"):
        return read_friends(path_of(stream), real) if stream else None


def generator(resource_id: str) -> Generator:
    with opened(resource_id, "generator") as stream:
        return Generator.loads(stream.read())


def about(fitted: Generator) -> Document:
    """A generator's details, all from the generator itself."""
    described = fitted.description
    return {
        "events": described.events,
        "holds_log": described.holds_log,
        "columns": [column.name for column in (*described.layout.columns, *described.layout.node_columns)],
        "has_ids": described.ids is not None,
        "facts": Facts(outline=described.outline).model_dump(mode="json"),
        "guarantee": fitted.guarantee and fitted.guarantee.model_dump(),
    }


def store_generator(fitted: Generator, holder: str, resource_id: str | None = None) -> list[str]:
    """Draft the file that is sampled, the one without real ids, and the statement. Return their names."""
    contents = {"generator": fitted.dumps(with_ids=fitted.description.ids is not None)}
    if fitted.description.ids is not None and not fitted.description.holds_log:
        contents["generator without ids"] = fitted.dumps()
    if fitted.guarantee:
        contents["statement.html"] = fitted.guarantee.html().encode()
    for name, content in contents.items():
        files.store(io.BytesIO(content), name, holder, resource_id)
    return list(contents)


def write_snapshot(network: EdgeLog, stream: BinaryIO) -> None:
    """A network, or the base of a large one, exactly as sampled.

    Its downloads lack the provenance, and reading one renumbers it.
    """
    made = network.provenance
    assert made is not None
    header = Header(layout=network.layout, **{name: getattr(made, name) for name in PROVENANCE})
    tables = {
        "events": pl.DataFrame({"source": network.source, "target": network.target, "time": network.time}),
        "ids": pl.DataFrame({"id": network.ids, "origin": made.origin}),
        "attributes": network.attributes,
        "nodes": network.nodes,
        "blank ends": None if network.blank_end is None else pl.DataFrame({"end": network.blank_end}),
    }
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("header", header.model_dump_json())
        for name, table in tables.items():
            if table is not None:
                table.write_parquet(packed := io.BytesIO())
                archive.writestr(name, packed.getbuffer())


def network(resource_id: str) -> EdgeLog:
    """Read what `write_snapshot` wrote."""
    with opened(resource_id, "snapshot") as stream, zipfile.ZipFile(stream) as archive:
        header = Header.model_validate_json(archive.read("header"))
        tables = {
            name: pl.read_parquet(archive.read(name)) for name in archive.namelist() if name != "header"
        }
    source, target, time = (column.to_numpy(writable=True) for column in tables["events"])
    ids, origin = tables["ids"]
    made = Provenance(
        origin=origin.to_numpy(writable=True), **{name: getattr(header, name) for name in PROVENANCE}
    )
    blank = tables["blank ends"].to_series().to_numpy() if "blank ends" in tables else None
    columns, nodes = tables.get("attributes"), tables.get("nodes")
    return EdgeLog(source, target, time, ids, header.layout, columns, nodes, made, blank_end=blank)


@lru_cache(maxsize=1)
def stream(network_id: str) -> Stream:
    """A network that is made of copies of its snapshot. A worker keeps it for the next part."""
    return generator(str(resource(network_id).generator_id)).stream_of(network(network_id))


def measured(network_id: str) -> tuple[EdgeLog, float]:
    """What a report measures of a network, and its share of the whole."""
    if (row := resource(network_id)).details.get("copies", 1) == 1:
        return network(row.id), 1
    whole = stream(row.id)
    return whole.measured(), whole.measured_share


@contextmanager
def opened(resource_id: str, name: str) -> Iterator[BinaryIO]:
    with files.fetched(resource_id, name) as stream:
        if stream is None:
            raise Deleted
        yield stream
