import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score

from tempoloom.models.report.metrics import classifier


def test_the_trees_learn_an_interaction_as_well_as_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 5))
    label = (x[:, 0] * (x[:, 1] + 1) + (x[:, 2] > 1) + rng.normal(0, 0.7, 4000)) > 0
    x[x[:, 2] > 1, 2] = np.nan
    theirs = (
        HistGradientBoostingClassifier(max_iter=20).fit(x[:2000], label[:2000]).decision_function(x[2000:])
    )
    ours = classifier.predict(x[:2000], label[:2000], x[2000:], rounds=20)
    assert roc_auc_score(label[2000:], ours) > roc_auc_score(label[2000:], theirs) - 0.01 > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_scikit_learn_also_on_draws(seed):
    rng = np.random.default_rng(seed)
    label = rng.random(200) < 0.2
    score = (rng.normal(size=200) + label).round()
    assert classifier.auc(score, label) == pytest.approx(roc_auc_score(label, score))
    weighted = average_precision_score(label, score, sample_weight=np.where(label, 1, 7))
    assert classifier.average_precision(score, label, 7) == pytest.approx(weighted)
