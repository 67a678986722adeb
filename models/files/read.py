"""The one reader behind every interface: from a file or a frame to an edge log."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tempoloom.models.errors import BadOption
from tempoloom.models.files import canonical, names, values
from tempoloom.models.files.formats import Source, load
from tempoloom.models.files.nodes import id_column, load_beside, node_rows, read_friends
from tempoloom.models.files.roles import Roles, find_roles
from tempoloom.models.files.skips import Skip, sift
from tempoloom.models.files.table import Table, no_such_column, trimmed
from tempoloom.models.files.times import parse_times
from tempoloom.models.layout import Column, Layout, Role
from tempoloom.models.log import Bools, EdgeLog
from tempoloom.models.options import ReadOptions

__all__ = ["Reading", "Source", "read", "read_friends", "read_in_full"]

DEFAULTS = ReadOptions()
STANDARD_NAMES = {"source": "source", "target": "target", "time": "timestamp", "time_of_day": "time"}


@dataclass
class Reading:
    """A log, and what was seen on the way to it."""

    log: EdgeLog
    table: Table
    skips: list[Skip]
    dropped: list[str]
    idle_nodes: int = 0


def read(source: Source, options: ReadOptions = DEFAULTS, nodes: Source | None = None) -> EdgeLog:
    """Read a log, and with `nodes` a table of its nodes' labels and features."""
    return read_in_full(source, options, nodes).log


def read_in_full(source: Source, options: ReadOptions, nodes: Source | None) -> Reading:
    table = load(source, options, fields=3)
    roles = find_roles(table, options)
    if nodes is None:
        _check_columns(options, roles, table, None)
    reading = _events(table, roles, options)
    log = reading.log
    node_table = None
    if nodes is not None:
        node_table = load_beside(nodes, log, "nodes", options.node_header)
        _check_columns(options, roles, table, node_table)
        _add_nodes(reading, node_table, options)
    if options.label is not None:
        label = table.find(options.label) or (node_table and node_table.find(options.label))
        if label not in {
            c.name
            for c in reading.log.layout.columns + reading.log.layout.node_columns
            if c.role == "attribute"
        }:
            raise BadOption(f"label: {label!r} is an id, the time or a dropped column.", field="label")
        reading.log = replace(reading.log, layout=reading.log.layout.model_copy(update={"label": label}))
    return reading


def _check_columns(options: ReadOptions, roles: Roles, table: Table, node_table: Table | None) -> None:
    tables = [table] if node_table is None else [table, node_table]
    labels = [] if options.label is None else [options.label]
    for option, named in {"drop": options.drop, "as_text": options.as_text, "label": labels}.items():
        for wanted in named:
            if not any(each.find(wanted) for each in tables):
                raise no_such_column(wanted, option, [name for each in tables for name in each.names])
            if option == "drop" and table.find(wanted) in roles[:3]:
                raise BadOption(f"drop: {wanted!r} is the source, the target or the time.", field="drop")


def _events(table: Table, roles: Roles, options: ReadOptions) -> Reading:
    ticks, clock = parse_times(_time_text(table, roles), table, options)
    ends = canonical.number_ends(table.cells[roles.source], table.cells[roles.target])
    no_end = (ends.source == canonical.BLANK) | (ends.target == canonical.BLANK)
    kept, skips = sift(table, roles.time, no_end, ticks.is_null().to_numpy())
    cells = table.cells.drop(name for name in roles if name)
    if not kept.all():
        ends = ends._replace(source=ends.source[kept], target=ends.target[kept])
        ticks, cells = ticks.filter(kept), cells.filter(kept) if cells.width else cells
    ends, bipartite = _nodes(ends, table, roles, options)

    dropped = [name for name in cells.columns if name in map(table.find, options.drop)]
    attributes, described = _attributes(cells.drop(dropped), table, options)
    played: tuple[Role, ...] = ("source", "target", "time", "time_of_day")
    for role, name in zip(played, roles, strict=True):
        if name:
            described[name] = Column(name=name if table.header else STANDARD_NAMES[role], role=role)
    columns = tuple(described[name] for name in table.names if name in described)
    layout = Layout(columns=columns, clock=clock, directed=not options.undirected, bipartite=bipartite)

    time = ticks.to_numpy()
    order = canonical.event_order(ends, time, attributes, _leaders(table, kept))
    attributes = None if attributes is None else attributes[order]
    log = EdgeLog(ends.source[order], ends.target[order], time[order], ends.ids, layout, attributes)
    return Reading(log, table, skips, dropped)


def _time_text(table: Table, roles: Roles) -> pl.Series:
    text = table.cells[roles.time]
    if roles.time_of_day is None:
        return text
    day = trimmed(text).str.replace("[ T]00:00:00$", "")  # a workbook's dates come with a midnight
    return (day + (" " + trimmed(table.cells[roles.time_of_day])).fill_null("")).alias(roles.time)


def _leaders(table: Table, kept: Bools) -> Bools | None:
    return None if table.leaders is None else np.isin(np.flatnonzero(kept), table.leaders)


def _nodes(
    ends: canonical.Ends, table: Table, roles: Roles, options: ReadOptions
) -> tuple[canonical.Ends, bool]:
    """Settle whether the log is bipartite, and with that its nodes."""
    sends, receives = canonical.sides(ends)
    shared = bool((sends & receives).any())
    bipartite = options.bipartite
    if bipartite is None:
        bipartite = not shared or names.differ_in_kind(roles.source, roles.target)
        if bipartite:
            why = (
                f"{roles.source} and {roles.target} name different things"
                if shared
                else "no source is a target"
            )
            table.notes.append(f"The log is taken to be bipartite, as {why} (see bipartite).")
    return canonical.compact(ends, sends, receives, apart=bipartite and shared), bipartite


def _attributes(
    cells: pl.DataFrame, table: Table, options: ReadOptions
) -> tuple[pl.DataFrame | None, dict[str, Column]]:
    as_text = set(map(table.find, options.as_text))
    found = [values.as_text(c) if c.name in as_text else values.typed(c, table, options) for c in cells]
    frame = pl.DataFrame([series.alias(column.name) for series, column in found]) if found else None
    return frame, {column.name: column for _, column in found}


def _add_nodes(reading: Reading, table: Table, options: ReadOptions) -> None:
    log = reading.log
    key = id_column(table, log, options)
    rows, reading.idle_nodes = node_rows(table, key, log)

    def meant_here(named: list[str]) -> list[str]:
        """A number means the log's column if it has one, and a name means the column of either table."""
        return [wanted for wanted in named if not (wanted.isdigit() and reading.table.find(wanted))]

    dropped = [
        name for name in table.names if name in map(table.find, meant_here(options.drop)) and name != key
    ]
    cells = table.cells.drop(key, *dropped)
    options = options.model_copy(update={"as_text": meant_here(options.as_text)})
    nodes, described = _attributes(cells.select(pl.all().gather(rows)), table, options)
    described[key] = Column(name=key if table.header else "id", role="source")
    columns = tuple(described[name] for name in table.names if name in described) if cells.width else ()
    reading.log = replace(log, nodes=nodes, layout=log.layout.model_copy(update={"node_columns": columns}))
    reading.dropped += dropped
    reading.table.notes += [f"Node table: {note}" for note in table.notes]
