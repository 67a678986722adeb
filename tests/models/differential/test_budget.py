from math import log, sqrt

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.differential_audit import CASES, lower_bound
from tempoloom.models.differential.budget import Budget, rho_for


@pytest.mark.parametrize("epsilon", [0.001, 0.1, 1, 8, 100])
def test_rho_lies_between_the_textbook_bound_and_the_exact_gaussian(epsilon):
    rho, delta = rho_for(epsilon, 1e-6), 1e-6
    assert rho + 2 * sqrt(rho * log(1 / delta)) >= epsilon
    mu = sqrt(2 * rho)
    assert norm.cdf(mu / 2 - epsilon / mu) - np.exp(epsilon + norm.logcdf(-mu / 2 - epsilon / mu)) <= delta


def test_noise_has_the_stated_size_and_is_fresh():
    budget = Budget(1, 1e-6)
    first, second = (budget.add_noise(np.full(3000, 7.5), 3, 0.25) for _ in range(2))
    assert first.sigma == pytest.approx(3 / sqrt(2 * 0.25 * budget.rho), rel=0.01)
    assert first.sigma >= 3 / sqrt(2 * 0.25 * budget.rho)
    assert first.table.std() == pytest.approx(first.sigma, rel=0.08)
    assert abs(np.corrcoef(first.table, second.table)[0, 1]) < 0.11
    assert budget.left == pytest.approx(0.5)


def test_the_budget_refuses_to_be_overspent():
    budget = Budget(1, 1e-6)
    budget.upper_bound(5, 0.6, 0.6)
    with pytest.raises(RuntimeError, match="exceed"):
        budget.add_noise(np.zeros(1), 1, 0.41)
    with pytest.raises(RuntimeError, match="exceed"):
        budget.upper_bound(5, 0.1, 0.5)


def test_a_threshold_passes_common_keys_only():
    counts = {"common": 500} | {f"rare {k}": 1 for k in range(2000)}
    assert list(Budget(1, 1e-6).frequent(counts, 1, 0.5, 0.5)) == ["common"]


@pytest.mark.parametrize("odd", ["=transfer\0", "=transfer\0x", "\0", "", "\ud800", "=é"])
def test_no_spelling_of_a_key_moves_the_count_of_another(odd):
    found = Budget(1, 1e-6).frequent({"=transfer": 3000, odd: 1, odd + "\0": 2000}, 1, 0.1, 0.5)
    assert found == pytest.approx({"=transfer": 3000, odd + "\0": 2000}, abs=150)


def test_a_bound_is_above_its_count():
    assert min(Budget(8, 1e-6).upper_bound(40, 0.06, 0.5) for _ in range(100)) > 41


@pytest.mark.parametrize("name", CASES)
def test_the_audit_passes_the_curator_and_catches_a_broken_one(name):
    case = CASES[name]
    assert lower_bound(case, case.sound, 1, 100) <= 1 < lower_bound(case, case.broken, 1, 100)
