"""What the reader understood of a file, for a person to check before anything is made from it."""

import polars as pl
from pydantic import Field

from tempoloom.models.attributes.rules.search import find_rules
from tempoloom.models.attributes.screen import ColumnNote, Screen
from tempoloom.models.errors import Choice
from tempoloom.models.files.frames import Style, chunks
from tempoloom.models.files.read import DEFAULTS, Source, read_in_full
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.skips import Skip
from tempoloom.models.files.spelling import as_text, describe
from tempoloom.models.files.table import shorten
from tempoloom.models.layout import Column, Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.schema import Entry

PREVIEW_ROWS = 5


class Inspection(Frozen):
    """How a log was read."""

    events: int
    nodes: int
    skipped: int = Field(description="Rows that are not events. Empty lines and comments are not rows.")
    span: int | float = Field(description="Last time minus first: seconds for dates, else the file's unit.")
    first: str = Field(description="The time of the first event.")
    last: str = Field(description="The time of the last event.")
    self_loops: int
    one_ended: int = Field(
        default=0, description="Rows with one blank end. A network has them too, but they are not `events`."
    )
    directed: bool
    bipartite: bool
    source: str
    target: str
    time: str
    time_format: str
    label: str | None
    format: str
    encoding: str | None
    separator: str | None
    header: bool
    file_columns: list[str] = Field(description="All of the file's columns, by the names that options take.")
    roles: dict[str, str] = Field(description="Which of those are the source, the target and the time.")
    columns: list[Column] = Field(description="The log's columns, as a download names and orders them.")
    dropped: list[str] = Field(description="The columns left out by the drop option.")
    node_columns: list[Column]
    nodes_matched: int | None = Field(default=None, description="Nodes that have a row in the node table.")
    nodes_without_events: int = Field(description="Rows of the node table that match no node of the log.")
    attributes: list[ColumnNote] = Field(description="What a generator does with each other column.")
    entries: list[Entry] = Field(default=[], description="The schema: each column's role and owner, and why.")
    rules: list[str] = Field(default=[], description="The rules between columns that a network keeps.")
    skips: list[Skip]
    notes: list[str] = Field(
        description="The guesses that were made, each with the option that overrides it."
    )
    warnings: list[str] = Field(default=[], description="Those of the notes that could change the result.")
    alternatives: list[Choice] = Field(default=[], description="Other columns that could be the two ends.")
    preview: list[dict[str, str | None]] = Field(description="The first events, by column name.")
    recipe: Recipe | None = Field(
        default=None, description="The guesses, for reading the file the same way again."
    )


def inspect(source: Source, options: ReadOptions = DEFAULTS, nodes: Source | None = None) -> Inspection:
    return understand(source, options, nodes)[1]


def understand(
    source: Source, options: ReadOptions = DEFAULTS, nodes: Source | None = None, recipe: Recipe | None = None
) -> tuple[EdgeLog, Inspection]:
    """Read a log, and say how it was read."""
    reading = read_in_full(source, options, nodes, recipe)
    log, table = reading.log, reading.table
    layout, clock = log.layout, log.layout.clock
    joined = log.with_both_ends()
    ticks = int(joined.time[-1] - joined.time[0])
    first, last = as_text(joined.time[[0, -1]], clock)
    screen = Screen(log, "events")
    return log, Inspection(
        events=len(joined),
        one_ended=log.one_ended,
        nodes=int((joined.nodes_at("source") | joined.nodes_at("target")).sum()),
        skipped=sum(skip.rows for skip in reading.skips),
        span=ticks / 10**clock.decimals if clock.decimals else ticks,
        first=first,
        last=last,
        self_loops=int((joined.source == joined.target).sum()),
        directed=layout.directed,
        bipartite=layout.bipartite,
        source=layout.name_of("source"),
        target=layout.name_of("target"),
        time=layout.name_of("time"),
        time_format=describe(clock),
        label=layout.label,
        format=table.format,
        encoding=table.encoding,
        separator=table.separator,
        header=table.header,
        file_columns=list(table.names),
        roles={role: name for role, name in reading.roles._asdict().items() if name},
        columns=list(layout.columns),
        dropped=reading.dropped,
        node_columns=list(layout.node_columns),
        nodes_without_events=reading.idle_nodes,
        nodes_matched=reading.matched_nodes,
        alternatives=table.alternatives,
        recipe=reading.recipe,
        attributes=screen.notes() + Screen(log, "nodes").notes(),
        entries=list(log.schema.entries) if log.schema else [],
        rules=[rule.text for rule in find_rules(screen)],
        skips=reading.skips,
        notes=table.notes,
        warnings=table.warnings,
        preview=first_rows(log, Style.of(log)),
    )


def first_rows(log: EdgeLog, style: Style, count: int = PREVIEW_ROWS) -> list[dict[str, str | None]]:
    """By column name, as a file would have them, with long cells cut short."""
    rows = next(chunks([log.take(slice(count))], style)).spelt(escaped=False).cast(pl.String)
    return [{name: cell and shorten(cell) for name, cell in row.items()} for row in rows.to_dicts()]
