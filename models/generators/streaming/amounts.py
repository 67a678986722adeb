"""Gives each copy of a lift its own numbers.

An unusual number has one small *shift* for each bit of a copy's number, and a copy adds those of its bits.
Shifts follow from the number alone, so what is equal in the base is equal in a copy. They add up, so a
balance has its own shifts, which are worked out once for the base, and no piece needs the pieces before it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.rules.counters import Counter
from tempoloom.models.attributes.rules.rule import Rule, floats
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.streaming.chunks import Chunk
from tempoloom.models.generators.streaming.lift import Lift, Lifted
from tempoloom.models.graph.arrays import Bools, Doubles, Ints
from tempoloom.models.graph.splitmix import INCREMENT, scramble
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES

RANKS, RELATIVE = 0.05, 0.1
"""The most that a number moves, among the unusual ones and as a share of itself. More blurs the kinds."""
FEWEST = 100
"""A column with fewer unusual numbers is a scale or a list, and has no room between them."""
NEIGHBOURS, PEAK = 10, 5
"""A usual number has so many standard deviations more ties than the points of the grid on each side."""
ROUND = 0.2
"""The share of numbers with one more zero at their end that is no chance, which would give 0.1."""
EXACT = 2**53
"""Larger numbers of units stay as they are, as a float does not hold them."""


class Shifts(NamedTuple):
    """How far the numbers of one column may move. All are in units of its last decimal."""

    decimals: int
    usual: Ints
    unusual: Ints
    grids: list[int]
    """Rising. A number moves on the coarsest that it lies on, so a round one stays so."""

    @classmethod
    def of(cls, column: pl.Series, base: EdgeLog) -> Self | None:
        decimals = Codebook.of(column, base.layout.columns).decimals
        units = pl.DataFrame({"units": _units(column, decimals), "tie": base.tie}).unique()["units"]
        values, ties = np.unique(units.to_numpy(), return_counts=True)
        if len(values) < FEWEST:
            return None
        usual = ties >= MIN_NODES
        around = values[usual, None] + np.gcd.reduce(values) * np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
        place = np.searchsorted(values, around).clip(max=len(values) - 1)
        chance = np.median(ties[place] * (values[place] == around), axis=1)
        usual[usual] = ties[usual] >= MIN_NODES + chance + PEAK * np.sqrt(chance)
        if len(unusual := values[~usual]) < FEWEST:
            return None
        grids, on_grid = [int(np.gcd.reduce(unusual))], unusual
        while len(rounder := on_grid[on_grid % (10 * grids[-1]) == 0]) > max(ROUND * len(on_grid), MIN_NODES):
            grids, on_grid = [*grids, 10 * grids[-1]], rounder
        return cls(decimals, values[usual], unusual, grids)

    def by_bit(self, column: pl.Series, seeds: Ints) -> Ints:
        """[row, bit], from a seed per bit."""
        units, ranks = _units(column, self.decimals), np.linspace(0, 1, len(self.unusual))
        rank = np.interp(units, self.unusual, ranks)
        below, above = (np.interp(rank + way, ranks, self.unusual) for way in (-RANKS, RANKS))
        room = np.minimum.reduce([units - below, above - units, RELATIVE * abs(units)]).clip(0)
        room[np.isin(units, self.usual)] = 0
        grid = np.full(len(units), self.grids[0])
        for each in self.grids:
            grid[units % each == 0] = each
        steps = (room / grid / len(seeds)).astype(np.uint64)[:, None]
        luck = scramble(scramble(units.view(np.uint64)[:, None] * INCREMENT) + seeds.view(np.uint64))
        shifts: Ints = ((luck >> np.uint64(8)) % (2 * steps + 1) - steps).view(np.int64) * grid[:, None]
        return shifts


class Amounts:
    """Of a whole lift. What is usual is settled by its first chunk, so that a fixed amount stays fixed."""

    def __init__(self, first: EdgeLog, copies: int, about: Description, rng: np.random.Generator) -> None:
        frame, bits = table_of(first, "events"), (copies - 1).bit_length()
        found = {name: Shifts.of(frame[name], first) for name in _movable(about)}
        self.shifts = {name: each for name, each in found.items() if each}
        self.seeds = {name: rng.integers(2**63, size=bits) for name in self.shifts}
        self.bits = np.arange(copies) >> np.arange(bits)[:, None] & 1
        """[bit, copy]"""
        rules = list(_following(about.attributes.rules, set(self.shifts)))
        self.counters = [rule for rule in rules if isinstance(rule, Counter)]
        self.rules = [rule for rule in rules if not isinstance(rule, Counter)]
        self._memories, self._seed = [Memory(kept=True) for _ in range(bits)], int(rng.integers(2**63))

    def of(self, chunk: Chunk, lift: Lift, pinned: Bools) -> "ChunkAmounts":
        """Chunks must come in order. An episode keeps its numbers, as they may lie just under a limit.

        So does a tie between two copies if there is a balance, which can follow only one copy's amounts.
        """
        fixed = pinned | (np.any(lift.turns, axis=0) & bool(self.counters))
        worked_out: dict[str, Ints] = {}
        for rule in self.counters:
            worked_out |= self._balance(rule, chunk, fixed, worked_out)
        return ChunkAmounts(self, table_of(chunk.log, "events"), lift, fixed, worked_out)

    def by_bit(self, column: pl.Series, fixed: Bools) -> Ints:
        return np.asarray(self.shifts[column.name].by_bit(column, self.seeds[column.name]) * ~fixed[:, None])

    def rng(self, first: int) -> np.random.Generator:
        """Of the piece that begins at this row of the network."""
        return np.random.default_rng([self._seed, first])

    def _balance(
        self, rule: Counter, chunk: Chunk, fixed: Bools, earlier: dict[str, Ints]
    ) -> dict[str, Ints]:
        """[row, bit], of a balance and its steps. The rule runs once per bit, with the bits times that shift.

        A copy's balance is then a weighted mean of those runs and the base, and is negative only if one is.
        """
        assert rule.step is not None
        frame, bits, found = table_of(chunk.log, "events"), len(self.bits), []
        step, before = frame[rule.step], _units(frame[rule.column], rule.decimals)
        shifts, decimals = earlier.get(rule.step, self.by_bit(step, fixed)), self.shifts[rule.step].decimals
        for shift, memory in zip(shifts.T, self._memories, strict=True):
            memory.node = chunk.number
            moved = frame.with_columns(_shifted(step, bits * shift, decimals))
            if rule.step not in earlier:
                units = _units(step, decimals)
                lower = _units(rule.covered(moved, chunk.log, memory, decimals, fixed), decimals) - units
                shift[:] = np.sign(units) * (np.sign(units) * lower // bits)
                moved = frame.with_columns(_shifted(step, bits * shift, decimals))
            after = rule.resume(moved, chunk.log, memory, self.rng(0))[rule.column]
            found.append(-((before - _units(after, rule.decimals)) // bits))
        return {rule.step: shifts, rule.column: np.column_stack(found)}


@dataclass(frozen=True)
class ChunkAmounts:
    amounts: Amounts
    base: pl.DataFrame
    lift: Lift
    fixed: Bools
    worked_out: dict[str, Ints]
    """The shifts of balances and of their steps."""

    def own(self, copied: pl.DataFrame, lifted: Lifted, piece: EdgeLog, first: int) -> pl.DataFrame:
        """The `copied` rows of a piece, each with the numbers of its copy."""
        amounts, rows = self.amounts, slice(lifted.row.min(), lifted.row.max() + 1)

        def shifted(name: str, by_bit: Ints, copy: Ints, decimals: int) -> pl.Series:
            return _shifted(frame[name], (by_bit @ amounts.bits)[lifted.row - rows.start, copy], decimals)

        frame = copied.with_columns(rule.left_open(copied, piece) for rule in amounts.rules)
        for name, shifts in amounts.shifts.items():
            known = self.worked_out.get(name)
            by_bit = amounts.by_bit(self.base[name][rows], self.fixed[rows]) if known is None else known[rows]
            frame = frame.with_columns(shifted(name, by_bit, lifted.copy, shifts.decimals))
        for counter in amounts.counters:
            copy = (lifted.copy + self.lift.turns[counter.owner == "target"][lifted.row]) % self.lift.copies
            by_bit = self.worked_out[counter.column][rows]
            frame = frame.with_columns(shifted(counter.column, by_bit, copy, counter.decimals))
        rng = amounts.rng(first)
        with np.errstate(all="ignore"):
            for rule in amounts.rules:
                frame = rule.apply(frame, piece, rng)
        return frame


def _movable(about: Description) -> list[str]:
    """The numbers that belong to one row or one tie, and that only such rules read as can be kept."""
    if about.private:
        return [name for name, found in about.private.columns["events"].items() if found.edges]
    model = about.attributes
    times = {*model.lags, *(lag.marks for lag in model.lags.values())}
    steps = {rule.step for rule in model.rules if isinstance(rule, Counter)}
    held = times | {
        rule.column
        for rule in model.rules
        if rule.column in steps
        or times & set(rule.inputs)
        or (rule.follows_events and not isinstance(rule, Counter))
    }
    for rule in reversed(model.rules):
        held |= set(rule.inputs) if rule.column in held else set()
    held |= {rule.column for rule in model.rules if rule.decides} | {each.column for each in model.lookups}
    return [
        each.name
        for each in model.events
        if each.column.codebook.is_number and each.constant_on in (None, "tie", "arc") and not each.owned_by
        if each.name not in held
    ]


def _following(rules: Sequence[Rule], moved: set[str]) -> Iterator[Rule]:
    """The rules, in order, that moved columns bear on."""
    for rule in rules:
        if moved & {rule.column, *rule.inputs}:
            moved = moved | {rule.column}
            yield rule


def _units(column: pl.Series, decimals: int) -> Ints:
    """0 for a blank, and for a number that is not `EXACT`."""
    units: Doubles = np.rint(floats(column) * 10.0**decimals)
    return np.where(abs(units) < EXACT, units, 0).astype(np.int64)


def _shifted(column: pl.Series, shift: Ints, decimals: int) -> pl.Series:
    if column.dtype.is_integer():
        return column + pl.Series(shift)
    moved = pl.Series(column.name, (_units(column, decimals) + shift) / 10.0**decimals)
    return moved.zip_with(pl.Series(shift != 0) & column.is_not_null(), column)
