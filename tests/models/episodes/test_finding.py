import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.episodes.finding import find_episodes
from tempoloom.models.episodes.labels import rare_label
from tempoloom.models.episodes.model import obstacle
from tests.models.episodes.logs import SHAPES, payments, schemes

FRAME = payments(schemes())
FRAUD = pl.col("is_fraud")


def groups(log, found):
    return sorted(tuple(log.time[rows]) for rows in found.rows())


@pytest.mark.parametrize("dropped", [[], ["alert_id"], ["is_fraud"]])
def test_episodes_are_found_from_a_label_a_group_column_or_both(dropped):
    log = tempoloom.read(FRAME.drop(dropped))
    found = find_episodes(log)
    assert found.group == (None if "alert_id" in dropped else "alert_id")
    assert groups(log, found) == sorted(
        tuple(each["time"]) for each in FRAME.filter(FRAUD).partition_by("alert_id")
    )


def test_a_column_of_kinds_does_not_number_episodes():
    kinds = FRAME.with_columns(kind=pl.when(FRAUD).then(pl.col("alert_id") % 3)).drop("alert_id")
    found = find_episodes(tempoloom.read(kinds))
    assert (found.group, len(found.rows())) == (None, 16)


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        (pl.when(FRAUD).then(pl.lit("DoS")).otherwise(pl.lit("BENIGN")).alias("Label"), {}, "BENIGN"),
        (pl.when(FRAUD).then(1).alias("isLaundering"), {}, None),
        (FRAUD.alias("checked"), {"label": "checked"}, False),
    ],
)
def test_a_label_may_be_spelt_in_many_ways(column, options, expected):
    log = tempoloom.read(FRAME.select("source", "target", "time", column), **options)
    label = rare_label(log)
    assert label.normal == expected
    assert label.marks(log).sum() == FRAME["is_fraud"].sum()


@pytest.mark.parametrize("column", [FRAUD.alias("refunded"), (pl.col("time") % 3 == 0).alias("label")])
def test_a_column_that_is_common_or_not_named_as_a_label_is_none(column):
    assert rare_label(tempoloom.read(FRAME.select("source", "target", "time", column))) is None


def test_a_label_that_falls_by_chance_makes_no_episodes():
    frame = payments([], accounts=40).with_columns(is_fraud=np.random.default_rng(1).random(3000) < 0.05)
    assert not find_episodes(tempoloom.read(frame)).cohesive


def test_one_episode_is_too_few_to_learn_from():
    assert "single episode" in obstacle(find_episodes(tempoloom.read(payments([SHAPES["cycle"](6)]))))
