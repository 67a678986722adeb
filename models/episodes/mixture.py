"""Distributions that are learned from episodes and show no single one."""

from bisect import bisect
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.layout import Frozen

SUPPORT = 3
"""The fewest episodes that anything is learned from, unless the log has just two."""
COMPONENTS = 16
"""At most. More follow the real values more closely."""
Bounded = Annotated[float, Field(ge=-800, le=800)]
"""Room for the log of any float."""


class Mixture(Frozen):
    """Normal components by microaggregation: each stands for neighbouring values from several episodes."""

    components: tuple[tuple[Bounded, Bounded, Bounded], ...] = Field(min_length=1)
    """The share of the values up to the component's last, their mean, and their standard deviation."""

    @classmethod
    def fit(cls, values: Doubles, episode: Ints) -> Self:
        order = np.argsort(values, kind="stable")
        cuts, seen = [0], set()
        for end, number in enumerate(episode[order].tolist(), 1):
            seen.add(number)
            if len(seen) >= SUPPORT and end - cuts[-1] >= len(values) / COMPONENTS:
                cuts.append(end)
                seen.clear()
        ends = [*cuts[1:-1], len(values)]
        groups = np.split(values[order], ends[:-1])
        parts = ((end / len(values), *_blurred(group)) for end, group in zip(ends, groups, strict=True))
        return cls(components=tuple(parts))

    def draw(self, rng: np.random.Generator) -> float:
        index = bisect(self.components, (rng.random(),), hi=len(self.components) - 1)
        _, mean, deviation = self.components[index]
        return mean + deviation * rng.standard_normal()

    def clip(self, value: float) -> float:
        """Into the range that draws nearly always fall in."""
        (_, low, below), (_, high, above) = self.components[0], self.components[-1]
        return min(max(value, low - 3 * below), high + 3 * above)


def _blurred(values: Doubles) -> tuple[float, float]:
    """The mean and standard deviation, too roughly to be solved for the values."""
    if values.std() < 1e-9:
        return float(values[0]), 0.0
    unit = 2.0 ** np.floor(np.log2(values.std()) - 1)
    return float(round(values.mean() / unit) * unit), float(round(values.std() / unit) * unit)
