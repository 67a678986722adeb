"""Finds the equations that a log keeps. A few rows suggest formulas, and the whole sample tests them."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.attributes.rows import at_most
from tempoloom.models.attributes.rules.equations import Case, Equal, Equation, Formula, agree, tolerance
from tempoloom.models.attributes.rules.rule import FEWEST_ROWS, NEARLY_ALL, share_kept
from tempoloom.models.attributes.rules.sample import Sample
from tempoloom.models.attributes.rules.sums import long_sums
from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES

PROBES = 64
"""Rows on which every pair of operands is tried. More would find formulas of rarer categories."""
SUGGESTIONS = 3
"""Of each kind of formula, how many go on to be tested."""
MOST_FACTORS, MOST_CATEGORIES = 12, 32
LEAST_COVERED = 0.1
"""The share of a column that the formulas of its categories must explain."""


class Found(NamedTuple):
    equation: Equation
    explained: float
    """The share of the column's values."""

    @property
    def rank(self) -> tuple[float, int, tuple[int, int]]:
        """The lowest is best: it explains the most, in the simplest way."""
        cases = self.equation.cases
        return -round(self.explained, 2), len(cases), max(case.formula.awkwardness for case in cases)


def find_equal(name: str, among: Collection[str], sample: Sample) -> Equal | None:
    """A column that `name` copies, also in the rows where it does not have its commonest value."""
    column = sample.columns[name]
    telling = (column != column.drop_nulls().mode().sort()[0]).fill_null(False)
    probes = at_most(np.flatnonzero(telling.to_numpy()), PROBES)
    for other in sample.near(name, among):
        theirs = sample.columns[other]
        if name in sample.numbers and other in sample.numbers:
            alike = (sample.numbers[name][probes] == sample.numbers[other][probes]).mean() > 0.5
        else:
            alike = column.dtype == theirs.dtype
        sizes = {sample.lags[each].size if each in sample.lags else None for each in (name, other)}
        if alike and len(sizes) == 1:
            same = column == theirs
            if share_kept(same) >= NEARLY_ALL and share_kept(same.filter(telling)) >= NEARLY_ALL:
                return Equal(column=name, other=other)
    return None


def find_equation(name: str, among: Collection[str], sample: Sample) -> Found | None:
    """The best equation that gives `name` from columns `among`."""
    actual, decimals = sample.numbers[name], sample.decimals(name)
    operands = sample.near(
        name, [other for other in among if other in sample.numbers and other not in sample.codes]
    )
    nonzero = np.flatnonzero(np.isfinite(actual) & (actual != 0))
    if not operands or len(nonzero) < FEWEST_ROWS:
        return None
    with np.errstate(all="ignore"):
        formulas = list(_suggestions(actual, decimals, operands, nonzero, sample))
        constants = [other for other in among if other in sample.constants]
        formulas += long_sums(name, operands, constants, at_most(nonzero, 8 * len(operands) + PROBES), sample)
    if not formulas:
        return None
    formulas.sort(key=lambda formula: (len(formula.weights), formula.awkwardness))
    trial = _Trial(name, formulas, decimals, sample)
    forms = [False, True] if (actual == 0).any() else [False]
    found = [each for sparse in forms if (each := trial.run(None, sparse))]
    if not found or found[0].equation.sparse:
        few = [c for c in among if 1 < sample.distinct[c] <= MOST_CATEGORIES and c not in sample.lags]
        for by in sample.near(name, few)[:MOST_CATEGORIES]:
            found += [each for sparse in forms if (each := trial.run(by, sparse))]
    return min(found, key=lambda each: each.rank, default=None)


class _Trial:
    """Some formulas for one column, worked out on the rows where it is filled."""

    def __init__(self, name: str, formulas: list[Formula], decimals: int, sample: Sample) -> None:
        self.name, self.formulas, self.decimals, self.sample = name, formulas, decimals, sample
        self.rows = np.flatnonzero(np.isfinite(sample.numbers[name]))
        self.actual = sample.numbers[name][self.rows]
        operands = [sample.matrix(list(formula.weights), self.rows) for formula in formulas]
        results = np.array([formula.evaluate(x) for formula, x in zip(formulas, operands, strict=True)])
        self.applies = ~np.isnan(results)
        self.clips = (results < 0) & (self.actual == 0) & (self.actual.min() == 0)
        # Only an overdraft shows that results stop at 0. A row of zeros has many explanations.
        self.clips &= (self.clips & [(x != 0).all(axis=0) for x in operands]).any(axis=1, keepdims=True)
        self.hits = agree(results, self.actual, decimals) | self.clips
        values, counts = np.unique(self.actual, return_counts=True)
        self.telling = self.actual != values[counts.argmax()]
        """The commonest value proves nothing: two columns of mostly zeros agree in most rows."""

    def run(self, by: str | None, sparse: bool) -> Found | None:
        labels, group = self._groups(by)
        tried = self.applies & (group >= 0) & ((self.actual != 0) | (not sparse))
        hits = self.hits & tried
        member = (group[:, None] == np.arange(len(labels))).astype(np.float32)

        def count(flags: Bools) -> Doubles:
            """[formula, category]"""
            return np.asarray(flags.astype(np.float32) @ member, np.float64)

        right = count(hits)
        valid = right >= np.maximum(NEARLY_ALL * count(tried), 1)
        if not (valid & (right >= FEWEST_ROWS)).any():
            return None
        evidence = count(hits & self.telling & ~self.clips)
        valid &= count(hits & self.telling) >= NEARLY_ALL * count(tried & self.telling)
        # A category too small to prove a formula may take one that another category has proved.
        valid &= (valid & (evidence >= FEWEST_ROWS)).any(axis=1, keepdims=True) | self._siblings(
            valid, evidence
        )
        for each in np.flatnonzero(valid.any(axis=1)):
            shown = hits[each] & ~self.clips[each] & np.append(valid[each], False)[group]
            valid[each] &= not self._uses_a_code(self.formulas[each], self.rows[shown])
        choice = np.where(
            valid.any(axis=0) & self._anonymous(group, len(labels)), (right * valid).argmax(0), -1
        )
        chosen = np.append(choice, -1)[group]
        explained = (chosen >= 0) & hits[chosen, np.arange(len(group))]
        share = explained.sum() / (np.count_nonzero(self.actual) if sparse else len(group))
        if share < LEAST_COVERED or self._is_a_lookup(group[explained], self.actual[explained]):
            return None
        cases = tuple(
            Case(formula=self.formulas[each], categories=tuple(labels.filter(choice == each)) if by else ())
            for each in np.unique(choice[choice >= 0])
        )
        clipped = (explained & self.clips[chosen, np.arange(len(group))]).any()
        equation = Equation(
            column=self.name,
            cases=cases,
            by=by,
            decimals=self.decimals,
            sparse=sparse,
            below_zero="clipped" if clipped else "allowed" if self.actual.min() < 0 else "avoided",
        )
        # Past NEARLY_ALL, a formula that happens to fit a few wrong rows must not beat a simpler one.
        return Found(equation, (1 if share >= NEARLY_ALL and not by else share) - 0.02 * sparse)

    def _uses_a_code(self, formula: Formula, rows: Ints) -> bool:
        """Whether an operand has one value wherever the formula holds, and so only stands for a constant."""
        for name, weight in formula.weights.items():
            if name in self.sample.numbers and (
                self.sample.columns[name].dtype.is_integer() or abs(weight) != 1
            ):
                values = self.sample.numbers[name][rows]
                if values.any() and np.ptp(values) == 0:
                    return True
        return False

    def _siblings(self, valid: Bools, evidence: Doubles) -> Bools:
        """[formula, category]: where three rows show a formula with the operands of a proved one."""
        proved = np.flatnonzero((valid & (evidence >= FEWEST_ROWS)).any(axis=1))
        operands = [frozenset(formula.weights) for formula in self.formulas]
        known = {operands[each] for each in proved}
        return np.asarray(np.array([each in known for each in operands])[:, None] & (evidence >= 3))

    def _groups(self, by: str | None) -> tuple[pl.Series, Ints]:
        """The categories as text, and each row's place among them, or -1 for a blank."""
        if by is None:
            return pl.Series([""]), np.zeros(len(self.rows), np.int64)
        labels, group = self.sample.categories(by)
        return labels, group[self.rows]

    def _anonymous(self, group: Ints, groups: int) -> Bools:
        """A factor or a category that is stored must be that of enough nodes."""
        holders = self.sample.holders.take(self.rows[group >= 0])
        return holders.shared(group[group >= 0], groups) | (self.sample.log.node_count < MIN_NODES)

    @staticmethod
    def _is_a_lookup(group: Ints, values: Doubles) -> bool:
        """Whether the category all but decides the value, so that any formula could seem to hold."""
        return pl.DataFrame([group, values]).n_unique() < 2 * len(np.unique(group)) + 1


def _suggestions(
    actual: Doubles, decimals: int, names: list[str], nonzero: Ints, sample: Sample
) -> Iterator[Formula]:
    probes = at_most(nonzero, PROBES)
    goal, x = actual[probes], sample.matrix(names, probes)
    x[x == 0] = np.nan  # adding nothing would fit any copy
    slack = tolerance(goal, decimals)

    sums = (abs(x[:, None] + sign * x - goal) <= slack for sign in (1, -1))
    for a, b in dict.fromkeys(tuple(sorted(pair)) for pair in _best_pairs(np.logical_or(*sums))):
        for first, second in ((1, 1), (1, -1), (-1, 1)):
            yield Formula(weights={names[a]: first, names[b]: second})
        yield from (Formula(weights={names[each]: 1}) for each in (a, b))

    sizes, margin = np.log10(abs(x)), np.minimum(slack / abs(goal), 0.01) / np.log(10)
    for power in (1, -1):
        exponent = np.log10(abs(goal)) - sizes[:, None] - power * sizes  # units differ by powers of ten
        hits = abs(exponent - exponent.round()) <= margin
        for a, b in _best_pairs(hits):
            row = np.flatnonzero(hits[a, b])[hits[a, b].sum() // 2]
            factor = np.sign(goal[row] * x[a, row] * x[b, row]) * 10.0 ** exponent[a, b, row].round()
            if np.isfinite(factor) and (power < 0 or a < b):
                yield Formula(weights={names[a]: 1, names[b]: power}, factor=factor)

    ratios = np.sort(goal / x, axis=1)
    alike = (np.diff(ratios, axis=1) <= np.median(slack / abs(goal)) * abs(ratios[:, 1:])).mean(axis=1)
    for a in np.argsort(-alike, kind="stable")[:SUGGESTIONS]:
        if alike[a] > 0.4:
            factors = _factors(actual[nonzero], sample.numbers[names[a]][nonzero], decimals)
            yield from (Formula(weights={names[a]: factor}) for factor in islice(factors, MOST_FACTORS))


def _best_pairs(hits: Bools) -> list[tuple[int, int]]:
    """The pairs of operands with the most hits, from [operand, operand, probe]."""
    counts = hits.sum(axis=2) * ~np.eye(len(hits), dtype=bool)
    best = np.argsort(-counts.ravel(), kind="stable")[: 2 * SUGGESTIONS]
    return [divmod(int(pair), len(hits)) for pair in best if counts.flat[pair] >= 3]


def _factors(actual: Doubles, operand: Doubles, decimals: int) -> Iterator[float]:
    """Round factors that turn `operand` into `actual` in several rows. The largest rows fix them best."""
    rows = at_most(np.flatnonzero(np.isfinite(actual / operand)), 2000)
    rows = rows[np.argsort(-abs(actual[rows]))]
    for _ in range(2 * MOST_FACTORS):
        if len(rows) < 3:
            return
        ratio = actual[rows[0]] / operand[rows[0]]
        rounded = np.array(
            [[float(f"{k:.{digits}g}") for k in (ratio, 1 / ratio)] for digits in range(1, 10)]
        )
        factors = (rounded ** [1, -1]).ravel()
        hits = agree(factors[:, None] * operand[rows], actual[rows], decimals)
        best = int((hits.sum(axis=1) * hits[:, 0]).argmax())
        if hits[best].sum() >= 3 and np.isfinite(factors[best]):
            yield float(factors[best])
        rows = rows[1:][~hits[best, 1:]]
