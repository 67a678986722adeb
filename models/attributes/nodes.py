"""Values that belong to nodes: the node table's columns, and event columns that only describe one end."""

from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes import mixing
from tempoloom.models.attributes.codebook import Codebook, Coded
from tempoloom.models.attributes.column import ColumnModel
from tempoloom.models.attributes.crowd import activity
from tempoloom.models.attributes.law import Lesson
from tempoloom.models.attributes.rows import Classes, Feature, Rows, View, node_rows, roles
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog, Floats, Ints

End = Literal["source", "target"]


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

    @property
    def follows_role(self) -> bool:
        """Whether a node that only sends and one that only receives cannot trade values."""
        laws = [*(gate.passes for gate in self.column.gates), *filter(None, [self.column.law])]
        return len(self.shown_as) == 1 or any(split.feature == "role" for law in laws for split in law.splits)


class NodeModel(Frozen):
    traits: tuple[TraitModel, ...] = ()
    assortativity: dict[str, float] = Field(default_factory=dict)

    @classmethod
    def fit(cls, traits: list[Trait], log: EdgeLog, events: Rows, rng: np.random.Generator) -> Self:
        """Learn the traits, and make them known to `events`."""
        assert events.ties is not None
        if not traits:
            return cls()
        table, models, features = node_rows(log), [], {}
        for trait in sorted(traits, key=lambda trait: trait.values.n_unique()):
            rows, weights = _bearers(trait.shown_as, log)
            coded = trait.codebook.encode(trait.values)
            column = ColumnModel.fit(trait.codebook, coded, rows, Lesson(table, rng, weights=weights))
            model = TraitModel(name=trait.values.name, shown_as=trait.shown_as, column=column)
            features[model.key] = column.feature(coded)
            table.add(model.key, features[model.key])
            models.append(model)
        fitted = cls(traits=tuple(models), assortativity=mixing.assortativities(features, events.ties))
        fitted._show(features, log, events)
        return fitted

    def draw(self, network: EdgeLog, events: Rows, rng: np.random.Generator) -> list[pl.Series]:
        """A value per node for each trait. They are made known to `events`."""
        if not self.traits:
            return []
        table, drawn = node_rows(network), []
        for trait in self.traits:
            drawn.append(trait.column.draw(table, *_bearers(trait.shown_as, network), rng))
            table.add(trait.key, trait.column.feature(drawn[-1]))
        if self.assortativity:
            features = [table.known[key].feature for key in self.assortativity]
            group = roles(network) * any(trait.follows_role for trait in self.traits)
            row = mixing.arrange(features, list(self.assortativity.values()), group, network, rng)
            drawn = [Coded(coded.units[row], coded.filled[row]) for coded in drawn]
        pairs = list(zip(self.traits, drawn, strict=True))
        self._show({trait.key: trait.column.feature(coded) for trait, coded in pairs}, network, events)
        return [trait.column.codebook.decode(coded).alias(trait.name) for trait, coded in pairs]

    def _show(self, features: dict[str, Feature], log: EdgeLog, events: Rows) -> None:
        """Let event columns depend on the traits of their ends, and on whether the two are alike."""
        for key, feature in features.items():
            feature.witnesses = log.node_count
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
