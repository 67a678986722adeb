"""A network as a sequence of pieces, of which only one is in memory at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from tempoloom.models import progress
from tempoloom.models.files import write
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.frames import Style
from tempoloom.models.files.spelling import faithful_clock
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.outline import DAY
from tempoloom.models.generators.plan import check_memory
from tempoloom.models.generators.streaming.chunks import Base, Piece, cut, only_nodes, slices, with_nodes
from tempoloom.models.generators.streaming.copies import lifted_pieces
from tempoloom.models.generators.streaming.pacing import paced
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.guarantee import Guarantee

MEASURED = 8_000_000
"""The most events that a report measures one by one. Of a larger network it measures the `base`."""


class Size(NamedTuple):
    events: int
    nodes: int


class Stream:
    """A sampled network that can be larger than memory. Iterate over it for its pieces, in time order.

    It is `copies` joined copies of some `chunks`, and has about the `planned` events. A small network is one
    copy of one chunk.
    """

    def __init__(self, chunks: Base, copies: int, planned: int, about: Description) -> None:
        self.chunks, self.copies, self.planned, self._about = chunks, copies, max(planned, 1), about
        self.base = chunks.opening
        """The first chunk, as far as the period goes."""
        assert self.base.provenance is not None
        self._made, self._options = self.base.provenance, self.base.provenance.options
        self._size: Size | None = None
        self._unfinished: tuple[float, Iterator[tuple[float, Piece]]] | None = None
        """Where the last run of pieces ended, and the rest of its pass, which a later run goes on with."""

    def __len__(self) -> int:
        """The number of events."""
        return self._counted().events

    def __repr__(self) -> str:
        size = f"{self._size.events:,} events, {self._size.nodes:,} nodes" if self._size else ""
        return f"<Stream: {size or f'about {self.planned:,} events'}>"

    def __iter__(self) -> Iterator[ExportableLog]:
        return self.pieces()

    @property
    def seed(self) -> int:
        return self._options.seed or 0

    @property
    def guarantee(self) -> Guarantee | None:
        return self._about.guarantee

    @property
    def node_count(self) -> int:
        return self._counted().nodes

    @property
    def has_node_table(self) -> bool:
        return self.base.has_node_table

    @cached_property
    def style(self) -> Style:
        """Later chunks are judged by the first one's times, moved by whole days to the period's end."""
        time, clock, period = self.base.time, self.base.layout.clock, self._made.period
        if self.chunks.later and period and clock.ticks_per_second:
            day = DAY * clock.ticks_per_second
            time = np.append(time, time + max(period[1] - 1 - int(time[-1]), 0) // day * day)
        return Style.of(self.base)._replace(clock=faithful_clock(time, clock))

    def pieces(self, part: int = 0, parts: int = 1) -> Iterator[ExportableLog]:
        """One of `parts` runs of the pieces. A node has the same id in all, but not the same index."""
        (following, walk), self._unfinished = self._unfinished or (math.inf, iter(())), None
        if following > part / parts:
            walk = self.walk()
        for place, piece in walk:
            if place >= (part + 1) / parts:
                self._unfinished = (part + 1) / parts, chain([(place, piece)], walk)
                return
            if place >= part / parts:
                progress.report("writing the network", place * parts - part)
                yield piece.make().log

    def node_pieces(self) -> Iterator[ExportableLog]:
        """The nodes with their rows of the node table, as logs without events."""
        yield from (piece.arrivals() for _, piece in self.walk() if piece.new_nodes)
        if not self.node_count:
            yield self._no_nodes()

    def with_arrivals(self) -> Iterator[ExportableLog]:
        """The pieces, each after a log without events that has its new nodes' rows of the node table."""
        for place, piece in self.walk():
            progress.report("writing the network", place)
            if self.has_node_table and piece.new_nodes:
                yield piece.arrivals()
            yield piece.make().log
        if self.has_node_table and not self.node_count:
            yield self._no_nodes()

    def whole(self) -> ExportableLog:
        """The network in memory."""
        return self._whole

    @cached_property
    def _whole(self) -> ExportableLog:
        if self.copies == 1 and not self.chunks.later and self._options.after is None:
            return self.base
        check_memory(self.planned)
        logs, known = [], 0
        ends: list[Ints] = []
        arrivals: list[ExportableLog] = []
        for place, piece in self.walk(lambda passed: arrivals.append(passed.arrivals())):
            known = sum(each.node_count for each in arrivals) if not ends else known
            progress.report("joining the pieces", place)
            log, number, _ = piece.make()
            ends.append(np.array([number[log.source], number[log.target], log.time]))
            logs.append((log.attributes, log.blank_end))
            arrivals.append(piece.arrivals())
        source, target, time = np.hstack(ends)
        origin = np.concatenate([each.provenance.origin for each in arrivals if each.provenance])
        blanks = [blank for _, blank in logs if blank is not None]
        network = replace(
            self.base,
            source=source,
            target=target,
            time=time,
            ids=pl.concat(each.ids for each in arrivals),
            attributes=_joined(columns for columns, _ in logs),
            nodes=_joined(each.nodes for each in arrivals),
            provenance=replace(self._made, origin=origin),
            blank_end=np.concatenate(blanks) if blanks else None,
        )
        return _without_idle(network, known) if known else network

    def measured(self, *, brief: bool = False) -> tuple[ExportableLog, float]:
        """What a report compares with the log, and the share of the network's scale that this has."""
        in_part = brief or self.planned > MEASURED or self._options.after is not None
        return (self.base, 1 / self.copies) if in_part else (self.whole(), 1)

    def save(self, path: str | Path) -> list[Path]:
        """Write the files that `EdgeLog.save` would."""
        return write.save(self.with_arrivals(), self.style, path)

    def write(self, stream: IO[bytes], format: str = "csv", *, pace: float | None = None) -> None:
        """Write the events, perhaps at `pace` times real speed."""
        write.write(self if pace is None else paced(self, pace), self.style, stream, format)

    def write_nodes(self, stream: IO[bytes]) -> None:
        write.write_node_table(self.node_pieces(), stream)

    def walk(self, passing: Callable[[Piece], object] = id) -> Iterator[tuple[float, Piece]]:
        """The pieces in the window, each with about the share of the network that comes before it.

        There is at least one, if empty. Those before the window are shown to `passing`.
        """
        events = nodes = 0
        for piece in self._in_window(passing):
            yield min(events, self.planned - 1) / self.planned, piece
            events, nodes = events + piece.events, nodes + piece.new_nodes
        self._size = Size(events, nodes)

    def _in_window(self, passing: Callable[[Piece], object]) -> Iterator[Piece]:
        chunks, (first, stop), nodes, begun = iter(self.chunks), self._made.window, 0, False
        lifted = self.copies > 1
        for whole in (
            lifted_pieces(chunks, self.copies, self._about, self._options) if lifted else slices(chunks)
        ):
            piece = cut(whole, nodes, stop)[0] if whole.times[1] >= stop else whole
            if piece.times[1] < first:
                passing(piece)
            else:
                if piece.times[0] < first:
                    passed, piece = cut(piece, nodes, first)
                    passing(passed)
                if piece.events or not begun:
                    begun = True
                    yield piece
            if whole.times[1] >= stop:
                return
            nodes += whole.new_nodes
        if not begun:
            yield cut(whole, nodes - whole.new_nodes, first)[1]

    def _no_nodes(self) -> ExportableLog:
        """It gives a node table its header."""
        return only_nodes(self.base, np.arange(0))

    def _counted(self) -> Size:
        """Unless a pass has ended already, this takes one, which makes the chunks but no piece."""
        for _ in () if self._size else self.walk():
            pass
        assert self._size is not None
        return self._size


def _without_idle(network: ExportableLog, known: int) -> ExportableLog:
    """Of so many first nodes, which had rows before the window, only those that have some in it stay."""
    assert network.provenance is not None
    nodes, ends = np.unique([network.source, network.target], return_inverse=True)
    source, target = ends.reshape(2, -1)
    made = replace(network.provenance, known=int(np.searchsorted(nodes, known)))
    return with_nodes(replace(network, source=source, target=target, provenance=made), nodes)


def _joined(tables: Iterable[pl.DataFrame | None]) -> pl.DataFrame | None:
    found = [table for table in tables if table is not None]
    return pl.concat(found, how="vertical_relaxed") if found else None
