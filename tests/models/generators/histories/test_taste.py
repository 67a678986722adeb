"""Planted tastes survive, none is made up, and the report says when one is lost."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.linalg import aslinearoperator

import tempoloom
from tempoloom.models.generators.histories import choosing
from tempoloom.models.generators.histories.rows import Rows
from tempoloom.models.generators.histories.taste import Taste, Ties, _leading
from tests.models.generators.histories.tables import ENDS, shop, store


def aisle_share(frame):
    """Of the pairs of products that one customer has, the share from one aisle."""
    frame = frame.with_columns(pl.col("payee").cast(pl.Int64)).filter(pl.col("payee").is_between(1001, 1120))
    bought = frame.group_by("payer").agg((pl.col("payee").unique() - 1001) // 30)["payee"]
    return np.mean([a == b for each in bought for a, b in combinations(each, 2)])


def viewings(seed=0):
    """Each viewer watches three of 20 series, an episode after another."""
    rng, rows = np.random.default_rng(seed), []
    for viewer in range(400):
        at = datetime(2025, 1, 1) + timedelta(seconds=int(rng.integers(300 * 86_400)))
        for episode in (5 * rng.choice(20, 3, replace=False)[:, None] + np.arange(5)).ravel():
            at += timedelta(seconds=int(rng.integers(1500, 4000)))
            rows.append((f"v{viewer}", 1000 + int(episode), at, int(rng.integers(1, 6))))
    return pl.DataFrame(rows, ["payer", "payee", "at", "stars"], orient="row").sort("at")


def figures(real, made):
    report = tempoloom.compare(*(tempoloom.read(each, bipartite=True, **ENDS) for each in (real, made)))
    return report.sections["patterns"].figures


@pytest.mark.parametrize("options", [{}, {"scale": 3}, {"duration": "2x"}], ids=str)
def test_customers_keep_to_their_aisles(options):
    made = tempoloom.generate(store(), public=["payee"], seed=1, report=False, **ENDS, **options)[
        0
    ].to_frame()
    assert aisle_share(made) == pytest.approx(aisle_share(store()), abs=0.15)  # 0.25 by chance, 0.6 really


def test_one_episode_follows_another_of_its_series():
    made = tempoloom.generate(viewings(), public=["payee"], seed=1, report=False, **ENDS)[0].to_frame()
    series = made.group_by("payer").agg(pl.col("payee").cast(pl.Int64) // 5)["payee"]
    assert np.mean([a == b for each in series for a, b in pairwise(each)]) > 0.4  # 0.05 by chance


def test_no_taste_is_found_where_choices_are_independent():
    frame = shop().drop_nulls()
    source, target = (frame[end].rank("dense").to_numpy().astype(np.int64) for end in ("payer", "payee"))
    rows = Rows(source, target + 1000, frame["at"].dt.epoch("s").to_numpy(), 0 * source)
    assert Taste.of(rows, np.random.default_rng(0), public=True).factors == 0


@pytest.mark.parametrize("seed", range(5))
def test_more_eigenvalues_can_be_asked_for_than_a_likeness_has(seed):
    rng = np.random.default_rng(seed)
    half = rng.random((126, 40)) * (rng.random((126, 40)) < 0.03)
    values, _ = _leading(aslinearoperator(half @ half.T), 49, rng.random(126))
    assert values == pytest.approx(np.linalg.eigvalsh(half @ half.T)[-49:], rel=0.02, abs=1e-3)


def test_the_report_finds_a_hidden_catalogues_taste_kept_and_a_shuffles_lost():
    real = store(600).select(*ENDS.values(), "price")
    kept = figures(real, tempoloom.generate(real, seed=1, report=False, **ENDS)[0].to_frame())["taste"]
    lost = figures(real, real.with_columns(pl.col("payee").shuffle(0)))["taste"]
    assert kept.real > 0.2
    assert kept.synthetic == pytest.approx(kept.real, rel=0.35)
    assert lost.synthetic < 0.03
    assert kept.error < lost.error


def random_ties(rng):
    has = rng.random((rng.integers(2, 30), 12)) < 0.4
    has[:, 0] = True
    return Ties(*map(np.ascontiguousarray, np.nonzero(has)))


@given(st.integers(0, 2**32))
@settings(max_examples=20)
def test_profiles_and_succession_are_their_definitions(seed):
    rng = np.random.default_rng(seed)
    ties, factors = random_ties(rng), rng.normal(size=(12, 3)).astype(np.float32)
    own = [factors[ties.target[ties.source == each]] for each in range(ties.source[-1] + 1)]
    profiles = [each.sum(axis=0) / np.sqrt(len(each) + 5) for each in own]
    products = [a * b for each in own for a, b in pairwise(each)]
    assert ties.profiles(factors) == pytest.approx(np.array(profiles), abs=1e-4)
    assert ties.succession(factors) == pytest.approx(np.mean(products, axis=0), abs=1e-4)


@given(st.integers(0, 2**32))
@settings(max_examples=20)
def test_choosing_keeps_each_strata_targets_and_gives_no_source_one_twice(seed):
    rng = np.random.default_rng(seed)
    (source, target), factors = random_ties(rng), rng.normal(size=(2, 13, 2)).astype(np.float32)
    taste, stratum = Taste(100 + np.arange(12), *factors, 2 * np.eye(2), np.ones(2)), source % 2
    traits = choosing.Traits(rng.normal(size=(len(source), 2)) / 5, slice(1, 2))
    new = choosing.chosen(source, 100 + target, traits, stratum, taste, np.zeros((30, 2), np.float32), rng)
    assert Counter(zip(stratum, new, strict=True)) == Counter(zip(stratum, 100 + target, strict=True))
    assert len(set(zip(source, new, strict=True))) == len(source)
