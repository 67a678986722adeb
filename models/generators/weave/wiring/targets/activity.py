"""When nodes are active, and how far their ties are active in the same epochs."""

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.bits import count_bits, highest_bit, lowest_bit
from tempoloom.models.generators.weave.clock import EPOCHS, WINDOWS
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.generators.weave.wiring.targets.term import Node, Others, Replaced, Term
from tempoloom.models.graph.arrays import Record

_LIFE_STEP = 4
"""Epochs per bin of lifetimes. Fewer follow them closer, and make each swap dearer."""


@step
def _on_epoch(tables: Tables, others: Others, tie: Replaced, change: Record) -> None:
    old, new = tie.old_sent + tie.old_received, tie.new_sent + tie.new_received
    gain = (new - old) * (others.pairs + (new + old - 1) * (others.sent + others.received))
    change.weighted_stars[others.epoch // (EPOCHS // WINDOWS)] += gain
    change.sending_nodes += int(others.sent + tie.new_sent > 0) - int(others.sent + tie.old_sent > 0)
    change.out_stars += (tie.new_sent - tie.old_sent) * others.sent
    change.in_stars += (tie.new_received - tie.old_received) * others.received


@step
def _on_node(tables: Tables, old: Node, new: Node, change: Record) -> None:
    change.active_nodes += count_bits(new.epochs) - count_bits(old.epochs)
    lived, lives = _lifetime(old.epochs), _lifetime(new.epochs)
    for life in range(min(lived, lives), max(lived, lives)):
        change.lifetimes[life // _LIFE_STEP] += (2 * (lives > lived) - 1) / _LIFE_STEP


@step
def _lifetime(epochs: int) -> int:
    return highest_bit(epochs) - lowest_bit(epochs) if epochs else 0


TERM = Term(
    [
        # Σ v (v - 1) w over two ties of a node, with v and w events in an epoch
        Target("weighted_stars", WINDOWS, weight=2),
        Target("out_stars", weight=12),  # Σ v · w, with so many events sent
        Target("in_stars", weight=4),  # or received
        Target("active_nodes", weight=4),  # pairs of a node and an epoch in which it has an event
        Target("sending_nodes", weight=4),  # or in which it sends one
        Target("lifetimes", EPOCHS // _LIFE_STEP, weight=15),  # nodes that outlive each age
    ],
    on_epoch=_on_epoch,
    on_node=_on_node,
)
