"""Values follow the earlier rows of their ties, ends and keys, on a graph that the model has never seen."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import chi2_contingency, ks_2samp

from tempoloom.models.attributes.dependence import growing, history
from tempoloom.models.attributes.dependence.balances import Balances
from tempoloom.models.attributes.dependence.scopes import latest
from tempoloom.models.attributes.memory import Memory
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.rows import NOBODY, Ledger
from tempoloom.models.layout import Clock, Layout
from tempoloom.models.log import EdgeLog
from tests.models.attributes.logs import DAY, graph, redraw, stored, with_columns

c = pl.col
DATED = Layout(clock=Clock(ticks_per_second=1))


def table(log):
    return log.attributes.with_columns(source=log.source, target=log.target, time=log.time)


def logged(frame):
    frame = frame.sort("time", maintain_order=True)
    log = EdgeLog.of(frame["source"], frame["target"], frame["time"], DATED)
    return with_columns(log, **frame.drop("source", "target", "time").to_dict())


def on(real, other, kinds=()):
    """The model of one log, on the ends, times and kinds of another."""
    model = AttributeModel.fit(real, np.random.default_rng(0), kinds=kinds)
    model, kind = AttributeModel.model_validate_json(model.model_dump_json()), other.attributes.select(kinds)
    return table(model.draw(other, np.random.default_rng(0), given={"events": kind}, whole=kinds))


def repeats(frame, name, *keys):
    return frame.select((c(name) == c(name).shift().over(keys)).mean()).item()


def shop(seed, rows=4000):
    """A product has its price, but for a tenth of the rows."""
    rng = np.random.default_rng(seed)
    product, prices = rng.integers(200, size=rows), rng.lognormal(3, 1, 200 + rows).round(2)
    price = np.where(rng.random(rows) < 0.1, prices[200:], prices[product])
    ends = {"source": 200 + rng.integers(300, size=rows), "target": product}
    return logged(pl.DataFrame({**ends, "time": rng.integers(60 * DAY, size=rows), "price": price}))


def test_a_product_keeps_its_price_and_its_exceptions_but_not_the_real_one():
    def figures(seed):
        real, other, drawn = map(table, (shop(seed), shop(seed + 2), redraw(shop(seed), shop(seed + 1))))
        assert repeats(drawn, "price", "source") < 0.02
        assert ks_2samp(drawn["price"], real["price"]).statistic < 0.05
        met = (each["price"].unique().is_in(drawn["price"].implode()).mean() for each in (real, other))
        return repeats(drawn, "price", "target"), *met

    kept, of_real, of_other = np.mean([figures(seed) for seed in range(4)], axis=0)
    assert kept == pytest.approx(0.9**2, abs=0.04)
    assert of_real == pytest.approx(of_other, abs=0.05)  # neither more nor less than another shop's


def test_what_a_product_has_carries_over_to_the_next_chunk():
    model, memory, chunks = AttributeModel.fit(shop(0), np.random.default_rng(0)), Memory(kept=True), []
    for seed in (1, 2):
        memory.node = np.arange(500)
        chunks.append(table(model.draw(shop(seed), np.random.default_rng(seed), memory=memory)))
    usual = [each.group_by("target").agg(c("price").mode().min()).sort("target")["price"] for each in chunks]
    assert (usual[0] == usual[1]).mean() > 0.8
    assert repeats(chunks[1], "price", "target") == pytest.approx(0.9**2, abs=0.06)


@pytest.mark.parametrize("rows_in_trials", [1, history.ROWS_IN_LATER_TRIALS])
def test_a_habit_does_not_fade_from_chunk_to_chunk(rows_in_trials, monkeypatch):
    def habits(seed):
        rng = np.random.default_rng(seed)
        ends = {"source": rng.integers(120, size=3000), "target": 120 + rng.integers(60, size=3000)}
        frame = pl.DataFrame({**ends, "time": np.sort(rng.integers(60 * DAY, size=3000)) + seed * 60 * DAY})
        frame = frame.with_columns(amount=rng.uniform(5, 500, 3000).round(2), new=rng.random(3000) < 0.15)
        amount = pl.when(c("new") | c("source").is_first_distinct()).then("amount").forward_fill()
        return logged(frame.with_columns(amount.over("source")).drop("new"))

    monkeypatch.setattr(history, "ROWS_IN_LATER_TRIALS", rows_in_trials)
    model, memory = AttributeModel.fit(habits(0), np.random.default_rng(0)), Memory(kept=True)
    memory.node = np.arange(180)
    chunks = [table(model.draw(habits(k), np.random.default_rng(k), memory=memory)) for k in range(7)]
    assert repeats(pl.concat(chunks[4:]), "amount", "source") == pytest.approx(0.85, abs=0.025)


@given(st.lists(st.sampled_from([NOBODY, 0, 7, 2**62]), min_size=1, max_size=40), st.integers(1, 5))
def test_the_latest_rows_of_each_group_are_remembered(keys, count):
    wanted = [row for row, key in enumerate(keys) if key != NOBODY and keys[row:].count(key) <= count]
    assert sorted(latest(np.array(keys), count)) == wanted


def payments(seed):
    """Purchases, of which a tenth are refunded three days later, and a fixed rent on the same ties."""
    rng = np.random.default_rng(seed)
    payer = rng.integers(150, size=2500)
    ends = {"source": payer, "target": 150 + (payer + rng.integers(3, size=2500)) % 60}
    bought = pl.DataFrame({**ends, "time": rng.integers(180 * DAY, size=2500), "line": np.arange(2500)})
    bought = bought.with_columns(type=pl.lit("purchase"), amount=rng.lognormal(3, 1, 2500).round(2))
    back = {"source": "target", "target": "source", "time": c("time") + 3 * DAY, "type": pl.lit("refund")}
    refunds = bought[:250].with_columns(**back, line=c("line") + 2500, refund_of="line")
    tenant = np.arange(150).repeat(6)
    ends = {"source": tenant, "target": 150 + tenant % 60, "time": np.tile(np.arange(6), 150) * 30 * DAY}
    rents = pl.DataFrame(
        {**ends, "line": 2750 + np.arange(900), "amount": rng.uniform(400, 900, 150).round(2)[tenant]}
    )
    frame = pl.concat([bought, refunds, rents.with_columns(type=pl.lit("rent"))], how="diagonal")
    return frame.with_columns(pl.format("TX{}", name).alias(name) for name in ("line", "refund_of")).rename(
        {"line": "txn_id"}
    )


def test_a_series_keeps_its_amount_and_a_refund_has_that_of_a_purchase():
    drawn = on(*(logged(payments(seed).drop("txn_id", "refund_of")) for seed in (0, 1)), ["type"])
    rents, bought, refunds = (drawn.filter(type=kind) for kind in ("rent", "purchase", "refund"))
    assert repeats(rents, "amount", "source") > 0.97
    assert repeats(bought, "amount", "source", "target") < 0.02
    pairs = refunds.with_row_index().join(
        bought, left_on=["source", "target", "amount"], right_on=["target", "source", "amount"]
    )
    assert pairs.filter(c("time") > c("time_right"))["index"].n_unique() > 0.9 * len(refunds)
    assert rents["amount"].sum() == pytest.approx(900 * 650, rel=0.05)


def test_a_reference_names_the_row_that_fits_and_shares_its_amount():
    drawn = on(logged(payments(0)), logged(payments(1)), ["type"])
    pairs = drawn.join(drawn, left_on="refund_of", right_on="txn_id", suffix=" named")
    fits = pairs.select(
        ends=(c("source") == c("target named")) & (c("target") == c("source named")),
        kind=c("type named") == "purchase",
        wait=(c("time") - c("time named")).is_between(2 * DAY, 4 * DAY),
        amount=c("amount") == c("amount named"),
        once=c("refund_of").is_unique(),
    )
    assert len(pairs) == 250
    assert min(fits.mean().row(0)) > 0.95


def test_what_a_target_seems_to_own_follows_the_kinds():
    def transfers(seed):
        frame = table(shop(seed)).drop("price")
        kind = np.random.default_rng(seed).choice(["salary", "rent", "fee"], 200)[frame["target"]]
        return logged(frame.with_columns(type=kind, direction=np.where(kind == "salary", "credit", "debit")))

    drawn = on(transfers(0), transfers(1), ["type"])
    assert ((drawn["type"] == "salary") == (drawn["direction"] == "credit")).all()


def test_raters_differ_in_how_much_their_ratings_vary():
    def spreads(log):
        return table(log).group_by("source").agg(c("stars").std())["stars"]

    rng, log = np.random.default_rng(0), graph(6000, 150)
    steady = rng.random(150) < 0.5
    stars = np.where(steady[log.source], rng.integers(1, 6, 150)[log.source], rng.integers(1, 6, len(log)))
    real = with_columns(log, stars=stars)
    assert (spreads(redraw(real)) < 0.6).mean() == pytest.approx(steady.mean(), abs=0.15)


def cases(seed):
    """Each case takes three steps, with a test in between that it may repeat. Steps are the targets."""
    rng, rows = np.random.default_rng(seed), []
    node = rng.permutation(4)
    for case in range(200):
        for place, step in enumerate([0, 1, *[2] * rng.integers(1, 5), 3]):
            result = round(rng.normal(50, 9), 1) if step == 2 else None
            rows.append(
                (4 + case, node[step], case * DAY + 600 * place, ["web", "app", "store", "app"][step], result)
            )
    return logged(pl.DataFrame(rows, ["source", "target", "time", "channel", "result"], orient="row")), node


def test_columns_follow_a_short_list_of_targets_whatever_their_numbers():
    (real, _), (other, node) = cases(0), cases(1)
    real = replace(
        real,
        attributes=real.attributes.with_columns(
            real.attributes["channel"].clone().scatter(range(0, len(real), 9), "phone")
        ),
    )
    drawn = table(redraw(real, other))
    assert (drawn["result"].is_not_null() == (drawn["target"] == node[2])).all()
    assert set(drawn.filter(target=node[0])["channel"]) == {"web", "phone"}


def test_an_aircraft_keeps_its_carrier_its_base_and_its_number_of_flights():
    def flights(seed):
        rng = np.random.default_rng(seed)
        plane = rng.integers(400, size=5000)
        base = np.where(rng.random(5000) < 0.9, plane % 12, rng.integers(12, size=5000))
        ends = {
            "source": base,
            "target": 12 + rng.integers(30, size=5000),
            "time": rng.integers(30 * DAY, size=5000),
        }
        owned = np.array(["cargo", "private", "public"])[rng.integers(3, size=400)]
        return logged(
            pl.DataFrame(
                {**ends, "plane_id": [f"N{7919 * each % 10007}X" for each in plane], "type": owned[plane]}
            )
        )

    real, drawn = table(flights(0)), table(redraw(flights(0), flights(1)))
    assert repeats(drawn, "type", "plane_id") == 1
    for end in ("source", "target"):
        assert repeats(drawn, end, "plane_id") == pytest.approx(repeats(real, end, "plane_id"), abs=0.07)
    assert drawn["plane_id"].n_unique() == pytest.approx(400, rel=0.1)
    assert not set(drawn["plane_id"]) & set(real["plane_id"])


def test_a_balance_follows_signs_by_kind_in_any_order_within_a_day_and_stays_real():
    def bank(seed):
        rng, rows = np.random.default_rng(seed), []
        for account in range(120):
            balance = 0
            for turn in range(30):
                kind = "withdrawal" if turn % 3 == 2 else "deposit"
                amount = round(rng.uniform(0.5, 0.9) * balance if turn % 3 == 2 else rng.uniform(100, 900), 2)
                balance += amount * (1 if kind == "deposit" else -1)
                rows.append(
                    (account, 120 + rng.integers(99), turn // 2 * DAY, kind, amount, round(balance, 2))
                )
        frame = pl.DataFrame(rows, ["source", "target", "time", "type", "amount", "balance"], orient="row")
        return logged(frame.sample(fraction=1, shuffle=True, seed=0) if seed == 0 else frame)

    drawn = on(bank(0), bank(1), ["type"])
    step = pl.when(type="deposit").then("amount").otherwise(-c("amount"))
    assert drawn.select((c("balance").diff().over("source") - step).abs().max()).item() < 0.005
    assert drawn["balance"].min() >= 0
    assert ks_2samp(drawn["balance"], bank(0).attributes["balance"]).statistic < 0.1
    first = drawn.group_by("source").first()
    assert (first["balance"] == first["amount"]).mean() > 0.5  # the others would be overdrawn


@given(st.integers(0, 2**32), st.integers(1, 200), st.integers(1, 9))
def test_exchanges_keep_each_cells_amounts_and_their_repeats(seed, rows, accounts):
    rng = np.random.default_rng(seed)
    ledger = Ledger(rng.integers(accounts, size=(rows, 2)), rng.integers(-1, 2, (rows, 2)) * 1.0, np.zeros(9))
    origin = np.arange(rows) // np.where(np.arange(rows) < 60, 3, 1) * np.where(np.arange(rows) < 60, 3, 1)
    amount, cell = rng.lognormal(size=rows)[origin], rng.integers(2, size=rows)[origin]
    donor = Balances(quantiles=range(10), swing=0.1).donors(ledger, amount, origin, cell, rng)
    assert sorted(set(donor)) == sorted(set(origin))
    assert np.array_equal(cell[donor], cell)
    assert np.array_equal(donor, donor[origin])


def test_sums_by_kind_and_by_month_hold_beside_a_balance():
    def bank(seed):
        """Wages double in December. Fees and rents are rare, and unlike the account's other payments."""
        rng = np.random.default_rng(seed)
        account, month = np.arange(100).repeat(26), np.tile(np.arange(13).repeat(2), 100)
        kind = np.where(
            np.arange(2600) % 2, rng.choice(["cash", "fee", "rent"], 2600, p=[0.9, 0.05, 0.05]), "salary"
        )
        size = (
            pl.Series(kind).replace_strict({"salary": 1000, "cash": 800, "fee": 10, "rent": 1500}).to_numpy()
        )
        size = size * rng.uniform(0.5, 2, 100)[account] * rng.lognormal(0, 0.3, 2600)
        amount = (size * (1 + (kind == "salary") * (month == 11))).round(2)
        time = (31 * month + 2 * (kind != "salary")) * DAY
        frame = pl.DataFrame({"source": account, "target": 100 + rng.integers(99, size=2600), "time": time})
        balance = 5000 + np.where(kind == "salary", amount, -amount).reshape(100, 26).cumsum(axis=1).ravel()
        return logged(frame.with_columns(type=kind, amount=amount, balance=balance.round(2)))

    # With half of the wages missing, balances would be best served by other amounts.
    other = bank(1)
    other = other.take((other.attributes["type"] != "salary").to_numpy() | (other.source % 2 > 0))
    real, drawn = table(bank(0)), on(bank(0), other, ["type"])
    doubled = (c("type") == "salary") & (c("time") // (31 * DAY) == 11)
    group = pl.when(doubled).then(pl.lit("December's salary")).otherwise("type")
    wanted, found = (dict(each.group_by(group).agg(pl.mean("amount")).rows()) for each in (real, drawn))
    assert found == pytest.approx(wanted, rel=0.07)


@pytest.mark.parametrize("shown", [["left"], ["left", "reached"]])
def test_a_balance_follows_an_account_at_both_ends(shown):
    log, rng = graph(2000, 60), np.random.default_rng(0)
    amounts, balances, rows = rng.uniform(1, 99, 2000).round(2), rng.uniform(2000, 9000, 60).round(2), []
    for source, target, amount in zip(log.source, log.target, amounts, strict=True):
        balances[[source, target]] += [-amount, amount]
        rows.append(balances[[source, target]].round(2))
    columns = dict(zip(shown, np.transpose(rows), strict=False))
    known, checked = {}, 0
    for row in table(redraw(with_columns(log, amount=amounts, **columns))).iter_rows(named=True):
        for end, sign, name in (("source", -1, "left"), ("target", 1, "reached")):
            if row[end] in known:
                known[row[end]] += sign * row["amount"]
                checked += name in row
                assert name not in row or row[name] == pytest.approx(known[row[end]], abs=0.005)
            elif name in row:
                known[row[end]] = row[name]
    assert checked > 1900 * len(shown)


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_a_tiny_network_gets_every_column(rows):
    for real, kinds in ((logged(payments(0)), ["type"]), (cases(0)[0], [])):
        drawn = on(real, real.take(slice(rows)), kinds)
        assert (len(drawn), drawn.columns[:-3]) == (rows, real.attributes.columns)


def test_a_few_odd_decimals_do_not_spread():
    prices = np.random.default_rng(0).lognormal(3, 1, 4000).round(2)
    prices[:3] = 0.001, 2.604, 17.333
    assert all(
        each == round(each, 2) for each in redraw(with_columns(graph(), price=prices)).attributes["price"]
    )


@given(st.integers(0, 999), st.booleans())
def test_every_leaf_rests_on_five_people_and_the_first_cut_is_pearsons_best(seed, one_person_differs):
    rng = np.random.default_rng(seed)
    person, x = rng.integers(40, size=600), rng.integers(4, size=(600, 3)).astype(np.uint8)
    x[:, 2] = person // 2 if one_person_differs else x[:, 2]
    label = np.where(rng.random(600) < 0.6, x[:, 2] == 0, rng.integers(3, size=600))
    guard = growing.Guard(person[:, None].copy(), np.array([5]), np.array([0.5]), 99, 5, 20)
    feature, cut, leaf = growing.grow(x, np.zeros(3, bool), label, False, np.zeros(0, np.int64), guard)
    nodes = [np.arange(600)]
    for number, rows in enumerate(nodes):
        assert len(set(person[rows])) >= 5
        if feature[number] != growing.LEAF:
            left = x[rows, feature[number]] <= cut[number]
            nodes += [rows[left], rows[~left]]
    leaves = [rows for number, rows in enumerate(nodes) if feature[number] == growing.LEAF]
    assert all((leaf[rows] == number).all() for number, rows in enumerate(leaves))
    if not one_person_differs:
        tables = {
            (f, k): [np.bincount(label[(x[:, f] <= k) == side], minlength=3) for side in (0, 1)]
            for f in range(3)
            for k in range(3)
        }
        assert (feature[0], cut[0]) == max(tables, key=lambda each: chi2_contingency(tables[each]).statistic)


@pytest.mark.parametrize(
    "damage",
    [
        lambda history: history["ways"]["forks"].append(None),
        lambda history: history["ways"]["leaves"].pop(),
        lambda history: history["ways"].update(forks=[["nothing", 1], None, None], leaves=[{}, {}]),
        lambda history: history["exact"].pop(),
        lambda history: history.update(scopes=["key:nothing"]),
        lambda history: history.update(bases=[[2, 0]]),
    ],
)
def test_a_damaged_tree_is_refused_before_compiled_code_sees_it(damage, shop_model):
    model = json.loads(shop_model)
    damage(model["events"][0]["column"]["values"]["history"])
    with pytest.raises((ValidationError, ValueError)):
        AttributeModel.model_validate(model).check(shop(0).layout)


@pytest.fixture(scope="module")
def shop_model():
    return stored(shop(0))


def wholesale(seed, rows=8000):
    """Small buyers take single items and large ones packs, so a buyer's and a product's quantities agree."""
    rng = np.random.default_rng(seed)
    buyer = rng.integers(300, size=rows)
    product = 5 * rng.integers(40, size=rows) + np.clip(buyer % 5 + rng.integers(-2, 3, rows), 0, 4)
    quantity = np.array([1, 2, 6, 12, 48])[np.where(rng.random(rows) < 0.8, buyer, product) % 5]
    quantity *= rng.choice([1, 1, 1, 2], rows)
    frame = {"source": 200 + buyer, "target": product, "time": rng.integers(60 * DAY, size=rows)}
    return logged(pl.DataFrame({**frame, "quantity": quantity}))


def test_a_buyers_values_stay_together_where_the_network_gives_it_any_products():
    real = wholesale(0)
    mixed = replace(real, target=np.random.default_rng(0).permutation(real.target))
    ours, theirs = (
        each.group_by("source").agg(c("quantity").log().std())["quantity"].mean()
        for each in (table(redraw(real, mixed)), table(real))
    )
    assert ours < 1.2 * theirs  # 1.26 times, if each scope only repeats
