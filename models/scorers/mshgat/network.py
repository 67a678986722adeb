"""MS-HGAT (Sun et al., AAAI 2022): friendships and past intervals give tokens, and two decoders read them."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, scaled_dot_product_attention

from tempoloom.models.scorers.mshgat.timeline import MAX_LENGTH, Batch, Hypergraph
from tempoloom.models.scorers.sparse import Adjacency, segment_softmax, segment_sum

WIDTH = 64
POSITION_WIDTH = 8
STATE_WIDTH = WIDTH + POSITION_WIDTH
HEADS = 8
DROPOUT, GATE_DROPOUT, DECODER_DROPOUT = 0.3, 0.2, 0.1


class Memory(NamedTuple):
    users: Tensor
    """[intervals, nodes, width] what is known as each interval begins. The first is the static X^S."""
    cascades: Tensor
    """[1 + hyperedges, width] interval by interval, after a row of zeros."""


class Norm(nn.Module):
    """Batch normalisation by the rows at hand. Running means would mix later intervals into earlier ones."""

    def __init__(self) -> None:
        super().__init__()
        self.gain, self.bias = nn.Parameter(torch.ones(WIDTH)), nn.Parameter(torch.zeros(WIDTH))

    def forward(self, rows: Tensor) -> Tensor:
        centred = rows - rows.mean(0)
        return self.bias.addcmul(centred, self.gain * (centred.square().mean(0) + 1e-5).rsqrt())


class Friendships(nn.Module):
    """X^S: a learned table through two GCN layers."""

    def __init__(self, nodes: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(nodes, WIDTH).uniform_(-1 / 8, 1 / 8))
        # Normalising would cancel a bias of the second layer.
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.dropout, self.norm = nn.Dropout(DROPOUT), Norm()

    def forward(self, friends: Adjacency) -> Tensor:
        hidden = self.dropout(self.widen(friends @ self.table))
        return cast(Tensor, self.dropout(self.norm(friends @ self.narrow(hidden))))


class HypergraphAttention(nn.Module):
    """Users to hyperedges, back to users, and to hyperedges again."""

    def __init__(self) -> None:
        super().__init__()
        self.gather, self.spread, self.regather = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(3))
        self.dropout, self.user_norm, self.cascade_norm = nn.Dropout(DROPOUT), Norm(), Norm()

    def forward(self, users: Tensor, graph: Hypergraph) -> tuple[Tensor, Tensor]:
        """X′ [active users, width] and O′ [hyperedges, width]."""
        members = embedding(graph.member, self.gather(embedding(graph.users, users)))
        roots = embedding(graph.edge, self.gather(embedding(graph.roots, users)))
        attention = segment_softmax(-(members - roots).norm(dim=1), graph.edge, len(graph.roots))[:, None]
        edges = self.dropout(segment_sum(attention * members, graph.edge, len(graph.roots)).relu())
        heard = segment_sum(embedding(graph.edge, self.spread(edges)), graph.member, len(graph.users))
        active = self.dropout((heard / graph.degree).relu())
        members = embedding(graph.member, self.regather(active))
        edges = self.dropout(segment_sum(attention * members, graph.edge, len(graph.roots)).relu())
        return self.user_norm(active), self.cascade_norm(edges)


class Fusion(nn.Module):
    """g₁a + g₂c, where (g₁, g₂) is the softmax of wᵀtanh(W· + b) over the two."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))
        self.dropout = nn.Dropout(GATE_DROPOUT)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        gates = self.dropout(torch.stack([self.score(first), self.score(second)]).softmax(0))
        return torch.addcmul(gates[0] * first, gates[1], second)


class Decoder(nn.Module):
    """A causal Transformer block."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(STATE_WIDTH, 3 * HEADS * WIDTH, bias=False)
        self.merge = nn.Linear(HEADS * WIDTH, STATE_WIDTH)
        self.feed = nn.Sequential(
            nn.Linear(STATE_WIDTH, STATE_WIDTH), nn.ReLU(), nn.Linear(STATE_WIDTH, STATE_WIDTH)
        )
        self.first_norm, self.second_norm = nn.LayerNorm(STATE_WIDTH), nn.LayerNorm(STATE_WIDTH)
        self.dropout = nn.Dropout(DECODER_DROPOUT)

    def forward(self, tokens: Tensor, position: Tensor) -> Tensor:
        """[positions, state width] from tokens [pieces, length, state width]. Padding comes last, unseen."""
        parts = self.project(tokens).unflatten(2, (3, HEADS, WIDTH)).unbind(2)
        query, key, value = (part.transpose(1, 2) for part in parts)
        heard = scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2).flatten(2)
        state = (tokens + self.dropout(self.merge(heard))).flatten(0, 1).index_select(0, position)
        state = self.first_norm(state)
        return cast(Tensor, self.second_norm(state + self.dropout(self.feed(state))))


class Network(nn.Module):
    """`popularity` [nodes] counts each user's joins in training. Untrained, the network ranks by it."""

    def __init__(self, popularity: Tensor) -> None:
        super().__init__()
        self.friendships, self.attention = Friendships(len(popularity)), HypergraphAttention()
        self.across_intervals, self.across_memories = Fusion(WIDTH), Fusion(WIDTH)
        self.positions = nn.Parameter(torch.empty(MAX_LENGTH, POSITION_WIDTH).uniform_(-1 / 8, 1 / 8))
        self.static, self.dynamic, self.across_decoders = Decoder(), Decoder(), Fusion(STATE_WIDTH)
        self.dropout = nn.Dropout(DROPOUT)
        self.output = nn.Parameter(torch.empty(len(popularity), STATE_WIDTH).uniform_(-0.01, 0.01))
        self.bias = nn.Parameter((popularity + 0.5).log())

    def remember(self, friends: Adjacency, hypergraphs: Sequence[Hypergraph]) -> Memory:
        users = [self.friendships(friends)]
        cascades = [users[0].new_zeros(1, WIDTH)]
        for graph in hypergraphs:
            active, edges = self.attention(users[-1], graph)
            users.append(self.across_intervals(users[-1], segment_sum(active, graph.users, len(users[-1]))))
            cascades.append(edges)
        return Memory(torch.stack(users), torch.cat(cascades))

    def forward(self, memory: Memory, batch: Batch) -> Tensor:
        """[targets, state width] what each prefix says about its next user."""
        user = embedding(batch.interval * memory.users.shape[1] + batch.user, memory.users.flatten(0, 1))
        fused = self.across_memories(user, embedding(batch.cascade_memory, memory.cascades))
        dynamic = torch.where(batch.cascade_memory[..., None] > 0, fused, user)
        static = embedding(batch.user, memory.users.flatten(0, 1))
        positions = self.positions[: batch.user.shape[1]].expand(len(batch.user), -1, -1)
        states = (
            self.dropout(decoder(torch.cat([tokens, positions], dim=2), batch.position))
            for decoder, tokens in ((self.static, static), (self.dynamic, dynamic))
        )
        return cast(Tensor, self.across_decoders(*states))

    def logits(self, state: Tensor, candidates: Tensor) -> Tensor:
        return torch.addmm(self.bias[candidates], state, embedding(candidates, self.output).T)
