"""A generator and a seed define one endless network, wherever it is cut."""

import io
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.attributes.rows import Ledger
from tempoloom.models.attributes.rules.overdrafts import covered
from tempoloom.models.errors import BadOption
from tests.models.episodes.logs import SHAPES, payments
from tests.models.generators.streaming.test_chunks import orders

pytestmark = pytest.mark.usefixtures("hasty")


def statements():
    """Twelve weeks of 60 accounts that are never overdrawn, with a weekly wage and some spending."""
    rng, rows = np.random.default_rng(0), []
    for account in range(60):
        wage, balance = int(rng.integers(300, 900)), 0
        for day in range(84):
            payday = day % 7 == 0
            amount = wage if payday else -int(balance * rng.uniform(0.1, 0.7))
            if payday or (amount and rng.random() < 0.4):
                balance += amount
                at = datetime(2026, 1, 5, 9) + timedelta(days=day, seconds=int(rng.integers(30_000)))
                other = f"firm{account % 6}" if payday else f"shop{rng.integers(30)}"
                rows.append((at, f"a{account}", other, "credit" if payday else "debit", amount, balance))
    return pl.DataFrame(sorted(rows), ["at", "account", "other", "type", "amount", "balance"], orient="row")


@cache
def generator(name):
    if name == "statements":
        return tempoloom.fit(statements(), source="account", target="other", seed=0)
    if name == "fraud":
        return tempoloom.fit(payments([SHAPES["cycle"](5)] * 6, accounts=300, events=570), seed=0)
    if name == "private":
        return tempoloom.fit(orders()["customer", "shop", "time", "amount"].gather_every(4), epsilon=50)
    ids = [f"c{each}" for each in range(80)] + [f"s{each}" for each in range(60)]
    nodes = pl.DataFrame({"id": ids, "tier": ["gold", "basic"] * 70})
    return tempoloom.fit(orders(), source="customer", target="shop", nodes=nodes, seed=0)


CASES = [
    ("orders", {}),
    ("orders", {"scale": 13, "id_style": "like"}),
    ("statements", {"scale": 1.5, "start": "2027-03-03"}),
    ("fraud", {"oversample": 3}),
    ("private", {}),
]


def tables(network):
    nodes = pl.concat(piece.node_frame() for piece in network.node_pieces())
    return pl.concat(piece.to_frame() for piece in network), nodes


@pytest.mark.parametrize(("name", "options"), CASES)
def test_a_shorter_period_and_what_comes_after_it_are_the_longer_one(name, options, divide_above):
    divide_above(10**6, 10**6, piece=700)
    rows, nodes = tables(generator(name).stream(seed=1, duration="2.6x", **options))
    time = rows[generator(name).description.layout.name_of("time")]
    border = str(time[len(rows) // 2])
    first = tables(generator(name).stream(seed=1, until=border, **options))
    rest = generator(name).stream(seed=1, duration="2.6x", after=border, **options)
    later, new = tables(rest)

    assert len(first[0]) == (time < time[len(rows) // 2]).sum()
    assert pl.concat([first[0], later]).equals(rows)
    assert first[1].rows() + new.rows() == nodes.rows()
    assert (len(rest), rest.node_count) == (len(later), len(new))


@pytest.mark.parametrize("name", ["orders", "statements"])
def test_the_logs_own_period_is_the_beginning(name):
    own, longer = (generator(name).sample(seed=1, duration=each).to_frame() for each in (None, "1.1x"))
    assert len(own) < len(longer)
    assert longer.head(len(own)).equals(own)


def test_a_log_in_memory_saves_the_files_of_the_stream(tmp_path):
    options = {"seed": 1, "after": "900000", "until": "1400000"}
    streamed = generator("orders").stream(**options).save(tmp_path / "streamed.csv")
    whole = generator("orders").sample(**options)
    assert [each.read_text() for each in whole.save(tmp_path / "whole.csv")] == [
        each.read_text() for each in streamed
    ]
    assert whole.node_count == len({*whole.source, *whole.target}) > len(whole.node_frame())


def test_a_silent_night_is_an_empty_file():
    night = generator("statements").stream(seed=1, after="2026-04-01T01:00", until="2026-04-01T01:01")
    night.write(text := io.BytesIO())
    assert (text.getvalue(), len(night.whole())) == (b"at,account,other,type,amount,balance\n", 0)


@pytest.mark.parametrize("scale", [1, 11])
def test_balances_add_up_and_stay_in_credit_from_chunk_to_chunk(scale):
    frame = generator("statements").sample(seed=1, duration="3x", scale=scale).to_frame()
    change = pl.col("balance").diff().over("account")
    assert frame.select((change == pl.col("amount")).all()).item()
    assert frame["balance"].min() >= 0


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.booleans())
def test_covered_debits_overdraw_nobody_and_change_only_what_would(seed, both_ends):
    rng = np.random.default_rng(seed)
    account = np.array([rng.permutation(6)[:2] for _ in range(40)])
    sign = np.outer(rng.choice([-1.0, 1.0], 40), [1, -both_ends])
    amount, opening = rng.integers(1, 100, 40) * 10.0, np.append(rng.integers(0, 900, 5), np.nan)

    def lowest(amounts):
        balance, low = opening.copy(), 0
        for ends, signs, each in zip(account, sign, amounts, strict=True):
            balance[ends] += signs * each
            low = min(low, np.nanmin(balance))
        return low

    lower = covered(Ledger(account, sign, opening), amount, np.zeros(40, np.bool_))
    assert lowest(lower) == 0
    assert ((lower >= 0) & (lower <= amount)).all()
    assert (lower == amount).all() == (lowest(amount) == 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"after": date(2026, 2, 1)}, "after needs an end"),
        ({"until": "2026-03-01", "duration": "2x"}, "Give one"),
        ({"until": "2025-01-01"}, "only starts at 2026-01-05T"),
        ({"after": "2026-09-01", "duration": "1d"}, "already ends at 2026-01-06T.*counts from"),
        ({"after": "tomorrow", "duration": "1d"}, "^after: give a date"),
    ],
)
def test_a_window_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(BadOption, match=message):
        generator("statements").stream(**options)


def test_no_seed_is_drawn_for_what_comes_after():
    with pytest.raises(BadOption, match="needs the seed"):
        tempoloom.generate(statements(), after="2026-02-01", duration="1x")
