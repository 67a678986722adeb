"""The real values that public things keep in other columns: a product's description, a route's carriers."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.public import ends_of, people, things
from tempoloom.models.attributes.rows import DAY, local_seconds
from tempoloom.models.attributes.screen import OTHER, Screen
from tempoloom.models.graph.arrays import run_numbers, run_starts
from tempoloom.models.layout import Frozen, Kind, Table
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.profiling.profile import BLANK

Value = bool | int | float | str | None
TYPES: dict[Kind, type[pl.DataType]] = {
    "text": pl.String,
    "integer": pl.Int64,
    "decimal": pl.Float64,
    "boolean": pl.Boolean,
}
TOLD_NUMBER, TOLD_CATEGORY = 0.5, 0.25
"""The share of wrong guesses at a column that knowing the thing must save. Less stores more of each thing."""


class Lookup(Frozen):
    """A row for each thing and value. A value is there if five people have it, or most of its thing's."""

    table: Table = "events"
    column: str
    by: tuple[str, ...] = Field(max_length=2)
    """The ends or the column that name the things. None do in the node table."""
    things: tuple[str, ...]
    values: tuple[Value, ...]
    learned_as: tuple[Value, ...] | None = None
    """Where a thing has one value and other columns follow it: that value, masked."""
    shares: tuple[Annotated[float, Field(gt=0, le=1)], ...] | None = None
    """Where a thing has several: the running share of its rows. They are in the order of `_ranks`."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        lengths = {
            len(each) for each in (self.things, self.values, self.learned_as, self.shares) if each is not None
        }
        if len(lengths) > 1 or (self.shares is None and len(set(self.things)) < len(self.things)):
            raise ValueError("a lookup's parts do not fit together")
        return self

    def of(
        self, thing: pl.Series, dtype: pl.DataType | type[pl.DataType], *, masked: bool = False
    ) -> pl.Series:
        """The one value of each of these things, or null."""
        values = pl.Series(self.learned_as if masked else self.values, dtype=dtype, strict=False)
        known = pl.Series(self.things, dtype=pl.String)
        return thing.replace_strict(known, values, default=None, return_dtype=dtype).alias(self.column)

    def imposed(self, drawn: pl.Series, network: EdgeLog, rng: np.random.Generator) -> pl.Series:
        """The drawn values, mapped by rank within each thing to the real ones, so like rows stay alike."""
        alike = pl.DataFrame({"source": network.source, "clock": local_seconds(network) % DAY})
        rows = pl.DataFrame({"thing": things(network, self.by, {}), "value": drawn}).with_row_index()
        rows = rows.with_columns(source=alike["source"].hash(0), clock=alike["clock"].hash(0)).drop_nulls()
        rows = rows.sort("thing", _ranks(drawn), "source", "clock", "index")
        rows = rows.with_columns(luck=pl.Series(rng.random(len(rows)))).with_columns(
            share=((pl.int_range(pl.len()) + pl.col("luck").first()) / pl.len()).over("thing")
        )
        real = pl.Series(self.values, dtype=drawn.dtype, strict=False)
        table = pl.DataFrame({"thing": self.things, "share": self.shares, "real": real})
        rows = rows.join_asof(table, on="share", by="thing", strategy="forward", check_sortedness=False)
        rows = rows.drop_nulls("real")
        return drawn.clone().scatter(rows["index"], rows["real"]) if len(rows) else drawn


def fit_lookups(
    events: Screen, nodes: Screen, free: Collection[str], rng: np.random.Generator
) -> Iterator[Lookup]:
    """`free` are the event columns that are drawn row by row."""
    for name in nodes.own:
        yield _of_nodes(name, nodes)
    for name, by in events.own.items():
        yield _of_one(name, by, events)
    if events.log.public and events.log.public.named.any():
        others = (name for name in free if name not in events.own and name not in events.lags)
        yield from filter(None, (_of_several(name, events, rng) for name in others))


def _of_nodes(name: str, screen: Screen) -> Lookup:
    assert screen.log.public is not None
    rows = np.flatnonzero(screen.log.public.named)
    return Lookup(
        table="nodes",
        column=name,
        by=(),
        things=tuple(screen.log.ids.gather(rows)),
        values=tuple(screen.real[name].gather(rows)),
        learned_as=tuple(screen.kept[name].gather(rows)) if name in screen.kept.columns else None,
    )


def _of_one(name: str, by: tuple[str, ...], screen: Screen) -> Lookup:
    is_followed = name in screen.kept.columns and name not in screen.lags
    rows = _rows(screen.real[name], by, screen, screen.kept[name] if is_followed else None).filter("usual")
    rows = rows.sort("people", "value", descending=True).unique("thing", keep="first").sort("thing")
    masked = tuple(rows["masked"]) if is_followed else None
    return Lookup(
        column=name, by=by, things=tuple(rows["thing"]), values=tuple(rows["value"]), learned_as=masked
    )


def _of_several(name: str, screen: Screen, rng: np.random.Generator) -> Lookup | None:
    """None unless the ends tell much of the column."""
    column, by, value = screen.learned[name], ends_of(screen.log), pl.col("value")
    rows, is_number = _rows(column, by, screen, None), column.dtype.is_numeric()
    repeats = rows.sample(fraction=1, shuffle=True, seed=0).select(
        own=(value == value.shift().over("thing")).mean(), by_chance=(value == value.shift()).mean()
    )
    own, by_chance = (share or 0 for share in repeats.row(0))
    told = (own - by_chance) / max(1 - by_chance, 1e-9)
    if is_number:
        told = max(told, _narrowing(rows))
    if told <= (TOLD_NUMBER if is_number else TOLD_CATEGORY):
        return None
    rows = rows.filter(pl.col("usual").any().over("thing"))
    if rows.is_empty():
        return None
    table = (
        (_with_other_exceptions(rows, rng) if is_number else rows.filter("usual"))
        .group_by("thing", "value")
        .len()
    )
    running = (pl.col("len").cum_sum() / pl.col("len").sum()).over("thing").round(2).clip(0.01)
    table = table.sort("thing", value if is_number else -pl.col("len").cast(pl.Int64), value)
    thing, values, shares = map(tuple, table.select("thing", "value", running))
    return Lookup(column=name, by=by, things=thing, values=values, shares=shares)


def _narrowing(rows: pl.DataFrame) -> float:
    """By what share two rows of one thing are nearer in rank than any two, as a route's flying times are."""
    ranked = rows.sample(fraction=1, shuffle=True, seed=0).with_columns(pl.col("value").rank())
    own, by_chance = (
        ranked.select(each.abs().mean()).item()
        for each in (pl.col("value").diff().over("thing"), pl.col("value").diff())
    )
    return float(1 - own / by_chance) if own and by_chance else 0


def _rows(column: pl.Series, by: tuple[str, ...], screen: Screen, masked: pl.Series | None) -> pl.DataFrame:
    """Those of the things that enough people touch, each with whether its value is usual for its thing.

    Among the people who have a value, someone unknown counts once for each time.
    """
    log, person = screen.log, people(screen.log)
    named = {name: screen.masked(name).replace(OTHER, None) for name in by if name in screen.labels}
    rows = pl.DataFrame(
        {
            "thing": things(log, by, screen.real.to_dict() | named),
            "value": column,
            "masked": masked,
            "person": np.where(person == BLANK, BLANK - run_numbers(run_starts(log.time)), person),
        }
    )
    who = pl.col("person")
    rows = rows.drop_nulls(["thing", "value"]).filter(
        who.filter(who >= 0).n_unique().over("thing") >= MIN_NODES
    )
    rows = rows.with_columns(people=who.n_unique().over("thing", "value"))
    return rows.with_columns(
        usual=(pl.col("people") >= MIN_NODES) | (2 * pl.col("people") > who.n_unique().over("thing"))
    )


def _with_other_exceptions(rows: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each unusual number is as many times its thing's usual one as another's was, and on a common value."""
    value, usual = pl.col("value"), pl.col("usual")
    rows = rows.with_columns(level=value.filter(usual).median().over("thing"))
    common = rows.filter(usual | (pl.col("person").n_unique().over("value") >= MIN_NODES))
    common = common.select(value.unique().sort()).with_columns(near=value.cast(pl.Float64))
    ratio = (value / pl.col("level")).fill_nan(1).shuffle(int(rng.integers(2**31)))
    odd = rows.filter(~usual).select("thing", near=(pl.col("level") * ratio).fill_nan(0)).sort("near")
    odd = odd.join_asof(common, on="near", strategy="nearest")
    return pl.concat(each.select("thing", "value") for each in (rows.filter(usual), odd)).drop_nulls()


def _ranks(column: pl.Series) -> pl.Expr:
    """Numbers by size, and categories from their thing's commonest on."""
    if column.dtype.is_numeric():
        return pl.col("value")
    return pl.struct(-pl.len().cast(pl.Int64).over("thing", "value"), "value")


class Published:
    """The lookups of one table, as they apply to a network."""

    def __init__(self, lookups: Collection[Lookup], table: Table, network: EdgeLog) -> None:
        found = [each for each in lookups if each.table == table and network.public]
        self.network, self.single = network, [each for each in found if each.shares is None]
        self.several = {each.column: each for each in found if each.shares is not None}
        self.types = {each.name: TYPES[each.kind] for each in network.layout.extra(table)}

    def given(self) -> dict[str, pl.Series]:
        """What the ends settle before any column is drawn, masked."""
        early = (
            each for each in self.single if each.learned_as and set(each.by) <= set(ends_of(self.network))
        )
        return {
            each.column: each.of(self._things(each, {}), _type(each.learned_as), masked=True)
            for each in early
        }

    def written(
        self, columns: Mapping[str, pl.Series], *, only_numbers: bool = False
    ) -> dict[str, pl.Series]:
        """The columns, with the real values of public things."""
        found = dict(columns)
        for each in self.single:
            drawn = found.get(each.column)
            if only_numbers and not (drawn is not None and drawn.dtype.is_numeric() and each.learned_as):
                continue
            real = each.of(
                self._things(each, columns), self.types[each.column] if drawn is None else drawn.dtype
            )
            found[each.column] = real if drawn is None else real.fill_null(drawn)
        return found

    def _things(self, lookup: Lookup, columns: Mapping[str, pl.Series]) -> pl.Series:
        assert self.network.public is not None
        if lookup.table == "nodes":
            return self.network.ids.set(pl.Series(~self.network.public.named), None)
        return things(self.network, lookup.by, columns)


def _type(values: tuple[Value, ...] | None) -> pl.DataType:
    return pl.Series(values, strict=False).dtype
