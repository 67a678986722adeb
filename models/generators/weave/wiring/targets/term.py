"""A term: some targets of wiring, and their change statistics.

Each statistic is a sum over parts of the graph. A term has a compiled function for each kind of part that it
cares about, which adds what happens to one such part to the term's own fields of `change`. The same functions
measure a graph, by adding its parts one at a time.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tempoloom.models.generators.search.targets import Target
from tempoloom.models.generators.search.triangles import Triangle
from tempoloom.models.generators.weave.wiring.tables import Tables
from tempoloom.models.graph.arrays import Record


class Stub(NamedTuple):
    """A node's tie in a snapshot, where it has so many `others`."""

    snapshot: int
    others: int


class Others(NamedTuple):
    """A node's events in an epoch, on all its ties but one. `pairs` is Σ w (w - 1) over their events."""

    epoch: int
    sent: float
    received: float
    pairs: float


class Replaced(NamedTuple):
    """The events that it sends and receives there on that one tie, before and after a swap."""

    old_sent: float
    old_received: float
    new_sent: float
    new_received: float


class Node(NamedTuple):
    """A node with one `end` or another. Its degree is always the same, though at first it has no events."""

    number: int
    end: int
    events: int
    squares: float
    """Of its ties' events."""
    epochs: int
    """A bit for each in which it has an event."""
    lone: int
    """A bit for each snapshot in which its degree is 1."""


class Tie(NamedTuple):
    plan: int
    a: int
    b: int


class Term(NamedTuple):
    """A float is how often the part is added: -1 if it goes. A record is the change, or as named."""

    targets: Sequence[Target]
    on_stub: Callable[[Tables, Stub, float, Record], None] | None = None
    on_epoch: Callable[[Tables, Others, Replaced, Record], None] | None = None
    on_node: Callable[[Tables, Node, Node, Record], None] | None = None
    """It gets the node before and after."""
    on_tie: Callable[[Tables, Tie, float, Record], None] | None = None
    on_triangle: Callable[[Tables, Triangle, float, Record], None] | None = None
    """What it changes must be declared dear."""
    measure: Callable[[Tables, Record], None] | None = None
    """Writes the values of statistics that swaps see only through a proxy."""
    calibrate: Callable[[Tables, int, Record, Record], None] | None = None
    """Given the deep rounds done and the targets, corrects the residuals of those proxies."""
