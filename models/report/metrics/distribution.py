"""The figure that compares two distributions of numbers."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from tempoloom.models.graph.arrays import Floats, Ints, run_starts
from tempoloom.models.report.metrics.kinds import Measurement, Metric, against, chart
from tempoloom.models.report.views.arrays import spaced
from tempoloom.models.report.views.view import Setting
from tempoloom.models.report.wording import round_step, rounded, show

FEWEST = 10
POINTS = 40
DURATIONS = 500_000
"""So many settle a distance to about 0.002. More only take longer to sort."""


class Tally(NamedTuple):
    """The distinct values of a sample, in order."""

    values: Floats
    below: Ints
    """How many of the sample are smaller than each value, and last its size."""

    @classmethod
    def of(cls, sample: Ints | Floats, divisor: float = 1) -> Self:
        ordered = np.sort(sample)
        starts = run_starts(ordered)
        return cls(ordered[starts[:-1]].astype(np.float64) / divisor, starts)

    @property
    def size(self) -> int:
        return int(self.below[-1])

    def share(self, x: Floats, side: Literal["left", "right"] = "right") -> Floats:
        """The share of the sample that is at most each x or, on the left side, less than it."""
        shares: Floats = self.below[np.searchsorted(self.values, x, side)] / self.size
        return shares


@dataclass(frozen=True, kw_only=True)
class Distribution(Metric[Tally]):
    """A sample, compared by Kolmogorov-Smirnov distance."""

    x_title: str = ""
    """What x counts, in the plural."""
    tail: bool = False
    """Draw the share at or above x on a log scale, which shows hubs, and not the share up to x."""
    limits: tuple[float, float] | None = None
    """The chart and the summary name no value outside these."""

    def of_sample(self, sample: Ints | Floats) -> Measurement:
        return self.of(Tally.of(sample))

    def of_durations(self, ticks: Ints, setting: Setting) -> Measurement:
        title = "" if setting.time_unit == "seconds" else "time units"
        metric = replace(self, unit=setting.time_unit, x_title=title)
        sample = ticks[spaced(len(ticks), DURATIONS)]
        return metric.of(Tally.of(sample, setting.ticks_per_unit), estimate=len(sample) < len(ticks))

    def error(self, real: Tally, other: Tally) -> float | None:
        if self.vacant and max(real.size, other.size) < FEWEST:
            return None
        if real.size == 0 or other.size == 0:
            return 1.0
        return max(float(np.abs(real.share(x) - other.share(x)).max()) for x in (real.values, other.values))

    def details(self, real: Tally, synthetic: Tally, shuffle: Tally | None) -> dict[str, Any]:
        x, log_x = _grid(*(self.limits or _range(real, synthetic)), whole=self.tail)
        ours, theirs, baseline = (self._curve(tally, x) for tally in (real, synthetic, shuffle))
        if ours is None or theirs is None:
            summary = f"There are {against(synthetic.size, real.size, 'number')}"
        else:
            worst = int(np.abs(ours - theirs).argmax())
            bound = f"{'at least' if self.tail else 'at most'} {show(x[worst], self.unit)}"
            bound = f"{bound} {self.x_title.removesuffix('s') if x[worst] == 1 else self.x_title}".rstrip()
            summary = f"The share with {bound} is {against(theirs[worst], ours[worst], 'share')}"
        axes = {"x_title": self.x_title, "x_unit": self.unit, "y_unit": "share", "log_x": log_x}
        curves = chart(ours, theirs, baseline, kind="curves", x=x.tolist(), log_y=self.tail, **axes)
        return {"summary": summary, "chart": curves}

    def _curve(self, tally: Tally | None, x: Floats) -> Floats | None:
        if tally is None or tally.size == 0:
            return None
        return 1 - tally.share(x, "left") if self.tail else tally.share(x)


def _range(*tallies: Tally) -> tuple[float, float]:
    """From the least positive value to the greatest. Zeros show as the level at which a curve starts."""
    positive = [tally.values[tally.values > 0] for tally in tallies]
    ends = [float(values[end]) for values in positive if len(values) for end in (0, -1)]
    return (min(ends), max(ends)) if ends else (1, 1)


def _grid(low: float, high: float, *, whole: bool) -> tuple[Floats, bool]:
    """Round numbers from low to high, and whether they are spaced by ratio."""
    if low > 0 and high > 20 * low:
        points = np.geomspace(low, high, POINTS)
        return np.unique([rounded(x, 2) for x in (points.round() if whole else points)]), True
    if low == high:
        return np.array([rounded(low, 2)]), False
    step = round_step((high - low) / POINTS)
    step = max(step, 1) if whole else step
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return np.unique([rounded(step * multiple, 15) for multiple in multiples]), False
