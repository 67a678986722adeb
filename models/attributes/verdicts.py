"""Judges an extra column by its name and its values: is it kept, replaced or left out?"""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy import categories, identifiers
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders, activity

Action = Literal["kept", "replaced", "left out"]

SAMPLE = 4096
"""How many rows or distinct values it takes to tell what a column is like."""
SMALL_CODE = 100
"""Whole numbers below this are codes or counts, whatever their column is called."""
MOSTLY = 0.8
"""Text is left out if this share of it is rare. Text that identifies is, unless this share is frequent."""
MOST_IDENTIFIERS = 100
"""A column of more addresses or accounts than this is no list of categories, and gets no stand-ins."""
COLLISIONS = 5
"""Distinct numbers are keys if chance would have made this many of them equal."""


class Verdict(NamedTuple):
    action: Action
    reason: str = ""
    frequent: dict[str, int] | None = None
    """Of text that is kept: the rows of each category that enough nodes use."""
    harmless: Set[str] = frozenset()
    """Those that may pass as written."""

    @property
    def hidden(self) -> dict[str, int]:
        return {text: rows for text, rows in (self.frequent or {}).items() if text not in self.harmless}


@dataclass
class Judge:
    """Judges the columns of one table. Nodes without an event do not count toward k-anonymity."""

    log: EdgeLog
    of_events: bool

    @cached_property
    def _rows(self) -> Ints:
        return np.arange(len(self.log)) if self.of_events else np.flatnonzero(activity(self.log))

    @cached_property
    def _holders(self) -> Holders:
        log = self.log
        return Holders.of(log.source, log.target) if self.of_events else Holders.of(self._rows)

    @cached_property
    def _telling_ids(self) -> set[str]:
        """Ids too long to match a category by chance, as "A" or "12" might."""
        return set(self.log.ids.filter(self.log.ids.str.len_chars() > 2).str.to_lowercase())

    @cached_property
    def _numeric_ids(self) -> pl.Series:
        return self.log.ids.cast(pl.Int128, strict=False).drop_nulls().unique()

    def verdict(self, column: pl.Series) -> Verdict:
        if column.dtype.is_float() and (_sample(column.drop_nulls()) % 1 == 0).all():
            whole = column.cast(pl.Int128, strict=False)  # as pandas keeps ids with blanks
            column = whole if whole.count() == column.count() else column
        filled = column.gather(self._rows).drop_nulls()
        if not filled.count() or not (column.dtype == pl.String or column.dtype.is_integer()):
            return Verdict("kept", frequent={} if column.dtype == pl.String else None)
        if self._repeats_own_id(column):
            return Verdict("left out", "it repeats node ids")
        if column.dtype == pl.String:
            return self._judge_text(column, filled)
        return Verdict(*self._judge_integers(column, filled))

    def _judge_text(self, column: pl.Series, filled: pl.Series) -> Verdict:
        name, distinct = column.name, _sample(filled).unique(maintain_order=True)
        kinds = identifiers.resemblance(distinct).drop_nulls()
        kind = kinds.mode().sort()[0] if len(kinds) > len(distinct) / 3 else None
        if self._mention_nodes(distinct).sum() > len(distinct) / 2:
            return Verdict("left out", "it repeats node ids")
        if _is_key(filled, distinct, kind):
            return Verdict("replaced", "row ids or hashes give way to row numbers")
        frequent = self._frequent(column)
        covered = sum(frequent.values()) / len(filled)
        doubt = _doubt(distinct, kind)
        if doubt and (kind == "free text" or covered < MOSTLY or len(frequent) > MOST_IDENTIFIERS):
            return Verdict("left out", doubt)
        if covered < 1 - MOSTLY:
            return Verdict("left out", "its values are each seen at too few nodes")
        wordy = covered < 1 or distinct.str.contains(r"\S \S+ \S").any()
        if wordy and identifiers.named_as(name, identifiers.PROSE):
            return Verdict("left out", "it looks like free text")
        if identifiers.named_as(name, identifiers.PROPER):
            doubt = doubt or "its name suggests proper names"
        texts = pl.Series(list(frequent), dtype=pl.String)
        passing = categories.harmless(frequent, name) - set(texts.filter(self._mention_nodes(texts)))
        return Verdict(
            "kept", doubt, frequent, set(filter(categories.is_made_up, passing)) if doubt else passing
        )

    def _frequent(self, column: pl.Series) -> dict[str, int]:
        """The rows of each category that is k-anonymous, the commonest first."""
        column = column.gather(self._rows)
        counts = categories.commonest(column, at_least=MIN_NODES, at_most=len(column))
        found = column.cast(pl.Enum(list(counts)), strict=False).to_physical()
        holders = self._holders.take(found.is_not_null().to_numpy())
        group = found.drop_nulls().cast(pl.Int64).to_numpy()
        anonymous = holders.shared(group, len(counts)) & ~holders.owned(group, len(counts))
        return dict(islice(compress(counts.items(), anonymous), categories.MOST_CATEGORIES))

    def _judge_integers(self, column: pl.Series, filled: pl.Series) -> tuple[Action, str]:
        sample = _sample(filled).cast(pl.Int128)
        if identifiers.named_as(filled.name, identifiers.QUANTITIES):
            return "kept", ""
        is_key = identifiers.named_as_key(filled.name)
        counts_on = (
            self.of_events and identifiers.named_as(filled.name, identifiers.COUNTERS) and filled.is_sorted()
        )
        if _never_collide(filled) or (
            is_key and _mostly_distinct(filled) and not (counts_on and filled.is_duplicated().any())
        ):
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
        if _like_account_numbers(large) and not self._tells_time(column, large):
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
        ids, lower = self._telling_ids, texts.str.to_lowercase()
        found = [text in ids or not ids.isdisjoint(re.findall(r"[\w@.-]*\w", text)) for text in lower]
        return pl.Series(found, dtype=pl.Boolean)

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

    def _tells_time(self, column: pl.Series, large: pl.Series) -> bool:
        """Whether long numbers are dates, epoch times, or a counter that follows the log's clock."""
        if large.cast(pl.String).str.contains(r"^(19|20)\d\d(0\d|1[0-2])[0-3]\d$").all():
            return True
        if {"time", "timestamp", "ts", "date", "at"}.intersection(identifiers.words_of(column.name)):
            return True
        if not self.of_events:
            return False
        both = pl.DataFrame({"value": column.cast(pl.Float64), "time": self.log.time})
        return bool(both.drop_nulls().select(pl.corr("value", "time").fill_nan(0) > 0.9).item())


def _sample(column: pl.Series) -> pl.Series:
    return column.gather_every(len(column) // SAMPLE + 1)


def _mostly_distinct(filled: pl.Series) -> bool:
    """True of ids that several rows share too, as the legs of one payment do."""
    distinct = filled.n_unique()
    return distinct == len(filled) > 1 or distinct > max(SMALL_CODE, len(filled) / 4)


def _never_collide(filled: pl.Series) -> bool:
    """Whether the numbers are all different, although they lie too densely for that to be chance."""
    if len(filled) < 2 * MIN_NODES or filled.n_unique() < len(filled):
        return False
    spans = filled.sort().diff(4).drop_nulls().cast(pl.Float64)  # each holds four gaps
    return bool((4 / spans).sum() >= COLLISIONS)


def _is_key(filled: pl.Series, distinct: pl.Series, kind: str | None) -> bool:
    """Whether text is mostly distinct and looks or is named like a key, or is a unique code."""
    if kind == "hashes or keys" or identifiers.named_as_key(filled.name):
        return _mostly_distinct(filled)
    is_code = distinct.str.contains(r"^[A-Za-z]+[-_]?\d+$").all() and not identifiers.named_as_personal(
        filled.name
    )
    return is_code and len(filled) >= 2 * MIN_NODES and filled.n_unique() == len(filled)


def _doubt(distinct: pl.Series, kind: str | None) -> str:
    """Why a whole column of text may identify someone, if it may."""
    if kind or _all_full_names(distinct):
        return f"it looks like {kind or 'names of people'}"
    if identifiers.named_as_personal(distinct.name):
        return "its name suggests people, addresses or accounts"
    if identifiers.named_as(distinct.name, identifiers.KEYS) and _long_codes(distinct):
        return "its name suggests ids"
    return ""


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
