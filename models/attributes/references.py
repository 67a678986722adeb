"""Which earlier row a reference names: one that fits it by its ends, its kind and its wait."""

from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.dependence.scopes import SCOPES, keys_of
from tempoloom.models.attributes.rows import NOBODY, Rows
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped
from tempoloom.models.layout import Frozen

RELATIONS = ("reverse", "tie", "to the source", "from the target", "source", "target")
"""The scopes in which the named row may lie, from the narrowest on."""
CANDIDATES, ROUNDS = 24, 6
"""The latest rows of a scope that are weighed, and the attempts to find one that no other row names."""
PRIORS = (0.01, 0.2)
"""In rows: how far the odds of a pair of kinds, and of a wait, lean toward 1."""
UNLISTED = 0.1
"""The odds of a class that too few people had."""

Odds = Annotated[float, Field(ge=0, le=1e6)]


class Reference(Frozen):
    """A row's odds of being named are the product of those of its wait and of the two rows' kinds."""

    scopes: dict[str, Odds] = Field(default_factory=lambda: {"tie": 1.0})
    kinds: tuple[str, ...] = ()
    of_kinds: dict[int, Odds] = Field(default_factory=dict)
    of_waits: dict[int, Odds] = Field(default_factory=dict)
    once: bool = False
    """Whether a row is hardly ever named twice."""

    @classmethod
    def fit(cls, named: Ints, events: Rows) -> Self:
        """From the row that each one names, or `NOBODY`."""
        rows = np.flatnonzero(named != NOBODY)
        if not len(rows):
            return cls()
        left, scopes = np.ones(len(rows), bool), {}
        for name in RELATIONS:
            joins, reads = _keys(name, events)
            inside = left & (joins[named[rows]] == reads[rows]) & (reads[rows] != NOBODY)
            scopes[name], left = round(float(inside.mean()), 2), left & ~inside
        scopes = {name: share for name, share in scopes.items() if share > 0.02}
        found = cls(
            scopes=scopes, kinds=tuple(events.kinds), once=len(np.unique(named[rows])) > 0.95 * len(rows)
        )
        candidates = found._candidates(events, rows, np.random.default_rng(0))
        chosen = candidates == named[rows, None]
        rows, candidates, chosen = (each[chosen.any(axis=1)] for each in (rows, candidates, chosen))
        classes = found._classes(events, rows, candidates)
        tables: list[dict[int, float]] = [{}, {}]
        for turn in range(6 * bool(len(rows))):  # iterative scaling, of each factor in turn
            odds = _odds(classes, tables) * (candidates != NOBODY)
            values, code = np.unique(classes[turn % 2], return_inverse=True)
            got, offered = (
                np.bincount(code.ravel(), each.ravel())
                for each in (chosen, odds / odds.sum(axis=1, keepdims=True))
            )
            holders = events.people.take(rows.repeat(CANDIDATES)).take((candidates != NOBODY).ravel())
            shared = holders.shared(code[candidates != NOBODY], len(values))
            ratio = (got + PRIORS[turn % 2]) / (offered + PRIORS[turn % 2])
            tables[turn % 2] = {
                key: float(f"{np.clip(tables[turn % 2].get(key, UNLISTED) * each, 1e-6, 1e6):.2g}")
                for key, each in zip(values[shared].tolist(), ratio[shared], strict=True)
            }
        return found.model_copy(update={"of_kinds": tables[0], "of_waits": tables[1]})

    def draw(self, events: Rows, filled: Bools, rng: np.random.Generator) -> Ints:
        """Per row, the one that it names. The first row has none before it, and gets `NOBODY`."""
        rows, named = np.flatnonzero(filled), np.full(len(events), NOBODY)
        candidates = self._candidates(events, rows, rng)
        odds = _odds(self._classes(events, rows, candidates), [self.of_kinds, self.of_waits])
        score = np.log(odds + 1e-12) + rng.gumbel(size=odds.shape) - 1e3 * (candidates == NOBODY)
        for _ in range(ROUNDS):
            best = score.argmax(axis=1)
            named[rows] = candidates[np.arange(len(rows)), best]
            again = np.flatnonzero(~pl.Series(named[rows]).is_first_distinct().to_numpy() & self.once)
            score[again, best[again]] -= 8  # a row of the wrong kind would be worse still
        return named

    def _candidates(self, events: Rows, rows: Ints, rng: np.random.Generator) -> Ints:
        """[row, candidate]: from one of the scopes that has any, or else the rows just before."""
        back = np.arange(1, CANDIDATES + 1)
        found, best = (rows[:, None] - back).clip(NOBODY), np.full(len(rows), -np.inf)
        for name, share in self.scopes.items():
            joins, reads = _keys(name, events)
            group = np.unique(np.append(joins, reads[rows]), return_inverse=True)[1]
            joined, read = group[: len(joins)], group[len(joins) :]
            order = grouped(joined)
            packed = joined[order] << 32 | order
            place = np.searchsorted(packed, read << 32 | rows)[:, None] - back
            inside = (place >= np.searchsorted(packed, read << 32)[:, None]) & (reads[rows, None] != NOBODY)
            score = np.log(share + 1e-9) + rng.gumbel(size=len(rows))
            wins = inside[:, 0] & (score > best)
            found[wins], best[wins] = np.where(inside, order[place.clip(0)], NOBODY)[wins], score[wins]
        return found

    def _classes(self, events: Rows, rows: Ints, candidates: Ints) -> list[Ints]:
        """[row, candidate]: of the two kinds, and of the wait."""
        log, kind = events.ties.log, keys_of(["kind"], events, self.kinds) >> 40
        seconds = (log.time[rows, None] - log.time[candidates]).clip(0) / (
            log.layout.clock.ticks_per_second or 1
        )
        return [kind[rows, None] << 23 | kind[candidates], (2 * np.log2(1 + seconds)).astype(np.int64)]


def _keys(scope: str, events: Rows) -> tuple[Ints, Ints]:
    joins, reads = SCOPES[scope]
    return keys_of(joins, events, ()), keys_of(reads or joins, events, ())


def _odds(classes: list[Ints], tables: list[dict[int, float]]) -> Doubles:
    odds = np.ones(classes[0].shape)
    for codes, table in zip(classes, tables, strict=True):
        values, code = np.unique(codes, return_inverse=True)
        odds *= np.array([table.get(each, UNLISTED) for each in values.tolist()])[code]
    return odds
