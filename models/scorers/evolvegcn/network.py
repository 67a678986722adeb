"""EvolveGCN (Pareja et al., AAAI 2020): a two-layer GCN whose weights are the state of a recurrent cell.

A cell treats the columns of a weight matrix W [inputs, outputs] as a batch. W stays an ordinary tensor
throughout: copying it into a Parameter would cut the gradient.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from tempoloom.models.scorers.evolvegcn.timeline import MAX_DEGREE, Snapshot

DEGREE_FLOORS = (0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 45, 64, 128, 256)
"""The classes of the one-hot degree. Finer ones tell nodes apart, and take far longer to learn."""


class State(NamedTuple):
    weight: Tensor
    memory: Tensor | None = None
    """The LSTM's C. None stands for zero."""


class Window(NamedTuple):
    """The snapshots to unroll, and each layer's state before the first of them."""

    snapshots: Sequence[Snapshot]
    start: tuple[State, State]


class GruCell(nn.Module):
    """-H: W is the hidden state of a GRU, whose input is a summary of the layer's input."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.initial = _uniform(inputs, outputs)
        self.direction = _uniform(inputs)  # p
        self.from_summary = _uniform(3 * inputs, inputs)  # P_z, P_r, P_c
        self.from_weight = _uniform(2 * inputs, inputs)  # U_z, U_r
        self.from_reset = _uniform(inputs, inputs)  # U_c
        self.bias = _bias(2, inputs, outputs)

    def summarise(self, active: Tensor) -> Tensor:
        """[inputs, outputs] the rows that lie furthest along p, the last repeated if there are too few."""
        wanted = self.initial.shape[1]
        score, row = (active @ (self.direction / self.direction.norm())).topk(min(wanted, len(active)))
        summary = active.index_select(0, row) * score.tanh()[:, None]
        return torch.cat([summary, summary[-1:].expand(wanted - len(row), -1)]).T

    def forward(self, state: State, active: Tensor) -> State:
        weight, size = state.weight, len(state.weight)
        driven = torch.addmm(self.bias, self.from_summary, self.summarise(active))
        gates, candidate = torch.split(driven, 2 * size)
        update, reset = torch.addmm(gates, self.from_weight, weight).sigmoid().chunk(2)
        return State(weight.lerp(torch.addmm(candidate, self.from_reset, reset * weight).tanh(), update))


class LstmCell(nn.Module):
    """-O: W is both the input and the output of an LSTM, so each gate's P and U are one matrix."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.initial = _uniform(inputs, outputs)
        self.gates = nn.Parameter(_uniform(4 * inputs, inputs) + _uniform(4 * inputs, inputs))  # F, I, O, C
        self.bias = _bias(3, inputs, outputs)

    def forward(self, state: State) -> State:
        driven = torch.addmm(self.bias, self.gates, state.weight)
        gates, candidate = torch.split(driven, 3 * len(state.weight))
        forget, admit, emit = gates.sigmoid().chunk(3)
        memory = admit * candidate.tanh()
        if state.memory is not None:
            memory = memory.addcmul(forget, state.memory)
        return State(emit * memory.tanh(), memory)


class Encoder(nn.Module):
    """Embeds the rows of a window's last snapshot.

    Args:
        cell: GruCell for -H, LstmCell for -O.
        features: Columns of the node `table` [nodes + 1, features], whose last row is for absent nodes.
        width: Of both layers.
        window: Snapshots that the gradient passes through.
        carried: A window starts from the state that the timeline has reached, and not again from W_0.
        floors: Where each class of degree begins. They are fixed, so no later snapshot has a say in them.
        slopes: Of each layer's leaky ReLU: 0 is a ReLU, and 1 is linear.
    """

    def __init__(
        self,
        cell: type[GruCell | LstmCell],
        features: int,
        width: int,
        window: int,
        carried: bool,
        floors: Sequence[int] = DEGREE_FLOORS,
        slopes: tuple[float, float] = (0, 1),
    ) -> None:
        super().__init__()
        self.lower, self.upper = cell(len(floors) + features, width), cell(width, width)
        self.window, self.carried, self.slopes = window, carried, slopes
        classes = torch.bucketize(torch.arange(MAX_DEGREE + 1), torch.tensor(floors), right=True) - 1
        self.one_hot = nn.Buffer(torch.eye(len(floors))[classes], persistent=False)

    def windows(self, snapshots: Sequence[Snapshot], table: Tensor) -> Iterator[Window]:
        """The window that ends at each snapshot. They are made on demand, from the current parameters."""
        start = State(self.lower.initial), State(self.upper.initial)
        for end in range(1, len(snapshots) + 1):
            begin = max(end - self.window, 0)
            if self.carried and begin > 0:
                with torch.no_grad():
                    start = self._evolve(snapshots[begin - 1], table, *start)
            yield Window(snapshots[begin:end], start)

    def forward(self, window: Window, table: Tensor) -> Tensor:
        lower, upper = window.start
        for snapshot in window.snapshots:
            lower, upper = self._evolve(snapshot, table, lower, upper)
        last = window.snapshots[-1]
        hidden = leaky_relu(last.adjacency @ self._inputs(last, table) @ lower.weight, self.slopes[0])
        return leaky_relu(last.adjacency @ hidden @ upper.weight, self.slopes[1])

    def _evolve(self, snapshot: Snapshot, table: Tensor, lower: State, upper: State) -> tuple[State, State]:
        if isinstance(self.lower, LstmCell):
            return self.lower(lower), self.upper(upper)
        inputs = self._inputs(snapshot, table)
        lower = self.lower(lower, inputs[:-1])
        hidden = leaky_relu((snapshot.adjacency @ inputs)[:-1] @ lower.weight, self.slopes[0])
        return lower, self.upper(upper, hidden)

    def _inputs(self, snapshot: Snapshot, table: Tensor) -> Tensor:
        parts = self.one_hot.index_select(0, snapshot.degree), table.index_select(0, snapshot.nodes)
        return torch.cat(parts, dim=1)


class PairHead(nn.Module):
    """Linear, ReLU, Linear on [h_u ‖ h_v ‖ the pair's own features].

    The first layer is kept as a sum of three terms, so that a node's term is computed once for all its pairs.
    """

    def __init__(self, width: int, features: int, outputs: int) -> None:
        super().__init__()
        self.source, self.target = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.pair = _uniform(width, features) if features else None
        self.output = nn.Linear(width, outputs)

    def forward(self, embedding: Tensor, source: Tensor, target: Tensor, features: Tensor) -> Tensor:
        """[pairs, outputs] for pairs of rows of `embedding`."""
        terms = self.source(embedding).index_select(0, source)
        terms = terms + self.target(embedding).index_select(0, target)
        if self.pair is not None:
            terms = terms.addmm_(features, self.pair.T)
        return cast(Tensor, self.output(terms.relu_()))

    def grid(self, sources: Tensor, targets: Tensor) -> Tensor:
        """[sources, targets, outputs] for all pairs of two sets of embeddings, with pair features of zero."""
        columns = self.target(targets)
        blocks = self.source(sources).split(16)  # small enough to stay in the processor's cache
        return torch.cat([self.output((block[:, None] + columns).relu_()) for block in blocks])


def _bias(gates: int, inputs: int, outputs: int) -> nn.Parameter:
    """Zero for the gates, and random for the candidate: with none, W fades to zero within a few steps."""
    candidate = torch.empty(inputs, outputs).uniform_(-1, 1)
    return nn.Parameter(torch.cat([torch.zeros(gates * inputs, outputs), candidate]))


def _uniform(*shape: int) -> nn.Parameter:
    bound = shape[-1] ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
