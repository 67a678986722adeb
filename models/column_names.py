"""How an option names a column. `kind` is that of either table, and `events:kind` or `nodes:kind` of one."""

from collections.abc import Collection

from tempoloom.models.layout import Layout, Table


def qualified(table: Table, name: str) -> str:
    return f"{table}:{name}"


def names_in(table: Table, names: Collection[str]) -> list[str]:
    """What these names may be in one table. Each also stands as it is, since a heading can have a colon."""
    prefix = qualified(table, "")
    return [*names, *(name.removeprefix(prefix) for name in names if name.startswith(prefix))]


def every_name(layout: Layout) -> list[str]:
    """Each column of both tables, in both spellings."""
    tables: dict[Table, list[str]] = {
        "events": [column.name for column in layout.columns],
        "nodes": [column.name for column in layout.node_columns],
    }
    return [
        each for table, names in tables.items() for name in names for each in (name, qualified(table, name))
    ]
