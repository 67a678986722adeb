"""A file that is only in memory, as one that was fetched from a bucket, a pipe or a database is."""

from dataclasses import dataclass, field

from tempoloom.models.relations import Database


@dataclass(frozen=True)
class MemoryFile:
    name: str
    """For reports. It has no folder, host or password."""
    data: bytes = field(repr=False)
    database: Database | None = field(default=None, repr=False)
    """The tables that the data describes itself as, for whoever need not open it."""
