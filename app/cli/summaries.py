"""Results as lines of text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tempoloom.app.terminal import skipped
from tempoloom.models.options.generating import FitOptions

if TYPE_CHECKING:
    from tempoloom.models.inspection import Inspection


def table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [["" if cell is None else " ".join(str(cell).splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def inspection(seen: "Inspection") -> Iterator[str]:
    kind = ("directed" if seen.directed else "undirected") + (", bipartite" if seen.bipartite else "")
    yield f"{seen.events:,} events among {seen.nodes:,} nodes: {kind}, {seen.self_loops:,} self-loops."
    yield f"From {seen.first} to {seen.last} ({seen.time_format})."
    yield f"Read as {seen.format}, {'with' if seen.header else 'without'} a header."
    yield from map(skipped, seen.skips)
    if seen.nodes_without_events:
        yield f"{seen.nodes_without_events:,} rows of the node table match no node of the log."
    yield from seen.notes
    yield ""
    fates: dict[tuple[str, str], str] = {
        (note.table, note.name): note.action + (f": {note.reason}" if note.reason else "")
        for note in seen.attributes
    }
    columns = [("events", column) for column in seen.columns] + [("nodes", c) for c in seen.node_columns]
    rows = [
        (column.name, where, column.kind, fates.get((where, column.name)))
        if column.role == "attribute"
        else (column.name, where, column.role if where == "events" else "id", None)
        for where, column in columns
    ]
    dropped = [(name, None, None, "dropped") for name in seen.dropped]
    yield from table([("COLUMN", "TABLE", "READ AS", "IN A NETWORK"), *rows, *dropped])
    if seen.rules:
        yield ""
        yield from table([("RULES THAT A NETWORK KEEPS",), *zip(seen.rules)])
    yield ""
    yield from table([list(seen.preview[0]), *(list(row.values()) for row in seen.preview)])


def generator(options: FitOptions, with_ids: bool) -> str:
    from tempoloom.models.generators.method import METHODS

    if options.epsilon is not None:
        return "It is differentially private, and may be handed over, as may any number of its networks."
    if METHODS[options.method].holds_log:
        return f"A {options.method} generator contains the log itself. Guard it as you do the log."
    if with_ids:
        return "It holds no real pair or event, but it has the real ids. Guard it as you do the log."
    return "It holds no real pair, event or id, and reveals about as much as its networks do."
