"""What an analyst finds in a table is there in its networks, at any size and over any period."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp

import tempoloom
from tests.models.generators.histories.tables import ENDS, bank, last_working_day, process, shop
from tests.models.generators.weave.conftest import hasty  # noqa: F401

pytestmark = pytest.mark.usefixtures("hasty")
AT = pl.col("at")
OPTIONS = [{}, {"scale": 0.5}, {"scale": 2.5, "hub_growth": 1}, {"duration": "2.5x"}, {"start": "2027-03-24"}]


def fitted(frame):
    return tempoloom.Generator.loads(tempoloom.fit(frame, **ENDS).dumps())


@pytest.fixture(scope="module")
def of_bank():
    return fitted(bank())


@pytest.fixture(scope="module")
def of_shop():
    return fitted(shop())


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_kinds_keep_their_counts_hours_and_schedules(of_bank, options):
    made, real = of_bank.sample(seed=1, **options).to_frame(), bank()
    factor = options.get("scale", 1) * (2.5 if "duration" in options else 1)
    for (kind,), rows in real.partition_by("type", as_dict=True).items():
        assert (made["type"] == kind).sum() == pytest.approx(factor * len(rows), rel=0.3), kind
    kinds = {kind: rows for (kind,), rows in made.partition_by("type", as_dict=True).items()}
    assert all(at.date() == last_working_day(at.year, at.month) for at in kinds["salary"]["at"])
    assert {(at.day, at.hour) for at in kinds["rent"]["at"]} == {(1, 7)}
    gaps = kinds["subscription"].select(AT.diff().over("payer", "payee")).drop_nulls().to_series()
    assert (gaps == timedelta(7)).mean() > 0.97
    assert kinds["payment"]["at"].dt.hour().is_between(8, 19).all()
    assert kinds["salary"].select(pl.col("payer").n_unique().over("payee").mean()).item() < 1.1
    assert not set(kinds["payment"]["payee"]) & set(kinds["payment"]["payer"])


def test_a_series_carries_on_between_the_same_two(of_bank):
    made = of_bank.sample(seed=1, duration="3x").to_frame().filter(type="rent")
    months = made.group_by("payer", "payee").agg(AT.n_unique())["at"]
    assert (months >= 17).mean() > 0.95


@pytest.mark.parametrize("options", OPTIONS[:4], ids=str)
def test_a_refund_follows_a_payment_on_its_tie_by_days(of_bank, options):
    made = of_bank.sample(seed=1, **options).to_frame()
    refunds = made.filter(type="refund").with_row_index()
    pairs = refunds.join(made.filter(type="payment"), left_on=["payer", "payee"], right_on=["payee", "payer"])
    fitting = pairs.filter((AT - pl.col("at_right")).is_between(timedelta(1), timedelta(10)))
    assert fitting["index"].n_unique() > 0.9 * len(refunds)


def test_customers_keep_their_shops_in_the_next_period(of_bank):
    made = of_bank.sample(seed=1, duration="2x").to_frame().filter(type="payment")
    early, late = (
        set(each.select("payer", "payee").rows()) for each in (made[: len(made) // 2], made[len(made) // 2 :])
    )
    assert len(early & late) > 0.6 * len(late)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_baskets_keep_their_sizes_their_days_and_their_guests(of_shop, options):
    made, real = of_shop.sample(seed=1, **options).to_frame(), shop()
    sizes = (each.group_by("payer", "at").len()["len"] for each in (made, real))
    assert ks_2samp(*sizes, method="asymp").statistic < 0.08
    assert made["payer"].is_null().mean() == pytest.approx(real["payer"].is_null().mean(), abs=0.05)
    assert (made["at"].dt.weekday() <= 5).mean() > 0.98
    assert made["at"].dt.hour().is_between(9, 16).all()
    assert made.drop_nulls().select("payer", "payee", "at").is_unique().all()


@pytest.mark.parametrize("options", [{}, {"scale": 3}, {"duration": "2x"}], ids=str)
def test_the_steps_of_a_case_keep_their_order_and_their_waits(options):
    made = fitted(process()).sample(seed=1, **options).to_frame()
    cases = [
        each.group_by("payer").agg(pl.col("activity").str.join(" "), AT.max() - AT.min())
        for each in (made, process())
    ]
    whole = [
        bool(re.fullmatch("Open (Review ){1,2}(Approve|Reject) Close", each)) for each in cases[0]["activity"]
    ]
    assert np.mean(whole) > 0.95
    assert ks_2samp(*(each["at"].to_physical() for each in cases), method="asymp").statistic < 0.15


def test_no_basket_schedule_or_history_is_a_real_one():
    real = shop().vstack(
        pl.DataFrame(
            {
                "payer": "whale",
                "payee": [f"sku{k}" for k in range(200)],
                "at": datetime(2025, 2, 3, 12),
                "quantity": 1,
            },
            shop().schema,
        )
    )
    made = tempoloom.fit(real, **ENDS).sample(seed=1, keep_ids=True).to_frame()
    assert made.group_by("payer", "at").len()["len"].max() < 80

    def histories(frame):
        days = frame.drop_nulls().group_by("payer").agg(AT.dt.date().unique().sort())["at"]
        return {tuple(each) for each in days if len(each) >= 4}

    assert len(histories(real) & histories(made)) <= 1
    assert len(
        set(real.select("payer", "payee").rows()) & set(made.drop_nulls().select("payer", "payee").rows())
    ) < 0.12 * len(real)

    real = bank()
    made = tempoloom.fit(real, **ENDS).sample(seed=1, keep_ids=True).to_frame()
    ours, theirs = (set(each.filter(type="subscription")["at"]) for each in (real, made))
    assert not ours & theirs


def test_events_without_schedules_get_none():
    real = bank().filter(pl.col("type").is_in(["payment", "transfer"]))
    assert not len(fitted(real).state["histories.series.kind"])


def test_a_conversation_is_left_to_the_method():
    assert fitted(bank().filter(type="transfer")).description.kinds is None


def test_planted_episodes_have_the_kinds_of_the_real_ones():
    real = bank().with_columns(is_fraud=False, alert_id=-1)
    rings = [
        (
            f"p{7 * ring + hop}",
            f"p{7 * ring + (hop + 1) % 4}",
            datetime(2025, 2, 1 + ring, 9, hop),
            "withdrawal",
            900.0,
            True,
            ring,
        )
        for ring in range(10)
        for hop in range(4)
    ]
    made = fitted(real.vstack(pl.DataFrame(rings, real.schema, orient="row"))).sample(seed=1).to_frame()
    assert made.filter("is_fraud")["type"].to_list() == ["withdrawal"] * 40
    assert "withdrawal" not in made.filter(is_fraud=False)["type"]


def test_a_stored_basket_is_not_at_about_its_real_minute(of_shop):
    stored, real = of_shop.state["histories.rows.time"], tempoloom.read(shop(), **ENDS)
    times, sizes = np.unique(real.time, return_counts=True)
    large, reach = times[sizes > 12], 600 * real.layout.clock.ticks_per_second

    def busy(around):
        return np.mean(abs(stored[:, None] - around) < reach)

    assert busy(large) < 2 * busy(np.append(large + 6 * reach, large - 6 * reach))


def test_one_persons_self_loops_leave_no_trace():
    loops = shop().drop_nulls().head(40).with_columns(payer=pl.lit("c1"), payee=pl.lit("c1"))
    generator = tempoloom.fit(shop().vstack(loops), **ENDS, bipartite=False)
    assert generator.description.kinds.count == 2
    assert not generator.sample(seed=1).to_frame().select((pl.col("payer") == pl.col("payee")).any()).item()


@pytest.mark.parametrize("clerks", [3, 14])
def test_a_few_clerks_do_not_disorder_the_steps(clerks):
    made = fitted(process(75, clerks)).sample(seed=1).to_frame()
    cases = made.group_by("payer").agg(pl.col("activity").str.join(" "))["activity"]
    assert cases.str.contains("^Open (Review ){1,2}(Approve|Reject) Close$").all()
    assert made["payee"].n_unique() == clerks
