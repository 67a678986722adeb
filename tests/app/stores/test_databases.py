import socket
import sqlite3
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tempoloom
from tempoloom import TempoloomError
from tempoloom.app.stores.sql import checks
from tests.service import small_log

pytestmark = pytest.mark.usefixtures("hasty")

RNG = np.random.default_rng(0)
ROWS = pl.read_csv(small_log()).select(
    number=pl.Series(RNG.permutation(400) * 7919 + 10_000),
    sender="sender",
    receiver="receiver",
    sent_at=pl.from_epoch("time"),
    amount="amount",
    tier=pl.Series(RNG.choice(["student", "standard", "premium"], 400)),
)
PAYMENTS = """CREATE TABLE payments (
    number bigint PRIMARY KEY, sender varchar(8) NOT NULL, receiver text NOT NULL, sent_at timestamp NOT NULL,
    amount numeric(12, 2) NOT NULL CHECK (amount > 0),
    tier varchar(20) CHECK (tier IN ('student', 'standard', 'premium')), CHECK (sender <> receiver))"""


def bank(new):
    return new().script(PAYMENTS).fill("payments", ROWS)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    from tests.app.stores.conftest import new_sqlite

    return tempoloom.fit(bank(lambda: new_sqlite(tmp_path_factory.mktemp("bank"))).url).sample(seed=1)


def test_a_table_and_a_query_read_as_their_rows(database):
    source = bank(database)
    assert_frame_equal(tempoloom.read(source.url, table="Payments").to_frame(), ROWS)
    query = "SELECT * FROM payments WHERE tier LIKE 'st%' AND tier <> ':x' -- some"
    expected = ROWS.filter(pl.col("tier") != "premium")
    assert_frame_equal(tempoloom.read(source.url, query=query).to_frame(), expected)
    with pytest.raises(TempoloomError, match=r"Did you mean 'payments'"):
        tempoloom.read(source.url, table="payment")


def test_reading_cannot_write(database):
    source = bank(database)
    queries = [
        "DELETE FROM payments RETURNING *",
        "SELECT 1) a; COMMIT; DELETE FROM payments; SELECT * FROM (SELECT 1",
    ]
    if not source.is_sqlite:
        source.script("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM payments RETURNING 1' LANGUAGE sql")
        queries.append("SELECT wipe()")
    for query in queries:
        with pytest.raises(TempoloomError, match="cannot be read"):
            tempoloom.read(source.url, query=query)
    assert source.one("SELECT count(*) FROM payments") == 400


def test_a_missing_table_gets_the_sources_types_and_constraints(postgres, run):
    source, staging = bank(postgres), postgres()
    status, _, said = run(f"generate {source.url} --table payments -o {staging.url} --seed 1 --no-summary")
    assert (status, staging.definition()) == (0, source.definition()), said
    assert staging.one("SELECT count(*) FROM payments") == pytest.approx(400, abs=40)
    assert {tier for (tier,) in staging.rows("SELECT tier FROM payments")} == set(ROWS["tier"])
    assert not {number for (number,) in staging.rows("SELECT number FROM payments")} & set(ROWS["number"])
    tempoloom.save(tempoloom.read(source.url), "copy.db")
    with pytest.raises(sqlite3.IntegrityError, match="CHECK constraint failed"):
        sqlite3.connect("copy.db").execute("UPDATE payments SET tier = 'gold'")


def test_what_is_written_reads_back(database, network):
    tempoloom.save(network, (staging := database()).url)
    assert_frame_equal(
        tempoloom.read(staging.url).to_frame().sort("number"), network.to_frame(), check_dtypes=False
    )


@pytest.mark.parametrize("from_a_file", [False, True])
def test_a_night_that_is_run_twice_is_added_once_though_the_table_has_no_key(database, from_a_file):
    rows = ROWS.select("sender", "receiver", "sent_at", "amount", urgent=pl.col("amount") > 30)
    rows = rows.with_columns(tip=pl.when("urgent").then(1), notes=pl.lit('{"a": 1}'))
    source = database().script("""CREATE TABLE payments (
        sender text, receiver text, sent_at timestamptz, amount real, urgent bool, tip int, notes json)""")
    generator, staging = tempoloom.fit(rows if from_a_file else source.fill("payments", rows).url), database()

    def load(after, until):
        night = generator.stream(seed=1, after=after, until=until)
        tempoloom.save(night, staging.url, if_exists="append", output_table="payments")

    load(None, "2023-11-15")
    load("2023-11-16", "2023-11-17")
    load("2023-11-15", "2023-11-16")  # a missed night is made up for
    for after, until in (("2023-11-16", "2023-11-17"), ("2023-11-15 12:00", "2023-11-20")):
        with pytest.raises(TempoloomError, match=r"payments in .* has these events already"):
            load(after, until)
    assert staging.one("SELECT count(*) FROM payments") == len(generator.sample(seed=1, until="2023-11-17"))


def test_rows_are_refused_appended_to_or_replaced(database, network):
    staging, count = bank(database), "SELECT count(*) FROM payments"
    with pytest.raises(TempoloomError, match="has rows in payments already"):
        tempoloom.save(network, staging.url)
    tempoloom.save(network, staging.url, if_exists="append")
    assert staging.one(count) == 400 + len(network)
    tempoloom.save(network, staging.url, if_exists="replace")
    assert staging.one(count) == len(network)
    staging.script(
        "CREATE TABLE notes (number bigint REFERENCES payments ON DELETE CASCADE); "
        "INSERT INTO notes VALUES (1)"
    )
    with pytest.raises(TempoloomError, match="rows of notes refer"):
        tempoloom.save(network, staging.url, if_exists="replace")


def test_a_failure_leaves_the_database_as_it_was(database, network):
    staging = (
        database()
        .script(PAYMENTS.replace("amount > 0", "amount > 0 AND number > 9").rstrip())
        .fill("payments", ROWS)
    )
    with pytest.raises(TempoloomError, match="is as it was"):
        tempoloom.save(network, staging.url, if_exists="replace")
    assert staging.one("SELECT sum(number) FROM payments") == ROWS["number"].sum()
    empty, twice = database(), network.take(np.arange(len(network)).repeat(2))
    with pytest.raises(TempoloomError, match=r"(?i)unique"):
        tempoloom.save(twice, empty.url)
    assert not Path(empty.url[10:]).exists() if empty.is_sqlite else empty.tables() == []


def test_the_source_is_not_written_to_under_another_name(database, run):
    source = bank(database)
    other = source.url[10:] if source.is_sqlite else source.url.replace("127.0.0.1", "localhost")
    assert run(f"fit {source.url} -o bank.generator")[0] == 0
    for line in (f"generate {source.url}", "sample bank.generator"):
        assert "is the source" in run(f"{line} -o {other} --if-exists replace --output-table new")[2]
    assert source.tables() == ["payments"]


def test_names_stay_text(database):
    table, column = '"a%s ""b""; DROP TABLE x --:c"', '"%(x)s :y ""z"""'
    script = PAYMENTS.replace("payments", table).replace("amount", column).replace("tier", '"select"')
    source, staging = database().script(script).fill(table, ROWS), database()
    for _ in range(2):
        tempoloom.save(tempoloom.read(source.url), staging.url, if_exists="replace")
    everything = f"SELECT * FROM {table} ORDER BY 1"
    assert staging.rows(everything) == source.rows(everything)
    assert source.is_sqlite or staging.definition() == source.definition()


def test_stand_ins_and_blanks_fit_types_that_are_not_text(postgres):
    def as_uuid(text):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, text))

    rows = ROWS.select(
        "number",
        pl.col("sender", "receiver").map_elements(as_uuid, pl.String),
        "sent_at",
        clerk=pl.Series(RNG.choice(["Ann Smith", "Bob Jones"], 400)),
        ip="192.168.0." + (pl.col("number") % 50).cast(pl.String),
        extra=pl.format('{{"plan": "{}"}}', "tier"),
        memo="left with the neighbour at number " + pl.col("number").cast(pl.String),
        paid=pl.col("amount") > 20,
        tags=pl.format("{{{}}}", "tier"),
    )
    source, staging = postgres(), postgres()
    source.script(
        "CREATE TYPE clerk AS ENUM ('Ann Smith', 'Bob Jones'); CREATE SCHEMA sales; CREATE TABLE sales.t ("
        "number serial PRIMARY KEY, sender uuid NOT NULL, receiver uuid, sent_at timestamptz, clerk clerk, "
        "ip inet NOT NULL, extra jsonb, memo text NOT NULL UNIQUE, paid boolean, tags text[] NOT NULL)"
    ).fill("sales.t", rows)
    network = tempoloom.fit(source.url, table="sales.t").sample(seed=1)
    tempoloom.save(network, staging.url)
    senders = {str(each) for (each,) in staging.rows("SELECT sender FROM sales.t")}
    assert len(senders) == network.to_frame()["sender"].n_unique()
    assert not senders & set(rows["sender"])
    assert staging.one("SELECT count(*) FROM sales.t WHERE ip << '10.0.0.0/8' AND memo !~ 'left'") == len(
        network
    )
    assert staging.one("SELECT nextval(pg_get_serial_sequence('sales.t', 'number'))") == len(network) + 1


def test_a_file_with_a_node_table_becomes_typed_tables(database):
    nodes = pl.DataFrame({"id": [f"user{at}" for at in range(30)], "age": range(20, 50)})
    tempoloom.save(tempoloom.read(ROWS, nodes=nodes), (staging := database()).url, output_table="paid")
    joined = "SELECT sum(age), sum(amount), min(sent_at) FROM paid JOIN paid_nodes ON id = sender"
    age, amount, first = staging.rows(joined)[0]
    assert age == ROWS.join(nodes, left_on="sender", right_on="id")["age"].sum()
    assert (amount, str(first)) == (pytest.approx(ROWS["amount"].sum()), str(ROWS["sent_at"].min()))


@pytest.mark.parametrize(
    "sql",
    [
        "1); DROP TABLE t; --",
        "a > 0) OR (1",
        "pg_sleep(9) IS NULL",
        "a(1)",
        "a > (SELECT 1)",
        "a = $$x$$",
        "a = 'x",
    ],
)
def test_a_check_that_could_do_more_than_check_is_not_written(sql):
    assert checks.parsed(sql, ["a"]) is None


def test_an_edited_generator_runs_nothing_on_the_destination(network, sqlite, caplog):
    about, staging = network.layout.database, sqlite().script("CREATE TABLE kept (a)")
    column = about.tables[0].columns[0].model_copy(update={"type": "int); DROP TABLE kept; --"})
    edits = {"checks": ("1)); DROP TABLE kept; --",), "columns": (column, *about.tables[0].columns[1:])}
    about = about.model_copy(update={"tables": (about.tables[0].model_copy(update=edits),)})
    tempoloom.save(
        replace(network, layout=network.layout.model_copy(update={"database": about})), staging.url
    )
    assert (staging.tables(), "without the check" in caplog.text) == (["kept", "payments"], True)


def test_no_password_is_shown_or_stored(postgres, run, folder, monkeypatch):
    source, staging = (each.url.replace("test@", "test:hunter2@") for each in (bank(postgres), postgres()))
    monkeypatch.setitem(sys.modules, "pymysql", None)
    (folder / "job.toml").write_text(f'output = "{staging}?sslpassword=hunter2"\ntable = "payments"')
    lines = {
        f"generate {source} --config job.toml --report r.json": "Wrote payments in postgresql://127.0.0.1",
        f"fit {source} -o g": "Wrote g",
        f"inspect {source} --config job.toml --config-out out.toml": "Wrote out.toml",
        f"inspect {source}-gone": "does not exist",
        f"inspect {source.replace('hunter2', 'a@hunter2')}": "%40",
        f"inspect {source.replace('postgresql', 'mysql')}": "pip install 'tempoloom[mysql]'",
        f"inspect {source.replace('postgresql', 'nosuch')}": "SQLAlchemy",
        f"inspect {source} {staging}": "extra argument",
        f"fit {source} -o {staging}": "does not exist",
        f"sample g -o {staging}": "--if-exists replace",
    }
    for line, expected in lines.items():
        _, out, said = run(line)
        assert expected in said
        assert "hunter2" not in out + said
    assert not any(b"hunter2" in (folder / name).read_bytes() for name in ("g", "r.json", "out.toml"))
    assert 'table = "payments"' in (folder / "out.toml").read_text()


def test_a_private_fit_keeps_the_table(sqlite):
    from tempoloom.app.library import _read_strictly
    from tempoloom.app.stores.sources import fetched
    from tempoloom.models.options.reading import ReadOptions

    log = _read_strictly(fetched(bank(sqlite).url), None, ReadOptions())
    assert (len(log), log.schema.of("events")["number"].role) == (400, "row id")
    assert log.layout.database.tables[0].primary_key == ("number",)


def test_with_a_service_only_the_command_connects(sqlite, service, run, folder):
    source, here, there = bank(sqlite), sqlite(), sqlite()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"postgresql://me:hunter2@127.0.0.1:{listener.getsockname()[1]}/bank"
        (folder / "job.toml").write_text(
            f'output = "{address}"\ntable = "payments"\nseed = 1\nsummary = false'
        )
        assert run(f"generate {source.url} --config job.toml -o {here.url}")[0] == 0
        assert run(f"generate {source.url} --config job.toml -o {there.url} --server {service.url}")[0] == 0
        assert service.http.post("/v1/datasets", data={"file": address}).status_code == 422
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    for query in ("SELECT * FROM payments", "SELECT sql FROM sqlite_master"):
        assert there.rows(query) == here.rows(query)
    assert not any(b"hunter2" in file.read_bytes() for file in service.home.rglob("*") if file.is_file())
