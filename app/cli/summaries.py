"""Results as lines of text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tempoloom.app.cli.backend import Fitted
from tempoloom.app.cli.parameters import flags
from tempoloom.app.terminal import skipped
from tempoloom.models.options.methods import Method
from tempoloom.models.schema import MEANINGS

if TYPE_CHECKING:
    from tempoloom.models.inspection import Inspection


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


def generator(fitted: Fitted, method: Method, with_ids: bool) -> str:
    """What a saved generator holds, and who may have it."""
    from tempoloom.models.report.sharing import advise_private

    kept = [note.name for note in fitted.column_notes if note.screened_kept]
    if guarantee := fitted.generator.guarantee:
        return advise_private(guarantee, kept, fitted.spent).headline
    if method.holds_log:
        return f"A {method.name} generator contains the log itself. Guard it as you do the log."
    if real := ["the real ids"] * with_ids + [f"real values of {', '.join(kept)}"] * bool(kept):
        return f"It holds no real pair or event, but it has {' and '.join(real)}. Guard it as you do the log."
    return "It holds no real pair, event or id, and reveals about as much as its networks do."
