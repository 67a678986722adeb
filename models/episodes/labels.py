"""The rare label of a log: a column that marks a few of its events or nodes."""

import polars as pl

from tempoloom.models.attributes.screen import Table
from tempoloom.models.graph.arrays import Bools
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.headings import words_of

Value = bool | int | float | str | None

RARE: dict[Table, float] = {"events": 0.1, "nodes": 0.2}
"""The largest share of rows that a rare label marks. Lifting out more would change the rest's structure."""
TELLING = (
    *("label", "class", "fraud", "launder", "sar", "suspic", "illicit", "chargeback", "scam", "spam", "abus"),
    *("anomal", "attack", "malicious", "intrusion", "alert", "incident", "flagged"),
)
"""How a word of a label's name may begin."""


class Label(Frozen):
    table: Table
    name: str
    normal: Value
    """The commonest value. Any other, except a blank, marks its row."""

    def column(self, log: EdgeLog) -> pl.Series:
        return table_of(log, self.table)[self.name]

    def marks(self, log: EdgeLog) -> Bools:
        """Per row of the label's table."""
        column = self.column(log)
        return (column.is_not_null() & column.ne_missing(self.normal)).to_numpy()


def rare_label(log: EdgeLog) -> Label | None:
    """The column named as the label or else one with a telling name: events first, then fewest values."""
    found = []
    for table, most in RARE.items():
        for column in table_of(log, table):
            if column.name == log.layout.label if log.layout.label else is_telling(column.name):
                label = Label(table=table, name=column.name, normal=commonest(column))
                share, values = label.marks(log).mean(), column.drop_nulls().n_unique()
                if 0 < share <= most and (values <= 2 or not column.dtype.is_float()):
                    found.append(((table == "nodes", max(values, 2), -share), label))
    return min(found, key=lambda each: each[0])[1] if found else None


def table_of(log: EdgeLog, table: Table) -> pl.DataFrame:
    frame = log.attributes if table == "events" else log.nodes
    return pl.DataFrame() if frame is None else frame


def commonest(column: pl.Series) -> Value:
    value: Value = column.mode().sort()[0]
    return value


def is_telling(name: str) -> bool:
    return any(word.removeprefix("is").startswith(TELLING) for word in words_of(name))
