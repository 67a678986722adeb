"""Logs, generators and networks, as the files that resources keep."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

from tempoloom.models.column_names import every_name
from tempoloom.models.files.read import read, read_friends
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.generators.generator import Generator
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.workers import database, files, readings
from tempoloom.workers.errors import Deleted, Document, blaming
from tempoloom.workers.files import path_of
from tempoloom.workers.findings import Facts
from tempoloom.workers.tables import Resource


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
        "columns": every_name(described.layout),
        "has_ids": fitted.facts.has_ids,
        "has_id_shapes": fitted.facts.has_id_shapes,
        "facts": Facts(outline=described.outline).model_dump(mode="json"),
        "guarantee": fitted.guarantee and fitted.guarantee.model_dump(),
    }


def store_generator(fitted: Generator, holder: str, resource_id: str | None = None) -> list[str]:
    """Draft the file that is sampled, and the one without real ids. Return their names."""
    contents = {"generator": fitted.dumps(with_ids=fitted.description.ids is not None)}
    if fitted.description.ids is not None and not fitted.description.holds_log:
        contents["generator without ids"] = fitted.dumps()
    for name, content in contents.items():
        files.store(io.BytesIO(content), name, holder, resource_id)
    return list(contents)


@contextmanager
def opened(resource_id: str, name: str) -> Iterator[BinaryIO]:
    with files.fetched(resource_id, name) as stream:
        if stream is None:
            raise Deleted
        yield stream
