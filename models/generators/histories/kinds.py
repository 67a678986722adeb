"""The kinds of a table's events: what each stands for in the columns, and which end it leaves blank."""

from typing import Annotated, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.episodes.labels import Value
from tempoloom.models.generators.histories.rows import BLANK, Rows, codes, distinct
from tempoloom.models.generators.method import Period, State
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.layout import Column, Frozen, Layout
from tempoloom.models.log import ENDS, BlankEnd, EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES, is_short_list, subject
from tempoloom.models.profiling.profile import NEARLY_ALL, codes_of

OPEN, PLANTED = -1, -2
"""In place of a kind, for an event of the method's or of an episode, which is still to get one."""
COLUMN = "kind"


def is_table(screen: Screen) -> bool:
    """Whether a log may have histories: its events have a direction, dates and columns, or public ends."""
    layout = screen.log.layout
    return bool(
        (layout.directed and layout.clock.ticks_per_second and screen.real.width)
        or public_ends(screen.log).any()
    )


def public_ends(log: EdgeLog) -> Bools:
    """[event, end]"""
    nodes = log.public.nodes if log.public else np.zeros(log.node_count, np.bool_)
    return np.column_stack([nodes[getattr(log, end)] & log.has(end) for end in ENDS])


def is_usual(log: EdgeLog) -> Bools:
    """Per event, unless it is a self-loop, or has a blank end, as only a few nodes' events do."""
    sort = codes(log.source == log.target, log.has("source"), log.has("target"))
    shared: Bools = distinct(sort, log.source)[sort] >= MIN_NODES
    return np.asarray(shared | (log.source != log.target) | (log.source == subject(log)))


def rows_of(log: EdgeLog, columns: pl.DataFrame) -> tuple[Rows, Bools]:
    """The events with their kinds and, per kind, whether it decides the target.

    Events of one kind agree in their blank and public ends, and in the masked `columns`. They agree in
    their target too if targets are a short list, such as the steps of a process, and that leaves nearly all
    kinds common.
    """
    source, target = (np.where(log.has(end), getattr(log, end), BLANK) for end in ("source", "target"))
    kind = codes(source == BLANK, target == BLANK, source == target, *public_ends(log).T)
    finer = codes(kind, *map(codes_of, columns))
    kind = _refined(
        kind, finer, np.maximum(distinct(finer, source), distinct(finer, target))[finer] >= MIN_NODES
    )
    sides = np.array([len(np.unique(end)) for end in (source, target)])
    listed = bool(is_short_list(sides)[1] and not np.isin(target[target != BLANK], source).any())
    if listed:
        finer = codes(kind, target)
        common = distinct(finer, source)[finer] >= MIN_NODES
        if listed := bool(common.mean() >= NEARLY_ALL):
            kind = _refined(kind, finer, common)
            target = target[_examples(kind, finer)[kind]]
    return Rows(source, target, log.time, kind), np.bincount(kind, (target == BLANK) | listed) > 0


def _refined(kind: Ints, finer: Ints, common: Bools) -> Ints:
    """The `finer` kinds, of which one that is not `common` joins the commonest of its coarser `kind`."""
    return codes(np.where(common, finer, finer[_examples(kind, finer)[kind]]))


def _examples(kind: Ints, finer: Ints) -> Ints:
    """Per kind, a row of its commonest finer kind."""
    by_size, example = (
        np.argsort(np.bincount(finer)[finer], kind="stable"),
        np.zeros(kind.max() + 1, np.int64),
    )
    example[kind[by_size]] = by_size
    return example


class Kinds(Frozen):
    values: dict[str, tuple[Value, ...]]
    """By column: each kind's masked value."""
    blank_end: tuple[BlankEnd, ...] = Field(min_length=1)
    others: tuple[int, ...] = Field(min_length=1)
    """Those that an event of the method's may get. The commonest comes first."""
    model: AttributeModel | None = None
    """Draws among them, if they are several."""
    planted: tuple[Annotated[float, Field(gt=0, le=1)], ...] = ()
    """The shares of the last kinds, which are those of episodes."""

    @classmethod
    def of(
        cls, log: EdgeLog, columns: pl.DataFrame, kind: Ints, left: Bools, rng: np.random.Generator
    ) -> Self:
        """`left` marks the events that are left to the method."""
        example = _examples(kind, codes(kind, *map(codes_of, columns)))  # not of a rare kind that has joined
        blank = np.zeros(len(example), np.int8)
        blank[kind] = 0 if log.blank_end is None else log.blank_end
        counts = np.bincount(
            kind[left] if left.any() else kind[(log.source != log.target) | (blank > 0).all()]
        )
        others = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts) if left.any() else 1]
        model = None
        if len(others) > 1:
            bare = _with_one_column(log.take(left), pl.Series(COLUMN, kind[left]).cast(pl.String))
            model = AttributeModel.fit(bare, rng, [COLUMN], [COLUMN]).model_copy(update={"ids": None})
        values = {column.name: tuple(column.gather(example)) for column in columns}
        return cls(
            values=values, blank_end=tuple(map(BlankEnd, blank.tolist())), others=others.tolist(), model=model
        )

    def with_episodes(self, columns: pl.DataFrame) -> Self:
        """With the kinds that enough of the events in episodes have, from their masked columns."""
        if not self.values:
            return self
        found = columns.select(kind=pl.struct(*self.values)).group_by("kind").len().sort("kind")
        found = found.filter(pl.col("len") >= MIN_NODES)
        more = {
            "values": {
                name: (*each, *found["kind"].struct.field(name)) for name, each in self.values.items()
            },
            "blank_end": (*self.blank_end, *[BlankEnd.NEITHER] * len(found)),
            "planted": tuple((found["len"] / found["len"].sum()).round(2).clip(0.01)),
        }
        return self.model_copy(update=more)

    @property
    def count(self) -> int:
        """Without those of episodes."""
        return len(self.blank_end) - len(self.planted)

    def completed(self, network: EdgeLog, kind: Ints, rng: np.random.Generator) -> Ints:
        """The kinds of a network's events, with none left `OPEN` or `PLANTED`."""
        kind, left, planted = kind.copy(), kind == OPEN, kind == PLANTED
        kind[left | planted] = self.others[0]
        if self.planted:
            kind[planted] = self.count + rng.choice(
                len(self.planted), planted.sum(), p=np.divide(self.planted, sum(self.planted))
            )
        if self.model and left.any():
            drawn = self.model.draw(_with_one_column(network.take(left), None), rng).attributes
            assert drawn is not None
            numbers = drawn[COLUMN].cast(pl.Int64, strict=False).fill_null(OPEN).to_numpy()
            kind[left] = np.where(np.isin(numbers, self.others), numbers, self.others[0])
        return kind

    def columns(self, kind: Ints) -> list[pl.Series]:
        return [pl.Series(name, values, strict=False).gather(kind) for name, values in self.values.items()]

    def blank_ends(self, network: EdgeLog, kind: Ints) -> NDArray[np.int8] | None:
        blank = np.array(self.blank_end, np.int8)
        return blank[kind] * (network.source == network.target) if blank.any() else None

    def check(self, layout: Layout) -> None:
        """Raise a ValueError if the parts do not fit each other and the layout."""
        count, names = len(self.blank_end), {column.name for column in layout.extra("events")}
        sound = all(len(each) == count for each in self.values.values()) and set(self.values) <= names
        if not (sound and all(0 <= each < self.count for each in self.others)):
            raise ValueError("the kinds do not fit together")
        if self.model:
            self.model.check(_layout(layout))


class Fitted(NamedTuple):
    """What was learned of who meets whom, and when."""

    state: State
    period: Period
    events: int
    kinds: Kinds | None = None
    """If the state has histories."""


def _layout(layout: Layout) -> Layout:
    columns = (*Layout().columns, Column(name=COLUMN))
    return Layout(columns=columns, clock=layout.clock, directed=layout.directed)


def _with_one_column(log: EdgeLog, column: pl.Series | None) -> EdgeLog:
    """All its loops count as true ones, so that the column can follow them."""
    frame, blank = None if column is None else column.to_frame(), np.zeros(len(log), np.int8)
    return EdgeLog(log.source, log.target, log.time, log.ids, _layout(log.layout), frame, blank_end=blank)
