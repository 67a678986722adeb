"""The axis of a metric's dot chart, on an evaluation's page."""

import math
from typing import NamedTuple

from tempoloom.models.report.wording import round_step

LEFT, RIGHT = 124, 342
"""The ends of a chart's axis, in a view box 360 wide."""
TICKS = 4
NARROWEST = 0.01
"""No axis covers less, so that a trifling difference does not look large."""


class Axis(NamedTuple):
    ticks: list[float]

    @classmethod
    def around(cls, runs: list[float], baseline: float) -> "Axis":
        """Cover the runs, and the baseline too unless that would squeeze them together."""
        width = max(max(runs) - min(runs), NARROWEST)
        near = min(runs) - 3 * width <= baseline <= max(runs) + 3 * width
        shown = [*runs, baseline] if near else runs
        slack = max(NARROWEST - (max(shown) - min(shown)), 0) / 2
        low, high = max(min(shown) - slack, 0), min(max(shown) + slack, 1)
        step = round_step((high - low) / TICKS)
        return cls([round(step * i, 6) for i in range(math.floor(low / step), math.ceil(high / step) + 1)])

    def label(self, tick: float) -> str:
        decimals = max(len(f"{each:g}".partition(".")[2]) for each in self.ticks)
        return f"{tick:.{decimals}f}"

    def covers(self, value: float) -> bool:
        return self.ticks[0] <= value <= self.ticks[-1]

    def place(self, value: float) -> float:
        along = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(LEFT + (RIGHT - LEFT) * min(max(along, 0), 1), 1)
