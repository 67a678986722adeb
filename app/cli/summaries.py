"""Results as lines of text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tempoloom.app.cli.backend import Fitted
from tempoloom.app.cli.parameters import flags
from tempoloom.app.terminal import skipped
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.methods import method_named
from tempoloom.models.schema import MEANINGS

if TYPE_CHECKING:
    from tempoloom.models.inspection import Inspection
    from tempoloom.models.report.report import Report


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [["" if cell is None else " ".join(str(cell).splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def inspection(seen: "Inspection") -> Iterator[str]:
    from tempoloom.app.columns import describe, one_ended

    kind = ("directed" if seen.directed else "undirected") + (", bipartite" if seen.bipartite else "")
    yield f"{seen.events:,} events among {seen.nodes:,} nodes: {kind}, {seen.self_loops:,} self-loops."
    if seen.one_ended:
        yield one_ended(seen)
    yield f"From {seen.first} to {seen.last} ({seen.time_format})."
    yield f"Read as {seen.format}, {'with' if seen.header else 'without'} a header."
    yield from map(skipped, seen.skips)
    if seen.nodes_without_events:
        yield f"{seen.nodes_without_events:,} rows of the node table match no node of the log."
    yield from seen.notes
    for choice in seen.alternatives:
        yield f"For other ends, add: {flags(choice['options'])}"
    yield ""
    columns = describe(seen)
    names = [column.name + " (node table)" * (column.table == "nodes") for column in columns]
    named = list(zip(names, columns, strict=True))
    roles = [(name, column.role, column.belongs_to, column.reason) for name, column in named]
    yield from table([("COLUMN", "ROLE", "OWNER", "WHY"), *roles])
    used = {column.role for column in columns}
    yield ""
    yield from (f"  {role}: {meaning}" for role, meaning in MEANINGS.items() if role in used)
    if any(column.owner for column in columns):
        yield "  owner: the column has one value for each of these"
    yield "  To correct a role: add --config-out FILE, edit that file, and give it as --config FILE."
    yield ""
    yield from table([("COLUMN", "IN A NETWORK"), *((name, column.fate) for name, column in named)])
    if seen.rules:
        yield ""
        yield from table([("RULES THAT A NETWORK KEEPS",), *zip(seen.rules)])
    yield ""
    yield from table([list(seen.preview[0]), *(list(row.values()) for row in seen.preview)])


def report(findings: "Report") -> list[str]:
    """The headlines, with the flag for an audit where they ask for one."""
    from tempoloom.models.report.sharing import NO_AUDIT

    advice, *rest = findings.headlines()
    return [advice + " Add --audit." * (NO_AUDIT in advice), *rest]


def generator(fitted: Fitted, options: FitOptions, with_ids: bool) -> str:
    from tempoloom.app.contents import contents

    holds = {"holds_log": method_named(options.method).holds_log, "with_ids": with_ids}
    return contents(options, fitted.column_notes, fitted.generator.guarantee, fitted.spent, **holds)
