"""The pieces of a network that is several joined copies of its base, with their ids and columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from tempoloom.models.attributes.issuing import Place
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.catalogue import HIDDEN
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.numbering import Numbering, interleaved
from tempoloom.models.generators.streaming import chunks
from tempoloom.models.generators.streaming.amounts import Amounts, ChunkAmounts
from tempoloom.models.generators.streaming.chunks import Chunk, Piece, only_nodes
from tempoloom.models.generators.streaming.lift import SEGMENT, Lift, Lifted
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Table
from tempoloom.models.options.generating import SampleOptions


def lifted_pieces(
    base: Iterator[Chunk], copies: int, about: Description, options: SampleOptions
) -> Iterator[Piece]:
    """A piece is all copies of a run of the base's events."""
    rng, numbering = np.random.default_rng([options.seed or 0, copies]), Numbering()
    size = max(chunks.PIECE // copies // SEGMENT, 1) * SEGMENT
    lift, amounts, events, episodes = None, None, 0, 0
    for chunk in base:
        log = chunk.log
        episode = about.episodes.numbers_in(log) if about.episodes else np.full(len(log), -1)
        lift = Lift(
            chunk,
            copies,
            rng,
            hub_growth=options.hub_growth,
            in_step=about.attributes.in_step or bool(about.rules.under(options.hub_growth).exclusive),
            pinned=episode >= 0,
            before=lift.crossings if lift else None,
        )
        episode[episode >= 0] += episodes
        episodes = max(episodes, episode.max() + 1)
        amounts = amounts or Amounts(log, copies, about, rng.spawn(1)[0])
        own = amounts.of(chunk, lift, episode >= 0)
        copier = _Copier(chunk, lift, own, numbering, log.nodes_at("target"), episode, about, options)
        for start in range(0, len(log), size):
            rows, first = np.arange(start, min(start + size, len(log))), numbering.count
            new = copier.number_arrivals(rows)
            make, times = partial(copier.events, rows, events), (log.time[start], log.time[rows[-1]])
            yield Piece(times, len(rows) * copies, len(new), make, partial(copier.nodes, new, first))
            events += len(rows) * copies


@dataclass(frozen=True)
class _Copier:
    """Of one chunk. Nodes are named as in `Lifted`."""

    chunk: Chunk
    lift: Lift
    amounts: ChunkAmounts
    numbering: Numbering
    receives: Bools
    episode: Ints
    about: Description
    options: SampleOptions

    def number_arrivals(self, rows: Ints) -> Ints:
        """Number the nodes that are new in the copies of these events, and return them."""
        arrivals = self.lift.arrivals[slice(*np.searchsorted(self.lift.arrivals, [rows[0], rows[-1] + 1]))]
        nodes = (
            pl.Series(interleaved(*self.lift.events(arrivals).events[:2]))
            .unique(maintain_order=True)
            .to_numpy()
        )
        keys = self._keys(nodes)
        return nodes[np.isin(keys, self.numbering.add(keys))]

    def events(self, rows: Ints, first: int) -> Chunk:
        """The copies of these events, which the network has from its row `first` on."""
        log, lifted = self.chunk.log, self.lift.events(rows)
        nodes, ends = np.unique(lifted.events[:2], return_inverse=True)
        (source, target), number = ends.reshape(2, -1), self.numbering[self._keys(nodes)]
        blank = None if log.blank_end is None else log.blank_end[lifted.row]
        piece = ExportableLog(
            source, target, lifted.events.time, self._ids(nodes, number), log.layout, blank_end=blank
        )
        columns = self._columns(lifted, first)
        own = None if columns is None else self.amounts.own(columns, lifted, piece, first)
        return Chunk(replace(piece, attributes=own), number)

    def nodes(self, nodes: Ints, first: int) -> ExportableLog:
        """These nodes, which have the numbers from `first` on."""
        original, copy = np.divmod(nodes, self.lift.copies)
        log = only_nodes(self.chunk.log, original)
        assert log.provenance is not None
        log.provenance.origin[(copy > 0) & (not self.about.holds_log)] = -1
        table = self._copied("nodes", original, Place(first, self.lift.copies, copy))
        return replace(log, ids=self._ids(nodes, first + np.arange(len(nodes))), nodes=table)

    def _keys(self, nodes: Ints) -> Ints:
        """The same in every chunk."""
        original, copy = np.divmod(nodes, self.lift.copies)
        return np.asarray(self.chunk.number[original] * self.lift.copies + copy)

    def _ids(self, nodes: Ints, numbers: Ints) -> pl.Series:
        original, entry = nodes // self.lift.copies, self.chunk.entry
        real = self.about.catalogue.real_ids(
            np.full(len(nodes), HIDDEN) if entry is None else entry[original]
        )
        return self.about.ids_for(numbers, self.receives[original], real, self.options)

    def _columns(self, lifted: Lifted, first: int) -> pl.DataFrame | None:
        copies, episodes = self.lift.copies, self.about.episodes
        source, target = (end % copies for end in lifted.events[:2])
        columns = self._copied("events", lifted.row, Place(first, copies, lifted.copy, source, target))
        if columns is None or episodes is None or episodes.group is None:
            return columns
        episode = self.episode[lifted.row]
        episode = np.where(episode < 0, -1, episode * copies + lifted.copy)
        return columns.with_columns(episodes.group_column(episode, self.chunk.log.layout))

    def _copied(self, table: Table, rows: Ints, place: Place) -> pl.DataFrame | None:
        """Rows of one of the base's tables, with the ids of their place in the network."""
        copied = table_of(self.chunk.log, table).select(pl.all().gather(rows))
        return self.about.keyed(table, copied, place, self.options)
