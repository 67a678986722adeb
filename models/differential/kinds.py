"""Kinds of events: one category by the hour and the blank end of its rows, and the other columns by that.

Each is a noisy contingency table of rows, as in PrivBayes (Zhang et al., 2017).
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl
from scipy.special import entr

from tempoloom.models.differential.columns import Measured
from tempoloom.models.differential.questions import Answers, Axis
from tempoloom.models.differential.release import Kinds, Noisy
from tempoloom.models.differential.ties import NO_BLANK
from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.privacy.headings import words_of

SHARE = 0.45
"""Of the columns' budget. More parts the kinds more sharply, and shows fewer values of each column."""
_CLARITY = 40
"""The ties that it takes, in standard deviations of that share's noise. With fewer, no table would show."""
_CANDIDATES, _CHOICE, _OF_KIND = 4, 0.12, 0.33
"""How many categories are tried as the kind, and the parts of the share for that and for the one chosen."""
_HEADINGS, _HINT = {"category", "kind", "type"}, 0.15
"""What such a word in its name adds to a category's claim, in nats. More overrules clearer answers."""
_NUMBER = 3
"""A number's part of the rest, against 1 for another column, as its rows are spread over more cells."""
_MOST_VALUES = 24
"""That have a cell each. The rarer ones share the last."""
_CLEAR = 3.5
"""Standard deviations of noise that a block of cells must exceed. Fewer keep more, and make some up."""
_COUNTED, _CAP_CLARITY = 0.6, 400
"""Heavy ties count more until this share of the rows counts, or all rows are only so many times the noise."""


class Cells(NamedTuple):
    """A column's outcomes, which are its values and its ranges, as one side of a table."""

    axis: Axis
    cell: Ints
    """Per outcome. Blanks have the first."""
    counts: Doubles
    """Per outcome, from the column's own distribution."""

    @classmethod
    def of(cls, name: str, measured: Measured) -> Self:
        found, outcome = measured
        filled = np.array([value is not None for value in found.values], np.bool_)
        values = filled * filled.cumsum().clip(max=_MOST_VALUES)
        cell = np.append(values, values.max(initial=0) + 1 + np.arange(len(found.counts) - len(values)))
        chosen = outcome.replace_strict(dict(enumerate(cell.tolist())), default=None, return_dtype=pl.Int64)
        return cls(Axis(name, chosen, int(cell.max()) + 1), cell, np.array(found.counts))

    @property
    def totals(self) -> Doubles:
        return np.bincount(self.cell, self.counts).astype(np.float64)

    def shares(self, table: Doubles) -> list[list[float]]:
        """From [row, cell] to [row, outcome]. An empty row gets the column's own distribution."""
        found = table[:, self.cell] * self.counts / self.totals[self.cell].clip(1e-300)
        found[~found.any(axis=1)] = self.counts
        return [(row / row.sum()).round(6).tolist() for row in found]


class Context(NamedTuple):
    """What the noisy answers so far say of the rows."""

    weights: Ints
    """About those of the ties."""
    hours: Literal[1, 24]
    """24, or 1 where times have no hour of day."""
    ends: Bools
    """Whether there are rows with no blank end, with a blank source and with a blank target."""


def shows_kinds(answers: Answers, ties: int, share: float) -> bool:
    """Whether that share of the budget is worth spending on them."""
    return "category" in answers.roles["events"].values() and ties > _CLARITY * answers.sigma(share)


def measure_kinds(
    answers: Answers, columns: Mapping[str, Measured], context: Context, share: float
) -> Kinds | None:
    """None if no category has shown two values.

    The kind is the category that hours and ends tell most about or, without them, the most varied one.
    """
    roles, cap = answers.roles["events"], _cap(context.weights, answers.sigma(share))
    cells = {name: Cells.of(name, each) for name, each in columns.items()}
    cells = {name: each for name, each in cells.items() if np.count_nonzero(each.totals) > 1}
    categories = (name for name in cells if roles[name] == "category")
    candidates = sorted(categories, key=lambda name: -_entropy(cells[name].totals) - _hint(name))[
        :_CANDIDATES
    ]
    if not candidates:
        return None

    def by_context(name: str, cap: float, part: float) -> Doubles:
        noisy = answers.cross(cells[name].axis, context.hours, cap, share * part)
        return _by_context(noisy, context, cells[name].totals)

    name, left = candidates[0], 1.0
    if len(candidates) > 1 and context.hours * context.ends.sum() > 1:
        told = {each: _information(by_context(each, 1, _CHOICE / len(candidates))) for each in candidates}
        name, left = max(told, key=lambda each: told[each] + _hint(each)), 1 - _CHOICE
    parts = {each: _NUMBER if roles[each] == "number" else 1 for each in cells if each != name}
    kind, own = cells[name], _OF_KIND if parts else left
    table = by_context(name, cap, own)
    given = {name: kind.shares(_filled(table))}
    for each, part in parts.items():
        noisy = answers.cross(
            kind.axis, cells[each].axis, cap, share * (left - own) * part / sum(parts.values())
        )
        rows = [denoised(row, noisy.sigma, cells[each].totals) for row in noisy.table]
        given[each] = cells[each].shares(np.array(rows))
    return Kinds(column=name, hours=context.hours, kind=kind.cell.tolist(), given=given, blank=_blank(table))


def denoised(counts: Doubles, sigma: float, prior: Doubles) -> Doubles:
    """The cells that stand out of the noise, and then ever longer runs of the others that do as a whole.

    A run's count is shared out by the `prior`. What never stands out is 0, as is a cell whose prior is.
    """
    found, faint, width = np.zeros(len(counts)), prior > 0, 1
    while faint.any():
        total, size = (np.convolve(each, np.ones(width)) for each in (counts * faint, faint))
        score = total / np.sqrt(size.clip(1)) / sigma
        if score.max() > _CLEAR:
            stop = int(score.argmax()) + 1
            run = faint & (np.arange(len(counts)) < stop) & (np.arange(len(counts)) >= stop - width)
            found[run], faint = total[stop - 1] * prior[run] / prior[run].sum(), faint & ~run
        elif width >= len(counts):
            break
        else:
            width *= 2
    return found


def _by_context(noisy: Noisy, context: Context, votes: Doubles) -> Doubles:
    """[cell, blank end, hour]. A cell that shows nowhere has its share of the `votes` everywhere."""
    counts = noisy.table.reshape(len(votes), len(context.ends), context.hours)
    table = np.zeros(counts.shape)
    for cell, end in np.argwhere(np.outer(votes > 0, context.ends)):
        table[cell, end] = denoised(counts[cell, end], noisy.sigma, np.ones(context.hours))
    faint = ~table.any(axis=(1, 2))
    table[faint] = votes[faint, None, None] / (votes[~faint].sum() or 1) * table.sum(axis=0)
    return table


def _filled(table: Doubles) -> Doubles:
    """From [cell, blank end, hour] to [context, cell]. An hour without rows is like the nearest with some."""
    hours = np.arange(table.shape[2])
    apart = abs(hours[:, None] - hours)
    apart = np.minimum(apart, len(hours) - apart)
    ends = table.transpose(1, 2, 0)
    return np.vstack([rows[np.where(rows.any(axis=1), apart, np.inf).argmin(axis=1)] for rows in ends])


def _blank(table: Doubles) -> list[float]:
    """From [cell, blank end, hour] to `Kinds.blank`. An hour without rows has the share of all."""
    rows, whole = table.sum(axis=(0, 1)), table[:, NO_BLANK].sum(axis=0)
    if not 0 < whole.sum() < rows.sum():
        return []
    shares = np.where(rows > 0, whole / rows.clip(1e-300), whole.sum() / rows.sum())
    return [round(1 - share, 6) for share in shares.clip(0, 1).tolist()]


def _cap(weights: Ints, sigma: float) -> float:
    """The rows of one tie that count in full."""
    caps = np.geomspace(1, max(weights.max(initial=1), 1), 40)
    counted = np.array([weights.clip(max=cap).sum() for cap in caps])
    wanted = (counted >= _COUNTED * weights.sum()) | (counted / caps < _CAP_CLARITY * sigma)
    return float(caps[wanted.argmax()])


def _hint(name: str) -> float:
    return _HINT * bool(_HEADINGS.intersection(words_of(name)))


def _entropy(counts: Doubles) -> float:
    return float(entr(counts / max(counts.sum(), 1e-300)).sum())


def _information(table: Doubles) -> float:
    """The mutual information between the first axis and the others."""
    return _entropy(table.sum(axis=(1, 2))) + _entropy(table.sum(axis=0)) - _entropy(table)
