import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tempoloom.models.scorers.evolvegcn.network import Encoder, GruCell, LstmCell, PairHead, State
from tempoloom.models.scorers.evolvegcn.timeline import Snapshot

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def snapshots(count, seed=0):
    rng = np.random.default_rng(seed)
    return [Snapshot.of(*rng.integers(20, size=(2, 15)), 20, CPU) for _ in range(count)]


@pytest.mark.parametrize("active", [2, 9])
def test_the_gru_follows_the_papers_equations(active):
    cell, rows = GruCell(3, 4), torch.randn(active, 3)
    torch.nn.init.normal_(cell.bias)
    score = rows @ cell.direction / cell.direction.norm()
    top = sorted(range(active), key=lambda row: -score[row].item())
    top = (top + top[-1:] * 4)[:4]
    s, w = (rows[top] * score[top, None].tanh()).T, cell.initial
    (pz, pr, pc), (uz, ur), (bz, br, bc) = (
        m.split(3) for m in (cell.from_summary, cell.from_weight, cell.bias)
    )
    z, r = (pz @ s + uz @ w + bz).sigmoid(), (pr @ s + ur @ w + br).sigmoid()
    c = (pc @ s + cell.from_reset @ (r * w) + bc).tanh()
    assert_close(cell(State(w), rows).weight, (1 - z) * w + z * c)


def test_the_lstm_is_torchs_with_its_output_fed_back():
    cell, oracle = LstmCell(3, 4), torch.nn.LSTMCell(3, 3)
    cell.bias.data = cell.bias.data[:, :1].expand(-1, 4)  # torch's is the same for the whole batch
    order = torch.arange(12).view(4, 3)[[1, 0, 3, 2]].ravel()  # F, I, O, C to I, F, C, O
    oracle.weight_ih.data = oracle.weight_hh.data = cell.gates.data[order] / 2
    oracle.bias_ih.data = oracle.bias_hh.data = cell.bias.data[order, 0] / 2
    state, expected = State(cell.initial), (cell.initial.T, torch.zeros(4, 3))
    for _ in range(3):
        state, expected = cell(state), oracle(expected[0], expected)
        assert_close(state.weight, expected[0].T)


def test_a_snapshot_weighs_ties_by_their_events_and_counts_distinct_neighbours():
    snapshot = Snapshot.of(np.array([4, 7, 4]), np.array([7, 4, 9]), 12, CPU)
    counts = torch.tensor([[1.0, 2, 1, 0], [2, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]])
    assert_close(snapshot.adjacency @ torch.eye(4), counts / counts.sum(1).outer(counts.sum(1)).sqrt())
    assert snapshot.degree.tolist() == [2, 1, 1, 0]
    assert snapshot.rows(np.array([9, 0, 11, 4])).tolist() == [2, 3, 3, 0]


@pytest.mark.parametrize("cell", [GruCell, LstmCell])
def test_a_carried_state_makes_short_windows_equal_to_unrolling_the_whole_timeline(cell):
    short, whole, table = Encoder(cell, 2, 8, 2, True), Encoder(cell, 2, 8, 99, False), torch.randn(21, 2)
    whole.load_state_dict(short.state_dict())
    graphs = snapshots(6)
    for ours, theirs in zip(short.windows(graphs, table), whole.windows(graphs, table), strict=True):
        assert_close(short(ours, table), whole(theirs, table), atol=0, rtol=1e-6)


@pytest.mark.parametrize("cell", [GruCell, LstmCell])
def test_untrained_weights_do_not_fade_along_the_timeline(cell):
    *_, last = Encoder(cell, 0, 8, 2, True).windows(snapshots(40), torch.empty(21, 0))
    assert all(state.weight.std() > 0.1 for state in last.start)


def test_earlier_snapshots_shape_the_weights_of_h():
    encoder, table, last = Encoder(GruCell, 0, 8, 10, True), torch.empty(21, 0), snapshots(1)
    first, second = ([*encoder.windows(snapshots(3, seed) + last, table)][-1] for seed in (1, 2))
    assert not torch.allclose(encoder(first, table), encoder(second, table))


def test_the_split_head_is_an_mlp_on_the_concatenation():
    head, embedding, features = PairHead(4, 2, 3), torch.randn(20, 4), torch.randn(400, 2)
    source, target = torch.cartesian_prod(torch.arange(20), torch.arange(20)).T
    first = torch.cat([head.source.weight, head.target.weight, head.pair], dim=1)
    joined = torch.cat([embedding[source], embedding[target], features], dim=1)
    expected = head.output((joined @ first.T + head.source.bias).relu())
    assert_close(head(embedding, source, target, features), expected)
    assert_close(head.grid(embedding, embedding).flatten(0, 1), head(embedding, source, target, 0 * features))
