"""A log between public things, such as stations, turned into one between its people and their flows."""

from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models.attributes.public import people
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import BlankEnd, EdgeLog, Public
from tempoloom.models.profiling.profile import BLANK


class Riders:
    """Of a real log. Where that has hidden nodes, those are the people, and every log stays as it is."""

    def __init__(self, real: EdgeLog) -> None:
        public, self.real = real.public, real
        self.applies = bool(public and public.nodes[real.source].all() and public.nodes[real.target].all())
        self._flows = np.unique(real.source << 32 | real.target) if self.applies else np.zeros(0, np.int64)

    def of_real(self) -> EdgeLog:
        """The same rows, each from its person to its flow. Flows are numbered first."""
        return self._turned(self.real, np.arange(self.real.node_count))

    def of_network(self, network: EdgeLog) -> EdgeLog:
        """Likewise. Its flows stand for the real ones, and its people for nobody."""
        if not (self.applies and self.real.public and (made := network.provenance)):
            return network
        every = np.ones(network.node_count, np.bool_)
        log = self._turned(
            replace(network, public=self.real.public._replace(nodes=every, named=every)), made.origin
        )
        node = np.arange(log.node_count)
        return replace(log, provenance=replace(made, origin=np.where(node < len(self._flows), node, -1)))

    def _turned(self, log: EdgeLog, origin: Ints) -> EdgeLog:
        if not (self.applies and log.public):
            return log
        key = origin[log.source] << 32 | origin[log.target]
        flow, person, first = np.searchsorted(self._flows, key), people(log), len(self._flows) + 1
        flow = np.where(
            np.append(self._flows, BLANK)[flow] == key, flow, first - 1
        )  # one for all that are new
        is_flow = np.arange(first + person.max() + 1) < first
        return replace(
            log,
            source=np.where(person == BLANK, flow, first + person),
            target=flow,
            ids=pl.int_range(len(is_flow), eager=True).cast(pl.String),
            nodes=None,
            layout=log.layout.model_copy(update={"bipartite": True, "directed": True, "node_columns": ()}),
            blank_end=np.where(person == BLANK, BlankEnd.SOURCE, BlankEnd.NEITHER).astype(np.int8),
            public=Public(is_flow, is_flow, log.public.columns),
        )
