"""From a file or a frame to a log whose events each come from their own record and the form alone."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from tempoloom.models.errors import TempoloomError
from tempoloom.models.files import canonical, limits, related
from tempoloom.models.files.canonical import BLANK
from tempoloom.models.files.events import assembled, one_interval_a_row, time_text
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.frames import described_side
from tempoloom.models.files.infer import day_numbers, lists
from tempoloom.models.files.infer.roles import Roles
from tempoloom.models.files.load import Source
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.skips import Skip, sift
from tempoloom.models.files.strict import cells, votes
from tempoloom.models.files.strict.form import Form, form_of, roles_of, with_references
from tempoloom.models.files.strict.records import records
from tempoloom.models.files.table import Table
from tempoloom.models.layout import Column, Layout
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.schema import Schema


class StrictReading(NamedTuple):
    log: ExportableLog
    skips: list[Skip]
    warnings: list[str]
    """For the owner only, like the skips."""


def read_strictly(source: Source, options: ReadOptions, nodes: Source | None = None) -> StrictReading:
    """Read a log for a private fit. It takes no recipe, as one record may have decided an earlier guess."""
    with limits.timed():
        table, split = records(source, Recipe().under(options))
        roles = roles_of(table, options)
        joined = related.join(table, roles, options, has_nodes=True)  # it was given no other table
        options = options.model_copy(update={"columns": joined.under(options).columns})
        beside, node_split = (None, "") if nodes is None else _node_records(nodes, table, roles, options)
        form, warnings = form_of(table, roles, beside, options)
        words = [f"The file is {split}.", *_in_words(form, table, options)]
        log, skips = _log(table, form, options)
    log = replace(log, read_with=options.model_copy(update={"bipartite": form.two_sided}), form=tuple(words))
    if beside is not None and form.node_columns:
        log = _with_nodes(log, beside, node_split, form, options)
    warnings += [f"Node table: {text}" for text in beside.warnings] if beside else []
    return StrictReading(log, skips, table.warnings + warnings)


def _log(table: Table, form: Form, options: ReadOptions) -> tuple[ExportableLog, list[Skip]]:
    roles, commas = form.roles, _commas(table, form.decimal_commas, options)
    one_interval_a_row(table, roles.time)
    if form.time_format == day_numbers.FORMAT:
        table.cells = table.cells.with_columns(day_numbers.as_dates(table.cells[roles.time]))
    if marks := lists.separators(form.list_separator):
        lists.one_a_row(table, roles.target, marks)
    ticks, clock = cells.ticks(time_text(table, roles), form, roles.time in commas)
    source, target = (cells.ends(table.cells[end], form) for end in (roles.source, roles.target))
    no_end = (source.is_null() & target.is_null()).to_numpy()
    kept, skips = sift(table, Recipe().under(options), roles.time, no_end, ticks.is_null().to_numpy())
    limits.check_time()

    ends = _numbered(source.filter(kept), target.filter(kept))
    sends, receives = canonical.sides(ends)
    shared = bool((sends & receives).any())
    bipartite = not shared if form.two_sided is None else form.two_sided
    ends = canonical.compact(ends, sends, receives, apart=bipartite)
    attributes = _typed(table.cells.filter(kept), form.columns, commas)
    layout = Layout(
        columns=form.columns,
        clock=clock,
        directed=form.directed,
        bipartite=bipartite,
        label=form.label,
        database=table.database,
    )
    log = assembled(ends, ticks.filter(kept), attributes, layout, None)
    entries = with_references(form.entries, log.attributes, log.time, options)
    return replace(log, schema=Schema(entries=tuple(entries))), skips


def _numbered(source: pl.Series, target: pl.Series) -> canonical.Ends:
    both = pl.concat([source.alias(""), target.alias("")])
    ids = both.drop_nulls().unique().sort()
    places = both.cast(pl.Enum(ids)).to_physical().cast(pl.Int64).fill_null(BLANK).to_numpy()
    return canonical.Ends(places[: len(source)], places[len(source) :], ids)


def _commas(table: Table, voted: tuple[str, ...], options: ReadOptions) -> list[str]:
    """The columns whose numbers have a decimal comma."""
    return [name for name in table.names if options.decimal_comma or name in voted]


def _typed(rows: pl.DataFrame, columns: tuple[Column, ...], commas: list[str]) -> pl.DataFrame | None:
    extra = [column for column in columns if column.role == "attribute"]
    found = [cells.typed(rows[column.name], column, column.name in commas) for column in extra]
    return pl.DataFrame(found) if found else None


def _node_records(source: Source, table: Table, roles: Roles, options: ReadOptions) -> tuple[Table, str]:
    ids = pl.concat([cells.ids(table.cells[end]).alias("") for end in (roles.source, roles.target)])
    try:
        recipe = Recipe(header=options.node_header, cascades=False, fields=2)
        return records(source, recipe, ids.drop_nulls().unique())
    except TempoloomError as error:
        raise type(error)(f"nodes: {error}", field="nodes", line=error.line, choices=error.choices) from None


def _with_nodes(
    log: ExportableLog, table: Table, split: str, form: Form, options: ReadOptions
) -> ExportableLog:
    """Give each node the first sound record that has its id."""
    rows, key = votes.sound(table).cells, table.require(str(form.node_id), "node_id")
    if broken := table.cells.height - rows.height:
        table.warn(f"Lines that cannot be read are skipped: {broken:,}.")
    ids = cells.ids(rows[key])
    first = (ids.is_first_distinct() & ids.is_not_null()).arg_true()
    row_of = log.ids.replace_strict(ids[first], first, default=None, return_dtype=pl.UInt32)
    if side := described_side(log, key):
        row_of = row_of.set(pl.Series(~log.nodes_at(side)), None)
    commas = _commas(table, form.node_decimal_commas, options)
    places = _places(table, form.node_columns, {"source": key}, commas)
    return replace(
        log,
        nodes=_typed(rows.select(pl.all().gather(row_of)), form.node_columns, commas),
        layout=log.layout.model_copy(update={"node_columns": form.node_columns}),
        form=(*log.form, f"The node table is {split}. {places}"),
    )


def _in_words(form: Form, table: Table, options: ReadOptions) -> list[str]:
    """The parts of the form that a log's layout does not show."""
    ways = {"day-first": "the day before the month", "month-first": "the month before the day"}
    marks = lists.separators(form.list_separator)
    facts = [
        _places(table, form.columns, form.roles._asdict(), _commas(table, form.decimal_commas, options)),
        form.time_format in ways
        and f"A date that does not start with its year has {ways[form.time_format]}.",
        "%" in form.time_format and f"Times are written as {form.time_format}.",
        form.time_format == day_numbers.FORMAT and "Times are a spreadsheet's day numbers.",
        form.undated and "Times have no date.",
        bool(form.blanks) and f"These words are no source or target, but a blank: {', '.join(form.blanks)}.",
        form.daytime and "Hours from 1 to 6 with no AM or PM are in the afternoon.",
        f"A cell may list several targets, parted by any of {marks!r}."
        if marks
        else "A record has one target.",
    ]
    return [fact for fact in facts if isinstance(fact, str)]


def _places(table: Table, columns: tuple[Column, ...], roles: dict[str, str], commas: list[str]) -> str:
    """Which field each column is read from. Those that are dropped go unnamed."""

    def place(column: Column) -> str:
        name = roles.get(column.role, column.name)
        comma = name in commas and (column.kind == "decimal" or column.role == "time")
        return f"{table.names.index(name) + 1} is {column.name}{' (with a decimal comma)' * comma}"

    return f"Field {', '.join(map(place, columns))}."
