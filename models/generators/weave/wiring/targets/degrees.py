"""The degrees in each snapshot."""

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.wiring.tables import SNAPSHOTS, Tables
from tempoloom.models.generators.weave.wiring.targets.term import Stub, Term
from tempoloom.models.graph.arrays import Record


@step
def _on_stub(tables: Tables, stub: Stub, sign: float, change: Record) -> None:
    snapshot, others = stub
    change.ties[snapshot] += sign / 2
    change.nodes[snapshot] += sign * (others == 0)
    change.log_degrees[snapshot] += sign * (tables.logs[others + 1] - tables.logs[others])
    change.wedges[snapshot] += sign * others
    change.claws[snapshot] += sign * others * (others - 1) / 2


TERM = Term(
    [
        Target("ties", SNAPSHOTS, weight=3, rescale=lambda growth: growth.ties),
        Target("nodes", SNAPSHOTS, weight=3),
        Target("log_degrees", SNAPSHOTS, weight=3),
        Target("wedges", SNAPSHOTS, rescale=lambda growth: growth.wedges),
        Target("claws", SNAPSHOTS, rescale=lambda growth: growth.claws),
    ],
    on_stub=_on_stub,
)
