"""Finds a log's rules, at most one for each column and with no circle among them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Annotated

import numpy as np
from pydantic import Field

from tempoloom.models.attributes.rules.bounds import Bound, Precedes, Side
from tempoloom.models.attributes.rules.clocks import Calendar, Rising
from tempoloom.models.attributes.rules.counters import Ascending, Counter, Unique
from tempoloom.models.attributes.rules.equations import Equal, Equation
from tempoloom.models.attributes.rules.formulas import find_equal, find_equation
from tempoloom.models.attributes.rules.rule import FEWEST_ROWS, Rule, Wording
from tempoloom.models.attributes.rules.sample import Sample
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.log import EdgeLog

StoredRule = Annotated[
    Calendar | Rising | Counter | Equal | Equation | Bound | Side | Precedes, Field(discriminator="kind")
]


@dataclass(frozen=True)
class Finding:
    """A rule of a real log, which can be measured on any log."""

    rule: Rule
    screen: Screen

    @property
    def columns(self) -> tuple[str, ...]:
        return self.rule.column, *self.rule.inputs

    @property
    def text(self) -> str:
        """It quotes no value, apart from a constant factor."""
        sizes = {name: lag.size for name, lag in self.screen.lags.items()}
        return self.rule.describe(Wording(self.screen.log.layout.name_of("time"), sizes))

    def share(self, log: EdgeLog) -> float | None:
        """The share of a log's rows that keep the rule, of those it applies to. None if there are none."""
        frame = self.screen.view(log, self.columns)
        if frame is None or not (held := self.rule.holds(frame, log)).count():
            return None
        return float(held.sum() / held.count())


def find_rules(screen: Screen) -> tuple[Finding, ...]:
    """The rules between a log's event columns that a network keeps."""
    keys = [note.name for note in screen.notes() if note.action == "replaced"]
    unique = [Unique(column=name) for name in keys if screen.entries[name].role == "row id"]
    unique = [rule for rule in unique if rule.holds(screen.real, screen.log).all()]
    rising = [Ascending(column=name) for name in keys if screen.real[name].dtype.is_integer()]
    rising = [rule for rule in rising if rule.holds(screen.real, screen.log).all()]
    return tuple(Finding(rule, screen) for rule in (*unique, *rising, *search(screen)))


def search(screen: Screen) -> list[StoredRule]:
    """The rules among the columns that are kept, each after those that set its inputs.

    In a node table, only orders are looked for.
    """
    if screen.kept.is_empty() or len(screen.kept) < FEWEST_ROWS:
        return []
    sample = Sample(screen)
    plan = _Plan(sample)
    with np.errstate(all="ignore"):
        if screen.table == "events":
            _add_formulas(plan)
        order = plan.order()
        for name in plan.open(sample.numbers):
            earlier = [other for other in order[: order.index(name)] if other in sample.numbers]
            plan.add(Bound.find(name, plan.usable(name, earlier), sample))
    sides = [side for name in sample.lags if name in sample.columns and (side := Side.find(name, sample))]
    dates = (Precedes.find(name, screen) for name in screen.dates if name in sample.columns)
    return [*sides, *filter(None, dates), *(plan.rules[name] for name in order if name in plan.rules)]


class _Plan:
    """The rules found so far."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.rules: dict[str, StoredRule] = {}
        self._dependants: dict[str, list[str]] = defaultdict(list)
        self._copies: set[str] = set()

    def open(self, names: Collection[str]) -> list[str]:
        """Those that may still get a rule. A label is always drawn."""
        return [name for name in names if name not in self.rules and name != self.sample.log.layout.label]

    def usable(self, name: str, names: Collection[str]) -> list[str]:
        """Those that a rule for `name` may use: none that depends on it, and no copy of another."""
        barred, waiting = set(), [name]
        while waiting:
            barred.add(column := waiting.pop())
            waiting += [each for each in self._dependants[column] if each not in barred]
        return [other for other in names if other not in barred and other not in self._copies]

    def add(self, rule: StoredRule | None) -> None:
        """Take a rule, unless it would make a column vary that belongs to a node or a tie."""
        if rule is None:
            return
        if rule.inputs and not isinstance(rule, Counter) and (owner := self.sample.owner(rule.column)):
            allowed = {owner, "source", "target", "tie"} if owner == "arc" else {owner}
            if any(self.sample.owner(name) not in allowed for name in rule.inputs):
                return
        self.rules[rule.column] = rule
        for name in rule.inputs:
            self._dependants[name].append(rule.column)
        if isinstance(rule, Equal):
            self._copies.add(rule.column)

    def order(self) -> list[str]:
        """The columns that rules set or use, inputs first, then the rest from coarsest to finest."""
        ruled = list(
            TopologicalSorter({name: rule.inputs for name, rule in self.rules.items()}).static_order()
        )
        return list(dict.fromkeys(ruled + sorted(self.sample.columns, key=self.sample.distinct.__getitem__)))


def _add_formulas(plan: _Plan) -> None:
    """The rules that decide a column."""
    sample = plan.sample
    for calendar in Calendar.find_all(sample):
        plan.add(calendar)
    _add_copies(plan)
    for name in plan.open(sample.numbers):
        if name not in sample.lags:
            counters = [each for each, rule in plan.rules.items() if isinstance(rule, Counter)]
            usable = plan.usable(name, sample.columns)
            plan.add(Rising.find(name, sample) or Counter.find(name, usable, counters, sample))
    _add_equations(plan)


def _add_copies(plan: _Plan) -> None:
    """Of two equal columns, the copy is the one with more blanks, or else the later one."""
    sample = plan.sample
    varied = [name for name in sample.columns if sample.distinct[name] > 1]
    varied.sort(key=lambda name: sample.columns[name].null_count())
    for name in plan.open(varied):
        plan.add(find_equal(name, plan.usable(name, varied[: varied.index(name)]), sample))


def _add_equations(plan: _Plan) -> None:
    """Each column of a relation can be worked out from the others. The best way wins, or the last column."""
    sample = plan.sample
    names = plan.open(sample.numbers)[::-1]
    found = [
        each for name in names if (each := find_equation(name, plan.usable(name, sample.columns), sample))
    ]
    for equation, _ in sorted(found, key=lambda each: each.rank):
        usable = plan.usable(equation.column, sample.columns)
        if set(equation.inputs) <= set(usable):
            plan.add(equation)
        elif again := find_equation(equation.column, usable, sample):
            plan.add(again.equation)
