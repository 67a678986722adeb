"""NAT's network: refresh the entries that a batch reads, join them per pair, pool and score."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tempoloom.models.scorers.sparse import segment_softmax, segment_sum

SELF_WIDTH = 32
VALUE_WIDTH = 4
TIME_WIDTH = 8
KEY_WIDTH = 16
HEAD_WIDTH = 64
CODES = 2**6
DROPOUT = 0.1


class Updates(NamedTuple):
    """Recurrent updates that were postponed until their vector was read."""

    stored: Tensor
    """[n, width]"""
    other: Tensor
    """[n, SELF_WIDTH]: the stored self vector of the partner or the key."""
    event: Tensor
    """[n, event features + 1]: the last is the direction."""
    gap: Tensor
    """[n]: the scaled time since the event before."""
    happened: Tensor
    """[n]: 0 where there is no event yet."""


class Joint(NamedTuple):
    """The joint neighbourhoods of a batch's pairs, key after key."""

    pair: Tensor
    """[keys]"""
    code: Tensor
    """[keys]: the distance encoding, as six bits."""
    age: Tensor
    """[2, keys]: the scaled time since the key's event, in the source's caches and in the target's."""
    features: Tensor
    """[keys, node features]"""
    member_key: Tensor
    member_entry: Tensor
    """[members]: each adds one entry's value to one key."""
    end_key: Tensor
    end_self: Tensor
    """[pairs, 2]: the pair's own nodes, among the keys and among the self vectors."""


class TimeEncoding(nn.Module):
    """φ(t) = cos(ωt + b), of a time scaled so that 0 is now and 1 is the training period."""

    def __init__(self) -> None:
        super().__init__()
        self.frequency = nn.Parameter(torch.linspace(2, 16, TIME_WIDTH)[:, None])
        self.phase = nn.Parameter(torch.zeros(TIME_WIDTH, 1))

    def forward(self, time: Tensor) -> Tensor:
        """[..., n] → [..., TIME_WIDTH, n]"""
        return torch.addcmul(self.phase, self.frequency, time.unsqueeze(-2)).cos()


class Recurrence(nn.Module):
    """GRU(W[s ‖ e ‖ φ(t)], z), computed a feature per row: so narrow a state vectorises only that way."""

    def __init__(self, width: int, event_width: int) -> None:
        super().__init__()
        self.time = TimeEncoding()
        self.message = nn.Linear(SELF_WIDTH + event_width + 1 + TIME_WIDTH, width, bias=False)
        self.cell = nn.GRUCell(width, width)

    def forward(self, updates: Updates) -> Tensor:
        """[width, n]"""
        inputs = (updates.other.T, updates.event.T, self.time(updates.gap))
        blocks = torch.split(self.message.weight, [len(part) for part in inputs], dim=1)
        message = blocks[0] @ inputs[0] + blocks[1] @ inputs[1] + blocks[2] @ inputs[2]
        cell, stored = self.cell, updates.stored.T.contiguous()
        reset, keep, new = torch.addmm(cell.bias_ih[:, None], cell.weight_ih, message).chunk(3)
        old_reset, old_keep, old = torch.addmm(cell.bias_hh[:, None], cell.weight_hh, stored).chunk(3)
        proposal = torch.addcmul(new, (reset + old_reset).sigmoid(), old).tanh()
        return proposal.lerp(stored, (keep + old_keep).sigmoid()) * updates.happened


class NAT(nn.Module):
    """No parameter belongs to a node. With `sees_event`, the features of the event in question count too."""

    def __init__(self, event_width: int, node_width: int, *, sees_event: bool) -> None:
        super().__init__()
        self.selves = Recurrence(SELF_WIDTH, event_width)
        self.values = Recurrence(VALUE_WIDTH, event_width)
        self.time = TimeEncoding()
        self.codes = nn.Parameter(torch.randn(CODES, KEY_WIDTH) / 2)
        self.key = nn.Linear(node_width + VALUE_WIDTH + 2 * TIME_WIDTH, KEY_WIDTH, bias=False)
        self.attention = nn.Linear(KEY_WIDTH, 1, bias=False)
        self.sees_event = sees_event
        self.head = nn.Sequential(
            nn.Linear(3 * KEY_WIDTH + 2 * SELF_WIDTH + sees_event * event_width, HEAD_WIDTH),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
            nn.Linear(HEAD_WIDTH, 1),
        )

    def forward(self, selves: Tensor, values: Tensor, joint: Joint, event: Tensor) -> Tensor:
        """A logit per pair, from the refreshed self vectors and cache values."""
        pairs = len(joint.end_key)
        keys = self.describe(values, joint)
        parts = [
            self.pool(keys, joint.pair, pairs),
            keys.index_select(0, joint.end_key.flatten()).view(pairs, -1),
            selves.T.index_select(0, joint.end_self.flatten()).view(pairs, -1),
        ]
        if self.sees_event:
            parts.append(event)
        logits: Tensor = self.head(torch.cat(parts, dim=1))
        return logits.squeeze(1)

    def describe(self, values: Tensor, joint: Joint) -> Tensor:
        """[keys, KEY_WIDTH]: m_a = ReLU(W[x_a ‖ Q(a) ‖ φ(ages)] + table[DE(a)])."""
        read = values.gather(1, joint.member_entry.expand(VALUE_WIDTH, -1))
        summed = read.new_zeros(VALUE_WIDTH, len(joint.pair))
        summed = summed.scatter_add(1, joint.member_key.expand_as(read), read)
        inputs = torch.cat([joint.features.T, summed, self.time(joint.age).flatten(0, 1)])
        return torch.addmm(self.codes.index_select(0, joint.code), inputs.T, self.key.weight.T).relu_()

    def pool(self, keys: Tensor, pair: Tensor, pairs: int) -> Tensor:
        """[pairs, KEY_WIDTH]: g = Σ_a softmax_a(wᵀm_a) m_a, over the keys of each pair."""
        weight = segment_softmax(self.attention(keys).squeeze(1), pair, pairs)
        return segment_sum(keys * weight[:, None], pair, pairs)
