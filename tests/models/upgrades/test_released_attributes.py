"""Attribute models as formats 1 and 2 stored them."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.layout import Clock
from tempoloom.models.upgrades.attributes import ReleasedAttributeModel
from tests.models.attributes.logs import graph, with_columns
from tests.models.attributes.test_stand_ins import NAMES, named_in, payments


def as_stored(log, **options):
    model = AttributeModel.fit(log, np.random.default_rng(0), **options).model_dump(mode="json")
    model["row_numbers"] = model.pop("keys")
    return model


def test_format_1_gets_stand_ins():
    log = payments()
    stored = as_stored(log, keep_values=["tag"])
    assert named_in(json.dumps(stored)) == NAMES
    model = ReleasedAttributeModel.model_validate(stored).upgraded(log.layout.clock)
    assert named_in(model.model_dump_json()) == []
    drawn = model.draw(log, np.random.default_rng(0)).attributes
    assert drawn["tag"].mode().item() == "category-1"
    assert set(drawn["kind"]) == {"TRANSFER", "Cash out"}


@pytest.mark.parametrize(
    "clock", [Clock(), Clock(decimals=2), Clock(ticks_per_second=1000, offset=7200)], ids=str
)
def test_a_second_time_keeps_its_distance_from_the_event_and_row_numbers_stay(clock):
    log = with_columns(graph(600, 60), seconds=np.tile([5, 60], 300), row_id=np.arange(600))
    stored = as_stored(log) | {"format": 2}
    stored["events"][0]["after_time"] = True
    log = replace(log, layout=log.layout.model_copy(update={"clock": clock}))
    model = ReleasedAttributeModel.model_validate(stored).upgraded(clock)
    drawn = model.draw(log, np.random.default_rng(0)).attributes
    assert set(drawn["seconds"] - log.time) == {5, 60}
    assert drawn["row_id"].to_list() == list(range(1, 601))


def test_the_chances_of_a_repeat_become_a_tree():
    log = graph(6000, ties=150)
    real = with_columns(log, amount=np.random.default_rng(0).lognormal(5, 1, len(log)).round(2))
    model = AttributeModel.fit(real, np.random.default_rng(0)).model_dump()
    model["events"][0]["repeats"] = {"chances": [(1, 0.2, 0.9)] * 8}
    upgraded = ReleasedAttributeModel.model_validate({**model, "format": 2}).upgraded(log.layout.clock)
    rows = upgraded.draw(real, np.random.default_rng(0)).attributes.with_columns(u=log.source, v=log.target)
    rows = rows.with_columns(same=pl.col("amount").diff().over("u", "v") == 0).drop_nulls()
    found = dict(rows.group_by(before=pl.col("same").shift().over("u", "v")).agg(pl.mean("same")).rows())
    assert found == pytest.approx({None: 1, False: 0.2, True: 0.9}, abs=0.04)
