"""The chunks in which a network's base is made, and the pieces in which the network is handed out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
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
    entry: Ints | None = None
    """Per node of a base, its place in the catalogue, or `HIDDEN`."""


class Piece(NamedTuple):
    """A run of a network's events, which is made only if it is wanted."""

    times: tuple[int, int]
    """Its first and its last."""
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
    def begun(cls, first_pass: Iterator[Chunk], later: Callable[[], Iterator[Chunk]] | None) -> Self:
        """The first chunk is taken at once, and the first pass goes on from there."""
        unused = [first_pass]
        return cls(next(first_pass), later and (lambda: unused.pop() if unused else later()))

    @cached_property
    def opening(self) -> ExportableLog:
        """The first chunk, as far as the period goes."""
        log = self.first.log
        assert log.provenance is not None
        if (stop := int(np.searchsorted(log.time, log.provenance.window[1]))) == len(log):
            return log
        log = log.take(slice(stop))
        return with_nodes(log, np.arange(np.max([log.source, log.target], initial=-1) + 1))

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
        for start in range(0, len(chunk.log), PIECE):
            rows = slice(start, start + PIECE)
            time, reached = chunk.log.time[rows], max(count, _reached(chunk, rows))
            new = np.flatnonzero((count <= chunk.number) & (chunk.number < reached))
            make, count = partial(_slice, chunk, rows), reached
            yield Piece((time[0], time[-1]), len(time), len(new), make, partial(only_nodes, chunk.log, new))


def cut(piece: Piece, nodes: int, time: int) -> tuple[Piece, Piece]:
    """The parts before a time and from it on. The network has so many `nodes` before the piece."""
    chunk = piece.make()
    row = int(np.searchsorted(chunk.log.time, time))
    new = max(_reached(chunk, slice(row)) - nodes, 0)

    def part(rows: slice, times: tuple[int, int], arrivals: Ints) -> Piece:
        events, make = len(chunk.log.time[rows]), partial(_slice, chunk, rows)
        return Piece(times, events, len(arrivals), make, lambda: only_nodes(piece.arrivals(), arrivals))

    return (
        part(slice(row), (piece.times[0], time - 1), np.arange(new)),
        part(slice(row, None), (time, piece.times[1]), np.arange(new, piece.new_nodes)),
    )


def with_nodes(log: ExportableLog, nodes: Ints) -> ExportableLog:
    """A network with only some of its nodes, for which its events are numbered already."""
    assert log.provenance is not None
    return replace(
        log,
        ids=log.ids.gather(nodes),
        nodes=None if log.nodes is None else log.nodes[nodes],
        provenance=replace(log.provenance, origin=log.provenance.origin[nodes]),
    )


def only_nodes(log: ExportableLog, nodes: Ints) -> ExportableLog:
    """Some of a network's nodes, as a log without events."""
    return with_nodes(log.take(slice(0)), nodes)


def _reached(chunk: Chunk, rows: slice) -> int:
    """One more than the largest number of a node in these rows."""
    ends = chunk.log.source[rows], chunk.log.target[rows]
    return max(int(chunk.number[end].max(initial=-1)) for end in ends) + 1


def _slice(chunk: Chunk, rows: slice) -> Chunk:
    return chunk._replace(log=replace(chunk.log.take(rows), nodes=None))


def _typed_like(log: ExportableLog, first: ExportableLog) -> ExportableLog:
    """A column has 128 bits only in a chunk that needs them, but a Parquet file has one type for it."""
    if log.attributes is None or first.attributes is None:
        return log
    return replace(
        log, attributes=pl.concat([first.attributes.clear(), log.attributes], how="vertical_relaxed")
    )
