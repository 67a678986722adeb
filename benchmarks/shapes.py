"""Logs of awkward shapes, at any size. No default was tuned on them."""

from collections.abc import Callable

import numpy as np
import polars as pl

import tempoloom
from benchmarks.common import LOGS

START = 1_600_000_000


def _frame(source: np.ndarray, target: np.ndarray, time: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"source": source, "target": target, "timestamp": time})


def _times(events: int, rng: np.random.Generator) -> np.ndarray:
    return START + np.cumsum(rng.geometric(1 / 30, events))


def _popular(events: int, rng: np.random.Generator) -> np.ndarray:
    return (events // 20 * rng.random(events) ** 2).astype(np.int64)


def messages(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """An ordinary log: uneven activity, and a few partners for each node."""
    source = _popular(events, rng)
    return _frame(source, source + rng.geometric(0.15, events), _times(events, rng))


def hub(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """One node takes part in nine events of ten."""
    other, rest = rng.integers(1, events // 3, (2, events))
    centre, inward = np.where(rng.random(events) < 0.9, 0, rest), rng.random(events) < 0.5
    return _frame(np.where(inward, other, centre), np.where(inward, centre, other), _times(events, rng))


def dense(events: int, _: np.random.Generator) -> pl.DataFrame:
    """The first contacts of the SFHH conference."""
    return tempoloom.read(LOGS / "tij_pres_SFHH.txt.zip").to_frame().head(events)


def bipartite(events: int, _: np.random.Generator) -> pl.DataFrame:
    """MovieLens ratings. Past their 100,836 rows, new users rate the same films."""
    ratings = tempoloom.read(LOGS / "movielens-ratings.csv.gz").to_frame()
    copies = [ratings.with_columns(pl.col("userId") + 1000 * k) for k in range(events // len(ratings) + 1)]
    return pl.concat(copies).head(events)


def wide(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """Text ids of 60 characters, and 20 more columns."""
    long = pl.col("source", "target").cast(pl.String).str.pad_start(60, "a")
    amounts = {f"amount_{k}": rng.lognormal(3, 1, events).round(2) for k in range(10)}
    kinds = {f"kind_{k}": np.array(list("abcdef"))[rng.binomial(5, 0.3, events)] for k in range(10)}
    return messages(events, rng).with_columns(long).hstack(pl.DataFrame(amounts | kinds))


def payments(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """Amounts under a rule, and chains of four flagged payments that pass one amount on."""
    log, chains = messages(events, rng), max(events // 500, 8)
    price, quantity = rng.lognormal(3, 1, events).round(2), rng.geometric(0.4, events)
    (source, target, time), flagged = log.to_numpy().T.copy(), np.zeros(events, int)
    rows = (events // chains * np.arange(chains))[:, None] + 3 * np.arange(4)
    path = rng.integers(events // 20, size=(chains, 5))
    source[rows], target[rows], flagged[rows] = path[:, :-1], path[:, 1:], 1
    price[rows], quantity[rows] = (20 * price[rows[:, :1]]).round(2), 1
    total = (price * quantity).round(2)
    columns = {"price": price, "quantity": quantity, "total": total, "is_fraud": flagged}
    return _frame(source, target, time).hstack(pl.DataFrame(columns))


def orders(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """A year of a shop: invoices of several lines, products with list prices, and customers in regions."""
    invoice = np.cumsum(rng.random(events) < 0.3)
    count, customers, products = invoice[-1] + 1, events // 25, max(round(events**0.6), 20)
    customer = (customers * rng.random(count) ** 1.5).astype(np.int64)[invoice]
    product = ((products * rng.random(events) ** 3).astype(np.int64) + customer % 4 * 7) % products
    second = np.sort(rng.integers(365, size=count) * 86_400 + rng.integers(8 * 3600, 20 * 3600, count))
    price, quantity = rng.lognormal(2, 0.8, products).round(2)[product], rng.geometric(0.5, events)
    lines = {
        "ordered_at": np.datetime64("2025-01-01", "ms") + 1000 * second[invoice],
        "customer": "C" + customer.astype(str),
        "product": "P" + product.astype(str),
        "invoice": "INV-" + invoice.astype(str),
        "quantity": quantity,
        "price": price,
        "total": (price * quantity).round(2),
        "region": np.array(["north", "south", "east", "west"])[customer % 4],
    }
    return pl.DataFrame(lines)


def strangers(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """Every node has one event, so half a million events have a million nodes."""
    return _frame(*rng.permutation(2 * events).reshape(2, -1), _times(events, rng))


def instant(events: int, rng: np.random.Generator) -> pl.DataFrame:
    """A single timestamp."""
    return messages(events, rng).with_columns(timestamp=START)


SHAPES: dict[str, Callable[[int, np.random.Generator], pl.DataFrame]] = {
    shape.__name__: shape
    for shape in (messages, hub, dense, bipartite, wide, payments, orders, strangers, instant)
}
