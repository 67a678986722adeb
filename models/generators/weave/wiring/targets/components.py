"""The connected components of each snapshot, and the size of the largest.

Of the components, a swap sees only the lone pairs of nodes. Of the largest, it sees the ties that cross the
edge of a *core*. If the component is too small it is the core, and two are to cross for each other that it
must take in. If it is too large, the core is a well-knit part of the right size, and none are to cross.
"""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.compiled import hot, signed, step
from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.weave.bits import lowest_bit
from tempoloom.models.generators.weave.clock import WINDOWS
from tempoloom.models.generators.weave.wiring.tables import NO_END, SNAPSHOTS, STRENGTHS, Tables, real_plans
from tempoloom.models.generators.weave.wiring.targets.term import Node, Term, Tie
from tempoloom.models.graph.arrays import Bools, Doubles, Index, Ints, Record, grouped

_RECOUNT = 2
"""They are counted before one in so many deep rounds. Fewer follow them better, and take longer."""
_TOLERANCE = 1.0
"""The largest component may be off by so many square roots of its size. Less disturbs the others more."""


class Forest(NamedTuple):
    """For union-find."""

    parent: Index
    size: Index
    """Of the tree below a root, or 0 for a node that is in none."""


class Ties(NamedTuple):
    ends: Index
    """[tie, end]: its nodes."""
    snapshots: Ints
    """Per tie, as in its plan."""

    @classmethod
    def of(cls, tables: Tables) -> Self:
        return cls(tables.graph.node.reshape(-1, 2), real_plans(tables)["snapshots"].copy())


@step
def _on_tie(tables: Tables, tie: Tie, sign: float, change: Record) -> None:
    snapshots, a, b = tables.plans[tie.plan].snapshots, tables.nodes[tie.a], tables.nodes[tie.b]
    _add(change.components[:], snapshots & a.lone & b.lone, sign)
    _add(change.largest_component[:], snapshots & (a.core ^ b.core), sign)


@step
def _on_node(tables: Tables, old: Node, new: Node, change: Record) -> None:
    graph = tables.graph
    if old.lone == new.lone or old.end == NO_END:
        return
    for stub in range(graph.stubs[old.number], graph.stubs[old.number + 1]):
        end = new.end if graph.end[stub] == old.end else signed(graph.end[stub])
        flipped = (old.lone ^ new.lone) & tables.nodes[graph.node[end ^ 1]].lone
        if flipped:
            flipped &= tables.plans[end >> 1].snapshots
            _add(change.components[:], flipped & old.lone, -1.0)
            _add(change.components[:], flipped & new.lone, 1.0)


@step
def _add(cells: Doubles, snapshots: int, sign: float) -> None:
    while snapshots:
        cells[lowest_bit(snapshots)] += sign
        snapshots &= snapshots - 1


def _measure(tables: Tables, totals: Record) -> None:
    ties, forest = Ties.of(tables), _new_forest(tables)
    for snapshot in range(SNAPSHOTS):
        _grow(ties, forest, snapshot, totals)


def _calibrate(tables: Tables, done: int, target: Record, residual: Record) -> None:
    if done % _RECOUNT:
        return
    ties, forest, surplus = Ties.of(tables), _new_forest(tables), np.zeros(SNAPSHOTS)
    closest, cores = _closest_first(ties, tables), np.zeros(len(tables.nodes), np.int64)
    for snapshot, wanted in enumerate(target["largest_component"]):
        error = _grow(ties, forest, snapshot, residual) - wanted
        if not abs(error) > _TOLERANCE * np.sqrt(wanted):
            continue
        if error > 0:
            _join(closest, 1 << snapshot, 0, wanted, capped := _new_forest(tables))  # Kruskal's method
            core = _largest(capped)
            cut = _cut(ties, snapshot, core)
            surplus[snapshot] = min(cut, error) / 2  # swaps that cut these also cut the core
        else:
            core = _largest(forest)
            others = np.count_nonzero(forest.size) - core.sum()
            surplus[snapshot] = 2 * error * (residual["components"][snapshot] - 1) / max(others, -error)
        cores |= core.astype(np.int64) << snapshot
    tables.nodes["core"] = cores
    residual["components"] = np.nan_to_num(residual["components"] - target["components"])
    residual["largest_component"] = surplus


def _new_forest(tables: Tables) -> Forest:
    return Forest(*np.zeros((2, len(tables.nodes)), np.int32))


def _grow(ties: Ties, forest: Forest, snapshot: int, totals: Record) -> int:
    """Write a snapshot's statistics, and return the size of its largest component.

    A growing snapshot starts from the forest of the one before.
    """
    if snapshot <= WINDOWS:
        forest.size[:] = 0
    before = 1 << snapshot - 1 if snapshot > WINDOWS else 0
    totals["components"][snapshot] = _join(ties, 1 << snapshot, before, np.inf, forest)
    totals["largest_component"][snapshot] = largest = int(forest.size.max())
    return largest


def _closest_first(ties: Ties, tables: Tables) -> Ties:
    """Those inside communities, and then the heavy ones."""
    a, b = tables.nodes["community"][ties.ends.T]
    order = grouped((a != b) * (STRENGTHS + 1) + STRENGTHS - real_plans(tables)["strength"])
    return Ties(ties.ends[order], ties.snapshots[order])


def _largest(forest: Forest) -> Bools:
    """Per node, whether it is in the largest tree."""
    root = np.where(forest.size > 0, forest.parent, np.arange(len(forest.size)))
    while not np.array_equal(root, root[root]):
        root = root[root]
    return np.asarray(root == root[forest.size.argmax()])


@hot
def _cut(ties: Ties, snapshot: int, core: Bools) -> int:
    """The ties of a snapshot that have one node in the core."""
    count = 0
    for tie in range(len(ties.snapshots)):
        if ties.snapshots[tie] >> snapshot & 1:
            count += core[ties.ends[tie, 0]] != core[ties.ends[tie, 1]]
    return count


@hot
def _join(ties: Ties, among: int, but: int, most: float, forest: Forest) -> int:
    """Unite the nodes of each tie, unless their tree would have over `most`. Return the number of trees.

    The ties are those `among` some snapshots, `but` not in some others. Both are bit sets.
    """
    parent, size = forest
    for tie in range(len(ties.snapshots)):
        if ties.snapshots[tie] & (among | but) != among:
            continue
        a, b = _root(forest, signed(ties.ends[tie, 0])), _root(forest, signed(ties.ends[tie, 1]))
        if a != b and size[a] + size[b] <= most:
            parent[a] = b
            size[b] += size[a]
    trees = 0
    for k in range(len(parent)):
        trees += size[k] > 0 and parent[k] == k
    return trees


@step
def _root(forest: Forest, node: int) -> int:
    parent, size = forest
    if not size[node]:
        parent[node], size[node] = node, 1
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = signed(parent[node])
    return node


TERM = Term(
    [Target("components", SNAPSHOTS), Target("largest_component", SNAPSHOTS, weight=2)],
    on_node=_on_node,
    on_tie=_on_tie,
    measure=_measure,
    calibrate=_calibrate,
)
