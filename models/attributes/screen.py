"""What becomes of each extra column in a network or a report, given its role, and which values pass."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.dates import DateCount
from tempoloom.models.attributes.columns.lags import Lag, find_lags, with_lags
from tempoloom.models.attributes.columns.readings import Reading
from tempoloom.models.attributes.nodes.owners import Owner, Owners
from tempoloom.models.attributes.public import own_columns, people
from tempoloom.models.column_names import names_in
from tempoloom.models.errors import BadOption
from tempoloom.models.files.infer.compact import likely
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.log import ENDS, EdgeLog
from tempoloom.models.privacy import categories, identifiers
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders, activity
from tempoloom.models.privacy.categories import OTHER as OTHER
from tempoloom.models.privacy.headings import named_as_personal
from tempoloom.models.privacy.standards import STANDARDS
from tempoloom.models.profiling import schema_of
from tempoloom.models.profiling.profile import BLANK, Profile, codes_of, placeholders
from tempoloom.models.profiling.roles import FEW_THINGS
from tempoloom.models.schema import TABLES, Entry
from tempoloom.models.schema import Table as Table

Action = Literal["kept", "replaced", "left out"]
"""A column that is left out is still there, but empty."""

LEAST_FREQUENT = 0.2
"""Categories are left out unless this share of their rows has a frequent one."""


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
    public: bool = False
    """Whether public things keep their real values in it, whatever becomes of the others."""


class Verdict(NamedTuple):
    action: Action
    reason: str = ""
    frequent: dict[str, int] | None = None
    """Of text that is learned: the rows of each value that enough nodes use."""
    harmless: Set[str] = frozenset()
    """Those that may pass as written."""

    @property
    def hidden(self) -> dict[str, int]:
        return {text: rows for text, rows in (self.frequent or {}).items() if text not in self.harmless}


def check_keep_values(log: EdgeLog, keep_values: Collection[str]) -> None:
    frames = zip(TABLES, (log.attributes, log.nodes), strict=True)
    columns = [(table, name) for table, frame in frames if frame is not None for name in frame.columns]
    names = [name for _, name in columns]
    for name in keep_values:
        if not any(column in names_in(table, [name]) for table, column in columns):
            known = f"It has {', '.join(map(repr, names[:20]))}." if names else "It has none."
            message = f"keep_values names {name!r}, which is not an extra column of the log. {known}"
            raise BadOption(message, field="keep_values")


@dataclass
class Screen:
    """The columns of one table, as a network may have them. Second times are given as their lags."""

    log: EdgeLog
    table: Table
    keep_values: Collection[str] = ()

    def __post_init__(self) -> None:
        self.keep_values = names_in(self.table, self.keep_values)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """The schema. A label is learned as it is, so text there is a category, whatever it names."""
        entries = schema_of(self.log).of(self.table)
        label = entries.get(self.log.layout.label or "")
        if label and label.role == "key" and label.name in self.real.select(pl.col(pl.String)):
            entries[label.name] = label.model_copy(update={"role": "category"})
        return entries

    @cached_property
    def real(self) -> pl.DataFrame:
        frame = self.log.attributes if self.table == "events" else self.log.nodes
        return pl.DataFrame() if frame is None else frame

    @cached_property
    def keys(self) -> list[str]:
        """The keys and references, which get fresh ids."""
        named = (name for name in self.real.columns if self.entries[name].role in ("key", "reference"))
        return [name for name in named if name not in self.keep_values]

    @cached_property
    def own(self) -> dict[str, tuple[str, ...]]:
        """The columns in which public things keep their values, each with what names those things."""
        return own_columns(self.log, self.table)

    @cached_property
    def lags(self) -> dict[str, Lag]:
        names = [name for name in self.real.columns if self.entries[name].role == "second time"]
        if self.table == "nodes" or not names:
            return {}
        return find_lags(replace(self.log, attributes=self.real[names]))

    @cached_property
    def dates(self) -> dict[str, DateCount | Reading]:
        """The times that are learned as numbers: readings, and the dates that few nodes or things share."""
        found: dict[str, DateCount | Reading | None] = {}
        for name, column in self.real.to_dict().items():
            exempt = name in (*self.lags, *self.keep_values, *self.own) or named_as_personal(name)
            if self.entries[name].role != "second time" or exempt:
                continue
            found[name] = Reading.find(column)
            is_own = not found[name] and (self.table == "nodes" or self.things(name) is not None)
            if is_own and 2 * sum(self._frequent(column.cast(pl.String)).values()) < column.count():
                found[name] = DateCount.find(column)
        return {name: each for name, each in found.items() if each}

    @cached_property
    def frame(self) -> pl.DataFrame:
        """All the columns, with their real values. Those of keys are text."""
        frame = with_lags(self.log, self.lags).attributes if self.lags else self.real
        assert frame is not None
        counted = (each.measure(frame[name]) for name, each in self.dates.items())
        return frame.with_columns(pl.col(self.keys).cast(pl.String), *counted)

    @cached_property
    def kept(self) -> pl.DataFrame:
        """The columns that are kept, masked."""
        return pl.DataFrame([self.masked(note.name) for note in self.notes() if note.action == "kept"])

    @cached_property
    def learned(self) -> pl.DataFrame:
        """Those, and the masked keys."""
        return pl.DataFrame([*self.kept, *map(self.masked, self.keys)])

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        """For each text column that is learned, what each value is learned as. Any other is `OTHER`."""
        found = {name: each for name, each in self._verdicts.items() if each.frequent is not None}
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
        if name in self._fixed_dates:  # a rare one is blank, as neither a stand-in nor any number is a date
            return column.set(~column.cast(pl.String).is_in(list(self.labels[name])).fill_null(False), None)
        return mask(column, self.labels.get(name, {})) if column.dtype == pl.String else column

    def unmasked(self, column: pl.Series) -> pl.Series:
        """The real text behind a masked column. Numbers are never masked."""
        is_masked = column.dtype == pl.String and column.name not in self._fixed_dates
        return self.frame[column.name] if is_masked else column

    def owner(self, name: str, owners: Owners) -> Owner | None:
        """The group of events for which a column has one value, perhaps by way of a key."""
        if name in self.lags or name not in self.entries:
            return owners.of(self.frame[name])
        if key := self.owning_key(name):
            return self.owner(key, owners)
        return owners.named(self.entries[name], self.frame[name])

    def owning_key(self, name: str) -> str | None:
        """The further key that owns a column. A label is drawn first, and so has none."""
        owner = self.entries[name].owner if name in self.entries and name not in self.lags else ()
        return (
            owner[0] if len(owner) == 1 and owner[0] in self.keys and name != self.log.layout.label else None
        )

    def holding_key(self, name: str) -> str | None:
        """The key of the node table whose ids each get one value of a column.

        Where its ids are learned as categories, a column of the same table follows them as any other does.
        """
        key = self.owning_key(name)
        return key if key and (self.things(name) is not None or not self.has_common_ids(key)) else None

    def has_common_ids(self, key: str) -> bool:
        return bool(self._verdicts[key].frequent)

    def ids_of(self, key: str) -> Ints:
        """Per row, a number for the id of a key or an end, or `BLANK`."""
        for end in ENDS if self.table == "events" else ():
            if key == self.log.layout.name_of(end):
                return np.where(self.log.has(end), getattr(self.log, end), BLANK)
        column = self.real[key].cast(pl.String)
        return codes_of(column.set(column.is_in(self.placeholders(key)).fill_null(False), None))

    def things(self, name: str) -> Ints | None:
        """Per row, a number for the thing whose value a column shows, or `BLANK`.

        That is the row that it was joined in from or, for a number or a date, the id of the key that owns it.
        """
        database = self.log.layout.database
        key = database.key_behind(self.table, name) if database else None
        if key is None and name in self.entries and self.entries[name].role in ("number", "second time"):
            key = self.owning_key(name)
        is_end = self.table == "events" and key in [self.log.layout.name_of(end) for end in ENDS]
        return self.ids_of(key) if key and (is_end or key in self.real) else None

    def placeholders(self, name: str) -> list[str]:
        """What a key has in place of a blank, such as "-" or -1."""
        return sorted(placeholders(self.real[name]))

    def public_values(self, name: str) -> list[str]:
        """Of a column that is declared public, those that enough people have."""
        return list(self._verdicts[name].frequent or ()) if name in self._declared else []

    def translate(self, name: str, column: pl.Series) -> pl.Series:
        """Another log's column, masked as this one's is. Stand-ins that it already has stay."""
        if name in self.dates:
            return self.dates[name].measure(column)
        if name not in self.labels or name in self.keys or name in self._fixed_dates:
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
        verdicts = {column.name: self._verdict(column) for column in self.frame}
        for name in verdicts.keys() & set(self.keep_values):
            if verdicts[name].action != "kept":
                is_text = self.frame[name].dtype == pl.String
                verdicts[name] = Verdict("kept", verdicts[name].reason, frequent={} if is_text else None)
        return verdicts

    def _verdict(self, column: pl.Series) -> Verdict:
        name = column.name
        entry = self.entries.get(name)  # the marks among a second time's dates have none
        match entry and entry.role:
            case "row id":
                return Verdict("replaced", "row ids give way to row numbers")
            case "key" | "reference":
                return self._of_key(column.cast(pl.String))
            case "free text":
                return Verdict("left out", "free text may tell anything, so it comes out empty")
            case "second time" if name not in self.lags and named_as_personal(name):
                return Verdict("left out", "its name suggests people's own dates, so it comes out empty")
        if column.dtype != pl.String and name not in self._fixed_dates:
            return Verdict("kept")
        frequent = self._frequent(column.cast(pl.String))
        if name in self._declared:
            return Verdict("kept", "", frequent, frequent.keys())
        if sum(frequent.values()) < LEAST_FREQUENT * column.gather(self._rows).count():
            return Verdict("left out", "its values are each seen at too few nodes, so it comes out empty")
        if name in self._fixed_dates:
            return Verdict("kept", "", frequent, frequent.keys())
        texts = pl.Series(list(frequent), dtype=pl.String)
        vocabulary = (entry.vocabulary or "") if entry else categories.WORDS
        passing = categories.harmless(frequent, name, vocabulary)
        if vocabulary not in STANDARDS:
            passing -= set(texts.filter(identifiers.mention(texts, self._telling_ids)))
        return Verdict("kept", "", frequent, passing)

    @cached_property
    def _fixed_dates(self) -> set[str]:
        """The columns of dates that do not follow the events, such as the day that an account was opened."""
        timed = (column for column in self.real if self.entries[column.name].role == "second time")
        dated = (each for each in timed if each.dtype == pl.String or _spells_dates(each))
        return {column.name for column in dated} - {*self.lags, *self.dates, *self.keep_values}

    def _of_key(self, column: pl.Series) -> Verdict:
        entry, real = self.entries[column.name], self.real[column.name]
        few = entry.role == "key" and column.n_unique() <= FEW_THINGS and not Profile(real, real).rises
        if column.name in self._declared:
            frequent = self._frequent(column)
            reason = f"{len(frequent):,} of its ids are public, and any others get fresh ones"
            return Verdict("replaced", reason, frequent, {*frequent, *placeholders(real)})
        frequent = self._frequent(column) if few else {}
        return Verdict("replaced", f"it gets fresh ids, as {entry.reason}", frequent, set(placeholders(real)))

    def _frequent(self, column: pl.Series) -> dict[str, int]:
        public = self.log.public
        if self.table == "events" and column.name in self._declared and public and public.nodes.any():
            person = people(self.log)  # a public end is no one to hide among
            return categories.frequent(
                column.filter(person != BLANK), Holders((person[person != BLANK],), (MIN_NODES,))
            )
        found = categories.frequent(column.gather(self._rows), self._holders)
        if (things := self.things(column.name)) is None:
            return found
        shared = categories.frequent(
            column.gather(self._rows), Holders((things[self._rows] + 1,), (MIN_NODES,))
        )
        return {text: rows for text, rows in found.items() if text in shared}

    @property
    def _declared(self) -> frozenset[str]:
        return self.log.public.columns_of(self.table) if self.log.public else frozenset()

    @cached_property
    def _rows(self) -> np.ndarray:
        """Nodes without an event do not count toward k-anonymity."""
        return np.arange(len(self.log)) if self.table == "events" else np.flatnonzero(activity(self.log))

    @cached_property
    def _holders(self) -> Holders:
        if self.table == "nodes":
            return Holders.of(self._rows)
        return Holders.of_events(self.log).without_a_short_list()

    @cached_property
    def _telling_ids(self) -> set[str]:
        return identifiers.telling(self.log.ids)

    def _passing(self, name: str, verdict: Verdict) -> list[str]:
        if name in self.keep_values:
            return list(categories.commonest(self.frame[name]))
        return sorted(verdict.harmless)

    def _note(self, name: str, verdict: Verdict) -> ColumnNote:
        note = ColumnNote(name=name, table=self.table, action=verdict.action, reason=verdict.reason)
        if name in self.own:
            return note.model_copy(
                update={
                    "reason": "public things keep their real values"
                    if verdict.reason or verdict.hidden
                    else "",
                    "public": True,
                }
            )
        if verdict.action != "kept" or not (name in self.labels or verdict.reason):
            return note
        count = self.frame[name].drop_nulls().n_unique()
        shown = self.labels.get(name)
        rare = (
            0
            if shown is None
            else count - len(shown) - (OTHER in self.frame[name].cast(pl.String) and OTHER not in shown)
        )
        instead = "a blank" if name in self._fixed_dates else OTHER
        reasons = [f"{instead} replaces {rare:,} of its {count:,} categories, as too rare"] if rare else []
        if name in self.keep_values:
            screened = count if shown is None else len(shown.keys() - verdict.harmless)
            reasons = [f"keep_values lets {screened:,} of its real values through"] * bool(screened) + reasons
            return note.model_copy(update={"screened_kept": screened, "reason": "; ".join(reasons)})
        if hidden := len(verdict.hidden):
            reasons.insert(0, describe_stand_ins(hidden, count))
        return note.model_copy(update={"stand_ins": hidden, "reason": "; ".join(reasons)})


def _spells_dates(column: pl.Series) -> bool:
    """Whether numbers are dates such as 20240131, of which not every number between two is one."""
    compact = column.cast(pl.String).str.contains(identifiers.COMPACT_DATE).sum() > column.count() / 2
    return compact or (column.dtype == pl.Int64 and bool(likely(column)))


def describe_stand_ins(count: int, of: int) -> str:
    return f"stand-ins replace {count:,} of its {of:,} categories, as they could be names (see keep_values)"


def mask(column: pl.Series, labels: Mapping[str, str]) -> pl.Series:
    """Put its label in place of each text, or `OTHER` if it has none."""
    masked = column.replace_strict(list(labels), list(labels.values()), default=OTHER, return_dtype=pl.String)
    return masked.set(column.is_null(), None)
