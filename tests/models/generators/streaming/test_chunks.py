"""A long network is made chunk by chunk, and is one network all the same."""

import io

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.generators import weave
from tests.models.episodes.logs import SHAPES, alerts, kind_of, payments

pytestmark = pytest.mark.usefixtures("hasty")
ROWS = 1500


def orders():
    """Customers with a city, a card and a balance, who pay shops a fee that depends on the pair."""
    rng = np.random.default_rng(0)
    customer = rng.integers(80, size=ROWS)
    shop, device = (customer * 7 + rng.integers(4, size=ROWS)) % 60, rng.integers(8, size=ROWS)
    frame = pl.DataFrame(
        {
            "order_id": np.arange(ROWS) + 5000,
            "customer": [f"c{each}" for each in customer],
            "shop": [f"s{each}" for each in shop],
            "time": np.sort(rng.integers(10**6, size=ROWS)),
            "age": rng.integers(18, 80, 80)[customer],
            "card_id": [f"card-{each * 37}" for each in customer],
            "fee": rng.integers(1, 9, (80, 60))[customer, shop],
            "device_id": [f"till-{each}" for each in device],
            "width": 10 + 5 * device,
            "amount": rng.integers(-50, 50, ROWS) | 1,
        }
    )
    return frame.with_columns(balance=pl.col("amount").cum_sum().over("customer") + pl.col("age"))


@pytest.fixture(scope="module")
def generator():
    ids = [f"c{each}" for each in range(80)] + [f"s{each}" for each in range(60)]
    nodes = pl.DataFrame({"id": ids, "tier": ["gold", "basic"] * 70})
    return tempoloom.fit(orders(), source="customer", target="shop", nodes=nodes)


@pytest.mark.parametrize(
    "options", [{}, {"id_style": "like"}, {"scale": 3}, {"scale": 0.5, "keep_ids": True}]
)
def test_what_has_an_owner_keeps_its_value_across_chunks(generator, divide_above, options):
    divide_above(1, 1)
    network = generator.stream(seed=1, duration="3.5x", **options)
    frames = [piece.to_frame() for piece in network]
    frame = pl.concat(frames)
    assert (len(frames), network.copies) == (4, max(options.get("scale", 1), 1))
    assert len(frame) == len(network) == frame["order_id"].n_unique()
    assert frame["time"].is_sorted()
    assert len(set(frames[0]["customer"]) & set(frames[-1]["customer"])) > 20
    owned = {
        "age": ["customer"],
        "card_id": ["customer"],
        "fee": ["customer", "shop"],
        "width": ["device_id"],
    }
    for name, owner in owned.items():
        assert frame.select(pl.col(name).n_unique().over(owner).max()).item() == 1, name
    assert frame["card_id"].n_unique() == frame["customer"].n_unique()
    assert frame["device_id"].n_unique() == 8 * network.copies
    change = pl.col("balance").diff().over("customer")
    assert frame.select((change == pl.col("amount")).all()).item()
    whole = network.whole()
    assert whole.to_frame().equals(frame)
    assert whole.node_frame().equals(pl.concat(piece.node_frame() for piece in network.node_pieces()))
    assert whole.ids.n_unique() == network.node_count == whole.node_count


def test_ties_return_as_often_in_copies_as_in_their_base(generator, divide_above):
    def returning(scale):
        first, second = (
            set(piece.to_frame().select("customer", "shop").rows())
            for piece in generator.stream(seed=1, duration="2x", scale=scale)
        )
        return len(first & second) / len(second)

    divide_above(1, 1)
    assert returning(4) == pytest.approx(returning(1))


def test_the_first_rows_come_before_later_cycles_are_woven(generator, divide_above, monkeypatch):
    woven, draw = [], weave.Cycles.__next__
    monkeypatch.setattr(weave.Cycles, "__next__", lambda cycles: woven.append(0) or draw(cycles))
    monkeypatch.setenv("TEMPOLOOM_MAX_MEMORY_EVENTS", str(ROWS))
    assert len(next(iter(generator.stream(seed=1, duration="1000x")))) > ROWS / 2
    assert len(woven) == 1
    network = generator.stream(seed=1, duration="3x")
    network.write(text := io.BytesIO())
    assert (text.getvalue().count(b"\n") - 1, len(woven)) == (len(network), 1 + 3)


@pytest.mark.parametrize("scale", [1, 2])
def test_episodes_have_their_own_numbers_in_every_chunk(divide_above, scale):
    divide_above(1, 1)
    real = payments([SHAPES["cycle"](5)] * 6, accounts=300, events=570)
    frame = tempoloom.fit(real).sample(seed=1, duration="3x", scale=scale).to_frame()
    assert [kind_of(each) for each in alerts(frame)] == ["cycle"] * 3 * 6 * scale
    ends = frame.select("source", "target").to_numpy().ravel().tolist()
    assert list(dict.fromkeys(ends)) == list(range(len(set(ends))))
