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
