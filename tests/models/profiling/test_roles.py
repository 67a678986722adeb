"""Roles and owners, on columns whose truth is planted."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog
from tempoloom.models.profiling import schema_of
from tempoloom.models.profiling.dependencies import Partition
from tempoloom.models.profiling.order import Tally
from tests.models.attributes.logs import DAY, graph, with_columns

LOG = graph(3000, 100)
N = len(LOG)
ROW = np.arange(N)
RNG = np.random.default_rng(0)
SHIFT = ROW * 10 // N * 2 + RNG.integers(2, size=N)
"""Twenty people, of whom two work at any time."""
WORDS = np.array(["apple", "bread", "chair", "door", "engine", "field", "garden", "house", "island", "juice"])


def pick(*values):
    return pl.Series(values).gather(RNG.integers(len(values), size=N))


def uneven(ids):
    """Things of unlike sizes."""
    sizes = RNG.lognormal(0, 0.6, len(ids))
    return RNG.choice(ids, N, p=sizes / sizes.sum())


def entries(log=LOG, **columns):
    return schema_of(with_columns(log, **columns)).of("events")


COLUMNS = {
    "initials": ("key", pick("AB", "JK", "MT", "QZ")),
    "initials that come and go": ("key", np.array([a + b for a in "AIMT" for b in "DELST"])[SHIFT]),
    "words that come and go": ("key", WORDS[SHIFT // 2]),
    "numbers that come and go": ("key", RNG.permutation(90)[SHIFT]),
    "rising numbers": ("key", 17 + ROW // 7 + ROW**2 // 10**5),
    "numbers issued on the dot": ("key", 5000 + (LOG.time - LOG.time[0]) // DAY),
    "store numbers": ("key", RNG.integers(101, 131, N)),
    "card numbers": ("key", RNG.integers(10**15, 10**16, 200)[RNG.integers(200, size=N)]),
    "names of common words": ("key", pick("Open Door", "Blue Sky", "Green Field", "First Light")),
    "contracts that recur a few times": ("key", RNG.integers(10**7, 10**8, 1500)[RNG.integers(1500, size=N)]),
    "a node's income": ("number", RNG.integers(20_000, 90_000, 100)[LOG.source]),
    "mileages": ("number", RNG.integers(10_000, 400_000, N)),
    "a running total": ("number", RNG.integers(1, 900, N).cumsum()),
    "branch numbers": ("key", pick(3, 17, 42)),
    "a node's branch": ("key", np.array([8, 23, 61, 77])[LOG.source % 4]),
    "ratings that are mostly extreme": ("number", RNG.choice(11, N, p=np.array([9, *[1] * 9, 12]) / 30)),
    "pack sizes": ("number", pick(1, 2, 6, 12, 24, 48)),
    "days of notice": ("number", pick(7, 14, 30, 90)),
    "gigabytes": ("number", pick(4, 16, 64, 128)),
    "HTTP statuses": ("number", pick(200, 301, 404, 503)),
    "each product's price": ("number", np.tile(RNG.integers(3, 90, 50), 2)[LOG.target]),
    "list prices": ("number", pick(199, 299, 499, 799, 999)),
    "a count of rows": ("row id", ROW + 1),
    "shuffled row numbers": ("row id", RNG.permutation(N) + 700),
    "hashes": ("row id", [RNG.bytes(8).hex() for _ in ROW]),
    "kinds": ("category", pick("refund", "purchase", "fee")),
    "countries": ("category", pick("United Kingdom", "France", "EIRE", "Spain", "Japan")),
    "month names": (
        "category",
        np.array(["January", "February", "March", "April", "May", "June"])[ROW * 6 // N],
    ),
    "ages": ("number", RNG.normal(45, 12, N).astype(int)),
    "heights": ("number", RNG.normal(172, 9, N).astype(int)),
    "cents": ("number", RNG.lognormal(7, 1, N).astype(int)),
    "years": ("number", RNG.integers(1950, 2005, N)),
    "ports": ("number", RNG.integers(32768, 61000, N)),
    "a day number": ("number", LOG.time // DAY - 18_990),
    "an end in milliseconds": ("second time", 1000 * LOG.time + RNG.integers(10**6, size=N)),
    "staff who count from 1": ("key", uneven(np.arange(1, 13))),
    "a node's store, from 1": ("key", uneven(np.arange(1, 41))[LOG.source]),
    "each product's supplier, from 1": ("key", uneven(np.arange(1, 25))[LOG.target]),
    "articles that count from 0": ("key", uneven(np.arange(300))),
    "plants in hundreds": ("key", uneven([100, 200, 300])),
    "cost centres": ("key", uneven([1000, 1100, 1200, 2000, 2100])),
    "departments in tens": ("key", uneven(np.arange(10, 130, 10))),
    "two branches that happen to be round": ("key", pick(20, 25)),
    "stars": ("number", RNG.choice([1, 2, 3, 4, 5], N, p=[0.15, 0.05, 0.08, 0.2, 0.52])),
    "counts": ("number", RNG.geometric(0.15, N)),
    "a node's age": ("number", RNG.integers(18, 70, 100)[LOG.source]),
    "minutes that are often rounded": ("number", RNG.choice([1, 5], N) * RNG.geometric(0.12, N)),
    "the day of the month": ("number", pl.from_epoch(pl.Series(LOG.time)).dt.day()),
    "prose": ("free text", [f"please send item {row} to the usual place" for row in ROW]),
}


@pytest.mark.parametrize("what", COLUMNS)
def test_values_alone_show_a_role(what):
    role, values = COLUMNS[what]
    assert entries(x=values)["x"].role == role


@pytest.mark.parametrize("what", [what for what in COLUMNS if re.search("come and go|rising|from 1", what)])
def test_a_harmless_heading_does_not_hide_a_key(what):
    assert entries(category=COLUMNS[what][1])["category"].role == "key"


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("tax_number", pick(*RNG.integers(10**8, 10**9, 30)), "key"),
        ("pos", pick(*RNG.integers(10**7, 10**8, 30)), "key"),
        ("store_id", pick(201001, 201002, 201003), "key"),
        ("agent_id", pick(1161.6, 1172.3), "key"),
        ("EMPID", pick(3, 7, 12), "key"),
        ("Filialnummer", pick(1012, 1047, 2133), "key"),
        ("id_du_vendeur", pick(3, 7, 12), "key"),
        ("prepaid", pick(3, 4, 5), "number"),
        ("spend_per_customer", RNG.integers(900, size=N), "number"),
        ("in_stock", RNG.integers(90, size=N), "number"),
        ("payment", pick("Credit Card", "Debit Card", "Cash", "Bank Transfer"), "category"),
        ("quarter", pick("Q1", "Q2", "Q3"), "category"),
    ],
)
def test_a_heading_is_weighed_against_the_values(name, values, role):
    assert entries(**{name: values})[name].role == role


@pytest.mark.parametrize("spell", [lambda rows: rows + 1, lambda rows: "T" + rows.cast(pl.String)])
def test_a_reference_is_told_from_a_small_number(spell):
    earlier = pl.Series(np.where(ROW % 40 == 39, ROW - RNG.integers(1, 30, N), -1)).replace(-1, None)
    found = entries(a=spell(pl.Series(ROW)), b=spell(earlier), c=RNG.integers(1, 9, N))
    assert [found[name].role for name in "abc"] == ["row id", "reference", "number"]
    assert found["b"].refers_to == "a"


def test_scattered_numbers_are_a_measure_if_an_amount_is_in_line_with_them():
    tariff, noise = pick(13, 27, 41, 58, 73), RNG.lognormal(0, 0.2, N)
    unrelated = tariff.replace([13, 27, 41, 58, 73], [41, 73, 13, 58, 27])
    assert entries(x=tariff, y=tariff * noise)["x"].role == "number"
    assert entries(x=tariff, y=unrelated * noise)["x"].role == "key"


@pytest.mark.parametrize("seed", range(3))
def test_the_same_numbers_are_a_measure_in_their_order_and_a_key_out_of_it(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 9 + 8 * seed, N)
    y = np.sqrt(x) * rng.lognormal(0, 0.3, N)
    assert entries(x=x, y=y)["x"].role == "number"
    assert entries(x=rng.permutation(x.max())[x - 1] + 1, y=y)["x"].role == "key"


def test_a_key_is_found_although_the_targets_are_too_few_to_share_it():
    steps = EdgeLog.of(LOG.source, 100 + LOG.target % 3, LOG.time, LOG.layout)
    assert entries(steps, x=pick(3, 17, 42))["x"].role == "key"


def test_a_node_that_keeps_to_a_number_counts_once():
    numbers, node = RNG.integers(1, 5, 500), np.repeat(np.arange(500), 20)
    assert Tally.of(numbers[node], [node]).independent == pytest.approx(np.bincount(numbers)[1:], rel=0.45)


def test_each_column_has_its_coarsest_owner():
    log = graph(3000, 100, ties=300)
    store = RNG.integers(15, size=N)
    found = entries(
        log,
        store_id=store,
        floor=RNG.integers(5, size=15)[store],
        age=RNG.integers(90, size=100)[log.source],
        price=RNG.random(100)[log.target],
        distance=RNG.random((100, 100))[tie_nodes(log.tie)],
        amount=RNG.random(N),
        rare=RNG.random(N) < 0.005,
    )
    assert {name: entry.owner for name, entry in found.items() if entry.owner} == {
        "floor": ("store_id",),
        "age": ("source",),
        "price": ("target",),
        "distance": ("source", "target"),
    }


@given(st.integers(0, 999), st.sampled_from([0, 0.005, 0.2, 1]))
def test_a_dependency_holds_unless_many_rows_break_it(seed, broken):
    rng = np.random.default_rng(seed)
    key = rng.integers(200, size=1000)
    column = np.where(rng.random(1000) < broken, rng.integers(9, size=1000), rng.integers(9, size=200)[key])
    modes = pl.DataFrame({"key": key, "value": column}).group_by("key", "value").len().group_by("key").max()
    assert Partition(key).determines(column) == (modes["len"].sum() > 950)


def test_a_rare_value_that_breaks_a_dependency_is_no_slip():
    kind = np.where(RNG.random(N) < 0.02, "refund", np.array(["payment", "rent", "fee"])[LOG.source % 3])
    assert entries(type=kind)["type"].owner == ()
