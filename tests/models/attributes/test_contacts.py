"""The contact matrix of a network, counted with polars."""

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.generators.weave.refinement import descent
from tempoloom.models.generators.weave.wiring import annealing

SIZES = {"nurse": 24, "patient": 60, "doctor": 16, "visitor": 20}
RATES = {
    ("nurse", "nurse"): 0.3,
    ("nurse", "patient"): 0.35,
    ("doctor", "doctor"): 0.15,
    ("doctor", "nurse"): 0.08,
    ("doctor", "patient"): 0.04,
    ("visitor", "patient"): 0.05,
    ("patient", "patient"): 0.03,
}


@pytest.fixture(scope="module")
def ward():
    """Classes that are no communities, and ties of very unequal weight."""
    rng, role = np.random.default_rng(0), np.repeat(list(SIZES), list(SIZES.values()))
    parts = []
    for pair, rate in RATES.items():
        ties = np.column_stack([rng.choice(np.flatnonzero(role == each), 70) for each in pair])
        ties = ties[ties[:, 0] != ties[:, 1]]
        ties = np.vstack([ties, ties, ties[:, ::-1]])
        weight = rng.lognormal(0, 0.8, len(ties))
        parts.append(rng.choice(ties, int(4000 * rate), p=weight / weight.sum()))
    events = pl.DataFrame(rng.permutation(np.vstack(parts)), ["source", "target"])
    nodes = pl.DataFrame({"id": np.arange(len(role)), "role": role, "age": rng.integers(20, 80, len(role))})
    log = tempoloom.read(events.with_columns(time=pl.int_range(pl.len())), nodes=nodes)
    return log, tempoloom.fit(log)


def matrix(log):
    role = log.nodes["role"]
    ends = pl.DataFrame({"a": role.gather(log.source), "b": role.gather(log.target)})
    return ends.group_by("a", "b").agg(share=pl.len() / len(log))


@pytest.mark.parametrize("options", [{}, {"scale": 0.6}, {"scale": 2}, {"duration": "2x"}], ids=str)
def test_events_follow_the_real_matrix_and_classes_keep_their_sizes(ward, options, monkeypatch):
    monkeypatch.setattr(descent, "_WORK", 1e5)
    monkeypatch.setattr(annealing, "_WORK", 2e7)
    log, generator = ward
    network = generator.sample(seed=0, **options)
    cells = (
        matrix(log).join(matrix(network), ["a", "b"], how="full").select("share", "share_right").fill_null(0)
    )
    assert (cells["share"] - cells["share_right"]).abs().sum() / 2 < 0.04
    for name, size in SIZES.items():
        assert (network.nodes["role"] == name).mean() == pytest.approx(size / 120, abs=0.05)
