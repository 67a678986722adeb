"""The bi-level self-attention discriminator (Zhou et al., KDD 2020).

It reads a walk at two levels, as occurrences and as nodes, and says whether the visit at one position is
real. Only that position's query is computed, so all candidates for it share the walk's keys and values.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tempoloom.models.generators.taggen.embeddings import DIMENSIONS, node_vectors
from tempoloom.models.generators.taggen.occurrences import NONE, Bursts, Graph, sent_by
from tempoloom.models.generators.taggen.walks import WIDTH
from tempoloom.models.graph.arrays import Floats, Ints

FEATURES = 32
HEADS = 4
HIDDEN = 64
STATISTICS = 3
"""Of a burst, an occurrence or a node: see `_statistics`."""
RELATIONS = 3
"""Of two visits: see `Discriminator._attend`."""
OCCURRENCE_SHARE = 0.5
"""The paper's λ."""


class Inputs(NamedTuple):
    """What the discriminator knows of a log. None of it is trained."""

    occurrence: Tensor  # [visits]
    node: Tensor  # [visits]
    moment: Tensor  # [visits] how many bursts began earlier
    bursts: Tensor  # [visits, STATISTICS]
    occurrences: Tensor  # [occurrences, DIMENSIONS + STATISTICS]
    nodes: Tensor  # [nodes, DIMENSIONS + STATISTICS]


def inputs_of(graph: Graph, bursts: Bursts, embedding: Floats, device: torch.device) -> Inputs:
    events, sent = np.repeat(np.diff(bursts.offsets), 2), sent_by(bursts)
    began, ended = bursts.time[bursts.offsets[:-1]], bursts.time[bursts.offsets[1:] - 1]
    moment = np.searchsorted(began, began)
    lasted = np.searchsorted(began, ended) - moment

    def totals(owner: Ints) -> Floats:
        return _statistics(np.bincount(owner, events), np.bincount(owner, sent), np.bincount(owner))

    arrays = (
        graph.occurrence,
        graph.node,
        np.repeat(moment, 2),
        _statistics(events, sent, np.repeat(lasted, 2)),
        np.hstack([embedding, totals(graph.occurrence)]),
        np.hstack([node_vectors(graph, embedding, graph.node.max() + 1), totals(graph.node)]),
    )
    return Inputs(*(torch.from_numpy(array).to(device) for array in arrays))


def _statistics(events: Ints, sent: Ints, extent: Ints) -> Floats:
    """Size, lean towards sending, and extent (a burst's duration, or a count of bursts), standardised."""
    columns = np.column_stack([np.log1p(events), (2 * sent - events) / (events + 1), np.log1p(extent)])
    return np.asarray((columns - columns.mean(0)) / (columns.std(0) + 0.1), np.float32)


class Level(NamedTuple):
    """Some visits, as occurrences or as nodes."""

    owner: Tensor  # [walks, visits]
    vector: Tensor  # [walks, visits, DIMENSIONS]
    token: Tensor  # [walks, visits, FEATURES]


class Discriminator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Linear(DIMENSIONS + 2 * STATISTICS, FEATURES)
        self.norm = nn.LayerNorm(FEATURES)
        self.query = nn.Linear(FEATURES, FEATURES, bias=False)
        self.key_value = nn.Linear(FEATURES, 2 * FEATURES, bias=False)
        # Positions count from the one being judged. The heads begin on its nearest neighbours.
        self.position = nn.Parameter(torch.randn(2 * WIDTH + 1, FEATURES) * 0.1)
        favourite = torch.tensor([1, -1, 2, -2]) + WIDTH
        self.position_bias = nn.Parameter(4.0 * (torch.arange(2 * WIDTH + 1)[:, None] == favourite))
        self.mix = nn.Linear(FEATURES, FEATURES)
        self.relate = nn.Linear(2 * HEADS * RELATIONS, FEATURES)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(FEATURES), nn.Linear(FEATURES, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, FEATURES)
        )
        self.verdict = nn.Sequential(nn.LayerNorm(FEATURES), nn.Linear(FEATURES, 1))

    def forward(self, inputs: Inputs, walks: Tensor, offsets: Tensor, candidates: Tensor) -> Tensor:
        """The log odds [B, C] that each of `candidates` [B, C] is real, in the middle of `walks` [B, L].

        `offsets` [B, L] says how far after the candidate each visit is, and is 0 for one to leave out.
        """
        bias = self.position_bias[offsets + WIDTH].masked_fill(offsets[..., None] == 0, -1e4)
        bias = bias.transpose(1, 2)[..., None]  # [B, HEADS, L, 1]
        position = self.position[offsets + WIDTH]
        apart = inputs.moment[walks][:, :, None] - inputs.moment[candidates][:, None]
        apart = apart.abs().float().log1p() / 3 - 1  # [B, L, C]

        asked, context = self._levels(inputs, candidates), self._levels(inputs, walks)
        (by_occurrence, first), (by_node, second) = (
            self._attend(ours, theirs, position, bias, apart)
            for ours, theirs in zip(asked, context, strict=True)
        )
        hidden = asked[0].token + self.mix(torch.lerp(by_node, by_occurrence, OCCURRENCE_SHARE))
        hidden = hidden + asked[1].token + self.relate(torch.cat([first, second], -1))
        odds: Tensor = self.verdict(hidden + self.feed_forward(hidden))
        return odds[..., 0]

    def _levels(self, inputs: Inputs, visits: Tensor) -> list[Level]:
        burst = inputs.bursts[visits]
        levels = []
        for owners, table in ((inputs.occurrence, inputs.occurrences), (inputs.node, inputs.nodes)):
            owner = owners[visits]
            rows = nn.functional.embedding(owner, table)
            levels.append(Level(owner, rows[..., :DIMENSIONS], self.read(torch.cat([rows, burst], -1))))
        return levels

    def _attend(
        self, asked: Level, context: Level, position: Tensor, bias: Tensor, apart: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each head's mean of the values, and of how the visits relate to the candidate."""
        query = self.query(self.norm(asked.token)).unflatten(-1, (HEADS, -1)).permute(0, 2, 3, 1)
        pairs = self.key_value(self.norm(context.token) + position)
        key, value = pairs.unflatten(-1, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        weight = (key @ query * (FEATURES / HEADS) ** -0.5 + bias).softmax(2)  # [B, HEADS, L, C]

        alike = context.vector @ asked.vector.transpose(1, 2)
        same = context.owner[:, :, None] == asked.owner[:, None]
        relations = [(weight * relation[:, None]).sum(2) for relation in (3 * alike - 1, same.float(), apart)]
        attended = (value.transpose(2, 3) @ weight).flatten(1, 2)
        return attended.transpose(1, 2), torch.cat(relations, 1).transpose(1, 2)


class Batch(NamedTuple):
    """Candidates for one position in each of some walks: the arguments of `Discriminator.forward`."""

    walks: Ints
    offsets: Ints
    candidates: Ints

    @classmethod
    def between(cls, walks: Ints, left: Ints, right: Ints, candidates: Ints) -> "Batch":
        """Put the candidates between two positions. Where `left` is NONE, they start the walk."""
        walks = walks[:, : (walks != NONE).sum(1).max()]
        column, left, right = np.arange(walks.shape[1]), left[:, None], right[:, None]
        offsets = np.minimum(column - left - 1, 0) + np.maximum(column - right + 1, 0)
        return cls(walks, offsets * (walks != NONE), candidates)

    def log_odds(self, discriminator: Discriminator, inputs: Inputs) -> Tensor:
        tensors = (torch.from_numpy(part).to(inputs.node.device) for part in self)
        return torch.as_tensor(discriminator(inputs, *tensors))
