"""Ties and events inside the planted communities. Modularity, which no swap sees, is steered through them."""

import numpy as np

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.generators.weave.wiring.targets.term import Term, Tie
from tempoloom.models.graph.arrays import Record
from tempoloom.models.graph.communities import louvain

_MEASURED_ROUNDS, _STEERING, _MOST_STEERING = (6, 10, 14), 0.8, 0.06
"""Before these deep rounds, this part of modularity's error goes to its proxy, up to a share of the ties."""


@step
def _on_tie(tables: Tables, tie: Tie, sign: float, change: Record) -> None:
    if tables.nodes[tie.a].community == tables.nodes[tie.b].community:
        change.ties_inside += sign
        change.events_inside += sign * tables.plans[tie.plan].events


def _measure(tables: Tables, totals: Record) -> None:
    """The ties inside the communities that Louvain finds, beyond those that chance would put there."""
    a, b = tables.graph.node.reshape(-1, 2).astype(np.int64).T
    community = louvain(a, b, len(tables.nodes))
    ends = np.bincount(community[tables.graph.node]).astype(np.float64)
    totals["modularity"] = np.sum(community[a] == community[b]) - ends @ ends / (4 * len(a))


def _calibrate(tables: Tables, done: int, target: Record, residual: Record) -> None:
    if done in _MEASURED_ROUNDS:
        _measure(tables, residual)
        residual["modularity"] = np.nan_to_num(residual["modularity"] - target["modularity"])
        most = _MOST_STEERING * len(tables.graph.node) / 2
        residual["ties_inside"] += np.clip(_STEERING * residual["modularity"], -most, most)


TERM = Term(
    [
        Target("ties_inside", weight=20, rescale=lambda growth: growth.ties),
        Target("events_inside", weight=200),
        Target("modularity", weight=0, rescale=lambda growth: growth.ties),
    ],
    on_tie=_on_tie,
    measure=_measure,
    calibrate=_calibrate,
)
