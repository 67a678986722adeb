"""A total is the sum of all its parts, and of no code."""

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.rules.search import find_rules
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.files.read import read
from tempoloom.models.options.reading import ReadOptions
from tests.models.attributes.logs import graph, redraw, with_columns

PARTS = ["fare", "extra", "tax", "tip", "tolls", "levy", "airport"]


def rides(seed, wrong=0.0):
    log, rng = graph(1500), np.random.default_rng(seed)
    count = len(log)
    payment, rate = rng.integers(1, 3, (2, count))
    frame = pl.DataFrame(
        {
            "vendor_id": np.ones(count, int),
            "payment": payment,
            "rate": rate,
            "fare": rng.lognormal(2.5, 0.6, count).round(1),
            "extra": rng.choice([0, 1, 2.5], count),
            "tax": np.full(count, 0.7),
            "tip": rng.lognormal(1, 0.5, count).round(2) * (payment == 1),
            "tolls": 6.55 * (rng.random(count) < 0.02),
            "levy": np.full(count, 0.3),
            "airport": 1.25 * (rate - 1),
        }
    )
    errors = pl.Series(rng.normal(0, 3, count) * (rng.random(count) < wrong))
    return log, frame.with_columns(total=(pl.sum_horizontal(PARTS) + errors).round(2))


def equations(log):
    return [rule.text for rule in find_rules(Screen(log, "events")) if " = " in rule.text]


@pytest.mark.parametrize(("seed", "wrong"), [(0, 0), (1, 0), (2, 0.02), (3, 0.03)])
def test_constant_and_rare_parts_count(seed, wrong):
    log, frame = rides(seed, wrong)
    assert equations(with_columns(log, **frame.to_dict())) == [f"total = {' + '.join(PARTS)}"]


def test_a_network_adds_up():
    log, frame = rides(0)
    drawn = redraw(with_columns(log, **frame.to_dict())).attributes
    assert drawn.select((pl.sum_horizontal(PARTS) - pl.col("total")).abs().max()).item() < 0.005


def test_no_code_stands_in_for_a_part_that_has_no_column():
    log, frame = rides(0)
    assert equations(with_columns(log, **frame.drop("tax", "levy").to_dict())) == []


def test_taxi(shared):
    log = read(shared / "data/cases/taxi.csv", ReadOptions(time="tpep_pickup_datetime"))
    assert equations(log) == ["total_amount = fare_amount + extra + mta_tax + tip_amount + tolls_amount"]
