import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from tempoloom.models.scorers.evaluation import Spread
from tempoloom.models.scorers.verdict import difference, judge

LOW, HIGH, WIDE = [0.70, 0.71, 0.72], [0.80, 0.81, 0.82], [0.6, 0.8, 1.0]


def verdict(real, augmented, resampled):
    arms = {"real": real, "augmented": augmented, "resampled": resampled}
    return judge({arm: Spread.of(list(runs)) for arm, runs in arms.items()}, "ap")


@pytest.mark.parametrize(
    ("real", "augmented", "resampled", "answer", "reason"),
    [
        (LOW, HIGH, LOW, "helped", "also beat resampled"),
        (HIGH, LOW, HIGH, "hurt", "AP by -0.100 ± 0.023"),
        (LOW, HIGH, HIGH, "no measurable change", "more training may explain it"),
        (LOW, WIDE, LOW, "no measurable change", "spread over seeds"),
        ([0.1], [0.9], [0.1], "no measurable change", "One run per arm"),
        ([0.7] * 3, [0.7005] * 3, [0.7] * 3, "no measurable change", "too small"),
        ([0.7] * 3, [0.8] * 3, [0.7] * 3, "helped", "+0.100 ± 0.000"),
    ],
)
def test_answers(real, augmented, resampled, answer, reason):
    found = verdict(real, augmented, resampled)
    assert found.answer == answer
    assert reason in found.explanation


def test_there_is_no_verdict_without_synthetic_data():
    assert judge({"real": Spread.of(LOW)}, "ap") is None


@given(st.integers(0, 1000), st.integers(2, 10))
def test_the_margin_is_welchs(seed, runs):
    first, second = np.random.default_rng(seed).random((2, runs)) * [[1], [0.3]]
    found = difference(Spread.of(list(first)), Spread.of(list(second)))
    expected = ttest_ind(first, second, equal_var=False).confidence_interval(0.95)
    assert (found.mean - found.margin, found.mean + found.margin) == pytest.approx(tuple(expected))


def test_noise_alone_seldom_gets_a_claim():
    studies = np.random.default_rng(0).normal(0.8, 0.02, size=(200, 3, 3))
    assert np.mean([verdict(*arms).answer != "no measurable change" for arms in studies]) < 0.05
