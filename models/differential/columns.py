"""Extra columns: the distribution of each, in which a tie counts once, as does a node."""

from math import sqrt
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.differential.questions import Answers
from tempoloom.models.differential.release import Distribution, Ids, Table
from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.layout import Column
from tempoloom.models.privacy import categories
from tempoloom.models.privacy.categories import OTHER
from tempoloom.models.profiling.profile import MARKS, WORDS
from tempoloom.models.schema import Role

_OCTAVES = 2.0 ** np.arange(-20, 62)
_MAGNITUDES = np.concatenate([-_OCTAVES[::-1], [0], _OCTAVES])
_CELLS, _MOST_DECIMALS = 24, 9
_CLEAR, _APART = 4, 5.5
"""Standard deviations of noise that a count must exceed. Fewer keep rarer values, and make some up.
A range of numbers beside the main values needs more, as one that is made up may lie many magnitudes off."""
_SHOWS = 3
"""The same for the blanks of a key and for its ids, where one that is made up does little harm."""
_NOTABLE = 0.05
"""The share of the values, beside the frequent ones, that is worth describing. Less may be noise."""
_FREQUENT, _FREQUENT_CODES = 0.2, 0.7
"""Of the share of numbers or of numeric codes, for frequent values. The histogram gets the rest."""
_BLANKS = 0.4
"""Of the share of a key, for how often it is blank. Its frequent values get the rest."""
_BY_ROWS, _ROWS_PRECISION = 0.2, 0.07
"""Of a column's share, for its blanks by rows, and the noise that is borne there so that heavy ties count."""
_ROUGH, _FINE, _DIGITS = 0.55, 0.27, 0.18
"""Of a histogram's share. More for the octaves keeps a column in a smaller log, and blurs its shape."""
_VALUE = pl.col("value")
TOO_RARE = "too few of its values show through the noise at this ε"
_NEVER: dict[Role, str] = {
    "free text": "it looks like free text",
    "second time": "a second time is not measured under differential privacy",
}


class Measured(NamedTuple):
    distribution: Distribution
    outcome: pl.Expr
    """To which of its counts a real value belongs, or null."""


def is_measured(role: Role, keep: bool) -> bool:
    """Whether a column is asked about at all. `keep` is whether keep_values names it."""
    return keep or role not in ("row id", *_NEVER)


def unmeasured(role: Role) -> Distribution:
    return (
        empty(_NEVER[role])
        if role in _NEVER
        else Distribution(values=[OTHER], edges=[], counts=[1], ids="row id")
    )


def empty(reason: str) -> Distribution:
    return Distribution(values=[None], edges=[], counts=[1], lost=reason)


_LOST = Measured(empty(TOO_RARE), pl.lit(None, pl.Int64))


def measure_column(
    answers: Answers, table: Table, column: Column, weights: Ints, share: float, risk: float, keep: bool
) -> Measured:
    """`weights` are about those of the voters. Blanks get their share of the rows, noise allowing."""
    caps = 2 ** np.arange(1, max(int(weights.max(initial=1)).bit_length(), 1))
    least = answers.sigma(share * _BY_ROWS) / _ROWS_PRECISION
    cap = max((int(cap) for cap in caps if weights.clip(max=cap).sum() / cap > least), default=1)
    part = 1 - _BY_ROWS * (cap > 1)
    found, outcome = _by_votes(answers, table, column, len(weights), share * part, risk, keep)
    counts = np.array(found.counts)
    blank = np.array([value is None for value in found.values] + [False] * (len(counts) - len(found.values)))
    if cap == 1 or not 0 < counts[blank].sum() < counts.sum():
        return Measured(found, outcome)
    filled = _filled(_VALUE.cast(pl.String)) if found.ids else _VALUE
    noisy = answers.count(table, column.name, filled.is_null().cast(pl.Int64), 2, share * _BY_ROWS, cap)
    rows = noisy.table.clip(noisy.sigma / 2)  # the votes have shown that there are both
    counts[blank] *= rows[1] / rows[0] * counts[~blank].sum() / counts[blank].sum()
    return Measured(found.model_copy(update={"counts": counts.tolist()}), outcome)


def _filled(ids: pl.Expr) -> pl.Expr:
    """Blank where an export wrote a placeholder."""
    return pl.when(~ids.is_in(MARKS + WORDS)).then(ids)


def _by_votes(
    answers: Answers, table: Table, column: Column, voters: int, share: float, risk: float, keep: bool
) -> Measured:
    """It is empty if under half of the values could be described. `voters` is about how many there are."""
    role, is_number = answers.roles[table][column.name], column.kind == "decimal"
    number = pl.when(_VALUE.cast(pl.Float64) == 0).then(0.0).otherwise(_VALUE.cast(pl.Float64))  # never -0.0
    text = (number if is_number else _VALUE).cast(pl.String)
    if role in ("key", "reference") and not keep:
        return _measure_ids(answers, table, column.name, text, share, risk)
    key = pl.concat_str(pl.lit("="), text).fill_null("")
    part = (_FREQUENT if role == "number" else _FREQUENT_CODES) if is_number else 1
    found = answers.frequent(table, column.name, key, share * part, risk)
    ranked = sorted(found, key=lambda key: -found[key])
    values: list[str | None] = [key[1:] if key else None for key in ranked]
    counts: list[float] = [found[key] for key in ranked]
    edges: list[float] = []
    decimals, rest, beyond = 0, voters - sum(counts), pl.lit(None, pl.Int64)
    if is_number and rest > _NOTABLE * voters:
        other = ~key.is_in(ranked)
        rare, blank = pl.when(other).then(number), other & _VALUE.is_null()
        least = _CLEAR if rest > voters / 2 else _APART
        edges, more, decimals = _histogram(
            answers, table, column.name, rare, blank, share * (1 - part), least
        )
        values, counts = [*values, None], counts + more
        beyond = len(ranked) + _range_of(rare, blank, np.array(edges))
    if sum(counts) < max(voters / 2, 1) or not (edges or any(value is not None for value in values)):
        return _LOST
    if is_number:
        decimals = max([decimals, *(_decimals(float(value)) for value in values if value)])
    shown = {value: count for value, count in zip(values, counts, strict=False) if value is not None}
    screened = _screened(shown, column, role)
    labels = {} if keep else categories.stand_ins([screened], shown)
    values = [value and labels.get(value, value) for value in values]
    if column.kind == "text" and rest > _NOTABLE * voters:
        values, counts, beyond = [*values, OTHER], [*counts, rest], pl.lit(len(ranked))
    described = Distribution(
        values=values,
        edges=edges,
        counts=counts,
        decimals=decimals,
        stand_ins=len(labels),
        screened_kept=len(screened) - len(labels),
    )
    return Measured(described, _place(key, ranked).fill_null(beyond))


def _place(text: pl.Expr, texts: list[str]) -> pl.Expr:
    return text.replace_strict(
        pl.Series(texts, dtype=pl.String), range(len(texts)), default=None, return_dtype=pl.Int64
    )


def _range_of(number: pl.Expr, blank: pl.Expr, edges: Doubles) -> pl.Expr:
    """0 for a blank, and otherwise the number of edges that it has reached, if any."""
    cell = pl.lit(pl.Series(edges)).search_sorted(number, "right").cast(pl.Int64)
    return pl.when(blank).then(0).when(number.is_finite() & (cell > 0)).then(cell)


def _screened(shown: dict[str, float], column: Column, role: Role) -> dict[str, float]:
    """The released values that may name someone. The column is judged as a whole, and by these alone."""
    if role not in ("category", "number"):
        return shown
    harmless = categories.harmless(shown, column.name) if column.kind == "text" else shown
    return {value: count for value, count in shown.items() if value not in harmless}


def _measure_ids(
    answers: Answers, table: Table, column: str, text: pl.Expr, share: float, risk: float
) -> Measured:
    """The shares of a key's blanks, of its frequent values, which get numbers, and of the others."""
    role: Ids = "reference" if answers.roles[table][column] == "reference" else "key"
    text = _filled(text)
    part = _BLANKS if role == "key" else 1
    noisy = answers.count(table, column, text.is_not_null().cast(pl.Int64), 2, share * part)
    blank, filled = np.where(noisy.table > _SHOWS * noisy.sigma, noisy.table, 0).tolist()
    if not filled:
        return _LOST
    found = answers.frequent(table, column, text, share * (1 - part), risk) if role == "key" else {}
    ranked = sorted(found, key=lambda key: -found[key])
    counts: list[float] = [found[key] for key in ranked]
    rest = filled - sum(counts)
    rest *= rest > _SHOWS * noisy.sigma * sqrt(1 + len(counts))
    values = [None, OTHER, *map(str, range(len(counts)))]
    described = Distribution(values=values, edges=[], counts=[blank, abs(rest), *counts], ids=role)
    return Measured(described, (2 + _place(text, ranked)).fill_null(text.is_not_null().cast(pl.Int64)))


def _histogram(
    answers: Answers, table: Table, column: str, number: pl.Expr, blank: pl.Expr, share: float, least: float
) -> tuple[list[float], list[float], int]:
    """Edges, counts and decimals: first by octaves, and then in cells of about equal counts.

    The first count is of the values that are `blank`. The clearest range must stand out by `least` sigmas.
    """

    def count(edges: Doubles, part: float) -> tuple[float, Doubles, float]:
        noisy = answers.count(table, column, _range_of(number, blank, edges), len(edges), share * part)
        return noisy.value, noisy.table[1:], noisy.sigma

    blanks, rough, sigma = count(_MAGNITUDES, _ROUGH)
    blanks, rough = blanks * (blanks > _CLEAR * sigma), rough * _in_clear_runs(rough / sigma, least)
    if not rough.any():
        return [], [blanks], 0
    cells = int(np.clip(rough.sum() / sigma / 6, 1, _CELLS))
    parts = np.ceil(cells * rough / rough.sum()).astype(int)
    pieces = [np.linspace(_MAGNITUDES[k], _MAGNITUDES[k + 1], parts[k] + 1) for k in np.flatnonzero(parts)]
    edges = np.unique(np.concatenate(pieces))
    _, fine, fine_sigma = count(edges, _FINE)
    # Least squares on both answers: an octave's cells share out what their sum lacks of its count.
    octave = np.searchsorted(_MAGNITUDES, edges[:-1], side="right") - 1
    lacking = (rough - np.bincount(octave, fine, len(rough))) / (parts + (sigma / fine_sigma) ** 2)
    counts = (fine + lacking[octave]).clip(0) * (parts[octave] > 0)

    needed = pl.sum_horizontal(number.round(digits) != number for digits in range(_MOST_DECIMALS))
    noisy = answers.count(
        table, column, pl.when(number.is_finite()).then(needed), _MOST_DECIMALS + 1, share * _DIGITS
    )
    common = noisy.table >= min(max(_CLEAR * noisy.sigma, _NOTABLE * counts.sum()), noisy.table.max())
    return edges.tolist(), [blanks, *counts.tolist()], int(np.flatnonzero(common)[-1])


def _in_clear_runs(sigmas: Doubles, least: float) -> Bools:
    """The cells in a run above the noise that stands out as a whole, though none of them may by itself."""
    above = sigmas > 1
    run = np.cumsum(~above)
    total, length = np.bincount(run, sigmas * above), np.bincount(run, above)
    score = total / np.sqrt(length.clip(1))
    return np.asarray(above & (score >= np.clip(score.max(), least, _APART))[run])


def _decimals(value: float) -> int:
    return sum(round(value, digits) != value for digits in range(_MOST_DECIMALS))


def as_drawn(column: Column, found: Distribution) -> Column:
    """A public column, with what was measured of its form."""
    if found.ids and column.kind != "text":
        return column.model_copy(update={"kind": "integer"})
    if column.kind != "decimal":
        return column
    large = any(value and not abs(float(value)) < 2**62 for value in found.values)
    return column.model_copy(
        update={"decimals": found.decimals} if found.decimals or large else {"kind": "integer"}
    )


def draw_outcomes(table: list[list[float]], row: Ints, rng: np.random.Generator) -> Ints:
    """For each of these rows of a table of counts, one of its cells."""
    choice, level, bounds = np.zeros(len(row), np.int64), rng.random(len(row)), np.cumsum(table, axis=1)
    for each in np.flatnonzero(np.bincount(row)):
        choice[row == each] = np.searchsorted(bounds[each] / bounds[each, -1], level[row == each], "right")
    return choice


def draw_column(column: Column, found: Distribution, rows: int, rng: np.random.Generator) -> pl.Series:
    """By itself."""
    return values_of(column, found, draw_outcomes([found.counts], np.zeros(rows, np.int64), rng), rng)


def values_of(column: Column, found: Distribution, choice: Ints, rng: np.random.Generator) -> pl.Series:
    """A value for each outcome. A column of ids comes as labels, for which ids are yet to be issued."""
    drawn = pl.Series(column.name, [*found.values, None], pl.String).gather(
        choice.clip(max=len(found.values))
    )
    if found.ids or column.kind == "text":
        return drawn
    if column.kind == "boolean":
        return drawn == "true"
    drawn = drawn.cast(pl.Float64, strict=False)
    if found.edges:
        place = choice - len(found.values) + rng.random(len(choice))
        between = np.interp(place, np.arange(len(found.edges)), found.edges)
        whole = np.floor(between) if column.kind == "integer" else between.round(found.decimals)
        drawn = drawn.zip_with(pl.Series(place < 0), pl.Series(whole))
    return drawn.cast(pl.Int64, strict=False) if column.kind == "integer" else drawn
