"""Files that once stalled or crashed a reader get the same answer from the library and from a service."""

import re

import numpy as np
import polars.selectors as cs
import pytest

import tempoloom

REFUSALS = {
    "padded.csv.gz.bz2": "mostly padding",
    "long_names.csv.gz": "name of column 4",
    "corner.xlsx": "only 10 of its cells",
    "lags-big.generator": "damaged",
    "nostate.generator": "damaged",
    "eventshuge.generator": "damaged",
}


@pytest.fixture(params=["library", "service"])
def verbs(request):
    if request.param == "library":
        return tempoloom
    return tempoloom.Client(request.getfixturevalue("service").url, progress=False)


@pytest.mark.parametrize("name", REFUSALS)
def test_a_bad_file_is_refused_with_its_cause(shared, verbs, name):
    verb = verbs.sample if name.endswith(".generator") else verbs.generate
    with pytest.raises(tempoloom.TempoloomError, match=REFUSALS[name]) as refusal:
        verb(shared / "data" / "bad" / name)
    assert refusal.value.status == 422


@pytest.mark.parametrize(("name", "events"), [("sentinel.parquet", 3), ("a_big.csv", 200)])
def test_extreme_values_give_a_network_and_a_report(shared, verbs, name, events):
    network, report = verbs.generate(shared / "data" / "bad" / name, seed=1)
    assert len(network) == events
    assert np.isfinite(network.to_frame().select(cs.numeric()).to_numpy()).all()
    assert 0 <= report.error <= 1
    assert not re.search(r"\b(nan|inf)\b", report.html())
