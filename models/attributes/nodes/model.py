"""Values that belong to nodes: the node table's columns, and event columns that only describe one end."""

from collections.abc import Mapping, Sequence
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
from tempoloom.models.attributes.nodes.groups import FURTHER, Grouping, Groups
from tempoloom.models.attributes.nodes.mixing import Aim
from tempoloom.models.attributes.nodes.usual import USUAL_KIND, UsualKinds
from tempoloom.models.attributes.rows import NOBODY, Classes, Feature, Rows, View, node_rows, roles
from tempoloom.models.attributes.screen import OTHER
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog, End
from tempoloom.models.privacy.anonymity import activity

Given = Mapping[str, pl.Series]
"""Values per node that are already decided: by name for the node table, and by key for a trait of ends."""

PEERS = 1.6
"""Nodes whose events differ by less than this factor count as equally active."""


class Ownership(Frozen):
    """Of a column of the node table that has one value for each id of a key."""

    key: str
    needs_id: bool
    """Whether it is blank wherever the key is."""
    mixes: bool
    """Whether it has a mixing of its own. It follows that of a key whose ids are learned as categories."""


class Trait(NamedTuple):
    """A real value per node."""

    codebook: Codebook
    values: pl.Series
    shown_as: dict[End, str]
    """The event columns that carry it. None do for a column of the node table."""
    ownership: Ownership | None = None
    grouping: Grouping | None = None
    """Of a key of the node table."""
    depth: int = 0
    """How many keys own it, directly or not."""
    head: Ints | None = None
    """Per node, the one that has the value for its owner. It is learned from those, once for each id.

    It is `NOBODY` where the column is blank for want of an owner."""
    owned_by: Mapping[str, str] = {}
    things: Ints | None = None
    """Per node, as `Holders` has them."""

    @property
    def shared(self) -> pl.Series:
        """With each node's value taken from its head."""
        return (
            self.values
            if self.head is None
            else self.values.gather(pl.Series(self.head).replace(NOBODY, None))
        )


class TraitModel(Frozen):
    name: str
    shown_as: dict[End, str]
    column: ColumnModel
    by_events: bool = True
    """Where events show it, its distribution is that over events, and not over nodes."""
    ownership: Ownership | None = None
    grouping: Grouping | None = None
    owned_by: dict[str, str] = Field(default_factory=dict)
    """For the event columns that carry it, a key of the same end whose ids each have one value."""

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
    usual: UsualKinds = UsualKinds()
    """Only where there is a node table."""

    @model_validator(mode="after")
    def _matrices_fit(self) -> Self:
        for trait in self.traits:
            matrix = self._matrix(trait)
            if matrix and matrix.size != trait.column.class_count:
                raise ValueError("a contact matrix does not have the classes of its column")
        return self

    @classmethod
    def fit(
        cls,
        traits: list[Trait],
        kinds: Sequence[pl.Series],
        log: EdgeLog,
        events: Rows,
        rng: np.random.Generator,
    ) -> "NodeModel":
        """Learn the traits, and make them known to `events`, of which some columns are the `kinds`."""
        if not traits:
            return cls()
        traits = sorted(
            traits, key=lambda t: (t.values.name != log.layout.label, t.depth, t.values.n_unique())
        )
        usual, of_node = UsualKinds.fit(kinds if any(not each.shown_as for each in traits) else [], log)

        def fit(by_events: list[bool]) -> "NodeModel":
            models, features = _fit_traits(traits, by_events, _rows(log, usual, of_node), log, rng)
            free = {
                each.key: features[each.key] for each in models if not each.ownership or each.ownership.mixes
            }
            # Of a key whose ids are all rare, there is little to see but whether a node has one.
            last = [
                each.key
                for each in models
                if set(each.column.codebook.labels) <= {OTHER, FURTHER} and each.grouping
            ]
            return cls(traits=models, mixings=mixing.measure(free, events.ties, last), usual=usual)

        fitted = fit([True] * len(traits))
        if any(trait.shown_as and fitted._matrix(trait) for trait in fitted.traits):
            # A matrix gives each class its share of the events, so the draw can give it its share of nodes.
            fitted = fit([not fitted._matrix(each) for each in fitted.traits])
        values = (each.shared for each in traits)
        pairs = zip(fitted.traits, values, strict=True)
        fitted._show([model.column.codebook.encode(column) for model, column in pairs], log, events)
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
        drawn = self._draw_rows(sketch, self.usual.classes([], sketch), {}, rng)
        drawn = alone._arrange(drawn, sketch, {}, rng, Aim(margins=True, effort=effort))
        return matrix.for_wiring(_classes(trait, drawn[self.traits.index(trait)]))

    def draw(
        self,
        network: EdgeLog,
        events: Rows,
        kinds: Sequence[pl.Series],
        given: Given,
        classes: Ints | None,
        memory: Memory,
        rng: np.random.Generator,
    ) -> list[pl.Series]:
        """A value per node for each trait. They are made known to `events`."""
        if not self.traits:
            return []
        usual = self.usual.classes(kinds, network)
        drawn = self._draw_rows(network, usual, given, rng)
        if any(trait.follows(USUAL_KIND) for trait in self.traits):
            given = {**given, USUAL_KIND: pl.Series(usual)}
        if classes is not None and (trait := self.classed):
            place = self.traits.index(trait)
            row = _matching(
                _classes(trait, drawn[place]), classes, self._groups(network, given), activity(network)
            )
            drawn = [coded.take(row) for coded in drawn]
            given = {**given, trait.name: pl.Series(_classes(trait, drawn[place]))}
        drawn = self._arrange(drawn, network, given, rng, Aim())
        groups, settled, columns = dict[str, Groups](), [], []
        for trait, coded in zip(self.traits, drawn, strict=True):
            units = groups[trait.ownership.key] if trait.ownership else Groups.alone(network.node_count)
            owner, bearers = np.full(network.node_count, NOBODY), _bearers(trait.shown_as, network)[0]
            owner[bearers] = units.owners(memory.nodes(network))[bearers]
            coded = memory.settle_coded(trait.key, owner, coded.take(units.head), trait.column.codebook)
            values = trait.column.codebook.decode(coded).alias(trait.name)
            if trait.grouping:
                groups[trait.name], values = trait.grouping.deal(
                    values, coded.units, units, network, memory, rng
                )
            settled.append(coded)
            columns.append(values)
        self._show(settled, network, events)
        return columns

    def _draw_rows(
        self, network: EdgeLog, usual: Ints, given: Given, rng: np.random.Generator
    ) -> list[Coded]:
        """A column that a key owns is drawn for the heads, and is blank on the further nodes."""
        table, drawn, keys = _rows(network, self.usual, usual), [], dict[str, tuple[Bools, Bools]]()
        for trait in self.traits:
            rows, weights = _bearers(trait.shown_as, network)
            further = np.zeros(network.node_count, np.bool_)
            if owned := trait.ownership:
                further, filled = keys[owned.key]
                rows = rows[(~further & (filled | (not owned.needs_id)))[rows]]
            codebook = trait.column.codebook
            coded = trait.column.draw(table, rows, weights if trait.by_events else None, rng)
            drawn.append(
                coded := codebook.overlay(coded, given.get(trait.key if trait.shown_as else trait.name))
            )
            table.add(trait.key, trait.column.feature(coded))
            if trait.grouping:
                labels = codebook.decode(coded)
                keys[trait.name] = further | (labels == FURTHER).fill_null(False).to_numpy(), coded.filled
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

    def _show(self, values: list[Coded], log: EdgeLog, events: Rows) -> None:
        """Let event columns depend on the traits of their ends, and on whether the two are alike."""
        for trait, coded in zip(self.traits, values, strict=True):
            key, feature = trait.key, trait.column.feature(coded)
            feature.sample_size = log.node_count
            events.known[f"source {key}"] = View(feature, log.source)
            events.known[f"target {key}"] = View(feature, log.target)
            if not feature.smooth:
                events.add(f"same {key}", _agreement(feature, log))


def _rows(log: EdgeLog, usual: UsualKinds, of_node: Ints) -> Rows:
    table = node_rows(log)
    if usual.shares:
        table.add(USUAL_KIND, usual.feature(of_node))
    return table


def _fit_traits(
    traits: list[Trait], by_events: list[bool], table: Rows, log: EdgeLog, rng: np.random.Generator
) -> tuple[tuple[TraitModel, ...], dict[str, Feature]]:
    models, features = [], {}
    for trait, weighted in zip(traits, by_events, strict=True):
        rows, weights = _bearers(trait.shown_as, log)
        coded = trait.codebook.encode(trait.values)
        if trait.head is not None:
            is_head = trait.head == np.arange(len(trait.head))
            rows, coded = rows[is_head[rows]], Coded(coded.units * is_head, coded.filled & is_head)
        training = TrainingSet(table.with_things(trait.things), rng, weights=weights if weighted else None)
        column = ColumnModel.fit(trait.codebook, coded, rows, training)
        model = TraitModel(
            name=trait.values.name,
            shown_as=trait.shown_as,
            column=column,
            by_events=weighted,
            ownership=trait.ownership,
            grouping=trait.grouping,
            owned_by=dict(trait.owned_by),
        )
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
