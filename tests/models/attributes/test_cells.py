"""What a cell of a number keeps, and what it must not."""

from dataclasses import replace

import numpy as np
import pytest

from tests.models.attributes.logs import DAY, graph, redraw, with_columns


def test_an_amount_that_is_usual_in_one_kind_does_not_show_one_persons_in_another():
    log, rng = graph(6000, 400, ties=6000), np.random.default_rng(0)
    kind, amount = np.full(len(log), "payment", object), 10.0 * rng.integers(10, 100, len(log))
    kind[:400], amount[:400] = "transfer", 10.0 * rng.integers(10, 20, 400)
    own = [230.0, 290.0, 340.0, 410.0, 470.0, 520.0, 580.0, 630.0, 690.0, 770.0]
    amount[: 3 * len(own)] = np.repeat(own, 3)
    order = rng.permutation(len(log))
    made = redraw(with_columns(log, type=list(kind[order]), amount=amount[order])).attributes
    large = made.filter(type="transfer").filter(made.filter(type="transfer")["amount"] > 200)["amount"]
    assert len(large) == pytest.approx(30, abs=6)
    assert large.is_in(own).mean() < 0.4
    assert large.max() < 770
    assert (large % 10 == 0).all()


def test_a_month_with_a_bonus_keeps_its_sum():
    log, rng = graph(2400, 400, ties=2400), np.random.default_rng(0)
    log = replace(log, time=np.sort(19_000 * DAY + rng.integers(380 * DAY, size=len(log))))
    june = log.time.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12 == 5
    amount = (rng.lognormal(7, 0.5, len(log)) * (1 + 0.3 * june)).round(2)
    made = redraw(with_columns(log, amount=amount), log).attributes["amount"].to_numpy()
    assert made[june].sum() == pytest.approx(amount[june].sum(), rel=0.08)


@pytest.mark.parametrize("rise", [0.15, 0.2, 0.25, 0.3])
def test_a_fee_of_two_months_that_both_stand_out_keeps_both_sums(rise):
    log, rng = graph(3000, 400, ties=3000), np.random.default_rng(0)
    log = replace(log, time=np.sort(19_000 * DAY + rng.integers(730 * DAY, size=len(log))))
    month = log.time.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12
    is_fee = month % 6 == 5
    amount = (rng.lognormal(7, 0.5, len(log)) * (1 + rise * (month == 11)) / (1 + 20 * is_fee)).round(2)
    real = with_columns(log, type=np.where(is_fee, "fee", "payment"), amount=amount)
    made = redraw(real, log).attributes["amount"].to_numpy()
    for each in (5, 11):
        assert made[month == each].sum() == pytest.approx(amount[month == each].sum(), rel=0.15)


def amounts_of(own):
    """What a kind with these amounts gets, beside payments that make them usual and are often 0."""
    log, rng = graph(6000, 400, ties=6000), np.random.default_rng(0)
    kind, amount = np.full(len(log), "payment", object), 10.0 * rng.integers(-40, 100, len(log))
    amount[3000:] = 0
    kind[: len(own)], amount[: len(own)] = "refund", own
    order = rng.permutation(len(log))
    real = with_columns(log, type=list(kind[order]), amount=amount[order])
    return redraw(real, graph(30_000, 2000, seed=5)).attributes.filter(type="refund")["amount"]


def test_a_kind_that_never_has_a_frequent_amount_gets_none():
    made = amounts_of(np.repeat([*range(-120, 0, 10), *range(10, 130, 10)], 3))
    assert (len(made) > 300, (made == 0).sum()) == (True, 0)


def test_a_kind_of_a_few_people_does_not_show_their_amounts():
    made = amounts_of(np.repeat(own := [350.0, 480.0, 770.0, 910.0], 4))
    assert made.is_in(own).mean() < 0.4
    assert made.mean() == pytest.approx(np.mean(own), rel=0.15)
