"""The model of one column, given the graph and the columns before it."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.columns.codebook import Codebook, Coded
from tempoloom.models.attributes.columns.conditional import Conditional, TrainingSet
from tempoloom.models.attributes.columns.spans import FEW_VALUES, Numbers, Units, between, dtype_for, grid_of
from tempoloom.models.attributes.rows import Classes, Feature, Rows
from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.layout import Frozen
from tempoloom.models.privacy.anonymity import MIN_NODES

DOMINANT = 0.8
"""A value with this share, like "no alert", is decided first, so that the rare rest can cluster."""
BANDS = 8
"""Classes that a continuous column is cut into, for other columns to depend on."""
TAILS, TAIL_ROWS = np.array([0.04, 0.015, 0.004]), 200
"""The top shares that are classes too, if they have so many rows. Dear things are not bought by the dozen."""


class Gate(Frozen):
    """Decides which rows take one special value. The others pass on."""

    units: int | None
    """None for a blank."""
    passes: Conditional


class ColumnModel(Frozen):
    codebook: Codebook
    gates: tuple[Gate, ...] = ()
    values: Conditional | None = None
    """For the rows that pass every gate. None if the column is all blank."""
    cuts: tuple[int, ...] = ()
    """Of a number: where its classes begin."""
    smooth: bool = False

    @classmethod
    def fit(cls, codebook: Codebook, coded: Coded, rows: Ints, training: TrainingSet) -> Self:
        """Learn a column from some of the table's rows."""
        model = cls(codebook=codebook)
        if not coded.filled[rows].any():
            return model
        gates = []
        if not coded.filled[rows].all():
            gates.append(_gate(None, coded.filled, rows, training))
            rows = rows[coded.filled[rows]]

        numbers, value = None, coded.units[rows]
        if codebook.is_number:
            numbers, value = _survey(value, rows, training.table, codebook.decimals)
        counts = np.bincount(value)
        mode = int(counts.argmax())
        usual = numbers is None or numbers.usual[mode]
        if usual and np.count_nonzero(counts) > 2 and counts[mode] > DOMINANT * len(rows):
            units = mode if numbers is None else int(numbers.values[mode])
            gates.append(_gate(units, coded.units != units, rows, training))
            rows, value = rows[value != mode], value[value != mode]
        if numbers is not None:
            exact, cuts = _class_cuts(numbers, counts, np.bincount(value), training.rng)
            model = cls(codebook=codebook, cuts=cuts, smooth=not exact and not gates)
        values = Conditional.fit(value, model.feature(coded), rows, training, numbers)
        return model.model_copy(update={"gates": tuple(gates), "values": values})

    def draw(self, table: Rows, rows: Ints, weights: Floats | None, rng: np.random.Generator) -> Coded:
        """Values for some of the table's rows. The others are blank."""
        parts: list[tuple[Ints, Units]] = []
        for gate in self.gates:
            passes = gate.passes.draw(table, rows, weights, rng).astype(bool)
            if gate.units is not None:
                parts.append((rows[~passes], np.array([gate.units], dtype_for(abs(gate.units)))))
            rows = rows[passes]
        if self.values is not None:
            parts.append((rows, self.values.draw(table, rows, weights, rng)))
        dtype = np.result_type(np.int64, *(units for _, units in parts))
        coded = Coded(np.zeros(len(table), dtype), np.zeros(len(table), bool))
        for where, units in parts:
            coded.units[where], coded.filled[where] = units, True
        return coded

    @property
    def class_count(self) -> int:
        return len(self.cuts) + 2 if self.codebook.is_number else max(len(self.codebook.labels), 2) + 1

    def feature(self, coded: Coded) -> Feature:
        """The column as later ones see it. Class 0 is the blank."""

        def classify() -> Classes:
            if not self.codebook.is_number:
                return Classes((coded.units + 1) * coded.filled, self.class_count)
            band = np.searchsorted(np.array(self.cuts), coded.units, side="right")
            return Classes((band + 1) * coded.filled, self.class_count)

        measure = coded.series if self.codebook.is_ordered else None
        return Feature(classify, measure, self.smooth, is_category=not self.codebook.is_number)


def _gate(units: int | None, passes: Bools, rows: Ints, training: TrainingSet) -> Gate:
    outcome = Feature(lambda: Classes(passes.view(np.uint8), 2), lambda: passes)
    training = replace(training, name=training.name and f"{training.name} is {units is None}")
    return Gate(units=units, passes=Conditional.fit(passes[rows].astype(np.int64), outcome, rows, training))


def _survey(units: Units, rows: Ints, table: Rows, decimals: int) -> tuple[Numbers, Ints]:
    """The distinct numbers, and each row's index among them."""
    values, value = np.unique(units, return_inverse=True)
    holders = table.holders.take(rows)
    counts = np.bincount(value)
    usual = holders.shared(value, len(values)) & ~holders.owned(value, len(values))
    # A round number tells little, even as one node's habit.
    is_round = np.zeros(len(values), bool)
    doubtful = np.flatnonzero(~usual & (counts > 2))
    digits = pl.Series(values[doubtful].tolist(), dtype=pl.Int128).cast(pl.String).str.strip_chars("-0")
    is_round[doubtful] = digits.str.len_bytes().to_numpy() <= 2
    usual |= holders.take(is_round[value]).seen(value[is_round[value]], len(values))
    usual |= (values == 0) | (values == 10.0**decimals)  # a label's no and yes
    if (
        len(table) < 10 * MIN_NODES or not table.has_enough_nodes
    ):  # too small for any value to prove itself so
        usual |= (abs(values) < 10) | ((counts >= MIN_NODES) & (not table.has_enough_nodes))
    holder = np.empty(len(values), np.int64)
    holder[value] = rows if table.of_log is None else table.ties.tie[rows]
    grid = grid_of(values) if len(values) >= 2 * MIN_NODES else 1
    return Numbers(values, usual, counts > 2, holder, counts, grid), value


def _class_cuts(
    numbers: Numbers, counts: Ints, ungated: Ints, rng: np.random.Generator
) -> tuple[bool, tuple[int, ...]]:
    """A class for each frequent value, and bands for the rest. Also: is any value frequent?"""
    frequent = numbers.usual & ((counts > counts.sum() / FEW_VALUES) | (len(counts) <= FEW_VALUES))
    cuts = {int(value) + side for value in numbers.values[frequent] for side in (0, 1)}
    bands = min(BANDS, len(counts) // 10)
    tails = TAILS[(TAILS * ungated.sum() >= TAIL_ROWS) & (bands == BANDS)]
    levels = np.append(np.arange(1, bands) / max(bands, 1), 1 - tails)
    for index in np.searchsorted(np.cumsum(ungated), levels * ungated.sum()):
        index = np.clip(index, 5, len(counts) - 5)
        cuts.add(between(int(numbers.values[index - 1]), int(numbers.values[index]), rng))
    return bool(frequent.any()), tuple(sorted(cuts))
