"""The options of reading from a database or several files, and of writing to one. No service acts on them."""

from typing import Literal

from pydantic import Field

from tempoloom.models.options.base import Options


class TableOptions(Options):
    """How one table joins the others, where no database says so."""

    file: str | None = Field(default=None, description="Its rows. The log's own table has none.")
    key: str | None = Field(default=None, description="The column that names its rows.")
    references: dict[str, str] = Field(default={}, description="By column, the table whose key it holds.")
    extends: dict[str, str] = Field(default={}, description="The same, where no two rows name the same one.")


class SourceOptions(Options):
    table: str | None = Field(default=None, description="The table of events in a database.")
    query: str | None = Field(
        default=None, description="A SELECT that gives the events, in place of a table."
    )
    skip_table: list[str] = Field(default=[], description="A table around the events to leave out.")
    tables: dict[str, TableOptions] = Field(default={}, description="By name, how a table joins the others.")


class DestinationOptions(Options):
    output_table: str | None = Field(
        default=None,
        description="The events' table or file in a database or folder. By default, the source's.",
    )
    if_exists: Literal["fail", "append", "replace"] = Field(
        default="fail", description="What to do where a database or folder has rows already."
    )
