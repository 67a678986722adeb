import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from tempoloom.models.device import device
from tempoloom.models.generators.taggen.discriminator import Batch, inputs_of
from tempoloom.models.generators.taggen.occurrences import NONE
from tempoloom.models.generators.taggen.state import discriminator_of
from tempoloom.models.generators.taggen.training import examples
from tempoloom.models.generators.taggen.walks import context_importance, cover
from tests.models.generators.taggen.logs import communities, fitted_communities, real_of


@pytest.fixture(scope="module")
def ask():
    bursts, _, graph, _ = real_of(communities())
    discriminator = discriminator_of(fitted_communities()).requires_grad_(False)
    inputs = inputs_of(graph, bursts, fitted_communities()["embedding"], device())
    return lambda batch: batch.log_odds(discriminator, inputs).cpu()


def gap(walks, candidates, left=1, right=2):
    sides = (np.full(len(walks), side) for side in (left, right))
    return Batch.between(np.array(walks), *sides, np.array(candidates))


def test_it_tells_real_visits_from_fakes_on_fresh_walks(ask):
    bursts, _, graph, _ = real_of(communities())
    rng = np.random.default_rng(1)
    batch = examples(graph, cover(graph, context_importance(bursts), rng), rng)
    is_real = np.indices(batch.candidates.shape)[1] == 0
    present = batch.candidates != NONE
    assert roc_auc_score(is_real[present], ask(batch).numpy()[present]) > 0.8


def test_positions_count_from_the_candidate():
    assert gap([[5, 6, 7, 8]], [[1]]).offsets.tolist() == [[-2, -1, 1, 2]]
    assert gap([[5, 6, 7, 8]], [[1]], left=0, right=3).offsets.tolist() == [[-1, 0, 0, 1]]
    assert gap([[5, 6, 7, 8]], [[1]], left=NONE).offsets.tolist() == [[0, 0, 1, 2]]


def test_a_score_ignores_padding_and_the_rest_of_the_batch(ask):
    alone = ask(gap([[10, 20, 30]], [[40]]))
    together = ask(gap([[10, 20, 30, NONE, NONE], [1, 2, 3, 4, 5]], [[40, 41], [6, 7]]))
    torch.testing.assert_close(together[:1, :1], alone, atol=1e-4, rtol=0)


def test_a_score_depends_on_order_and_on_every_position(ask):
    walk = [10, 20, 30, 40, 50, 60]
    changed = [[*walk[:i], 999, *walk[i + 1 :]] for i in range(len(walk))]
    scores = ask(gap([walk, [20, 10, *walk[2:]], *changed], [[70]] * 8))
    assert ((scores[1:] - scores[0]).abs() > 1e-5).all()
