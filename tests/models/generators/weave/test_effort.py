"""A quick network gets less work, and keeps all that must hold."""

import polars as pl
import pytest

import tempoloom
from tempoloom.models.errors import BadOption
from tempoloom.models.generators.search.annealing import Annealing
from tests.models.generators.weave.test_constraints import habits
from tests.service import small_log


def test_quick_makes_far_fewer_proposals_and_keeps_the_rules_and_the_columns(monkeypatch):
    ends = {end: pl.format("{}-{}", end, pl.col("time") % 13) for end in ("sender", "receiver")}
    log = tempoloom.read(pl.read_csv(small_log(3000)).with_columns(**ends))
    proposals, run = [], Annealing.run
    generator = tempoloom.fit(log)

    def counted(self, beta, count):
        proposals[-1] += count
        run(self, beta, count)

    monkeypatch.setattr(Annealing, "run", counted)
    networks = []
    for effort in ("full", "quick"):
        proposals.append(0)
        networks.append(generator.sample(seed=1, effort=effort))
    full, quick = networks
    assert 0 < proposals[1] < proposals[0] / 2
    assert habits(log) <= habits(quick)
    assert (len(quick), quick.to_frame().schema) == (len(full), full.to_frame().schema)
    report = tempoloom.compare(log, quick)
    assert report.error < report.shuffle_error


def test_a_method_without_efforts_refuses_one():
    with pytest.raises(BadOption, match="effort needs the method Weave"):
        tempoloom.generate(pl.read_csv(small_log()), method="taggen", effort="quick")
