"""What the columns of a file's records mean: given by the options, or else voted on by its thirds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Self

import polars as pl

from tempoloom.models.column_names import names_in
from tempoloom.models.files.infer import names, numbers, values
from tempoloom.models.files.infer.roles import ROLES, Roles, find_roles
from tempoloom.models.files.read import Reading, read_in_full
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.strict.votes import Fact, guesses, majority, sound, thirds
from tempoloom.models.files.table import Table, trimmed
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Column, Frozen, Kind
from tempoloom.models.options.reading import ColumnOptions, ReadOptions
from tempoloom.models.profiling import schema_of
from tempoloom.models.profiling.profile import FEWEST, NEARLY_ALL, WORDS, placeholders
from tempoloom.models.schema import Entry


class Form(Frozen):
    """With a record's cells, all that decides its events."""

    roles: Roles
    columns: tuple[Column, ...]
    """Whole numbers are decimals like any others, as one record could decide between the two."""
    node_id: str | None
    node_columns: tuple[Column, ...]
    decimal_commas: tuple[str, ...]
    node_decimal_commas: tuple[str, ...]
    time_format: str
    undated: bool
    """Whether times are hours of one day."""
    time_zone: str
    daytime: bool
    list_separator: str
    directed: bool
    two_sided: bool | None
    """None if the ends share no id anyway, or are taken to be of one kind. A fit then measures it."""
    label: str | None
    blanks: tuple[str, ...]
    """The words, such as NULL, that stand for no source or target. Marks such as "-" always do."""
    entries: tuple[Entry, ...]
    """Only their roles bear on a fit."""

    @classmethod
    def of(cls, readings: list[Reading], options: ReadOptions) -> Self:
        """What most of these readings, which have the same roles, agree on."""

        def vote(fact: Callable[[Reading], Fact]) -> Fact:
            return majority(map(fact, readings))

        def columns(of: Callable[[Reading], tuple[Column, ...]]) -> tuple[Column, ...]:
            listed = vote(lambda each: tuple((column.name, column.role) for column in of(each)))
            kinds = [{column.name: _plain(column.kind) for column in of(each)} for each in readings]
            return tuple(
                Column(name=name, role=role, kind=majority(each[name] for each in kinds if name in each))
                for name, role in listed
            )

        def commas(of: Callable[[Reading], Recipe]) -> tuple[str, ...]:
            marked = sorted({name for each in readings for name in of(each).decimal_commas})
            return tuple(n for n in marked if vote(lambda each: of(each).decimal_commas.get(n, False)))  # noqa: B023

        blanks, entries = list(map(_placeholders, readings)), defaultdict(list)
        for entry in (entry for each in readings for entry in schema_of(each.log).entries):
            entries[entry.table, entry.name].append(entry)
        return cls(
            roles=readings[0].roles,
            columns=columns(lambda each: each.log.layout.columns),
            node_id=options.node_id or vote(lambda each: (each.recipe.nodes or Recipe()).node_id),
            node_columns=columns(lambda each: each.log.layout.node_columns),
            decimal_commas=commas(lambda each: each.recipe),
            node_decimal_commas=commas(lambda each: each.recipe.nodes or Recipe()),
            time_format=options.time_format or vote(lambda each: each.recipe.time_format or "day-first"),
            undated=vote(lambda each: _is_undated(each.log.layout.clock.pattern)),
            time_zone=vote(lambda each: each.log.layout.clock.time_zone),
            daytime=options.hours == "daytime",
            list_separator=options.list_separator or vote(lambda each: each.recipe.list_separator or "none"),
            directed=vote(lambda each: each.log.layout.directed),
            two_sided=vote(_needs_sides) or None if options.bipartite is None else options.bipartite,
            label=vote(lambda each: each.log.layout.label),
            blanks=tuple(word for word in WORDS if majority(word in each for each in blanks)),
            entries=tuple(map(_with_usual_role, entries.values())),
        )


def _plain(kind: Kind) -> Kind:
    return "decimal" if kind == "integer" else kind


def _placeholders(reading: Reading) -> list[str]:
    ends = (trimmed(reading.table.cells[end]).alias("") for end in reading.roles[:2])
    return placeholders(
        pl.concat([*ends, pl.Series(WORDS)]).drop_nulls().unique()
    )  # whether or not it has them


def _with_usual_role(entries: list[Entry]) -> Entry:
    """Where all differ, the role that lets the least through."""
    entries = sorted(entries, key=lambda entry: entry.role in ("category", "number"))
    role = majority(entry.role for entry in entries)
    return next(entry for entry in entries if entry.role == role)


def _is_undated(pattern: str | None) -> bool:
    return pattern is not None and not re.search("%-?[YymdbBjFDxsc+]", pattern)


def _needs_sides(reading: Reading) -> bool:
    log, roles = reading.log, reading.roles
    shared = log.ids.is_duplicated().any()
    return log.layout.bipartite and (shared or names.differ_in_kind(roles.source, roles.target))


def roles_of(table: Table, options: ReadOptions) -> Roles:
    recipe = Recipe().under(options)
    parts = (part for part in thirds(table) if part.cells.height)
    return majority(guesses(lambda part: find_roles(part, recipe), parts, lambda: sound(table)))


def form_of(table: Table, roles: Roles, nodes: Table | None, options: ReadOptions) -> tuple[Form, list[str]]:
    """The form, and the warnings that most of the ordinary readings gave."""
    fixed = options.model_copy(update={role: getattr(roles, role) for role in ROLES})
    recipe = Recipe(time_of_day=roles.time_of_day or "")

    def read(part: tuple[Table, Table | None]) -> Reading:
        return read_in_full(part[0], fixed, part[1], recipe)

    own = _without_strays(thirds(table), [*filter(None, roles), *names_in("events", options.as_text)])
    beside = _without_strays(thirds(nodes), names_in("nodes", options.as_text)) if nodes else [None] * 3
    pairs = zip(own, beside, strict=True)
    parts = (pair for pair in pairs if all(each.cells.height for each in pair if each))
    readings = guesses(read, parts, lambda: (sound(table), nodes and sound(nodes)))
    warnings = dict.fromkeys(text for each in readings for text in each.table.warnings)
    return Form.of(readings, options), [
        text for text in warnings if majority(text in each.table.warnings for each in readings)
    ]


def _without_strays(parts: list[Table], spared: list[str]) -> list[Table]:
    """Blank the few odd values in a column of numbers or booleans, as two would tip the vote on its type."""
    for name in set(parts[0].names) - set(map(parts[0].find, spared)):
        texts = [trimmed(part.cells[name]) for part in parts]
        filled = sum(int((~text.str.to_lowercase().is_in(values.BLANKS)).sum()) for text in texts)
        for test in (_are_numbers, _are_booleans):
            fits = [test(text).fill_null(False) for text in texts]
            if max(NEARLY_ALL * filled, filled - FEWEST) <= sum(int(each.sum()) for each in fits) < filled:
                for part, text, each in zip(parts, texts, fits, strict=True):
                    part.cells = part.cells.with_columns(text.set(~each, None))
    return parts


def _are_numbers(text: pl.Series) -> pl.Series:
    point, comma = (numbers.plain(text, comma)[1].is_not_null() for comma in (False, True))
    return (point | comma) & ~text.str.contains("^0[0-9]|^.{39}")  # a code, such as 007


def _are_booleans(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in([word for pair in values.BOOLEANS for word in pair])


def with_references(
    entries: tuple[Entry, ...], events: pl.DataFrame | None, time: Ints, options: ReadOptions
) -> Iterator[Entry]:
    """The entries, with the columns that name earlier rows. A third lacks most of those, so shares tell."""
    own = [
        entry for entry in entries if entry.table == "events" and events is not None and entry.name in events
    ]
    row_ids = [entry.name for entry in own if entry.role == "row id"]
    for entry in entries:
        given = options.columns.get(entry.name, ColumnOptions()).role
        if events is not None and entry in own and entry.role in ("key", "number") and not given:
            for name in (name for name in row_ids if _refers(events[entry.name], events[name], time)):
                found = {"role": "reference", "refers_to": name, "reason": f"its values are those of {name}"}
                entry = entry.model_copy(update=found)
        yield entry


def _refers(column: pl.Series, ids: pl.Series, time: Ints) -> bool:
    """Whether its values mostly differ, and nearly all are the ids of other rows that are no later."""
    if (column.dtype == pl.String) != (ids.dtype == pl.String) or column.dtype == pl.Boolean:
        return False
    kind = pl.String if column.dtype == pl.String else pl.Float64
    column, ids, when = column.cast(kind), ids.cast(kind), pl.Series(time)
    first = ids.is_first_distinct() & ids.is_not_null()
    named = column.replace_strict(ids.filter(first), when.filter(first), default=None, return_dtype=pl.Int64)
    earlier = ((named <= when) & (column != ids)).sum()
    return column.n_unique() > max(column.count() / 2, FEWEST) and earlier >= NEARLY_ALL * column.count()
