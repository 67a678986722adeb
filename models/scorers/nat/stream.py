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

    def answers(self, queries: Queries, size: int, since: int = 0) -> Iterator[tuple[Tensor, Tensor]]:
        """Pass along the timeline in batches of `size` events, and give logits and truths on the way.

        Events before `since` fill the caches, but leave the learned vectors at zero, which is far quicker.
        """
        for start, stop, asked in _steps(self.timeline.events.time, queries, size):
            batch = caches.advance(self.caches, self.timeline.events, start, stop, asked, self.rng)
            if stop < since:
                continue
            step = to_device(self._arrays(batch, asked), self.device)
            # The postponed updates. Applying them on reading is how gradients reach them.
            selves = self.model.selves(self._updates(self.selves, *step["selves"]))
            values = self.model.values(self._updates(self.values, *step["values"]))
            slot, entry, kept, node, own = step["writes"]
            self.values[slot] = values.detach().T.index_select(0, entry) * kept
            self.selves[node] = selves.detach().T.index_select(0, own)
            if len(asked.event):
                event, truth = step["queries"]
                yield self.model(selves, values, Joint(*step["joint"]), event), truth

    def _arrays(self, batch: Batch, asked: Queries) -> dict[str, list[NDArray[Any]]]:
        """All that torch needs of a batch."""
        events, entries, keys = self.timeline.events, batch.entries, batch.keys
        is_own = entries["hop"] == 0
        own, self_number = entries[is_own], is_own.cumsum() - 1  # a hop-0 entry has a self vector too
        partner = events.source[own["event"]] + events.target[own["event"]] - own["key"]
        slot, entry = batch.writes["slot"], batch.writes["entry"]
        renewed = entry[slot % self.caches.starts[-1] == 0]
        kept = (entry != NONE)[:, None].astype(np.float32)
        return {
            "selves": [own["key"], np.where(own["event"] == NONE, 0, partner), *self._inputs(own)],
            "values": [entries["origin"] % len(self.values), entries["key"], *self._inputs(entries)],
            "writes": [slot, np.maximum(entry, 0), kept, entries["key"][renewed], self_number[renewed]],
            "joint": [  # in the order of Joint's fields
                *(keys["pair"], keys["code"], self._scaled(keys["age"].T)),
                self.timeline.node_features[keys["node"]],
                *(batch.members["key"], batch.members["entry"]),
                *(batch.ends["key"], self_number[batch.ends["entry"]]),
            ],
            "queries": [self.timeline.event_features[asked.event], asked.truth],
        }

    def _inputs(self, entries: Records) -> list[Floats]:
        """The last three fields of `Updates`."""
        events, event, previous = self.timeline.events, entries["event"], entries["previous"]
        sent = (events.source[event] == entries["key"]) | (not self.timeline.directed)
        features = np.column_stack([self.timeline.event_features[event], np.where(sent, 1.0, -1.0)])
        gap = np.where(previous == NONE, NONE, events.time[event] - events.time[previous])
        return [features, self._scaled(gap), (event != NONE).astype(np.float32)]

    def _updates(self, table: Tensor, rows: Tensor, other: Tensor, *inputs: Tensor) -> Updates:
        return Updates(table.index_select(0, rows), self.selves.index_select(0, other), *inputs)

    def _scaled(self, elapsed: Ints) -> Floats:
        """Ticks on a log scale, whatever the clock's unit. They were subtracted as integers, exactly."""
        moment, span = self.encoding.moment, self.encoding.span
        ticks = elapsed.astype(np.float32, order="C")
        scaled = np.log(1 + np.maximum(ticks, 0) / moment) / float(np.log1p(span / moment))
        return np.where(ticks < 0, NEVER, np.minimum(scaled, 1))


def to_device(groups: dict[str, list[NDArray[Any]]], device: torch.device) -> dict[str, list[Tensor]]:
    """The arrays as int64 and float32 tensors, in two copies: each copy to a GPU has a high fixed cost."""
    arrays = [array for group in groups.values() for array in group]
    pieces = {}
    for kind, dtype in (("i", np.int64), ("f", np.float32)):
        alike = [array.ravel() for array in arrays if array.dtype.kind == kind]
        packed = torch.from_numpy(np.concatenate(alike, dtype=dtype)).to(device)
        pieces[kind] = iter(torch.split(packed, [len(array) for array in alike]))
    return {
        name: [next(pieces[array.dtype.kind]).view(array.shape) for array in group]
        for name, group in groups.items()
    }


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
