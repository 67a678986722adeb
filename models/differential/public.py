"""The form of a log that is taken to be public: all that reaches a private network without noise."""

from tempoloom.models.layout import Clock, Column, Layout


def public_form(layout: Layout) -> Layout:
    """A layout without what a single value could decide: sides, decimals, and whether numbers are whole."""
    clock = layout.clock
    per_unit = clock.ticks_per_second and max(clock.ticks_per_second // 10**clock.decimals, 1)
    return Layout(
        columns=tuple(map(_public_column, layout.columns)),
        node_columns=tuple(map(_public_column, layout.node_columns)),
        clock=Clock(
            pattern=_whole(clock.pattern), ticks_per_second=per_unit, zone=clock.zone, offset=clock.offset
        ),
        directed=layout.directed,
        label=layout.label,
    )


def _whole(pattern: str | None) -> str | None:
    """A pattern whose seconds may have a fraction, whether or not one was seen."""
    return pattern and pattern.replace("%.f", "").replace("%S", "%S%.f")


def _public_column(column: Column) -> Column:
    kind = "decimal" if column.kind == "integer" else column.kind
    return Column(name=column.name, role=column.role, kind=kind, spelling=column.spelling)


def describe(layout: Layout) -> list[str]:
    """A public form in words, for the statement."""
    clock = layout.clock
    units = {1: "seconds", 10**3: "milliseconds", 10**6: "microseconds", 10**9: "nanoseconds"}
    numbers = f"{units[clock.ticks_per_second]} since 1970" if clock.ticks_per_second else "plain numbers"
    facts = [f"The columns: {_listed(layout.columns)}."]
    if layout.node_columns:
        facts.append(f"The node table's columns: {_listed(layout.node_columns)}.")
    return [
        *facts,
        f"Times are {f'dates in the form {clock.pattern}' if clock.pattern else numbers}.",
        f"Events are {'directed' if layout.directed else 'undirected'}.",
    ]


def _listed(columns: tuple[Column, ...]) -> str:
    def what(column: Column) -> str:
        kinds = {"decimal": "numbers", "boolean": " or ".join(column.spelling)}
        return kinds.get(column.kind, "text") if column.role == "attribute" else column.role.replace("_", " ")

    return ", ".join(f"{column.name} ({what(column)})" for column in columns)
