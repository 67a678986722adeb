"""Each copy of a lift has its own numbers, and keeps all that holds between them."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp

import tempoloom
from tempoloom.models.generators.streaming.amounts import Shifts
from tempoloom.models.log import EdgeLog

pytestmark = pytest.mark.usefixtures("hasty")
ROWS, COPIES = 1500, 8
AMOUNT, BALANCE = pl.col("amount"), pl.col("balance")


def payments():
    """Between accounts, with a list price, a charge per pair, a total, a bound and a balance that nears 0."""
    rng = np.random.default_rng(0)
    payer = rng.integers(150, size=ROWS)
    payee = (payer * 7 + rng.integers(1, 5, size=ROWS)) % 150
    amount = np.where(rng.random(ROWS) < 0.15, 49.99, rng.lognormal(5, 0.8, ROWS).round(2))
    frame = pl.DataFrame(
        {
            "payer": payer,
            "payee": payee,
            "time": np.sort(rng.choice(10**6, ROWS, replace=False)),
            "amount": amount * np.where(rng.random(ROWS) < 0.5, -1, 1),
            "charge": rng.uniform(100, 900, (150, 150)).round(2)[payer, payee],
            "price": (price := rng.lognormal(4, 0.5, ROWS).round(2)),
            "items": rng.integers(1, 6, ROWS),
            "discount": (price * rng.uniform(0.01, 1, ROWS)).round(2),
        }
    )
    running = AMOUNT.cum_sum()
    return frame.with_columns(
        total=(pl.col("price") * pl.col("items")).round(2),
        balance=(running - running.min()).over("payer").round(2),
    )


@pytest.fixture(scope="module")
def generator():
    return tempoloom.fit(payments(), source="payer", target="payee")


@pytest.fixture
def stream(generator, divide_above):
    divide_above(1, 1, 512 * COPIES)
    stream = generator.stream(seed=1, scale=COPIES, duration="2x")
    assert stream.copies == COPIES
    return stream


def test_copies_have_their_own_numbers_with_the_distribution_and_the_rules_of_the_base(stream):
    base, whole = stream.base.to_frame(), stream.whole().to_frame()
    first = whole.head(len(base) * COPIES)
    for name in ("amount", "charge", "price"):
        assert first[name].n_unique() > 4 * base[name].n_unique()
        assert ks_2samp(first[name], base[name]).statistic < 0.02
        assert (first[name].min(), first[name].max()) == (base[name].min(), base[name].max())
        assert (whole[name] == whole[name].to_numpy().round(2)).all()
    for name, usual in (("amount", 49.99), ("items", 3)):
        assert (first[name] == usual).mean() == pytest.approx((base[name] == usual).mean(), abs=1e-3)
    assert np.allclose(whole["total"], whole["price"] * whole["items"])
    assert (whole["discount"] <= whole["price"]).all()
    assert whole.select(pl.col("charge").n_unique().over("payer", "payee").mean()).item() < 1.01

    follows = (BALANCE.diff() - AMOUNT).abs().over("payer") < 1e-6
    assert first.select(follows.all()).item()
    assert whole.tail(-len(first)).select(follows.all()).item()
    assert whole["balance"].min() >= 0


def test_a_balance_that_may_be_negative_goes_on_across_chunks(divide_above):
    frame = payments().select(
        "payer", "payee", "time", "amount", balance=AMOUNT.cum_sum().over("payer").round(2)
    )
    generator = tempoloom.fit(frame, source="payer", target="payee")
    divide_above(1, 1)
    stream = generator.stream(seed=1, scale=4, duration="2x")
    whole = stream.whole().to_frame()
    assert whole["amount"].n_unique() > 1.5 * ROWS * 2
    assert whole.select(((BALANCE.diff() - AMOUNT).abs().over("payer") < 1e-6).all()).item()


def test_a_piece_needs_none_before_it(stream):
    last = [piece.to_frame() for piece in stream.pieces(2, 3)]
    assert pl.concat(last).equals(pl.concat([piece.to_frame() for piece in stream][-len(last) :]))


def copies_of(values):
    """[row, copy], with each row on a tie of its own."""
    column, rows = pl.Series("amount", values), np.arange(len(values))
    shifts = Shifts.of(column, replace(EdgeLog.of(rows, rows + 1, rows), attributes=column.to_frame()))
    if shifts is None:
        return np.repeat(values[:, None], 8, axis=1)
    bits = np.arange(8) >> np.arange(3)[:, None] & 1
    return values[:, None] + shifts.by_bit(column, np.arange(3)) @ bits / 10**shifts.decimals


def test_a_refund_stays_equal_to_its_payment_and_a_round_amount_stays_round():
    amounts = np.random.default_rng(0).lognormal(7, 1, 1000).round(2)
    amounts[:500] = amounts[:500].round()
    found = copies_of(np.r_[amounts, amounts[::10]])
    assert (found[1000:] == found[:1000:10]).all()
    assert (found[:500] % 1 == 0).all()
    assert (found[:, 1:] != found[:, :1]).mean() > 0.9


def test_only_a_peak_is_usual_where_every_amount_is_common():
    amounts = np.r_[np.random.default_rng(0).integers(1000, 3000, 40_000), np.full(300, 1999)] / 100
    found = copies_of(amounts)
    assert (found[-1] == 19.99).all()
    assert (found[:, 1:] != found[:, :1]).mean() > 0.9


def test_a_scale_stays_and_coordinates_keep_to_their_area():
    rng = np.random.default_rng(0)
    ratings, latitudes = rng.integers(1, 11, 500) / 2, rng.normal(48.85, 0.02, 500).round(5)
    assert (copies_of(ratings) == ratings[:, None]).all()
    assert 0 < abs(copies_of(latitudes) - latitudes[:, None]).max() < 0.02
