"""Tables that refer to a log's nodes by id: their labels and features, and their friendships."""

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile, Choice, TempoloomError
from tempoloom.models.files import limits
from tempoloom.models.files.frames import described_side
from tempoloom.models.files.infer import headers, names
from tempoloom.models.files.infer.numbers import without_float_point
from tempoloom.models.files.load import Source, load
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table, listed, shorten, trimmed
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog, End

UNKNOWN = -1


def load_beside(source: Source, log: EdgeLog, field: str, recipe: Recipe) -> Table:
    """A table of the log's nodes. An error in it is blamed on `field`."""
    try:
        with limits.timed():
            return load(source, recipe.model_copy(update={"cascades": False, "fields": 2}), log.ids)
    except TempoloomError as error:
        raise type(error)(f"{field}: {error}", field=field, line=error.line, choices=error.choices) from None


def id_column(table: Table, log: EdgeLog, recipe: Recipe) -> str:
    """The column named like an id, or else the first, provided that it holds the log's nodes."""
    if recipe.node_id is not None:
        return table.require(recipe.node_id, "node_id")
    ends = {log.layout.name_of("source").casefold(), log.layout.name_of("target").casefold()}

    def merit(name: str) -> tuple[bool, bool, int]:
        ids = _ids(table.sample[name]).drop_nulls().unique()
        known = int(ids.is_in(log.ids.implode()).sum())
        named = name.casefold() in ends or names.names_the_id(name)
        return known > 0, named and 2 * len(ids) > table.sample.height, known

    best = max(table.names, key=merit)
    if not merit(best)[0]:
        raise BadFile(
            f"nodes: no column holds the log's ids, such as {shorten(log.ids[0])!r}. "
            f"The columns are {listed(table.names)}.",
            field="nodes",
        )
    if recipe.header is None and best.casefold() not in ends and headers.may_be_a_node(table, best):
        raise BadFile(
            f"nodes: the first row, {listed(table.names)}, could name the columns or be a node without "
            "events. Set node_header to true or false.",
            field="node_header",
            choices=[
                Choice(label="It names the columns", options={"node_header": True}),
                Choice(label="It is a node", options={"node_header": False}),
            ],
        )
    table.guess(node_id=best)
    return best


def node_rows(table: Table, key: str, log: EdgeLog, recipe: Recipe) -> tuple[pl.Series, int]:
    """For each node, its row of the table or null. Also how many rows belong to no node of the log."""
    for reason, rows in table.broken.items():
        for line in table.lines(rows[:1]):
            raise BadFile(f"nodes: line {line:,} cannot be read: {reason}.", field="nodes", line=line)
    ids = _ids(table.cells[key])
    side = described_side(log, key)
    if side:
        table.notes.append(
            f"Sources and targets share ids, so the node table is taken to describe the {side}s. "
            "Its id column's name decides: give it that of the log's column."
        )
    node = _find(ids, log, side)
    rows = np.flatnonzero(node != UNKNOWN)
    if len(rows) == 0:
        raise BadFile(f"node_id: column {key!r} holds none of the log's ids.", field="node_id")
    if len(np.unique(node[rows])) < len(rows):
        cells = table.cells[rows].cast(pl.String).select(pl.all().str.strip_chars())
        rows = rows[cells.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()]
        clashes = rows[~pl.Series(node[rows]).is_first_distinct().to_numpy()]
        for line in table.lines(clashes[:1]):
            raise BadFile(
                f"nodes: line {line:,} gives {shorten(ids[int(clashes[0])])!r} different values from an "
                f"earlier line. Keep one row for each node{recipe.advice('node_id')}.",
                field="nodes",
                line=line,
            )
    row_of = pl.repeat(None, log.node_count, dtype=pl.Int64, eager=True).scatter(node[rows], rows)
    return row_of, int(((node == UNKNOWN) & ids.is_not_null().to_numpy()).sum())


def read_friends(source: Source, log: EdgeLog) -> Ints:
    """Friendships as sorted, distinct pairs of node numbers: [n, 2]. Pairs with an unknown id are dropped."""
    table = load_beside(source, log, "friends", Recipe())
    if len(table.names) < 2:
        raise BadFile("friends: each row needs the ids of two users.", field="friends")
    named = names.endpoint_pairs(table.names)
    columns = max(named, key=named.__getitem__) if named else table.names[:2]
    side: End | None = "source" if log.layout.bipartite else None
    pairs = np.column_stack([_find(_ids(table.cells[name]), log, side) for name in columns])
    pairs = pairs[(pairs != UNKNOWN).all(axis=1)]
    if len(pairs) == 0:
        example = shorten(log.ids[int(log.source[0])])
        raise BadFile(f"friends: no row names two of the log's users, such as {example!r}.", field="friends")
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] * log.node_count + pairs[:, 1]), log.node_count))


def _ids(column: pl.Series) -> pl.Series:
    return trimmed(without_float_point(column))


def _find(ids: pl.Series, log: EdgeLog, side: End | None) -> Ints:
    """The node with each id, among all nodes or those of one side."""
    nodes = np.flatnonzero(log.nodes_at(side)) if side else np.arange(log.node_count)
    return ids.replace_strict(log.ids[nodes], nodes, default=UNKNOWN).to_numpy()
