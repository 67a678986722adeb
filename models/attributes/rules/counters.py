"""Columns that go on from a node's or a tie's previous event, and columns that never repeat."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import ClassVar, Literal

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.nodes.owners import Owner, group_of
from tempoloom.models.attributes.rows import NOBODY, Ledger, Ties
from tempoloom.models.attributes.rules.clocks import Rising
from tempoloom.models.attributes.rules.equations import tolerance
from tempoloom.models.attributes.rules.overdrafts import covered
from tempoloom.models.attributes.rules.rule import (
    NEARLY_ALL,
    Decimals,
    Finite,
    Rule,
    Wording,
    floats,
    overwrite,
    share_kept,
    verdicts,
)
from tempoloom.models.attributes.rules.sample import Sample
from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.log import ENDS, EdgeLog
from tempoloom.models.privacy.anonymity import activity, subject

SUGGESTIVE = 0.15
"""The share of steps that must fit in the log's order, which is arbitrary among events at one time."""
OVERDRAWN = 0.02
"""A balance that is negative in fewer rows is kept from it, as a network's would be so far more often."""
MOST_CATEGORIES = 64
FEWEST_LINES = 20
"""Rows that follow another of their source and time. Fewer could be numbered by chance."""
GLIMPSE = 2**14
"""The rows on which a rule is tried first. More refute more rules, and take longer."""
_NAMES = {
    "source": "source",
    "target": "target",
    "tie": "pair of nodes",
    "arc": "source and target",
    "moment": "source at one time",
}
Sign = Literal[1, -1]


class Counter(Rule):
    """A number is the one before it plus 1, as a nonce is, or plus or minus a column, as a balance is."""

    kind: Literal["counter"] = "counter"
    owner: Owner
    step: str | None = None
    sign: Sign = 1
    by: str | None = None
    opposite: tuple[str, ...] = ()
    """The categories of `by`, as text, whose steps have the other sign."""
    both_ends: bool = False
    """Whether the rows that have the owner at their other end count too, with the other sign."""
    twin: str | None = None
    """A column that shows the same balances at that other end."""
    statement: bool = False
    """Whether the balance is that of each row's busier end, whichever that is."""
    decimals: Decimals = 0
    slack: Finite = 0
    """By how much rounding may have put a step off."""
    signed: bool = True
    from_zero: bool = False
    """Whether every owner opens with nothing, so that a balance is the sum of its steps."""
    follows_events: ClassVar[bool] = True

    @classmethod
    def find(
        cls, name: str, among: Collection[str], earlier_counters: Collection[str], sample: Sample
    ) -> "Counter | None":
        """`among` are the columns that it may use."""
        numbers = sample.near(name, [each for each in among if each in sample.numbers])
        decimals, used = sample.decimals(name), Codebook.of(sample.columns[name]).decimals
        slack = 1.5 * 10.0**-used if used else 0
        negative = np.mean(sample.numbers[name][~np.isnan(sample.numbers[name])] < 0)
        for owner, (earlier, later) in sample.successions.items():
            steps = abs(np.array([np.ones(len(later[name])), *(later[step] for step in numbers)]))
            change = abs(later[name] - earlier[name])
            if owner == "moment":  # its rows are in no order, so all that can be found is their numbers
                lines = cls(column=name, owner=owner, decimals=decimals, signed=bool(negative))
                may_count = not used and len(change) >= FEWEST_LINES and np.mean(change > 0) >= NEARLY_ALL
                return lines if may_count and lines._is_kept(sample) else None
            allowed = slack + tolerance(change, decimals)
            fits = ((abs(steps - change) <= allowed) & (steps > slack + allowed)).mean(axis=1)
            if fits.max() <= SUGGESTIVE:
                continue
            plain = cls(column=name, owner=owner, decimals=decimals, signed=bool(negative))
            if step := [None, *numbers][fits.argmax()]:
                plain = plain.model_copy(
                    update={"step": step, "slack": slack, "signed": bool(negative > OVERDRAWN)}
                )
            if rule := next((each for each in plain._variants(among, sample) if each._is_kept(sample)), None):
                others = (each for each in numbers if rule.both_ends and each in earlier_counters)
                twins = (rule.model_copy(update={"twin": each}) for each in others if each != step)
                rule = next((each for each in twins if each._is_kept(sample)), rule)
                return rule.model_copy(update={"from_zero": rule._opens_empty(sample)})
        return None

    def _is_kept(self, sample: Sample) -> bool:
        """The first rows settle most cases."""
        if (rows := len(sample.head[0])) > 2 * GLIMPSE:
            glimpse = self.holds(sample.whole[:GLIMPSE], sample.log.take(slice(GLIMPSE)))
            if (~glimpse).sum() > (1 - NEARLY_ALL) * rows:  # no other rows could make up for these
                return False
        parts = [sample.head, (sample.whole, sample.log)][: 1 + (len(sample.log) > len(sample.head[1]))]
        return all(share_kept(self.holds(*each)) >= NEARLY_ALL for each in parts)

    def _opens_empty(self, sample: Sample) -> bool:
        value, step = pl.col("value", "step").cast(pl.Float64, strict=False), pl.col("step")
        rows = self._rows(sample.whole, sample.log).with_columns(value)
        first = rows.filter(pl.col("time") == pl.col("time").min().over("group"), "own")
        empty = first.group_by("group").agg(((pl.col("value") - step).abs() <= self.slack + 1e-9).any())
        return bool(self.step and not self.both_ends and share_kept(empty["value"]) >= NEARLY_ALL)

    def _variants(self, among: Collection[str], sample: Sample) -> Iterator["Counter"]:
        """With the signs that fit, from the simplest on."""
        (frame, log), is_balance = sample.head, bool(self.step and self.owner in ENDS)
        categories = [
            each for each in among if each in sample.codes and sample.distinct[each] <= MOST_CATEGORIES
        ]
        for statement in (False, True)[: 1 + (is_balance and subject(sample.log) is not None)]:
            rule = self.model_copy(update={"statement": statement})
            rows = rule._rows(frame, log).with_columns(pl.col("value", "step").cast(pl.Float64, strict=False))
            change, step = map(floats, rows.select(pl.col("value").diff().over("group"), "step"))
            votes = rule._agree(step, change) * 1 - rule._agree(-step, change)
            signs: list[dict[str, object]] = [{"sign": 1 if votes.sum() >= 0 else -1}]
            most = abs(votes.sum())
            for by in categories if self.step else ():
                tally = pl.DataFrame({"by": _text(frame[by]), "votes": votes}).group_by("by").sum().sort("by")
                if tally["votes"].abs().sum() > most:
                    most, opposite = tally["votes"].abs().sum(), tally.filter(pl.col("votes") < 0)["by"]
                    signs[1:] = [{"by": by, "opposite": tuple(opposite)}]
            for both_ends, sign in product((False, True)[: 1 + (is_balance and not statement)], signs):
                yield rule.model_copy(update={**sign, "both_ends": both_ends})

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.step, self.by, self.twin)))

    def describe(self, wording: Wording) -> str:
        way = "rises or falls" if self.by else "rises" if self.sign > 0 else "falls"
        whose = "the statement" if self.statement else f"a {_NAMES[self.owner]}"
        remarks = (
            f", by {self.by}" * bool(self.by)
            + ", and the other way when it is the other end" * self.both_ends
        )
        step = wording.name(self.step) if self.step else 1
        return f"{self.column} {way} by {step} with each event of {whose}{remarks}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        value, step = pl.col("value"), pl.col("step")
        rows = self._rows(frame, log).with_columns(pl.col("value", "step").cast(pl.Float64, strict=False))
        rows = rows.sort("time", "row" if self.step else self.sign * value, maintain_order=True)
        unseen = (step.fill_null(0) * ~pl.col("own") * value.is_null()).cum_sum()  # of the other end's rows
        since = (value - unseen).forward_fill().shift() + unseen
        rows = rows.with_columns(
            before=since.over("group") if self.both_ends else value.shift().over("group")
        )
        if self.step:  # the events of one time may be listed in any order
            moment = (pl.col("time").diff().fill_null(0) != 0).cum_sum().over("group").cast(pl.Int64)
            rows = rows.with_columns(moment=moment, wanted=value - step)
            shown = rows.select("group", "moment", other=value).drop_nulls()
            shown = pl.concat([shown, shown.with_columns(pl.col("moment") + 1)]).sort("other")
            rows = rows.sort("wanted").join_asof(
                shown,
                left_on="wanted",
                right_on="other",
                by=["group", "moment"],
                strategy="nearest",
                check_sortedness=False,
            )
        rows = rows.filter("own").sort("row")
        actual, expected = floats(rows["value"]), floats(rows["before"] + rows["step"])
        kept = self._agree(expected, actual)
        if self.step:
            kept |= self._agree(floats(rows["other"] + rows["step"]), actual) & (
                abs(floats(rows["step"])) > 2 * self.slack + tolerance(actual, self.decimals)
            )
        return verdicts(kept, expected, actual)

    def left_open(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        """Each owner's first value."""
        value, own, total = pl.col("value"), pl.col("own"), pl.col("step").fill_null(0).cum_sum()
        first = value.min() if self.sign > 0 else value.max()
        if self.step:  # most rows agree on the opening balance, whatever the order of simultaneous ones
            opening = (value - total).filter(own).drop_nulls().sort()
            first = (
                opening.slice(opening.len() // 2, 1).first() + total.filter(own & value.is_not_null()).first()
            )
        firsts = self._rows(frame, log).select("own", value=first.over("group")).filter("own")["value"]
        return overwrite(frame, self.column, firsts, self.decimals)[self.column]

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return self.resume(frame, log, Memory(), rng)

    def resume(
        self, frame: pl.DataFrame, log: EdgeLog, memory: Memory, rng: np.random.Generator
    ) -> pl.DataFrame:
        name, rows = f"counter:{self.column}", self._rows(frame, log)
        group, total = rows["group"].to_numpy(), pl.col("step").fill_null(0).cum_sum()
        owner = np.where(rows["own"] & rows["value"].is_null(), NOBODY, self._owners(group, log, memory))
        rows = rows.with_columns(left=memory.recall(name, owner, rows["value"].clear(len(rows))))
        openings = (
            (pl.col("value") - total).filter(own).drop_nulls().first()
            for own in (~pl.col("own"), pl.col("own"))
        )
        of_twin, drawn = openings
        values = (
            pl.coalesce(of_twin, pl.col("left").drop_nulls().first(), 0 if self.from_zero else drawn) + total
        )
        values = values if self.signed else values - values.min().clip(None, 0)
        balances = rows.select(values.over("group")).to_series()
        memory.remember(name, owner, balances)
        return overwrite(frame, self.column, balances.filter(rows["own"]), self.decimals)

    def covered(
        self, frame: pl.DataFrame, log: EdgeLog, memory: Memory, decimals: int, fixed: Bools | bool = False
    ) -> pl.Series:
        """The steps, of so many `decimals`, lowered where they would overdraw what earlier chunks left."""
        assert self.step is not None
        if self.signed or self.owner not in ENDS:
            return frame[self.step]
        steps, (account, sign) = frame[self.step], self.legs(frame.to_dict(), log)
        owners = self._owners(account.ravel(), log, memory)
        left = memory.recall(f"counter:{self.column}", owners, frame[self.column].clear(len(owners)))
        opening = np.zeros(account.max() + 1)
        opening[account.ravel()] = floats(left) * 10.0**decimals
        units = np.nan_to_num(np.rint(floats(steps) * 10.0**decimals))
        lower = covered(Ledger(account, sign, opening), units, np.broadcast_to(fixed, len(units)))
        changed = pl.Series(np.where(lower == units, np.nan, lower / 10.0**decimals), nan_to_null=True)
        return changed.cast(steps.dtype).fill_null(steps).alias(self.step)

    def ledger(self, columns: Mapping[str, pl.Series], log: EdgeLog, memory: Memory, decimals: int) -> Ledger:
        """For steps with so many `decimals`. The `columns` may have the owners' first values."""
        account, sign = self.legs(columns, log)
        opening = np.zeros(account.max() + 1)
        first = (
            columns[self.column]
            if self.column in columns and not (self.statement or self.from_zero)
            else pl.Series(opening[account[:, 0]])
        )
        name, owner = f"counter:{self.column}", self._owners(account[:, 0], log, memory)
        left = memory.recall(name, owner, first.clear(len(log)).cast(pl.Float64)).cast(pl.Float64)
        if not (self.statement or self.from_zero):  # a first value has its step in it
            sign[(left.is_null() & pl.Series(account[:, 0]).is_first_distinct()).to_numpy(), 0] = 0
        first = left.fill_null(first.cast(pl.Float64))
        filled = first.is_not_null().to_numpy()
        opening[account[filled, 0]] = floats(first)[filled] * 10.0**decimals
        return Ledger(account, sign, opening)

    def _owners(self, group: Ints, log: EdgeLog, memory: Memory) -> Ints:
        """The groups of some legs, as a memory knows them."""
        if self.owner not in ENDS:
            return memory.owners(self.owner, log)
        return np.where(group < log.node_count, memory.nodes(log)[group.clip(max=log.node_count - 1)], NOBODY)

    def legs(self, columns: Mapping[str, pl.Series], log: EdgeLog) -> tuple[Ints, Doubles]:
        """[event, 2]: the owner and the other end, and the sign with which the step counts for each."""
        ties, sign = Ties(log), np.full(len(log), self.sign * 1.0)
        if self.by:
            sign[_text(columns[self.by]).is_in(self.opposite).to_numpy()] *= -1
        group, other = (
            group_of(self.owner, ties),
            group_of("target" if self.owner == "source" else "source", ties),
        )
        if self.statement:
            group = np.where(activity(log)[log.source] >= activity(log)[log.target], log.source, log.target)
        return np.column_stack([group, other]), np.column_stack([sign, -sign * self.both_ends])

    def _agree(self, expected: Doubles, actual: Doubles) -> Bools:
        with np.errstate(all="ignore"):
            return np.asarray(abs(expected - actual) <= self.slack + tolerance(actual, self.decimals))

    def _rows(self, frame: pl.DataFrame, log: EdgeLog) -> pl.DataFrame:
        """A row for each event's owner and, if that counts, one for its other end."""
        step = frame[self.step] if self.step else pl.Series(np.ones(len(frame), np.int64))
        step = step if step.dtype.is_numeric() else step.cast(pl.Float64, strict=False)
        groups, signs = self.legs(frame.to_dict(), log)
        values = frame[self.column], frame[self.twin] if self.twin else frame[self.column].clear(len(frame))
        legs = (
            pl.DataFrame(
                {
                    "value": values[leg],
                    "step": step * pl.Series(signs[:, leg].astype(np.int8)),
                    "group": groups[:, leg],
                    "time": log.time,
                }
            ).with_columns(row=pl.int_range(pl.len()), own=pl.lit(leg == 0))
            for leg in range(1 + self.both_ends)
        )
        return pl.concat(legs, how="vertical_relaxed").sort("row", maintain_order=True)


def ledger_of(
    rules: Iterable[Rule],
    name: str,
    columns: Mapping[str, pl.Series],
    log: EdgeLog,
    memory: Memory,
    decimals: int,
) -> Ledger | None:
    """If a column is the amounts behind a balance, and what decides their signs is among the `columns`."""
    found = (rule for rule in rules if isinstance(rule, Counter) and rule.step == name)
    return next(
        (rule.ledger(columns, log, memory, decimals) for rule in found if rule.by in (None, *columns)), None
    )


def _text(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).fill_null("")


class Unique(Rule):
    """A key. The model replaces it as a whole, so there is nothing to mend."""

    kind: Literal["unique"] = "unique"

    def describe(self, wording: Wording) -> str:
        return f"{self.column} is unique"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return frame[self.column].is_first_distinct().set(frame[self.column].is_null(), None)

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return frame


class Ascending(Unique):
    """Ids that are issued in order, as fresh ones are."""

    def describe(self, wording: Wording) -> str:
        return f"{self.column} never falls as {wording.time} rises"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        return Rising.model_construct(column=self.column).holds(frame, log)
