import re
import sqlite3
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom import TempoloomError

pytestmark = pytest.mark.usefixtures("hasty")

SCHEMA = """
CREATE TABLE branches (branch_id integer PRIMARY KEY, turnover numeric(12, 2) NOT NULL);
CREATE TABLE customers (
    customer_id text PRIMARY KEY, branch_id integer NOT NULL REFERENCES branches, email text NOT NULL UNIQUE,
    segment text NOT NULL CHECK (segment IN ('student', 'standard')), age integer NOT NULL,
    opened_on date NOT NULL, referred_by text REFERENCES customers);
CREATE TABLE accounts (
    account_id text PRIMARY KEY, customer_id text REFERENCES customers, kind text NOT NULL);
CREATE TABLE shops (account_id text PRIMARY KEY REFERENCES accounts, category text NOT NULL);
CREATE TABLE clerks (
    clerk_id integer PRIMARY KEY, salary numeric(9, 2) NOT NULL, status text,
    branch_id integer REFERENCES branches);
CREATE TABLE payments (
    payment_id text PRIMARY KEY, ts timestamp NOT NULL, from_account text NOT NULL REFERENCES accounts,
    to_account text NOT NULL REFERENCES accounts, type text NOT NULL, clerk_id integer REFERENCES clerks);
CREATE TABLE complaints (customer_id text REFERENCES customers, words text);
"""
CUSTOMERS, SAVERS, SHOPS = 120, 40, 30


def bank():
    """A third of the customers save into an account of their own, and all pay shops."""
    rng, number = np.random.default_rng(1), pl.int_range(pl.len())
    people, accounts = np.arange(CUSTOMERS), np.arange(CUSTOMERS + SAVERS + SHOPS)
    payers, savers = rng.integers(CUSTOMERS, size=1200), np.arange(SAVERS).repeat(4)
    paydays = np.tile([0, 31, 59, 90], SAVERS) + savers % 4 * 5
    student = rng.random(CUSTOMERS) < 0.4
    payments = pl.DataFrame(
        {
            "ts": 1_735_689_600 + np.append(rng.integers(120 * 86_400, size=1200), paydays * 86_400),
            "from_account": np.append(payers, savers),
            "to_account": np.append(CUSTOMERS + SAVERS + rng.integers(SHOPS, size=1200), CUSTOMERS + savers),
            "type": ["payment"] * len(payers) + ["savings"] * len(savers),
            "clerk_id": 7001 + rng.integers(12, size=len(payers) + len(savers)),
        }
    ).sort("ts")
    customers = {
        "customer_id": [f"C{each:04}" for each in people],
        "branch_id": 501 + people % 6,
        "email": [f"real{each}@bank.test" for each in people],
        "segment": np.where(student, "student", "standard"),
        "age": np.where(student, rng.integers(18, 26, CUSTOMERS), rng.integers(30, 70, CUSTOMERS)),
        "opened_on": pl.Series(rng.integers(16_000, 20_000, CUSTOMERS)).cast(pl.Date),
        "referred_by": [None, *["C0000"] * (CUSTOMERS - 1)],
    }
    owners = customers["customer_id"] + customers["customer_id"][:SAVERS] + [None] * SHOPS
    kinds = ["current"] * CUSTOMERS + ["savings"] * SAVERS + ["merchant"] * SHOPS
    ids = [f"ACC{each}" for each in accounts]
    clerks = {
        "clerk_id": 7001 + np.arange(12),
        "salary": rng.integers(3_000_000, 9_000_000, 12) / 100,
        "status": ["suspended", *["active"] * 11],
        "branch_id": 501 + np.arange(12) % 6,
    }
    return {
        "branches": pl.DataFrame(
            {"branch_id": range(501, 507), "turnover": rng.integers(10**7, 10**9, 6) / 100}
        ),
        "customers": pl.DataFrame(customers),
        "accounts": pl.DataFrame({"account_id": ids, "customer_id": owners, "kind": kinds}),
        "shops": pl.DataFrame({"account_id": ids[-SHOPS:], "category": ["groceries", "fuel"] * 15}),
        "clerks": pl.DataFrame(clerks),
        "payments": payments.select(
            pl.format("P{}", number).alias("payment_id"),
            pl.from_epoch("ts"),
            pl.format("ACC{}", "from_account").alias("from_account"),
            pl.format("ACC{}", "to_account").alias("to_account"),
            "type",
            "clerk_id",
        ),
    }


BANK = bank()
TABLES = {
    "payments": {
        "key": "payment_id",
        "references": {"from_account": "accounts", "to_account": "accounts", "clerk_id": "clerks"},
    },
    "accounts": {"key": "account_id", "references": {"customer_id": "customers"}},
    "customers": {"key": "customer_id"},
    "shops": {"extends": {"account_id": "accounts"}},
    "clerks": {"key": "clerk_id"},
}


def filled(empty):
    empty.script(SCHEMA)
    for name, rows in BANK.items():
        empty.fill(name, rows)
    return empty


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    from tests.app.stores.conftest import new_sqlite

    fitted = tempoloom.fit(
        filled(new_sqlite(folder := tmp_path_factory.mktemp("bank"))).url, table="payments"
    )
    fitted.save(folder / "generator")
    return tempoloom.load(folder / "generator")


def accounts_by_owner(staging):
    counts = "SELECT count(*) n FROM accounts WHERE customer_id IS NOT NULL GROUP BY customer_id"
    return dict(staging.rows(f"SELECT n, count(*) FROM ({counts}) counts GROUP BY n"))


def share_to_own(staging):
    return staging.one(
        "SELECT avg(CASE WHEN a.customer_id = b.customer_id THEN 1.0 ELSE 0 END) FROM payments "
        "JOIN accounts a ON a.account_id = from_account JOIN accounts b ON b.account_id = to_account "
        "WHERE type = 'savings'"
    )


def test_all_tables_fill_under_the_same_constraints(postgres, folder, run, caplog):
    source, staging = filled(postgres()), postgres()
    how_to = (Path(__file__).parents[3] / "docs/staging.md").read_text().replace("transactions", "payments")
    *filling, night = re.findall(r"(?m)^tempoloom (.*)", how_to.replace("2026-07-01", "2026-09-07"))

    def follow(line):
        status, _, said = run(line.replace('"$PROD"', source.url).replace('"$STAGING"', staging.url))
        assert status == 0, said

    for line in filling:
        follow(line)
    assert "left out: complaints." in caplog.text
    assert staging.definition() == [each for each in source.definition() if each[0] != "complaints"]
    assert accounts_by_owner(staging) == pytest.approx({1: CUSTOMERS - SAVERS, 2: SAVERS}, abs=4)
    assert share_to_own(staging) > 0.9
    kinds = (
        "SELECT kind, customer_id IS NULL, category IS NULL FROM accounts LEFT JOIN shops USING (account_id)"
    )
    assert set(staging.rows(kinds)) == {("current", 0, 1), ("savings", 0, 1), ("merchant", 1, 0)}
    ages = dict(staging.rows("SELECT segment, avg(age) FROM customers GROUP BY 1"))
    assert ages["student"] < 26 < 45 < ages["standard"]
    first, last, days = staging.rows(
        "SELECT min(opened_on), max(opened_on), count(DISTINCT opened_on) FROM customers"
    )[0]
    assert (first.year, last.year, days) == pytest.approx((2014, 2024, CUSTOMERS), abs=5)
    follow(night)
    assert staging.one("SELECT count(*) FROM payments WHERE ts >= '2027-01-04'") > 0


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_a_folder_is_topped_up_though_its_first_files_have_no_rows(generator, tmp_path, format):
    (tmp_path / f"{next(iter(BANK))}.jsonl").touch()
    for after, until in (("2025-03-01 03:00:00", "2025-03-01 03:00:01"), (None, "2025-02-01")):
        night = generator.stream(seed=3, after=after, until=until)
        tempoloom.save(night, tmp_path, format=format, if_exists="append")
    last = max(each.suffixes[0] for each in tmp_path.glob("*.*.*"))
    assert {each.name.partition(".")[0] for each in tmp_path.glob(f"*{last}.{format}")} == set(BANK)


def test_nights_add_up_to_one_run_in_every_table(generator, sqlite):
    whole, nightly = sqlite(), sqlite()
    days = [None, "2025-02-01", "2025-04-20", "2025-06-01", "2025-12-01"]
    tempoloom.save(generator.stream(seed=3, until=days[-1]), whole.url)
    for after, until in pairwise(days):
        tempoloom.save(generator.stream(seed=3, after=after, until=until), nightly.url, if_exists="append")
    for table in BANK:
        assert Counter(nightly.rows(f"SELECT * FROM {table}")) == Counter(
            whole.rows(f"SELECT * FROM {table}")
        )


def test_no_id_or_own_value_of_a_parent_comes_out(generator, sqlite):
    tempoloom.save(generator.sample(seed=1), (staging := sqlite()).url)
    own = {
        "customers": ["customer_id", "email"],
        "accounts": ["account_id"],
        "branches": ["branch_id", "turnover"],
        "clerks": ["clerk_id", "salary"],
    }
    stored = generator.description.model_dump_json()
    for table, names in own.items():
        for name in names:
            real, made = BANK[table][name], {each for (each,) in staging.rows(f"SELECT {name} FROM {table}")}
            assert len(made) > 3
            assert not made & set(real), name
            assert name.endswith("_id") or not any(
                str(round(each * 100) if real.dtype.is_float() else each) in stored for each in real
            ), name
    assert {each for (each,) in staging.rows("SELECT status FROM clerks")} <= {"active", "(other)"}
    assert "suspended" not in stored


@pytest.mark.parametrize("divided", [False, True])
@pytest.mark.parametrize("options", [{"scale": 3, "id_style": "like"}, {"duration": "3x"}])
def test_customers_own_their_accounts_at_any_size(generator, sqlite, divide_above, options, divided):
    if divided:
        divide_above(2000, 1500)
    staging = sqlite().script(SCHEMA)
    tempoloom.save(generator.stream(seed=2, **options), staging.url)
    owners = accounts_by_owner(staging)
    assert owners[2] / sum(owners.values()) == pytest.approx(SAVERS / CUSTOMERS, abs=0.12)
    assert share_to_own(staging) > 0.6
    assert staging.rows("PRAGMA foreign_key_check") == []


def test_two_ends_with_tables_of_their_own(database):
    rng, source, staging = np.random.default_rng(0), database(), database()
    source.script(
        "CREATE TABLE users (id integer PRIMARY KEY, name text NOT NULL UNIQUE, age integer NOT NULL);"
        "CREATE TABLE items (id integer PRIMARY KEY, name text NOT NULL, price integer NOT NULL);"
        "CREATE TABLE orders (user_id integer NOT NULL REFERENCES users, item_id integer NOT NULL "
        "REFERENCES items, ordered_at timestamp NOT NULL)"
    )
    for name, rows in {"users": 60, "items": 50}.items():
        names = [f"Real {name} {at}" for at in range(rows)]
        source.fill(name, pl.DataFrame({"a": range(rows), "b": names, "c": rng.integers(20, 60, rows)}))
    orders = {"a": rng.integers(60, size=600), "b": rng.integers(50, size=600), "c": np.arange(600) * 3601}
    source.fill("orders", pl.DataFrame(orders).with_columns(pl.from_epoch(pl.col("c") + 1_735_689_600)))
    log = tempoloom.read(source.url, table="orders")
    assert (log.node_count, log.attributes.columns) == (110, ["users_name", "age", "items_name", "price"])
    tempoloom.save(tempoloom.fit(log).sample(seed=1), staging.url)
    for table, column, rows in (("users", "age", 60), ("items", "price", 50)):
        count, mean = staging.rows(
            f"SELECT count(*), avg({column}) FROM {table} WHERE name NOT LIKE 'Real%'"
        )[0]
        assert (count, float(mean)) == pytest.approx((rows, 40), abs=6)
    assert source.is_sqlite or staging.definition() == source.definition()


@pytest.fixture
def files(folder):
    for name, rows in BANK.items():
        rows.write_csv(folder / f"{name}.csv", datetime_format="%F %T")
    return {
        name: each | ({} if name == "payments" else {"file": f"{name}.csv"}) for name, each in TABLES.items()
    }


def test_files_join_as_a_config_says_and_come_out_as_files(files, run, folder):
    tempoloom.inspect("payments.csv", tables=files).save_config(folder / "bank.toml")
    status, _, said = run("generate payments.csv --config bank.toml -o out/ --seed 1 --no-summary")
    assert status == 0, said
    made = {name: pl.read_csv(folder / "out" / f"{name}.csv") for name in TABLES}
    for name, about in TABLES.items():
        assert made[name].columns == BANK[name].columns
        for column, parent in (about.get("references", {}) | about.get("extends", {})).items():
            keys = made[parent][TABLES[parent]["key"]]
            assert keys.is_unique().all()
            assert set(made[name][column].drop_nulls()) <= set(keys)
    assert len(made["customers"]) == pytest.approx(CUSTOMERS, abs=8)
    assert "is an input" in run("generate payments.csv --config bank.toml -o clerks.csv")[2]


def test_a_service_gives_the_same_tables(files, run, folder, service):
    tempoloom.inspect("payments.csv", tables=files).save_config(folder / "bank.toml")
    for flags in ("-o here.db", f"-o there.db --server {service.url}"):
        status, _, said = run(f"generate payments.csv --config bank.toml --seed 1 --no-summary {flags}")
        assert status == 0, said
    here, there = (list(sqlite3.connect(name).iterdump()) for name in ("here.db", "there.db"))
    assert here == there


def test_what_is_joined_equals_the_databases_own_join(sqlite):
    source = filled(sqlite())
    log = tempoloom.read(source.url, table="payments")
    nodes = (
        "SELECT account_id, email, turnover, category FROM accounts LEFT JOIN customers USING (customer_id) "
        "LEFT JOIN branches USING (branch_id) LEFT JOIN shops USING (account_id)"
    )
    assert set(log.node_frame()["account_id", "email", "turnover", "category"].rows()) == set(
        source.rows(nodes)
    )
    events = (
        "SELECT payment_id, salary, turnover FROM payments "
        "JOIN clerks USING (clerk_id) JOIN branches USING (branch_id)"
    )
    assert set(log.to_frame()["payment_id", "salary", "turnover"].rows()) == set(source.rows(events))
    fewer = tempoloom.read(source.url, table="payments", skip_table=["customers", "clerks"]).layout.database
    assert [each.name for each in fewer.tables] == ["payments", "accounts", "shops"]


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        ({"clerks": {"key": "status"}}, {}, "clerks has several rows whose status is 'active'"),
        ({"clerks": {"key": "id"}}, {}, "clerks has no column 'id'"),
        ({"clerks": {"key": None}}, {}, "clerks needs a key"),
        ({"clerks": {"file": None}}, {}, "all need a file"),
        ({"clerks": {"file": "gone.csv"}}, {}, "gone.csv cannot be read"),
        ({"clerks": {"references": {"branch_id": "branch"}}}, {}, "no table 'branch'"),
        ({}, {"skip_table": ["clerk"]}, "Did you mean 'clerks'"),
        ({}, {"drop": ["customer_id"]}, "joins the table customers"),
    ],
)
def test_tables_that_do_not_join_are_refused(files, change, options, said):
    with pytest.raises(TempoloomError, match=said):
        tempoloom.read(
            "payments.csv", tables={name: files[name] | change.get(name, {}) for name in files}, **options
        )


@pytest.mark.parametrize("options", [{"scale": 0.5}, {"duration": "4x"}])
def test_savings_go_to_ones_own_account_once_a_month_at_any_size(generator, sqlite, options):
    tempoloom.save(generator.stream(seed=1, **options), (staging := sqlite()).url)
    monthly = "SELECT count(*) FROM payments WHERE type = 'savings' GROUP BY from_account, substr(ts, 1, 7)"
    assert share_to_own(staging) == 1
    assert set(staging.rows(monthly)) == {(1,)}
