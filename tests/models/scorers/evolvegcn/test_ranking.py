import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from tempoloom.models.scorers.evolvegcn import ranking
from tempoloom.models.scorers.evolvegcn.ranking import Forecast, average_precision, mean_reciprocal_rank


def forecast_and_matrix(seed, sources, targets, kinds, levels):
    """A random forecast, and the score and truth of every pair spelled out."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(kinds, size=max(sources.max(), targets.max()) + 1)
    grid = rng.integers(levels, size=(kinds, kinds)).astype(float)
    listed = rng.random((len(sources), len(targets))) < 0.1
    true = listed & (rng.random(listed.shape) < 0.4)
    listed[0, 0] = true[0, 0] = True
    scores = np.where(
        listed, rng.integers(levels + 1, size=listed.shape), grid[kind[sources]][:, kind[targets]]
    )
    row, column = np.nonzero(listed)
    listing = sources[row], targets[column], scores[listed], true[listed]
    return Forecast(*listing, kind, lambda rows, columns: grid[rows][:, columns]), scores, true


def slow_mrr(scores, true):
    def reciprocal(row, own):
        return np.mean(1 / np.arange((row > own).sum() + 1, (row >= own).sum() + 1))

    rows = zip(scores, true, strict=True)
    return np.mean([np.mean([reciprocal(row, own) for own in row[hit]]) for row, hit in rows if hit.any()])


@given(st.integers(0, 999), st.booleans(), st.integers(1, 12), st.integers(1, 30))
def test_scores_equal_those_over_all_pairs(seed, bipartite, kinds, levels):
    sources, targets = (np.arange(9), np.arange(9, 25)) if bipartite else (np.arange(20), np.arange(20))
    forecast, scores, true = forecast_and_matrix(seed, sources, targets, kinds, levels)
    expected = average_precision_score(true.ravel(), scores.ravel())
    assert average_precision(forecast, sources, targets) == pytest.approx(expected)
    assert mean_reciprocal_rank(forecast, targets) == pytest.approx(slow_mrr(scores, true))


def test_a_sample_of_kinds_comes_close(monkeypatch):
    nodes = np.arange(400)
    forecast, _, _ = forecast_and_matrix(0, nodes, nodes, kinds=300, levels=10)
    exact = average_precision(forecast, nodes, nodes), mean_reciprocal_rank(forecast, nodes)
    monkeypatch.setattr(ranking, "PANEL", 100)
    sampled = average_precision(forecast, nodes, nodes), mean_reciprocal_rank(forecast, nodes)
    assert sampled != exact
    assert sampled == pytest.approx(exact, rel=0.1)
