"""Data profiling: the stage that says what each column of a log is, and which key owns it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.reading import ColumnOptions
from tempoloom.models.privacy import categories
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, Profile, codes_of
from tempoloom.models.profiling.roles import Context, referent, role_of
from tempoloom.models.schema import Entry, Schema, Table

Given = Mapping[Table, Mapping[str, ColumnOptions]]
Owner = tuple[str, ...]

CELLS, ROWS = 2**22, 2**17
"""The most that are looked at. More would see rarer repeats, and take longer."""
RUNS = 32
"""A sample is so many runs of consecutive rows, so that the rows of an invoice stay together."""
MOST_KEYS = 12
"""That are tried as owners."""


def schema_of(log: EdgeLog) -> Schema:
    """The schema that the log was read with or, if that lacks any of its columns, a fresh one."""
    frames: dict[Table, pl.DataFrame | None] = {"events": log.attributes, "nodes": log.nodes}
    known = log.schema or Schema()
    covered = (frame is None or set(frame.columns) <= set(known.of(table)) for table, frame in frames.items())
    return log.schema if log.schema and all(covered) else profile(log, {})


def profile(log: EdgeLog, given: Given) -> Schema:
    """Work out all that is not `given`."""
    return Schema(
        entries=(*_of_events(log, given.get("events", {})), *_of_nodes(log, given.get("nodes", {})))
    )


def _of_events(log: EdgeLog, given: Mapping[str, ColumnOptions]) -> Iterator[Entry]:
    frame, clock = pl.DataFrame() if log.attributes is None else log.attributes, log.layout.clock
    rows = _sampled(len(log) if frame.width else 0, frame.width)
    names = {column.role: column.name for column in log.layout.columns}
    source, target, time = names["source"], names["target"], names["time"]
    codes = {
        source: np.where(log.has("source")[rows], log.source[rows], BLANK),
        target: np.where(log.has("target")[rows], log.target[rows], BLANK),
        time: codes_of(pl.Series(log.time[rows])),
    }
    entries = {
        source: Entry(name=source, role="key", reason="it is the source"),
        target: Entry(name=target, role="key", reason="it is the target"),
    } | {
        names[role]: Entry(name=names[role], role="time", reason="it is the time of the event")
        for role in ("time", "time_of_day")
        if role in names
    }
    columns = [Profile(column, column.gather(rows)) for column in frame]
    context = Context(
        log.time[rows] / (clock.ticks_per_second or 10.0**clock.decimals),
        bool(clock.ticks_per_second),
        list(log.dates),
        log.ids,
        [log.ids.gather(end[rows]) for end in (log.source, log.target)],
    )
    entries |= _with_roles(columns, context, given, "events")
    owners: dict[Owner, Partition] = {(end,): Partition(codes[end]) for end in (source, target)}
    owners |= _keys(columns, entries)
    owners[source, target] = Partition(codes[source] + 1).within(codes[target])
    owners[source, time] = Partition(codes[source] + 1).within(codes[time])
    owners[time,] = Partition(codes[time])
    _set_owners(entries, codes, columns, owners, given)
    order = [column.name for column in log.layout.columns]
    return (entries[name] for name in dict.fromkeys([*order, *entries]) if name in entries)


def _of_nodes(log: EdgeLog, given: Mapping[str, ColumnOptions]) -> Iterator[Entry]:
    if log.nodes is None:
        return
    for column in log.layout.node_columns:
        if column.role == "source":
            yield Entry(name=column.name, table="nodes", role="row id", reason="it is the node's id")
    rows = _sampled(log.node_count, log.nodes.width)
    columns = [Profile(column, column.gather(rows)) for column in log.nodes]
    entries = _with_roles(columns, Context(ids=log.ids, ends=[log.ids.gather(rows)]), given, "nodes")
    _set_owners(entries, {}, columns, _keys(columns, entries), given)
    yield from entries.values()


def _sampled(count: int, width: int) -> Ints:
    size = int(np.clip(CELLS // max(width, 1), ROWS // RUNS, ROWS))
    if count <= size:
        return np.arange(count)
    starts = np.linspace(0, count - size // RUNS, RUNS, dtype=np.int64)
    return (starts[:, None] + np.arange(size // RUNS)).ravel()


def _with_roles(
    columns: list[Profile], context: Context, given: Mapping[str, ColumnOptions], table: Table
) -> dict[str, Entry]:
    """Row ids are found first, as a reference is told by them."""

    def entry(column: Profile, context: Context) -> Entry:
        role, reason = role_of(column, context)
        if (wanted := given.get(column.name, ColumnOptions()).role) not in (None, role):
            role, reason = wanted if wanted != "time" else "second time", "the options say so"
        is_vocabulary = column.is_text and column.distinct and role == "category"
        vocabulary = categories.vocabulary_of(column.usual, column.name) if is_vocabulary else None
        ids = (
            (referent(column, context) or next(iter(context.row_ids), None)) if role == "reference" else None
        )
        found = {"refers_to": ids and ids.name, "vocabulary": vocabulary}
        return Entry(name=column.name, table=table, role=role, reason=reason).model_copy(update=found)

    row_ids = [each for each in columns if each.is_unique and entry(each, context).role == "row id"]
    numeric = (each for each in columns if each.values.dtype.is_numeric())
    measures = [each for each in numeric if each.hint == "quantity" or not each.is_whole]
    context = replace(context, row_ids=row_ids[:MOST_KEYS], measures=measures[:MOST_KEYS])
    return {column.name: entry(column, context) for column in columns}


def _keys(columns: list[Profile], entries: dict[str, Entry]) -> dict[Owner, Partition]:
    keys = [column for column in columns if entries[column.name].role == "key"]
    return {(column.name,): Partition(column.codes) for column in keys[:MOST_KEYS]}


def _set_owners(
    entries: dict[str, Entry],
    fixed: dict[str, Ints],
    columns: list[Profile],
    owners: dict[Owner, Partition],
    given: Mapping[str, ColumnOptions],
) -> None:
    """Give each column the coarsest of the `owners` that determine it. An end or the time is `fixed`."""

    def chain(name: str) -> Iterator[str]:
        yield name
        if name not in fixed and len(owner := entries[name].owner) == 1:
            yield from chain(*owner)

    codes = {column.name: column.codes for column in reversed(columns)} | fixed
    for name in sorted(codes, key=lambda name: given.get(name, ColumnOptions()).owner is None):
        # Of two keys that determine each other, the later belongs to the earlier.
        possible = [
            owner
            for owner in owners
            if not any(name in chain(each) for each in owner) and not (name in fixed and owner[0] in fixed)
        ]
        owner = given.get(name, ColumnOptions()).owner
        if owner is None or (owner and owner not in possible):
            found = [each for each in possible if owners[each].determines(codes[name])]
            owner = max(found, key=lambda each: _coarseness(owners[each]), default=())
        entries[name] = entries[name].model_copy(update={"owner": owner})


def _coarseness(groups: Partition) -> float:
    """Roughly, the rows that a group has. Where it is about the same, the first owner wins."""
    filled = np.count_nonzero(groups.codes != BLANK)
    return round(10 * math.log(filled / (filled - len(groups.repeats[0]))))
