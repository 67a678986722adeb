"""What each column of a log is. `profiling` works it out once, and all later stages read it here."""

from typing import Literal

from pydantic import Field

from tempoloom.models.layout import Frozen
from tempoloom.models.layout import Table as Table

TABLES: tuple[Table, ...] = ("events", "nodes")
Role = Literal["time", "row id", "key", "reference", "category", "number", "second time", "free text"]

MEANINGS: dict[Role, str] = {
    "time": "when the event happened",
    "row id": "names its own row",
    "key": "names a thing, such as a customer, an invoice or a store",
    "reference": "names another row",
    "category": "one of a few kinds",
    "number": "an amount, a count or a measurement",
    "second time": "another date or time",
    "free text": "prose",
}


class Entry(Frozen):
    """One column. It quotes no value."""

    name: str
    table: Table = "events"
    role: Role
    owner: tuple[str, ...] = Field(
        default=(), description="The key, or the pair of columns, for which it nearly always has one value."
    )
    refers_to: str | None = Field(default=None, description="Of a reference: the row id that it holds.")
    reason: str = Field(default="", description="Why it has this role.")
    vocabulary: str | None = Field(
        default=None, description="Of a category that may come out as written: what its values are."
    )


class Schema(Frozen):
    """The columns of a log and of its node table, in their order. The two ends are keys."""

    entries: tuple[Entry, ...] = ()

    def of(self, table: Table) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries if entry.table == table}
