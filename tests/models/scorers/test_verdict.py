import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind, ttest_rel

from tempoloom.models.scorers.metrics import jackknife
from tempoloom.models.scorers.trial import Outcome
from tempoloom.models.scorers.verdict import difference, judge, retention

LOW, HIGH, WIDE = [0.70, 0.71, 0.72], [0.80, 0.81, 0.82], [0.6, 0.8, 1.0]


def runs(scores):
    return [Outcome(metrics={"ap": score}) for score in scores]


def verdict(real, augmented, resampled):
    return judge({"real": runs(real), "augmented": runs(augmented), "resampled": runs(resampled)}, "ap")


@pytest.mark.parametrize(
    ("real", "augmented", "resampled", "answer", "reason"),
    [
        (LOW, HIGH, LOW, "helped", "also beat resampled"),
        (HIGH, LOW, HIGH, "hurt", "AP by -0.100 ± 0.023"),
        (LOW, HIGH, HIGH, "no measurable change", "more training may explain it"),
        (LOW, HIGH, WIDE, "cannot tell", "more training may explain it"),
        (LOW, WIDE, LOW, "cannot tell", "too wide"),
        ([0.1], [0.9], [0.1], "cannot tell", "One run per arm"),
        ([0.1], [0.1], [0.1], "cannot tell", "One run per arm"),
        ([0.7] * 3, [0.7005] * 3, [0.7] * 3, "no measurable change", "too small"),
        ([0.7] * 3, [0.8] * 3, [0.7] * 3, "helped", "+0.100 ± 0.000"),
    ],
)
def test_answers(real, augmented, resampled, answer, reason):
    found = verdict(real, augmented, resampled)
    assert found.answer == answer
    assert reason in found.explanation


def test_there_is_no_verdict_without_synthetic_data():
    assert judge({"real": runs(LOW)}, "ap") is None


@given(st.integers(0, 1000), st.integers(2, 10))
def test_over_seeds_the_margin_is_welchs(seed, count):
    first, second = np.random.default_rng(seed).random((2, count)) * [[1], [0.3]]
    found = difference(runs(first), runs(second), "ap")
    expected = ttest_ind(first, second, equal_var=False).confidence_interval(0.95)
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(tuple(expected))


@given(st.integers(0, 1000), st.integers(2, 20))
def test_where_seeds_agree_the_margin_is_that_of_a_paired_test_of_the_examples(seed, count):
    def alike(scores):
        left_out = jackknife(lambda kept: scores[kept].mean(), np.arange(count))
        return [Outcome(metrics={"ap": scores.mean()}, jackknife=left_out)] * 3

    first, second = np.random.default_rng(seed).random((2, count))
    found, expected = difference(alike(first), alike(second), "ap"), ttest_rel(first, second)
    assert found.mean + found.margin == pytest.approx(expected.confidence_interval(0.95).high)


def test_noise_alone_seldom_gets_a_claim():
    studies = np.random.default_rng(0).normal(0.8, 0.02, size=(500, 3, 3))
    assert np.mean([verdict(*arms).answer in ("helped", "hurt") for arms in studies]) < 0.05


def test_what_a_network_keeps_is_counted_from_the_shuffle_and_only_if_real_data_beats_that():
    def kept(shuffled):
        return retention(
            {"real": runs(HIGH), "synthetic": runs([0.76, 0.785, 0.81]), "shuffled": runs(shuffled)}, "ap"
        )

    assert kept(LOW).share == pytest.approx(0.75)
    assert "keeps 75%" in str(kept(LOW))
    assert kept(WIDE).share is None
    assert "cannot say" in str(kept(WIDE))
