"""Files that users of the released commit 83205fd may have stored. They must always open: never remake them.

That commit's service wrote them all, from invented logs. transfers.csv has ten fraud schemes, a row id, a
second time, a sum, a column that gets stand-ins and one that is left out; accounts.csv is its node table. The
generators, in format 2, are downloads: Weave's and the private one of those two files, and TagGen's of
messages.csv. The database, at revision 0002, holds these resources, by name:

    transfers, messages   the two logs, the first uploaded with the Idempotency-Key "first"
    audited               a Weave generator and its network, with an audited report and a delivered webhook
    private               a generator at ε = 20 and its network, with a report
    taggen, uploaded      a fitted TagGen generator, and weave.generator as an upload
    copies                a network of two copies, sampled in two parts with WHOLE = 1000 and BASE = 600,
                          whose webhook was answered with 410
    compared, evaluated   a comparison with an uploaded network, and a study of trees on a copy of transfers
    failed                a fit of messages at ε = 0.01, which spent it
    measured              a fit at ε = 15 that was cancelled after its measurement was stored
    cancelled, queued     two networks that were not made yet, the second with a webhook
    queued private        a generator at ε = 25 and its network, neither made yet
    those in READINGS     a dataset and a generator each, of files that later versions read otherwise

The key KEY owns one dataset, and a browser is signed in with it for two centuries. REVOKED_KEY owns nothing.
"""

from pathlib import Path

import polars as pl

FOLDER = Path(__file__).parent
TRANSFERS = FOLDER / "transfers.csv"
ACCOUNTS = FOLDER / "accounts.csv"
MESSAGES = FOLDER / "messages.csv"
WEAVE = FOLDER / "weave.generator"
PRIVATE = FOLDER / "private.generator"
TAGGEN = FOLDER / "taggen.generator"

KEY, REVOKED_KEY, COOKIE = "tl_analyst", "tl_former", "analysts-browser"
READINGS = {
    "blank ends": {"events": 96, "skipped": 24},
    "dashes as ends": {"events": 120, "nodes": 15},
    "shared numbers": {"nodes": 30, "bipartite": False},
    "yymmdd": {"first": "971001", "span": 9526},
    "two offsets": {"first": "2024-03-25T09:48:33+01:00"},
    "spaced signs": {"events": 120},
    "wrong ends": {"source": "column_1", "target": "index"},
}
"""What is particular to the inspection of each. The amounts of "spaced signs", as in `- $20.00`, are text."""


def filled(frame):
    """The columns that have values. One that is left out may be absent or empty."""
    return [column.name for column in frame if column.count()]


def check_transfers(csv, nodes, scale=1):
    """A Weave network of the transfers has their columns, their rules and their episodes."""
    real, frame = (pl.read_csv(each, try_parse_dates=True) for each in (TRANSFERS, csv))
    assert filled(frame) == real.drop("memo").columns
    assert 0.95 < frame.height / (scale * real.height) < 1.05
    assert frame["timestamp"].is_sorted()
    assert frame["transfer_id"].is_unique().all()
    assert (frame["total"] - frame["amount"] - frame["fee"]).abs().max() < 0.005
    assert (frame["settled_at"] - frame["timestamp"]).dt.total_minutes().is_between(0, 150).all()
    assert 0.75 < frame["amount"].median() / real["amount"].median() < 1.33
    assert set(frame["channel"]) == set(real["channel"])
    assert frame["company"].n_unique() == 3
    assert not set(frame["company"]) & set(real["company"])

    assert frame["alert_id"].is_not_null().equals(frame["is_fraud"])
    episodes = frame.filter("is_fraud").partition_by("alert_id")
    assert len(episodes) == 10 * scale
    assert all(len({*each["sender"], *each["receiver"]}) <= len(each) + 1 for each in episodes)
    fees = pl.concat(each["amount"].pct_change() for each in episodes)
    assert -0.05 < fees.median() < -0.03

    nodes = pl.read_csv(nodes)
    assert (nodes.columns, set(nodes["region"])) == (["id", "region", "age"], {"north", "south", "west"})
    assert set(nodes["id"]) == {*frame["sender"], *frame["receiver"]}
