"""Columns that equal another, or a sum or product of others, with a formula per category if need be."""

from functools import reduce
from operator import add, mul
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from tempoloom.models.attributes.rules.rule import (
    Decimals,
    Finite,
    Rule,
    Wording,
    floats,
    overwrite,
    times,
    verdicts,
)
from tempoloom.models.graph.arrays import Bools, Doubles
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog

FLOAT_ERROR = 1e-12
"""As a share of a value: what arithmetic in floating point may have added to it."""


class Equal(Rule):
    """The column is a copy of another, of any type, where both are filled."""

    kind: Literal["equal"] = "equal"
    other: str

    @property
    def inputs(self) -> tuple[str, ...]:
        return (self.other,)

    def describe(self, wording: Wording) -> str:
        return f"{self.column} = {self.other}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        ours, theirs = frame[self.column], frame[self.other]
        numeric = ours.dtype.is_numeric() and theirs.dtype.is_numeric()
        return ours == theirs if numeric else ours.cast(pl.String) == theirs.cast(pl.String)

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        return overwrite(frame, self.column, frame[self.other], decimals=-1)


class Formula(Frozen):
    """A sum of columns times their weights or, given a factor, a product of columns to the power of them."""

    weights: dict[str, Finite] = Field(min_length=1)
    factor: Finite | None = None

    @model_validator(mode="after")
    def _multiplies_or_divides(self) -> Self:
        if self.factor is not None and not set(self.weights.values()) <= {1, -1}:
            raise ValueError("a product has only the powers 1 and -1")
        return self

    @property
    def awkwardness(self) -> tuple[int, int]:
        """Of two ways to write a relation, one that only adds or multiplies keeps signs and decimals."""
        weights = self.weights.values()
        return sum(weight < 0 for weight in weights), sum(len(f"{abs(weight):g}") for weight in weights)

    def evaluate(self, operands: Doubles) -> Doubles:
        """`operands` has a line for each of `weights`."""
        weights = np.array(list(self.weights.values()))[:, None]
        with np.errstate(all="ignore"):
            result = (
                (operands * weights).sum(0)
                if self.factor is None
                else (operands**weights).prod(0) * self.factor
            )
        return np.asarray(result)

    def compute(self, frame: pl.DataFrame) -> pl.Series:
        """As `evaluate`, and exact for whole numbers of any length."""
        columns, weights = [frame[name] for name in self.weights], self.weights.values()
        if all(column.dtype.is_integer() for column in columns):
            columns = [column.cast(pl.Int128) for column in columns]
            if self.factor is None and set(weights) <= {1, -1}:
                return reduce(add, map(times, columns, map(int, weights)))
            if self.factor == 1 and set(weights) == {1}:
                return reduce(mul, columns)
        return pl.Series(self.evaluate(np.array([floats(column) for column in columns])))

    def describe(self, wording: Wording, size: float) -> str:
        """`size` is that of a step of the result."""
        if self.factor is None:
            terms = ((name, weight * size / wording.size(name)) for name, weight in self.weights.items())
            parts = [
                f"{'-' if k < 0 else '+'} {_coefficient(abs(k))}{wording.name(name)}" for name, k in terms
            ]
            return " ".join(sorted(parts, key=lambda part: part[0] == "-")).removeprefix("+ ")
        factor = self.factor * size / np.prod([wording.size(name) ** k for name, k in self.weights.items()])
        parts = [f"{'*' if power > 0 else '/'} {wording.name(name)}" for name, power in self.weights.items()]
        return _coefficient(factor) + " ".join(parts).removeprefix("* ")


class Case(Frozen):
    formula: Formula
    categories: tuple[str, ...] = ()
    """The values of `Equation.by`, as text, for which it holds."""


class Equation(Rule):
    """A number follows from others. Rows of a category without a case keep their drawn value."""

    kind: Literal["equation"] = "equation"
    cases: tuple[Case, ...] = Field(min_length=1)
    by: str | None = None
    decimals: Decimals = 0
    sparse: bool = False
    """A 0 is as good as a blank, as in a column of refunds."""
    below_zero: Literal["allowed", "clipped", "avoided"] = "allowed"
    """What becomes of a negative result. It is avoided by raising the first operand, as a balance is."""

    @property
    def inputs(self) -> tuple[str, ...]:
        operands = [name for case in self.cases for name in case.formula.weights]
        return tuple(dict.fromkeys([*operands, self.by] if self.by else operands))

    def describe(self, wording: Wording) -> str:
        formulas = " or ".join(
            case.formula.describe(wording, wording.size(self.column)) for case in self.cases
        )
        remarks = [f", by {self.by}" * bool(self.by), ", or 0" * self.sparse]
        floor = ", and at least 0" * (self.below_zero == "clipped")
        return f"{wording.name(self.column)} = {formulas}{''.join(remarks)}{floor}"

    def holds(self, frame: pl.DataFrame, log: EdgeLog) -> pl.Series:
        expected = np.full(len(frame), np.nan)
        for case in self.cases:
            operands = np.array([floats(frame[name]) for name in case.formula.weights])
            expected = np.where(self._rows(case, frame), case.formula.evaluate(operands), expected)
        expected = np.maximum(expected, 0) if self.below_zero == "clipped" else expected
        actual = floats(frame[self.column])
        return verdicts(agree(expected, actual, self.decimals), expected, actual)

    def apply(self, frame: pl.DataFrame, log: EdgeLog, rng: np.random.Generator) -> pl.DataFrame:
        for case in self.cases:
            values = case.formula.compute(frame).set(pl.Series(~self._rows(case, frame)), None)
            first, weight = max(case.formula.weights.items(), key=lambda each: each[1] == 1)
            if self.below_zero == "avoided" and case.formula.factor is None and weight == 1:
                short = values.set((values >= 0).fill_null(False), None)
                frame, values = (
                    overwrite(frame, first, frame[first] - short - short, self.decimals),
                    values.abs(),
                )
            values = values.clip(0) if self.below_zero == "clipped" else values
            frame = overwrite(frame, self.column, values, self.decimals)
        return frame

    def _rows(self, case: Case, frame: pl.DataFrame) -> Bools:
        rows = floats(frame[self.column]) != 0 if self.sparse else np.ones(len(frame), bool)
        if self.by is not None:
            rows &= frame[self.by].cast(pl.String).is_in(case.categories).fill_null(False).to_numpy()
        return np.asarray(rows)


def tolerance(actual: Doubles, decimals: int) -> Doubles:
    """How far a number with this many decimals may lie from the result that it was rounded from."""
    return 0.5001 * 10.0**-decimals + FLOAT_ERROR * abs(actual)


def agree(expected: Doubles, actual: Doubles, decimals: int) -> Bools:
    with np.errstate(all="ignore"):
        return np.asarray(abs(expected - actual) <= tolerance(actual, decimals))


def _coefficient(factor: float) -> str:
    return "" if np.isclose(factor, 1) else f"{factor:.6g} * "
