"""The form of a log, apart from its events: its columns and how its times are written."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

from tempoloom.models.relations import Database

Role = Literal["source", "target", "time", "time_of_day", "attribute"]
"""A log has a "time_of_day" column if its file keeps dates and hours apart."""
Table = Literal["events", "nodes"]
Kind = Literal["text", "integer", "decimal", "boolean"]


def is_zone(name: str) -> bool:
    import polars as pl  # slow to load, and few logs have a zone

    try:
        pl.Series([0], dtype=pl.Datetime("ms", "UTC")).dt.convert_time_zone(name)
    except (pl.exceptions.PolarsError, UnicodeError):
        return False
    return name[:1].isalpha()


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Column(Frozen):
    """One column. In a frame, text is String, integer Int64 (Int128 if it must), decimal Float64."""

    name: str
    role: Role = "attribute"
    kind: Kind = "text"
    decimals: int | None = None
    """Of a decimal column: the most digits seen after the point."""
    spelling: tuple[str, str] = ("false", "true")
    """Of a boolean column: how its two values are written."""


class Clock(Frozen):
    """What a tick is. Times are whole ticks, so that no precision is lost."""

    decimals: int = 0
    """A tick is 10**-decimals of a second for dates, and of the file's own unit for numbers."""
    pattern: str | None = None
    """The strftime pattern of dates, or None for plain numbers."""
    ticks_per_second: int | None = None
    """Set where ticks count from 1970 (dates and epoch numbers), so that hours and weekdays exist."""
    digits: int = 0
    """Digits written after the point, where trailing zeros make them more than `decimals`."""
    zone: str = ""
    """The zone as dates spell it ("Z", "+02:00", or "%:z" if it follows the date), as in `pattern`."""
    offset: int = 0
    """The seconds by which that zone is ahead of UTC. Ticks count in UTC."""
    time_zone: str = ""
    """The IANA name of the zone whose hours and clock changes count. Without one, `offset` holds all year."""

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name and not is_zone(name):
            raise ValueError("no such time zone")
        return name

    @property
    def shows_local_time(self) -> bool:
        """Whether dates are written as `time_zone` shows them, and not with one offset."""
        return bool(self.time_zone) and (self.zone in ("", self.time_zone) or "%" in self.zone)


class Layout(Frozen):
    """Everything needed to write a network in the form of the log that it was learned from."""

    columns: tuple[Column, ...] = (
        Column(name="source", role="source"),
        Column(name="target", role="target"),
        Column(name="timestamp", role="time"),
    )
    node_columns: tuple[Column, ...] = ()
    """The node table's columns, if there is one. Its id column has the role "source"."""
    clock: Clock = Clock()
    directed: bool = True
    bipartite: bool = False
    label: str | None = None
    database: Database | None = None
    """The tables that the log came from, where it had any."""

    def extra(self, table: Table) -> list[Column]:
        """A table's columns, apart from the ends, the time and the node's id."""
        columns = self.columns if table == "events" else self.node_columns
        return [column for column in columns if column.role == "attribute"]

    def name_of(self, role: Role) -> str:
        return next(column.name for column in self.columns if column.role == role)
