"""What is learned from a log's episodes. It holds no real episode, node, time or amount."""

from collections import Counter
from collections.abc import Collection
from typing import Annotated, Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.episodes import shapes
from tempoloom.models.episodes.finding import Episodes
from tempoloom.models.episodes.hosts import Background, Hosts
from tempoloom.models.episodes.labels import RARE, Label, Value, commonest, table_of
from tempoloom.models.episodes.mixture import SUPPORT, Mixture
from tempoloom.models.episodes.shapes import Shape
from tempoloom.models.episodes.steps import Position, Steps, positions
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.layout import Frozen, Kind, Layout
from tempoloom.models.log import EdgeLog

LARGEST = 500
"""Events in an episode. Varying a shape takes time with the square of its size."""
STUDIED, TEMPLATES = 8000, 400
"""About the most events to learn from, and templates to keep: more are more varied, and slower to fit."""
PLAIN = 4
"""A family whose smallest shape has at most this many arcs, like a fan or a cycle, singles out nobody."""
TYPES: dict[Kind, type] = {"text": str, "integer": int, "decimal": float, "boolean": bool}
Count = Annotated[int, Field(gt=0, lt=2**31)]


class Template(Frozen):
    """A variation on a real shape."""

    shape: Shape = Field(min_length=1, max_length=8 * LARGEST)
    family: int
    label: Value

    @model_validator(mode="after")
    def _numbered_in_order(self) -> Self:
        if self.shape != shapes.shape_of(*zip(*self.shape, strict=True)):
            raise ValueError("nodes are not numbered in order of first appearance")
        return self


class Amount(Frozen):
    """A column whose values are related within an episode. It is modelled on a log scale."""

    sign: Literal[-1, 1]
    steps: Steps
    bounds: Mixture


class EpisodeModel(Frozen):
    label: Label
    group: Label | None
    """The column that numbers episodes, and what it holds for other events."""
    lifted: bool
    """Whether the method was fitted without the episodes. If not, only further ones are planted."""
    count: Count
    events: Count
    labelled: float = Field(ge=0, le=1)
    """The share of the rows of the label's table that it marks."""
    templates: tuple[Template, ...] = Field(min_length=1)
    start: Mixture
    """The share of the other events that come before an episode."""
    waits: Steps
    """Between consecutive events: log(1 + steps of the log's clock)."""
    amounts: dict[str, Amount]
    hosts: Hosts

    @classmethod
    def fit(
        cls, log: EdgeLog, found: Episodes, numbers: Collection[str], step: int, rng: np.random.Generator
    ) -> Self:
        """`numbers` are the columns that may be amounts, and `step` is that of the log's clock in ticks."""
        every, inside = found.rows(), found.episode >= 0
        studied = [every[index] for index in rng.permutation(len(every)) if len(every[index]) <= LARGEST]
        studied = studied[: np.searchsorted(np.cumsum([len(rows) for rows in studied]), STUDIED) + 1]
        real = [shapes.shape_of(log.source[rows].tolist(), log.target[rows].tolist()) for rows in studied]
        families = _families(real)
        places = [positions(*each) for each in zip(real, families, strict=True)]
        others = Events(log.source[~inside], log.target[~inside], log.time[~inside])
        began = log.time[[rows[0] for rows in studied]]
        waits = [np.log1p(np.diff(log.time[rows], prepend=np.nan) / step) for rows in studied]
        hosted = list(zip(real, (_nodes(log, rows) for rows in studied), began.tolist(), strict=True))
        acquainted = float(np.isin(np.unique(log.tie[inside]), log.tie[~inside]).mean())
        columns = table_of(log, "events")
        group = found.group and Label(
            table="events", name=found.group, normal=commonest(columns[found.group])
        )
        amounts = {name: _amount(columns[name], studied, places) for name in numbers}
        return cls(
            label=found.label,
            group=group or None,
            lifted=found.cohesive,
            count=len(every),
            events=int(inside.sum()),
            labelled=float(found.label.marks(log).mean()),
            templates=_templates(real, families, _labels(log, found, studied), rng),
            start=Mixture.fit(np.searchsorted(others.time, began) / len(others.time), np.arange(len(began))),
            waits=Steps.fit(list(zip(places, waits, strict=True)), relative=False),
            amounts={name: amount for name, amount in amounts.items() if amount},
            hosts=Hosts.fit(hosted, Background(others, log.node_count), acquainted),
        )

    def group_column(self, episode: Ints, layout: Layout) -> pl.Series:
        """For events with these episode numbers, or -1."""
        assert self.group is not None
        name, normal = self.group.name, self.group.normal
        numbers = pl.Series(episode + (normal + 1 if isinstance(normal, int) and normal > 0 else 1))
        if any(column.name == name and column.kind == "text" for column in layout.columns):
            numbers = "episode-" + numbers.cast(pl.String)
        return numbers.set(pl.Series(episode < 0), normal).alias(name)

    def numbers_in(self, network: EdgeLog) -> Ints:
        """Per event, -1 if it is in no episode, and else its group's number from 0, or 0 without groups."""
        marks = (self.group or self.label).marks(network)
        if self.label.table == "nodes":
            marks = marks[network.source] & marks[network.target]
        episode = marks - 1
        if self.group:
            episode[marks] = np.unique(self.group.column(network).filter(marks), return_inverse=True)[1]
        return episode

    def suits(self, layout: Layout) -> bool:
        """Whether the columns that it names are there, and its values are of their kinds."""
        kinds = {
            table: {column.name: column.kind for column in columns if column.role == "attribute"}
            for table, columns in (("events", layout.columns), ("nodes", layout.node_columns))
        }
        values = [(self.label, each.label) for each in self.templates]
        values += [(each, each.normal) for each in (self.label, self.group) if each]
        numbers = all(kinds["events"].get(name) in ("integer", "decimal") for name in self.amounts)
        return numbers and all(
            (kind := kinds[column.table].get(column.name)) and (value is None or type(value) is TYPES[kind])
            for column, value in values
        )


def obstacle(found: Episodes | None) -> str:
    """Why no episodes can be learned, or "" if they can."""
    if found is None:
        return (
            f"the log has no rare label: a column that marks at most {RARE['events']:.0%} of the events or "
            f"{RARE['nodes']:.0%} of the nodes, named with --label or called something like is_fraud"
        )
    name, sizes = found.label.name, np.bincount(found.episode[found.episode >= 0])
    if len(sizes) == 0:
        return f"the events between the nodes that {name!r} marks look like any others"
    if sizes[sizes > LARGEST].sum() > sizes.sum() / 2 or sizes.sum() > len(found.episode) / 4:
        return f"what {name!r} marks is a large part of the network, and no set of episodes"
    if (sizes <= LARGEST).sum() < 2:
        return f"{name!r} marks a single episode, which could only be copied"
    return ""


def _nodes(log: EdgeLog, rows: Ints) -> Ints:
    """In order of first appearance."""
    return np.array(list(dict.fromkeys(np.column_stack([log.source[rows], log.target[rows]]).ravel())))


def _families(real: list[Shape]) -> list[int]:
    """Per shape, a number for its family if enough episodes share that, and else -1."""
    hashes = [shapes.family(shape) for shape in real]
    common = [each for each, count in Counter(hashes).items() if count >= SUPPORT]
    return [common.index(each) if each in common else -1 for each in hashes]


def _labels(log: EdgeLog, found: Episodes, studied: list[Ints]) -> list[Value]:
    """Each episode's value of the label. One that few episodes have gives way to the commonest."""
    if found.label.name == found.group:
        return [None] * len(studied)
    firsts = np.array([rows[0] for rows in studied])
    values = found.label.column(log).gather(firsts if found.label.table == "events" else log.source[firsts])
    counts, usual = Counter(values), commonest(values)
    return [value if counts[value] >= SUPPORT else usual for value in values]


def _templates(
    real: list[Shape], families: list[int], labels: list[Value], rng: np.random.Generator
) -> tuple[Template, ...]:
    """Variations on each shape. They start from a changed one, so that no average of them is the real one."""
    telling = [
        family < 0 and len(shapes.smallest(shape)) > PLAIN
        for shape, family in zip(real, families, strict=True)
    ]
    secret = {shapes.family(shape) for shape, tells in zip(real, telling, strict=True) if tells}
    each = max(min(TEMPLATES // len(real), 4 * STUDIED // sum(map(len, real))), 1)
    templates = []
    for shape, family, label, tells in list(zip(real, families, labels, telling, strict=True))[:TEMPLATES]:
        changed = shape
        while tells and shapes.family(changed) in secret:
            changed = shapes.rewired(changed, rng)
        changed = shapes.resized(changed, rng)
        templates += [
            Template(shape=shapes.resized(changed, rng), family=family, label=label) for _ in range(each)
        ]
    return tuple(templates[index] for index in rng.permutation(len(templates)))


def _amount(column: pl.Series, studied: list[Ints], places: list[list[Position]]) -> Amount | None:
    """None for a column that has both signs, many blanks, or nothing that relates an episode's values."""
    values = column.gather(np.concatenate(studied)).cast(pl.Float64).to_numpy()
    sign: Literal[-1, 1] = 1 if (values > 0).mean() > 0.5 else -1
    usable = np.isfinite(values) & (sign * values > 0)
    if usable.mean() < 0.95:
        return None
    logs, sizes = np.log(np.where(usable, sign * values, np.nan)), [len(rows) for rows in studied]
    steps = Steps.fit(list(zip(places, np.split(logs, np.cumsum(sizes)[:-1]), strict=True)), relative=True)
    if "first" not in steps.by_context or not any(step.reference for step in steps.by_context.values()):
        return None
    episode = np.repeat(np.arange(len(sizes)), sizes)
    return Amount(sign=sign, steps=steps, bounds=Mixture.fit(logs[usable], episode[usable]))
