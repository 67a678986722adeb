"""A business table under differential privacy, from its file to its network."""

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.differential.columns import draw_column
from tempoloom.models.generators.fitting import measure
from tempoloom.models.generators.generator import Generator
from tempoloom.models.layout import Column
from tempoloom.models.options.generating import FitOptions

pytestmark = pytest.mark.usefixtures("hasty")

ROWS = 2400
CLIENTS = ["Open Door", "Zqxw Ltd", "Kovalenko", "Brzeska", "Nakamura", "Okonkwo"]


@pytest.fixture(scope="module")
def real():
    rng = np.random.default_rng(0)
    row = np.arange(ROWS)
    frame = pl.DataFrame(
        {
            "txn_id": 50_000 + row,
            "customer_id": [f"C{k:04}" for k in rng.integers(300, size=ROWS)],
            "product_id": [f"P{k:03}" for k in rng.integers(200, size=ROWS)],
            "time": 1_767_225_600 + np.sort(rng.integers(10**6, size=ROWS)),
            "store_id": rng.choice([301, 305, 412], ROWS),
            "invoice": [f"INV{k:05}" for k in row // 3],
            "staff": rng.choice(["AB", "KL", "MZ", "QR"], ROWS),
            "refund_of": 50_000 + (row * rng.random(ROWS)).astype(int),
            "country": rng.choice(["United Kingdom", "France", "Germany"], ROWS),
            "client": rng.choice(CLIENTS, ROWS),
            "memo": [f"call back about the order number {k} next week" for k in row],
            "price": rng.lognormal(3, 0.5, ROWS).round(2),
        }
    )
    blanks = {"customer_id": 0.25, "staff": 0.4, "refund_of": 0.8, "price": 0.2}
    return frame.with_columns(
        frame[name].set(pl.Series(rng.random(ROWS) < share), None) for name, share in blanks.items()
    )


@pytest.fixture(scope="module")
def generator(real):
    return Generator.loads(tempoloom.fit(real, source="customer_id", target="product_id", epsilon=20).dumps())


@pytest.fixture(scope="module")
def made(generator):
    return generator.sample(seed=1).to_frame()


def test_every_column_comes_out_and_an_empty_one_is_named(real, generator, made):
    assert made.columns == real.columns
    empty = [column.name for column in made if column.count() == 0]
    named = [note.name for note in generator.description.attributes.notes if note.action == "left out"]
    assert empty == named == ["memo"]


@pytest.mark.parametrize("name", ["txn_id", "store_id", "invoice", "staff", "refund_of", "client"])
def test_no_real_value_of_a_key_comes_out_or_is_stored(real, generator, made, name):
    values = set(real[name].drop_nulls().cast(pl.String))
    assert made[name].dtype == real[name].dtype
    assert made[name].count()
    assert values.isdisjoint(made[name].cast(pl.String))
    stored = generator.description.private.columns["events"][name].values
    assert values.isdisjoint(value and value.removesuffix(".0") for value in stored)


def test_ids_are_shared_as_the_real_ones_are(made):
    assert made["txn_id"].to_list() == list(range(1, len(made) + 1))
    assert (made["store_id"].n_unique(), made["staff"].drop_nulls().n_unique()) == (3, 4)
    assert (made["refund_of"] < made["txn_id"]).tail(-1).all()


def test_blanks_keep_their_shares_and_sides_stay_apart(real, made):
    for name in ("customer_id", "product_id", "staff", "refund_of", "price", "invoice"):
        assert made[name].is_null().mean() == pytest.approx(real[name].is_null().mean(), abs=0.08), name
    assert set(made["customer_id"].drop_nulls()).isdisjoint(made["product_id"])


def test_a_standard_vocabulary_passes(real, made):
    assert set(made["country"]) == set(real["country"])


def test_row_ids_stay_unique_in_a_network_of_many_copies(generator, divide_above):
    divide_above(ROWS, ROWS)
    stream = generator.stream(seed=1, scale=3)
    assert stream.copies > 1
    assert stream.whole().to_frame()["txn_id"].is_unique().all()


def test_blanks_have_their_share_of_the_rows_where_heavy_ties_hold_them():
    tie = np.arange(1000).repeat(np.where(np.arange(1000) % 2, 9, 1))
    frame = pl.DataFrame(
        {"source": tie, "target": tie // 7, "time": np.arange(len(tie)), "amount": tie * 1.5}
    )
    log = tempoloom.read(frame.with_columns(pl.when(pl.col("source") % 2 == 0).then("amount")))
    found = measure(log, FitOptions(epsilon=20)).columns["events"]["amount"]
    drawn = draw_column(Column(name="amount", kind="decimal"), found, 5000, np.random.default_rng(0))
    assert drawn.is_null().mean() == pytest.approx(0.9, abs=0.05)  # and half of the ties
