"""The one reader behind every interface: from a file or a frame to an edge log."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tempoloom.models.errors import BadOption
from tempoloom.models.files import canonical
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.infer import names, values
from tempoloom.models.files.infer.headers import LIKE_BLANKS
from tempoloom.models.files.infer.roles import Roles, find_roles
from tempoloom.models.files.infer.times import find_dates, parse_times
from tempoloom.models.files.load import Source, load
from tempoloom.models.files.nodes import id_column, load_beside, node_rows, read_friends
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.skips import Skip, sift
from tempoloom.models.files.table import Table, each, no_such_column, trimmed
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Column, Layout, Role
from tempoloom.models.options.reading import ReadOptions

__all__ = ["Reading", "Source", "read", "read_friends", "read_in_full"]

DEFAULTS = ReadOptions()
STANDARD_NAMES = {"source": "source", "target": "target", "time": "timestamp", "time_of_day": "time"}


@dataclass
class Reading:
    """A log, and what was seen on the way to it."""

    log: ExportableLog
    table: Table
    roles: Roles
    skips: list[Skip]
    dropped: list[str]
    idle_nodes: int = 0


def read(source: Source, options: ReadOptions = DEFAULTS, nodes: Source | None = None) -> ExportableLog:
    """Read a log, and with `nodes` a table of its nodes' labels and features."""
    return read_in_full(source, options, nodes).log


def read_in_full(source: Source, options: ReadOptions, nodes: Source | None) -> Reading:
    table = load(source, Recipe(**dict(options)))
    roles = find_roles(table, options)
    reading = _events(table, roles, options)
    tables = [(table, set(roles[:3]))]
    if nodes is not None:
        node_table = load_beside(nodes, reading.log, "nodes", options.node_header)
        key = id_column(node_table, reading.log, options)
        _add_nodes(reading, node_table, key, _for_nodes(options, table, roles))
        tables.append((node_table, {key}))
    for option in ("drop", "as_text"):
        for wanted in getattr(options, option):
            _attribute(wanted, option, tables)
    if options.label is not None:
        label = _attribute(options.label, "label", tables)
        if label in reading.dropped:
            raise BadOption(f"label: {label!r} is also dropped.", field="label")
        reading.log = replace(reading.log, layout=reading.log.layout.model_copy(update={"label": label}))
    return reading


def _attribute(wanted: str, option: str, tables: list[tuple[Table, set[str]]]) -> str:
    """The column that an option means, given each table and its columns that are no attribute."""
    found = [(name, name in taken) for table, taken in tables if (name := table.find(wanted))]
    if not found:
        raise no_such_column(wanted, option, [name for table, _ in tables for name in table.names])
    name, taken = min(found, key=lambda each: each[1])
    if taken and option != "as_text":  # ids are text anyway
        raise BadOption(f"{option}: column {name!r} holds the nodes or the time.", field=option)
    return name


def _for_nodes(options: ReadOptions, table: Table, roles: Roles) -> ReadOptions:
    """A name means its column in both tables, but a number that fits an attribute of the log means that."""

    def left(named: list[str]) -> list[str]:
        return [wanted for wanted in named if not wanted.isdigit() or table.find(wanted) in (None, *roles)]

    return options.model_copy(update={"drop": left(options.drop), "as_text": left(options.as_text)})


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
    order = table.names if table.header else [*filter(None, roles), *cells.columns]
    columns = tuple(described[name] for name in order if name in described)
    layout = Layout(columns=columns, clock=clock, directed=not options.undirected, bipartite=bipartite)

    events = Events(ends.source, ends.target, ticks.to_numpy())
    leaders = None if table.leaders is None else np.isin(np.flatnonzero(kept), table.leaders)
    rows = canonical.event_order(events, attributes, leaders)
    source, target, time = (column[rows] for column in events)
    attributes = None if attributes is None else attributes[rows]
    dates = find_dates(attributes, clock)
    log = ExportableLog(source, target, time, ends.ids, layout, attributes, read_with=options, dates=dates)
    return Reading(log, table, roles, skips, dropped)


def _time_text(table: Table, roles: Roles) -> pl.Series:
    text = table.cells[roles.time]
    if roles.time_of_day is None:
        return text
    day = trimmed(text).str.replace("[ T]00:00:00$", "")  # a workbook's dates come with a midnight
    return (day + (" " + trimmed(table.cells[roles.time_of_day])).fill_null("")).alias(roles.time)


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
    ends = canonical.compact(ends, sends, receives, apart=bipartite and shared)
    if len(doubtful := ends.ids.filter(ends.ids.is_in(LIKE_BLANKS)).unique(maintain_order=True)):
        table.notes.append(
            f"Read as ids: {', '.join(doubtful)}. If they stand for no node, leave those fields empty."
        )
    return ends, bipartite


def _attributes(
    cells: pl.DataFrame, table: Table, options: ReadOptions
) -> tuple[pl.DataFrame | None, dict[str, Column]]:
    as_text = set(map(table.find, options.as_text))
    earlier = len(table.notes)
    found = each(lambda c: values.as_text(c) if c.name in as_text else values.typed(c, table, options), cells)
    table.notes[earlier:] = sorted(table.notes[earlier:])  # threads finish in any order
    frame = pl.DataFrame([series.alias(column.name) for series, column in found]) if found else None
    return frame, {column.name: column for _, column in found}


def _add_nodes(reading: Reading, table: Table, key: str, options: ReadOptions) -> None:
    log = reading.log
    rows, reading.idle_nodes = node_rows(table, key, log)
    dropped = [name for name in table.names if name in map(table.find, options.drop) and name != key]
    cells = table.cells.select(pl.all().gather(rows)).drop(key, *dropped)
    nodes, described = _attributes(cells, table, options)
    described[key] = Column(name=key if table.header else "id", role="source")
    columns = tuple(described[name] for name in table.names if name in described) if cells.width else ()
    reading.log = replace(log, nodes=nodes, layout=log.layout.model_copy(update={"node_columns": columns}))
    reading.dropped += dropped
    reading.table.notes += [f"Node table: {note}" for note in table.notes]
