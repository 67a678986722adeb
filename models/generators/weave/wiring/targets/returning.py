"""The pairs that the cycle before had too, and Σ min(a pair's events, those that it had then)."""

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.graph import find
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.generators.weave.wiring.targets.term import Term, Tie
from tempoloom.models.graph.arrays import Record


@step
def _on_tie(tables: Tables, tie: Tie, sign: float, change: Record) -> None:
    stub = find(tables.earlier, tie.a, tie.b) if len(tables.earlier_events) else -1
    if stub >= 0:
        before = tables.earlier_events[tables.earlier.end[stub] >> 1]
        change.returning_ties += sign
        change.returning_events += sign * min(tables.plans[tie.plan].events, before)


TERM = Term([Target("returning_ties", weight=40), Target("returning_events", weight=4)], on_tie=_on_tie)
