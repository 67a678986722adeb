"""A network as a sequence of pieces, of which only one is in memory at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models import progress
from tempoloom.models.attributes.issuing import Place
from tempoloom.models.attributes.screen import Table
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.files import write
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.frames import Style
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.streaming.lift import SEGMENT, Lift, Lifted
from tempoloom.models.generators.streaming.pacing import paced
from tempoloom.models.generators.streaming.sizes import check_memory
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.log import EdgeLog

PIECE = 500_000
"""About the events in a piece. More take more memory, and fewer more calls."""
MEASURED = 8_000_000
"""The most events that a report measures one by one. Of a larger network it measures the base."""


class Stream:
    """A sampled network that can be larger than memory. Iterate over it for its pieces, in time order.

    It is `copies` joined copies of its `base`. A small network has one, and is its base.
    """

    def __init__(self, base: EdgeLog, copies: int, about: Description) -> None:
        assert base.provenance is not None
        fields = {name: getattr(base, name) for name in base.__dataclass_fields__}
        self.base, self.copies, self._about = ExportableLog(**fields), copies, about
        self._made, self._options = base.provenance, base.provenance.options
        self._lift = self._lifted() if copies > 1 else None
        self._rows = max(PIECE // copies // SEGMENT, 1) * SEGMENT
        """Of the base, per piece."""

    def __len__(self) -> int:
        """The number of events."""
        return len(self.base) * self.copies

    def __repr__(self) -> str:
        return f"<Stream: {len(self):,} events, {self.node_count:,} nodes>"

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
        return int(self._lift.distinct.sum()) if self._lift else self.base.node_count

    @property
    def piece_count(self) -> int:
        return -(-len(self.base) // self._rows)

    @property
    def has_node_table(self) -> bool:
        return self.base.has_node_table

    @cached_property
    def style(self) -> Style:
        return Style.of(self.base)

    def pieces(self, part: int = 0, parts: int = 1) -> Iterator[ExportableLog]:
        """One of `parts` runs of the pieces. A node has the same id in all, but not the same index."""
        starts = range(0, len(self.base), self._rows)
        starts = starts[len(starts) * part // parts : len(starts) * (part + 1) // parts]
        if self._lift is None:
            yield from (replace(self.base.take(slice(at, at + self._rows)), nodes=None) for at in starts)
            return
        numbering = self._numbering
        for lifted in self._arrivals(self._lift, numbering.rows, starts.start if starts else 0):
            numbering.add(lifted)
        for done, start in enumerate(starts):
            progress.report("writing the network", done / len(starts))
            lifted = self._lift.events(np.arange(start, min(start + self._rows, len(self.base))))
            numbering.add(lifted)
            numbering.rows = max(numbering.rows, start + self._rows)
            nodes, ends = np.unique(lifted.events[:2], return_inverse=True)
            source, target = ends.reshape(2, -1)
            ids, columns = (
                self._ids(nodes, numbering.number[nodes]),
                self._columns(lifted, start * self.copies),
            )
            time, blank = lifted.events.time, self._blank_ends(lifted.row)
            yield ExportableLog(source, target, time, ids, self.base.layout, columns, blank_end=blank)

    def node_pieces(self) -> Iterator[ExportableLog]:
        """The nodes with their rows of the node table, as logs without events."""
        if self._lift is None:
            yield self.base
            return
        numbering, none = _Numbering(self.base.node_count * self.copies), self.base.time[:0]
        for lifted in self._arrivals(self._lift, 0, len(self.base)):
            first, nodes = numbering.count, numbering.add(lifted)
            table = self._node_table(nodes, first)
            yield ExportableLog(
                none, none, none, self._ids(nodes, numbering.number[nodes]), self.base.layout, nodes=table
            )

    def whole(self) -> ExportableLog:
        """The network in memory."""
        return self._whole

    @cached_property
    def _whole(self) -> ExportableLog:
        if self._lift is None:
            return self.base
        check_memory(len(self))
        numbering, ends = _Numbering(self.base.node_count * self.copies), np.empty((3, len(self)), np.int64)
        arrived, columns, blanks = [], [], []
        for start in range(0, len(self.base), self._rows):
            progress.report("joining copies", start / len(self.base))
            lifted = self._lift.events(np.arange(start, min(start + self._rows, len(self.base))))
            arrived.append(numbering.add(lifted))
            (source, target, time), first = lifted.events, start * self.copies
            ends[:, first : first + len(time)] = numbering.number[source], numbering.number[target], time
            columns.append(self._columns(lifted, first))
            blanks.append(self._blank_ends(lifted.row))
        nodes = np.concatenate(arrived)
        original, copy = np.divmod(nodes, self.copies)
        origin = np.where(self._about.holds_log | (copy == 0), self._made.origin[original], -1)
        return ExportableLog(
            ends[0],
            ends[1],
            ends[2],
            self._ids(nodes, np.arange(len(nodes))),
            self.base.layout,
            None if self.base.attributes is None else pl.concat(each for each in columns if each is not None),
            self._node_table(nodes, 0),
            replace(self._made, origin=origin),
            blank_end=None
            if self.base.blank_end is None
            else np.concatenate([b for b in blanks if b is not None]),
        )

    def measured(self) -> ExportableLog:
        """What a report compares with the log: the network, or the base of a very large one."""
        return self.whole() if self.measured_share == 1 else self.base

    @property
    def measured_share(self) -> float:
        return 1 if len(self) <= MEASURED else 1 / self.copies

    def save(self, path: str | Path) -> list[Path]:
        """Write the files that `EdgeLog.save` would."""
        pieces = chain(self, self.node_pieces() if self.has_node_table else ()) if self._lift else [self.base]
        return write.save(pieces, self.style, path)

    def write(self, stream: IO[bytes], format: str = "csv", *, pace: float | None = None) -> None:
        """Write the events, perhaps at `pace` times real speed."""
        write.write(self if pace is None else paced(self, pace), self.style, stream, format)

    def write_nodes(self, stream: IO[bytes]) -> None:
        write.write_node_table(self.node_pieces(), stream)

    def _lifted(self) -> Lift:
        episodes, base = self._about.episodes, self.base
        self._receives: Bools = base.nodes_at("target")
        self._episode = episodes.numbers_in(base) if episodes else np.full(len(base), -1)
        return Lift(
            base,
            self.copies,
            np.random.default_rng([self.seed, self.copies]),
            hub_growth=self._options.hub_growth,
            in_step=self._about.attributes.in_step,
            pinned=self._episode >= 0,
        )

    @cached_property
    def _numbering(self) -> "_Numbering":
        """It is kept from one run of pieces to the next, so that many runs cost no more than one."""
        return _Numbering(self.base.node_count * self.copies)

    def _arrivals(self, lift: Lift, start: int, stop: int) -> Iterator[Lifted]:
        """Of the copies of these base events, at least those in which a node is new."""
        rows = lift.arrivals[slice(*np.searchsorted(lift.arrivals, [start, stop]))]
        for each in np.split(rows, np.flatnonzero(np.diff(rows // self._rows)) + 1) if len(rows) else ():
            yield lift.events(each)

    def _ids(self, nodes: Ints, numbers: Ints) -> pl.Series:
        return self._about.ids_for(numbers, self._receives[nodes // self.copies], self._options)

    def _columns(self, lifted: Lifted, first: int) -> pl.DataFrame | None:
        source, target = (end % self.copies for end in lifted.events[:2])
        place = Place(first, self.copies, lifted.copy, source, target)
        columns, episodes = self._copied("events", lifted.row, place), self._about.episodes
        if columns is None or episodes is None or episodes.group is None:
            return columns
        episode = self._episode[lifted.row]
        episode = np.where(episode < 0, -1, episode * self.copies + lifted.copy)
        return columns.with_columns(episodes.group_column(episode, self.base.layout))

    def _node_table(self, nodes: Ints, first: int) -> pl.DataFrame | None:
        return self._copied("nodes", nodes // self.copies, Place(first, self.copies, nodes % self.copies))

    def _copied(self, table: Table, rows: Ints, place: Place) -> pl.DataFrame | None:
        """Rows of one of the base's tables, with the ids of their place in the network."""
        copied = table_of(self.base, table).select(pl.all().gather(rows))
        return self._about.keyed(table, copied, place, self._options)

    def _blank_ends(self, rows: Ints) -> NDArray[np.int8] | None:
        return None if self.base.blank_end is None else self.base.blank_end[rows]


class _Numbering:
    """Numbers for a lift's nodes, in order of first appearance."""

    def __init__(self, nodes: int) -> None:
        self.number: NDArray[Any] = np.full(nodes, -1, np.int32 if nodes < 2**31 else np.int64)
        self.count = 0
        self.rows = 0
        """The nodes of so many of the base's events have their numbers."""

    def add(self, lifted: Lifted) -> Ints:
        """Number the nodes that are new in these events, and return them."""
        ends = np.column_stack(lifted.events[:2]).ravel()
        new: Ints = pl.Series(ends[self.number[ends] < 0]).unique(maintain_order=True).to_numpy()
        self.number[new] = np.arange(self.count, self.count + len(new))
        self.count += len(new)
        return new
