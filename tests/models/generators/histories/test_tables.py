"""What an analyst finds in a table is there in its networks, at any size and over any period."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp

import tempoloom
from tests.models.generators.histories.tables import ENDS, bank, last_working_day, process, shop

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
    assert not {*kinds["payment"]["payee"], *kinds["salary"]["payer"]} & set(kinds["payment"]["payer"])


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


def with_a_wholesaler(ordinary_sizes):
    """Two thousand orders of 400 customers, and 400 orders of six lines from one more."""
    rng = np.random.default_rng(0)
    size = np.append(rng.choice(ordinary_sizes, 2000), np.full(400, 6))
    payer, order = np.append(rng.integers(400, size=2000), np.full(400, 400)), np.arange(2400).repeat(size)
    return pl.DataFrame(
        {
            "payer": [f"c{each}" for each in payer[order]],
            "payee": [f"sku{each}" for lines in size for each in rng.choice(80, lines, replace=False)],
            "at": pl.from_epoch(pl.Series(1_735_689_600 + rng.choice(9_000_000, 2400, replace=False)[order])),
            "quantity": rng.integers(1, 4, len(order)),
        }
    )


def test_what_an_outlying_customer_loses_does_not_swell_the_baskets_of_others():
    made = fitted(with_a_wholesaler([1, 2, 6])).sample(seed=1).to_frame()
    size = made.group_by("payer", "at").len()["len"]
    assert size.filter(size > 2).mean() == pytest.approx(6, abs=0.3)


def test_an_outlying_customer_is_cut_down_though_it_has_all_the_large_baskets():
    made = fitted(with_a_wholesaler([1, 2])).sample(seed=1).to_frame()
    assert (made.group_by("payer", "at").len()["len"] > 2).sum() < 20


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


def with_rows(frame, *rows):
    return frame.vstack(pl.DataFrame(rows, frame.schema, orient="row")).sort("at", maintain_order=True)


def share_of_whole_cases(frame):
    cases = frame.group_by("payer").agg(pl.col("activity").str.join(" "))["activity"]
    return cases.str.contains("^Open (Review ){1,2}(Approve|Reject) Close$").mean()


@pytest.mark.parametrize(
    "time",
    [AT.dt.date(), AT.min().over("payer") + 25 * (AT - AT.min().over("payer"))],
    ids=["steps on one date", "cases of months"],
)
def test_steps_keep_their_order_however_close_or_far_apart(time):
    real = process(300).with_columns(at=time).sort("at", maintain_order=True)
    made = fitted(real).sample(seed=1).to_frame()
    stage = pl.col("activity").replace_strict({"Open": 0, "Review": 1, "Close": 3}, default=2)
    assert made.select(stage.diff().over("payer").min()).item() >= 0
    assert share_of_whole_cases(made) > 0.9  # a large moment is resized, and a review may come a third time


def test_mending_leaves_a_case_its_steps():
    real = process().with_columns(
        payee=pl.format("clerk{}", 12 * pl.int_range(pl.len()).over("payer") + pl.int_range(pl.len()) % 12)
    )
    generator = fitted(real)
    assert generator.description.rules.once
    assert all(share_of_whole_cases(generator.sample(seed=k, scale=0.1).to_frame()) == 1 for k in range(3))


def test_series_that_come_and_go_stay_as_many():
    rng, rows = np.random.default_rng(0), []
    for person in range(300):
        first, months, day = rng.integers(-7, 12), rng.integers(4, 9), rng.integers(1, 28)
        for month in range(max(first, 0), min(first + months, 12)):
            rows.append((f"p{person}", f"club{person % 40}", datetime(2025, month + 1, day, 6), 9.99))
    real = pl.DataFrame(rows, ["payer", "payee", "at", "amount"], orient="row").sort("at")
    made = fitted(real).sample(seed=1, duration="3x").to_frame()
    for year in (2025, 2026, 2027):
        assert (made["at"].dt.year() == year).sum() == pytest.approx(len(real), rel=0.15)


def test_a_series_has_no_day_or_time_that_one_person_has():
    odd = [("p5", "clinic", datetime(2025, month, 17, 3, 33, 33), "rent", 777.0) for month in range(1, 7)]
    made = fitted(with_rows(bank().filter(pl.col("type") != "transfer"), *odd)).sample(seed=1).to_frame()
    assert {(at.day, at.hour) for at in made.filter(type="rent")["at"]} == {(1, 7)}


def test_a_stray_date_sets_no_period():
    real = shop()
    made = fitted(with_rows(real, ("c1", "sku1", datetime(1970, 1, 1), 1))).sample(seed=1).to_frame()
    assert made["at"].is_between(real["at"].min(), real["at"].max()).all()


def test_a_day_s_crowd_is_kept_only_where_it_is_no_chance():
    rng = np.random.default_rng(0)
    crowds = rng.poisson(np.where(np.arange(140) == 70, 200, 40))
    at = np.datetime64("2025-01-01") + np.repeat(np.arange(140), crowds)
    real = pl.DataFrame(
        {
            "payer": [f"c{each}" for each in rng.integers(3000, size=len(at))],
            "payee": [f"s{each}" for each in rng.integers(99, size=len(at))],
            "at": at + rng.integers(9 * 3600_000, 17 * 3600_000, len(at)).astype("timedelta64[ms]"),
            "quantity": rng.integers(1, 9, len(at)),
        }
    ).sort("at")
    made = np.bincount(fitted(real).sample(seed=1).to_frame()["at"].dt.ordinal_day() - 1, minlength=140)
    assert made[70] == pytest.approx(crowds[70], rel=0.15)
    assert np.corrcoef(np.delete(made, 70), np.delete(crowds, 70))[0, 1] < 0.35


def test_a_step_that_one_case_has_is_in_no_network():
    real = process().select("payer", payee="activity", at=AT, cost=pl.int_range(pl.len()) * 37 % 91)
    real = with_rows(real, ("case7", "Recall", real.filter(payer="case7")["at"][1] + timedelta(minutes=1), 5))
    made = tempoloom.fit(real, **ENDS).sample(seed=1, keep_ids=True).to_frame()
    assert set(made["payee"]) == {"Open", "Review", "Approve", "Reject", "Close"}


@pytest.mark.parametrize("duration", ["1x", "6x"])
def test_the_days_beyond_whole_weeks_recur_too(duration):
    rng = np.random.default_rng(0)
    rows = [
        (f"c{rng.integers(300)}", f"s{rng.integers(80)}", datetime(2025, 1, 1) + timedelta(day), kind)
        for day in rng.integers(13, size=2500) + rng.uniform(0.4, 0.7, 2500).round(3)
        for kind in ["order" if day < 7 else "payment"]
    ]
    real = pl.DataFrame(rows, ["payer", "payee", "at", "type"], orient="row").sort("at")
    made = fitted(real).sample(seed=1, duration=duration).to_frame()
    assert (made["type"] == "payment").mean() == pytest.approx(6 / 13, abs=0.07)


def test_a_subscription_that_is_taken_up_again_does_not_overlap_itself():
    """Members shop all the time, so they stay from cycle to cycle. A fifth of them cancel each month."""
    rng, rows = np.random.default_rng(0), []
    for member in range(200):
        first = max(int(rng.integers(-3, 4)), 0)
        for month in range(first, min(first + 2 + int(rng.geometric(0.2)), 6)):
            rows.append(
                (datetime(2026, 1 + month, 1 + member % 28, 6), f"m{member}", f"club{member % 8}", "fee")
            )
        for second in rng.integers(180 * 86_400, size=8).tolist():
            at = datetime(2026, 1, 1) + timedelta(seconds=second)
            rows.append((at, f"m{member}", f"shop{rng.integers(20)}", "purchase"))
    log = pl.DataFrame(sorted(rows), ["at", "member", "payee", "type"], orient="row")
    network = tempoloom.fit(log, source="member", target="payee").sample(seed=1, duration="4x").to_frame()
    fees = network.filter(type="fee")
    assert len(fees) > 3 * len(log.filter(type="fee"))
    assert not fees.select("member", "at").is_duplicated().any()
