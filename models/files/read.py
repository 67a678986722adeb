"""The one reader behind every interface: from a file or a frame to an edge log."""

from dataclasses import dataclass, replace

import polars as pl

from tempoloom.models.column_names import every_name, names_in
from tempoloom.models.errors import BadOption
from tempoloom.models.files import declared, limits, related
from tempoloom.models.files.events import STANDARD_NAMES, log_of
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.infer import values
from tempoloom.models.files.infer.roles import Roles
from tempoloom.models.files.load import Source, load
from tempoloom.models.files.nodes import id_column, load_beside, node_rows, read_friends
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.skips import Skip
from tempoloom.models.files.table import Table, no_such_column
from tempoloom.models.layout import Column
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.profiling import Given, profile
from tempoloom.models.schema import TABLES

__all__ = ["Reading", "Source", "read", "read_friends", "read_in_full"]

DEFAULTS = ReadOptions()


@dataclass
class Reading:
    """A log, and what was seen on the way to it."""

    log: ExportableLog
    table: Table
    roles: Roles
    skips: list[Skip]
    dropped: list[str]
    recipe: Recipe
    """With the same options, it gives this log again."""
    matched_nodes: int | None = None
    idle_nodes: int = 0


def read(
    source: Source, options: ReadOptions = DEFAULTS, nodes: Source | None = None, recipe: Recipe | None = None
) -> ExportableLog:
    """Read a log, and with `nodes` a table of its nodes' labels and features.

    What the options leave open is guessed, unless the `recipe` of an earlier reading of the file settles it.
    """
    return read_in_full(source, options, nodes, recipe).log


def read_in_full(
    source: Source, options: ReadOptions, nodes: Source | None, recipe: Recipe | None = None
) -> Reading:
    earlier = recipe or Recipe()
    recipe = earlier.under(options)
    with limits.timed():
        table = load(source, recipe)
        if not table.others:  # a column that is gone says more than a guess that fails without it
            declared.check_names(table, options.columns, "columns", exact=bool(options.exact_columns))
        roles, joined = related.find_and_join(table, recipe, options, has_nodes=nodes is not None)
        declared.check_names(table, options.columns, "columns", exact=bool(options.exact_columns))
        full, nodes = joined.under(options), joined.nodes if nodes is None else nodes
        recipe = earlier.under(options.model_copy(update={"bipartite": full.bipartite}))
        log, skips = log_of(table, roles, recipe)
    dropped = values.dropped([name for name in table.names if name not in roles], table, recipe)
    settled = earlier.model_copy(update=table.guesses | {"nodes": None})
    reading = Reading(replace(log, read_with=options), table, roles, skips, dropped, settled)
    tables = [(table, set(roles[:3]))]
    if nodes is not None:
        tables.append(
            _add_nodes(reading, nodes, options.model_copy(update={"node_id": full.node_id}), earlier.nodes)
        )
    for option in ("drop", "as_text"):
        for wanted in getattr(options, option):
            _attribute(wanted, option, tables)
    if options.label is not None:
        label = _attribute(options.label, "label", tables)
        if label in reading.dropped and label not in every_name(reading.log.layout):
            raise BadOption(f"label: {label!r} is also dropped.", field="label")
        reading.log = replace(reading.log, layout=reading.log.layout.model_copy(update={"label": label}))
    log = reading.log
    given: Given = {"events": _by_new_name(full.columns, table, roles), "nodes": full.node_columns}
    schema = joined.explained(profile(log, given), log.layout.database)
    declared.check_values(log.attributes, schema.of("events"), options.columns, "columns")
    declared.check_values(log.nodes, schema.of("nodes"), options.node_columns, "node_columns")
    reading.log = replace(log, schema=schema)
    return reading


def _by_new_name(columns: declared.Declared, table: Table, roles: Roles) -> declared.Declared:
    """Without a header, the log calls its ends and its time otherwise than the options do."""
    new = {} if table.header else dict(zip(roles, STANDARD_NAMES.values(), strict=True))
    return {
        new.get(name, name): column.model_copy(
            update={"owner": column.owner and tuple(new.get(each, each) for each in column.owner)}
        )
        for name, column in columns.items()
    }


def _attribute(wanted: str, option: str, tables: list[tuple[Table, set[str]]]) -> str:
    """The column that an option means, given each table and its columns that are no attribute."""
    found = [
        (name, name in taken)
        for which, (table, taken) in zip(TABLES, tables, strict=False)
        for spelling in ([wanted] if option == "label" else names_in(which, [wanted]))
        if (name := table.find(spelling))
    ]
    if not found:
        raise no_such_column(wanted, option, [name for table, _ in tables for name in table.names])
    name, taken = min(found, key=lambda each: each[1])
    if taken and option != "as_text":  # ids are text anyway
        raise BadOption(f"{option}: column {name!r} holds the nodes or the time.", field=option)
    return name


def _for_nodes(options: ReadOptions, table: Table, roles: Roles) -> ReadOptions:
    """The node table's options.

    A name means its column in both tables, but a number that fits an attribute of the log means that.
    """

    def left(named: list[str]) -> list[str]:
        return [wanted for wanted in named if not wanted.isdigit() or table.find(wanted) in (None, *roles)]

    own = {"header": options.node_header, "drop": left(options.drop), "as_text": left(options.as_text)}
    return type(options).parse(**options.model_dump(include={"node_id", "decimal_comma", "label"}), **own)


def _add_nodes(
    reading: Reading, source: Source, options: ReadOptions, earlier: Recipe | None
) -> tuple[Table, set[str]]:
    """Give the log its node table. Returns that table as it was loaded, and its id column."""
    log = reading.log
    if earlier is None or {earlier.header, options.node_header} == {True, False}:
        earlier = Recipe()
    recipe = earlier.under(_for_nodes(options, reading.table, reading.roles), "nodes")
    table = load_beside(source, log, "nodes", recipe)
    declared.check_names(table, options.node_columns, "node_columns", exact=bool(options.exact_columns))
    key = id_column(table, log, recipe)
    rows, reading.idle_nodes = node_rows(table, key, log, recipe)
    cells = table.cells.select(pl.all().gather(rows)).drop(key)
    nodes, described = values.attributes(cells, table, recipe)
    described[key] = Column(name=key if table.header else "id", role="source")
    columns = (
        tuple(described[name] for name in table.names if name in described) if len(described) > 1 else ()
    )
    reading.log = replace(log, nodes=nodes, layout=log.layout.model_copy(update={"node_columns": columns}))
    reading.matched_nodes = rows.count()
    reading.dropped += values.dropped(cells.columns, table, recipe)
    reading.table.notes += [f"Node table: {note}" for note in table.notes]
    reading.table.warnings += [f"Node table: {note}" for note in table.warnings]
    reading.recipe = reading.recipe.model_copy(update={"nodes": earlier.model_copy(update=table.guesses)})
    return table, {key}
