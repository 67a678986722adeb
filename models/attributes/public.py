"""What a user declares to be no secret, and who is left to hide."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.column_names import names_in
from tempoloom.models.errors import BadOption
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.log import ENDS, EdgeLog, Public
from tempoloom.models.options.base import suggestion
from tempoloom.models.privacy import identifiers
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.privacy.headings import named_as_personal
from tempoloom.models.profiling import schema_of
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.profile import BLANK, codes_of
from tempoloom.models.schema import Entry, Table

ROLES = ("key", "category", "free text")
"""Those of the columns that name or describe things."""
ALIAS = 0.8
"""A key with a value for so many of the things is their other name, and does not name other things."""
OF_THINGS = r"(?i)((?!first|last|sur|full|user|owner|manager|contact|cust)[a-z]+[ _]?)?(name|address|zip)"
"""Headings that suggest people, but fit things as well."""
MOST_CLASSES = 50
"""Of one column, to offer. Any other can still be named."""
PERSONAL = ["e-mail or web addresses", "names of people"]


def declare(log: EdgeLog, names: Collection[str]) -> EdgeLog:
    """The log with its `Public`. A name is a column's, or `COLUMN=VALUE` for a class of the node table."""
    if not names:
        return log
    log = replace(log, schema=schema_of(log))
    ends = [end for end in ENDS if log.layout.name_of(end) in names]
    nodes, columns = np.zeros(log.node_count, np.bool_), []
    for end in ends:
        nodes |= log.nodes_at(end)
    if len(ends) == 1 and (shared := int((log.nodes_at("source") & log.nodes_at("target")).sum())):
        raise _refusal(
            log.layout.name_of(ends[0]),
            f"but {shared:,} of its ids are at the other end too. Name a class of the node table, as in "
            "kind=merchant, or say that the log is bipartite if the two ends only count alike",
        )
    for name in (name for name in names if name not in map(log.layout.name_of, ends)):
        if _is_column(log, name):
            columns.append(name)
        else:
            nodes |= _class(log, name)
    person = _person(log, names_in("events", columns)) if len(ends) == 2 else None
    public = Public(nodes, nodes, frozenset(columns), person)
    return replace(log, public=public._replace(named=_named(replace(log, public=public))))


def people(log: EdgeLog) -> Ints:
    """Per event, a number for the person behind it, or `BLANK`. Between two hidden ends it is the source.

    Where all nodes are public and no key names people, each time counts as another person.
    """
    assert log.public is not None
    if log.public.person and log.attributes is not None:
        return codes_of(log.attributes[log.public.person])
    hidden = [log.has(end) & ~log.public.nodes[getattr(log, end)] for end in ENDS]
    if not np.any(hidden):
        return codes_of(pl.Series(log.time))
    return np.select(hidden, [log.source, log.target], BLANK)


def people_in(group: Ints, person: Ints, groups: int = 0) -> Ints:
    """Per group, how many people it has."""
    pairs = np.unique((group << 32 | person)[person != BLANK])
    return np.bincount(pairs >> 32, minlength=max(groups, group.max(initial=-1) + 1))


def _named(log: EdgeLog) -> Bools:
    assert log.public is not None
    touched = people_in(np.append(log.source, log.target), np.tile(people(log), 2), log.node_count)
    return np.asarray(log.public.nodes & (touched >= MIN_NODES))


def _is_column(log: EdgeLog, name: str) -> bool:
    entries = [each for each in schema_of(log).entries if each.name in names_in(each.table, [name])]
    if entries and not any(entry.role in ROLES for entry in entries):
        raise _refusal(name, f"whose role is {entries[0].role}. It takes an end, a key or a category")
    if any(
        each.name in names_in("nodes", [name]) and each.role == "source" for each in log.layout.node_columns
    ):
        raise _refusal(name, "which would be every node. Name a class of them, as in kind=merchant")
    return bool(entries)


def _class(log: EdgeLog, name: str) -> Bools:
    table = pl.DataFrame() if log.nodes is None else log.nodes
    column = next((each for each in table if name.startswith(f"{each.name}=")), None)
    if column is None:
        known = [entry.name for entry in schema_of(log).entries if entry.role in ROLES]
        what = "column of the node table" if "=" in name else "column of the log"
        raise _refusal(name, f"but there is no such {what}", suggestion(name.partition("=")[0], known))
    value = name.removeprefix(f"{column.name}=")
    found = (_as_written(log, column) == value).fill_null(False).to_numpy()
    if not found.any():
        raise _refusal(name, "but no node has that value")
    return found


def classes(log: EdgeLog) -> dict[str, dict[str, int]]:
    """For each category of the node table, its commonest values and how many nodes have each."""
    table, entries = pl.DataFrame() if log.nodes is None else log.nodes, schema_of(log).of("nodes")
    categories = (_as_written(log, each) for each in table if entries[each.name].role == "category")
    return {each.name: _commonest(each) for each in categories}


def _commonest(column: pl.Series) -> dict[str, int]:
    counts = column.drop_nulls().alias("value").value_counts()
    return dict(counts.sort("count", "value", descending=[True, False]).head(MOST_CLASSES).iter_rows())


def _as_written(log: EdgeLog, column: pl.Series) -> pl.Series:
    if column.dtype != pl.Boolean:
        return column.cast(pl.String)
    spelling = next(each.spelling for each in log.layout.node_columns if each.name == column.name)
    return column.replace_strict([False, True], spelling, return_dtype=pl.String)


def _person(log: EdgeLog, declared: Collection[str]) -> str | None:
    """The hidden key with the most ids that come back, which a booking's or an invoice's do not.

    One that the ends decide, such as a station's name or a line, names no one.
    """
    keys = (entry.name for entry in schema_of(log).of("events").values() if entry.role == "key")
    frame = pl.DataFrame() if log.attributes is None else log.attributes
    time, recurring = codes_of(pl.Series(log.time)), {}
    ends = [Partition(each) for each in (log.source, log.target, codes_of(pl.Series(log.tie)))]
    for name in (name for name in keys if name in frame.columns and name not in declared):
        if not any(each.determines(codes_of(frame[name])) for each in ends):
            recurring[name] = int((people_in(codes_of(frame[name]) + 1, time)[1:] > 1).sum())
    best = max(recurring, key=recurring.__getitem__, default=None)
    return best if best and recurring[best] >= MIN_NODES else None


def _refusal(name: str, why: str, hint: str = "") -> BadOption:
    return BadOption(f"public names {name[:100]!r}, {why}.{hint}", field="public")


def things(log: EdgeLog, by: Sequence[str], columns: Mapping[str, pl.Series]) -> pl.Series:
    """Per event, the real ids that it has in these ends or `columns`, as one text. Null if it has none."""
    assert log.public is not None
    parts, ends = [], {log.layout.name_of(end): end for end in ENDS}
    for name in by:
        if end := ends.get(name):
            node = getattr(log, end)
            parts.append(log.ids.gather(node).set(pl.Series(~(log.public.named[node] & log.has(end))), None))
        else:
            parts.append(columns[name].cast(pl.String))
    if len(parts) == 1:
        return parts[0]
    return (parts[0].fill_null("") + "\x1f" + parts[1].fill_null("")).replace("\x1f", None)


def ends_of(log: EdgeLog) -> tuple[str, str]:
    return log.layout.name_of("source"), log.layout.name_of("target")


def own_columns(log: EdgeLog, table: Table) -> dict[str, tuple[str, ...]]:
    """The columns that describe public things, each with the ends or the column that names those.

    One that names other things or people, such as a shop's manager, must be declared itself.
    """
    frame, public = log.attributes if table == "events" else log.nodes, log.public
    if frame is None or public is None:
        return {}
    entries, found = schema_of(log).of(table), dict[str, tuple[str, ...]]()
    if table == "nodes":
        rows = frame.filter(public.named)
        passing = (each.name for each in rows if _may_pass(each, entries[each.name], len(rows), public))
        return dict.fromkeys(passing, ()) if len(rows) else {}
    owners = [(name,) for name in (*ends_of(log), *sorted(public.columns_of(table) & set(frame.columns)))]
    for by in (*owners, ends_of(log)):
        thing = things(log, by, frame.to_dict())
        owner = Partition(codes_of(thing))
        for column in frame.select(name for name in frame.columns if name not in (*found, *by)):
            entry, own = entries[column.name], column.filter(thing.is_not_null())
            if (entry.owner == by or (not entry.owner and owner.determines(codes_of(column)))) and len(own):
                found |= {column.name: by} if _may_pass(own, entry, thing.n_unique(), public) else {}
    return found


def _may_pass(column: pl.Series, entry: Entry, count: int, public: Public) -> bool:
    """A key does if it is another name for each of the `count` things."""
    if column.name in public.columns_of(entry.table):
        return True
    values = column.drop_nulls().unique()
    if entry.role in ("row id", "key", "reference") and len(values) < ALIAS * count:
        return False
    if named_as_personal(column.name) and not re.fullmatch(OF_THINGS, column.name):
        return False
    looks = identifiers.resemblance(values.cast(pl.String).sort().head(1000))
    return bool(len(values) and looks.is_in(PERSONAL).sum() <= len(looks) / 4)
