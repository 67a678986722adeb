"""Exchanges, matchings and noise: what each keeps exactly, and what it must not keep."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.generators.weave.recombination import noise
from tempoloom.models.generators.weave.recombination.exchange import exchange_futures, match, pass_round
from tempoloom.models.generators.weave.recombination.histories import recombine_ties

seeds = st.integers(0, 1000).map(np.random.default_rng)


@given(seeds, st.integers(0, 60))
def test_rows_are_passed_round_inside_their_stratum(rng, rows):
    stratum = rng.integers(3, size=rows)
    permutation = pass_round(rng.random((rows, 2)), stratum, rng)
    assert sorted(permutation) == list(range(rows))
    assert np.array_equal(stratum[permutation], stratum)


def test_a_row_is_passed_to_a_like_one_and_never_to_itself():
    traits = np.arange(1000.0)[:, None]
    moved = pass_round(traits, np.zeros(1000, np.int64), np.random.default_rng(0)) - np.arange(1000)
    assert 1 <= np.abs(moved).min() <= np.abs(moved).max() < 8


@given(seeds, st.integers(1, 80))
def test_a_matching_uses_each_offer_once_inside_its_stratum(rng, rows):
    stratum = np.tile(rng.integers(3, size=rows), 2)
    found = match(rng.random((2 * rows, 2)), stratum, np.arange(rows), rows + np.arange(rows), rng)
    assert sorted(found) == list(range(rows, 2 * rows))
    assert np.array_equal(stratum[found], stratum[:rows])


def test_a_chain_is_made_of_whole_cells_of_many_owners():
    rng = np.random.default_rng(0)
    owner, epoch = rng.integers(100, size=6000), rng.integers(20, size=6000)
    chain = exchange_futures(owner, epoch, np.ones((1, 6000)), np.zeros(100, np.int64), np.arange(20.0), rng)
    assert len(set(zip(chain, epoch, strict=True))) == len(set(zip(owner, epoch, strict=True)))
    assert len(set(zip(chain, owner, epoch, strict=True))) == len(set(zip(owner, epoch, strict=True)))
    assert min(len(set(owner[chain == k])) for k in range(100)) >= 8


@given(seeds, st.integers(1, 50))
def test_resampling_meets_each_total_and_stays_within_a_copy(rng, items):
    pool = np.unique(rng.integers(4, size=items), return_inverse=True)[1]
    weight, totals = rng.uniform(0.1, 3, items), rng.integers(100, size=pool.max() + 1)
    copies = noise.resample(pool, weight, totals, rng)
    assert np.array_equal(np.bincount(pool, copies), totals)
    assert np.abs(copies - weight / np.bincount(pool, weight)[pool] * totals[pool]).max() < 1.01


@given(seeds)
def test_no_large_size_is_exact_and_the_sum_is(rng):
    sizes = np.append(rng.integers(1, 60, 2000), rng.integers(400, 900, 5))
    blurred = noise.blur_sizes(sizes, 5000, rng)
    assert (blurred.sum(), blurred.min()) == (sizes.sum(), 1)
    assert (np.abs(blurred / sizes - 1)[-5:] > 0.015).all()


def test_a_rare_burst_moves_further_in_time_than_common_ones():
    owner, epochs = np.arange(6000), np.arange(0, 6001, 100)
    owner[3000:3040] = 3000
    owner = np.unique(owner, return_inverse=True)[1]
    moves = np.abs(
        [
            np.argsort(noise.shifted(owner, epochs, np.random.default_rng(k))) - np.arange(6000)
            for k in range(20)
        ]
    )
    assert moves[:, 3000].mean() > 100
    assert moves[:, :2000].mean() < 10


def test_raking_fills_an_owners_small_cells_before_it_enlarges_a_large_one():
    sizes = np.array([40, 10, 10, 10, 40, 40, 10, 10, 10, 10, 10, 10])
    cell = np.arange(12).repeat(sizes)
    weight = noise.raked(np.ones(len(cell)), cell, cell // 4, np.array([130, 40, 40]))
    assert sorted(np.bincount(cell, weight)[:4]) == pytest.approx([10, 40, 40, 40])


def test_recombined_ties_keep_their_weights_in_distribution_only():
    rng = np.random.default_rng(0)
    plan = np.unique((600 * rng.random(30_000) ** 2).astype(int), return_inverse=True)[1]
    arcs = (2 * plan + (plan % 2) * rng.integers(2, size=len(plan))).astype(np.int32)
    epochs = np.arange(0, 30_001, 1000)
    new = recombine_ties(arcs, epochs, np.zeros(plan.max() + 1, np.int64), np.arange(30) / 8, rng)

    assert np.bincount(new >> 1).max() != np.bincount(plan).max()
    assert np.sum(np.bincount(new >> 1) ** 3) == pytest.approx(np.sum(np.bincount(plan) ** 3), rel=0.3)
    assert not set(new[new & 1 == 1] >> 1) - set(arcs[arcs & 1 == 1] >> 1)  # no one-way tie gains a reply
