"""Small files in the shapes of common exports, from reading to the download."""

import polars as pl
import pytest

import tempoloom
from tempoloom.app.cli import summaries

pytestmark = pytest.mark.usefixtures("hasty")

c = pl.col
OPTIONS = {
    "slack.json": {"source": "user", "target": "parent_user_id"},
    "bank_de.csv": {"time": "Buchungstag", "source": "Auftragskonto", "target": "Kontonummer"},
}
BALANCE = c("oldbalanceOrg") + pl.when(c("type") == "CASH_IN").then("amount").otherwise(-c("amount"))
RULES = {
    "ibm_aml.csv": ("Amount Paid = Amount Received", c("Amount Paid") == c("Amount Received")),
    "slack.json": ("thread_ts is never after ts", c("thread_ts") <= c("ts")),
    "second_time_decimal_epoch.csv": (
        "end_ts is never before ts",
        (c("end_ts") - c("ts")).is_between(0, 3001),
    ),
    "paysim.csv": ("by type, and at least 0", (c("newbalanceOrig") - BALANCE.clip(0)).abs() < 0.0051),
    "etherscan.csv": ("Blockno never falls as UnixTimestamp rises", c("Blockno").diff() >= 0),
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_is_listed_and_kept_in_any_period(shared, tmp_path, name):
    (text, holds), path, options = RULES[name], shared / "data" / "cases" / name, OPTIONS.get(name, {})
    assert any(text in line for line in summaries.inspection(tempoloom.inspect(path, **options)))
    generator = tempoloom.fit(path, **options)
    for sampling in ({}, {"duration": "2x", "scale": 2, "id_style": "like"}):
        generator.sample(seed=1, **sampling).save(tmp_path / "network.csv")
        assert pl.read_csv(tmp_path / "network.csv", infer_schema_length=None).select(holds).to_series().all()


def test_a_statements_signs_follow_its_direction_and_its_balance_follows_both(shared):
    made = tempoloom.fit(shared / "data" / "cases" / "paypal.csv").sample(seed=1).to_frame().rename(str.strip)
    pays = c("From Email Address") == c("From Email Address").mode().first()
    kept = made.select(
        kind=pays == (c("Type") == "Payment Sent"),
        sign=pays == (c("Gross") < 0),
        balance=(c("Balance").diff() - c("Net")).abs() < 0.005,
    )
    assert kept.select(pl.all().all()).row(0) == (True, True, True)


@pytest.mark.parametrize(
    ("name", "secret"),
    [("lanl_auth_header.csv", r"\bC\d{3,}"), ("bank_de.csv", "Whg|Dalumi"), ("slack.json", "T0QX7PLM2")],
)
def test_no_name_is_in_the_network_the_report_or_the_generator(shared, name, secret):
    path = shared / "data" / "cases" / name
    log = tempoloom.read(path, **OPTIONS.get(name, {}))
    generator = tempoloom.fit(log)
    network = generator.sample(seed=1)
    texts = [network.to_frame().write_csv(), tempoloom.compare(log, network).model_dump_json()]
    texts += [generator.dumps().decode("latin-1"), path.read_text("latin-1")]
    assert pl.Series(texts).str.contains(secret).to_list() == [False, False, False, True]
