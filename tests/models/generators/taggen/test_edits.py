from types import SimpleNamespace

import numpy as np
import pytest
import torch

from tempoloom.models.generators.taggen.edits import Editor, Edits, bursts_to_edit, permute_loops
from tempoloom.models.generators.taggen.occurrences import NONE
from tempoloom.models.generators.taggen.walks import WIDTH, context_importance, cover, new_edges
from tests.models.generators.taggen.logs import communities, log_of, real_of

PATH = log_of([(i, i + 1, 0) for i in range(4)], directed=False)
ALONG_PATH = [0, 1, 3, 5, 7]


def editor_of(log, liking, walks=None):
    """An editor whose discriminator gives each node the log odds in `liking`."""
    bursts, _, graph, _ = real_of(log)
    rng = np.random.default_rng(0)
    if walks is None:
        walks = cover(graph, context_importance(bursts), rng)
    else:
        walks = np.array([walk + [NONE] * (WIDTH - len(walk)) for walk in walks])

    def discriminator(inputs, walks, offsets, candidates):
        return torch.tensor(liking)[inputs.node[candidates]]

    inputs = SimpleNamespace(node=torch.from_numpy(graph.node))
    return Editor(graph, discriminator, inputs, walks, np.ones(len(bursts.ends), bool), rng)


def nodes(editor):
    return [editor.graph.node[walk[walk != NONE]].tolist() for walk in editor.walks]


@pytest.mark.parametrize("parity", [0, 1])
def test_insertion_takes_the_candidate_judged_most_real(parity):
    editor = editor_of(
        communities(), [100.0 * (node % 2 == parity) for node in range(communities().node_count)]
    )
    best = editor.best_insertions(np.arange(len(editor.walks)))
    assert np.mean(editor.graph.node[best.partner] % 2 == parity) > 0.98


@pytest.mark.parametrize(("liked", "left"), [(0, [0, 2, 3, 4]), (1, [0, 1, 3, 4]), (2, [0, 1, 2, 4])])
def test_deletion_takes_the_removal_judged_most_real_and_never_the_start(liked, left):
    editor = editor_of(PATH, [100.0 * (node == liked) for node in range(5)], [ALONG_PATH])
    editor.delete(editor.best_deletions(np.array([0])))
    assert nodes(editor) == [left]


def test_insertion_edits_one_hop_and_leaves_the_others_pending():
    editor = editor_of(PATH, [0.0] * 5, [ALONG_PATH])
    editor.insert(Edits(row=np.array([0]), position=np.array([2]), partner=np.array([7]), score=np.zeros(1)))
    assert nodes(editor) == [[0, 1, 4, 2, 3, 4]]
    assert np.flatnonzero(editor.pending).tolist() == [1, 4, 5]


def test_a_full_run_leaves_next_to_no_real_hop_and_keeps_the_starts():
    editor = editor_of(communities(), [0.0] * communities().node_count)
    starts, real = editor.walks[:, 0].copy(), set(editor.walks[:, 1:].ravel())
    editor.run()
    hops = editor.walks[:, 1:] != NONE
    assert new_edges(editor.graph, editor.walks[:, :-1][hops], editor.walks[:, 1:][hops]).mean() > 0.9
    assert (editor.walks[:, 0] == starts).all()
    assert real - set(editor.walks.ravel()), "nothing was deleted"


@pytest.mark.parametrize("novelty", [0, 0.3, 1])
def test_novelty_is_the_share_of_events_due(novelty):
    bursts = real_of(communities()).bursts
    due = bursts_to_edit(bursts, novelty, np.random.default_rng(0))
    assert np.average(due, weights=np.diff(bursts.offsets)) == pytest.approx(novelty, abs=0.01)


def test_self_loops_pass_to_another_node_of_like_activity():
    loops = real_of(
        log_of([(0, 1, 0)] + [(size, size, 0) for size in range(1, 20) for _ in range(size)])
    ).loops
    moved = permute_loops(loops, 1, np.random.default_rng(0))
    assert sorted(moved[:, 0]) == list(range(1, 20))
    assert set(np.abs(moved - loops.ends).ravel()) == {1, 2}
