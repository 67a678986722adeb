"""The rules between the real log's columns, and the share of rows that keep each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tempoloom.models.attributes.rules.search import Finding, find_rules
from tempoloom.models.graph.arrays import Floats
from tempoloom.models.report.metrics.kinds import Measurement, Metric, against, chart
from tempoloom.models.report.views.view import View

ROWS = 200_000
"""Rules are checked on the first so many, since a counter needs its rows in a row."""


@dataclass(frozen=True, kw_only=True)
class Rules(Metric[Floats]):
    """A share of rows per rule, or NaN. The error is the mean shortfall, and one broken rule is a loss."""

    texts: tuple[str, ...] = ()

    def error(self, real: Floats, other: Floats) -> float | None:
        known = ~np.isnan(real - other)
        return float((real - other)[known].clip(0).mean()) if known.any() else None

    def is_lost(self, real: Floats, other: Floats, noise: float) -> bool:
        return bool((real - other > self.tolerance).any())

    def details(self, real: Floats, synthetic: Floats, shuffle: Floats | None) -> dict[str, Any]:
        known = np.flatnonzero(~np.isnan(real - synthetic))
        order = known[np.argsort((synthetic - real)[known], kind="stable")]
        broken, worst = real - synthetic > self.tolerance, order[0]
        summary = f"{len(order) - broken.sum()} of {len(order)} are kept."
        if broken.any():
            shares = against(synthetic[worst], real[worst], "share")
            summary += f" The share of rows that keep “{self.texts[worst]}” is {shares}"
        labels = [f"{'Broken' if broken[rule] else 'Kept'}: {self.texts[rule]}" for rule in order]
        bars = chart(real[order], synthetic[order], None, kind="bars", labels=labels, y_unit="share")
        return {"summary": summary, "chart": bars}


RULES = Rules(
    "rules",
    "Rules between columns",
    "The share of rows that keep each rule that all or nearly all real rows keep.",
    tolerance=0.02,
    vacant="The synthetic log lacks their columns.",
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    rules = real.once(_find)
    if not rules:
        yield RULES.skip("No rule holds between the real log's columns.")
        return
    rows = log.log.take(slice(0, ROWS)) if len(log.log) > ROWS else log.log
    if log.is_shuffle and rows.attributes is not None:
        shuffled = [column.shuffle(seed) for seed, column in enumerate(rows.attributes)]
        rows = replace(rows, attributes=rows.attributes.with_columns(shuffled))
    shares = np.array([rule.share(rows) for rule in rules], np.float64)
    yield replace(RULES, texts=tuple(rule.text for rule in rules)).of(
        shares, estimate=len(rows) < len(log.log)
    )


def _find(real: View) -> tuple[Finding, ...]:
    return find_rules(real.setting.columns.screens["events"])
