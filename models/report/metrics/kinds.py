"""The kinds of figure. A property declares a metric and gives its value; the metric does the comparing."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from tempoloom.models.graph.arrays import Floats
from tempoloom.models.report.parts import Chart, Figure
from tempoloom.models.report.wording import Unit, rounded, show

Value = TypeVar("Value")
Sizing = Literal["free", "count", "bound"]
"""At another scale a figure stays the same, grows in proportion, or changes in no simple way."""

MOST_BARS = 12
RESCALED = "It depends on the size of a log, and the two logs differ in scale."


class Measurement(NamedTuple):
    """A metric's value on one log or, without a value, why it has none."""

    metric: "Metric[Any]"
    value: Any
    estimate: bool = False
    why: str | None = None
    among: float | None = None
    """How many things the value rests on, where that is few enough to matter."""


@dataclass(frozen=True)
class Metric(ABC, Generic[Value]):
    name: str
    title: str
    reading: str
    _: KW_ONLY
    unit: Unit = "number"
    sizing: Sizing = "free"
    vacant: str | None = None
    """What to say where neither log has any of what is measured."""
    tolerance: float = math.inf
    """The error, noise apart, past which the headline calls this lost."""

    def of(self, value: Value, *, estimate: bool = False, among: float | None = None) -> Measurement:
        return Measurement(self, value, estimate, among=among)

    def skip(self, why: str) -> Measurement:
        return Measurement(self, None, why=why)

    def is_lost(self, real: Value, other: Value, noise: float) -> bool:
        return (self.error(real, other) or 0) > self.tolerance + noise

    @abstractmethod
    def error(self, real: Value, other: Value) -> float | None:
        """From 0 to 1, or None if there is nothing to compare."""

    @abstractmethod
    def details(self, real: Value, synthetic: Value, shuffle: Value | None) -> dict[str, Any]:
        """The figure's summary, and its numbers or chart."""


def judge(real: Measurement, synthetic: Measurement, shuffle: Measurement, scale: float) -> Figure:
    metric = real.metric
    figure = Figure(title=metric.title, reading=metric.reading, unit=metric.unit)
    why = real.why or synthetic.why or (RESCALED if metric.sizing == "bound" and scale != 1 else None)
    if why:
        return figure.model_copy(update={"note": why})
    value = synthetic.value / scale if metric.sizing == "count" else synthetic.value
    error = metric.error(real.value, value)
    if error is None:
        return figure.model_copy(update={"note": metric.vacant})
    scores = {
        "error": error,
        "lost": metric.is_lost(real.value, value, _noise(real, synthetic)),
        "shuffle_error": None if shuffle.why else metric.error(real.value, shuffle.value) or 0.0,
        "estimate": real.estimate or synthetic.estimate or shuffle.estimate,
    }
    return figure.model_copy(update=scores | metric.details(real.value, value, shuffle.value))


def _noise(real: Measurement, synthetic: Measurement) -> float:
    """About what an error reaches by chance, going by the real log so that losing all of a thing counts."""
    among = real.among or synthetic.among
    return 2 / math.sqrt(among) if among else 0.0


def chart(real: Floats | None, synthetic: Floats | None, shuffle: Floats | None, **fields: Any) -> Chart:
    """A chart of three series, with None for NaN, which JSON lacks."""
    for name, values in (("real", real), ("synthetic", synthetic), ("shuffle", shuffle)):
        fields[name] = (
            [] if values is None else [None if math.isnan(x) else round(x, 9) for x in values.tolist()]
        )
    return Chart(**fields)


def against(synthetic: float, real: float, unit: Unit) -> str:
    return f"{show(synthetic, unit)} in the synthetic log, against {show(real, unit)} in the real one."


@dataclass(frozen=True, kw_only=True)
class Number(Metric[float]):
    """One number, compared by relative difference."""

    floor: float = 0
    """The least denominator, so that 1 against 2 need not count as a large difference."""
    zero: float = 0
    """The value that means none, from which both are counted."""
    phrase: str | None = None
    """A summary of its own, with places for {synthetic} and {real}."""

    def error(self, real: float, other: float) -> float | None:
        real, other = real - self.zero, other - self.zero
        if real == other == 0:
            return None if self.vacant else 0.0
        return min(float(abs(real - other) / max(abs(real), abs(other), self.floor)), 1.0)

    def details(self, real: float, synthetic: float, shuffle: float | None) -> dict[str, Any]:
        shown = {"synthetic": show(synthetic, self.unit), "real": show(real, self.unit)}
        return {
            "summary": self.phrase.format(**shown) if self.phrase else against(synthetic, real, self.unit),
            "real": float(real),
            "synthetic": float(synthetic),
            "shuffle": None if shuffle is None else float(shuffle),
        }


@dataclass(frozen=True, kw_only=True)
class Series(Metric[Floats]):
    """A number per snapshot, or NaN. The error is the median relative difference."""

    floor: float = 0

    def error(self, real: Floats, other: Floats) -> float | None:
        size = np.maximum(real, other)
        known = size > 0
        if not known.any():
            return None
        return float(np.median(np.abs(real - other)[known] / np.maximum(size[known], self.floor)))

    def details(self, real: Floats, synthetic: Floats, shuffle: Floats | None) -> dict[str, Any]:
        known = (real > 0) & (synthetic >= 0)
        errors = np.abs(real - synthetic)[known] / real[known]
        shown = np.flatnonzero(np.maximum(real, synthetic) > 0)
        gaps = np.abs(real - synthetic)[shown] / np.maximum(real, synthetic)[shown].clip(self.floor)
        typical = shown[np.argsort(gaps, kind="stable")[len(shown) // 2]]
        x = list(range(1, len(real) + 1))
        return {
            "summary": f"In a typical snapshot, {against(synthetic[typical], real[typical], self.unit)}",
            "mean_error": float(errors.mean()) if len(errors) else None,
            "median_error": float(np.median(errors)) if len(errors) else None,
            "chart": chart(real, synthetic, shuffle, kind="curves", x=x, x_title="snapshot"),
        }


@dataclass(frozen=True, kw_only=True)
class Histogram(Metric[Floats]):
    """Counts per bin, compared as shares: the error is the share that would have to change bins."""

    labels: tuple[str, ...] = ()
    """Bins with labels are drawn as bars, and bins at `x` as curves."""
    x: tuple[float, ...] = ()
    x_title: str = ""

    def error(self, real: Floats, other: Floats) -> float | None:
        if not (real.any() and other.any()):
            return None
        return float(np.abs(real / real.sum() - other / other.sum()).sum() / 2)

    def details(self, real: Floats, synthetic: Floats, shuffle: Floats | None) -> dict[str, Any]:
        counts = np.stack([real, synthetic] if shuffle is None else [real, synthetic, shuffle])
        shares, labels = counts / counts.sum(1, keepdims=True), list(self.labels)
        worst = int(np.abs(shares[0] - shares[1]).argmax())
        place = f"of “{labels[worst]}”" if labels else f"at {show(self.x[worst], self.unit)}"
        summary = f"The share {place} is {against(shares[1, worst], shares[0, worst], 'share')}"
        if labels:
            used = np.flatnonzero(shares.any(0))
            shown, rest = (used, used[:0]) if len(used) <= MOST_BARS else np.split(used, [MOST_BARS - 1])
            labels = [labels[i] for i in shown] + ["(all the rest)"] * (len(rest) > 0)
            shares = np.column_stack([shares[:, shown], shares[:, rest].sum(1)])[:, : len(labels)]
        axes: dict[str, Any] = {"x": self.x, "x_title": self.x_title, "x_unit": self.unit, "y_unit": "share"}
        series = shares[0], shares[1], None if shuffle is None else shares[2]
        return {
            "summary": summary,
            "chart": chart(*series, kind="bars" if labels else "curves", labels=labels, **axes),
        }


@dataclass(frozen=True, kw_only=True)
class Strengths(Metric[Floats]):
    """A value from 0 to 1 per label. The chart shows the strongest few."""

    labels: tuple[str, ...] = ()

    def error(self, real: Floats, other: Floats) -> float | None:
        return mismatch(real, other, floor=0.3 * math.sqrt(len(real)))

    def details(self, real: Floats, synthetic: Floats, shuffle: Floats | None) -> dict[str, Any]:
        worst = int(np.abs(real - synthetic).argmax())
        shown = np.argsort(-np.maximum(real, synthetic), kind="stable")[: MOST_BARS // 2]
        series = (None if values is None else values[shown].round(3) for values in (real, synthetic, shuffle))
        bars = chart(*series, kind="bars", labels=[self.labels[i] for i in shown])
        values = against(rounded(synthetic[worst], 2), rounded(real[worst], 2), "number")
        return {"summary": f"For {self.labels[worst]}, {values}", "chart": bars}


def mismatch(real: Floats, other: Floats, floor: float) -> float:
    """One minus the weighted Jaccard index: 0 for equal values, and 0.5 if one side has twice the other."""
    return float(np.abs(real - other).sum() / max(np.maximum(real, other).sum(), floor))
