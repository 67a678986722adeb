import torch
from torch.testing import assert_close

from tempoloom.models.scorers.mshgat.network import STATE_WIDTH, WIDTH, Decoder, Fusion, HypergraphAttention
from tempoloom.models.scorers.mshgat.timeline import Hypergraph


def normalised(rows):
    return torch.nn.functional.batch_norm(torch.stack(rows), None, None, training=True)


def test_hypergraph_attention_weighs_members_only_by_their_distance_to_the_root():
    torch.manual_seed(0)
    layer, x = HypergraphAttention().eval(), torch.randn(9, WIDTH) / 4
    users, edges = (
        [1, 2, 4, 7],
        [(1, [1, 2, 4]), (8, [4, 7]), (2, [2, 7])],
    )  # root 8 joined in an earlier interval
    member, edge = [0, 1, 2, 2, 3, 1, 3], [0, 0, 0, 1, 1, 2, 2]
    graph = Hypergraph(*map(torch.tensor, (users, [1, 8, 2], member, edge, [[1], [2], [2], [2]])))

    first = layer.gather(x)
    attention = [(-(first[members] - first[root]).norm(dim=1)).softmax(0) for root, members in edges]
    pairs = [(alpha, members) for alpha, (_, members) in zip(attention, edges, strict=True)]
    messages = [(layer.spread((alpha @ first[members]).relu()), members) for alpha, members in pairs]
    heard = {
        user: torch.stack([o for o, members in messages if user in members]).mean(0).relu() for user in users
    }
    again = [
        (alpha @ layer.regather(torch.stack([heard[u] for u in members]))).relu() for alpha, members in pairs
    ]

    assert_close(layer(x, graph), (normalised(list(heard.values())), normalised(again)), atol=1e-4, rtol=1e-4)


def test_fusion_is_a_softmax_of_two_scores():
    fusion, first, second = Fusion(4).eval(), torch.randn(5, 4), torch.randn(5, 4)
    gate = (fusion.score(first) - fusion.score(second)).sigmoid()
    assert_close(fusion(first, second), gate * first + (1 - gate) * second)


def test_the_decoder_sees_earlier_tokens_and_no_later_ones():
    decoder, tokens = Decoder().eval(), torch.randn(2, 5, STATE_WIDTH, requires_grad=True)
    decoder(tokens, torch.tensor([7]))[0, 0].backward()
    assert tokens.grad.any(2).tolist() == [[False] * 5, [True, True, True, False, False]]
