"""The statements that make a log's tables, and a first try of the queries. The API process imports this."""

from collections.abc import Iterable, Iterator, Sequence

from tempoloom.models.errors import BadOption
from tempoloom.models.layout import Column, Table
from tempoloom.models.options.comparing import Check
from tempoloom.models.report.checks import sandbox
from tempoloom.models.report.checks.sandbox import Limits, Step, quoted

TRIAL = Limits(seconds=2, memory=64 << 20)
"""For a query that is only compiled."""


def names_of(columns: Iterable[str]) -> list[str]:
    """Quoted. SQL ignores case, so the second of `Amount` and `amount` is `amount_`."""
    names: dict[str, str] = {}
    for name in columns:
        while name.lower() in names:
            name += "_"
        names[name.lower()] = quoted(name)
    return list(names.values())


def create(table: Table, columns: Sequence[str], types: Sequence[str]) -> Step:
    return (
        f"CREATE TABLE {table} ({', '.join(map(' '.join, zip(names_of(columns), types, strict=True)))})",
        None,
    )


def try_out(checks: Sequence[Check], events: Sequence[Column], nodes: Sequence[Column]) -> None:
    """Refuse, before any work is done, a query that cannot run on a log with these columns."""
    tables: dict[Table, list[str]] = {
        "events": [each.name for each in events if each.role != "time_of_day"],
        "nodes": [each.name for each in nodes],
    }

    def steps() -> Iterator[Step]:
        return (create(table, names, [""] * len(names)) for table, names in tables.items() if names)

    results = sandbox.run(steps(), [f"EXPLAIN {check.sql}" for check in checks], TRIAL) if checks else []
    for check, result in zip(checks, results, strict=True):
        if result.failure:
            known = "".join(
                f" The table {t} has {', '.join(names[:40])}." for t, names in tables.items() if names
            )
            hint = known * result.failure.startswith(("no such table", "no such column"))
            raise BadOption(f"checks: {check.name!r} cannot be run: {result.failure}.{hint}", field="checks")
