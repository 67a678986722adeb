"""Suggests sums of many columns, such as a bill's total, where least squares leave nothing but rounding."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from tempoloom.models.attributes.rules.equations import Formula, tolerance
from tempoloom.models.attributes.rules.rule import FEWEST_ROWS
from tempoloom.models.attributes.rules.sample import Sample
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.privacy.headings import words_of

MOST_TERMS, MOST_CONSTANTS = 12, 5
CODES = {"id", "code", "type", "flag", "status"}
"""Words that name no amount. The values of a constant column cannot show that."""
NEAR_MISS = 0.05
"""A fit whose usual error is below this share of the spread is tried again without its worst rows."""


def long_sums(
    name: str, names: list[str], constants: list[str], rows: Ints, sample: Sample
) -> Iterator[Formula]:
    """Sums of the columns that vary, `names`, and of those that do not, which give column `name`."""
    rows = np.unique(np.concatenate([rows, *map(sample.nonzero, names)]))
    rows = rows[np.nan_to_num(sample.numbers[name][rows]) != 0]
    # Of a fee and the code that decides it, the fee is the operand.
    names = sorted(names, key=lambda each: sample.columns[each].dtype.is_integer())
    goal, x = sample.numbers[name][rows], np.vstack([np.ones(len(rows)), sample.matrix(names, rows)])
    sizes = abs(x).max(axis=1)
    usable = np.flatnonzero(np.isfinite(sizes) & (sizes > 0))
    if len(rows) < len(usable) + FEWEST_ROWS:
        return
    design = x[usable] / sizes[usable, None]
    independent = abs(np.linalg.qr(design.T).R.diagonal()) > 1e-9
    usable, slack = usable[independent], tolerance(goal, sample.decimals(name))
    if (effects := _exact_fit(design[independent], goal, slack)) is None:
        return
    terms = np.flatnonzero(abs(effects[1:]) > 4 * slack.max()) + 1
    weights = {names[usable[term] - 1]: effects[term] / sizes[usable[term]] for term in terms}
    flat = _flat_terms(effects[0], constants, float(slack.max()), sample)
    if weights and 1 < len(weights | flat) <= MOST_TERMS and np.isfinite(list(weights.values())).all():
        ordered = [
            (each, (weights | flat)[each]) for each in sample.columns if each in weights or each in flat
        ]
        for digits in (1, 3, 5):
            yield Formula(weights={each: float(f"{k:.{digits}g}") for each, k in ordered})


def _exact_fit(design: Doubles, goal: Doubles, slack: Doubles) -> Doubles | None:
    """The effects of [term, row] that give most rows, in spite of a few wrong ones."""
    kept = np.ones(len(goal), bool)
    for _ in range(4):
        effects = np.linalg.lstsq(design.T[kept], goal[kept], rcond=None)[0]
        errors = abs(effects @ design - goal)
        if np.median(errors - slack) <= 0 and (errors <= 4 * slack)[kept].all():
            return np.asarray(effects)
        if not np.median(errors) < NEAR_MISS * goal.std():
            break
        kept = errors <= np.maximum(np.quantile(errors, 0.9), slack)
    return None


def _flat_terms(amount: float, constants: list[str], slack: float, sample: Sample) -> dict[str, float]:
    """The fewest constant columns, each with its sign, that add up to an amount. There may be none."""
    values = {
        name: np.nanmax(sample.constants[name]) for name in constants if CODES.isdisjoint(words_of(name))
    }
    names = [name for name in reversed(values) if values[name]][:MOST_CONSTANTS]
    for signs in sorted(
        product((0, 1, -1), repeat=len(names)), key=lambda signs: (signs.count(-1), sum(map(abs, signs)))
    ):
        if abs(np.dot(signs, [values[name] for name in names]) - amount) <= slack:
            return {name: sign for name, sign in zip(names, signs, strict=True) if sign}
    return {}
