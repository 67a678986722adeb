"""Attribute models as formats 1 and 2 stored them."""

import json
from dataclasses import replace

import numpy as np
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
