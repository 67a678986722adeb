"""Values that belong to nodes: the node table's columns, and event columns that only describe one end."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.columns.column import ColumnModel
from tempoloom.models.attributes.columns.conditional import TrainingSet
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes import mixing
from tempoloom.models.attributes.nodes.contacts import ContactMatrix
from tempoloom.models.attributes.nodes.mixing import Aim
from tempoloom.models.attributes.rows import NOBODY, Classes, Feature, Rows, View, node_rows, roles
from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog, End
from tempoloom.models.privacy.anonymity import activity

Given = Mapping[str, pl.Series]
"""Columns of the node table that are already decided."""

PEERS = 1.6
"""Nodes whose events differ by less than this factor count as equally active."""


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
    by_events: bool = True
    """Where events show it, its distribution is that over events, and not over nodes."""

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

    @model_validator(mode="after")
    def _matrices_fit(self) -> Self:
        for trait in self.traits:
            matrix = self._matrix(trait)
            if matrix and matrix.size != trait.column.class_count:
                raise ValueError("a contact matrix does not have the classes of its column")
        return self

    @classmethod
    def fit(cls, traits: list[Trait], log: EdgeLog, events: Rows, rng: np.random.Generator) -> Self:
        """Learn the traits, and make them known to `events`."""
        assert events.ties is not None
        if not traits:
            return cls()
        traits = sorted(traits, key=lambda t: (t.values.name != log.layout.label, t.values.n_unique()))
        models, features = _fit_traits(traits, [True] * len(traits), log, rng)
        fitted = cls(traits=models, mixings=mixing.measure(features, events.ties))
        if any(trait.shown_as and fitted._matrix(trait) for trait in models):
            # A matrix gives each class its share of the events, so the draw can give it its share of nodes.
            models, features = _fit_traits(traits, [not fitted._matrix(each) for each in models], log, rng)
            fitted = cls(traits=models, mixings=mixing.measure(features, events.ties))
        fitted._show(features, log, events)
        return fitted

    @property
    def classed(self) -> TraitModel | None:
        """The trait that a network may be wired for: of those with a matrix, the furthest from chance."""
        of_both_ends = {trait.key: trait for trait in self.traits if len(trait.shown_as) != 1}
        return next(
            (of_both_ends[key] for key, each in self.mixings.items() if each.matrix and key in of_both_ends),
            None,
        )

    def classify(self, sketch: EdgeLog, effort: float, rng: np.random.Generator) -> NodeClasses:
        """Classes that come as near to their matrix as a rough network allows."""
        trait = self.classed
        assert trait is not None
        matrix = self._matrix(trait)
        assert matrix is not None
        alone = self.model_copy(update={"mixings": {trait.key: self.mixings[trait.key]}})
        drawn = alone._arrange(
            self._draw_rows(sketch, {}, rng), sketch, {}, rng, Aim(margins=True, effort=effort)
        )
        return matrix.for_wiring(_classes(trait, drawn[self.traits.index(trait)]))

    def draw(
        self,
        network: EdgeLog,
        events: Rows,
        given: Given,
        classes: Ints | None,
        memory: Memory,
        rng: np.random.Generator,
    ) -> list[pl.Series]:
        """A value per node for each trait. They are made known to `events`."""
        if not self.traits:
            return []
        drawn = self._draw_rows(network, given, rng)
        if classes is not None and (trait := self.classed):
            place = self.traits.index(trait)
            row = _matching(
                _classes(trait, drawn[place]), classes, self._groups(network, given), activity(network)
            )
            drawn = [coded.take(row) for coded in drawn]
            given = {**given, trait.name: pl.Series(_classes(trait, drawn[place]))}
        drawn = self._arrange(drawn, network, given, rng, Aim())
        pairs = []
        for trait, coded in zip(self.traits, drawn, strict=True):
            owner, bearers = np.full(network.node_count, NOBODY), _bearers(trait.shown_as, network)[0]
            owner[bearers] = memory.nodes(network)[bearers]
            pairs.append((trait, memory.settle_coded(trait.key, owner, coded, trait.column.codebook)))
        self._show({trait.key: trait.column.feature(coded) for trait, coded in pairs}, network, events)
        return [trait.column.codebook.decode(coded).alias(trait.name) for trait, coded in pairs]

    def _draw_rows(self, network: EdgeLog, given: Given, rng: np.random.Generator) -> list[Coded]:
        table, drawn = node_rows(network), []
        for trait in self.traits:
            rows, weights = _bearers(trait.shown_as, network)
            coded = trait.column.draw(table, rows, weights if trait.by_events else None, rng)
            drawn.append(
                trait.column.codebook.overlay(coded, None if trait.shown_as else given.get(trait.name))
            )
            table.add(trait.key, trait.column.feature(drawn[-1]))
        return drawn

    def _arrange(
        self,
        drawn: list[Coded],
        network: EdgeLog,
        given: Given,
        rng: np.random.Generator,
        aim: Aim,
    ) -> list[Coded]:
        """Move rows between nodes for the sake of mixing, without undoing what they were drawn for."""
        unguided = [each for each in self.traits if not self._matrix(each)]
        by_activity = any(each.shown_as or each.follows("activity") for each in unguided)
        wanted = [
            (trait.column.feature(coded), self.mixings[trait.key])
            for trait, coded in zip(self.traits, drawn, strict=True)
            if trait.key in self.mixings and trait.name not in given
        ]
        if not wanted:
            return drawn
        row = mixing.arrange(
            wanted,
            self._groups(network, given),
            PEERS if by_activity else np.inf,
            network,
            rng,
            aim,
        )
        return [coded.take(row) for coded in drawn]

    def _groups(self, network: EdgeLog, given: Given) -> Ints:
        """Per node, a number that it shares with those whose rows it could take."""
        on_sides = network.layout.directed or network.layout.bipartite
        by_role = any(len(each.shown_as) == 1 or (on_sides and each.follows("role")) for each in self.traits)
        role = roles(network)
        fixed = pl.DataFrame({**given, "": role if by_role else np.minimum(role, 1)})
        return fixed.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(np.int64)

    def _matrix(self, trait: TraitModel) -> ContactMatrix | None:
        return self.mixings[trait.key].matrix if trait.key in self.mixings else None

    def _show(self, features: dict[str, Feature], log: EdgeLog, events: Rows) -> None:
        """Let event columns depend on the traits of their ends, and on whether the two are alike."""
        for key, feature in features.items():
            feature.sample_size = log.node_count
            events.known[f"source {key}"] = View(feature, log.source)
            events.known[f"target {key}"] = View(feature, log.target)
            if not feature.smooth:
                events.add(f"same {key}", _agreement(feature, log))


def _fit_traits(
    traits: list[Trait], by_events: list[bool], log: EdgeLog, rng: np.random.Generator
) -> tuple[tuple[TraitModel, ...], dict[str, Feature]]:
    table, models, features = node_rows(log), [], {}
    for trait, weighted in zip(traits, by_events, strict=True):
        rows, weights = _bearers(trait.shown_as, log)
        coded = trait.codebook.encode(trait.values)
        column = ColumnModel.fit(
            trait.codebook, coded, rows, TrainingSet(table, rng, weights=weights if weighted else None)
        )
        model = TraitModel(name=trait.values.name, shown_as=trait.shown_as, column=column, by_events=weighted)
        features[model.key] = column.feature(coded)
        table.add(model.key, features[model.key])
        models.append(model)
    return tuple(models), features


def _classes(trait: TraitModel, coded: Coded) -> Ints:
    return trait.column.feature(coded).classes.of_row.astype(np.int64)


def _matching(of_row: Ints, of_node: Ints, group: Ints, busy: Ints) -> Ints:
    """For each node, a row of its group and class by rank of activity. The least active take what is left."""
    size = max(of_row.max(), of_node.max()) + 1
    cells = group * size + of_node, group * size + of_row
    common = np.minimum(*(np.bincount(cell, minlength=(group.max() + 1) * size) for cell in cells))
    orders = []
    for cell in cells:
        order = np.lexsort((-busy, cell))
        spare = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order]) >= common[cell[order]]
        orders.append(order[np.argsort(spare, kind="stable")])
    return np.asarray(orders[1][np.argsort(orders[0])])


def _agreement(feature: Feature, log: EdgeLog) -> Feature:
    def classify() -> Classes:
        of_node = feature.classes.of_row
        return Classes((of_node[log.source] == of_node[log.target]).view(np.uint8), 2)

    return Feature(classify)


def _bearers(shown_as: dict[End, str], log: EdgeLog) -> tuple[Ints, Floats | None]:
    """The nodes that have a trait. Where events show it, a node counts once for each of them."""
    if not shown_as:
        return np.flatnonzero(activity(log)), None
    shown = np.concatenate([getattr(log, end)[log.has(end)] for end in shown_as])
    weights = np.bincount(shown, minlength=log.node_count).astype(np.float64)
    return np.flatnonzero(weights), weights
