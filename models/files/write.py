"""Writing a log in the form of the file that it came from, so that it reads back the same.

A log may come in pieces: logs that follow each other in time, with one layout and the same types of
attribute. Each is written as it comes, so only one needs to fit in memory.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from tempoloom.models.errors import BadOption
from tempoloom.models.files.formats.delimited import write_rows
from tempoloom.models.files.formats.registry import FORMATS
from tempoloom.models.files.frames import CHUNK_ROWS, Style, chunks, node_frame, spelt
from tempoloom.models.log import EdgeLog
from tempoloom.models.outputs import atomic, node_table_beside, packed


def format_of(path: str | Path) -> str:
    """The format that a network's file name asks for. Text may be gzipped."""
    name = Path(path).name
    for key, format in FORMATS.items():
        if Path(name.lower().removesuffix("" if format.binary else ".gz")).suffix in format.endings:
            return key
    raise BadOption(
        f"A network is written as .csv, .csv.gz, .jsonl, .jsonl.gz or .parquet, so {name} will not do."
    )


def write(
    pieces: Iterable[EdgeLog], style: Style, stream: IO[bytes], format: str = "csv", *, header: bool = True
) -> None:
    """Write the events. Text is flushed after each piece, and with no `header` can follow other text."""
    if (chosen := FORMATS.get(format)) is None or chosen.write is None:
        known = ", ".join(key for key, each in FORMATS.items() if each.write)
        raise BadOption(f"format must be one of {known}, not {format!r}.", field="format")

    def flushing() -> Iterator[EdgeLog]:
        for piece in pieces:
            yield piece
            stream.flush()

    chosen.write(chunks(pieces if chosen.binary else flushing(), style), stream, header)


def save(pieces: Iterable[EdgeLog], style: Style, path: str | Path) -> list[Path]:
    """Write the format that the name ends in, and any node table to NAME.nodes.csv. Returns the files.

    They appear whole or not at all.
    """
    files = [Path(path)]
    format = format_of(path)

    def with_node_table(stack: ExitStack) -> Iterator[EdgeLog]:
        table = written = None
        for piece in pieces:
            if piece.nodes is not None and piece.nodes is not written:
                if table is None:
                    files.append(node_table_beside(files[0]))
                    table = stack.enter_context(atomic(files[1]))
                write_nodes(piece, table, header=written is None)
                written = piece.nodes
            yield piece

    with ExitStack() as stack, packed(files[0]) as stream:
        write(with_node_table(stack), style, stream, format)
    return files


def write_node_table(pieces: Iterable[EdgeLog], stream: IO[bytes]) -> None:
    """Write the nodes of each piece, as one CSV."""
    for number, piece in enumerate(pieces):
        write_nodes(piece, stream, header=number == 0)


def write_nodes(log: EdgeLog, stream: IO[bytes], *, header: bool = True) -> None:
    """Write the node table as CSV. A log without one has a column of ids."""
    nodes = node_frame(log)
    parts = [*nodes.iter_slices(CHUNK_ROWS)] or [nodes]
    write_rows((spelt(part, log.layout.node_columns, escaped=True) for part in parts), stream, header)


def write_csv(log: EdgeLog, stream: IO[bytes]) -> None:
    write([log], Style.of(log), stream)
