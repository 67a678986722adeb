"""The most that a network's files may take, so that a refusal can say how much to free."""

import io

import numpy as np

from tempoloom.models.files.write import write, write_nodes
from tempoloom.models.generators.streaming.chunks import only_nodes
from tempoloom.models.generators.streaming.stream import Size, Stream
from tempoloom.models.log import EdgeLog
from tempoloom.workers.errors import Document

REPORT_BYTES, PACKED, MARGIN = 1 << 19, 0.5, 1.1
"""The room for a report and for gzipped text, and a factor of safety."""
SAMPLED_ROWS = 10_000


def expected_bytes(network: Stream, rows: EdgeLog, arguments: Document, size: Size | None = None) -> int:
    """Of a job with these `arguments`, judging by some of its network's `rows`.

    Unless its `size` is known, each later chunk is taken to have as many new nodes as the first.
    """
    chunks = max(network.planned / len(network.base), network.copies)
    size = size or Size(network.planned, round(network.base.node_count * chunks))
    rows = rows.take(slice(SAMPLED_ROWS))
    nodes = only_nodes(network.base, np.arange(min(network.base.node_count, SAMPLED_ROWS)))
    digits = len(str(size.nodes))  # which a later id may have more
    widths = {}
    for format in ("csv", "jsonl", "parquet"):
        write([rows], network.style, text := io.BytesIO(), format)
        widths[format] = text.tell() / max(len(rows), 1) + digits
    write_nodes(nodes, table := io.BytesIO())
    of_nodes = size.nodes * (table.tell() / nodes.node_count + digits)
    formats = arguments.get("formats", ["csv", "parquet"])
    packed = PACKED * ("parts" not in arguments)
    of_events = size.events * sum(widths[each] * (1 + packed * (each != "parquet")) for each in formats)
    snapshot = (size.events * widths["csv"] + of_nodes) / network.copies
    return round(MARGIN * (of_events + (1 + PACKED) * of_nodes + snapshot)) + REPORT_BYTES
