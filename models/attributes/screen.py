"""Which extra columns may pass into a network or a report, and which of their values."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.lags import find_lags, with_lags
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy import identifiers
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders, activity

Table = Literal["events", "nodes"]
Action = Literal["kept", "replaced", "left out"]

OTHER = "(other)"
"""Stands for every category that may not pass."""
MOST_CATEGORIES = 1000
SAMPLE = 4096
"""How many rows or distinct values it takes to tell what a column is like."""
SMALL_CODE = 100
"""Whole numbers below this are codes or counts, whatever their column is called."""


class ColumnNote(Frozen):
    """What becomes of one extra column, and why. It quotes no value."""

    name: str
    table: Table
    action: Action
    reason: str = ""


def screen(log: EdgeLog) -> list[ColumnNote]:
    """A note for each extra column: those of the events, then those of the node table."""
    return Screen(with_lags(log, find_lags(log)), "events").notes() + Screen(log, "nodes").notes()


@dataclass
class Screen:
    """Judges the columns of one table. Nodes without an event do not count toward k-anonymity."""

    log: EdgeLog
    table: Table
    _categories: dict[str, pl.Series] = field(default_factory=dict)

    @cached_property
    def frame(self) -> pl.DataFrame:
        frame = self.log.attributes if self.table == "events" else self.log.nodes
        return pl.DataFrame() if frame is None else frame

    def notes(self) -> list[ColumnNote]:
        verdicts = ((column.name, *self._judge(column)) for column in self.frame)
        return [
            ColumnNote(name=n, table=self.table, action=action, reason=why) for n, action, why in verdicts
        ]

    def masked(self, name: str) -> pl.Series:
        column = self.frame[name]
        return mask(column, self.categories(name)) if column.dtype == pl.String else column

    def categories(self, name: str) -> pl.Series:
        """The values of a text column that may pass."""
        if name not in self._categories:
            self._categories[name] = self._find_categories(name)
        return self._categories[name]

    def _find_categories(self, name: str) -> pl.Series:
        column = self.frame[name].gather(self._rows).alias("value")
        counts = column.drop_nulls().value_counts().filter(pl.col("count") >= MIN_NODES)
        values = counts.sort("count", "value", descending=True)["value"]
        found = column.cast(pl.Enum(values), strict=False).to_physical()
        holders = self._holders.take(found.is_not_null().to_numpy())
        group = found.drop_nulls().cast(pl.Int64).to_numpy()
        anonymous = holders.shared(group, len(values)) & ~holders.owned(group, len(values))
        values = values.filter(anonymous).head(MOST_CATEGORIES)
        return values.filter(identifiers.resemblance(values).is_null() & ~self._mention_nodes(values))

    @cached_property
    def _rows(self) -> Ints:
        return np.arange(len(self.log)) if self.table == "events" else np.flatnonzero(activity(self.log))

    @cached_property
    def _holders(self) -> Holders:
        log = self.log
        return Holders.of(log.source, log.target) if self.table == "events" else Holders.of(self._rows)

    @cached_property
    def _telling_ids(self) -> pl.Series:
        """Ids too long to match a category by chance, as "A" or "12" might."""
        return self.log.ids.filter(self.log.ids.str.len_chars() > 2).str.to_lowercase()

    @cached_property
    def _numeric_ids(self) -> pl.Series:
        return self.log.ids.cast(pl.Int128, strict=False).drop_nulls().unique()

    def _judge(self, column: pl.Series) -> tuple[Action, str]:
        filled = column.gather(self._rows).drop_nulls()
        if filled.dtype.is_float() and (_sample(filled) % 1 == 0).all():  # as pandas keeps ids with blanks
            column, filled = column.cast(pl.Int128, strict=False), filled.cast(pl.Int128, strict=False)
        if not filled.count() or not (column.dtype == pl.String or column.dtype.is_integer()):
            return "kept", ""
        if self._repeats_own_id(column):
            return "left out", "it repeats node ids"
        judge = self._judge_text if column.dtype == pl.String else self._judge_integers
        return judge(filled.drop_nulls())

    def _judge_text(self, filled: pl.Series) -> tuple[Action, str]:
        distinct = _sample(filled).unique(maintain_order=True)
        kinds = identifiers.resemblance(distinct).drop_nulls()
        kind = kinds.mode().sort()[0] if len(kinds) > len(distinct) / 3 else None
        if self._mention_nodes(distinct).sum() > len(distinct) / 2:
            return "left out", "it repeats node ids"
        if (kind == "hashes or keys" or identifiers.named_as_key(filled.name)) and _mostly_distinct(filled):
            return "replaced", "row ids or hashes give way to row numbers"
        if kind:
            return "left out", f"it looks like {kind}"
        if _all_full_names(distinct):
            return "left out", "it looks like names of people"
        if identifiers.named_as_personal(filled.name):
            return "left out", "its name suggests people, addresses or accounts"
        if identifiers.named_as(filled.name, identifiers.KEYS) and _long_codes(distinct):
            return "left out", "its name suggests ids"
        hidden = filled.filter(~filled.is_in(self.categories(filled.name).implode()))
        if len(hidden) > 0.8 * len(filled):
            return "left out", "its values are each seen at too few nodes"
        wordy = len(hidden) or distinct.str.contains(r"\S \S+ \S").any()
        if wordy and identifiers.named_as(filled.name, identifiers.PROSE):
            return "left out", "it looks like free text"
        if len(hidden):
            count = f"{hidden.n_unique():,} of its {filled.n_unique():,} categories"
            return "kept", f"{OTHER} replaces {count}, as too rare or identifying"
        return "kept", ""

    def _judge_integers(self, filled: pl.Series) -> tuple[Action, str]:
        sample = _sample(filled).cast(pl.Int128)
        if identifiers.named_as(filled.name, identifiers.QUANTITIES):
            return "kept", ""
        is_key = identifiers.named_as_key(filled.name)
        if _counts_rows(filled) or (is_key and _mostly_distinct(filled)):
            return "replaced", "row ids give way to row numbers"
        large = sample.filter(sample >= SMALL_CODE)
        if large.is_empty():
            return "kept", ""
        if identifiers.named_as_personal(filled.name):
            return "left out", "its name suggests people, addresses or accounts"
        if identifiers.named_as(filled.name, identifiers.KEYS):
            return "left out", "its name suggests ids"
        if self._drawn_from_ids(large.unique()):
            return "left out", "it repeats node ids"
        if _like_account_numbers(large) and not self._tells_time(filled.name, large):
            return "left out", "it looks like phone or account numbers"
        return "kept", ""

    def _repeats_own_id(self, column: pl.Series) -> bool:
        """Whether most rows spell the id of one of their own nodes."""
        stride = len(self._rows) // SAMPLE + 1
        texts = column.gather(self._rows[::stride]).cast(pl.String)
        same = np.zeros(len(texts), bool)
        for side in self._holders.sides:
            same |= texts.eq_missing(self.log.ids.gather(side[::stride])).to_numpy()
        return bool(same.sum() > 0.8 * texts.count()) and texts.filter(same).n_unique() > 2

    def _mention_nodes(self, texts: pl.Series) -> pl.Series:
        """Which texts are a node's id, or have one among their words."""
        ids, text = self._telling_ids.implode(), pl.first().str.to_lowercase()
        in_words = text.str.extract_all(r"[\w@.-]*\w").list.eval(pl.element().is_in(ids)).list.any()
        return texts.to_frame().select(text.is_in(ids) | in_words).to_series()

    def _drawn_from_ids(self, distinct: pl.Series) -> bool:
        """Whether the numbers are ids, where numbers somewhat larger or smaller mostly are not."""
        ids = self._numeric_ids.implode()
        if len(distinct) < 3 or distinct.is_in(ids).sum() < 0.9 * len(distinct):
            return False
        value = pl.first()
        nearby, far = (
            distinct.to_frame().select(up.append(down)).to_series()
            for up, down in ((value + 1, value - 1), (value * 2, value // 2))
        )
        return any(others.is_in(ids).sum() < 0.4 * len(others) for others in (nearby, far))

    def _tells_time(self, name: str, large: pl.Series) -> bool:
        """Whether long numbers are dates, epoch times, or a counter that follows the log's clock."""
        if large.cast(pl.String).str.contains(r"^(19|20)\d\d(0\d|1[0-2])[0-3]\d$").all():
            return True
        if {"time", "timestamp", "ts", "date", "at"}.intersection(identifiers.words_of(name)):
            return True
        if self.table == "nodes":
            return False
        both = pl.DataFrame({"value": self.frame[name].cast(pl.Float64), "time": self.log.time})
        return bool(both.drop_nulls().select(pl.corr("value", "time").fill_nan(0) > 0.9).item())


def mask(column: pl.Series, categories: pl.Series) -> pl.Series:
    """Put `OTHER` in place of all text but the given categories."""
    passes = pl.first().is_null() | pl.first().is_in(categories.implode())
    return column.to_frame().select(pl.when(passes).then(pl.first()).otherwise(pl.lit(OTHER))).to_series()


def _sample(column: pl.Series) -> pl.Series:
    return column.gather_every(len(column) // SAMPLE + 1)


def _mostly_distinct(filled: pl.Series) -> bool:
    """True of ids that several rows share too, as the legs of one payment do."""
    distinct = filled.n_unique()
    return distinct == len(filled) > 1 or distinct > max(SMALL_CODE, len(filled) / 4)


def _counts_rows(filled: pl.Series) -> bool:
    """Whether the numbers are all different and all but consecutive."""
    low, high = filled.to_frame().select(low=pl.first().min(), high=pl.first().max()).row(0)
    return (
        len(filled) >= 2 * MIN_NODES and high - low < 1.1 * len(filled) and filled.n_unique() == len(filled)
    )


def _all_full_names(distinct: pl.Series) -> bool:
    if len(distinct) < 4 or identifiers.named_as(distinct.name, identifiers.THINGS):
        return False
    return distinct.str.contains(identifiers.FULL_NAME).sum() > 0.9 * len(distinct)


def _long_codes(distinct: pl.Series) -> bool:
    """Whether the texts have the digits of issued ids, unlike "gold" or "B2"."""
    return bool(distinct.str.contains(r"\d.*\d.*\d").any())


def _like_account_numbers(large: pl.Series) -> bool:
    """Long, of one length or nearly, and not round. Shorter ones count only if they recur."""
    digits = large.cast(pl.String)
    lengths = digits.str.len_bytes().to_numpy().astype(np.int64)
    usual = int(np.median(lengths))
    if digits.str.ends_with("00").sum() > len(digits) / 3:
        return False
    if usual >= 9:
        return bool(np.mean((lengths == usual) | (lengths == usual - 1)) > 0.95)
    return usual >= 6 and bool((lengths == usual).all()) and large.n_unique() < len(large) / MIN_NODES
