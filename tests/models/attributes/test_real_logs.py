"""Columns of real files."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp

import tempoloom
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.files.read import read
from tests.models.attributes.logs import redraw, stored


@pytest.fixture
def load(shared):
    return lambda name: read(shared / "data" / "logs" / name)


def test_amlsim_keeps_amounts_and_its_rare_label(load):
    real = load("amlsim-transactions.csv.gz")
    drawn = redraw(real, real).attributes
    flagged = drawn["is_sar"].to_numpy()
    assert ks_2samp(drawn["base_amt"], real.attributes["base_amt"])[0] < 0.01
    assert flagged.sum() == pytest.approx(204, rel=0.05)
    assert len(np.union1d(real.source[flagged], real.target[flagged])) == pytest.approx(74, rel=0.3)
    assert (drawn["is_sar"] == (drawn["alert_id"] >= 0)).all()


def test_a_shop_keeps_its_revenue_and_sells_dear_things_singly(shared):
    real = tempoloom.read(shared / "referee" / "tables" / "retail.csv.gz").take(slice(40_000))
    price, quantity = pl.col("UnitPrice"), pl.col("Quantity")
    figures = (price * quantity).sum(), quantity.filter(price > 16).mean()
    wanted, got = (
        log.to_frame().select(figures).row(0) for log in (real, tempoloom.fit(real, seed=1).sample())
    )
    assert got[0] == pytest.approx(wanted[0], rel=0.1)
    assert got[1] == pytest.approx(wanted[1], rel=0.25)


def test_nothing_hexadecimal_of_ethereum_is_stored_or_drawn(load):
    real = load("ethereum-transactions.csv.gz").take(slice(4000))
    drawn = redraw(real, real).attributes
    assert not re.search("0x|[a-f][0-9a-f]{12}", stored(real) + drawn.write_csv())
    assert not set(drawn["value"]) & set(
        real.attributes["value"].filter(real.attributes["value"].is_unique())
    )


def test_a_woven_workplace_keeps_its_share_of_events_inside_departments(shared):
    def inside(log):
        department = log.nodes.to_series().to_numpy()
        return np.mean(department[log.source] == department[log.target])

    contacts, people = (
        shared / f"data/logs/workplace_InVS15_{end}" for end in ("tij.dat.gz", "metadata.txt")
    )
    real = tempoloom.read(contacts, nodes=people, undirected=True)
    assert inside(tempoloom.fit(real).sample(seed=0)) == pytest.approx(inside(real), abs=0.04)


def test_baboon_behaviours_stay_inside_their_categories(load):
    real = load("baboons_obs_data.txt.gz")
    frames = Screen(real, "events").kept, redraw(real, real).attributes
    allowed, drawn = (set(frame.select("Category", "Behavior").rows()) for frame in frames)
    assert drawn <= allowed
