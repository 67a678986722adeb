"""The chunks in which a network's base is made, and the pieces in which the network is handed out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models import progress
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.graph.arrays import Ints

PIECE = 500_000
"""About the most events in a piece. More take more memory, and fewer more calls."""


class Chunk(NamedTuple):
    """A run of a network's events, with nodes of its own."""

    log: ExportableLog
    number: Ints
    """Per node, its number in the whole network. Those that are new in this chunk come in order."""


class Piece(NamedTuple):
    """A run of a network's events, which is made only if it is wanted."""

    events: int
    new_nodes: int
    make: Callable[[], Chunk]
    """The events, without a node table."""
    arrivals: Callable[[], ExportableLog]
    """The new nodes, with their rows of the node table and their origins, as a log without events."""


class Base:
    """A network's chunks, of which only the first is kept. `later` gives the others anew for each pass."""

    def __init__(self, first: Chunk, later: Callable[[], Iterator[Chunk]] | None = None) -> None:
        self.first, self.later = first, later

    @classmethod
    def made_by(cls, make: Callable[[], Iterator[Chunk]], *, several: bool) -> Self:
        """The first chunk is made at once, and the first pass goes on from there."""
        begun = [make()]
        first = next(begun[0])
        return cls(first, (lambda: begun.pop() if begun else islice(make(), 1, None)) if several else None)

    def __iter__(self) -> Iterator[Chunk]:
        yield self.first
        later = self.later() if self.later else iter(())
        while True:
            with progress.watch(lambda step, done: None):  # whoever takes the pieces reports
                chunk = next(later, None)
            if chunk is None:
                return
            yield chunk._replace(log=_typed_like(chunk.log, self.first.log))


def slices(chunks: Iterator[Chunk]) -> Iterator[Piece]:
    """The pieces of a network that is its own base."""
    count = 0
    for chunk in chunks:
        new = np.flatnonzero(chunk.number >= count)
        count += len(new)
        for start in range(0, len(chunk.log), PIECE):
            size, nodes = min(len(chunk.log) - start, PIECE), new[: 0 if start else None]
            yield Piece(
                size, len(nodes), partial(_slice, chunk, start), partial(only_nodes, chunk.log, nodes)
            )


def only_nodes(log: ExportableLog, nodes: Ints) -> ExportableLog:
    """Some of a network's nodes, as a log without events."""
    assert log.provenance is not None
    return replace(
        log.take(slice(0)),
        ids=log.ids.gather(nodes),
        nodes=None if log.nodes is None else log.nodes[nodes],
        provenance=replace(log.provenance, origin=log.provenance.origin[nodes]),
    )


def _slice(chunk: Chunk, start: int) -> Chunk:
    return chunk._replace(log=replace(chunk.log.take(slice(start, start + PIECE)), nodes=None))


def _typed_like(log: ExportableLog, first: ExportableLog) -> ExportableLog:
    """A column has 128 bits only in a chunk that needs them, but a Parquet file has one type for it."""
    if log.attributes is None or first.attributes is None:
        return log
    return replace(
        log, attributes=pl.concat([first.attributes.clear(), log.attributes], how="vertical_relaxed")
    )
