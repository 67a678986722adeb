"""Which extra columns may pass into a network or a report, and which of their values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import polars as pl

from tempoloom.models.attributes.columns.lags import Lag, find_lags, with_lags
from tempoloom.models.attributes.verdicts import Action, Judge, Verdict
from tempoloom.models.errors import BadOption
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy import categories
from tempoloom.models.privacy.categories import OTHER as OTHER

Table = Literal["events", "nodes"]


class ColumnNote(Frozen):
    """What becomes of one extra column, and why. It quotes no value."""

    name: str
    table: Table
    action: Action
    reason: str = ""
    stand_ins: int = 0
    """How many of its categories get a stand-in."""
    screened_kept: int = 0
    """How many of its real values pass only because keep_values names it."""


def check_keep_values(log: EdgeLog, keep_values: Collection[str]) -> None:
    names = [name for frame in (log.attributes, log.nodes) if frame is not None for name in frame.columns]
    for name in keep_values:
        if name not in names:
            known = f"It has {', '.join(map(repr, names[:20]))}." if names else "It has none."
            message = f"keep_values names {name!r}, which is not an extra column of the log. {known}"
            raise BadOption(message, field="keep_values")


@dataclass
class Screen:
    """The columns of one table, as a network may have them. Second times are given as their lags."""

    log: EdgeLog
    table: Table
    keep_values: Collection[str] = ()

    @cached_property
    def lags(self) -> dict[str, Lag]:
        return find_lags(self.log) if self.table == "events" else {}

    @cached_property
    def frame(self) -> pl.DataFrame:
        """All the columns, with their real values."""
        frame = with_lags(self.log, self.lags).attributes if self.table == "events" else self.log.nodes
        return pl.DataFrame() if frame is None else frame

    @cached_property
    def kept(self) -> pl.DataFrame:
        """The columns that are kept, masked."""
        return pl.DataFrame([self.masked(note.name) for note in self.notes() if note.action == "kept"])

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        """For each text column that is kept, what each category comes out as. Any other is `OTHER`."""
        found = {
            name: each
            for name, each in self._verdicts.items()
            if each.action == "kept" and each.frequent is not None
        }
        hidden = {name: {} if name in self.keep_values else each.hidden for name, each in found.items()}
        passing = {name: self._passing(name, each) for name, each in found.items()}
        names = categories.stand_ins(hidden.values(), {text for texts in passing.values() for text in texts})
        return {
            name: {text: text for text in passing[name]} | {text: names[text] for text in hidden[name]}
            for name in found
        }

    def notes(self) -> list[ColumnNote]:
        return [self._note(name, verdict) for name, verdict in self._verdicts.items()]

    def masked(self, name: str) -> pl.Series:
        column = self.frame[name]
        return mask(column, self.labels.get(name, {})) if column.dtype == pl.String else column

    def unmasked(self, column: pl.Series) -> pl.Series:
        """The real text behind a masked column. Numbers are never masked."""
        return self.frame[column.name] if column.dtype == pl.String else column

    def translate(self, name: str, column: pl.Series) -> pl.Series:
        """Another log's column, masked as this one's is. Stand-ins that it already has stay."""
        if name not in self.labels:
            return column
        labels = self.labels[name]
        return mask(column.cast(pl.String), {label: label for label in labels.values()} | labels)

    def view(self, log: EdgeLog, names: Collection[str]) -> pl.DataFrame | None:
        """Some event columns of another log, in the form of `kept`. None if it lacks one."""
        wanted = [next((own for own, lag in self.lags.items() if lag.marks == name), name) for name in names]
        if log.attributes is None or not set(wanted) <= set(log.attributes.columns):
            return None
        frame = with_lags(
            replace(log, attributes=log.attributes[list(dict.fromkeys(wanted))]), self.lags
        ).attributes
        assert frame is not None
        return (
            pl.DataFrame([self.translate(column.name, column) for column in frame])
            if set(names) <= set(frame.columns)
            else None
        )

    @cached_property
    def _verdicts(self) -> dict[str, Verdict]:
        """By default, but that a column of `keep_values` is kept."""
        judge = Judge(self.log, of_events=self.table == "events")
        verdicts = {c.name: Verdict("kept") if c.name in self.lags else judge.verdict(c) for c in self.frame}
        for name in verdicts.keys() & set(self.keep_values):
            if verdicts[name].action != "kept":
                is_text = self.frame[name].dtype == pl.String
                verdicts[name] = Verdict("kept", verdicts[name].reason, frequent={} if is_text else None)
        return verdicts

    def _passing(self, name: str, verdict: Verdict) -> list[str]:
        if name in self.keep_values:
            return list(categories.commonest(self.frame[name]))
        return list(verdict.harmless)

    def _note(self, name: str, verdict: Verdict) -> ColumnNote:
        note = ColumnNote(name=name, table=self.table, action=verdict.action, reason=verdict.reason)
        if verdict.action != "kept" or not (name in self.labels or verdict.reason):
            return note
        count = self.frame[name].drop_nulls().n_unique()
        shown = self.labels.get(name)
        rare = 0 if shown is None else count - len(shown) - (OTHER in self.frame[name] and OTHER not in shown)
        reasons = [f"{OTHER} replaces {rare:,} of its {count:,} categories, as too rare"] if rare else []
        if name in self.keep_values:
            screened = count if shown is None else len(shown.keys() - verdict.harmless)
            reasons = [f"keep_values lets {screened:,} of its real values through"] * bool(screened) + reasons
            return note.model_copy(update={"screened_kept": screened, "reason": "; ".join(reasons)})
        if hidden := len(verdict.hidden):
            reasons.insert(0, describe_stand_ins(hidden, count, verdict.reason))
        return note.model_copy(update={"stand_ins": hidden, "reason": "; ".join(reasons)})


def describe_stand_ins(count: int, of: int, why: str = "") -> str:
    why = why or "they are not known to be common words or abbreviations"
    return f"stand-ins replace {count:,} of its {of:,} categories, as {why} (see keep_values)"


def mask(column: pl.Series, labels: Mapping[str, str]) -> pl.Series:
    """Put its label in place of each text, or `OTHER` if it has none."""
    masked = column.replace_strict(list(labels), list(labels.values()), default=OTHER, return_dtype=pl.String)
    return masked.set(column.is_null(), None)
