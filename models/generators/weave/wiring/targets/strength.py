"""A node's strength, which is its number of events, and how unequally its ties share them."""

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.graph import degree_of
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.bits import quick_log2
from tempoloom.models.generators.weave.wiring.tables import STRENGTHS, Tables
from tempoloom.models.generators.weave.wiring.targets.term import Node, Term
from tempoloom.models.graph.arrays import Index, Record

_RANK_CORRELATION = 0.9
"""How well nodes are made to keep their rank of strength. More would say more about their ties."""
_DISPARITIES = 8
_FEWEST_PARTNERS = 4
"""Of a node whose disparity counts. With fewer it is mostly noise."""


@step
def _on_node(tables: Tables, old: Node, new: Node, change: Record) -> None:
    was, now = tables.plans[old.end >> 1].strength, tables.plans[new.end >> 1].strength
    for strength in range(min(was, now), max(was, now)):
        held = tables.nodes[old.number].strong[strength]
        change.strong_wedges[strength] += held if now > was else 1 - held
    if old.events == new.events:
        return
    degree = degree_of(tables.graph, old.number)
    for node, sign in ((old, -1.0), (new, 1.0)):
        if not node.events:
            continue
        error = -tables.nodes[node.number].rank
        for threshold in tables.thresholds:
            error += node.events > threshold
        change.rank_errors += sign * error * error
        change.strength_squares += sign * node.events * node.events
        if degree >= _FEWEST_PARTNERS:
            # It is shared between two bins, so that small changes count.
            level = 2 * float(quick_log2(degree * node.squares / (node.events * node.events)))
            level = min(max(level, 0.0), _DISPARITIES - 1.001)
            change.disparity[int(level)] += sign * (int(level) + 1 - level)
            change.disparity[int(level) + 1] += sign * (level - int(level))


def tolerated_rank_errors(rank: Index) -> float:
    return float(2 * (1 - _RANK_CORRELATION) * len(rank) * rank.var())


TERM = Term(
    [
        Target("rank_errors", weight=20, is_ceiling=True),  # Σ (a node's rank of strength - its real one)²
        Target("strength_squares", weight=4),
        # Pairs of a node's ties that both have at least each strength
        Target("strong_wedges", STRENGTHS, weight=4, rescale=lambda growth: growth.wedges),
        Target(
            "disparity", _DISPARITIES
        ),  # nodes, by the half octave of degree · Σ w² / (Σ w)² over their ties
    ],
    on_node=_on_node,
)
