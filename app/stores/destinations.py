"""The table of destinations: the places besides a plain file that a network can be written to."""

import os
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple, Protocol

from tempoloom.app.addresses import is_url, shown
from tempoloom.app.stores import folders
from tempoloom.app.stores.sources import is_database
from tempoloom.models.errors import BadOption
from tempoloom.models.files.table import listed
from tempoloom.models.files.write import format_of
from tempoloom.models.options.stores import DestinationOptions
from tempoloom.models.outputs import node_table_beside
from tempoloom.models.relations import UNNAMED, Database

if TYPE_CHECKING:
    from tempoloom.app.stores.rows import Network, Tables

FORMATS = ("csv", "jsonl", "parquet")
DATABASE_ENDINGS = (".db", ".sqlite", ".sqlite3")


class Destination(Protocol):
    def check(self, tables: "Tables", sources: list[str]) -> None:
        """Refuse what `write` would, and a place that is among the `sources`, before any work is done."""

    def write(self, network: "Network", tables: "Tables") -> list[str]:
        """Write all of it or nothing. Returns what was written, in words."""


@dataclass(frozen=True, repr=False)
class Folder:
    """A file for each table. Rows that are appended go into further files: events.csv, events.2.csv."""

    place: str
    options: DestinationOptions
    format: str

    def check(self, tables: "Tables", sources: list[str]) -> None:
        _check_apart([self._at(f"{stem}.{self.format}") for stem in _stems(tables).values()], sources)
        self._present(tables)

    def write(self, network: "Network", tables: "Tables") -> list[str]:
        present, stems, appends = self._present(tables), _stems(tables), self.options.if_exists == "append"
        number = 1 + max((number for _, number in present.values()), default=0) * appends
        with TemporaryDirectory() as scratch:
            events, *nodes = network.save(Path(scratch, f"network.{self.format}"))
            files = {tables.main: events} | dict(zip(stems, nodes, strict=False))
            if tables.are_joined:
                from tempoloom.app.stores.splitting import split_files

                earlier = {self._at(name): title for name, (title, _) in present.items() if appends}
                files = split_files(tables, events, nodes, earlier)
            if appends and len(network) and (twin := folders.copy_in(self.place, files[tables.main])):
                raise repeated(shown(self._at(twin)))
            named = {
                stems[title] + f".{number}" * (number > 1) + file.suffix: file
                for title, file in files.items()
            }
            folders.publish(self.place, named, () if appends else present)
        return [self._at(name) for name in named]

    def _at(self, name: str) -> str:
        return posixpath.join(self.place, name)

    def _present(self, tables: "Tables") -> dict[str, tuple[str, int]]:
        """The files that hold these tables already, each with its table and its number."""
        found = {
            name: (title, int(match[1] or 1))
            for name in folders.sizes_in(self.place)
            for title, stem in _stems(tables).items()
            if (match := re.fullmatch(rf"{re.escape(stem)}(?:\.([0-9]+))?\.(?:{'|'.join(FORMATS)})", name))
        }
        if found and self.options.if_exists == "fail":
            raise taken(f"{shown(self.place)} has {listed(sorted(found))} already.")
        return found


@dataclass(frozen=True, repr=False)
class BucketFile:
    """One file, with any node table beside it. It replaces an older one, as a file on this machine does."""

    place: str

    def check(self, tables: "Tables", sources: list[str]) -> None:
        folder, name = posixpath.split(self.place)
        beside = [f"{folder}/{node_table_beside(Path(name))}"] * tables.has_nodes
        _check_apart([self.place, *beside], sources)
        folders.sizes_in(folder)

    def write(self, network: "Network", tables: "Tables") -> list[str]:
        folder, name = posixpath.split(self.place)
        with TemporaryDirectory() as scratch:
            files = {file.name: file for file in network.save(Path(scratch, name))}
            folders.publish(folder, files, files.keys() & folders.sizes_in(folder))
        return [f"{folder}/{name}" for name in files]


def taken(fact: str) -> BadOption:
    ways = ("append", "replace")
    return BadOption(
        fact, field="if_exists", choices=[{"label": way, "options": {"if_exists": way}} for way in ways]
    )


def repeated(place: str) -> BadOption:
    return BadOption(
        f"{place} has these events already, so nothing was added. Set after to where the last run ended.",
        field="after",
    )


def _stems(tables: "Tables") -> dict[str, str]:
    return {title: re.sub(r"^[._]|[^\w .-]", "-", each.title) for title, each in tables.relations.items()}


def _check_apart(files: list[str], sources: list[str]) -> None:
    for source in sources:
        if not is_database(source) and any(folders.reads(source, file) for file in files):
            raise BadOption(
                f"{shown(files[0])} would be part of the source, {shown(source)}. Choose another place."
            )


def _is_database(place: str) -> bool:
    return is_database(place) or (not is_url(place) and Path(place).suffix.lower() in DATABASE_ENDINGS)


def _database(place: str, options: DestinationOptions, format: str | None) -> Destination:
    from tempoloom.app.stores.sql.loading import Loader  # loads SQLAlchemy

    if format:
        raise BadOption("format is for a folder or for stdout, and not for a database.", field="format")
    return Loader(place, options)


def _is_folder(place: str) -> bool:
    if folders.is_bucket(place):
        return "." not in place.partition("://")[2].partition("/")[2].rpartition("/")[2]
    return place.endswith(("/", os.sep)) or Path(place).is_dir()


def _folder(place: str, options: DestinationOptions, format: str | None) -> Destination:
    if format not in (None, *FORMATS):
        raise BadOption(f"format must be one of {', '.join(FORMATS)}.", field="format")
    return Folder(place, options, format or "csv")


def _bucket_file(place: str, options: DestinationOptions, format: str | None) -> Destination:
    check_file(place, options, format)
    return BucketFile(place)


def check_file(place: str, options: DestinationOptions, format: str | None) -> None:
    if format not in (None, format_of(shown(place))):
        raise BadOption(f"A file's format follows its name, so name it .{format} or leave --format out.")
    if options.if_exists == "append":
        raise BadOption(
            "if_exists: rows can be appended to a database or a folder, but not to a file.", field="if_exists"
        )


class DestinationKind(NamedTuple):
    recognise: Callable[[str], bool]
    open: Callable[[str, DestinationOptions, str | None], Destination]


DESTINATIONS = {
    "database": DestinationKind(_is_database, _database),
    "folder": DestinationKind(_is_folder, _folder),
    "file in a bucket": DestinationKind(folders.is_bucket, _bucket_file),
}
"""The first that recognises a place writes to it."""


@dataclass(frozen=True, repr=False)
class Store:
    """A destination with its options."""

    destination: Destination
    options: DestinationOptions

    @classmethod
    def at(cls, place: str, options: DestinationOptions, format: str | None) -> "Store | None":
        """None for a plain file."""
        place = os.path.expanduser(place)  # noqa: PTH111 (a Path would mangle an address)
        kind = next((each for each in DESTINATIONS.values() if each.recognise(place)), None)
        return kind and cls(kind.open(place, options, format), options)

    def check(self, database: Database | None, sources: list[str], *, has_nodes: bool) -> None:
        self.destination.check(self._tables(database, has_nodes), sources)

    def write(self, network: "Network") -> list[str]:
        from tempoloom.app.stores.rows import database_of

        return self.destination.write(network, self._tables(database_of(network), network.has_node_table))

    def _tables(self, database: Database | None, has_nodes: bool) -> "Tables":
        from tempoloom.app.stores.rows import Tables

        return Tables(database or UNNAMED, self.options.output_table, has_nodes)
