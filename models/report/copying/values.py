"""Real ids and screened values in a network."""

import polars as pl

from tempoloom.models.episodes.labels import table_of
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy import categories
from tempoloom.models.schema import Table

TABLES: tuple[Table, ...] = ("events", "nodes")


def unscreened(network: EdgeLog) -> list[str]:
    """The columns of a private network with values that pass only by keep_values. No real log is asked."""
    fitting = network.provenance and network.provenance.fitting
    found = []
    for column in (column for table in TABLES for column in table_of(network, table)):
        if fitting and column.name in fitting.keep_values and column.dtype == pl.String:
            texts = set(column.drop_nulls().unique()) - {categories.OTHER}
            found += [column.name] * bool(texts and texts - categories.harmless(texts, column.name))
    return found
