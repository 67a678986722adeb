"""The table of sources. Each fetches a file into memory, which the reader or a service then takes."""

import os
import posixpath
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from tempoloom.app.addresses import has_wildcard, is_url, shown
from tempoloom.app.config import Config
from tempoloom.app.remote import RemoteDataset
from tempoloom.app.stores import folders
from tempoloom.app.stores.gathering import gathered
from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.parts import Part, zipped
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.stores import SourceOptions
from tempoloom.models.relations import Relation

Given = TypeVar("Given")
SQLITE = b"SQLite format 3\0"


class SourceKind(NamedTuple):
    recognise: Callable[[str], bool]
    fetch: Callable[[str, SourceOptions], MemoryFile]


def is_database(place: str) -> bool:
    if is_url(place):
        return not folders.is_bucket(place)
    if not Path(place).is_file() or not os.access(place, os.R_OK):
        return False
    with Path(place).open("rb") as stream:
        return stream.read(len(SQLITE)) == SQLITE


def _from_database(place: str, options: SourceOptions) -> MemoryFile:
    from tempoloom.app.stores.sql.reading import fetch  # loads SQLAlchemy

    return fetch(place, options)


def _is_several(place: str) -> bool:
    return (
        folders.is_bucket(place) or Path(place).is_dir() or (has_wildcard(place) and not Path(place).exists())
    )


def _from_pipe(place: str, options: SourceOptions) -> MemoryFile:
    if place != "-":
        with Path(place).open("rb") as stream:
            return MemoryFile(Path(place).name, _drained(stream))
    if sys.stdin is None or sys.stdin.isatty():
        raise BadFile("- is the standard input, and nothing is piped to it.")
    return MemoryFile("stdin", _drained(sys.stdin.buffer))


def _drained(stream: IO[bytes]) -> bytes:
    data = bytearray()
    with limits.timed():
        while block := stream.read(limits.BLOCK):
            data += block
            limits.check("max_bytes", len(data))
    return bytes(data)


SOURCES = {
    "pipe": SourceKind(
        lambda place: place == "-" or (not is_url(place) and Path(place).is_fifo()), _from_pipe
    ),
    "database": SourceKind(is_database, _from_database),
    "files": SourceKind(_is_several, lambda place, _: folders.fetch(place)),
}
"""The first that recognises a place fetches it. A plain file is left to the reader."""


def _place(source: object) -> str | None:
    """As text, since a Path would mangle an address."""
    return os.path.expanduser(source) if isinstance(source, str | os.PathLike) else None  # noqa: PTH111


def fetched(source: Given, options: SourceOptions = SourceOptions()) -> Given | MemoryFile:  # noqa: B008
    """What the reader takes. A plain file, a frame or a log stays as it is."""
    if (place := _place(source)) is None:
        return source
    kind = next((each for each in SOURCES.values() if each.recognise(place)), None)
    return source if kind is None else kind.fetch(place, options)


def _with_files(log: object, options: SourceOptions) -> MemoryFile:
    """The log's files, and those of the tables around it."""
    own = [title for title, each in options.tables.items() if not each.file]
    if len(own) != 1:
        raise BadOption("tables: all need a file, but for the one that is the log.", field="tables")
    if (place := _place(log)) is None:
        raise BadOption("tables: these join a log's files or its database, and not a frame.", field="tables")
    database = gathered(
        own[0], dict.fromkeys(options.tables, ()), lambda title: Relation(name=title), options
    )
    places = [place, *(str(options.tables[each.title].file) for each in database.tables[1:])]
    for each in filter(is_database, places):
        raise BadOption(f"tables: {shown(each)} is a database, and not a file.", field="tables")
    files = [
        [Part("", _from_pipe(each, options).data)]
        if SOURCES["pipe"].recognise(each)
        else folders.parts_of(each)
        for each in places
    ]
    tables = [[part._replace(name=part.name or "rows") for part in parts] for parts in files]
    return MemoryFile(posixpath.basename(place.rstrip("/")), zipped(tables, database), database)


def fetched_log(log: Given, options: dict[str, Any], config: Config) -> tuple[Given | MemoryFile, Config]:
    """A verb's log. The options of its source leave `options`, and are in the config that is returned."""
    given = {
        name: value for name in SourceOptions.model_fields if (value := options.pop(name, None)) is not None
    }
    if not (in_database := is_database(_place(log) or "")):
        for name in sorted(given.keys() & {"table", "query"}):
            hint = " To name the table that is written, use output_table." * (name == "table")
            raise BadOption(f"{name} is for a log in a database.{hint}", field=name)
    if given.keys() & {"table", "query"}:
        config = config.without("table", "query")
    given["skip_table"] = [*config.values.get("skip_table", []), *given.get("skip_table", [])]
    config = Config({**config.values, **Config.of(given).values}, config.path)
    reading = SourceOptions.among(dict(config.values))
    if reading.tables and not in_database and not _is_fetched(log):
        return _with_files(log, reading), config
    return fetched(log, reading), config


def _is_fetched(log: object) -> bool:
    return isinstance(log, MemoryFile | EdgeLog | RemoteDataset)


def fetched_like(source: Given, config: Config) -> Given | MemoryFile:
    """A synthetic log, which a database has in the same table as the real one."""
    return fetched(source, SourceOptions.among(dict(config.values)))
