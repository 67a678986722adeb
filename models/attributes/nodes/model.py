"""Values that belong to nodes: the node table's columns, and event columns that only describe one end."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.columns.column import ColumnModel
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.nodes import mixing
from tempoloom.models.attributes.rows import Classes, Feature, Rows, View, node_rows, roles
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import activity

End = Literal["source", "target"]
Given = Mapping[str, pl.Series]
"""Columns of the node table that are already decided."""

PEERS = 1.6
"""Nodes whose events differ by less than this factor count as equally active."""
SMALL = 5000
"""With more nodes, sampling error is too small for spare rows to help."""


class Trait(NamedTuple):
    """A real value per node."""

    codebook: Codebook
    values: pl.Series
    shown_as: dict[End, str]
    """The event columns that carry it. None do for a column of the node table."""


class TraitModel(Frozen):
    name: str
    shown_as: dict[End, str]
    column: ColumnModel

    @property
    def key(self) -> str:
        """Its name as a feature. An event column and a node column may be called the same."""
        return f"{'end' if self.shown_as else 'node'}:{self.name}"

    def follows(self, feature: str) -> bool:
        steps = [*(gate.passes for gate in self.column.gates), *filter(None, [self.column.values])]
        return any(feature in (*step.latent.slopes, *(s.feature for s in step.splits)) for step in steps)


class NodeModel(Frozen):
    traits: tuple[TraitModel, ...] = ()
    mixings: dict[str, mixing.Mixing] = Field(default_factory=dict)

    @classmethod
    def fit(cls, traits: list[Trait], log: EdgeLog, events: Rows, rng: np.random.Generator) -> Self:
        """Learn the traits, and make them known to `events`."""
        assert events.ties is not None
        if not traits:
            return cls()
        table, models, features = node_rows(log), [], {}
        for trait in sorted(traits, key=lambda t: (t.values.name != log.layout.label, t.values.n_unique())):
            rows, weights = _bearers(trait.shown_as, log)
            coded = trait.codebook.encode(trait.values)
            column = ColumnModel.fit(trait.codebook, coded, rows, TrainingSet(table, rng, weights=weights))
            model = TraitModel(name=trait.values.name, shown_as=trait.shown_as, column=column)
            features[model.key] = column.feature(coded)
            table.add(model.key, features[model.key])
            models.append(model)
        fitted = cls(traits=tuple(models), mixings=mixing.measure(features, events.ties))
        fitted._show(features, log, events)
        return fitted

    def draw(self, network: EdgeLog, events: Rows, given: Given, rng: np.random.Generator) -> list[pl.Series]:
        """A value per node for each trait. They are made known to `events`."""
        if not self.traits:
            return []
        drawn = self._draw_rows(network, given, rng)
        if self.mixings:
            drawn = self._arrange(drawn, network, given, rng)
        pairs = list(zip(self.traits, drawn, strict=True))
        self._show({trait.key: trait.column.feature(coded) for trait, coded in pairs}, network, events)
        return [trait.column.codebook.decode(coded).alias(trait.name) for trait, coded in pairs]

    def _draw_rows(self, network: EdgeLog, given: Given, rng: np.random.Generator) -> list[Coded]:
        table, drawn = node_rows(network), []
        for trait in self.traits:
            coded = trait.column.draw(table, *_bearers(trait.shown_as, network), rng)
            drawn.append(
                trait.column.codebook.overlay(coded, None if trait.shown_as else given.get(trait.name))
            )
            table.add(trait.key, trait.column.feature(drawn[-1]))
        return drawn

    def _arrange(
        self, drawn: list[Coded], network: EdgeLog, given: Given, rng: np.random.Generator
    ) -> list[Coded]:
        """Move rows between nodes for the sake of mixing, without undoing what they were drawn for."""
        on_events = any(trait.shown_as for trait in self.traits)  # whose shares of events must hold
        by_role = any(len(trait.shown_as) == 1 or trait.follows("role") for trait in self.traits)
        by_activity = on_events or any(trait.follows("activity") for trait in self.traits)
        if network.node_count <= SMALL and not on_events:
            spares = self._draw_rows(network, given, rng)
            drawn = [Coded(*map(np.append, coded, spare)) for coded, spare in zip(drawn, spares, strict=True)]
        wanted = [
            (trait.column.feature(coded), self.mixings[trait.key])
            for trait, coded in zip(self.traits, drawn, strict=True)
            if trait.key in self.mixings and trait.name not in given
        ]
        if not wanted:
            return [coded.take(np.arange(network.node_count)) for coded in drawn]
        fixed = pl.DataFrame({**given, "": roles(network) * by_role})
        group = fixed.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(np.int64)
        row = mixing.arrange(wanted, group, PEERS if by_activity else np.inf, network, rng)
        return [coded.take(row) for coded in drawn]

    def _show(self, features: dict[str, Feature], log: EdgeLog, events: Rows) -> None:
        """Let event columns depend on the traits of their ends, and on whether the two are alike."""
        for key, feature in features.items():
            feature.sample_size = log.node_count
            events.known[f"source {key}"] = View(feature, log.source)
            events.known[f"target {key}"] = View(feature, log.target)
            if not feature.smooth:
                events.add(f"same {key}", _agreement(feature, log))


def nodes_at(end: End, log: EdgeLog) -> Ints:
    return log.source if end == "source" else log.target


def _agreement(feature: Feature, log: EdgeLog) -> Feature:
    def classify() -> Classes:
        of_node = feature.classes.of_row
        return Classes((of_node[log.source] == of_node[log.target]).view(np.uint8), 2)

    return Feature(classify)


def _bearers(shown_as: dict[End, str], log: EdgeLog) -> tuple[Ints, Floats | None]:
    """The nodes that have a trait. Where events show it, a node counts once for each of them."""
    if not shown_as:
        return np.flatnonzero(activity(log)), None
    shown = np.concatenate([nodes_at(end, log) for end in shown_as])
    weights = np.bincount(shown, minlength=log.node_count).astype(np.float64)
    return np.flatnonzero(weights), weights
