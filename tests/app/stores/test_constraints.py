"""The constraints that schemas really have hold in a network, and in the nights that continue it."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tempoloom
from tempoloom.app.stores.sql.conforming import Conformer
from tempoloom.models.relations import Relation, SqlColumn
from tests.models.generators.test_exclusive_ends import ROLES, appointments

pytestmark = pytest.mark.usefixtures("hasty")

SCHEMA = """
CREATE TABLE countries (code char(2) PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TABLE users (id integer PRIMARY KEY, country char(2) NOT NULL REFERENCES countries);
CREATE TABLE queues (id integer PRIMARY KEY, title text NOT NULL UNIQUE);
CREATE TABLE coupons (id integer PRIMARY KEY, percent integer NOT NULL CHECK (percent BETWEEN 5 AND 50));
CREATE TABLE lines (
    order_id integer NOT NULL, line integer NOT NULL, ts timestamp NOT NULL,
    buyer integer NOT NULL REFERENCES users, seller integer NOT NULL REFERENCES users,
    queue integer NOT NULL REFERENCES queues, coupon integer REFERENCES coupons,
    handler text NOT NULL CHECK (handler IN ('zorba', 'quill', 'marn', 'teflo')),
    PRIMARY KEY (order_id, line));
"""
USERS, ORDERS, QUEUES = 400, 600, 30


def market():
    """Orders of one to four lines, of which a quarter have a coupon."""
    rng, codes = np.random.default_rng(0), ["".join(each) for each in product("ABCDEFGHIJKL", repeat=2)]
    order = np.arange(ORDERS).repeat(rng.integers(1, 5, ORDERS))
    buyer, rows = rng.integers(USERS, size=ORDERS)[order], len(order)
    lines = pl.DataFrame(
        {
            "order_id": order,
            "ts": pl.from_epoch(
                pl.Series(1_735_689_600 + np.sort(rng.choice(5_000_000, ORDERS, False)))[order]
            ),
            "buyer": buyer,
            "seller": (buyer + rng.integers(1, USERS, rows)) % USERS,
            "queue": rng.integers(QUEUES, size=rows),
            "coupon": pl.Series(rng.integers(10, size=rows)).set(pl.Series(rng.random(rows) < 0.75), None),
            "handler": rng.choice(["zorba", "quill", "marn", "teflo"], rows, p=[0.6, 0.25, 0.1, 0.05]),
        }
    )
    return {
        "countries": pl.DataFrame({"code": codes, "name": [f"Land {each}" for each in codes]}),
        "users": pl.DataFrame({"id": range(USERS), "country": np.resize(codes, USERS)}),
        "queues": pl.DataFrame({"id": range(QUEUES), "title": [f"Q{each}" for each in range(QUEUES)]}),
        "coupons": pl.DataFrame({"id": range(10), "percent": range(5, 55, 5)}),
        "lines": lines.insert_column(1, (1 + pl.int_range(pl.len()).over("order_id")).alias("line")),
    }


def test_nights_keep_the_constraints_and_add_up_to_one_run(database):
    source, whole, nightly, tables = database().script(SCHEMA), database(), database(), market()
    for name, rows in tables.items():
        source.fill(name, rows)
    generator = tempoloom.fit(source.url, table="lines", source="buyer", target="seller")
    days = [None, "2025-01-02", "2025-01-04", "2025-02-10", "2025-04-01"]
    tempoloom.save(generator.stream(seed=1, until=days[-1]), whole.url)
    for after, until in pairwise(days):
        tempoloom.save(generator.stream(seed=1, after=after, until=until), nightly.url, if_exists="append")
    for name in tables:
        assert Counter(nightly.rows(f"SELECT * FROM {name}")) == Counter(whole.rows(f"SELECT * FROM {name}"))
    assert whole.one("SELECT count(*) FROM countries") > 100  # more than two digits could name

    lines = generator.sample(seed=1).to_frame()
    assert lines["coupon"].is_null().equals(lines["percent"].is_null())
    assert lines["coupon"].is_null().mean() == pytest.approx(0.75, abs=0.03)
    assert lines["queue"].n_unique() == lines["title"].n_unique() == lines.n_unique(["queue", "title"])
    assert lines.select((pl.col("line") == 1 + pl.int_range(pl.len()).over("order_id")).mean()).item() > 0.99


def test_a_second_name_stays_one_to_one_in_copies(sqlite, divide_above):
    source = sqlite().script(SCHEMA)
    for name, rows in market().items():
        source.fill(name, rows)
    divide_above(2000, 2000)
    network = tempoloom.fit(source.url, table="lines", source="buyer", target="seller").sample(
        seed=1, scale=3
    )
    for table, names in ((network.to_frame(), ["queue", "title"]), (network.nodes, ["country", "name"])):
        assert [table[name].n_unique() for name in names] == [table.n_unique(names)] * 2


def keyed_by_text(length):
    column = SqlColumn(name="code", type="VARCHAR", arguments={"length": length})
    return Conformer(Relation(name="t", columns=(column,), primary_key=("code",)), "postgresql", "postgresql")


@given(st.sets(st.integers(0, 935), min_size=1), st.integers(2, 6), st.sampled_from(["", "id-"]))
def test_ids_that_are_shortened_stay_distinct_whatever_else_is_loaded(numbers, length, prefix):
    ids = pl.DataFrame({"code": [f"{prefix}{number}" for number in range(936)]})
    short = keyed_by_text(length)(ids)["code"]
    assert (short.n_unique(), short.str.len_chars().max() <= length) == (936, True)
    assert keyed_by_text(length)(ids[sorted(numbers)])["code"].equals(short[sorted(numbers)])


def test_a_key_that_cannot_tell_the_ids_apart_is_refused():
    with pytest.raises(tempoloom.TempoloomError, match="'code' of t is too short"):
        keyed_by_text(2)(pl.DataFrame({"code": ["id-936"]}))


ORDERS_AND_LINES = """
CREATE TABLE customers (id integer PRIMARY KEY, tier text NOT NULL);
CREATE TABLE products (id integer PRIMARY KEY, price numeric(6, 2) NOT NULL);
CREATE TABLE orders (
    id integer PRIMARY KEY, customer_id integer NOT NULL REFERENCES customers, placed_at timestamp NOT NULL,
    status text NOT NULL);
CREATE TABLE lines (
    order_id integer NOT NULL REFERENCES orders, line integer NOT NULL,
    product_id integer NOT NULL REFERENCES products, PRIMARY KEY (order_id, line));
"""


def test_lines_take_their_customer_and_time_from_their_order(database):
    lines, number = market()["lines"], pl.int_range(pl.len())
    orders = lines.unique("order_id", maintain_order=True).select("order_id", "buyer", "ts")
    source = database().script(ORDERS_AND_LINES)
    source.fill("customers", pl.DataFrame({"id": range(USERS), "tier": np.resize(["gold", "basic"], USERS)}))
    source.fill("products", pl.DataFrame({"id": range(40)}).with_columns(price=1.5 + number))
    source.fill("orders", orders.with_columns(status=np.resize(["paid", "paid", "cancelled"], ORDERS)))
    source.fill("lines", lines.select("order_id", "line", pl.col("seller") % 40))
    roles = {"source": "customer_id", "target": "product_id", "time": "placed_at"}
    generator, whole, nightly = tempoloom.fit(source.url, table="lines", **roles), database(), database()
    tempoloom.save(network := generator.sample(seed=1), whole.url)

    assert network.layout.bipartite
    assert whole.tables() == ["customers", "lines", "orders", "products"]
    assert whole.one("SELECT count(*) FROM orders") == pytest.approx(ORDERS, rel=0.05)
    joined = "SELECT customer_id, product_id, status FROM lines JOIN orders ON id = order_id"
    made = network.to_frame().select("customer_id", "product_id", "status")
    assert Counter(whole.rows(joined)) == Counter(made.rows())
    for after, until in pairwise([None, "2025-01-20", "2025-04-01"]):
        tempoloom.save(generator.stream(seed=1, after=after, until=until), nightly.url, if_exists="append")
    assert Counter(nightly.rows(joined)) >= Counter(made.rows())


BILLING = """
CREATE TABLE customers (
    id integer PRIMARY KEY, reference integer NOT NULL UNIQUE, email text NOT NULL UNIQUE);
CREATE TABLE contracts (id integer PRIMARY KEY, customer_id integer NOT NULL REFERENCES customers);
CREATE TABLE payments (id integer PRIMARY KEY, paid_at timestamp NOT NULL);
CREATE TABLE invoices (
    contract_id integer NOT NULL REFERENCES contracts, customer_id integer NOT NULL REFERENCES customers,
    issued_at timestamp NOT NULL, payment_id integer REFERENCES payments);
"""
BILLED = {"table": "invoices", "source": "customer_id", "target": "contract_id", "time": "issued_at"}


def billing(empty, *, by_holder):
    """Monthly invoices, of which a fifth are unpaid. They go to the contract's holder, or to another."""
    contract, month = np.divmod(np.arange(1200), 6)
    issued = pl.from_epoch(pl.Series(1_735_689_600 + contract * 12_345)).dt.offset_by(
        pl.Series([f"{each}mo" for each in month])
    )
    paid, people = pl.Series(np.arange(1200)).set(pl.Series(np.arange(1200) % 5 == 0), None), np.arange(150)
    wait = pl.duration(seconds=pl.Series(np.random.default_rng(0).integers(90_000, size=1200)))
    tables = {
        "customers": {
            "id": people,
            "reference": 500 + people,
            "email": [f"c{each}@a.test" for each in people],
        },
        "contracts": {"id": np.arange(200), "customer_id": np.arange(200) % 150},
        "payments": pl.select(id=paid, paid_at=pl.lit(issued) + wait).drop_nulls(),
        "invoices": {
            "contract_id": contract,
            "customer_id": (contract + (0 if by_holder else 7)) % 150,
            "issued_at": issued,
            "payment_id": paid,
        },
    }
    empty.script(BILLING)
    for name, rows in tables.items():
        empty.fill(name, pl.DataFrame(rows))
    return empty


def test_two_paths_to_the_same_customer_give_one_customer(sqlite):
    network = tempoloom.fit(billing(sqlite(), by_holder=True).url, **BILLED).sample(seed=1)
    tempoloom.save(network, (staging := sqlite()).url)
    joined = "FROM invoices i JOIN contracts c ON c.id = contract_id"
    assert staging.one(f"SELECT avg(i.customer_id = c.customer_id) {joined}") > 0.95
    assert staging.one("SELECT count(*) FROM customers") == pytest.approx(150, rel=0.1)
    assert staging.one("SELECT count(*) FROM payments WHERE paid_at < '2025'") == 0
    assert staging.one("SELECT count(*) FROM payments") == pytest.approx(960, rel=0.05)


def test_unique_columns_of_a_table_on_two_paths_hold_from_night_to_night(sqlite):
    generator, whole, nightly = (
        tempoloom.fit(billing(sqlite(), by_holder=False).url, **BILLED),
        sqlite(),
        sqlite(),
    )
    days = [None, "2025-01-05", "2025-01-12", "2025-03-01"]
    tempoloom.save(generator.stream(seed=1, until=days[-1]), whole.url)
    for after, until in pairwise(days):
        tempoloom.save(generator.stream(seed=1, after=after, until=until), nightly.url, if_exists="append")
    assert Counter(nightly.rows("SELECT * FROM customers")) == Counter(whole.rows("SELECT * FROM customers"))


def test_types_and_indexes_that_only_postgresql_has_load_into_an_empty_database(postgres):
    source = billing(postgres(), by_holder=True).script("""
        CREATE EXTENSION citext;
        ALTER TABLE customers ADD login text, ADD nick citext;
        UPDATE customers SET login = 'u' || id, nick = 'n' || id;
        CREATE UNIQUE INDEX ON customers (lower(login));
        ALTER TABLE invoices ADD period tsrange NOT NULL DEFAULT 'empty', ADD took interval, ADD due time;
        UPDATE invoices SET period = tsrange(issued_at, issued_at + interval '1 month'),
            took = contract_id * interval '11 min', due = time '08:00' + contract_id % 8 * interval '1 hour'
    """)
    tempoloom.save(tempoloom.fit(source.url, **BILLED).sample(seed=1), (staging := postgres()).url)
    assert staging.one("SELECT count(*) FROM pg_indexes WHERE indexdef LIKE 'CREATE UNIQUE%(login)'") == 1
    assert staging.one("SELECT count(DISTINCT nick) FROM customers") > 100
    assert staging.one("SELECT bool_and(isempty(period) AND due BETWEEN '08:00' AND '15:00') FROM invoices")
    hours = staging.one("SELECT extract(epoch FROM avg(took))::float / 3600 FROM invoices")
    assert hours == pytest.approx(99.5 * 11 / 60, rel=0.1)


def test_a_unique_key_of_an_end_and_the_time_holds_though_the_rows_are_too_few_to_show_it(database):
    real = appointments(booked=0.04, days=30)
    source = database().script("""CREATE TABLE visits (
        patient integer, doctor integer, at timestamp, reason text, UNIQUE (doctor, at))""")
    assert tempoloom.fit(real, **ROLES).description.rules.exclusive == ()
    generator, nightly = tempoloom.fit(source.fill("visits", real).url, **ROLES), database()
    for after, until in pairwise([None, "2025-02-10", "2025-06-01"]):
        tempoloom.save(generator.stream(seed=1, after=after, until=until), nightly.url, if_exists="append")
    assert nightly.one("SELECT count(*) FROM visits") == pytest.approx(5 * len(real), rel=0.1)
