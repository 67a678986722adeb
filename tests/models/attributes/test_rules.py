"""Rules between columns. Each is checked with a polars expression that knows nothing of the model."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import tempoloom
from tempoloom.models.attributes.rules.search import find_rules
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.log import EdgeLog
from tests.models.attributes.logs import DAY, graph, redraw, with_columns

c = pl.col
EVENTS = 1500


def close(a, b):
    return (a - b).abs() < 0.0051


def ingredients(log, seed=0):
    rng, count = np.random.default_rng(seed), len(log)
    return pl.DataFrame(
        {
            "source": log.source,
            "time": log.time,
            "price": rng.lognormal(3, 1, count).round(2),
            "quantity": rng.integers(1, 40, count),
            "fee": rng.lognormal(1, 0.5, count).round(2),
            "balance": rng.lognormal(8, 0.5, count).round(2),
            "kind": rng.choice(["credit", "debit"], count),
            "wait": rng.integers(1, 3000, count),
            "chance": rng.random(count),
        }
    )


def logged(log, inputs, seed=0, **derived):
    frame = ingredients(log, seed).select(*inputs, **derived)
    return with_columns(log, **frame.with_columns(c(pl.Float64).round(2)).to_dict())


def rules_of(log):
    return [rule.text for rule in find_rules(Screen(log, "events"))]


def rows(log):
    return log.attributes.with_columns(source=log.source, time=log.time)


def later(weeks):
    """Another graph, which begins after the log has ended."""
    log = graph(EVENTS, seed=5)
    return replace(log, time=log.time + weeks * 7 * DAY)


SIGNED = pl.when(c("kind") == "credit").then(c("price")).otherwise(-c("price"))
RULES = {
    "x = price": (["price"], c("price"), c("x") == c("price")),
    "x = kind": (["kind"], c("kind"), c("x") == c("kind")),
    "x = fee": (["fee"], pl.when(c("chance") < 0.2).then("fee"), c("x") == c("fee")),
    "x = price + fee": (["price", "fee"], c("price") + c("fee"), close(c("x"), c("price") + c("fee"))),
    "x = price * quantity": (
        ["price", "quantity"],
        c("price") * c("quantity"),
        close(c("x"), c("price") * c("quantity")),
    ),
    "x = 0.19 * price": (["price"], 0.19 * c("price"), close(c("x"), 0.19 * c("price"))),
    "x = price + fee + balance": (
        ["price", "fee", "balance"],
        c("price") + c("fee") + c("balance"),
        close(c("x"), c("price") + c("fee") + c("balance")),
    ),
    ", by kind": (["kind", "price", "balance"], c("balance") + SIGNED, close(c("x"), c("balance") + SIGNED)),
    "<": (["balance"], c("balance") * (0.01 + 0.98 * c("chance")), c("x") < c("balance")),
    "x is never before timestamp": ([], c("time") + c("wait") / 7, c("x") >= c("time")),
    "x is never after timestamp": ([], c("time") - c("wait"), c("x") <= c("time")),
    "(x - timestamp)": (["wait"], c("time") + c("wait"), c("x") - c("time") == c("wait")),
    "x rises by 1 with each event of a source": (
        [],
        pl.int_range(pl.len()).over("source"),
        c("x").diff().over("source") == 1,
    ),
    "x rises by price with each event of a source": (
        ["price"],
        c("price").cum_sum().over("source"),
        close(c("x").diff().over("source"), c("price")),
    ),
    "x never falls as timestamp rises": ([], (c("wait") // 100).cum_sum() + 10**6 + 0.5, c("x").diff() >= 0),
    "x is the hour of timestamp": ([], c("time") // 3600 % 24, c("x") == c("time") // 3600 % 24),
    "x is the month of timestamp": (
        [],
        pl.from_epoch("time").dt.month(),
        c("x") == pl.from_epoch("time").dt.month(),
    ),
}


@pytest.mark.parametrize("text", RULES)
def test_a_rule_is_found_and_kept_at_any_date(text):
    inputs, made, holds = RULES[text]
    log = logged(graph(EVENTS), inputs, x=made)
    assert any(text in rule for rule in rules_of(log))
    drawn = rows(redraw(log, later(30)))
    assert drawn.select(holds).to_series().all()
    assert drawn["x"].null_count() == pytest.approx(log.attributes["x"].null_count(), abs=10)
    for column in drawn.select(inputs).select(c(pl.Float64, pl.Int64)):
        assert ks_2samp(column, log.attributes[column.name], method="asymp").statistic < 0.08


@pytest.mark.parametrize("unit", [1, 10**19 + 1])
def test_whole_numbers_of_any_length_keep_their_rules_exactly(unit):
    def whole(name):
        return (c(name) * 100).cast(pl.Int128 if unit > 1 else pl.Int64) * unit

    made = {
        "value": whole("price"),
        "old_balance": whole("balance") + whole("price"),
        "new_balance": whole("balance"),
    }
    made |= {"total": whole("price").cum_sum().over("source"), "volume": whole("fee").cum_sum()}
    made["lowest_price"] = whole("price") - (c("wait") % 20).cast(pl.Int128) * unit
    drawn = rows(redraw(logged(graph(EVENTS), [], **made)))
    kept = drawn.select(
        difference=c("old_balance") - c("value") == c("new_balance"),
        counter=c("total").diff().over("source") == c("value"),
        rising=c("volume").diff() >= 0,
        bound=c("lowest_price") <= c("value"),
    )
    assert kept.select(pl.all().all()).row(0) == (True,) * 4


def test_a_rule_with_a_few_exceptions_is_found_and_one_with_many_is_not():
    def found(exceptions):
        total = pl.when(c("chance") > exceptions).then(c("price") * c("quantity")).otherwise("balance")
        return rules_of(logged(graph(EVENTS), ["price", "quantity"], x=total))

    assert "x = price * quantity" in found(0.02)
    assert "x = price * quantity" not in found(0.3)


def test_rules_build_on_each_other():
    net = (c("price") * c("quantity")).round(2)
    log = logged(
        graph(EVENTS), ["price", "quantity", "fee"], total=net + c("fee"), net=net, paid=net + c("fee")
    )
    kept = close(c("net"), net) & close(c("total"), c("net") + c("fee")) & (c("paid") == c("total"))
    assert rows(redraw(log)).select(kept).to_series().all()


def test_a_rising_number_goes_on_at_its_pace():
    log = logged(graph(EVENTS), [], odometer=c("time") // 12 - 10**8)
    drawn = rows(redraw(log, later(30)))
    assert (drawn["odometer"] - (drawn["time"] // 12 - 10**8)).abs().max() < 0.01 * 30 * 7 * DAY / 12


@given(seed=st.integers(0, 99), events=st.sampled_from([30, 100, 600]))
def test_unrelated_columns_have_no_rule(seed, events):
    rng = np.random.default_rng(seed)
    columns = {f"amount_{k}": rng.lognormal(3, 1, events).round(k % 3) for k in range(4)}
    columns |= {f"count_{k}": rng.poisson(3, events) for k in range(3)}
    columns["kind"] = rng.choice(["credit", "debit"], events)
    assert rules_of(with_columns(graph(events, 20), **columns)) == []


@pytest.mark.parametrize("weekly", [True, False])
def test_recurring_payments_keep_a_fixed_amount_where_others_vary(weekly):
    def payments(seed):
        rng = np.random.default_rng(seed)
        pairs = rng.permutation(600).reshape(-1, 2)
        regular = rng.integers(7 * DAY, size=(150, 1)) + 7 * DAY * np.arange(8)
        time = np.append(regular, rng.integers(56 * DAY, size=(150, 8)))
        order, fixed = np.argsort(time), (np.arange(2400) < 1200) == weekly
        amount = np.where(fixed, rng.lognormal(5, 1, 300).repeat(8), rng.lognormal(5, 1, 2400)).round(2)
        source, target = pairs.repeat(8, axis=0)[order].T
        log = EdgeLog.of(source, target, time[order])
        return with_columns(log, amount=amount[order]), fixed[order]

    network, fixed = payments(1)
    drawn = rows(redraw(payments(0)[0], network)).with_columns(fixed=fixed)
    repeated = drawn.select("fixed", same=c("amount").diff().over("source") == 0)
    assert repeated.filter("fixed")["same"].mean() > 0.8
    assert repeated.filter(~c("fixed"))["same"].mean() < 0.15


@pytest.mark.parametrize("longest", [4, 60])
def test_the_lines_of_a_basket_are_numbered_in_any_order_of_its_rows(longest):
    rng = np.random.default_rng(0)
    basket = np.arange(200).repeat(rng.integers(1, longest, 200))
    lines = pl.DataFrame(
        {"source": basket % 70, "target": rng.integers(70, 300, len(basket)), "time": basket}
    )
    lines = lines.with_columns(
        line=1 + pl.int_range(pl.len()).over("time"), boxes=rng.integers(1, 4, len(basket))
    )
    real = tempoloom.read(lines)
    drawn = redraw(real, real).to_frame()
    assert drawn["line"].equals(drawn.select(1 + pl.int_range(pl.len()).over("time")).to_series())
    assert set(drawn["boxes"]) == {1, 2, 3}
