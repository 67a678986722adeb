import polars as pl
import pytest

from tempoloom.models.errors import BadOption
from tempoloom.models.files.read import read
from tempoloom.models.options.comparing import Check, CheckOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.report.checks import judging, sandbox
from tempoloom.models.report.checks.statements import try_out
from tempoloom.models.report.views.columns import Columns
from tests.models.generators.histories.tables import ENDS, bank

FRAME = bank(40).with_columns(pl.col("type").replace("rent", "Zyxel"))
REAL = read(FRAME, ReadOptions(**ENDS))
TABLE = [("CREATE TABLE events (x)", None), ("INSERT INTO events VALUES (?)", [(1,), (2,)])]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def checked(frame, *queries, scale=1, tolerance=0.1, margin=0):
    checks = [Check(name="A check", sql=sql, tolerance=tolerance, margin=margin) for sql in queries]
    return judging.run(checks, REAL, read(frame, ReadOptions(**ENDS)), Columns(REAL), scale)


def test_results_are_compared_cell_by_cell_in_any_order():
    richer = FRAME.with_columns(
        pl.col("amount") * pl.when(pl.col("type") == "salary").then(1.25).otherwise(1)
    )
    by_type, by_hour, small, top, none = checked(
        richer,
        "SELECT type, COUNT(*), SUM(amount) AS money FROM events GROUP BY 1 ORDER BY random()",
        "SELECT CAST(strftime('%H', at) AS INTEGER), COUNT(*) FROM events GROUP BY 1 ORDER BY random()",
        "SELECT AVG(amount) FROM events WHERE at < '2025-01-20'",
        "SELECT amount FROM events ORDER BY amount DESC LIMIT 3",
        "SELECT * FROM events WHERE amount < 0",
    )
    salaries = FRAME.filter(pl.col("type") == "salary")["amount"].sum()
    assert (
        by_type.detail
        == f"money for salary: {1.25 * salaries:,.0f}, against {salaries:,.0f} in the real log."
    )
    assert [each.passed for each in (by_type, by_hour, small, top, none)] == [False, True, True, False, True]
    assert (by_type.error, top.error) == pytest.approx((0.25, 0.25))
    assert "salary" not in by_type.model_dump_json()


def test_a_row_that_one_log_lacks_fails_unless_the_margin_covers_it():
    poorer, query = FRAME.filter(pl.col("type") != "refund"), "SELECT type, COUNT(*) FROM events GROUP BY 1"
    counts, names = checked(poorer, query, "SELECT DISTINCT type FROM events")
    assert (counts.passed, names.passed, names.detail) == (False, False, "Only the real log gives refund.")
    assert checked(poorer, query, margin=len(FRAME) - len(poorer))[0].passed
    assert "on the network: no such column: type" in checked(FRAME.drop("type"), query)[0].detail


def test_a_stand_in_answers_for_its_real_value_and_only_totals_are_divided_by_the_scale():
    stand_in = Columns(REAL).screens["events"].labels["type"]["Zyxel"]
    masked = FRAME.with_columns(pl.col("type").replace("Zyxel", stand_in))
    copies = pl.concat(masked.with_columns(pl.col("payer", "payee") + f"-{copy}") for copy in range(3))
    answers = "COUNT(*), AVG(amount), COUNT(DISTINCT payer), COUNT(DISTINCT at)"
    query = f"SELECT {answers} FROM events WHERE type = 'Zyxel'"
    assert stand_in != "Zyxel"
    assert [checked(copies, query, scale=scale, tolerance=0)[0].passed for scale in (3, 1)] == [True, False]


def test_a_query_can_only_read_the_tables(tmp_path):
    (tmp_path / "secret.db").touch()
    queries = [
        f"ATTACH '{tmp_path}/secret.db' AS other",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"SELECT load_extension('{tmp_path}/secret.db')",
        f"SELECT readfile('{tmp_path}/secret.db')",
        "SELECT fts3_tokenizer('simple')",
        "SELECT * FROM pragma_database_list",
        "PRAGMA hard_heap_limit = 0",
        "DELETE FROM events RETURNING x",
        "SELECT 1; DROP TABLE events",
        'SELECT SUM("mistyped") FROM events',
        "-- nothing",
        """SELECT SUM("x"), 'a "b"' FROM events -- it's fine""",
    ]
    *refused, last = sandbox.run(TABLE, queries, sandbox.Limits())
    assert all(result.failure for result in refused)
    assert last.rows == [[3, 'a "b"']]
    assert [path.name for path in tmp_path.iterdir()] == ["secret.db"]


def test_a_query_has_limits_and_does_not_cost_the_next():
    [slow] = sandbox.run(TABLE, [ENDLESS + "SELECT MAX(i) FROM n"], sandbox.Limits(seconds=0.3))
    assert slow.failure in ("it takes over 0.3 s", "it ran out of time or memory, and was stopped")
    queries = [ENDLESS + "SELECT zeroblob(9999) || i FROM n ORDER BY 1", ENDLESS + "SELECT i FROM n"]
    large, long, plain = sandbox.run(
        TABLE, [*queries, "SELECT SUM(x) FROM events"], sandbox.Limits(memory=8 << 20)
    )
    assert (large.failure, long.failure) == ("it needs over 8 MiB of memory", "it gives over 10,000 rows")
    assert plain.rows == [[3]]


def test_one_long_call_is_stopped_too():
    stuck = "SELECT instr(printf('%.*c', 999999, 'a'), printf('%.*c', 499999, 'a') || 'b')"
    results = sandbox.run(TABLE, [stuck, "SELECT 1"], sandbox.Limits(seconds=0.05))
    assert ["stopped" in result.failure for result in results] == [True, True]


def test_a_mistake_is_refused_before_any_work():
    checks = [Check(name="Money", sql='SELECT SUM("amout") FROM events', tolerance=0)]
    with pytest.raises(BadOption, match=r"'Money' .* no such column: amout. The table events has payer, "):
        try_out(checks, REAL.layout.columns, ())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("SELECT 1", "not TOML"),
        ("", "must hold checks"),
        ("[[check]]", "must hold checks"),
        ('[[checks]]\nname = "a"\nsql = "SELECT 1"', "in number 1, tolerance is required"),
        ('[{"name": "a", "sql": "SELECT 1", "tolerance": -1}]', "tolerance must be at least 0"),
        ('[{"name": "a", "sql": "SELECT 1", "tolerance": "few%"}]', "tolerance must be a number"),
        ("checks = [1]", "number 1 is no table"),
    ],
)
def test_a_bad_file_of_checks_is_refused_in_plain_words(text, words):
    with pytest.raises(BadOption, match=words):
        CheckOptions.of(text.encode())
