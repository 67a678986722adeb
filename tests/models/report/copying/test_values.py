"""Real ids and values are found in any column of an outside file, and nothing else is taken for them."""

import numpy as np
import polars as pl
import pytest

from tempoloom.models.files.read import read
from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.generators.fitting import fit
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying.values import carried
from tempoloom.models.report.views.columns import Columns
from tests.models.report.logs import report_on

MEASURED = ()
ROWS, NODES = 1200, 120
SHOPS = ["Zqxw Kovalenko", "Okonkwo Oy", "Brzezinski", "Xuereb"]


def spelt(style, seed):
    """The ids of the nodes. Another seed draws others in the same way, if the style is a random one."""
    rng = np.random.default_rng(seed)
    letters = ["".join(word) for word in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (NODES, 7))]
    return {
        "addresses": [f"{word}@corp.com" for word in letters],
        "numbered addresses": [f"user{number}@corp.com" for number in range(NODES)],
        "accounts": [f"ACC{number:04}" for number in rng.choice(1000, NODES, replace=False)],
        "issued in turn": [str(100_001 + number) for number in range(NODES)],
        "numbers": [str(number) for number in 10_000 + rng.choice(1000, NODES, replace=False)],
        "codes": [f"{number:03x}" for number in rng.choice(4096, NODES, replace=False)],
        "counted": [str(number) for number in range(1, NODES + 1)],
        "fresh": [f"id-{number}" for number in range(1, NODES + 1)],
    }[style]


def mails(ids, seed=0, **columns):
    rng = np.random.default_rng(seed)
    sender, recipient = rng.choice(ids, (2, ROWS))
    time = np.sort(rng.integers(10**6, size=ROWS))
    return pl.DataFrame({"sender": sender, "recipient": recipient, "time": time, **columns})


def shop(style, seed=0):
    rng = np.random.default_rng(seed)
    return mails(
        spelt(style, seed),
        seed,
        order_id=np.arange(ROWS) + 1,
        customer=[f"C{number}" for number in rng.integers(5000, 5150, ROWS)],
        store_id=rng.integers(1001, 1060, ROWS),
        kind=rng.choice(SHOPS, ROWS),
        memo=[
            f"invoice {number} of the spring, as agreed by phone" for number in rng.integers(10**6, size=ROWS)
        ],
        amount=5 * rng.integers(2000, 2200, ROWS),
    )


def found_in(file, real):
    return carried(Columns(real), read_synthetic(file, real)).found


@pytest.mark.parametrize("same_ids", [False, True])
def test_real_addresses_with_shuffled_targets_are_to_be_kept_private(same_ids):
    frame = mails(spelt("addresses", 0))
    real, other = read(frame), frame.with_columns(pl.col("recipient", "time").shuffle(1))
    report = report_on(real, read_synthetic(other, real), same_ids=same_ids)
    assert (report.sharing.advice, report.sharing.reason[:19]) == ("keep", "It carries real ids")
    assert report.copying.figures["ties_copied"].value is not None
    assert "No copy found" not in str(report)
    assert "corp.com" not in report.model_dump_json()


@pytest.mark.parametrize(
    "style", ["addresses", "numbered addresses", "accounts", "issued in turn", "numbers", "codes"]
)
def test_real_ids_are_found_in_the_ends_in_another_column_and_in_a_sentence(style):
    ids, fresh = spelt(style, 0), spelt("counted", 0)
    real, origin = read(mails(ids)), np.random.default_rng(1).choice(ids, ROWS)
    assert found_in(mails([each.upper() for each in ids], 1), real) == {"": [""]}
    assert found_in(mails(fresh, 1, origin=origin), real) == {"origin": [""]}
    assert found_in(mails(fresh, 1, note=[f"sent by {each}." for each in origin]), real) == {"note": [""]}


def test_one_address_is_enough_even_in_a_row_that_is_skipped():
    real, other = read(mails(ids := spelt("addresses", 0))), mails(spelt("addresses", 1))
    other[7, "sender"], other[7, "time"] = ids[3], None
    assert found_in(other, real) == {"": [""]}


@pytest.mark.parametrize("column", ["customer", "kind", "memo"])
def test_screened_values_are_found_under_any_name(column):
    real, values = read(frame := shop("addresses")), frame[column].shuffle(1)
    for name in (column, "extra"):
        assert found_in(mails(spelt("counted", 0), 1, **{name: values}), real) == {name: [column]}
    report = report_on(real, read_synthetic(mails(spelt("counted", 0), 1, extra=values), real))
    assert report.sharing.reason.startswith(f"It holds real values of {column} ")


@pytest.mark.parametrize("style", ["accounts", "numbers", "codes", "counted", "fresh"])
def test_matches_that_chance_or_counting_explains_prove_nothing(style):
    real = read(shop(style))
    for seed in range(1, 3):
        rng, ids = np.random.default_rng(seed), spelt(style, seed)
        assert set(ids) & set(real.ids)
        columns = {"row": np.arange(ROWS), "year": rng.integers(1001, 1030, ROWS)}
        assert found_in(mails(ids, seed, **columns, price=10 * rng.integers(1500, size=ROWS)), real) == {}


def test_a_download_is_not_accused(tmp_path):
    real = read(shop("numbers")[:600])
    generator = fit(real, FitOptions())
    for id_style in ("number", "like"):
        generator.sample(seed=1, id_style=id_style).save(path := tmp_path / "network.csv")
        assert found_in(path, real) == {}
