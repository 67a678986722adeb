"""The edge log: the one container that readers, generators, reports and scorers pass around."""

import hashlib
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from tempoloom.models.column_names import names_in
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.graph.ties import tie_keys
from tempoloom.models.layout import Clock, Layout, Table
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.schema import Schema

if TYPE_CHECKING:
    from tempoloom.models.guarantee import Guarantee

End = Literal["source", "target"]
ENDS: tuple[End, End] = ("source", "target")

ALL_TIME = -(2**63), 2**63 - 1


@dataclass(frozen=True)
class Provenance:
    """Where a network came from. It stays in memory: no download holds it."""

    method: str
    options: SampleOptions
    """With the seed that was used."""
    fingerprint: str
    """Of the log that the generator was fitted on."""
    origin: Ints
    """For each node, the real node that it stands for, or -1. Copying is measured through it."""
    fitting: FitOptions | None = None
    """None in a network that was stored before they were recorded."""
    period: tuple[int, int, int] | None = None
    """Where another than the log's own was asked for: its start, its stop and the log's length, in ticks."""
    guarantee: "Guarantee | None" = None
    """Of a differentially private network, which has no fingerprint, and no node with an origin."""
    window: tuple[int, int] = ALL_TIME
    """The ticks from which and before which the endless network is handed out."""
    known: int = 0
    """So many of the first nodes had rows before the window, so the node table leaves them out."""


class BlankEnd(IntEnum):
    """Which end of a row is blank, as the payee of a cash withdrawal is."""

    NEITHER = 0
    SOURCE = 1
    TARGET = 2


class Dates(NamedTuple):
    """What the values of an attribute column of dates stand for."""

    values: pl.Series
    ticks: pl.Series
    clock: Clock

    def of(self, text: pl.Series) -> pl.Series:
        """The ticks of the column or of any of its rows, and null where a value is no date."""
        return text.replace_strict(self.values, self.ticks, default=None, return_dtype=pl.Int64)


class Public(NamedTuple):
    """What is declared to be no secret."""

    nodes: Bools
    named: Bools
    """Per node: whether it is declared, and whether it keeps its id, as enough people touch it."""
    columns: frozenset[str] = frozenset()
    """The declared keys and categories."""
    person: str | None = None
    """The key that names the people, where both ends are public."""

    def columns_of(self, table: Table) -> frozenset[str]:
        return frozenset(names_in(table, self.columns))


@dataclass(frozen=True, eq=False, repr=False)
class EdgeLog:
    """Events in time order, between nodes numbered from 0.

    In a bipartite log no node is both a source and a target, though two nodes on different sides may
    share an id. A node may have no event, as in a part made by `take`.
    """

    source: Ints
    target: Ints
    time: Ints
    """In ticks of `layout.clock`."""
    ids: pl.Series
    """Each node's name, as text."""
    layout: Layout = field(default_factory=Layout)
    attributes: pl.DataFrame | None = None
    """The other columns: a row per event."""
    nodes: pl.DataFrame | None = None
    """Labels and features: a row per node, without the id."""
    provenance: Provenance | None = None
    read_with: ReadOptions = field(default_factory=ReadOptions)
    """A file that is set beside this log may need the same options."""
    dates: dict[str, Dates] = field(default_factory=dict)
    """The attribute columns whose text the reader found to be dates."""
    schema: Schema | None = None
    """What each column is. A log that was not read from a file has none until it is profiled."""
    blank_end: NDArray[np.int8] | None = None
    """Per event, a `BlankEnd`, or None if no row has one. Such a row is held as a loop on its other end."""
    form: tuple[str, ...] = ()
    """Of a log that was read for a private fit: all that decided how each record was read, in words."""
    public: Public | None = None

    def __post_init__(self) -> None:
        if not len(self.source) == len(self.target) == len(self.time):
            raise ValueError("source, target and time differ in length")
        if (self.time[1:] < self.time[:-1]).any():
            raise ValueError("events are not in time order")

    @classmethod
    def of(cls, source: ArrayLike, target: ArrayLike, time: ArrayLike, layout: Layout | None = None) -> Self:
        """Make a log from node numbers and ticks in any order. Each node's id is its number."""
        order = np.argsort(time, kind="stable")
        u, v, t = (np.asarray(column, dtype=np.int64)[order] for column in (source, target, time))
        ids = pl.int_range(max(u.max(initial=-1), v.max(initial=-1)) + 1, eager=True).cast(pl.String)
        return cls(u, v, t, ids, layout or Layout())

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        return f"<EdgeLog: {len(self):,} events, {self.node_count:,} nodes>"

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @property
    def seed(self) -> int | None:
        """Of a network: the seed that gives it again."""
        return None if self.provenance is None else self.provenance.options.seed

    @property
    def guarantee(self) -> "Guarantee | None":
        """Of a differentially private network."""
        return None if self.provenance is None else self.provenance.guarantee

    @property
    def has_node_table(self) -> bool:
        return self.nodes is not None

    @cached_property
    def tie(self) -> Ints:
        """Per event, the key of its pair of nodes, whatever the direction."""
        return tie_keys(self.source, self.target)

    @cached_property
    def fingerprint(self) -> str:
        """Tells whether two logs are the same. It is too short to stand for the contents."""
        return f"{self.digest('fingerprint') % 2**32:08x}"

    def digest(self, purpose: str) -> int:
        """A hash of who met whom and when, which a shift of all times leaves unchanged."""
        digest = hashlib.sha256(purpose.encode())
        for column in (self.source, self.target, self.time - self.time[:1]):
            digest.update(np.ascontiguousarray(column).data)
        return int.from_bytes(digest.digest())

    def take(self, rows: Ints | Bools | slice) -> Self:
        """Some of the events, in order, over the same nodes."""
        chosen = np.arange(len(self))[rows]
        attributes = None if self.attributes is None else self.attributes[chosen]
        return replace(
            self,
            source=self.source[chosen],
            target=self.target[chosen],
            time=self.time[chosen],
            attributes=attributes,
            blank_end=None if self.blank_end is None else self.blank_end[chosen],
        )

    def has(self, end: End) -> Bools:
        """Per event, whether this end is filled."""
        if self.blank_end is None:
            return np.ones(len(self), np.bool_)
        return np.asarray(self.blank_end != BlankEnd[end.upper()])

    def nodes_at(self, end: End) -> Bools:
        """Per node, whether it is ever at this end."""
        return np.bincount(getattr(self, end)[self.has(end)], minlength=self.node_count) > 0

    @property
    def one_ended(self) -> int:
        """How many rows have a blank end."""
        return 0 if self.blank_end is None else int(np.count_nonzero(self.blank_end))

    def with_both_ends(self) -> Self:
        """The events that join two nodes or are true self-loops."""
        if self.blank_end is None:
            return self
        return replace(self.take(self.blank_end == BlankEnd.NEITHER), blank_end=None)
