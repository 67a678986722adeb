"""How long ties last, and how soon they and their nodes act again."""

from tempoloom.models.compiled import step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.bits import count_bits, highest_bit, lowest_bit, quick_log2
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.generators.weave.wiring.targets.term import Node, Term, Tie
from tempoloom.models.graph.arrays import Doubles, Record

_SPANS, _LAGS = 12, 4


@step
def _on_tie(tables: Tables, tie: Tie, sign: float, change: Record) -> None:
    epochs = tables.plans[tie.plan].epochs
    if epochs & (epochs - 1):
        change.tie_spans[int(2 * quick_log2(highest_bit(epochs) - lowest_bit(epochs)))] += sign
        _add_returns(change.tie_returns[:], epochs, sign)


@step
def _on_node(tables: Tables, old: Node, new: Node, change: Record) -> None:
    if old.epochs != new.epochs:
        _add_returns(change.node_returns[:], old.epochs, -1.0)
        _add_returns(change.node_returns[:], new.epochs, 1.0)


@step
def _add_returns(returns: Doubles, epochs: int, sign: float) -> None:
    soon = epochs >> 1
    for octave in range(_LAGS):
        returns[octave] += sign * count_bits(epochs & soon)
        soon |= soon >> (1 << octave)


TERM = Term(
    [
        Target("tie_spans", _SPANS, weight=2),  # ties, by the half octave of epochs from their first to last
        Target("tie_returns", _LAGS, weight=4),  # active epochs that another follows within 1, 2, 4 and 8
        Target("node_returns", _LAGS, weight=4),
    ],
    on_node=_on_node,
    on_tie=_on_tie,
)
