"""The form of a log that is taken to be public: all that reaches a private network without noise."""

from tempoloom.models.guarantee import iso_clock
from tempoloom.models.layout import Clock, Column, Layout
from tempoloom.models.schema import Role, Schema, Table

Roles = dict[Table, dict[str, Role]]
"""Of the extra columns."""

_READ_BEFORE = (
    "The log was read before the fit, by rules in which one irregular record can decide how others are read. "
    "The guarantee compares logs as they were read, and not the files that they came from."
)


def public_form(layout: Layout) -> Layout:
    """A layout without sides, decimals, spellings and offsets, and with whole numbers as any others."""
    clock, zone = layout.clock, layout.clock.time_zone
    per_unit = clock.ticks_per_second and max(clock.ticks_per_second // 10**clock.decimals, 1)
    return Layout(
        columns=tuple(map(_public_column, layout.columns)),
        node_columns=tuple(map(_public_column, layout.node_columns)),
        clock=iso_clock(zone) if clock.pattern else Clock(ticks_per_second=per_unit, time_zone=zone),
        directed=layout.directed,
        label=layout.label,
    )


def public_roles(layout: Layout, schema: Schema) -> Roles:
    """A schema without its owners, reasons and vocabularies."""
    tables: dict[Table, tuple[Column, ...]] = {"events": layout.columns, "nodes": layout.node_columns}
    return {
        table: {each.name: schema.of(table)[each.name].role for each in columns if each.role == "attribute"}
        for table, columns in tables.items()
    }


def _public_column(column: Column) -> Column:
    return Column(
        name=column.name, role=column.role, kind="decimal" if column.kind == "integer" else column.kind
    )


def described_side(layout: Layout, two_sided: bool | None) -> int | None:
    """Of two stated sides, the one that the node table describes: 0 for sources, and 1 for targets.

    Only its nodes vote, as the reader drops the other's rows as soon as they share one id.
    """
    if not (two_sided and layout.node_columns):
        return None
    key = next(column.name for column in layout.node_columns if column.role == "source")
    return int(key.casefold() == layout.name_of("target").casefold())


def describe(layout: Layout, roles: Roles, two_sided: bool | None, form: tuple[str, ...]) -> list[str]:
    """A public form in words, for the statement. `form` is what the strict reader says of the file."""
    clock = layout.clock
    units = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
    numbers = f"{units[clock.ticks_per_second]} since 1970" if clock.ticks_per_second else "plain numbers"
    sides = {True: "different kinds of node, even where they share an id", False: "one kind of node"}
    facts = [
        f"The columns: {_listed(layout.columns, roles['events'])}.",
        layout.node_columns and f"The node table's columns: {_listed(layout.node_columns, roles['nodes'])}.",
        layout.label and f"The label is {layout.label}.",
        f"Times are {'dates' if clock.pattern else numbers}.",
        clock.time_zone and f"Hours and clock changes are those of {clock.time_zone}.",
        clock.pattern and not clock.time_zone and "Dates that had a zone are in UTC.",
        f"Events are {'directed' if layout.directed else 'undirected'}.",
        two_sided is not None and f"Sources and targets are {sides[two_sided]}.",
        *(form or [_READ_BEFORE]),
    ]
    return [fact for fact in facts if fact and isinstance(fact, str)]


def _listed(columns: tuple[Column, ...], roles: dict[str, Role]) -> str:
    def what(column: Column) -> str:
        kinds = {"decimal": "numbers", "boolean": "true or false"}
        if column.role != "attribute":
            return column.role.replace("_", " ")
        role, kind = roles[column.name], kinds.get(column.kind, "text")
        return kind if (role, kind) == ("number", "numbers") else f"{role}, as {kind}"

    return ", ".join(f"{column.name} ({what(column)})" for column in columns)
