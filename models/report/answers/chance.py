"""A question's result on a log, and how far from the real one other real people's could be."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from tempoloom.models.compiled import kernel
from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.report.answers.people import People
from tempoloom.models.report.answers.questions import Question

POINTS = 0.02
"""What a share may be off by, on top of the tolerance."""
FALSE_ALARMS = 0.02
"""How often other real people may fail a question, by Bonferroni's bound over its lines."""
NEGLIGIBLE = 0.03
"""A smaller share that too few people have is taken for none, so that it can be judged and shown."""


class Tally(NamedTuple):
    """The lines of a result: one for each group, or for each option within each group."""

    line: Ints
    """Per row, or -1."""
    sum: Doubles
    size: Doubles
    """The sum of absolute values."""
    base: Doubles
    """What both are divided by: the rows of a mean, the group of a share, or the scale of a total."""
    variance: Doubles | float = 0
    """Of another log's shares, from one draw of its own people to another."""

    @classmethod
    def of(cls, question: Question, scale: float = 1) -> Self:
        line, values, width = question.groups.codes, question.values, question.width
        if question.options:
            line = np.where((line | question.options.codes) < 0, -1, line * width + question.options.codes)
        if values is not None:
            line = np.where(np.isnan(values), -1, line)
        count, place = len(question.groups.phrases) * width, line + 1

        def add(weights: Doubles | None) -> Doubles:
            return np.bincount(place, weights, count + 1)[1:].astype(np.float64)

        total = add(values)
        size = total if values is None else add(np.abs(values))
        if question.form == "share":
            return cls(line, total, size, total.reshape(-1, width).sum(axis=1).repeat(width))
        return cls(line, total, size, add(None) if question.form == "mean" else np.full(count, float(scale)))

    @property
    def answers(self) -> Doubles:
        """NaN where a log has no such rows."""
        return over(self.sum, self.base, np.nan)

    @property
    def sizes(self) -> Doubles:
        """What the answers would be if no value were negative."""
        return over(self.size, self.base)


@dataclass(frozen=True, eq=False)
class Truth:
    """The real result. Every array has a value per line."""

    question: Question
    tally: Tally
    people: People

    @cached_property
    def answers(self) -> Doubles:
        answers = self.tally.answers
        return np.where(self._negligible, answers.round(), answers)

    @cached_property
    def behind(self) -> Doubles:
        """The effective number of people. An empty line of a total rests on all."""
        tally, (squares, _, base_squares) = self.tally, self._moments
        if self.question.form == "total":
            return over(tally.size**2, squares, self.people.count)
        group = over(tally.base**2, base_squares)
        return (
            group
            if self.question.form == "share"
            else np.minimum(group, over(tally.size**2, squares, np.inf))
        )

    @cached_property
    def judged(self) -> Bools:
        """The lines that have words, and rest on enough people."""
        groups, options = self.question.groups.phrases, self.question.options
        named = [
            np.array([phrase is not None for phrase in each])
            for each in (groups, options.phrases if options else [""])
        ]
        return np.asarray(np.outer(named[0], named[1]).ravel() & (self.behind >= MIN_NODES))

    @cached_property
    def variance(self) -> Doubles:
        """From one draw of people to another: a quarter of the mean squared gap between two halves' answers.

        Over all the ways to halve the people, that has a closed form for a total. A ratio is taken to first
        order. Where no real person adds to a total, one other might.
        """
        tally, (squares, products, base_squares) = self.tally, self._moments
        if self.question.form == "total":
            one = squares[self.judged].sum() / (tally.size[self.judged].sum() or 1)
            return np.where(tally.size > 0, squares - tally.sum**2 / self.people.count, one**2).clip(0)
        ratio = np.nan_to_num(tally.answers)
        return over(squares - 2 * ratio * products + ratio**2 * base_squares, tally.base**2).clip(0)

    def allowed(self, other: Tally, tolerance: float) -> tuple[Doubles, Doubles]:
        """The least and the greatest answer of another log that would be right."""
        # A smaller log varies more, but replicas vary no less.
        errors = self._errors * np.sqrt(1 + over(self.tally.base, other.base, 1).clip(1))
        spread, answers = errors * np.sqrt(self.variance), self.answers
        if self.question.form == "share":
            either = self._errors * np.sqrt(np.where(self._negligible, 0, self.variance) + other.variance)
            return self._shares(
                errors, np.maximum(either, POINTS + tolerance * np.minimum(answers, 1 - answers))
            )
        # Sums vary by factors, so chance never excuses losing all of one, unless its terms cancel.
        size = self.tally.sizes
        factor = np.exp(over(spread, size).clip(max=10))
        away = np.where(size > 0, size * (factor - 1), spread)
        toward = np.where(np.abs(answers) < size / 2, away, size * (1 - 1 / factor))
        away, toward = (np.maximum(each, (tolerance + 1e-9) * size) for each in (away, toward))
        return answers - np.where(answers < 0, away, toward), answers + np.where(answers < 0, toward, away)

    def may_show(self, at: int) -> bool:
        """Whether a line tells of no one in particular, and nor does the rest, which its total would give."""
        question, line = self.question, self.tally.line
        sizes = None if question.values is None else np.abs(question.values)
        own, first = line == at, at - at % question.width
        whole = (first <= line) & (line < first + question.width) if question.options else line >= 0
        parts = [whole] if self._negligible[at] else [own, whole & ~own]
        weighed = [sizes, None] if question.form == "mean" else [sizes]
        return all(self.people.may_tell(np.flatnonzero(rows), each) for rows in parts for each in weighed)

    def _shares(self, errors: Doubles, slack: Doubles) -> tuple[Doubles, Doubles]:
        """On the arcsine scale, where only the number of trials counts. For 0 or 1, those are the people."""
        share = self.answers
        trials = np.where(self._negligible, self.behind, over(share * (1 - share), self.variance, np.inf))
        angle, turn = np.arcsin(np.sqrt(share)), errors / 2 / np.sqrt(trials.clip(1))
        low, high = (np.sin((angle + each).clip(0, np.pi / 2)) ** 2 for each in (-turn, turn))
        return np.minimum(low, share - slack).clip(0), np.maximum(high, share + slack).clip(max=1)

    @cached_property
    def _errors(self) -> Doubles:
        """Standard errors that chance may reach, by Student's t, as few people show their spread badly."""
        level = 1 - FALSE_ALARMS / 2 / max(self.judged.sum(), 1)
        return np.asarray(stdtrit(self.behind.clip(MIN_NODES) - 1, level))

    @cached_property
    def _negligible(self) -> Bools:
        tally, (squares, products, base_squares) = self.tally, self._moments
        if self.question.form != "share":
            return np.zeros(len(squares), np.bool_)
        few = 2 * tally.sum < tally.base
        side = np.where(few, tally.sum, tally.base - tally.sum)
        behind = over(side**2, np.where(few, squares, base_squares - 2 * products + squares))
        return np.asarray((side < NEGLIGIBLE * tally.base) & (behind < MIN_NODES))

    @cached_property
    def _moments(self) -> tuple[Doubles, Doubles, Doubles]:
        question, tally = self.question, self.tally
        line, by_rows = tally.line.astype(np.int32), question.form == "mean"  # narrow, to stay in the cache
        return _moments(*self.people.runs, line, question.values, len(tally.sum), question.width, by_rows)


def over(top: Doubles, bottom: Doubles, otherwise: float = 0) -> Doubles:
    return np.asarray(np.divide(top, bottom, out=np.full(len(top), float(otherwise)), where=bottom > 0))


@kernel
def _moments(
    order: Ints, offsets: Ints, line: Index, values: Doubles | None, lines: int, width: int, by_rows: bool
) -> tuple[Doubles, Doubles, Doubles]:
    """Per line, the sums over people of x², xy and y²: x is a person's sum there, and y that in its group.

    If `by_rows`, y counts the person's rows.
    """
    squares, products, base_squares = np.zeros(lines), np.zeros(lines), np.zeros(lines // width)
    x, y, group = np.zeros(lines), np.zeros(lines // width), np.arange(lines) // width
    touched, is_touched = np.zeros(lines, np.int64), np.zeros(lines, np.bool_)
    for person in range(len(offsets) - 1):
        count = 0
        for place in range(offsets[person], offsets[person + 1]):
            at, value = line[order[place]], 1.0 if values is None else values[order[place]]
            if at >= 0:
                x[at] += value
                y[group[at]] += 1.0 if by_rows else value
                if not is_touched[at]:
                    touched[count], is_touched[at] = at, True
                    count += 1
        for at in touched[:count]:
            squares[at] += x[at] ** 2
            products[at] += x[at] * y[group[at]]
        for at in touched[:count]:
            base_squares[group[at]] += y[group[at]] ** 2
            x[at], y[group[at]], is_touched[at] = 0, 0, False
    return squares, products, base_squares[group]
