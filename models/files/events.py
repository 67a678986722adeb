"""From a table whose roles are known to an edge log."""

import numpy as np
import polars as pl

from tempoloom.models.files import canonical, limits
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.infer import day_numbers, lists, names, times, values
from tempoloom.models.files.infer.evidence import Evidence
from tempoloom.models.files.infer.headers import LIKE_BLANKS
from tempoloom.models.files.infer.roles import Roles
from tempoloom.models.files.infer.sides import are_two_sides
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.skips import Skip, sift
from tempoloom.models.files.table import Table, examples, listed, shorten, trimmed
from tempoloom.models.graph.arrays import Bools
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Column, Layout, Role
from tempoloom.models.log import BlankEnd
from tempoloom.models.profiling.profile import placeholders

STANDARD_NAMES: dict[Role, str] = {
    "source": "source",
    "target": "target",
    "time": "timestamp",
    "time_of_day": "time",
}
INTERVALS, BETWEEN_INTERVALS = r"^<?[\[(].*,.*[\])]>?$", r"([\])])\s*;\s*([\[(])"


def log_of(table: Table, roles: Roles, recipe: Recipe) -> tuple[ExportableLog, list[Skip]]:
    """The log, and the rows that are not in it."""
    if recipe.edition > 1 and examples(table.sample[roles.time]).str.contains(INTERVALS).any():
        one_interval_a_row(table, roles.time)
        table.warn(f"Column {roles.time!r} holds intervals. The start of each is the time of an event.")
    recipe = day_numbers.settle(table, roles.time, recipe)
    ends = _ends(table, roles, recipe)
    ticks, clock = times.parse_times(time_text(table, roles), table, recipe)
    limits.check_time()
    no_source, no_target = ends.source == canonical.BLANK, ends.target == canonical.BLANK
    no_end, no_time = no_source | no_target, ticks.is_null().to_numpy()
    if recipe.edition > 2 and not (no_end | no_time).all():
        no_end &= (no_source & no_target) | no_time
    kept, skips = sift(table, recipe, roles.time, no_end, no_time)
    cells = table.cells.drop(name for name in roles if name)
    if not kept.all():
        ends = ends._replace(source=ends.source[kept], target=ends.target[kept])
        ticks, cells = ticks.filter(kept), cells.filter(kept) if cells.width else cells
    ends, bipartite = _nodes(ends, table, roles, recipe)
    directed = _is_directed(cells, table, recipe)

    if clock.ticks_per_second and recipe.edition > 2:
        cells = day_numbers.with_second_times(
            cells, ticks // clock.ticks_per_second // day_numbers.DAY, recipe
        )
    attributes, described = values.attributes(cells, table, recipe)
    for (role, standard), name in zip(STANDARD_NAMES.items(), roles, strict=True):
        if name:
            described[name] = Column(name=name if table.header else standard, role=role)
    order = table.names if table.header else [*filter(None, roles), *cells.columns]
    columns = tuple(described[name] for name in order if name in described)
    layout = Layout(
        columns=columns,
        clock=clock,
        directed=directed,
        bipartite=bipartite,
        database=table.database,
    )
    limits.check_time()

    leaders = None if table.leaders is None else np.isin(np.flatnonzero(kept), table.leaders)
    return assembled(ends, ticks, attributes, layout, leaders), skips


def assembled(
    ends: canonical.Ends,
    ticks: pl.Series,
    attributes: pl.DataFrame | None,
    layout: Layout,
    leaders: Bools | None,
) -> ExportableLog:
    """The log of these rows, in canonical order. A row with one blank end is a flagged loop on the other."""
    events = Events(ends.source, ends.target, ticks.to_numpy())
    rows = canonical.event_order(events, attributes, leaders)
    source, target, time = (column[rows] for column in events)
    attributes = None if attributes is None else attributes[rows]
    no_source, no_target, blank = source == canonical.BLANK, target == canonical.BLANK, None
    if no_source.any() or no_target.any():
        blank = (BlankEnd.SOURCE * no_source + BlankEnd.TARGET * no_target).astype(np.int8)
        source, target = np.where(no_source, target, source), np.where(no_target, source, target)
    dates = times.find_dates(attributes, layout.clock)
    return ExportableLog(source, target, time, ends.ids, layout, attributes, dates=dates, blank_end=blank)


def one_interval_a_row(table: Table, time: str) -> None:
    """A tie that is there in several intervals, as in <[2000, 2002]; [2005, 2007]>, has an event for each."""
    text = table.cells[time]
    if text.dtype == pl.String and (more := int(text.str.count_matches(BETWEEN_INTERVALS).sum())):
        limits.check_shape(len(text) + more, table.cells.width)
        table.explode(text.str.replace_all(BETWEEN_INTERVALS, "${1}\0${2}").str.split("\0"))
        limits.check_text(table.cells)


def _ends(table: Table, roles: Roles, recipe: Recipe) -> canonical.Ends:
    """The two ends of each row, once a row with several targets has become a row for each."""
    ends = canonical.number_ends(table.cells[roles.source], table.cells[roles.target])
    if recipe.list_separator is not None:
        marks = lists.separators(recipe.list_separator)
    else:
        sources, targets = (ends.ids.filter(side) for side in canonical.sides(ends))
        marks = lists.guess(sources, targets, table)
        table.guess(list_separator=marks or "none")
        if marks:
            table.warn(
                f"Column {roles.target!r} holds lists, and each id makes an event (see list_separator)."
            )
    if marks:
        lists.one_a_row(table, roles.target, marks)
        ends = canonical.number_ends(table.cells[roles.source], table.cells[roles.target])
    return _without_placeholders(ends, table) if recipe.edition > 2 else ends


def _without_placeholders(ends: canonical.Ends, table: Table) -> canonical.Ends:
    """The ends, with a blank where an export wrote "-" or NULL."""
    if not (found := placeholders(ends.ids)):
        return ends
    table.notes.append(f"As a source or a target, {listed(found)} is read as a blank.")
    number = np.append(
        np.where(ends.ids.is_in(found), canonical.BLANK, np.arange(len(ends.ids))), canonical.BLANK
    )
    return ends._replace(source=number[ends.source], target=number[ends.target])


def time_text(table: Table, roles: Roles) -> pl.Series:
    """Each row's time, with its hours if they have a column of their own."""
    text = table.cells[roles.time]
    if roles.time_of_day is not None:
        day = trimmed(text).str.replace("[ T]00:00:00$", "")  # a workbook's dates come with a midnight
        text = (day + (" " + trimmed(table.cells[roles.time_of_day])).fill_null("")).alias(roles.time)
    return text


def _is_directed(cells: pl.DataFrame, table: Table, recipe: Recipe) -> bool:
    """A log is directed unless an option says otherwise, or a column does of every row."""
    if recipe.undirected is not None:
        return not recipe.undirected
    table.guess(undirected=False)
    for column in cells:
        word = names.words(column.name)[-1:]
        no = {"directed": ["false", "no", "0"], "undirected": ["true", "yes", "1"]}.get("".join(word), [])
        signs = ["undirected", *no]
        if table.sample[column.name].str.to_lowercase().is_in(signs).any():
            if trimmed(column).str.to_lowercase().is_in(signs).all():
                note = f"The log is taken to be undirected, as column {column.name!r} says (see undirected)."
                table.guess(undirected=True)
                table.warn(note)
                return False
            table.warn(
                f"Column {column.name!r} says that only some rows are undirected, so the log is taken to be "
                "directed (see undirected)."
            )
    return True


def _nodes(ends: canonical.Ends, table: Table, roles: Roles, recipe: Recipe) -> tuple[canonical.Ends, bool]:
    """Settle whether the log is bipartite, and with that its nodes."""
    sends, receives = canonical.sides(ends)
    shared = bool((sends & receives).any())
    bipartite = recipe.bipartite
    if bipartite is None:
        bipartite = not shared or are_two_sides(Evidence(table, recipe), (roles.source, roles.target))
        table.guess(bipartite=bipartite)
        if bipartite:
            why = (
                f"{roles.source} and {roles.target} name different things"
                if shared
                else "no source is a target"
            )
            table.notes.append(f"The log is taken to be bipartite, as {why} (see bipartite).")
    ends = canonical.compact(ends, sends, receives, apart=bipartite and shared)
    _warn_of_ids(ends.ids.unique(maintain_order=True) if bipartite and shared else ends.ids, table)
    return ends, bipartite


def _warn_of_ids(ids: pl.Series, table: Table) -> None:
    """Point out the ids that may stand for no node, or for the same node as another."""
    if len(doubtful := ids.filter(ids.is_in([*LIKE_BLANKS, "n/a", *values.ERRORS]))):
        table.warn(
            f"Read as ids: {', '.join(doubtful)}. If they stand for no node, leave those fields empty."
        )
    if len(twins := ids.filter(ids.str.to_lowercase().is_duplicated())):
        table.warn(
            f"Ids that differ only in letter case are different nodes: {len(twins):,} of them, such as "
            f"{shorten(twins[0])!r}. If they are the same, spell them alike."
        )
