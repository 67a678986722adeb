"""Degree mixing: sums over ties of their nodes' degrees, plain and weighted by log2 of the tie's events."""

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.graph import degree_of
from tempoloom.models.generators.search.targets import Growth, Target
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.generators.weave.wiring.targets.term import Term, Tie
from tempoloom.models.graph.arrays import Record


@step
def _on_tie(tables: Tables, tie: Tie, sign: float, change: Record) -> None:
    a, b = degree_of(tables.graph, tie.a), degree_of(tables.graph, tie.b)
    weight = float(quick_log2(tables.plans[tie.plan].events))
    change.degree_products += sign * a * b
    change.weighted_degree_sums += sign * weight * (a + b)
    change.weighted_degree_products += sign * weight * a * b


def _as_products(growth: Growth) -> float:
    return growth.wedges**2 / growth.ties


TERM = Term(
    [
        Target("degree_products", weight=40, rescale=_as_products),
        Target("weighted_degree_sums", weight=4, rescale=lambda growth: growth.wedges),
        Target("weighted_degree_products", weight=4, rescale=_as_products),
    ],
    on_tie=_on_tie,
)
