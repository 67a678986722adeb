"""All that decides how one file is read: the user's options, and the reader's guesses once they are made."""

from typing import Self

from pydantic import ConfigDict

from tempoloom.models.column_names import names_in
from tempoloom.models.layout import Frozen, Table
from tempoloom.models.options.reading import ReadOptions


class Dialect(Frozen):
    """How a text file is laid out."""

    separator: str
    names: list[str] | None
    width: int
    start: int
    """How many lines stand above the first row of data."""
    ignored: int
    """How many of those are titles or comments."""


class Recipe(ReadOptions):
    """Every guess that was made about a file. With it, any later version reads that file the same way."""

    model_config = ConfigDict(extra="ignore")  # no user writes one, so there is no misspelling to refuse

    edition: int = 3
    """Of the rules that turn cells into values. Edition 1 rounds a workbook's numbers to nine decimals, keeps
    nested objects whole, and knows no intervals, zone comments, labelled lines of names or look-alikes.
    Edition 2 skips rows with a blank end, and takes a placeholder such as "-" for an id."""
    fields: int = 3
    """How many a row needs to be of any use: three for events, two for nodes or friends."""
    format: str | None = None
    dialect: Dialect | None = None
    time_of_day: str | None = None
    """The column of hours that goes with a column of dates, or "" if there is none."""
    decimal_commas: dict[str, bool] = {}  # noqa: RUF012 (pydantic copies defaults)
    """By column."""
    text_columns: list[str] = []  # noqa: RUF012
    nodes: "Recipe | None" = None
    """Of the node table."""

    def under(self, options: ReadOptions, table: Table = "events") -> Self:
        """The recipe with each option that is given in place of its guess."""
        given = {name: value for name, value in options if value is not None}
        given |= {name: names_in(table, given[name]) for name in ("drop", "as_text")}
        return self.model_copy(update=given)

    def without_nodes(self) -> Self:
        """The recipe for the same log with another node table."""
        return self.model_copy(update={"nodes": None})

    def names(self, column: str) -> bool:
        """Whether an option names this column."""
        named = [self.source, self.target, self.time, self.label, self.node_id, *self.drop, *self.as_text]
        return column.casefold() in {name.casefold() for name in named if name}

    def advice(self, *options: str) -> str:
        """The end of a message that offers these options, without any that is already set."""
        unset = [option for option in options if getattr(self, option) is None]
        return f", or set {' or '.join(unset)}" if unset else ""
