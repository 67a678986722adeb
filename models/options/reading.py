"""The options of reading a log."""

from typing import Literal

from pydantic import Field, field_validator

from tempoloom.models.options.base import Options
from tempoloom.models.schema import Role


class ColumnOptions(Options):
    """What one column is. What is left out is worked out from its values."""

    role: Role | None = None
    owner: tuple[str, ...] | None = Field(
        default=None, description="The key, or the two columns, that it has one value for. Empty for none."
    )

    @field_validator("owner", mode="before")
    @classmethod
    def _one_or_more(cls, owner: object) -> object:
        return ((owner,) if owner else ()) if isinstance(owner, str) else owner


class ReadOptions(Options):
    """How to read a log. What is left out is worked out from the file."""

    source: str | None = Field(default=None, description="The source column: a name or a 1-based number.")
    target: str | None = Field(default=None, description="The target column: a name or a 1-based number.")
    time: str | None = Field(default=None, description="The time column: a name or a 1-based number.")
    undirected: bool | None = Field(default=None, description="Events have no direction.")
    bipartite: bool | None = Field(
        default=None, description="Sources and targets are different kinds of node."
    )
    label: str | None = Field(
        default=None, description="The column, of the log or the node table, to predict."
    )
    drop: list[str] = Field(default=[], description="A column to leave out.")
    time_format: str | None = Field(
        default=None,
        description="How times are written: number, epoch-s, epoch-ms, epoch-us, epoch-ns, spreadsheet "
        "(day numbers), day-first, month-first or a strftime pattern.",
    )
    hours: Literal["24-hour", "daytime"] | None = Field(
        default=None, description="Hours with no AM or PM: as written, or with 1 to 6 in the afternoon."
    )
    time_zone: str | None = Field(
        default=None, description="The zone whose hours and clock changes count, such as Europe/Berlin."
    )
    list_separator: str | None = Field(
        default=None, description="What parts several targets in one cell: a mark such as ;, space or none."
    )
    header: bool | None = Field(default=None, description="The first row names the columns.")
    skip_lines: int | None = Field(
        default=None, ge=0, le=10**6, description="How many lines stand above the table."
    )
    separator: str | None = Field(
        default=None, description="What parts the fields: one character, tab or space."
    )
    decimal_comma: bool | None = Field(default=None, description="1,5 means one and a half.")
    encoding: str | None = Field(default=None, description="The text encoding, such as cp1252.")
    sheet: str | None = Field(
        default=None,
        description="The sheet of a workbook (a name or a 1-based number), or the key that holds a JSON "
        "file's records.",
    )
    cascades: bool | None = Field(default=None, description="Each line is a cascade: user time,user time,...")
    as_text: list[str] = Field(
        default=[], description="A column whose values are labels, even if they are numbers."
    )
    node_id: str | None = Field(
        default=None, description="The node table's id column: a name or a 1-based number."
    )
    node_header: bool | None = Field(
        default=None, description="The node table's first row names its columns."
    )
    columns: dict[str, ColumnOptions] = Field(default={}, description="By name, what a column is.")
    node_columns: dict[str, ColumnOptions] = Field(default={}, description="The same for the node table.")
    exact_columns: bool | None = Field(
        default=None, description="Refuse a file with a column that is not listed in `columns`."
    )
