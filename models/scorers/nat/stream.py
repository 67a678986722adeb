"""One pass of NAT along a timeline: the state that it carries, batch after batch."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from tempoloom.models.graph.arrays import Floats, Ints, Records
from tempoloom.models.scorers.nat import caches
from tempoloom.models.scorers.nat.caches import NONE, Batch
from tempoloom.models.scorers.nat.model import NAT, SELF_WIDTH, VALUE_WIDTH, Joint, Updates
from tempoloom.models.scorers.nat.timeline import Encoding, Queries, Timeline, batches

NEVER = 1.25
"""The scaled time since something that has not happened: beyond the training period, which is 1."""


class Stream:
    """The caches, their stored values and the self vectors. All start empty."""

    def __init__(self, model: NAT, encoding: Encoding, timeline: Timeline, rng: np.random.Generator) -> None:
        self.model, self.encoding, self.timeline, self.rng = model, encoding, timeline, rng
        self.device = model.codes.device
        self.caches = caches.empty(timeline.node_count, encoding.slots)
        self.selves = torch.zeros(timeline.node_count, SELF_WIDTH, device=self.device)
        # A row per slot, and a last one that stays zero, for the origin NONE.
        self.values = torch.zeros(len(self.caches.slots) + 1, VALUE_WIDTH, device=self.device)

    def answers(self, queries: Queries, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Pass along the timeline in batches of `size` events, and give logits and truths on the way."""
        for start, stop, asked in _steps(self.timeline.events.time, queries, size):
            batch = caches.advance(self.caches, self.timeline.events, start, stop, asked, self.rng)
            is_own = batch.entries["hop"] == 0
            self_number = is_own.cumsum() - 1  # a hop-0 entry has a self vector besides its value
            selves, values = self._refresh(batch.entries[is_own], batch.entries)
            self._store(batch, selves.detach().T, values.detach().T, self_number)
            if len(asked.event):
                event = self._tensor(self.timeline.event_features[asked.event])
                logits = self.model(selves, values, self._joint(batch, self_number), event)
                yield logits, self._tensor(asked.truth.astype(np.float32))

    def _refresh(self, own: Records, entries: Records) -> tuple[Tensor, Tensor]:
        """Apply the postponed updates. Doing so on reading is how gradients reach them."""
        events, node, event = self.timeline.events, own["key"], own["event"]
        partner = np.where(events.source[event] == node, events.target[event], events.source[event])
        stored = self._rows(self.values, entries["origin"] % len(self.values))
        selves = self.model.selves(self._updates(own, self._rows(self.selves, node), partner))
        return selves, self.model.values(self._updates(entries, stored, entries["key"]))

    def _store(self, batch: Batch, selves: Tensor, values: Tensor, self_number: Ints) -> None:
        slot, entry = batch.writes["slot"], batch.writes["entry"]
        kept = self._rows(values, np.maximum(entry, 0)) * self._tensor(entry != NONE)[:, None]
        self.values[self._tensor(slot)] = kept
        own = entry[slot % self.caches.starts[-1] == 0]
        self.selves[self._tensor(batch.entries["key"][own])] = self._rows(selves, self_number[own])

    def _updates(self, entries: Records, stored: Tensor, other: Ints) -> Updates:
        events, event, previous = self.timeline.events, entries["event"], entries["previous"]
        sent = (events.source[event] == entries["key"]) | (not self.timeline.directed)
        features = np.column_stack([self.timeline.event_features[event], np.where(sent, 1, -1)])
        gap = np.where(previous == NONE, NONE, events.time[event] - events.time[previous])
        return Updates(
            stored=stored,
            other=self._rows(self.selves, other),
            event=self._tensor(features.astype(np.float32)),
            gap=self._tensor(self._scaled(gap)),
            happened=self._tensor((event != NONE).astype(np.float32)),
        )

    def _joint(self, batch: Batch, self_number: Ints) -> Joint:
        keys = batch.keys
        return Joint(
            pair=self._tensor(keys["pair"]),
            code=self._tensor(keys["code"]),
            age=self._tensor(self._scaled(keys["age"].T)),
            features=self._tensor(self.timeline.node_features[keys["node"]]),
            member_key=self._tensor(batch.members["key"]),
            member_entry=self._tensor(batch.members["entry"]),
            end_key=self._tensor(batch.ends["key"]),
            end_self=self._tensor(self_number[batch.ends["entry"]]),
        )

    def _scaled(self, elapsed: Ints) -> Floats:
        """Ticks on a log scale, whatever the clock's unit. They were subtracted as integers, exactly."""
        moment, span = self.encoding.moment, self.encoding.span
        ticks = elapsed.astype(np.float32, order="C")
        scaled = np.log(1 + np.maximum(ticks, 0) / moment) / float(np.log1p(span / moment))
        return np.where(ticks < 0, NEVER, np.minimum(scaled, 1))

    def _rows(self, table: Tensor, rows: Ints) -> Tensor:
        return table.index_select(0, self._tensor(rows))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array.copy()).to(self.device)


def _steps(time: Ints, queries: Queries, size: int) -> Iterator[tuple[int, int, Queries]]:
    """The range of events to write and the queries to ask, batch by batch."""
    bounds = batches(time, size).tolist()
    asked = np.searchsorted(queries.event, bounds).tolist()
    for (start, stop), (first, last) in zip(pairwise(bounds), pairwise(asked), strict=True):
        if stop - start <= size:
            yield start, stop, queries.take(slice(first, last))
            continue
        # To bound memory, a crowded timestamp goes in slices: all its queries, and only then its events.
        for low, high in pairwise([*range(first, last, 2 * size), last]):
            yield start, start, queries.take(slice(low, high))
        for low, high in pairwise([*range(start, stop, size), stop]):
            yield low, high, queries.take(slice(0))
