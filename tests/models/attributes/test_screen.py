import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.screen import OTHER, Screen
from tempoloom.models.log import EdgeLog
from tempoloom.models.profiling import schema_of
from tests.models.attributes.logs import graph, redraw, screen, with_columns

LOG = graph(1000, 50)
N = len(LOG)


def frequent(*values):
    return pl.Series(values).gather(np.random.default_rng(0).integers(len(values), size=N))


def note(values, name="x", log=LOG):
    (found,) = screen(with_columns(log, **{name: values}))
    return found


def passing(values, name="x"):
    """Those of a column's frequent values that the model gets to see."""
    learned = Screen(with_columns(LOG, **{name: frequent(*values)}), "events").learned
    return {*values, *map(str, values)} - {None} & {value for column in learned for value in column}


def reason_for(values, name="x", log=LOG):
    return schema_of(with_columns(log, **{name: values})).of("events")[name].reason


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (["ann@example.org", "bo@example.org"], "e-mail"),
        (["https://example.org/a", "www.example.org"], "web"),
        (["10.0.0.1", "192.168.1.20"], "addresses"),
        (["db1.corp.example.com", "example.co.uk"], "web"),
        (["fe80::1a2b", "2001:db8::7"], "addresses"),
        (["a4-5e-60-c1-2b-9f"], "addresses"),
        (["@qx", "@zt"], "addresses"),
        (["/home/qx/a.txt", "C:\\Users\\zt"], "addresses"),
        (["SW1A 1AA", "M1 4BT"], "street"),
        (["QmXoypizjWknFiJnKLwHCnLvedxjQkDDP"], "keys"),
        (["dGhpcyBpcyBhIHNlY3JldA=="], "keys"),
        (["EK, TOVE", "EZE, NGOZI", "PARATA, ANAHERA", "TRAN, BAO"], "names"),
        (["0x" + "ab12" * 10, "0x" + "9f" * 20], "hashes"),
        (["123e4567-e89b-12d3-a456-426614174000"], "hashes"),
        (["+44 20 7946 0958", "(555) 010-4477"], "phone"),
        (["DE89 3704 0044 0532 0130 00", "**** 4242"], "account"),
        ([4915112345678, 4917687654321], "phone"),
        ([4915112345678.0, 4917687654321.0, None], "phone"),
        ([48213977, 10293847, 77120045], "account"),
        (["12 Elm Street", "221B Baker St, London", "Hauptstraße 5", "4 rue de la Paix"], "street"),
        (["Maria Okafor", "Ivanov, Igor", "Dr. Qx"], "names"),
        (["EK TOVE", "EZE NGOZI", "Nguyen Thi Lan", "TRAN BAO"], "names"),
        (["Alice", "Bob", "Xanthe"], "names"),
        (["Tove Ek", "Ngozi Eze", "Anahera Parata", "Bao Tran"], "names"),
        (["please call me back about the thing we discussed", "See you at noon."], "free text"),
    ],
)
def test_identifying_values_do_not_pass_even_when_frequent(values, reason):
    assert not passing(values)
    assert reason in reason_for(frequent(*values))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("approved_by", ["xq", "zt"]),
        ("customerName", ["Acme", "Initech"]),
        ("phone_no", [5550, 7231]),
        ("merchant_id", [1041, 77, 90210]),
        ("device_id", ["d-104", "d-377"]),
        ("customerid", [10234, 55121]),
        ("ACCOUNTNUMBER", [10234, 55121]),
        ("deviceid", ["d-104", "d-377"]),
        ("userid", ["xq", "zt"]),
        ("createdby", ["xq", "zt"]),
        ("sales_rep", ["Okonkwo", "Lindqvist"]),
        ("Nachname", ["Okonkwo", "Lindqvist"]),
        ("date_of_birth", ["1981-03-04", "1975-11-23"]),
        ("name_first", ["Haruto", "Chinedu"]),
        ("customer_name_en", ["xq", "zt"]),
        ("employee_login_at_hq", ["xq", "zt"]),
        ("counterparty", ["xq", "zt"]),
        ("phone_home", [5550, 7231]),
        ("card_last4", [4417, 9932]),
        ("account_from", [48213, 77120]),
        ("memo", ["rent", "money for mum"]),
    ],
)
def test_a_name_can_give_a_column_away(name, values):
    assert not passing(values, name)
    assert re.search("its name suggests|free text", note(frequent(*values), name).reason)


@pytest.mark.parametrize("name", ["x", "partner", "group", "team_name", "category", "type"])
@pytest.mark.parametrize(
    "values",
    [
        ["Apple", "Shell", "Target", "Orange", "Next", "Box", "Square", "Three"],
        ["Will", "Joy", "Art"],
        ["Brown", "Green", "White"],
        ["Garden", "Harbor", "Bridge", "Station", "Market"],
        ["cloud", "storm"],
        ["Open Door", "First Light", "New Leaf"],
        ["OPEN DOOR", "BLUE SKY", "FIRST BANK", "CITY POWER"],
        ["Public", "Stake", "Trade", "Plus", "Capital"],
        ["AJP", "MRS", "TWB", "KLO"],
        ["A1", "B7", "K2"],
    ],
    ids=lambda values: values[0],
)
def test_names_that_are_common_words_or_short_codes_do_not_pass(values, name):
    assert not passing(values, name)


@pytest.mark.parametrize("name", ["x", "zone", "type"])
def test_a_few_scattered_numbers_get_fresh_ids(name):
    drawn = redraw(with_columns(LOG, **{name: frequent(3, 17, 42)})).attributes[name]
    assert drawn.n_unique() == 3
    assert {3, 17, 42}.isdisjoint(drawn)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("account_type", ["savings", "checking"]),
        ("email_type", ["work", "private"]),
        ("customer_segment", ["retail", "corporate"]),
        ("kind", ["CARD PAYMENT", "DIRECT DEBIT", "STANDING ORDER", "CASH WITHDRAWAL"]),
        ("channel", ["email", "phone", "chat"]),
        ("department_name", ["Human Resources", "Sales", "Research and Development"]),
        ("method", ["Credit Card", "Debit Card", "Bank Transfer", "Gift Card"]),
        ("type", ["PullRequestReviewCommentEvent", "PushEvent"]),
        ("type", ["Express Checkout Payment", "General Withdrawal", "CASH_OUT"]),
        ("category", ["groceries", "salary", "travel", "transfer"]),
        ("type", ["A", "B", "C"]),
        ("type", [1, 2, 7]),
        ("status", [3, 17, 42]),
        ("order_type", ["LMT", "MKT", "STP"]),
        ("due", ["2024-01-31", "2024-02-29"]),
        ("due", [20240131, 20240229]),
        ("band", ["1000-4999", "5000-10000"]),
        ("status_id", [-1, 0, 7]),
        ("gas_price", [20_000_000_000, 21_600_612_284]),
        ("limit", [100_000, 250_000]),
        ("status", [200, 404, 500]),
        ("rating", [1, 2, 3]),
        ("paid", list(range(100, 900))),
        ("2023", list(range(100, 900))),
        ("event", ["XMLHttpRequest", "order.created", "12:30:00"]),
        ("action", ["open", "reply", "mark_read"]),
        ("paid_by", ["card", "cash"]),
        ("x", ["CR", "DR"]),
        ("金额", list(range(100, 900))),
    ],
)
def test_ordinary_columns_are_kept_whole(name, values):
    found = note(frequent(*values), name)
    assert (found.action, found.reason) == ("kept", "")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.arange(N)[::-1] + 5000),
        ("tran_id", np.arange(N) // 3),
        ("Unnamed: 0", 7 * np.arange(N)),
        ("x", [f"{hash((i, 1)) % 2**64:016x}" for i in range(N)]),
        ("ref", [f"T{i}" for i in range(N)]),
    ],
)
def test_row_ids_are_replaced(name, values):
    assert note(values, name).action == "replaced"


@pytest.mark.parametrize("spelling", ["user{}", "{}731", "5000{:02}"])
@pytest.mark.parametrize("node", [LOG.source, np.arange(N) % 9], ids=["an end", "a third party"])
def test_columns_that_repeat_node_ids_get_fresh_ones(spelling, node):
    log = replace(LOG, ids=pl.Series([spelling.format(i + 1) for i in range(50)]))
    values = log.ids.gather(node)
    found = note(values if "user" in spelling else values.cast(pl.Int64), log=log)
    assert found.action == "replaced"
    assert re.search("repeats node ids|account numbers", found.reason)


def test_single_values_are_masked_in_a_column_that_is_kept():
    log = replace(LOG, ids=pl.Series([f"user{i}" for i in range(50)]))
    kinds = frequent("a", "b", "c", "d", "e", "f", None, "for user7", "x@example.org").to_numpy()
    kinds[LOG.source < 4] = "few senders"
    kinds[(LOG.source == 9) | (LOG.target == 9)] = "one owner"
    real = with_columns(log, status=kinds.tolist())
    assert set(Screen(real, "events").masked("status")) == {
        *"abcdef",
        None,
        OTHER,
        "category-1",
        "category-2",
    }
    assert re.search("stand-ins replace 2 of its 10.*replaces 2 of its 10", screen(real)[0].reason)


def test_a_log_with_few_nodes_on_one_side_keeps_its_categories():
    mailbox = EdgeLog.of(np.zeros(N), 1 + LOG.target, LOG.time)
    assert note(frequent("to", "cc"), log=mailbox).reason == ""


def test_a_category_of_one_service_is_frequent_if_many_use_it():
    log = EdgeLog.of(LOG.source, 50 + LOG.target % 6, LOG.time)
    actions = np.array(["read", "write", "list", "copy", "send", "sign"])[log.target - 50]
    real = with_columns(log, action=np.where(log.source < 3, "delete", actions))
    assert set(Screen(real, "events").masked("action")) == {*actions, OTHER}


def test_no_category_of_a_log_with_four_nodes_passes():
    assert note(frequent("a", "b"), log=graph(N, 4)).action == "left out"


def test_nodes_without_events_do_not_count_toward_anonymity():
    log = replace(LOG, ids=pl.Series([str(i) for i in range(60)]))
    real = with_columns(log, nodes={"team": ["a"] * 48 + ["b"] * 12})
    assert set(Screen(real, "nodes").masked("team")) == {"a", OTHER}


@pytest.mark.parametrize(
    "spell", [lambda day: day.cast(pl.String), lambda day: day.dt.to_string("%Y%m%d").cast(int)]
)
def test_dates_that_follow_no_event_come_out_as_dates_or_blanks(spell):
    day = pl.Series(np.where(np.arange(50) < 30, 9000, 5000 + 37 * np.arange(50))).cast(pl.Date)
    drawn = redraw(with_columns(LOG, nodes={"opened": spell(day)}, since=spell(day)[LOG.source]))
    assert set(drawn.nodes["opened"]) == set(drawn.attributes["since"]) == {spell(day)[0], None}
