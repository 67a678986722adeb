"""A network as the rows of tables, whether it is in memory, a stream or on a service."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from tempoloom.app.remote import RemoteNetwork
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.formats.formulas import unescape
from tempoloom.models.files.frames import CHUNK_ROWS, Style, chunks, node_frame, spelt
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.layout import Table
from tempoloom.models.relations import Database, Join, Relation

NONE = pl.Series(dtype=pl.String)
Network = ExportableLog | Stream | RemoteNetwork


def database_of(network: Network) -> Database | None:
    if isinstance(network, RemoteNetwork):
        return network.about.database
    return (network.base if isinstance(network, Stream) else network).layout.database


@dataclass
class Tables:
    """The tables that a network is written as."""

    source: Database
    events: str | None
    """Another name for the events' table."""
    has_nodes: bool
    _present: dict[str, pl.Series] = field(default_factory=dict)
    _seen: dict[tuple[str, str], pl.Series] = field(default_factory=dict)

    def __post_init__(self) -> None:
        own, *others = self.source.tables
        self.relations = {each.title: each for each in others}
        """By their titles in the source, each after its parents."""
        self.relations[own.title] = own if self.events is None else _renamed(own, self.events)
        self.main = own.title
        self.joins = [*self.source.joins] or [Join(table=own.title, names={})]
        if self.has_nodes and all(join.into != "nodes" for join in self.joins):
            named = self.relations[self.main]
            nodes = Relation(name=f"{named.name}_nodes", namespace=named.namespace)
            self.relations = {nodes.title: nodes, **self.relations}
            self.joins.append(Join(table=nodes.title, into="nodes", names={}))
        self.relations = _parents_first(self.relations)
        self.joins.sort(key=lambda join: list(self.relations).index(join.table))

    @property
    def are_joined(self) -> bool:
        return len(self.source.tables) > 1

    def exclude(self, title: str, keys: pl.Series) -> None:
        """Leave out the rows with these values of the table's `key`, as they are there already."""
        unpadded = keys.cast(pl.String).str.strip_chars_end(" ").drop_nulls()  # as CHAR(n) pads them
        self._present[title] = pl.concat([self._present.get(title, NONE), unpadded])

    def absent(self, title: str, rows: pl.DataFrame) -> pl.DataFrame:
        if title not in self._present or (key := self.key(title) or "") not in rows:
            return rows
        return rows.filter(
            ~rows[key].cast(pl.String).str.strip_chars_end(" ").is_in(self._present[title].implode())
        )

    def key(self, title: str) -> str | None:
        """The column by which a parent's rows are known. Events have none, as each is written."""
        relation = self.relations[title]
        named = (join.by for join in self.joins if join.table == title and join.by)
        return None if title == self.main else next(named, next(iter(relation.keys), None))

    def split(self, table: Table, frame: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        """Some events or nodes, as the rows of each table that they hold. A parent's row comes only once."""
        joins = [join for join in self.joins if join.into == table]
        claimed = {name for join in joins for name in (*join.names.values(), join.key)}
        for join in joins:
            names = {own: name for own, name in join.names.items() if name in frame}
            if join.key is None:
                names |= {name: name for name in frame.columns if name not in claimed}
            rows = pl.DataFrame([frame[name].alias(own) for own, name in names.items()])
            if join.key is not None:
                rows = rows.filter(frame[join.key].is_not_null())
            yield join.table, self._new(join, rows) if join.by else rows

    def _new(self, join: Join, rows: pl.DataFrame) -> pl.DataFrame:
        """Where a table is joined twice, ids in the style "like" may repeat in a unique column."""
        by = str(join.by)
        rows = rows.filter(self._first(join.table, rows[by]))
        for name in (name for name in self.relations[join.table].keys if name != by and name in rows):
            values = rows[name]
            if (again := ~self._first(join.table, values) & values.is_not_null()).any():
                if values.dtype == pl.String:
                    fresh = values + "-" + rows[by].cast(pl.String)
                else:
                    last = self._seen[join.table, name].cast(values.dtype).max()
                    fresh = (again.cum_sum().cast(values.dtype) + last).alias(name)
                self._first(join.table, values := fresh.zip_with(again, values))
                rows = rows.with_columns(values)
        return rows

    def _first(self, title: str, values: pl.Series) -> pl.Series:
        """Where a column has a value for the first time."""
        text, seen = values.cast(pl.String), self._seen.get((title, values.name), NONE)
        first = (text.is_first_distinct() & ~text.is_in(seen.implode())).fill_null(False)
        self._seen[title, values.name] = pl.concat([seen, text.filter(first)])
        return first


def _renamed(relation: Relation, title: str) -> Relation:
    namespace, _, name = title.rpartition(".")
    return relation.model_copy(update={"name": name, "namespace": namespace or None})


def _parents_first(waiting: dict[str, Relation]) -> dict[str, Relation]:
    """Where tables refer to each other in a circle, the earliest goes first."""
    ordered: dict[str, Relation] = {}
    while left := [title for title in waiting if title not in ordered]:
        ready = (
            title
            for title in left
            if all(key.table == title or key.table not in left for key in waiting[title].foreign_keys)
        )
        title = next(ready, left[0])
        ordered[title] = waiting[title]
    return ordered


def frames(network: Network, *, as_spelt: bool) -> Iterator[tuple[Table, pl.DataFrame]]:
    """The events, each after the row of any new node. Values are typed, or else spelt as the log has them."""
    if isinstance(network, RemoteNetwork):
        with TemporaryDirectory() as folder:
            events, *nodes = network.save(Path(folder, "events.csv" if as_spelt else "events.parquet"))
            for file in nodes:
                yield from (("nodes", frame) for frame in from_file(file, typed=not as_spelt))
            yield from (("events", frame) for frame in from_file(events))
        return
    style = network.style if isinstance(network, Stream) else Style.of(network)
    for piece in network.with_arrivals() if isinstance(network, Stream) else [network]:
        if piece.nodes is not None:
            table = node_frame(piece)
            yield "nodes", spelt(table, piece.layout.node_columns, escaped=False) if as_spelt else table
        for chunk in chunks([piece] if len(piece) or piece is network else [], style):
            yield "events", chunk.spelt(escaped=False) if as_spelt else chunk.typed()


def from_file(file: Path, *, typed: bool = False) -> Iterator[pl.DataFrame]:
    """The rows of a file that was written here. The first frame has the columns, if the file names any."""
    if not file.stat().st_size:  # JSON Lines without rows
        return
    if file.suffix == ".parquet":
        scan = pl.scan_parquet(file, glob=False)
    elif file.suffix == ".jsonl":
        scan = pl.scan_ndjson(file, infer_schema_length=None)
    else:
        scan = pl.scan_csv(file, infer_schema=typed, infer_schema_length=None, glob=False)
    for batches in ([scan.clear().collect()], scan.collect_batches(chunk_size=CHUNK_ROWS)):
        for frame in batches:
            if file.suffix == ".csv":
                frame = pl.DataFrame([unescape(each) if each.dtype == pl.String else each for each in frame])
                frame.columns = unescape(pl.Series(frame.columns)).to_list()
            yield frame
