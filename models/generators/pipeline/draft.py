"""What the steps of sampling work on: the draft of one chunk, and the run that all chunks share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.memory import Memory
from tempoloom.models.episodes.planting import Order, Planted, Planter
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.catalogue import HIDDEN
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.numbering import Numbering, by_first_appearance
from tempoloom.models.generators.plan import SamplePlan
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Layout

if TYPE_CHECKING:
    from tempoloom.models.generators.pipeline.mending import Mender


@dataclass(frozen=True)
class Draft:
    network: ExportableLog
    """Its nodes are in order of first appearance."""
    node: Ints
    """Per node, its place in the run's `Nodes`."""
    cycles: int
    planted: Planted | None = None
    kinds: Ints | None = None
    """Per event."""

    @classmethod
    def of(cls, events: Events, layout: Layout, cycles: int) -> Self:
        source, target, node = by_first_appearance(events.source, events.target)
        ids = pl.int_range(len(node), eager=True).cast(pl.String)
        return cls(ExportableLog(source, target, events.time, ids, layout), node, cycles)

    @property
    def events(self) -> Events:
        """Between the run's `Nodes`."""
        return Events(self.node[self.network.source], self.node[self.network.target], self.network.time)

    @property
    def in_episode(self) -> Bools:
        return self.planted.episode >= 0 if self.planted else np.zeros(len(self.network), np.bool_)

    def with_events(self, events: Events) -> Self:
        new = self.of(events, self.network.layout, self.cycles)
        return replace(self, network=new.network, node=new.node)

    def at(self, time: Ints) -> Self:
        """With these times for its events, which are put in order again."""
        order, (source, target, _) = np.argsort(time, kind="stable"), self.events
        return replace(
            self.with_events(Events(source[order], target[order], time[order])),
            planted=self.planted and self.planted.take(order),
            kinds=None if self.kinds is None else self.kinds[order],
        )

    def with_network(self, **fields: object) -> Self:
        return replace(self, network=replace(self.network, **fields))  # type: ignore[arg-type]


class Nodes:
    """All nodes of a run so far, whichever step brought them in."""

    def __init__(self) -> None:
        self.origin = np.zeros(0, np.int64)
        """The real node that each stands for, or -1."""
        self.classes = np.zeros(0, np.int64)
        """That each was wired for, or -1."""
        self.entry = np.zeros(0, np.int64)
        """In the catalogue, or `HIDDEN`."""

    def __len__(self) -> int:
        return len(self.origin)

    def add(self, origin: Ints, classes: Ints, entry: Ints) -> Ints:
        """The places of these new nodes."""
        self.origin, self.classes = np.append(self.origin, origin), np.append(self.classes, classes)
        self.entry = np.append(self.entry, entry)
        return np.arange(len(self) - len(origin), len(self))

    def add_like(self, peers: Ints) -> None:
        """Add nodes that stand for nobody, each in the class of a peer."""
        self.add(np.full(len(peers), -1), self.classes[peers], np.full(len(peers), HIDDEN))


class Run:
    """What lasts from one chunk of a network to the next. No step may depend on where the plan ends."""

    def __init__(self, about: Description, plan: SamplePlan) -> None:
        self.about, self.plan, self.options = about, plan, plan.options
        self.rules = about.rules.under(plan.options.hub_growth)
        rngs = np.random.default_rng(plan.options.seed).spawn(4)
        self.for_events, self.for_columns, self._for_episodes, self.for_batches = rngs
        self.nodes, self.numbering = Nodes(), Numbering()
        self.memory = Memory(kept=True)

    @cached_property
    def planter(self) -> Planter | None:
        """None if there is nothing to plant."""
        model, oversample = self.about.episodes, self.options.oversample
        if model is None or not (model.lifted or oversample > 1):
            return None
        return Planter(
            model, Order(self.plan.base_scale, oversample, self.about.outline.step), self._for_episodes
        )

    @cached_property
    def mender(self) -> "Mender":
        from tempoloom.models.generators.pipeline.mending import Mender  # loads numba

        return Mender(self.rules)


Step = Callable[[Draft, Run], Draft]
