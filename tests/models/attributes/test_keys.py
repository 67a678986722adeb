"""Keys, references and blank ends, from a business table to its networks."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.attributes.screen import OTHER, Screen
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.log import EdgeLog
from tests.models.attributes.logs import graph, redraw, with_columns
from tests.models.business import till

TILL = till()
KEYS = ["store_id", "basket_id", "served", "line", "return_of"]


@pytest.fixture(scope="module")
def generator():
    return tempoloom.fit(TILL)


@pytest.fixture(scope="module", params=["plain", "like", "copies"])
def made(request, generator):
    if request.param == "copies":
        base = generator.stream(seed=1)
        return Stream(base.chunks, 3, 3 * len(base), generator.description).whole().to_frame()
    return generator.sample(seed=1, id_style="number" if request.param == "plain" else "like").to_frame()


def most_per(frame, key, column):
    return frame.drop_nulls(key).group_by(key).agg(pl.col(column).n_unique())[column].max()


def test_every_column_comes_out_in_its_type_and_no_real_id(made):
    assert made.drop("household_id", "product_id").schema == TILL.drop("household_id", "product_id").schema
    assert made.columns == TILL.columns
    assert [name for name in KEYS if set(made[name].drop_nulls()) & set(TILL[name])] == []
    assert (made["note"].count(), set(made["country"])) == (0, set(TILL["country"]))


def test_blanks_keep_their_share_and_their_end(made):
    for name in ("household_id", "product_id", "return_of", "basket_id"):
        assert made[name].is_null().mean() == pytest.approx(TILL[name].is_null().mean(), abs=0.015)


def test_a_key_keeps_what_it_owns(made):
    owned = [("basket_id", name) for name in ("sold_at", "household_id", "store_id")]
    assert [most_per(made, *pair) for pair in [*owned, ("household_id", "country")]] == [1] * 4
    assert made["line"].is_unique().all()


def test_a_reference_names_an_earlier_row(made):
    row = made["line"].to_frame().with_row_index()
    pairs = made.with_row_index("own").join(row, left_on="return_of", right_on="line")
    assert len(pairs) == made["return_of"].count() > 0
    assert (pairs["index"] < pairs["own"]).all()


def test_the_generator_and_the_report_hold_no_real_id(generator):
    report = tempoloom.compare(TILL, generator.sample(seed=1))
    texts = pl.Series([generator.description.model_dump_json(exclude={"ids"}), report.model_dump_json()])
    assert not texts.str.contains_any(
        [f'"{each}"' for name in KEYS[1:] for each in TILL[name].drop_nulls()]
    ).any()
    figures = report.sections["structure"].figures
    assert (figures["one_ended"].real, figures["self_loops"].real) == (
        TILL["household_id"].is_null().mean(),
        None,
    )
    assert report.sections["attributes"].figures["events.return_of"].error < 0.02


def test_one_guests_basket_does_not_make_a_value_frequent():
    guest = TILL.filter(pl.col("household_id").is_null())["basket_id"].mode().min()
    frame = TILL.with_columns(
        country=pl.when(pl.col("basket_id") == guest).then(pl.lit("Japan")).otherwise("country")
    )
    assert (frame["country"] == "Japan").sum() >= 5
    assert set(Screen(tempoloom.read(frame), "events").masked("country")) == {*TILL["country"], OTHER}


def test_deposits_withdrawals_and_self_loops_keep_their_shares():
    rng, log = np.random.default_rng(0), graph(1500, 80)
    kind = pl.Series(
        rng.choice(["transfer", "deposit", "withdrawal", "own"], len(log), p=[0.5, 0.25, 0.15, 0.1])
    )
    source, target = pl.Series(log.source), pl.Series(np.where(kind == "own", log.source, log.target))
    ends = {"from": source.set(kind == "deposit", None), "to": target.set(kind == "withdrawal", None)}
    real = pl.DataFrame({**ends, "time": log.time, "kind": kind})
    made = tempoloom.fit(real).sample(seed=1).to_frame()
    signs = {"deposit": made["from"].is_null(), "withdrawal": made["to"].is_null()}
    for name, sign in (signs | {"own": made["from"].eq_missing(made["to"])}).items():
        assert (sign == (made["kind"] == name)).all()
        assert sign.mean() == pytest.approx((kind == name).mean(), abs=0.03)


@given(st.integers(0, 99), st.sampled_from([3, 30, 400]), st.sampled_from(["{}", "id-{}", "K{}"]))
def test_a_key_is_shared_as_widely_under_fresh_ids(seed, things, spelling):
    rng, log = np.random.default_rng(seed), graph(1200, 60)
    ids = pl.Series([spelling.format(n + 1) for n in rng.integers(things, size=len(log))])
    ids = (ids.cast(int) if spelling == "{}" else ids).set(pl.Series(rng.random(len(log)) < 0.3), None)
    drawn = redraw(with_columns(log, device_id=ids)).attributes["device_id"]
    assert (drawn.dtype, set(drawn) & set(ids)) == (ids.dtype, {None})
    assert drawn.null_count() == pytest.approx(ids.null_count(), abs=5)
    assert drawn.n_unique() == pytest.approx(ids.n_unique(), rel=0.15)


def test_a_key_at_both_ends_is_one_per_node():
    log = graph(3000, 400)
    branch = np.random.default_rng(0).integers(150, size=400)
    network = redraw(with_columns(log, from_branch=branch[log.source], to_branch=branch[log.target]))
    nodes, branches = np.append(network.source, network.target), pl.concat(network.attributes)
    assert most_per(pl.DataFrame({"node": nodes, "branch": branches}), "node", "branch") == 1
    assert branches.n_unique() == pytest.approx(len(set(branch)), rel=0.15)


def test_two_peoples_deposits_and_withdrawals_make_no_value_frequent():
    log, row = graph(600, 60), pl.int_range(600, eager=True)
    private = row < 40
    source, target = (pl.Series(end).zip_with(~private, row % 2) for end in (log.source, log.target))
    ends = {
        "from": source.set(private & (row % 4 < 2), None),
        "to": target.set(private & (row % 4 > 1), None),
    }
    real = pl.DataFrame({**ends, "time": log.time, "kind": np.where(private, "travel", "transfer")})
    assert set(Screen(tempoloom.read(real), "events").masked("kind")) == {"transfer", OTHER}


def test_a_statements_columns_follow_the_direction():
    rng = np.random.default_rng(0)
    other, pays = rng.integers(1, 40, 400), rng.random(400) < 0.5
    real = pl.DataFrame(
        {
            "from": other * ~pays,
            "to": other * pays,
            "time": np.arange(400),
            "type": np.where(pays, "payment", "income"),
            "amount": rng.uniform(1, 99, 400).round(2) * np.where(pays, -1, 1),
        }
    )
    made = tempoloom.fit(real).sample(seed=1, scale=2).to_frame()
    paid = made["from"].is_in(made["from"].value_counts(sort=True)["from"][:2].implode())
    assert (paid == (made["amount"] < 0)).all()
    assert (paid == (made["type"] == "payment")).all()


def test_columns_of_a_pair_and_of_few_targets_keep_their_shares():
    rng = np.random.default_rng(0)
    source, step = (
        rng.zipf(1.5, 4000) % 300,
        rng.choice(8, 4000, p=[0.07, 0.3, 0.2, 0.15, 0.1, 0.08, 0.05, 0.05]),
    )
    log = EdgeLog.of(source, 300 + step, np.arange(4000))
    light = np.unique(log.tie, return_inverse=True, return_counts=True)
    real = with_columns(log, once=(light[2] < 3)[light[1]] & (log.tie % 2 == 0), first=step == 0)
    for seed in range(3):
        drawn = redraw(real, log, seed).attributes
        assert drawn.mean().row(0) == pytest.approx(real.attributes.mean().row(0), abs=0.02)
