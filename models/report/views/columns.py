"""The real log's extra columns, as a network and so a report may show them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tempoloom.models.attributes.screen import ColumnNote, Screen, Table
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.views.binning import Binning, binning_of
from tempoloom.models.schema import TABLES


@dataclass(frozen=True)
class Columns:
    real: EdgeLog
    """All of it, since stand-ins are named by their frequency there."""
    keep_values: Collection[str] = ()

    @cached_property
    def screens(self) -> dict[Table, Screen]:
        return {table: Screen(self.real, table, self.keep_values) for table in TABLES}

    @cached_property
    def binnings(self) -> list[Binning]:
        return [binning_of(screen, note) for screen in self.screens.values() for note in screen.notes()]

    def of(self, log: EdgeLog, note: ColumnNote) -> pl.Series | None:
        """A column of any log, with stand-ins for screened values and lags for second times."""
        screen = self.screens[note.table]
        if note.table == "events":
            frame = screen.view(log, [note.name])
            return None if frame is None else frame[note.name]
        column = table_of(log, "nodes").get_column(note.name, default=None)
        return None if column is None else screen.translate(note.name, column)

    @property
    def published(self) -> list[str]:
        """The columns in which public things keep their real values."""
        return [name for screen in self.screens.values() for name in screen.own]

    def exposed(self, network: EdgeLog) -> list[str]:
        """The columns in which a network holds real values that the screen would not pass by itself."""
        names = [binning.note.name for binning in self.binnings if binning.note.screened_kept]
        for table, screen in self.screens.items():
            for column in table_of(network, table).select(pl.col(pl.String).exclude(screen.own)):
                labels = screen.labels.get(column.name, {})
                names += [column.name] * column.is_in(list(labels.keys() - labels.values())).any()
        return names
